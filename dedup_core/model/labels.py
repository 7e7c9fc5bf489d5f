"""Correct a model by what labelled pairs say, and choose the pairs whose labels would correct it most."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from dedup_core.base.arrays import Flags, Floats, Ints
from dedup_core.model.features import Feature
from dedup_core.model.levels import Level
from dedup_core.model.model import Model, probability
from dedup_core.model.regression import Spread, corrected
from dedup_core.model.sample import PairSample

SLIPS = 0.05
"""The share of answers that are taken to be slips, or exceptions that hold no lesson for other pairs."""

_FOR_THINGS = Spread(slope=1.5, presence=0.5, scale=0.2, bias=2.5, penalty=0.7)
_FOR_PEOPLE = Spread(slope=0.9, presence=0.25, scale=0.01, bias=1.5)
"""Their model was fitted to this very table, and so is seldom far off."""
_ABSURD = 12
"""Beyond these log-odds a label teaches nothing: it is either plain or a slip."""
_HEDGE = 1.3
"""Questions are chosen as if log-odds were smaller by this factor, since the model is not yet right."""


def spread_for(model: Model) -> Spread:
    """How far labels may move a model."""
    return _FOR_PEOPLE if model.mixture else _FOR_THINGS


def taught(model: Model, sample: PairSample, features: list[Feature], rivalry: Floats) -> Model:
    """The model, with its bias, its scale and each feature's weights moved as far as the labels ask.

    `rivalry` is what each labelled pair loses to its rivals.
    """
    labelled = np.flatnonzero(~np.isnan(sample.labels))
    telling = np.abs(model.log_odds(sample.evidence.of(labelled)) + rivalry) < _ABSURD
    evidence, answers = sample.evidence.of(labelled[telling]), sample.labels[labelled[telling]]
    fitted = corrected(model, features, evidence, answers, spread_for(model), offsets=rivalry[telling], slips=SLIPS)
    lone = {feature.field for feature in features} - {None} == {0}
    if lone and not (evidence.levels[0] == Level.EQUAL).any():
        return _sparing_copies(model, fitted, sample)
    return fitted


def _sparing_copies(before: Model, after: Model, sample: PairSample) -> Model:
    """Where a name is all there is, answers on names that differ say nothing against those that are equal."""
    copies = sample.evidence.of(np.flatnonzero(sample.evidence.levels[0] == Level.EQUAL))
    losses, weights = before.log_odds(copies) - after.log_odds(copies), after.weights.copy()
    weights[0, Level.EQUAL] += losses.max(initial=0)
    return replace(after, weights=weights)


def most_instructive(
    terms: Floats, log_odds: Floats, precisions: Floats, answered: Flags, askable: Flags, ends: Ints
) -> Iterator[int]:
    """The positions of askable pairs, each the one whose answer would most narrow the doubtful pairs' log-odds.

    An answer narrows them by an amount that does not depend on what it is, so each choice allows for those before
    it, and is of another kind (a greedy I-optimal design). No two of the pairs share one of their `ends`.
    """
    scores = probability(log_odds / _HEDGE)
    information, askable = scores * (1 - scores) / _HEDGE, askable.copy()
    known = np.diag(precisions) + (terms[answered].T * information[answered]) @ terms[answered]
    covariance = terms @ np.linalg.solve(known, terms.T)
    while askable.any():
        worth = information / (1 + information * covariance.diagonal())
        gains = (covariance**2 @ information * worth).astype(np.float32)  # Equal pairs then tie on every machine.
        yield (best := int(np.where(askable, gains, -1).argmax()))
        covariance -= np.outer(covariance[best], covariance[best] * worth[best])
        askable &= ~np.isin(ends, ends[best]).any(axis=1)
