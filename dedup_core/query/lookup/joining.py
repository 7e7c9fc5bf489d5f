"""Which entity a new record joins. It is clustered with the entities that it matches, as the next run will do it."""

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, Ints, column, order_of, with_columns
from dedup_core.base.hashing import MISSING
from dedup_core.cluster.forced import hard_rule_names
from dedup_core.matchers.interfaces import Group
from dedup_core.model.competition import rivalry
from dedup_core.query.lookup.directory import Directory
from dedup_core.query.lookup.records import Records
from dedup_core.query.lookup.searcher import Searcher
from dedup_core.records.clean.nodes import renumbered
from dedup_core.storage.facts import LEARN

_MOST_ENTITIES = 10
_MOST_MEMBERS = 30
"""Every pair among the members is scored, so some of a large entity's stand for all."""


def entity_for(node: pa.Table, records: Records, searcher: Searcher, directory: Directory) -> np.uint64 | None:
    """The entity of a record that was cleaned into this one node, or None if it founds one."""
    opened, config = records.opened, records.opened.config
    candidates, bound = searcher.candidates(node, records), _always_matching(node, records, directory)
    table = pa.concat_tables([node, records.nodes(candidates, node.column_names)])
    ends = np.zeros(len(candidates), np.int64), 1 + np.arange(len(candidates))
    scores = searcher.run_scorer(table).score(*_lower_first(table, *ends))
    good = opened.clusterer.merges(scores) & (not config.index_only)
    if (copies := good & (column(table, "hash")[1:] == column(node, "hash"))).any():
        return None if config.hard_rules.one_per_source else _entities(records, candidates[copies])[0]
    good &= (column(table, "source")[1:] != column(node, "source")) | (not config.link)
    best = np.append(bound, candidates[good][np.argsort(-scores[good], kind="stable")])[:_MOST_MEMBERS]
    if not len(best):
        return None
    entities = np.array(list(dict.fromkeys(_entities(records, best)))[:_MOST_ENTITIES])
    others = records.overlay.positions_of("entity", entities)[: _MOST_MEMBERS * len(entities)]
    stored = directory.nodes_of(records.shown_rows(directory.rows_of(entities, _MOST_MEMBERS)))
    members = np.unique(np.concatenate([best, stored, opened.nodes.count + others]))
    joined = _clustered_with(node, members, bound, records, searcher)
    entities, counts = np.unique(_entities(records, joined), return_counts=True)
    return entities[counts.argmax()] if len(joined) else None


def _entities(records: Records, nodes: Ints) -> Hashes:
    return records.entities(column(records.nodes(nodes, ["row"]), "row"))


def _lower_first(nodes: pa.Table, left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """A run numbers its nodes by their hashes, and scores the lower one against the higher."""
    lower = np.where(column(nodes, "hash")[left] <= column(nodes, "hash")[right], left, right)
    return lower, left + right - lower


def _always_matching(node: pa.Table, records: Records, directory: Directory) -> Ints:
    found, count = [np.zeros(0, np.int64)], records.opened.nodes.count
    for name in hard_rule_names(node, "always_match"):
        if (value := column(node, name)[0]) != MISSING:
            others = count + records.overlay.positions_of(name, column(node, name))
            found.append(np.append(directory.nodes_with(name, value), others)[:1])
    return np.concatenate(found)


def _clustered_with(node: pa.Table, members: Ints, bound: Ints, records: Records, searcher: Searcher) -> Ints:
    """Those of the ascending `members` that end up in the node's cluster. The node stands for them as -1."""
    opened, numbers = records.opened, np.append(-1, members)
    table = pa.concat_tables([node, records.nodes(members, node.column_names)])
    order = order_of(column(table, "hash"))
    places, positions = order_of(order), np.arange(len(order))
    table = with_columns(table.take(order), node=positions, component=positions * 0, copies=np.ones_like(positions))
    scorer, sources = searcher.run_scorer(table), column(table, "source").astype(np.int64)
    left, right = np.triu_indices(0 if opened.config.index_only else len(table), 1)
    if opened.config.link:
        left, right = (ends[sources[left] != sources[right]] for ends in (left, right))
    kept, log_odds = scorer.plausible(left, right)
    left, right, lost = left[kept], right[kept], np.zeros(len(kept), np.float32)
    if opened.config.link:
        limits = np.array(opened.version.facts(LEARN)["rivalry_limits"])
        lost += rivalry(left, right, log_odds, (sources[left], sources[right]), limits)
    pairs = pa.table({"left": left, "right": right, "log_odds": log_odds.astype(np.float32) + lost, "rivalry": lost})

    forced = records.forced_pairs()
    forced = forced.filter(np.isin(column(forced, "left"), members) & np.isin(column(forced, "right"), members))
    own = pa.table([bound, np.full(len(bound), -1), np.ones(len(bound), bool)], schema=forced.schema)
    forced = renumbered(pa.concat_tables([forced, own]), lambda ends: places[np.searchsorted(numbers, ends)])
    labels = opened.clusterer.cluster(Group(table, pairs, forced, scorer.score, opened.artifact(LEARN))).labels[places]
    return members[np.flatnonzero(labels[1:] == labels[0])]
