"""What agreement on each field is worth, asked of the model with made-up pairs."""

from dataclasses import dataclass

import numpy as np

from dedup_core.model.features import features_of
from dedup_core.model.levels import Level
from dedup_core.model.scorer import Scorer
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import LearnFacts, ProfileFacts

_SAMPLE_NODES = 200
_PAIRS = 500


@dataclass(frozen=True)
class FieldWeight:
    """A feature's mean share of the log-odds, in pairs of which nothing else is known."""

    name: str
    agreeing: float
    differing: float


def field_weights(nodes: Nodes, profiled: Artifact[ProfileFacts], learned: Artifact[LearnFacts]) -> list[FieldWeight]:
    """Pair sampled nodes with themselves, and weigh one feature at a time. The most telling feature is first."""
    features, sample = features_of(Schema.load(profiled)), nodes.sample(_SAMPLE_NODES)
    if not (features and len(sample)):
        return []
    scorer, everyone = Scorer.of(sample, profiled, learned), np.arange(len(sample))
    twins = scorer.comparer.compare(everyone, everyone)
    filled = twins.levels != Level.MISSING
    feature, node = np.nonzero(filled & (filled.cumsum(axis=1) <= max(1, _PAIRS // len(features))))
    evidence, pairs = twins.of(node), np.arange(len(node))
    evidence.levels[np.arange(len(features))[:, None] != feature] = Level.MISSING
    agreeing = scorer.model.shares(evidence)[0][feature, pairs]
    evidence.levels[feature, pairs] = Level.DIFFERENT
    differing = scorer.model.shares(evidence)[0][feature, pairs]
    weights = [
        FieldWeight(features[at].name, agreeing[feature == at].mean(), differing[feature == at].mean())
        for at in np.unique(feature)
    ]
    return sorted(weights, key=lambda weight: -weight.agreeing)
