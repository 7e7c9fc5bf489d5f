"""Correct a model by what labelled pairs say."""

import numpy as np

from dedup_core.model.features import Feature
from dedup_core.model.model import Model
from dedup_core.model.regression import Spread, corrected
from dedup_core.model.sample import PairSample

_FOR_THINGS = Spread(slope=1.0, presence=0.4, scale=0.15, bias=1.5)
_FOR_PEOPLE = Spread(slope=1.5, presence=0.6, scale=0.01, bias=1.5)
_ABSURD = 12
"""A label that the model doubts by more log-odds than these is more likely a slip, or an exception, than a lesson."""


def taught(model: Model, sample: PairSample, features: list[Feature], *, link: bool) -> Model:
    """The model, with its bias, its scale and each feature's weights moved as far as the labels ask."""
    if np.isnan(sample.labels).all():
        return model
    log_odds, rivalry = model.log_odds(sample.evidence).astype(np.float64), np.zeros(len(sample.labels))
    if link:
        pairs = sample.distinct_near_pairs()
        rivalry[pairs] = sample.rivalry(pairs, log_odds[pairs])
    labelled = np.flatnonzero(~np.isnan(sample.labels) & (np.abs(log_odds + rivalry) < _ABSURD))
    spread = _FOR_PEOPLE if model.mixture else _FOR_THINGS
    evidence = sample.evidence.of(labelled)
    return corrected(model, features, evidence, sample.labels[labelled], spread, offsets=rivalry[labelled])
