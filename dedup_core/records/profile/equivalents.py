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
    free = {own: group for group in groups if likely.is_unmatched(group) for own in group.members}
    free = {own: group for own, group in free.items() if not (own.fixed or own.name_part)}
    amounts = {own: replace(own, role=Role.QUANTITY) for own in free if _may_measure(own)}
    for ours, theirs in permutations(list(free), 2):
        if ours.source == theirs.source or not {ours, theirs} <= free.keys():
            continue
        if ours.role is Role.YEAR and theirs.role is Role.DATE and same_years(ours, theirs, likely):
            members = [ours, replace(theirs, role=Role.YEAR, year_of_date=True)]
        elif {ours, theirs} <= amounts.keys() and (factor := _factor(amounts[ours], amounts[theirs], likely)):
            members = [amounts[ours], replace(amounts[theirs], factor=factor)]
        else:
            continue
        groups.insert(groups.index(free[ours]), Group(members))
        for own in (ours, theirs):
            free.pop(own).members.remove(own)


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
