"""Fit the starting model to a table of things: products, publications, organisations, places, or names alone."""

from dataclasses import replace

import numpy as np

from dedup_core.base.arrays import Floats
from dedup_core.base.roles import Role
from dedup_core.model.aspects import Aspect
from dedup_core.model.counts import Counts
from dedup_core.model.features import Evidence, features_of
from dedup_core.model.levels import LEVEL_COUNT, STEPS, Level
from dedup_core.model.limits import limits_of
from dedup_core.model.model import Model, probability
from dedup_core.model.placement import threshold_of
from dedup_core.model.regression import Spread, corrected
from dedup_core.model.sample import PairSample
from dedup_core.model.starting_model import StartingModel, terms_of
from dedup_core.records.profile.schema import Schema

_SURE_COPY = 1.0
"""However strict a table is, a typical record matches its own copy by these log-odds."""
_OFFSETS = (-0.6, -0.2, 0.2, 0.6)
_CONFLICTS = (-4.5, -3.0)
"""A weight below the first is that of a conflict, and one above the second of a plain disagreement."""
_PARTING, _PARTS = (Role.VARIANT, Role.PAGES, Role.CODE, Role.PLACE, Role.POSTCODE), -1.2
"""Fields that tell namesakes apart, and the weight at which they do. A price may differ in every true copy."""
_NAMED_UNLIKE = (0.15, 0.42)
"""Names of which less than the first share is explained are unlike, and past the second they may be only dirty."""
_NAMED_ALIKE, _OF_NAMESAKES = (0.6, 1.0), (*_PARTING, Role.ADDRESS, Role.DATE, Role.TITLE, Role.ORGANISATION)
"""Beside such a field, equal names that score low are namesakes. Easing fades out over this share of a name."""
_NAMELESS = -2.5
"""The most that a pair's log-odds start from if either has no name."""
_ROUNDS, _MOST_VERDICTS = 2, 1500
_FROM_VERDICTS = Spread(slope=0.25, presence=0.05, scale=0.01, bias=0.1)


def starting_model(schema: Schema, counts: Counts) -> Model:
    return StartingModel.shipped().for_table(schema, terms_of(schema, counts))


def placed(model: Model, near: PairSample, schema: Schema) -> tuple[Model, float]:
    """The model, moved so that even odds are where this table's matches begin, and the least strict that it may get.

    `near` holds distinct near pairs.
    """
    features = features_of(schema)
    longer = [feature.aspect for feature in features].index(Aspect.LONGER)
    levels, per_node = near.evidence.levels, near.reach / max(1, near.node_count)
    said = np.take_along_axis(model.weights, levels, axis=1)[[feature.role in _PARTING for feature in features]]
    clean = (levels[longer] == STEPS) & (said > _PARTS).all(axis=0)
    log_odds, sizes = model.log_odds(near.evidence), (per_node, near.node_count, len(schema.fields))
    # A fit to a histogram jumps as pairs cross from bin to bin. The mean over a few offsets does not.
    found = [np.subtract(threshold_of(log_odds + by, clean, *sizes), by) for by in _OFFSETS]
    threshold, lowest = np.maximum(np.mean(found, axis=0), limits_of(schema.kind).lowest_threshold).round(2).tolist()
    # Sizes, and one maker's works, each make a mode of their own, which no easing may reach.
    not_dirty = _not_dirty(schema)
    guarded = np.array([feature.role is Role.VARIANT for feature in features]) | not_dirty.any(axis=1)
    weights = np.where(guarded[:, None], _not_eased(model.weights, threshold, not_dirty), model.weights)
    return replace(model, bias=model.bias - threshold, weights=weights, strictness=threshold), lowest


def shifted(model: Model, strictness: float, schema: Schema) -> Model:
    """The model, made so much stricter."""
    weights = _not_eased(model.weights, strictness, _not_dirty(schema))
    return replace(model, bias=model.bias - strictness, weights=weights, strictness=model.strictness + strictness)


def _not_eased(weights: Floats, strictness: float, not_dirty: Floats) -> Floats:
    """Easing a model is meant for dirty copies, so conflicts cost that much more."""
    return weights + min(0, strictness) * np.maximum(np.interp(weights, _CONFLICTS, [1, 0]), not_dirty)


def _not_dirty(schema: Schema) -> Floats:
    """By feature and level, how far names are too unlike or too alike to be dirty, so that other fields decide."""
    aspects = [feature.aspect for feature in features_of(schema)]
    shares, explained = np.zeros((len(aspects), LEVEL_COUNT)), np.arange(LEVEL_COUNT) / STEPS
    if len(schema.fields) > 1:
        shares[aspects.index(Aspect.SHORTER), 1:] = np.interp(explained[1:], _NAMED_UNLIKE, [1, 0])
    if any(field.role in _OF_NAMESAKES and field.name != schema.name for field in schema.fields):
        shares[aspects.index(Aspect.LONGER)] = np.interp(explained, _NAMED_ALIKE, [0, 1])
    return shares


def matching_copies(model: Model, copies: Evidence) -> Model:
    """The model, eased if a typical record would not match itself. `copies` pairs some nodes with themselves."""
    if not copies.levels.size:
        return model
    eased = max(0, _SURE_COPY - float(np.quantile(model.log_odds(copies), 0.25)))
    return replace(model, bias=model.bias + eased, strictness=model.strictness - eased)


def wary_of_nameless(model: Model, schema: Schema) -> Model:
    """The model in which a lenient bias does not, by itself, match a record that has no name to its neighbours."""
    if schema.name is None:
        return model
    weights = model.weights.copy()
    weights[schema.name_position, Level.MISSING] = min(0, _NAMELESS - model.bias)
    return replace(model, weights=weights)


def fit_to_gap(model: Model, near: PairSample, schema: Schema) -> Model:
    """Refit to the model's own verdicts, sharpened. That turns the boundary to where few of this table's pairs lie."""
    if len(schema.fields) == 1:  # There is no other field for a name to learn from.
        return model
    log_odds = model.log_odds(near.evidence)
    step = 1 + int((log_odds > 0).sum()) // _MOST_VERDICTS
    evidence, fitted = near.evidence.of(np.flatnonzero(log_odds > -8)[::step]), model
    for _ in range(_ROUNDS):
        verdicts = probability(2 * fitted.log_odds(evidence))
        fitted = corrected(model, features_of(schema), evidence, verdicts, _FROM_VERDICTS)
    return fitted
