"""One source may have in a cell what another has in several: a title, a citation, an address with its town.

The parts are joined, in the words and the order of the whole, so that like is compared with like.
"""

from itertools import pairwise, permutations

from dedup_core.base.arrays import Ints
from dedup_core.base.roles import Role
from dedup_core.base.text.units import UNIT_WORDS
from dedup_core.records.clean.wording import Text, Wording, joined
from dedup_core.records.profile.candidate import Candidate, Group
from dedup_core.records.profile.column import MANY, MOST, NEARLY_ALL, Column
from dedup_core.records.profile.counterparts import FEWEST_PAIRS, Counterparts
from dedup_core.records.profile.quotations import PART, Quotation, Texts
from dedup_core.records.profile.row_pairs import likely_pairs

_MAY_HAVE_PARTS = (Role.ADDRESS, Role.LIST, Role.VARIANT)
_LONGER = 3
"""A column that has so many words more than the whole is no part of it."""
_BETTER_APART, _QUOTED_IN_FULL, _ROUNDS = 0.2, 0.97, 2


def gather_parts(groups: list[Group], likely: Counterparts) -> None:
    """Join to a field's column those others of its source that the other source's column quotes."""
    for group in sorted(groups, key=lambda group: not group.is_name):
        if len(group.members) == 1 and (group.is_name or group.role is Role.VARIANT):
            _find_first_part(group, groups, likely)
        if len(group.members) == 2 and (group.is_name or group.role in _MAY_HAVE_PARTS):
            for whole, first in permutations(group.members):
                if not (first.is_name and _is_model_code(first.column)):
                    _gather(whole, first, groups, likely)


def is_part(part: Candidate, whole: Candidate, likely: Counterparts) -> bool:
    """Whether a column of another source quotes this one."""
    if len(pairs := likely.between(part.source, whole.source)) < FEWEST_PAIRS:
        return False
    source = likely.of(part.source)
    written = _with_unit(part.column, _units_of(source).get(part.column))
    name = next((own for own in source if own.is_name and whole.is_name), None)
    return _quotations({part.column: written}, name, whole, pairs)[0][part.column].is_part


def _is_model_code(column: Column) -> bool:
    """Such a name tells things apart by itself, and more words would only hide it."""
    return column.distinct > NEARLY_ALL * column.count and column.share(r"\S*\d\S*") > NEARLY_ALL


def _find_first_part(group: Group, groups: list[Group], likely: Counterparts) -> None:
    """A source may describe its things in several columns, and name them in none. Or give a size as a bare number."""
    [whole] = group.members
    lone = [other for other in groups if len(other.members) == 1 and other.members[0].source != whole.source]
    for other in sorted(lone, key=lambda other: -other.members[0].column.mean_letters):
        [part] = other.members
        if not (part.chosen or part.is_name or part.name_part) and is_part(part, whole, likely):
            part.is_name, part.role = whole.is_name, whole.role
            group.members.append(other.members.pop())
            return


def _gather(whole: Candidate, first: Candidate, groups: list[Group], likely: Counterparts) -> None:
    others = [group for group in groups if first not in group.members]
    unmatched = [group for group in others if likely.is_unmatched(group)]
    free = {
        part: group
        for group in unmatched
        for part in group.members
        if part.source == first.source and not part.name_part
    }
    free = {part: group for part, group in free.items() if part.column.mean_words < whole.column.mean_words + _LONGER}
    needs_unit = first.role is Role.VARIANT and bool(first.column.numbers)
    if not (free or needs_unit) or len(pairs := likely.between(first.source, whole.source)) < FEWEST_PAIRS:
        return
    own, spare = list(first.parts or [first.column]), [part.column for part in free]
    units = {amounts: unit for amounts, unit in _units_of(likely.of(first.source)).items() if unit in spare}
    columns = [column for column in (*own, *spare) if column not in units.values()]
    written = {column: _with_unit(column, units.get(column)) for column in columns}
    found, apart = _quotations(written, first, whole, pairs)
    tried = dict.fromkeys(own, Wording())
    for _ in range(_ROUNDS if first.is_name else 0):
        # Without the unrelated columns, and in the same words, more of the pairs are true.
        related = {column: found[column].wording for column in columns if column in own or found[column].is_related}
        if related == tried or list(related) == own:
            break
        tried, worded = related, [wording.apply(written[column]) for column, wording in related.items()]
        ours, theirs = (_matched(others, unmatched, side.source) for side in (first, whole))
        if len(pairs := likely_pairs([*worded, *ours], [whole.written, *theirs], role=whole.role)) >= FEWEST_PAIRS:
            found, apart = _quotations(written, first, whole, pairs)
    parts = [column for column in columns if column in own or found[column].is_part]
    if parts != own or needs_unit:
        first.parts, first.numbers_apart = {}, apart
        for column in sorted(parts, key=lambda column: found[column].position):
            first.parts |= {column: found[column].wording} | ({units[column]: Wording()} if column in units else {})
    for part, group in free.items():
        part.quoted |= found.get(part.column, Quotation()).share > MANY
        if part.column in first.parts:
            group.members.remove(part)


def _matched(groups: list[Group], unmatched: list[Group], source: str) -> list[Text]:
    """One source's side of the fields that both have."""
    matched = (group for group in groups if len(group.members) == 2 and group not in unmatched)
    return [own.written for group in matched for own in group.members if own.source == source]


def _quotations(
    written: dict[Column, Text], first: Candidate | None, whole: Candidate, pairs: Ints
) -> tuple[dict[Column, Quotation], bool]:
    """How the whole quotes each column, and whether that takes setting its numbers apart."""
    rows, their_rows = pairs.T
    values = {column: text.take(rows).fill_null("").to_pylist() for column, text in written.items()}
    beside = first.written.take(rows) if first else None
    texts = Texts(whole.written.take(their_rows), beside, whole.role, apart=False)
    found = {column: texts.quotation(own, column) for column, own in values.items()}
    apart, numbered = False, [column for column in written if column.share(r"[\d\W]+") > MOST]
    if whole.is_name and numbered and whole.column.digit_share > MANY:
        split = Texts(whole.written.take(their_rows), beside, whole.role, apart=True)
        least = {column: max(PART, found[column].share + _BETTER_APART) for column in numbered}
        if apart := any(split.quotation(values[column], column).share > share for column, share in least.items()):
            texts, found = split, {column: split.quotation(own, column) for column, own in values.items()}
    quoted = {column: texts.words_of(values[column], own.wording) for column, own in found.items() if own.share > PART}
    for column in sorted(found, key=lambda column: -found[column].share):
        if 1 < column.distinct < MANY * column.count and found[column].share < _QUOTED_IN_FULL:
            others = [words for other, words in quoted.items() if other is not column]
            taken = [{word for words in others for word in words[row]} for row in range(len(pairs))]
            translated = texts.translation(values[column], column, found[column].wording, taken)
            found[column] = max(found[column], translated, key=lambda quotation: quotation.share)
        if found[column].share > PART:
            quoted[column] = texts.words_of(values[column], found[column].wording)
    return found, apart


def _units_of(source: list[Candidate]) -> dict[Column, Column]:
    """For each column of amounts, the next one if that holds their units."""
    return {
        amounts: units
        for amounts, units in pairwise(own.column for own in source)
        if len(amounts.numbers) > MOST * len(amounts.values) and units.share(UNIT_WORDS) > NEARLY_ALL
    }


def _with_unit(amounts: Column, units: Column | None) -> Text:
    return joined([amounts.text, units.text]) if units else amounts.text
