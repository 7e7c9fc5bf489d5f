"""Columns that give one fact in different forms: a year and a date, or a length in feet and in metres."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from dedup_core.base.arrays import Floats
from dedup_core.base.roles import Role
from dedup_core.records.profile.candidate import Candidate, Group
from dedup_core.records.profile.column import MANY, MOST, NEARLY_ALL
from dedup_core.records.profile.counterparts import FEWEST_PAIRS, Counterparts

_MAY_MEASURE = (Role.QUANTITY, Role.CODE, Role.POSTCODE, Role.TITLE)
_FEWEST_AMOUNTS = 20
_ROUNDING = 0.02
"""How far the ratios of two measures of the same things may lie apart, as a log."""


def join_equivalents(groups: list[Group], likely: Counterparts) -> None:
    """Of a link's columns that have no counterpart yet, join those that agree once they are in one form."""
    lone = [group for group in groups if len(group.members) == 1 and not group.is_name]
    lone = [group for group in lone if not (group.members[0].fixed or group.members[0].name_part)]
    amounts = {own: replace(own, role=Role.QUANTITY) for group in lone for own in group.members if _may_measure(own)}
    for first, second in permutations(lone, 2):
        if not len(first.members) == len(second.members) == 1:
            continue
        [ours], [theirs] = first.members, second.members
        if ours.source == theirs.source:
            continue
        if ours.role is Role.YEAR and theirs.role is Role.DATE and same_years(ours, theirs, likely):
            first.members, second.members = [ours, replace(theirs, role=Role.YEAR, year_of_date=True)], []
        elif {ours, theirs} <= amounts.keys() and (factor := _factor(amounts[ours], amounts[theirs], likely)):
            first.members, second.members = [amounts[ours], replace(amounts[theirs], factor=factor)], []


def same_years(first: Candidate, second: Candidate, likely: Counterparts) -> bool:
    """Whether two columns of years or dates agree on the year."""
    return (likely.agreement(*(replace(own, role=Role.YEAR) for own in (first, second))) or 0) > MOST


def _may_measure(own: Candidate) -> bool:
    varied = own.role in _MAY_MEASURE and own.column.distinct >= _FEWEST_AMOUNTS
    return varied and own.column.share(r"\W{0,2}\d[\d.,: ]*[a-z ]{0,8}") > NEARLY_ALL


def _factor(ours: Candidate, theirs: Candidate, likely: Counterparts) -> float | None:
    """What their amounts are to be multiplied by to give ours, if one number does that for many pairs."""
    if len(pairs := likely.filled(ours, theirs)) < FEWEST_PAIRS:
        return None
    logs, their_logs = np.log(np.abs(np.array(pairs, float))).T
    usual, by_chance = _densest(logs - their_logs), _densest(logs - np.roll(their_logs, 1))
    if len(usual) - len(by_chance) < MANY * len(pairs):
        return None
    return float(f"{np.exp(np.median(usual)):.4g}")


def _densest(values: Floats) -> Floats:
    """The most values that differ by no more than rounding."""
    values = np.sort(values)
    ends = np.searchsorted(values, values + _ROUNDING)
    start = int(np.argmax(ends - np.arange(len(values))))
    return values[start : ends[start]]
