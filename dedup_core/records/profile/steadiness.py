"""How far a column holds steady between rows that are plainly of one subject."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, Ints, order_of
from dedup_core.base.hashing import MISSING, hash_text
from dedup_core.base.roles import Role
from dedup_core.records.clean.values import clean_values
from dedup_core.records.profile.column import Column

CONTACTS = (Role.EMAIL, Role.PHONE, Role.ADDRESS, Role.WEBSITE)
WHEREABOUTS = (Role.POSTCODE, Role.PLACE)
FEWEST_PAIRS = 15
STEADY = 0.4
"""The least agreement beyond chance, among rows of one subject, of a column that describes it."""
DETERMINED = 0.9
SELECTIVE, _LOCAL = 0.03, 0.3
"""Strangers agree less often than this on a column that can confirm a name, and on a place that can."""
_BEYOND_CHANCE = 5

type Namesakes = Callable[[], tuple[pa.Table, pa.Table]]
"""Gives the two sides of pairs of rows that name the subject alike."""


def steadiness_of(
    suspects: list[Column],
    witnesses: list[Column],
    roles: dict[Column, Role],
    first: pa.Table,
    second: pa.Table,
    *,
    by_name: bool,
) -> dict[Column, float]:
    """How far each suspect agrees between namesakes that some other column shows to be one, if there are enough."""
    values = {
        column: [hash_text(clean_values(rows[column.name], roles[column])) for rows in (first, second)]
        for column in {*suspects, *witnesses}
    }
    confirmed = {}
    for column in witnesses:
        ours, theirs = values[column]
        agree, chance = (ours == theirs) & (ours != MISSING), chance_of(column.hashes)
        selective = chance < SELECTIVE and agree.sum() >= _BEYOND_CHANCE * chance * len(agree)
        # In a local register many share a postcode. It still confirms, if namesakes mostly agree on it.
        local = roles[column] in WHEREABOUTS and chance < _LOCAL and kappa(ours, theirs, column.hashes) > STEADY
        if selective or local:
            confirmed[column] = agree
    steadiness = {}
    for column in suspects:
        ours, theirs = values[column]
        sure = np.any(
            [
                np.full(len(ours), by_name and not confirmed),
                *(agree for by, agree in confirmed.items() if by is not column),
            ],
            axis=0,
        )
        if (sure & (ours != MISSING) & (theirs != MISSING)).sum() >= FEWEST_PAIRS:
            steadiness[column] = kappa(ours[sure], theirs[sure], column.hashes)
    return steadiness


def determines(key: Column, other: Column) -> bool:
    """Whether rows that agree on one column agree on the other."""
    first, second = rows_that_agree(key.hashes)
    return kappa(other.hashes[first], other.hashes[second], other.hashes) > DETERMINED


def rows_that_agree(values: Hashes) -> tuple[Ints, Ints]:
    """Pairs of rows with one value, each row with the next that has it."""
    order = order_of(values)
    together = (values[order[1:]] == values[order[:-1]]) & (values[order[1:]] != MISSING)
    return order[1:][together], order[:-1][together]


def kappa(first: Hashes, second: Hashes, all_values: Hashes) -> float:
    """Cohen's kappa: 0 if the pairs agree as often as any two values do, and 1 if they always agree."""
    filled, chance = (first != MISSING) & (second != MISSING), chance_of(all_values)
    return float(((first == second)[filled].mean() - chance + 1e-9) / (1 - chance + 1e-9)) if filled.any() else 0.0


def chance_of(values: Hashes) -> float:
    counts = np.unique_counts(values[values != MISSING]).counts
    total = int(counts.sum())
    return int(counts @ (counts - 1)) / max(1, total * (total - 1))
