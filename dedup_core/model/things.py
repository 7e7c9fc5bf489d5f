"""Fit the starting model to a table of things: products, publications, organisations, places, or names alone."""

from dataclasses import replace

import numpy as np

from dedup_core.base.arrays import Flags, Floats, Ints, runs_of
from dedup_core.model.counts import Counts
from dedup_core.model.features import Evidence, features_of
from dedup_core.model.model import Model, probability
from dedup_core.model.placement import threshold_of
from dedup_core.model.regression import Spread, corrected
from dedup_core.model.sample import PairSample
from dedup_core.model.starting_model import StartingModel, terms_of
from dedup_core.records.profile.schema import Schema

_SURE_COPY = 1.0
"""However strict a table is, a typical record matches its own copy by these log-odds."""
_LENIENCY, _MOST_LENIENCY = 4, 6
"""How far below even log-odds a pair may win: if half of the smaller source has a match, and if all of it has."""
_PER_LOG_ODDS = 1.6
"""How fast that grows with the odds of having a match."""
_BEYOND_RIVALRY = 1.0
_WIDE_OVERLAP = 0.4
_USUAL_RUNNER_UP = -5
_ROUNDS, _MOST_VERDICTS = 2, 1500
_FROM_VERDICTS = Spread(slope=0.25, presence=0.05, scale=0.01, bias=0.1)
_FROM_WINNERS = Spread(slope=0.7, presence=0.4, scale=0.15, bias=2)


def starting_model(schema: Schema, counts: Counts) -> Model:
    return StartingModel.shipped().for_table(schema, terms_of(schema, counts))


def placed(model: Model, sample: PairSample, copies: Evidence, *, link: bool) -> Model:
    """The model, moved so that even odds are where this table's matches begin. `copies` pairs nodes with themselves."""
    log_odds = model.log_odds(sample.evidence.of(sample.distinct_near_pairs()))
    threshold = threshold_of(log_odds, sample.reach / max(1, sample.node_count), sample.node_count)
    if link:  # There, near misses that a low threshold lets in would pass for duplicates within a source.
        threshold = max(threshold, 0)
    if copies.levels.size:
        threshold = min(threshold, float(np.quantile(model.log_odds(copies), 0.25)) - _SURE_COPY)
    return replace(model, bias=model.bias - threshold, strictness=threshold)


def fit_to_gap(model: Model, sample: PairSample, schema: Schema) -> Model:
    """Refit to the model's own verdicts, sharpened. That turns the boundary to where few of this table's pairs lie."""
    if len(schema.fields) == 1:  # There is no other field for a name to learn from.
        return model
    pairs = sample.distinct_near_pairs()
    log_odds = model.log_odds(sample.evidence.of(pairs))
    step = 1 + int((log_odds > 0).sum()) // _MOST_VERDICTS
    evidence, fitted = sample.evidence.of(pairs[log_odds > -8][::step]), model
    for _ in range(_ROUNDS):
        verdicts = probability(2 * fitted.log_odds(evidence))
        fitted = corrected(model, features_of(schema), evidence, verdicts, _FROM_VERDICTS)
    return fitted


def fit_to_winners(model: Model, sample: PairSample, schema: Schema, sizes_by_source: list[int]) -> Model:
    """Between sources, a pair that beats its rivals is likely a match, however low it scores, and they are not.

    That holds as far as the sources overlap, which the pairs that win clearly tell.
    """
    pairs = sample.distinct_near_pairs()
    evidence, anchor, other = sample.evidence.of(pairs), sample.anchor[pairs], sample.other[pairs]
    sizes = np.array([sum(sizes_by_source) - max(sizes_by_source), max(sizes_by_source)])
    log_odds = model.log_odds(evidence)

    def winners(leniency: float, margin: float) -> Flags:
        return log_odds + leniency + sample.rivalry(pairs, log_odds + leniency) > margin

    # Between sources that write everything differently, even the matches score low, and so do their runners-up.
    lift = float(np.clip(_USUAL_RUNNER_UP - _runner_up(anchor, log_odds), 0, _MOST_LENIENCY))
    plain, lifted = (
        sample.reach * winners(_LENIENCY + more, margin=2).sum() / max(1, sizes.min()) for more in (0, lift)
    )
    lift *= plain < _WIDE_OVERLAP and lifted > _WIDE_OVERLAP / 2
    overlap = lifted if lift else plain
    # Where a record may match several, winning proves less, and rivalry rules out less.
    strictness = 1 - np.exp(-sample.rivalry_limits.min())
    leniency = np.clip(_LENIENCY + _PER_LOG_ODDS * np.log((overlap + 1e-3) / max(1e-3, 1 - overlap)), 0, _MOST_LENIENCY)
    # More than rivalry can take back would make a winner of every near miss.
    most = _BEYOND_RIVALRY + float(sample.rivalry_limits.min())
    won = winners(min(float((leniency + lift) * strictness), most), margin=-0.5)
    taken = np.append(anchor[won], other[won])
    contested = np.flatnonzero(np.isin(anchor, taken) | np.isin(other, taken))
    model = replace(model, bias=model.bias + lift)
    model = corrected(model, features_of(schema), evidence.of(contested), 1.0 * won[contested], _FROM_WINNERS)
    # The fit gives the odds among the candidates of a record that has a match, taken ones included. But not every
    # record has one, and rivalry will rule out those that are taken.
    matched = (sample.reach * won.sum() + 1) / (sizes + 2)
    shift = np.log(min(1, matched.max())) - strictness * np.log(np.clip(1 - matched, 0.08, 1)).sum()
    return replace(model, bias=model.bias + float(shift))


def _runner_up(anchors: Ints, log_odds: Floats) -> float:
    """Log-odds that few of the anchors' second-best candidates exceed."""
    order = np.lexsort((-log_odds, anchors))
    starts = runs_of(anchors[order])
    seconds = log_odds[order[starts[:-1][np.diff(starts) > 1] + 1]]
    return float(np.quantile(seconds, 0.8)) if len(seconds) else 0.0
