"""A view of what `clean` made.

A node is a distinct cleaned record: rows that clean to the same values are its copies. Nodes are numbered in the
order of their content hashes, so their numbers owe nothing to row order, and the first few are a random sample.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Ints, column, find, offsets_of, order_of, run_holding
from dedup_core.base.take import take
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import CleanFacts


@dataclass(frozen=True)
class Nodes:
    """Parts with a column for each field, then `source`, the hard rules' columns, `hash`, `copies` and `row`."""

    artifact: Artifact[CleanFacts]

    @cached_property
    def offsets(self) -> Ints:
        """The number of each part's first node, and last the number of nodes."""
        return offsets_of(np.array(self.artifact.facts["sizes"], np.int64))

    @property
    def count(self) -> int:
        return int(self.offsets[-1])

    @property
    def parts(self) -> range:
        return range(len(self.offsets) - 1)

    def part_of(self, nodes: Ints) -> Ints:
        return run_holding(self.offsets, nodes)

    def read(self, part: int, columns: list[str] | None = None) -> pa.Table:
        return self.artifact.read(f"nodes-{part}", columns)

    def members(self, part: int) -> pa.Table:
        """Every `row` with its node's `position` in this part. A node's own `row` comes first of its copies."""
        return self.artifact.read(f"members-{part}")

    def take(self, nodes: Ints, columns: list[str] | None = None) -> pa.Table:
        """These nodes, in the order given."""
        return self.look_up(self.artifact, "nodes", nodes, columns)

    def sample(self, size: int) -> pa.Table:
        return self.between(0, min(size, self.count))

    def between(self, start: int, stop: int) -> pa.Table:
        """The nodes from `start` up to `stop`."""
        first, last = self.part_of(np.array([start, max(start, stop - 1)]))
        table = pa.concat_tables(self.read(part) for part in range(first, last + 1))
        return table.slice(start - self.offsets[first], stop - start).combine_chunks()

    def look_up(self, artifact: Artifact, name: str, nodes: Ints, columns: list[str] | None = None) -> pa.Table:
        """Take from any table that is stored in the same parts as the nodes, holding one part at a time."""
        parts = self.part_of(nodes)
        pieces = [
            take(artifact.read(f"{name}-{part}", columns), nodes[parts == part] - self.offsets[part])
            for part in np.flatnonzero(np.bincount(parts)).tolist() or [0]
        ]
        table = pa.concat_tables(pieces).combine_chunks()
        return take(table, order_of(order_of(parts))) if (np.diff(parts) < 0).any() else table

    def by_row(self) -> Ints:
        """The node of every row."""
        nodes = np.empty(self.artifact.facts["rows"], np.int64)
        for part in self.parts:
            members = self.members(part)
            nodes[column(members, "row")] = self.offsets[part] + column(members, "position")
        return nodes

    def of_rows(self, rows: Ints) -> Ints:
        """The node of each row."""
        wanted, asked = np.unique(rows, return_inverse=True)
        nodes, sought = np.full(len(wanted), -1), np.zeros(self.artifact.facts["rows"], np.bool_)
        sought[wanted[wanted >= 0]] = True
        for part in self.parts if len(rows) else ():
            members = self.members(part)
            found = members.filter(sought[column(members, "row")])
            nodes[find(wanted, column(found, "row"))] = self.offsets[part] + column(found, "position")
        return nodes[asked]


def among(nodes: pa.Table, left: Ints, right: Ints) -> tuple[pa.Table, Ints, Ints]:
    """Only the nodes that some pairs need, and the pairs as positions among them."""
    needed = np.zeros(len(nodes), np.bool_)
    needed[left] = needed[right] = True
    kept, positions = np.flatnonzero(needed), np.empty(len(nodes), np.int64)
    positions[kept] = np.arange(len(kept))
    return take(nodes, kept), positions[left], positions[right]


def renumbered(pairs: pa.Table, number_of: Callable[[Ints], Ints]) -> pa.Table:
    """A table of pairs, with other numbers in its first two columns, `left` and `right`."""
    for place, end in enumerate(("left", "right")):
        pairs = pairs.set_column(place, end, [number_of(column(pairs, end))])
    return pairs
