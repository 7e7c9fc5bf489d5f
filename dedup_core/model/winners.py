"""Fit a model of things to a link. There, a pair that beats its rivals is likely a match, however low it scores.

The winners teach which features matter in these sources. How many records have a clear winner tells how far the
sources overlap, and so how much a win is worth.
"""

from dataclasses import replace

import numpy as np

from dedup_core.base.arrays import Floats
from dedup_core.base.roles import Role
from dedup_core.model.features import features_of
from dedup_core.model.levels import Level
from dedup_core.model.model import Model
from dedup_core.model.regression import Spread, corrected
from dedup_core.model.sample import PairSample
from dedup_core.records.profile.schema import Schema

_FROM_WINNERS = Spread(slope=0.7, presence=0.4, scale=0.15, bias=2)
_NEAR_MISSES = 0.9
"""The quantile of the runners-up that a winner must pass."""
_LOWEST_WINNER = -7.0
_WINNING, _CONTESTING = 0.5, -8.0
"""In log-odds above the near misses: what a winner keeps after rivalry, and what a loser needs to teach anything."""
_CLEAR_SCORE, _CLEAR_LEAD = -3.5, 1.5
_FAR_AHEAD = 3.0
"""Between sources that write everything differently, even matches score low, and only such a lead shows them."""
_AT_HALF, _PER_LOG_ODDS = 2.5, 2.8
"""What is added if half of the smaller source has a clear winner, and for each unit of the log-odds of having one."""
_FEW, _DOUBT = 0.3, 3.0
"""Under this share, near namesakes without a rival are many of the winners, and up to this much is taken off."""
_SMALL_OVERLAP, _WARINESS, _MOST_WARINESS = 0.25, 2.0, 1.3
_PRIOR_RECORDS = 30
_OF_A_ROW = (Role.ID_NUMBER, Role.DATE, Role.QUANTITY, Role.CODE, Role.TITLE, Role.TEXT, Role.LIST)
_NEARLY_ALWAYS, _AGAINST = 0.95, -1.0
_NO_CHANCE = 5
"""Long numbers that agree for so many namesakes are of one scheme, however many other namesakes there are."""


def fit_to_winners(model: Model, sample: PairSample, schema: Schema, sizes_by_source: list[int]) -> Model:
    """`model` is the starting model, and `sample` holds only distinct near pairs."""
    model = _without_unrelated(model, sample, schema)
    log_odds = model.log_odds(sample.evidence)
    best, second = sample.two_best(log_odds, int(np.argmax(sizes_by_source)))
    if not len(best):
        return model
    trust = len(best) / (len(best) + _PRIOR_RECORDS)
    lift = -trust * float(np.clip(np.quantile(second, _NEAR_MISSES), _LOWEST_WINNER, 0))
    won = log_odds + lift + sample.rivalry(np.arange(len(log_odds)), log_odds + lift) > _WINNING
    taken = np.append(sample.anchor[won], sample.other[won])
    of_winners = np.isin(sample.anchor, taken) | np.isin(sample.other, taken)
    contested = np.flatnonzero(of_winners & (log_odds + lift > _CONTESTING))
    lifted = replace(model, bias=model.bias + lift)
    fitted = corrected(lifted, features_of(schema), sample.evidence.of(contested), 1.0 * won[contested], _FROM_WINNERS)
    # That gives the odds among the candidates of a record that has a match. Not every record has one.
    clear = _share_with_clear_winner(best, second, float(sample.rivalry_limits.min()))
    shift = _AT_HALF + _PER_LOG_ODDS * np.log((clear + 0.01) / (1.12 - clear)) - _DOUBT * max(0, 1 - clear / _FEW)
    return replace(fitted, bias=fitted.bias + trust * float(shift))


def wary_of_small_overlap(model: Model, sample: PairSample, sizes_by_source: list[int]) -> Model:
    """The model, made stricter if few records are linked. Near namesakes are then many of those that are."""
    log_odds = model.log_odds(sample.evidence)
    final = log_odds + sample.rivalry(np.arange(len(log_odds)), log_odds)
    best, _ = sample.two_best(final, int(np.argmax(sizes_by_source)))
    linked = ((best > 0).sum() + _SMALL_OVERLAP * _PRIOR_RECORDS) / (len(best) + _PRIOR_RECORDS)
    return replace(
        model, bias=model.bias - float(np.clip(_WARINESS * np.log(_SMALL_OVERLAP / linked), 0, _MOST_WARINESS))
    )


def _share_with_clear_winner(best: Floats, second: Floats, most_rivalry: float) -> float:
    far_ahead = (best > _LOWEST_WINNER) & (best - second > _FAR_AHEAD)
    # Where a source holds duplicates, a good runner-up may be a match too, and takes little from the best.
    rival = np.minimum(second, _CLEAR_SCORE + most_rivalry - _CLEAR_LEAD)
    return float(((best > _CLEAR_SCORE) & (best - rival > _CLEAR_LEAD) | far_ahead).mean())


def _without_unrelated(model: Model, sample: PairSample, schema: Schema) -> Model:
    """Silence the fields that differ even where the names agree: a wrong pairing, or each source's own numbers.

    Columns of one name that say where a thing is, or which variant, may rightly part all namesakes.
    """
    suspects = [
        number
        for number, field in enumerate(schema.fields)
        if field.name != schema.name
        if field.role in _OF_A_ROW or len({origin.column.casefold() for origin in field.origins.values()}) > 1
    ]
    weights = model.weights.copy()
    weights[suspects] = 0
    agreeing = replace(model, weights=weights).log_odds(sample.evidence) > 0
    for number in suspects:
        levels = sample.evidence.levels[number, agreeing]
        said = model.weights[number, levels[levels != Level.MISSING]] - min(0, model.weights[number, Level.EQUAL])
        identifies = schema.fields[number].role is Role.ID_NUMBER and (levels == Level.EQUAL).sum() >= _NO_CHANCE
        if identifies or len(said) < _PRIOR_RECORDS or np.quantile(said, _NEARLY_ALWAYS) >= _AGAINST:
            weights[number] = model.weights[number]
    return replace(model, weights=weights)
