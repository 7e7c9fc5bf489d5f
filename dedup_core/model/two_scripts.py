"""Fit a model to a link whose sources write names in two scripts. Its sure matches show how one spells the other."""

from dataclasses import replace

import numpy as np

from dedup_core.base.arrays import Floats
from dedup_core.model.counts import Counts
from dedup_core.model.features import TRANSLITERATION, Evidence, features_of
from dedup_core.model.levels import Level
from dedup_core.model.model import Model, probability
from dedup_core.model.sample import PairSample
from dedup_core.model.transliteration import Names, Transliteration, evidence_of_levels, levels_of_evidence
from dedup_core.model.winners import wary_of_small_overlap
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema

_ROUNDS = 6
_LEARNED_FROM = -1.0
"""The least log-odds of a pair that is learned from."""
_MOST_TRUST, _PRIOR_PAIRS = 0.9, 20
"""The share of the name's say that its spelling takes, and the matches at which it takes half of that."""
_DECISIVE = -4
_MOST_OVERLAP = 0.95
_MOST_RUNNERS_UP = 0.2
"""If more runners-up than this look like matches, the names share too much for their letters to tell them apart."""


def fit_transliteration(model: Model, near: PairSample, nodes: Nodes, schema: Schema, counts: Counts) -> Model:
    """The model with the names weighed mostly by their spelling, if that finds more. `near` holds distinct pairs."""
    ends, pairs = np.unique([near.anchor, near.other], return_inverse=True)
    pairs = np.where(near.sources[0] < near.sources[1], pairs, pairs[::-1])
    names = Names.of(nodes.take(ends)[schema.name_position].combine_chunks(), counts)
    second, row = np.isin(np.arange(len(ends)), pairs[1]), features_of(schema).index(TRANSLITERATION)
    sizes = nodes.artifact.facts["by_source"]
    fitted, evidence = model, near.evidence._replace(levels=near.evidence.levels.copy())
    scores = before = _scores(model, near, evidence)
    for _ in range(_ROUNDS):
        if not len(likely := np.flatnonzero(scores > probability(np.array(_LEARNED_FROM)))):
            return model
        learned = Transliteration.fit(names, second, pairs[:, likely], scores[likely], fitted.transliteration)
        spelled = learned.evidence(names, *pairs)
        evidence.levels[row] = levels_of_evidence(spelled) * (evidence.levels[schema.name_position] != Level.MISSING)
        best, runners_up = map(_share_matching, near.two_best(spelled - np.log(max(sizes)), int(np.argmax(sizes))))
        if runners_up > _MOST_RUNNERS_UP:
            return model
        trust = _MOST_TRUST * len(likely) / (len(likely) + _PRIOR_PAIRS)
        fitted = replace(_blended(model, schema, _prior(best - runners_up, sizes), trust), transliteration=learned)
        scores = _scores(fitted, near, evidence)
    if (scores > 0.5).sum() < (before > 0.5).sum():
        return model
    return wary_of_small_overlap(fitted, replace(near, evidence=evidence), sizes)


def _scores(model: Model, near: PairSample, evidence: Evidence) -> Floats:
    log_odds = model.log_odds(evidence).astype(np.float64)
    return probability(log_odds + near.rivalry(np.arange(len(log_odds)), log_odds))


def _share_matching(log_ratios: Floats) -> float:
    """The likeliest share of records that have a match, given how much each one's evidence speaks for having one."""
    shares = np.linspace(0.01, 0.99, 99)
    return float(shares[np.log1p(np.outer(shares, np.expm1(np.minimum(log_ratios, 30)))).sum(axis=1).argmax()])


def _prior(share: float, sizes_by_source: list[int]) -> float:
    """The log-odds that a pair without rivals matches, if this share of the records outside the largest source do."""
    share, largest = min(max(share, 0.01), _MOST_OVERLAP), max(sizes_by_source)
    unmatched = largest - share * min(largest, sum(sizes_by_source) - largest)
    return float(np.log(share / (1 - share) / unmatched))


def _blended(model: Model, schema: Schema, prior: float, trust: float) -> Model:
    """Spelling takes this share of the name's say. Other fields and contradictions keep theirs."""
    features = features_of(schema)
    of_name = np.array([feature.field in (None, schema.name_position) for feature in features])
    weights = model.weights * np.where(of_name[:, None] & (model.weights > _DECISIVE), 1 - trust, 1)
    weights[features.index(TRANSLITERATION)] = trust * evidence_of_levels()
    return replace(model, bias=(1 - trust) * model.bias + trust * prior, weights=weights)
