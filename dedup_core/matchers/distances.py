"""The matcher of composite distances: near records are linked, and entities are connected components."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Flags, Floats, Hashes, Ints, column, find
from dedup_core.base.hashing import MISSING, combine, hash_text
from dedup_core.base.parallel import fan_out
from dedup_core.blocking.rules import EVERY_PAIR, block_id
from dedup_core.blocking.search import count_pairs
from dedup_core.config.matchers import Distances
from dedup_core.config.settings import Blocking, Config
from dedup_core.inputs.input_part import InputPart
from dedup_core.matchers import coordinates
from dedup_core.matchers.distance_scorer import TOLERANCE, DistanceScorer, Nearest, columns_of
from dedup_core.matchers.interfaces import Candidates, Clusterer, Clustering, Group, PairScorer, Prepared
from dedup_core.matchers.joining import join
from dedup_core.matchers.vectors import OF_NUMBERS
from dedup_core.records.clean.nodes import Nodes
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import LearnFacts, SearchFacts

_SAMPLE_NODES = 20_000


class _Axis(NamedTuple):
    """A column of the nodes along which no linked pair lies further apart than `reach`. Of text, its length."""

    column: str
    reach: float


@dataclass(frozen=True)
class DistanceMatcher:
    options: Distances
    kinds: list[list[coordinates.Kind]]
    """How each component reads each of its columns."""
    learns = False

    def prepare(self, part: InputPart) -> Prepared:
        groups = coordinates.group_hashes(part, self.options.group_by)
        columns, hashes, sure = {"group": pa.array(groups)}, groups.copy(), groups != MISSING
        for number, (component, kinds) in enumerate(zip(self.options.components, self.kinds, strict=True)):
            named = list(zip(component.columns, kinds, strict=True))
            if texts := [name for name, kind in named if kind == "text"]:
                text = coordinates.joined_text([part.text(name) for name in texts])
                columns[f"{number} text {', '.join(texts)}"], hashes = text, combine(hashes, hash_text(text))
            for name in (name for name, kind in named if kind == "number"):
                values = coordinates.numbers(part, name)
                columns[f"{number} number {name}"], hashes = pa.array(values), combine(hashes, values.view(np.uint64))
                sure &= ~np.isnan(values)
            for name in (name for name, kind in named if kind == "vector"):
                lists = coordinates.vectors(part, name, counts=component.distance == "weighted_jaccard")
                columns[f"{number} vector {name}"], (owners, keys, values) = lists, coordinates.entries_of(lists)
                np.add.at(hashes, owners, combine(keys, values.view(np.uint64)))
        # Copies would each take a place among the k nearest, and two empty texts are not even near each other.
        matching = np.zeros(len(part), np.bool_)
        if self.options.k is None:
            _, owners, counts = np.unique(hashes, return_inverse=True, return_counts=True)
            repeated = np.flatnonzero(sure & (counts[owners] > 1))
            scorer, selves = DistanceScorer(pa.table(columns).take(repeated), self.options), np.arange(len(repeated))
            matching[repeated[scorer.plausible(selves, selves)[0]]] = True
        return Prepared(columns, hashes, matching)

    def learn(self, out: Artifact, nodes: Nodes, labelled: pa.Table, *, link: bool) -> LearnFacts:
        """Store each group's mean of each number."""
        sums = pa.concat_tables(fan_out(_sum_groups, nodes.parts, nodes))
        groups, owners = np.unique(column(sums, "group"), return_inverse=True)
        means = {"group": groups}
        for name in _number_columns(sums):
            total, count = (np.bincount(owners, column(sums, one), len(groups)) for one in (name, f"count {name}"))
            means[name] = total / np.maximum(count, 1)
        out.write("means", pa.table(means))
        return {"nodes": nodes.count}

    def search_rules(
        self, out: Artifact, nodes: Nodes, learned: Artifact[LearnFacts], options: Blocking
    ) -> SearchFacts:
        """Choose the axis that leaves the fewest pairs. Any of them is lossless."""
        sample = nodes.sample(_SAMPLE_NODES)

        def pairs(axis: _Axis | None) -> int:
            blocks = _Cells(self.options, axis, learned).block_ids(sample, np.zeros(0, np.uint64))[1]
            return round(count_pairs(np.unique_counts(blocks).counts) * (nodes.count / max(1, len(sample))) ** 2)

        axis = min([None, *self._axes(sample)], key=pairs)
        out.write_json("axis.json", axis)
        return {
            "rules": [{"rule": _Cells(self.options, axis, learned).names[0], "pairs": pairs(axis), "coverage": 1.0}],
            "neighbours": 0,
            "exhaustive": True,
        }

    def candidates(self, learned: Artifact[LearnFacts], searched: Artifact[SearchFacts]) -> Candidates:
        axis = searched.read_json("axis.json")
        return _Cells(self.options, _Axis(*axis) if axis else None, learned)

    def scorer(self, nodes: pa.Table, learned: Artifact[LearnFacts]) -> PairScorer:
        return DistanceScorer(_with_means(nodes, learned), self.options)

    def clusterer(self, config: Config) -> Clusterer:
        return _Components(self.options, config.hard_rules.one_per_source)

    def _axes(self, nodes: pa.Table) -> list[_Axis]:
        axes = []
        for number, component in enumerate(self.options.components):
            if self.options.radius is not None and component.distance in (*OF_NUMBERS, "levenshtein"):
                reach = (self.options.radius + 2 * TOLERANCE) / component.weight
                reach **= 0.5 if component.distance == "squared_euclidean" else 1
                for kind in ("number", "text"):
                    axes += [_Axis(f"{number} {kind} {name}", reach) for name in columns_of(nodes, number, kind)]
        return axes


@dataclass(frozen=True)
class _Cells:
    """A block for each group, cut along an axis by two staggered grids: two nodes within reach share a cell of one."""

    options: Distances
    axis: _Axis | None
    learned: Artifact[LearnFacts]
    neighbours = 0
    exhaustive = True

    @property
    def names(self) -> list[str]:
        keys = [f"value({name})" for name in self.options.group_by]
        if self.axis:
            _, kind, name = self.axis.column.split(" ", 2)
            keys.append(f"{'near' if kind == 'number' else 'near_length'}({name})")
        return [" & ".join(keys) or EVERY_PAIR]

    def block_ids(self, nodes: pa.Table, splits: Hashes) -> tuple[Ints, Hashes]:
        grouped = np.flatnonzero(column(nodes, "group"))
        groups = column(nodes, "group")[grouped]
        if not self.axis:
            return grouped, block_id(groups, 0)
        values = _with_means(nodes, self.learned)[self.axis.column]
        places = np.asarray(values if pa.types.is_floating(values.type) else pc.utf8_length(values))[grouped]
        # The slack covers the rounding of any quotient up to the limit, and clipping only brings nodes closer.
        steps = np.floor((places / (1.001 * self.axis.reach)).clip(-1e12, 1e12)).astype(np.int64)
        cells = [combine(groups, (steps - (steps + shift) % 2).view(np.uint64)) for shift in (0, 1)]
        return np.tile(grouped, 2), block_id(np.concatenate(cells), 0)


@dataclass(frozen=True)
class _Components:
    options: Distances
    one_per_source: bool
    threshold = "what [distances] asks for"

    def merges(self, scores: Floats) -> Flags:
        radius = np.inf if self.options.radius is None else self.options.radius + 2 * TOLERANCE
        return -scores.astype(np.float32) <= np.float32(radius)

    def suggests(self, scores: Floats) -> Flags:
        return np.zeros(len(scores), np.bool_)

    def shown(self, scores: Floats) -> Floats:
        """The distance itself."""
        return np.abs(scores)

    def strength(self, shown: Floats) -> Floats:
        return -shown

    def cluster(self, group: Group) -> Clustering:
        """Nearest pairs first, so that a constraint cuts a component at its longest link."""
        left, right, distances = (
            column(group.pairs, "left"),
            column(group.pairs, "right"),
            -column(group.pairs, "log_odds"),
        )
        if self.options.k:
            nearest = Nearest(group.nodes, self.options.k)
            nearest.offer(left, right, -group.score(left, right))  # Stored scores are too coarse to rank by.
            left, right, distances = nearest.pairs()
        order = np.argsort(distances, kind="stable")
        return join(group, left[order], right[order], self.shown, once_each=False, one_per_source=self.one_per_source)


def _number_columns(nodes: pa.Table) -> list[str]:
    return [name for name in nodes.column_names if name.split(" ")[1:2] == ["number"]]


def _sum_groups(part: int, nodes: Nodes) -> pa.Table:
    table = nodes.read(part)
    groups, owners = np.unique(column(table, "group"), return_inverse=True)
    sums = {"group": groups}
    for name in _number_columns(table):
        copies = column(table, "copies") * ~np.isnan(column(table, name))
        for label, terms in ((name, np.nan_to_num(column(table, name)) * copies), (f"count {name}", copies)):
            sums[label] = np.bincount(owners, terms, len(groups)).astype(np.float64)
    return pa.table(sums)


def _with_means(nodes: pa.Table, learned: Artifact[LearnFacts]) -> pa.Table:
    """The nodes, with its group's mean for each missing number."""
    means = learned.read("means")
    groups = find(column(means, "group"), column(nodes, "group"))
    for name in _number_columns(nodes):
        filled = np.where(np.isnan(column(nodes, name)), column(means, name)[groups], column(nodes, name))
        nodes = nodes.set_column(nodes.column_names.index(name), name, [filled])
    return nodes
