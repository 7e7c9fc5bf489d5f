"""Fit a model to a link whose sources write names in two scripts. Its sure matches show how one spells the other."""

from dataclasses import replace

import numpy as np

from dedup_core.base.arrays import Floats
from dedup_core.base.hashing import buffers_of, text_from
from dedup_core.model.features import TRANSLITERATION, features_of
from dedup_core.model.model import Model, probability
from dedup_core.model.sample import PairSample
from dedup_core.model.transliteration import EVIDENCE, Names, Transliteration, levels_of_evidence
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema

_ROUNDS = 4
_LEARNED_FROM = -1.0
"""The least log-odds of a pair that is learned from."""
_MOST_TRUST, _PRIOR_PAIRS = 0.8, 20
_DECISIVE, _CAUTION = -4, 0.2
_MOST_OVERLAP = 0.95


def fit_transliteration(model: Model, near: PairSample, nodes: Nodes, schema: Schema) -> Model:
    """The model with the names weighed mostly by their spelling, unless nothing matches to learn that from."""
    ends, pairs = np.unique([near.anchor, near.other], return_inverse=True)
    pairs = np.where(near.sources[0] < near.sources[1], pairs, pairs[::-1])
    names = Names.of(text_from(*buffers_of(nodes.take(ends)[schema.name_position])))
    second, row = np.isin(np.arange(len(ends)), pairs[1]).astype(np.int64), _row(schema)
    fitted, evidence, everything = model, near.evidence.of(np.arange(pairs.shape[1])), np.arange(pairs.shape[1])
    for _ in range(_ROUNDS):
        log_odds = fitted.log_odds(evidence)
        log_odds = log_odds + near.rivalry(everything, log_odds)
        if not len(likely := np.flatnonzero(log_odds > _LEARNED_FROM)):
            return model
        weights = probability(log_odds[likely].astype(np.float64))
        learned = Transliteration.fit(names, second, pairs[:, likely], weights, fitted.transliteration)
        spelled = learned.evidence(names, *pairs)
        evidence.levels[row] = levels_of_evidence(spelled) * (np.diff(names.offsets)[pairs].min(axis=0) > 0)
        trust = _MOST_TRUST * len(likely) / (len(likely) + _PRIOR_PAIRS)
        prior = _prior(spelled, near, nodes.artifact.facts["by_source"])
        fitted = replace(_blended(model, schema, prior, trust), transliteration=learned)
    return fitted


def _row(schema: Schema) -> int:
    return features_of(schema).index(TRANSLITERATION)


def _prior(evidence: Floats, near: PairSample, sizes_by_source: list[int]) -> float:
    """The log-odds that any pair matches.

    Names share stems and endings, so unrelated ones look more alike than chance. The runners-up show by how much.
    """
    size = max(sizes_by_source)
    best, second = (
        _share_matching(np.exp(own) / size) for own in near.two_best(evidence, int(np.argmax(sizes_by_source)))
    )
    share = np.clip((best - second) / (1 - second), 0.01, _MOST_OVERLAP)
    unmatched = size - share * min(size, sum(sizes_by_source) - size)
    return float(np.log(share / (1 - share) / unmatched)) - _CAUTION


def _share_matching(ratios: Floats) -> float:
    """The likeliest share of records that have a match, given each one's likelihood ratio for having one."""
    shares = np.linspace(0.01, 0.99, 99)
    return float(shares[np.log1p(np.outer(shares, ratios - 1)).sum(axis=1).argmax()])


def _blended(model: Model, schema: Schema, prior: float, trust: float) -> Model:
    """Spelling takes this share of the name's say. Other fields and contradictions keep theirs."""
    of_name = np.array([feature.field in (None, schema.name_position) for feature in features_of(schema)])
    kept = np.where(of_name[:, None] & (model.weights > _DECISIVE), 1 - trust, 1)
    weights = model.weights * kept
    weights[_row(schema)] = trust * EVIDENCE
    return replace(model, bias=(1 - trust) * model.bias + trust * prior, weights=weights)
