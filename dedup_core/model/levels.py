"""The scale on which two values agree. A pair's feature vector holds one level for each feature."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from dedup_core.base.arrays import Floats
from dedup_core.base.roles import Measure, Role

type Levels = NDArray[np.uint8]

STEPS = 50
"""A graded feature, such as a cosine, uses the levels from 1 to `STEPS`."""


class Level(IntEnum):
    MISSING = 0
    """Either value is missing, which is neither agreement nor disagreement."""
    DIFFERENT = 1
    FAINT = 2
    SIMILAR = 3
    TWO_EDITS = 4
    INITIAL = 5
    PART = 6
    """One value is the other with some letters or words left out."""
    VARIANT = 7
    """A nickname, a name that sounds the same, the same words in another order, or day and month swapped."""
    SWAPPED = 8
    """The value is found in the field that this one is confused with."""
    ONE_EDIT = 9
    EQUAL = STEPS + 1


LEVEL_COUNT = Level.EQUAL + 1
_LIKENESS = {
    Level.FAINT: 0.25,
    Level.SIMILAR: 0.5,
    Level.TWO_EDITS: 0.5,
    Level.INITIAL: 0.5,
    Level.ONE_EDIT: 0.7,
    Level.PART: 0.85,
    Level.VARIANT: 1.0,
    Level.SWAPPED: 1.0,
}


def measure_of(role: Role | None) -> Measure:
    """The measure for a role, or for None, the whole record."""
    return role.handling.measure if role else Measure.WORDS


def graded(similarity: Floats) -> Levels:
    """The levels of similarities between 0 and 1."""
    return (1 + np.clip(similarity * STEPS, 0, STEPS - 1)).astype(np.uint8)


def describe(level: int, measure: Measure) -> str:
    """A level in words.

    >>> describe(9, Measure.SPELLING), describe(41, Measure.WORDS)
    ('one edit', '80% alike')
    """
    if measure is Measure.SPELLING or level in (Level.MISSING, Level.EQUAL):
        return Level(level).name.lower().replace("_", " ")
    return f"{(level - 1) / STEPS:.0%} alike"


def likeness_of_levels(measure: Measure, role: Role | None) -> Floats:
    """For each level, how alike the values are, from 0 to 1."""
    likeness = np.zeros(LEVEL_COUNT)
    if measure is not Measure.SPELLING:
        likeness[1:-1] = np.arange(STEPS) / (STEPS - 1)
    elif role in (Role.YEAR, Role.MONTH, Role.DAY):  # Most years are one edit apart.
        likeness[[Level.FAINT, Level.SIMILAR, Level.VARIANT]] = 0.25, 0.5, 0.7
    else:
        likeness[list(_LIKENESS)] = list(_LIKENESS.values())
    likeness[Level.EQUAL] = 1
    return likeness
