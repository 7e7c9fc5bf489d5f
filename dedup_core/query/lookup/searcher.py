"""Find the best entities of one version for some queries, with the run's own rules and model."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Floats, Hashes, Ints, column, order_of, places_in, runs_of
from dedup_core.base.errors import InputError
from dedup_core.blocking.rules import RuleCandidates
from dedup_core.blocking.stored import StoredBlocks
from dedup_core.matchers.choice import matcher_of
from dedup_core.model.counts import Counts
from dedup_core.model.model import Model, probability
from dedup_core.model.scorer import Scorer
from dedup_core.publish.deltas.parts import WorkingSet
from dedup_core.publish.entity_ids import spell
from dedup_core.query.lookup.columns import QUERIES, Aligner
from dedup_core.query.lookup.prior import for_queries
from dedup_core.query.lookup.ranking import best_first
from dedup_core.query.lookup.records import Records
from dedup_core.query.lookup.values import with_values
from dedup_core.query.lookup.words import WordSearch
from dedup_core.query.opened import OpenVersion
from dedup_core.records.profile.schema import Schema
from dedup_core.stages.block_again import restore_index
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import BLOCK, CLUSTER, LEARN, PROFILE, SEARCH_RULES
from dedup_core.store.versions import Version, base_of, read_version

_PAIRS_IN_MEMORY = 3_000_000
_SEARCHED_BY_WORDS = 100_000
"""A base this small is quickly indexed, so every query that the rules leave unmatched is also sought by its words."""
_PAIRS_AT_ONCE = 65_536


class Wanted(NamedTuple):
    top: int
    threshold: float


class Found(NamedTuple):
    table: pa.Table
    """`query` (a position), `rank`, `entity_id`, `source`, `record_id`, `score` and what `with_values` adds, by query
    and then by rank. A query with no match has one row, with only its own values."""
    by_words: int
    """How many queries were also searched for by their words."""


class _Pairs(NamedTuple):
    queries: Ints
    nodes: Ints
    log_odds: Floats

    def take(self, chosen: Ints | Flags) -> _Pairs:
        return _Pairs(self.queries[chosen], self.nodes[chosen], self.log_odds[chosen])


def searchable_version(store: str, number: int | None = None) -> Version:
    """A version that a `Searcher` can use; by default the current one."""
    version = read_version(store, number)
    restore_index(full := base_of(version))
    needed: list[Artifact] = [full.artifact(BLOCK), *(WorkingSet.of(version) if version.base else ())]
    if not all(artifact.is_complete() for artifact in needed):
        raise InputError(f"{store}: version {version.number} was pruned or is damaged; `dedup run` makes a new one")
    if not matcher_of(version.artifact(PROFILE)).learns:
        raise InputError(
            f"{store}: this store was made under [{version.config.matcher}], and lookups need a learned model; "
            "index the base in another store with `dedup run INPUT --index-only --out STORE`"
        )
    return version


def wanted_of(version: Version, top: int, threshold: float | None) -> Wanted:
    """Check a user's limits. The threshold is by default the one at which the run merged."""
    if top < 1:
        raise InputError(f"top: {top} is too few; ask for 1 entity or more")
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError(f"threshold: {threshold} is no score; give one from 0 to 1")
    return Wanted(top, version.config.thresholds.merge if threshold is None else threshold)


class Searcher:
    """Holds all that is the same for every query. Threads may share it."""

    def __init__(self, version: Version) -> None:
        self.opened = opened = OpenVersion(base_of(version))
        learned, index = version.artifact(LEARN), opened.index
        self._run_model = Model.load(learned)
        self._model = for_queries(self._run_model, version.facts(CLUSTER)["entities"])
        self._counts = Counts.load(learned)
        self._candidates = RuleCandidates.load(version.artifact(SEARCH_RULES), opened.schema, learned)
        self._blocks, self._splits = StoredBlocks(index, opened.nodes.count), column(index.read("splits"), "block")
        self._words = WordSearch(opened.nodes, opened.schema, self._counts)
        self.records = Records.of(version, opened, self.block_ids)
        self.aligner = Aligner(opened.schema, opened.nodes)
        pairs_per_query = 20 + 2 * sum(index.facts["slots"]) / max(1, opened.nodes.count)
        self._queries_at_once = max(1, int(_PAIRS_IN_MEMORY / pairs_per_query))

    def search(self, text: pa.Table, aligned: Schema, wanted: Wanted, records: Records | None = None) -> Found:
        """Each query's best entities. An entity has the score of its best record, and is shown by that record.

        `records` are by default the version's alone.
        """
        records = records or self.records
        queries, step = aligned.clean(QUERIES, text), self._queries_at_once
        found, keyed = [], np.zeros(len(queries), np.bool_)
        for start in range(0, len(queries) or 1, step):
            positions, blocks = self.block_ids(queries[start : start + step])
            keyed[start + positions] = True
            entries, nodes = self._in_blocks(blocks, records)
            found.append(self._score(records, queries, start + positions[entries], nodes, wanted))
        unserved = self._unserved(queries, aligned, keyed, _together(found), wanted)
        if len(unserved):
            positions, nodes = self._nearest(queries.take(unserved), records)
            found.append(self._score(records, queries, unserved[positions], nodes, wanted))
        ranked = self._rank(records, _together(found), len(queries), wanted.top)
        return Found(with_values(records, ranked, text, queries), len(unserved))

    def block_ids(self, nodes: pa.Table) -> tuple[Ints, Hashes]:
        return self._candidates.block_ids(nodes, self._splits)

    def candidates(self, node: pa.Table, records: Records) -> Ints:
        """The nodes with which a run would compare this one."""
        found = [self._in_blocks(self.block_ids(node)[1], records)[1]]
        if self._candidates.neighbours:
            found.append(self._nearest(node, records)[1])
        return np.unique(np.concatenate(found))

    def run_scorer(self, nodes: pa.Table) -> Scorer:
        """Scores as the run gave them, and not as a query has them."""
        return Scorer.by(self._run_model, nodes, self.opened.schema, self._counts)

    def _in_blocks(self, blocks: Hashes, records: Records) -> tuple[Ints, Ints]:
        (entries, nodes), (more, others) = self._blocks.members(blocks), records.overlay.in_blocks(blocks)
        shown = records.is_shown(nodes)
        return np.append(entries[shown], more), np.append(nodes[shown], self.opened.nodes.count + others)

    def _nearest(self, queries: pa.Table, records: Records) -> tuple[Ints, Ints]:
        positions, nodes = self._words.nearest(queries, records.overlay)
        shown = records.is_shown(nodes)
        return positions[shown], nodes[shown]

    def _unserved(self, queries: pa.Table, aligned: Schema, keyed: Flags, found: _Pairs, wanted: Wanted) -> Ints:
        """The queries that the rules cannot be trusted to serve."""
        if self._candidates.neighbours:
            return np.arange(len(queries))
        given = {field.name for field in aligned.fields if field.origins}
        usable = [all(key.field in given for key in rule.keys) for rule in self._candidates.blocker.rules]
        doubtful = (self.opened.nodes.count <= _SEARCHED_BY_WORDS) | ~keyed | (3 * sum(usable) < 2 * len(usable))
        doubtful[found.queries[found.log_odds > 0]] = False
        if not len(positions := np.flatnonzero(doubtful)):
            return positions
        # Searching by words reads every node. That is wasted on a query too bare to match even its own copy.
        own = np.arange(len(positions))
        return positions[probability(self._scorer(queries.take(positions)).score(own, own)) >= wanted.threshold]

    def _scorer(self, records: pa.Table) -> Scorer:
        return Scorer.by(self._model, records, self.opened.schema, self._counts)

    def _score(self, records: Records, queries: pa.Table, positions: Ints, nodes: Ints, wanted: Wanted) -> _Pairs:
        """Those of these pairs that reach the threshold, each once."""
        if not len(nodes):
            return _Pairs(positions, nodes, np.zeros(0, np.float32))
        # In the order of their nodes, pairs run once through the larger of the two tables.
        pairs = np.sort(nodes * len(queries) + positions)
        nodes, positions = np.divmod(pairs[runs_of(pairs)[:-1]], len(queries))
        offsets, first, fields = runs_of(nodes), positions.min(), queries.column_names[:-1]
        asked = queries[first : positions.max() + 1].select(fields)
        scorer = self._scorer(pa.concat_tables([asked, records.nodes(nodes[offsets[:-1]], fields)]))
        left, right = positions - first, len(asked) + np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        starts = range(0, len(nodes), _PAIRS_AT_ONCE)
        log_odds = np.concatenate(
            [scorer.score(left[at : at + _PAIRS_AT_ONCE], right[at : at + _PAIRS_AT_ONCE]) for at in starts]
        )
        return _Pairs(positions, nodes, log_odds).take(_shown(log_odds) >= wanted.threshold)

    def _rank(self, records: Records, pairs: _Pairs, query_count: int, top: int) -> pa.Table:
        pairs = pairs.take(order_of(pairs.nodes))  # Node numbers break ties, as they owe nothing to row order.
        owners, rows = self._rows_of(records, pairs.nodes, top)
        entities = records.entities(rows)
        order = best_first(pairs.queries[owners], pairs.log_odds[owners])
        order = order[_first_of_each(pairs.queries[owners[order]], entities[order])]
        places = places_in(pairs.queries[owners[order]])
        order, places = order[places < top], places[places < top]
        pairs, rows = pairs.take(owners[order]), rows[order]
        names = records.names(rows)
        matches = {
            "rank": places + 1,
            "entity_id": spell(entities[order]),
            "source": names["source"],
            "record_id": names["record_id"],
            "score": _shown(pairs.log_odds),
            "row": rows,
            "node": pairs.nodes,
        }
        counts = np.bincount(pairs.queries, minlength=query_count)
        queries = np.repeat(np.arange(query_count), np.maximum(counts, 1))
        unmatched = counts[queries] == 0
        table = pa.table(matches).take(pa.array(np.cumsum(~unmatched) - 1, mask=unmatched))
        return table.add_column(0, "query", [queries])

    def _rows_of(self, records: Records, ordered: Ints, top: int) -> tuple[Ints, Ints]:
        """Positions among ascending nodes, each with a row. Copies may be entities of their own, so `top` are taken."""
        nodes = self.opened.nodes
        table = records.nodes(ordered, ["row", "copies"])
        sizes = np.minimum(column(table, "copies"), min(top, self.opened.rows.count + 1))
        owners = np.repeat(np.arange(len(ordered)), sizes)
        rows, places, parts = (
            column(table, "row")[owners],
            places_in(owners),
            np.searchsorted(nodes.offsets, ordered, "right")[owners] - 1,
        )
        for part in np.unique(parts[places > 0]).tolist():
            members, copies = nodes.members(part), np.flatnonzero((parts == part) & (places > 0))
            firsts = np.searchsorted(column(members, "position"), ordered[owners[copies]] - nodes.offsets[part])
            rows[copies] = column(members, "row")[firsts + places[copies]]
        return owners, rows


def _shown(log_odds: Floats) -> Floats:
    return probability(log_odds.astype(np.float64)).round(6)


def _together(found: list[_Pairs]) -> _Pairs:
    return _Pairs(*map(np.concatenate, zip(*found, strict=True)))


def _first_of_each(queries: Ints, entities: Hashes) -> Ints:
    """The ascending positions at which each query first has each entity."""
    by_entity = order_of(entities)
    return np.sort(by_entity[np.union1d(runs_of(entities[by_entity]), runs_of(queries[by_entity]))[:-1]])
