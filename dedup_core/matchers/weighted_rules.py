"""Block a table that is too large for the weighted match to compare every pair, and estimate what that misses.

Some anchor nodes are scored against their nearest neighbours in the whole table, which no blocking rule has a say in.
The matches of half the anchors choose the rules, and those of the other half measure them.
"""

import numpy as np

from dedup_core.base.arrays import Floats, Ints
from dedup_core.blocking.keys import Key, KeyMaker
from dedup_core.blocking.rules import Blocker, given_rules
from dedup_core.blocking.search import PairCounter, Targets, choose_rules, measure_rules, shares_hash, with_refiners
from dedup_core.config.matchers import Weighted
from dedup_core.config.settings import Blocking
from dedup_core.matchers.weighted_scorer import WeightedScorer
from dedup_core.model.counts import Counts
from dedup_core.model.neighbours import nearest
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import LearnFacts, SearchFacts

_ANCHORS, _NEIGHBOURS = 4000, 20
_RECIPES = ("value", "prefix3", "prefix5", "suffix3", "suffix5", "initials", "sorted_prefix", "rare2")
_IMAGINED_SHARE = 0.01
"""The weight of each imagined kind of match, as a share of the table."""


def search_weighted_rules(
    out: Artifact, nodes: Nodes, schema: Schema, learned: Artifact[LearnFacts], options: Weighted, blocking: Blocking
) -> SearchFacts:
    given = given_rules(blocking.rules, schema)
    keys = [Key(recipe, field.name) for field in schema.fields for recipe in _RECIPES]
    keys = list(dict.fromkeys([*keys, *(key for rule in given or () for key in rule.keys)]))
    counts, anchors = Counts.load(learned), range(min(_ANCHORS, nodes.count))
    matches = _matches(anchors, nodes, schema, learned, options)
    ours, theirs = (KeyMaker(nodes.take(ends), schema, counts) for ends in matches)
    held_out = matches[0] % 2 == 1

    # The sample may hold few matches or none, so some are imagined: for each column, one that differs only there.
    agreement = {
        key: np.append(shares_hash(ours(key), theirs(key)), [key.field != field.name for field in schema.fields])
        for key in keys
    }
    imagined: Floats = np.full(len(schema.fields), _IMAGINED_SHARE * nodes.count)
    if len(schema.fields) == 1:
        agreement = {key: np.append(agrees[:-1], True) for key, agrees in agreement.items()}
    targets = Targets(agreement, np.append(~held_out * nodes.count / max(1, len(anchors)), imagined))
    pairs_of = PairCounter.of(nodes, schema, counts)
    budget = blocking.pair_budget or 1_000_000 + 10 * nodes.count
    rules = choose_rules(targets, pairs_of, budget) if given is None else given
    Blocker(tuple(with_refiners(rule, targets, pairs_of) for rule in rules)).save(out)

    unseen = Targets(agreement, np.ones(len(targets.weights))).only(np.flatnonzero(held_out))
    reports, covered = measure_rules(rules, unseen, pairs_of)
    recall = float(covered.mean()) if len(covered) else None
    return {
        "rules": reports,
        "neighbours": 0,
        "exhaustive": False,
        "estimated_recall": recall,
        "recall_sample": len(covered),
    }


def _matches(anchors: range, nodes: Nodes, schema: Schema, learned: Artifact[LearnFacts], options: Weighted) -> Ints:
    """Two rows: anchors, and neighbours that score high enough to merge with them or to be suggested."""
    pairs = np.array(nearest(anchors, _NEIGHBOURS, nodes, schema, learned, across_sources=False))
    needed, positions = np.unique(pairs, return_inverse=True)
    kept, _ = WeightedScorer(nodes.take(needed), options).plausible(*np.sort(positions.reshape(2, -1), axis=0))
    return pairs[:, kept]
