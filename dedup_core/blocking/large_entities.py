"""The pairs of an entity of many different records would put every good rule over the budget."""

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import column
from dedup_core.base.hashing import MISSING
from dedup_core.blocking.keys import KeyMaker
from dedup_core.blocking.rules import Rule
from dedup_core.blocking.search import PairCounter, Targets, count_pairs, specific_rules
from dedup_core.model.frequent_people import FrequentPeople


def set_large_entities_aside(
    likely: pa.Table, targets: Targets, pairs_of: PairCounter, frequent: FrequentPeople, max_block: int, room: float
) -> tuple[Targets, PairCounter, list[Rule]]:
    """The targets and the counter without the large entities, and the rules that find those.

    That is done if one is too large for a block, or if together they make more pairs than `room`. Such a rule
    needs no refiners: its large blocks become chains, whose cost grows only with their size.
    """
    sample, anchors = pairs_of.sample, column(likely, "anchor")
    of_large = np.flatnonzero(column(likely, "crowded"))
    scale, rules = pairs_of.node_count / max(1, len(sample.nodes)), []
    # The sample is the first nodes, and the likely matches are those of the first few of them.
    numbers = np.arange(len(sample.nodes))
    known = numbers <= np.minimum(anchors, column(likely, "other")).max(initial=0)
    of_frequent = np.isin(numbers, frequent.nodes)
    votes = np.where(np.isin(numbers, anchors[of_large]) | of_frequent, 2, -1 * known)
    in_large_entity, one_of_each = np.zeros(len(numbers), np.bool_), np.isin(numbers, frequent.one_of_each())
    for rule in specific_rules(targets.only(of_large), pairs_of) if len(of_large) else ():
        hashes, firsts, blocks, sizes = np.unique_all(rule.hashes(sample).ravel())
        large_blocks = (hashes != MISSING) & (np.bincount(blocks, votes) > 0)
        if count_pairs(sizes[large_blocks]) * scale**2 > room:
            large_blocks = (hashes != MISSING) & (sizes > 1)
        else:
            large_blocks &= sizes > max(2, max_block / 2 / scale)
        if len(rule.keys) > 1 and (large_blocks[blocks] & ~in_large_entity).any():
            rules.append(rule)
            one_of_each[firsts[large_blocks]] |= ~(in_large_entity | of_frequent)[firsts[large_blocks]]
            in_large_entity |= large_blocks[blocks]
    if not rules:
        return targets, pairs_of, []
    in_large_entity |= of_frequent
    ordinary = np.ones(len(targets.weights), np.bool_)
    ordinary[: len(likely)] = ~np.isin(anchors, np.flatnonzero(in_large_entity))
    # One node stands for each large entity, or in a table of nothing else every rule would seem free.
    rest = KeyMaker(sample.nodes.filter(~in_large_entity | one_of_each), sample.schema, sample.counts)
    return targets.only(ordinary), PairCounter(rest, round(scale * len(rest.nodes))), rules
