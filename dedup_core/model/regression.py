"""Logistic regression on the features' similarities, held near a prior."""

from dataclasses import dataclass

import numpy as np

from dedup_core.base.arrays import Floats
from dedup_core.base.roles import Measure, Role
from dedup_core.model.features import Feature
from dedup_core.model.levels import LEVEL_COUNT, STEPS, Level, Levels
from dedup_core.model.model import probability

_SPELLINGS = {
    Level.FAINT: 0.3,
    Level.SIMILAR: 0.6,
    Level.TWO_EDITS: 0.6,
    Level.INITIAL: 0.5,
    Level.PART: 0.8,
    Level.VARIANT: 0.9,
    Level.SWAPPED: 0.9,
    Level.ONE_EDIT: 0.8,
}


@dataclass(frozen=True)
class Design:
    """Two coefficients for each feature, and a bias: a slope on its similarity about a centre, and its presence."""

    features: list[Feature]
    centres: Floats

    def matrix(self, levels: Levels) -> Floats:
        """A row for each pair."""
        centred = np.take_along_axis(self._centred(), levels, axis=1)
        return np.vstack([centred, levels != Level.MISSING, np.ones(levels.shape[1])]).T

    def tabulate(self, coefficients: Floats) -> tuple[float, Floats]:
        """The bias, and the log-odds of each feature at each level."""
        slopes, presences = coefficients[:-1].reshape(2, -1, 1)
        return float(coefficients[-1]), slopes * self._centred() + presences * (np.arange(LEVEL_COUNT) > 0)

    def _centred(self) -> Floats:
        table = np.zeros((len(self.features), LEVEL_COUNT))
        for row, feature in zip(table, self.features, strict=True):
            if feature.measure is not Measure.SPELLING:
                row[1:-1] = (np.arange(STEPS) + 0.5) / STEPS
            elif feature.role not in (Role.YEAR, Role.MONTH, Role.DAY):  # Most years are one edit apart.
                row[list(_SPELLINGS)] = list(_SPELLINGS.values())
        table[:, Level.EQUAL] = 1
        table[:, 1:] -= self.centres[:, None]
        return table


def regress(
    matrix: Floats, targets: Floats, weights: Floats, prior: Floats, firmness: Floats, offsets: Floats | float = 0.0
) -> Floats:
    """The likeliest coefficients under a normal prior whose precisions are `firmness`, by Newton's method."""
    coefficients = prior.copy()
    for _ in range(20):
        scores = probability(matrix @ coefficients + offsets)
        gradient = (weights * (targets - scores)) @ matrix - firmness * (coefficients - prior)
        curvature = (matrix.T * (weights * (scores * (1 - scores) + 1e-4))) @ matrix + np.diag(firmness)
        step = np.linalg.solve(curvature, gradient)
        coefficients += step / max(1, np.abs(step).max() / 4)
        if np.abs(step).max() < 0.01:
            break
    # BLAS may add in another order on another machine, which must not show in the scores.
    return coefficients.round(3)
