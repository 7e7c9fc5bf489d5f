"""A version held open for questions about its records, nodes and pairs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Floats, Hashes, Ints, column, spans
from dedup_core.blocking.rules import rule_of
from dedup_core.blocking.stored import StoredBlocks
from dedup_core.inputs.rows import Rows
from dedup_core.matchers.choice import matcher_of
from dedup_core.matchers.interfaces import Clusterer, Matcher
from dedup_core.model.features import Feature, features_of
from dedup_core.model.levels import Levels
from dedup_core.model.scorer import Scorer
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema
from dedup_core.stages.block_again import index_of
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import (
    BLOCK,
    CLEAN,
    CLUSTER,
    LEARN,
    PROFILE,
    READ,
    SCORE,
    SEARCH_RULES,
    BlockFacts,
    StageName,
)
from dedup_core.storage.journal import Content
from dedup_core.store.decision_log import Record
from dedup_core.store.versions import Version, base_of

IDENTICAL = "identical"
"""Stands for the rule where two rows are the same once cleaned. They meet without one."""

_TABLES_KEPT = 128


class Weighed(NamedTuple):
    """What the model says of some pairs. `levels` and `shares` have a row for each feature."""

    levels: Levels
    shares: Floats
    prior: Floats
    log_odds: Floats
    """The prior and the shares together."""


@dataclass(frozen=True)
class _Remembering[F](Artifact[F]):
    original: Artifact[F] = field(compare=False)
    fetch: Callable[..., Any]

    @cached_property
    def manifest(self) -> Content:
        return self.original.manifest

    def read(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        table = self.fetch("read", self.original, name)
        return table if columns is None else table.select(columns)

    def read_batch(self, name: str, number: int) -> pa.RecordBatch:
        return self.fetch("read_batch", self.original, name, number)

    def read_json(self, name: str) -> Any:
        return self.fetch("read_json", self.original, name)

    def schema(self, name: str) -> pa.Schema:
        return self.original.schema(name)


class OpenVersion:
    """Reads only the parts that a question needs, and keeps the latest, so that an S3 store is not asked twice."""

    def __init__(self, version: Version) -> None:
        self.version, self.config = version, version.config
        self._fetch = lru_cache(_TABLES_KEPT)(lambda method, artifact, *which: getattr(artifact, method)(*which))
        self._buckets = lru_cache(_TABLES_KEPT)(lambda part: self.index.read(f"bucket-{part}", ["node", "blocks"]))
        self.rows, self.nodes = Rows(self.artifact(READ)), Nodes(self.artifact(CLEAN))

    def artifact[F](self, stage: StageName[F]) -> Artifact[F]:
        return self.remembering(self.version.artifact(stage))

    def remembering[F](self, artifact: Artifact[F]) -> Artifact[F]:
        return _Remembering(artifact.url, artifact, self._fetch)

    @cached_property
    def index(self) -> Artifact[BlockFacts]:
        return index_of(self.version)

    @cached_property
    def schema(self) -> Schema:
        return Schema.load(self.artifact(PROFILE))

    @cached_property
    def features(self) -> list[Feature]:
        """There are none under a matcher that the config spells out, whose scores come whole."""
        return features_of(self.schema) if self.matcher.learns else []

    @cached_property
    def matcher(self) -> Matcher:
        return matcher_of(self.artifact(PROFILE))

    @cached_property
    def clusterer(self) -> Clusterer:
        """Says which `log_odds` merge, and how they are shown as scores."""
        return self.matcher.clusterer(self.config)

    @property
    def source_names(self) -> list[str]:
        return [source.name for source in self.version.sources]

    @property
    def rule_names(self) -> list[str]:
        """By the number that a scored pair holds."""
        return list(self.version.facts(BLOCK)["rules"])

    def sources_of(self, rows: Ints) -> Ints:
        """The number of each row's source."""
        return np.array([part.source for part in self.rows.parts])[self.rows.part_of(rows)]

    def beside(self, stage: StageName[Any], table: str, name: str, rows: Ints) -> pa.Array:
        """The values of these rows in a column that is stored in the same parts as the rows."""
        return self.rows.beside(self.artifact(stage), table, name, rows)

    def record_ids(self, rows: Ints) -> pa.Array:
        return self.beside(READ, "identity", "record_id", rows)

    def records(self, rows: Ints) -> list[Record]:
        sources = [self.source_names[source] for source in self.sources_of(rows)]
        return list(map(Record, sources, self.record_ids(rows).to_pylist(), strict=True))

    def clusters_of(self, rows: Ints) -> Ints:
        clusters: Ints = self.beside(CLUSTER, "members", "cluster", rows).to_numpy()
        return clusters

    def rows_in(self, cluster: int) -> Ints:
        clusters = self.artifact(CLUSTER)
        found = [
            part.first_row + np.flatnonzero(column(clusters.read(f"members-{number}"), "cluster") == cluster)
            for number, part in enumerate(self.rows.parts)
        ]
        return np.concatenate(found)

    def kept_pairs(self, nodes: Ints) -> pa.Table:
        """The pairs among these nodes that the run scored and kept, with their final `log_odds`."""
        nodes, pieces = np.unique(nodes), []
        parts = self.nodes.part_of(nodes)
        for part in np.unique(parts).tolist() or [0]:
            pairs = self.artifact(SCORE).read(f"pairs-{part}")
            starts, stops = (np.searchsorted(column(pairs, "left"), nodes[parts == part] + end) for end in (0, 1))
            pairs = pairs.take(spans(starts, stops - starts))
            pieces.append(pairs.filter(np.isin(column(pairs, "right"), nodes)))
        return pa.concat_tables(pieces)

    def forced_pairs(self) -> pa.Table:
        """The pairs of nodes that a decision or a column that always matches has settled: `left`, `right`, `match`."""
        count = self.version.facts(CLUSTER)["forced"]
        return pa.concat_tables(self.artifact(CLUSTER).read(f"forced-{number}") for number in range(count))

    def rule_between(self, left: int, right: int) -> str | None:
        """The rule of the smallest block that two nodes share, which is where they were compared."""
        if self.version.base:
            shared = self._shared_in_a_delta(left, right)
        else:
            shared = np.intersect1d(self._blocks_of(left), self._blocks_of(right))
        return self.rule_names[rule_of(shared)[0]] if len(shared) else None

    def weigh(self, left: Ints, right: Ints) -> Weighed:
        """Compare pairs of nodes as the run does, with `left` the lower."""
        needed, positions = np.unique(np.append(left, right), return_inverse=True)
        scorer = self.matcher.scorer(self.nodes.take(needed), self.artifact(LEARN))
        if not isinstance(scorer, Scorer):
            whole, shape = scorer.score(*positions.reshape(2, -1)), (0, len(left))
            return Weighed(np.zeros(shape, np.uint8), np.zeros(shape), whole, whole)
        evidence = scorer.comparer.compare(*positions.reshape(2, -1))
        shares, prior = scorer.model.shares(evidence)
        return Weighed(evidence.levels, shares, prior, prior + shares.sum(axis=0))

    def _shared_in_a_delta(self, left: int, right: int) -> Hashes:
        """It has no index of its own, so the blocks are worked out, and ranked by their sizes in its base."""
        base = self._base
        candidates = self.matcher.candidates(self.artifact(LEARN), self.artifact(SEARCH_RULES))
        splits = column(base.index.read("splits"), "block")
        positions, blocks = candidates.block_ids(self.nodes.take(np.array([left, right])), splits)
        shared = np.intersect1d(blocks[positions == 0], blocks[positions == 1])
        sizes = np.bincount(StoredBlocks(base.index, base.nodes.count).members(shared)[0], minlength=len(shared))
        return shared[np.lexsort((rule_of(shared), sizes))]

    @cached_property
    def _base(self) -> OpenVersion:
        return OpenVersion(base_of(self.version))

    def _blocks_of(self, node: int) -> Hashes:
        visitors = self._buckets(int(self.nodes.part_of(np.array([node]))[0]))
        visits = np.flatnonzero(column(visitors, "node") == node)
        return np.array(visitors["blocks"][int(visits[0])].as_py() if len(visits) else [], np.uint64)
