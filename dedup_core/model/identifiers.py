"""Let a table's own identifiers teach the model of things, as answers would.

Where some records have a barcode, a DOI or a registration number, the pairs that have one at both ends are all but
labelled. They show how far the other fields can be trusted, which then holds for the records without one too.
"""

from dataclasses import replace

import numpy as np

from dedup_core.base.arrays import Flags, Floats
from dedup_core.base.roles import Role
from dedup_core.model.aspects import OTHER_WORD, Aspect
from dedup_core.model.features import CODES, Evidence, features_of
from dedup_core.model.levels import LEVEL_COUNT, Level, Levels
from dedup_core.model.limits import limits_of
from dedup_core.model.model import Model, probability
from dedup_core.model.regression import Spread, corrected
from dedup_core.model.sample import PairSample
from dedup_core.records.profile.schema import Schema

_AGREEING = (Level.PART, Level.VARIANT, Level.EQUAL)
_AMONG_MATCHES, _AMONG_NEAR_MISSES = 0.88, 0.01
"""How often an identifier is taken to agree."""
_FEWEST_SURE, _SURE, _HOPELESS = 12, 0.0, -9.0
_SUREST_AGREE = 0.1
"""Each shop's own numbers agree on fewer of the surest pairs than this, and teach nothing."""
_LEAST_EXACT = 0.3
"""Numbers that spell out a part's properties are often parts of one another, but seldom equal."""
_MOST_VARIANTS = 0.5
"""A style's number is shared by its sizes and colours. If more of the pairs that share one are such, it is one."""
_MOST_PAIRS, _ROUNDS = 4000, 3
_FROM_IDENTIFIERS = Spread(slope=1.0, presence=0.4, scale=0.1, bias=2.5)
_PRIOR_PAIRS = 20


def fit_to_identifier(model: Model, near: PairSample, schema: Schema, *, link: bool) -> Model | None:
    """The model as the table's best identifier corrects it, or None if it has no identifier that can."""
    keys = [at for at, field in enumerate(schema.fields) if field.role is Role.ID_NUMBER]
    keys.sort(key=lambda key: -np.isin(near.evidence.levels[key], _AGREEING).sum())
    return next(filter(None, (_taught_by(key, model, near, schema, link) for key in keys)), None)


def _taught_by(key: int, model: Model, near: PairSample, schema: Schema, link: bool) -> Model | None:
    rest, levels = _without(model, key), near.evidence.levels[key]
    log_odds, agree = rest.log_odds(near.evidence), np.isin(levels, _AGREEING)
    lost = near.rivalry(np.arange(len(levels)), log_odds) if link else np.zeros(len(levels))
    final = log_odds + lost
    known = (levels != Level.MISSING) & (near.anchor != near.other) & (final > _HOPELESS)
    if (levels[known] == Level.EQUAL).sum() < _LEAST_EXACT * agree[known].sum():
        return None
    limits = limits_of(schema.kind)
    least = limits.system_key_agreement if schema.fields[key].system_key else _SUREST_AGREE
    if not _identifies(final[known], agree[known], least):
        return None
    variants = _are_variants(near.evidence, schema)
    if variants[known & agree].mean() > _MOST_VARIANTS:
        return None
    known &= ~variants
    mistaken = (agree != (final > 0))[known].sum()
    if mistaken < limits.worth_mending * agree[known].sum():
        return None
    pairs = np.flatnonzero(known)[:: 1 + int(known.sum()) // _MOST_PAIRS]
    evidence = near.evidence.of(pairs)
    said = np.log(np.where(agree, _AMONG_MATCHES / _AMONG_NEAR_MISSES, (1 - _AMONG_MATCHES) / (1 - _AMONG_NEAR_MISSES)))
    # Or the correction would learn the identifier itself.
    evidence.levels[[at == key or own.name == CODES for at, own in enumerate(features_of(schema))]] = Level.MISSING
    believed = probability(rest.log_odds(evidence) + (lost + said)[pairs])
    for _ in range(_ROUNDS):
        fitted = corrected(rest, features_of(schema), evidence, believed, _FROM_IDENTIFIERS, offsets=lost[pairs])
        believed = probability(fitted.log_odds(evidence) + (lost + said)[pairs])
    weights = fitted.weights.copy()
    weights[key] = _weights_of_key(model.weights[key], levels[pairs], believed)
    return replace(fitted, weights=weights)


def _without(model: Model, key: int) -> Model:
    kept = np.arange(len(model.weights)) != key
    by_rarity = None if model.by_rarity is None else model.by_rarity * kept
    return replace(model, weights=model.weights * kept[:, None], by_rarity=by_rarity)


def _identifies(log_odds: Floats, agree: Flags, least: float) -> bool:
    surest = np.argsort(-log_odds, kind="stable")[: max(_FEWEST_SURE, int(agree.sum()) // 4)]
    return bool((agree & (log_odds > _SURE)).sum() >= _FEWEST_SURE and agree[surest].mean() >= least)


def _are_variants(evidence: Evidence, schema: Schema) -> Flags:
    """Which pairs differ in a size or the like, or in nothing but one word for another."""
    variants = np.zeros(evidence.levels.shape[1], np.bool_)
    for feature, levels in zip(features_of(schema), evidence.levels, strict=True):
        if feature.aspect is Aspect.SOLE_DIFFERENCE:
            variants |= (levels != Level.MISSING) & (levels <= OTHER_WORD)
        elif feature.aspect in (Aspect.SIZES, Aspect.QUALIFIERS):
            variants |= (levels != Level.MISSING) & (levels < OTHER_WORD)
        elif feature.role is Role.VARIANT:
            variants |= (levels != Level.MISSING) & (levels != Level.EQUAL)
    return variants


def _weights_of_key(usual: Floats, levels: Levels, believed: Floats) -> Floats:
    """Fellegi and Sunter's weights, held near the starting model's at the levels that few pairs have."""
    matches, misses = (np.bincount(levels, share, LEVEL_COUNT) + 0.5 for share in (believed, 1 - believed))
    counted = np.log(matches / believed.sum() / misses * (1 - believed).sum())
    seen = np.bincount(levels, minlength=LEVEL_COUNT)
    weights: Floats = (seen * counted + _PRIOR_PAIRS * usual) / (seen + _PRIOR_PAIRS)
    return weights
