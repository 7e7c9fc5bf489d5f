"""Correct a model by logistic regression on pairs whose answers are known or guessed, held near no correction."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dedup_core.base.arrays import Floats
from dedup_core.model.features import Evidence, Feature
from dedup_core.model.levels import LEVEL_COUNT, Level, likeness_of_levels
from dedup_core.model.model import Model, probability

_CENTRE = 0.6
"""The likeness about which a feature's slope turns."""


class Spread(NamedTuple):
    """The standard deviations of the priors on a correction's coefficients."""

    slope: float
    """Of what a feature adds between no likeness and full likeness."""
    presence: float
    scale: float
    """Of the factor on the model's own log-odds."""
    bias: float


def corrected(
    model: Model,
    features: list[Feature],
    evidence: Evidence,
    answers: Floats,
    spread: Spread,
    *,
    offsets: Floats | float = 0.0,
) -> Model:
    """The likeliest correction to the model, given which pairs match. `offsets` add to their log-odds."""
    likeness = np.array([likeness_of_levels(feature.measure, feature.role) - _CENTRE for feature in features])
    likeness[:, Level.MISSING] = 0
    log_odds = model.log_odds(evidence).astype(np.float64)
    # The mixture for people is no sum of weights, so only what is added to it can be scaled.
    added = replace(model, mixture=None).log_odds(evidence)
    slopes = np.take_along_axis(likeness, evidence.levels, axis=1)
    matrix = np.vstack([slopes, evidence.levels != Level.MISSING, added, np.ones(len(answers))]).T
    deviations = np.repeat(spread, [len(features), len(features), 1, 1])
    *own, scale, bias = regress(matrix, answers, log_odds + offsets, deviations**-2)
    slopes, presences = np.reshape(own, (2, -1, 1))
    scale = 1 + max(scale, -0.8)
    weights = scale * model.weights + slopes * likeness + presences * (np.arange(LEVEL_COUNT) != Level.MISSING)
    by_rarity = None if model.by_rarity is None else scale * model.by_rarity
    return replace(model, bias=float(scale * model.bias + bias), weights=weights, by_rarity=by_rarity)


def regress(matrix: Floats, answers: Floats, offsets: Floats, precisions: Floats) -> Floats:
    """The likeliest coefficients under a normal prior about zero, by Newton's method with steps cut back."""

    def loss(coefficients: Floats) -> float:
        log_odds = matrix @ coefficients + offsets
        return float((np.logaddexp(0, log_odds) - answers * log_odds).sum() + precisions @ coefficients**2 / 2)

    coefficients = np.zeros(len(precisions))
    for _ in range(30):
        scores = probability(matrix @ coefficients + offsets)
        gradient = (answers - scores) @ matrix - precisions * coefficients
        step = np.linalg.solve((matrix.T * (scores * (1 - scores))) @ matrix + np.diag(precisions), gradient)
        before = loss(coefficients)
        while loss(coefficients + step) > before + 1e-9:
            step /= 2
        coefficients += step
        if np.abs(step).max() < 0.002:
            break
    # BLAS may add in another order on another machine, which must not show in the scores.
    return coefficients.round(3)
