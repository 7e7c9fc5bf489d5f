"""Correct a model by logistic regression on pairs whose answers are known or guessed, held near no correction."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dedup_core.base.arrays import Floats
from dedup_core.model.features import Evidence, Feature
from dedup_core.model.levels import LEVEL_COUNT, Level, likeness_of_levels
from dedup_core.model.model import Model, probability

_ROUNDS = 6
_DISAGREEMENT = 2.0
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
    penalty: float = 0.001
    """Of the factor on what a feature's conflicts cost, which may then be undone."""

    def precisions(self, features: int) -> Floats:
        """One for each of the `terms_of_correction`."""
        spreads = np.array([self.slope, self.presence, self.penalty, self.scale, self.bias])
        return np.repeat(spreads**-2.0, [features, features, features, 1, 1])


def corrected(
    model: Model,
    features: list[Feature],
    evidence: Evidence,
    answers: Floats,
    spread: Spread,
    *,
    offsets: Floats | float = 0.0,
    slips: float = 0.0,
) -> Model:
    """The likeliest correction to the model, given which pairs match. `offsets` add to their log-odds."""
    matrix, log_odds = terms_of_correction(model, features, evidence), model.log_odds(evidence).astype(np.float64)
    *own, scale, bias = regress(matrix, answers, log_odds + offsets, spread.precisions(len(features)), slips=slips)
    slopes, presences, factors = np.reshape(own, (3, -1, 1))
    scale = 1 + max(scale, -0.8)
    weights = (
        scale * model.weights
        + factors * _penalties(model)
        + slopes * _likeness(features)
        + presences * (np.arange(LEVEL_COUNT) != Level.MISSING)
    )
    by_rarity = None if model.by_rarity is None else scale * model.by_rarity
    return replace(model, bias=float(scale * model.bias + bias), weights=weights, by_rarity=by_rarity)


def terms_of_correction(model: Model, features: list[Feature], evidence: Evidence) -> Floats:
    """For each pair: each feature's likeness, presence and penalty, then the model's own log-odds, and 1."""
    # The mixture for people is no sum of weights, so only what is added to it can be scaled.
    added = replace(model, mixture=None).log_odds(evidence)
    slopes = np.take_along_axis(_likeness(features), evidence.levels, axis=1)
    penalties = np.take_along_axis(_penalties(model), evidence.levels, axis=1)
    return np.vstack([slopes, evidence.levels != Level.MISSING, penalties, added, np.ones(len(added))]).T


def _penalties(model: Model) -> Floats:
    """What conflicts cost beyond a plain disagreement, and a little of every weight."""
    penalties: Floats = np.minimum(model.weights + _DISAGREEMENT, 0) + model.weights / 3
    return penalties


def _likeness(features: list[Feature]) -> Floats:
    likeness = np.array([likeness_of_levels(feature.measure, feature.role) - _CENTRE for feature in features])
    likeness[:, Level.MISSING] = 0
    return likeness


def regress(matrix: Floats, answers: Floats, offsets: Floats, precisions: Floats, *, slips: float = 0.0) -> Floats:
    """The likeliest coefficients under a normal prior about zero, if this share of the answers are wrong.

    Answers that the others speak against are discounted, by expectation-maximisation.
    """
    trusting = _newton(matrix, answers, offsets, precisions)
    if not slips:
        return trusting

    def refined(coefficients: Floats) -> Floats:
        for _ in range(_ROUNDS):
            believed = probability(matrix @ coefficients + offsets + (2 * answers - 1) * np.log(1 / slips - 1))
            coefficients = _newton(matrix, believed, offsets, precisions)
        return coefficients

    def loss(coefficients: Floats) -> float:
        as_answered = probability((2 * answers - 1) * (matrix @ coefficients + offsets))
        return float(precisions @ coefficients**2 / 2 - np.log(slips + (1 - 2 * slips) * as_answered).sum())

    # Starting only from trust, a lone answer against a sure pair would bend the whole model to itself.
    return min(refined(trusting), refined(0 * trusting), key=loss)


def _newton(matrix: Floats, answers: Floats, offsets: Floats, precisions: Floats) -> Floats:
    """Newton's method, with its steps cut back until they gain."""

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
