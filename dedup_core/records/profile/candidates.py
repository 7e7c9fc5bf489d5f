"""The columns of a source, and the parts of its names, on their way to being fields."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import pyarrow.compute as pc

from dedup_core.base.roles import NAMES, Kind, Role
from dedup_core.base.text import lexicon
from dedup_core.records.clean.names import NamePart
from dedup_core.records.clean.values import clean_values
from dedup_core.records.clean.wording import Wording
from dedup_core.records.profile.candidate import Candidate, overlap
from dedup_core.records.profile.column import FEW, Column
from dedup_core.records.profile.counterparts import Counterparts
from dedup_core.records.profile.shapes import full_name_share

_PART_ROLES: dict[NamePart, Role] = {
    "given": Role.GIVEN_NAME,
    "middle": Role.MIDDLE_NAME,
    "family": Role.FAMILY_NAME,
    "suffix": Role.NAME_SUFFIX,
}
_MOSTLY, _REPEATS, _FEWEST_ROWS = 0.5, 0.9, 50
_CLEARLY_MORE, _SHARED_NAMES, _FEWEST_SHARED = 1.25, 0.25, 10
_NAMING, _TELLING = (Role.TITLE, Role.ORGANISATION, Role.TEXT, Role.PLACE), 0.3
_QUOTING = (Role.TEXT, Role.WEBSITE, Role.EMAIL)
"""These may hold another column's words, but cannot stand in for it."""
_FIRST_ROWS = 0.4
"""A look at the first few rows rules most columns out cheaply."""


def name_candidates(sources: list[list[Candidate]], kind: Kind | None, counterparts: Counterparts) -> list[Candidate]:
    """The candidates of all sources. People are compared part by part, unless a name is about all there is."""
    candidates = [candidate for source in sources for candidate in source]
    if kind is not Kind.PEOPLE:
        _name_by_one_header(sources)
        for source in sources:
            _name_as_others_do(source, [other for other in candidates if other.is_name and other not in source])
        _name_by_counterparts(sources, counterparts)
        return candidates
    sources = [with_emails_beside_names(source) for source in sources]
    candidates = [candidate for source in sources for candidate in source]
    if all(candidate.is_name or candidate.role in (Role.CATEGORY, Role.SEX) for candidate in candidates):
        return [replace(candidate, role=Role.FULL_NAME) if candidate.is_name else candidate for candidate in candidates]
    return [replace(candidate, is_name=False) for source in sources for candidate in split_full_names(source)]


def joined_to_name(source: list[Candidate], columns: list[Column]) -> list[Candidate]:
    """One source's candidates, with these columns made a part of its name."""
    rest = [own.column for own in source if own.column in columns]
    return [
        replace(own, parts=dict.fromkeys([own.column, *rest], Wording())) if own.is_name and rest else own
        for own in source
        if own.column not in rest
    ]


def with_longitudes(source: list[Candidate]) -> list[Candidate]:
    """One source's candidates, and one more for the longitudes in a column that holds both coordinates."""
    both = [own for own in source if own.role is Role.LATITUDE and own.column.holds_coordinates]
    return [*source, *(replace(own, role=Role.LONGITUDE, name=f"{own.name} (longitude)") for own in both)]


def with_emails_beside_names(source: list[Candidate]) -> list[Candidate]:
    """One source's candidates, and one more for the emails in a column of full names."""
    both = [own for own in source if own.role is Role.FULL_NAME and own.column.holds_names_with_emails][:1]
    return [*source, *(Candidate(own.source, own.column, Role.EMAIL, f"{own.name} (email)") for own in both)]


def _name_by_one_header(sources: list[list[Candidate]]) -> None:
    """Where all sources have all of each other's naming columns, the fullest names the things in each."""
    names = [own for source in sources for own in source if own.is_name]
    rivals = {name.name: [own for source in sources for own in source if own.name == name.name] for name in names}
    if len(rivals) < 2 or any(name.fixed for name in names) or any(len(own) != len(sources) for own in rivals.values()):
        return
    best = max(rivals.values(), key=lambda columns: sum(own.column.distinct for own in columns))
    for name in names:
        name.is_name = False
    for own in best:
        own.is_name, own.role = True, own.role if own.fixed else names[0].role


def _name_as_others_do(source: list[Candidate], names: list[Candidate]) -> None:
    """A source may have a legal name and a brand. Its name is the one that the other sources use."""
    if not names or not (own := next((candidate for candidate in source if candidate.is_name), None)):
        return
    rivals = [
        candidate
        for candidate in source
        if candidate.role in (Role.TITLE, Role.ORGANISATION, Role.PLACE)
        # A few brands share words with any titles. In a ledger, the few subjects are the others' very names.
        if candidate.column.distinct > own.column.distinct / 2 or _often_among(candidate, names[0])
    ]
    best = max(rivals, key=lambda candidate: overlap(candidate, names[0]), default=own)
    if not own.fixed and overlap(best, names[0]) > _CLEARLY_MORE * overlap(own, names[0]):
        own.is_name, best.is_name, best.role = False, True, best.role if best.fixed else own.role


def _name_by_counterparts(sources: list[list[Candidate]], counterparts: Counterparts) -> None:
    """If two sources' names say little of which rows belong together, and other columns do, those are the names."""
    names = [own for source in sources for own in source if own.is_name]
    if len(names) != 2 or len(sources) != 2 or any(name.chosen for name in names):
        return

    def telling(pair: Sequence[Candidate]) -> float:
        variety = min(own.column.distinct / own.column.count for own in pair)
        return (counterparts.agreement(*pair) or 0) * counterparts.share_filled(*pair) * variety

    if names[0].name == names[1].name or (usual := telling(names)) > _TELLING:
        return
    options = ([own for own in source if own.is_name or (own.role in _NAMING and not own.chosen)] for source in sources)
    best = max(product(*options), key=telling)
    if telling(best) > max(_TELLING, 2 * usual):
        for old, new in zip(names, best, strict=True):
            old.is_name = False
            new.is_name, new.role = True, old.role


def _often_among(candidate: Candidate, other: Candidate) -> bool:
    values = candidate.column.folded.unique()
    return bool(pc.is_in(values, other.column.folded).true_count > max(len(values) * _SHARED_NAMES, _FEWEST_SHARED))


def split_full_names(candidates: list[Candidate]) -> list[Candidate]:
    """Replace one source's full name by those of its parts that have no column. Other full names become lists."""
    full = [candidate for candidate in candidates if candidate.role is Role.FULL_NAME]
    own = max(full, key=_claim_to_own_name) if len(full) > 1 else next(iter(full), None)
    split = []
    for candidate in candidates:
        if candidate is own:
            parts = {part: role for part, role in _PART_ROLES.items() if not _has_column(part, own, candidates)}
            split += [
                replace(own, role=role, name=f"{own.name} ({part})", name_part=part) for part, role in parts.items()
            ]
        else:
            split.append(replace(candidate, role=Role.LIST) if candidate.role is Role.FULL_NAME else candidate)
    if not any(candidate.role is Role.NAME_SUFFIX for candidate in split):
        family = [candidate for candidate in split if candidate.role is Role.FAMILY_NAME][:1]
        split += [
            replace(own, role=Role.NAME_SUFFIX, name=f"{own.name} (suffix)", name_part="suffix") for own in family
        ]
    if not any(candidate.role is Role.SEX for candidate in split):
        titled = [other for other in candidates if (other is own or other.role is Role.CATEGORY) and _has_titles(other)]
        split += [replace(other, role=Role.SEX, name=f"{other.name} (sex)", name_part="sex") for other in titled[:1]]
    return split


def _has_titles(candidate: Candidate) -> bool:
    """Whether enough values start with "Mr" or the like to tell couples apart by."""
    return candidate.column.share(lambda words: words[0] in lexicon.TITLES_BY_SEX) > FEW


def _claim_to_own_name(candidate: Candidate) -> tuple[bool, bool, float]:
    return candidate.fixed, candidate.column.mostly_filled, round(full_name_share(candidate.column), 1)


def _has_column(part: NamePart, full: Candidate, candidates: list[Candidate]) -> bool:
    """Whether another column holds this part of most full names. One of nicknames or maiden names does not."""
    others = [candidate.column for candidate in candidates if candidate.role is _PART_ROLES[part]]
    if part in ("middle", "suffix") or not others:
        return bool(others)
    parts = clean_values(full.column.text, full.role, name_part=part, family_first=full.family_first)
    return Column(full.name, parts).found_in(others) > _MOSTLY


def repeats_others(candidates: list[Candidate], *, of_products: bool) -> list[Candidate]:
    """Those columns of one source that only spell out others, as "13 York Rd" does a number and a street.

    Agreement on them would count twice.
    """
    full = [candidate for candidate in candidates if candidate.role is Role.FULL_NAME]
    plain = [candidate for candidate in candidates if candidate.role not in (*_QUOTING, Role.FULL_NAME)]
    repeats = []
    for kept in (full, plain):
        for candidate in sorted(kept, key=lambda candidate: candidate.column.mean_words)[::-1]:
            column, others = candidate.column, [other.column for other in kept if other is not candidate]
            # A brand that most titles repeat explains the titles that lack it, and a part number teaches the model.
            spared = candidate.fixed or candidate.role is Role.ORGANISATION
            spared |= of_products and candidate.role is column.hint is Role.ID_NUMBER
            spared |= candidate.is_name and candidate.role not in NAMES
            judged = (column.count >= _FEWEST_ROWS and not column.few_values) or candidate.role is Role.FULL_NAME
            if (
                judged
                and not spared
                and column.found_in(others, 8) > _FIRST_ROWS
                and column.found_in(others) > _REPEATS
            ):
                repeats.append(candidate)
                kept.remove(candidate)
    return repeats
