"""The scorer that the learned model gives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Floats, Ints
from dedup_core.base.roles import Role
from dedup_core.model.aspects import CONFLICT, Aspect
from dedup_core.model.counts import Counts
from dedup_core.model.features import Comparer
from dedup_core.model.kinds import PERSONAL
from dedup_core.model.levels import LEVEL_COUNT, Level
from dedup_core.model.model import Model
from dedup_core.records.profile.schema import Schema
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import LearnFacts, ProfileFacts

_SELDOM = (0.03, 0.08)
"""Matches that differ on a field less often than the first make that a contradiction, and past the second, none."""
_DECISIVE = -4
"""Answers may teach that a kind of conflict weighs less than this, and so is no contradiction in their table."""
FLOOR = -5.0
"""Pairs below these log-odds, a score of 0.007, are not kept. No threshold moves it, so changing one reuses them."""


@dataclass(frozen=True)
class Scorer:
    """Scores any pairs among some nodes."""

    comparer: Comparer
    model: Model

    @classmethod
    def of(cls, nodes: pa.Table, profiled: Artifact[ProfileFacts], learned: Artifact[LearnFacts]) -> Self:
        return cls.by(Model.load(learned), nodes, Schema.load(profiled), Counts.load(learned))

    @classmethod
    def by(cls, model: Model, nodes: pa.Table, schema: Schema, counts: Counts) -> Self:
        return cls(Comparer(nodes, schema, counts, model.transliteration), model)

    def log_odds(self, left: Ints, right: Ints) -> Floats:
        """`left` and `right` are positions among the nodes, and `left` holds those of lower number."""
        return self.model.log_odds(self.comparer.compare(left, right))

    def contradiction(self, left: Ints, right: Ints) -> Floats:
        """From 0 to 1: how surely pairs differ on what tells entities apart, and do not merely lack evidence."""
        levels = self.comparer.compare(left, right).levels
        return np.asarray(np.take_along_axis(self._contradictions, levels, axis=1).max(axis=0))

    @cached_property
    def _contradictions(self) -> Floats:
        """By feature and level."""
        damning = np.zeros((len(self.comparer.features), LEVEL_COUNT))
        for row, feature in enumerate(self.comparer.features):
            if mixture := self.model.mixture:
                personal = feature.role in PERSONAL and feature.role is not Role.EMAIL
                damning[row, : Level.SIMILAR] = personal * np.interp(
                    mixture.flat[row, : Level.SIMILAR, 0], _SELDOM, [1, 0]
                )
            elif feature.aspect is Aspect.SOLE_DIFFERENCE:
                damning[row, CONFLICT] = self.model.weights[row, CONFLICT] < _DECISIVE
            elif feature.role is Role.VARIANT:
                damning[row, Level.DIFFERENT : Level.EQUAL] = True
        return damning

    def score(self, left: Ints, right: Ints) -> Floats:
        return self.log_odds(left, right)

    def plausible(self, left: Ints, right: Ints) -> tuple[Ints, Floats]:
        log_odds = self.log_odds(left, right)
        kept = np.flatnonzero(log_odds >= FLOOR)
        return kept, log_odds[kept]
