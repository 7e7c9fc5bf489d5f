"""Line the columns of all sources up into fields, by name first and then by content."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations, permutations

import numpy as np

from dedup_core.base.roles import NAMES, Role
from dedup_core.records.profile.candidate import FEW_IN_COMMON, FEWEST_ROWS, Candidate, Group, overlap
from dedup_core.records.profile.column import MOST
from dedup_core.records.profile.counterparts import Counterparts
from dedup_core.records.profile.equivalents import join_equivalents
from dedup_core.records.profile.headers import Header, Hint, header_words
from dedup_core.records.profile.parts import gather_parts

_ALIKE, _SAME_NAME, _SAME_ROLE, _OTHER_ROLE = 0.4, 0.2, 0.5, -0.1
"""The overlap of words at which two columns are one field, and what is added to it."""
_SMALL = 20
_FREE_FORM = {Role.TITLE, Role.ORGANISATION, Role.TEXT, Role.LIST, Role.PLACE, Role.CATEGORY, Role.CODE}
_WORDED = {*_FREE_FORM, Role.ADDRESS, Role.POSTCODE, Role.ID_NUMBER, Role.WEBSITE}
_DATED = {Role.DATE, Role.MONTH, Role.DAY}
_CODED = {Role.SEX, Role.PLACE, Role.CATEGORY, Role.CODE}
_PART, _SURE = 0.5, 1.0


def align(candidates: list[Candidate], counterparts: Counterparts | None = None, *, link: bool = False) -> list[Group]:
    """Group the candidates of all sources, in order of first appearance."""
    named: dict[object, Group] = {}
    seen: Counter[tuple[str, str]] = Counter()
    for candidate in candidates:
        header = Header(header_words(candidate.name))
        name = header.words.replace(" ", "")
        key = candidate if header.says_nothing else (name, seen[candidate.source, name])
        named.setdefault("name" if candidate.is_name else key, Group()).members.append(candidate)
        seen[candidate.source, name] += 1
    groups = list(named.values())
    likeness = {(a, b): _likeness(groups[a], groups[b], counterparts) for a, b in combinations(range(len(groups)), 2)}
    for first, second in sorted(
        (pair for pair in likeness if likeness[pair] > _ALIKE), key=lambda pair: -likeness[pair]
    ):
        if _could_join(groups[first], groups[second]):
            groups[first].members += groups[second].members
            groups[second] = Group()
    if counterparts:
        gather_parts(groups, counterparts.likely)
        _recode(groups, counterparts)
        if link:  # Otherwise a date would lose its day within its own source too.
            join_equivalents(groups, counterparts.likely)
    return [group for group in groups if group.members]


def _recode(groups: list[Group], counterparts: Counterparts) -> None:
    """Columns that share no word are one field all the same if each tells what the other holds."""

    def recodes(first: Candidate, second: Candidate) -> bool:
        if (
            first.source == second.source
            or {first.role, second.role} - _CODED
            or (counterparts.agreement(first, second) or 0) > _PART
        ):
            return False
        for codes, words in sorted(permutations((first, second)), key=lambda pair: pair[0].column.mean_letters):
            # The codes will be cleaned as the words are.
            if meanings := counterparts.recoding(replace(codes, role=words.role), words):
                codes.recoded, codes.role = meanings, words.role
                return True
        return False

    for group in groups:
        if len(group.members) == 2 and overlap(*group.members) < _ALIKE:
            recodes(*group.members)
    for first, second in combinations(groups, 2):
        if len(first.members) == len(second.members) == 1 and recodes(*first.members, *second.members):
            first.members.append(second.members.pop())


def _could_join(first: Group, second: Group) -> bool:
    sources = [{member.source for member in group.members} for group in (first, second)]
    return all(sources) and not sources[0] & sources[1]


def _likeness(first: Group, second: Group, counterparts: Counterparts | None) -> float:
    if not _could_join(first, second):
        return 0.0
    a, b = first.members[0], second.members[0]
    dated = a.role is b.role and a.role in _DATED and not a.column.hint is b.column.hint is Hint.BIRTH
    agreement = (
        _agreement(a, b, counterparts) if counterparts and (dated or {a.role, b.role} <= {*_WORDED, *NAMES}) else None
    )
    if agreement is not None and not (a.chosen and b.chosen):
        if agreement > _PART:
            return _SURE + agreement + _SAME_NAME * (a.role is b.role)
        if agreement < FEW_IN_COMMON and not (a.role is b.role and a.role in NAMES):
            return 0.0
    if a.role is b.role and not (a.chosen and b.chosen) and _only_look_alike(a, b, counterparts):
        return 0.0
    likeness = overlap(a, b) + _SAME_NAME * (a.name == b.name)
    if first.role is second.role:
        return likeness + (_SAME_ROLE / 2 if first.role in _FREE_FORM else _SAME_ROLE)
    return likeness + _OTHER_ROLE


def _agreement(a: Candidate, b: Candidate, counterparts: Counterparts) -> float | None:
    if (clear := counterparts.agreement(a, b)) is not None:
        return clear
    likely = counterparts.likely.agreement(a, b) or 0
    return likely if likely > _PART else None


def _only_look_alike(a: Candidate, b: Candidate, counterparts: Counterparts | None) -> bool:
    """Any two counts share their small numbers, and a date of birth has the form of any other date."""
    if a.role is Role.QUANTITY and counterparts and counterparts.differ_in_size(a, b):
        return True
    ours, theirs = a.column, b.column
    if min(ours.count, theirs.count) < FEWEST_ROWS or ours.hint is theirs.hint is Hint.BIRTH:
        return False
    if a.role is Role.CODE and min(ours.share_within(0, _SMALL), theirs.share_within(0, _SMALL)) > MOST:
        related = {*ours.header.words.split()} & {*theirs.header.words.split()}
        return not (related or ours.hint or theirs.hint or ours.header.says_nothing or theirs.header.says_nothing)
    if a.role in (Role.DATE, Role.YEAR, Role.QUANTITY):
        (low, middle, high), (other_low, other_middle, other_high) = _spread(a), _spread(b)
        return not (low <= other_middle <= high or other_low <= middle <= other_high)
    return False


def _spread(candidate: Candidate) -> list[float]:
    """The median of its numbers or years, between two values that most lie within."""
    cleaned = candidate.vocabulary.elements()
    numbers = [float(word) for word in cleaned] if candidate.role is Role.QUANTITY else _years(cleaned)
    spread: list[float] = np.quantile(numbers or [0], [0.15, 0.5, 0.85]).tolist()
    return spread


def _years(dates: Iterable[str]) -> list[float]:
    return [float(date[:4]) for date in dates if date[:4].isdecimal()]
