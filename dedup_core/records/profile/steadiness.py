"""How far a column holds steady between rows that are plainly of one subject."""

import numpy as np

from dedup_core.base.roles import Role
from dedup_core.records.profile.agreement import DETERMINED, FEWEST_PAIRS, SELECTIVE
from dedup_core.records.profile.column import Column
from dedup_core.records.profile.namesakes import Namesakes, Pairs

CONTACTS = (Role.EMAIL, Role.PHONE, Role.ADDRESS, Role.WEBSITE)
WHEREABOUTS = (Role.POSTCODE, Role.PLACE)
STEADY = 0.4
"""The least agreement beyond chance, among rows of one subject, of a column that describes it."""
_LOCAL = 0.3
"""Strangers agree less often than this on a place that can confirm a name."""
_BEYOND_CHANCE = 5


def steadiness_of(
    suspects: list[Column], witnesses: list[Column], roles: dict[Column, Role], namesakes: Namesakes, *, by_name: bool
) -> dict[Column, float]:
    """How far each suspect agrees between namesakes that some other column shows to be one, if there are enough."""
    steadiness: dict[Column, float] = {}
    # Where a name is that of many things, a few pairs of it hold no copies.
    for pairs in (namesakes.few_pairs, namesakes.all_pairs):
        confirmed = {
            column: namesakes.agree(column, pairs, roles[column])
            for column in witnesses
            if _confirms(column, roles[column], namesakes, pairs)
        }
        by_name_alone = np.full(pairs.shape[1], by_name and not confirmed)
        for column in suspects:
            sure = np.any([by_name_alone, *(agree for by, agree in confirmed.items() if by is not column)], axis=0)
            if (agreement := namesakes.agreement(column, pairs[:, sure], roles[column])).pairs >= FEWEST_PAIRS:
                steadiness[column] = agreement.kappa
        if steadiness:
            break
    return steadiness


def _confirms(column: Column, role: Role, namesakes: Namesakes, pairs: Pairs) -> bool:
    agreement, chance = namesakes.agreement(column, pairs, role), column.chance
    selective = chance < SELECTIVE and agreement.found >= _BEYOND_CHANCE * chance * pairs.shape[1]
    # A local register has few postcodes, and a short ledger few ids. They still confirm, if namesakes agree on them.
    identifying = role is Role.ID_NUMBER and chance < _LOCAL and agreement.kappa > DETERMINED
    return selective or identifying or (role in WHEREABOUTS and chance < _LOCAL and agreement.kappa > STEADY)
