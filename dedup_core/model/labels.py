"""Correct a model by what labelled pairs say."""

from dataclasses import replace

import numpy as np

from dedup_core.model.features import Feature
from dedup_core.model.model import Model
from dedup_core.model.regression import Design, regress
from dedup_core.model.sample import PairSample

_FEWEST_OF_EACH = 5
"""Known matches alone say nothing of where matches end."""


def corrected(model: Model, sample: PairSample, features: list[Feature], *, link: bool) -> Model:
    """The model, with each feature's worth and the bias moved as far as the labels ask."""
    labelled = np.flatnonzero(~np.isnan(sample.labels))
    labels = sample.labels[labelled]
    if min(labels.sum(), (1 - labels).sum()) < _FEWEST_OF_EACH:
        return model
    log_odds = model.log_odds(sample.evidence).astype(np.float64)
    if link:
        pairs = sample.distinct_near_pairs()
        log_odds[pairs] += sample.rivalry(pairs, log_odds[pairs])
    # A label that the model finds absurd is more likely a slip, or an exception, than a lesson.
    plausible = np.abs(log_odds[labelled]) < 12
    labelled, design = labelled[plausible], Design(features, np.full(len(features), 0.6))
    firmness = np.repeat([0.15, 1, 0.3], [len(features), len(features), 1])
    matrix = design.matrix(sample.evidence.levels[:, labelled])
    change = regress(matrix, labels[plausible], np.ones(len(labelled)), 0 * firmness, firmness, log_odds[labelled])
    bias, weights = design.tabulate(change)
    return replace(model, bias=model.bias + bias, weights=model.weights + weights)
