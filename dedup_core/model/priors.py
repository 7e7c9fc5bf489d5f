"""What is believed about each role before a table is seen. A large table overrules it; a tiny one has nothing else."""

import numpy as np

from dedup_core.base.arrays import Floats
from dedup_core.base.roles import Measure, Role
from dedup_core.model.levels import LEVEL_COUNT, STEPS, Level, measure_of

# For each level of spelling: its share among copies of one value, and how many times likelier than equality it is
# among strangers.
_SPELLINGS = {
    Level.FAINT: (0.005, 30),
    Level.SIMILAR: (0.005, 3),
    Level.TWO_EDITS: (0.02, 10),
    Level.INITIAL: (0.01, 0.3),
    Level.PART: (0.02, 0.5),
    Level.VARIANT: (0.02, 0.5),
    Level.SWAPPED: (0.01, 0.1),
    Level.ONE_EDIT: (0.08, 2),
    Level.EQUAL: (0.83, 1),
}
_GRADES = (np.arange(STEPS) + 0.5) / STEPS


def levels_by_chance(role: Role, equal: float) -> Floats:
    """How strangers' values compare."""
    shares = np.zeros(LEVEL_COUNT)
    if measure_of(role) is Measure.SPELLING:
        for level, (_, likelier) in _SPELLINGS.items():
            shares[level] = min(0.03, likelier * max(equal, 1e-6))
        shares[Level.DIFFERENT] = 1 - shares.sum()
    else:
        shares[1:-1] = np.exp(-(12 if measure_of(role) is Measure.WORDS else 6) * _GRADES)
    shares[Level.EQUAL] = 0
    shares *= (1 - equal) / shares.sum()
    shares[Level.EQUAL] = equal
    return shares


def levels_when_copied(role: Role) -> Floats:
    """How two copies of one value compare."""
    shares = np.zeros(LEVEL_COUNT)
    if measure_of(role) is Measure.SPELLING:
        for level, (share, _) in _SPELLINGS.items():
            shares[level] = share
    else:
        shares[1:-1] = _GRADES**2
        shares[Level.EQUAL] = shares.sum()
    shares /= shares.sum()
    return shares
