"""A base and a working set, with the numbering of rows and of nodes that the whole table has."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, Ints, column, find, offsets_of
from dedup_core.inputs.rows import Rows
from dedup_core.publish.deltas.interleaving import Interleaving
from dedup_core.publish.deltas.parts import Base, WorkingSet, rows_in, whole
from dedup_core.records.clean.nodes import Nodes
from dedup_core.storage.artifacts import Artifact


@dataclass(frozen=True)
class Splice:
    base: Base
    working: WorkingSet

    @cached_property
    def rows(self) -> Interleaving:
        stored, placed = Rows(self.base.rows), self.working.placed.read("own")
        before, sources = column(placed, "before"), sources_of(Rows(self.working.rows))
        # The end of a source is also the start of the next.
        lasts = np.searchsorted([part.source for part in stored.parts], sources, side="right") - 1
        offsets = offsets_of(np.array([part.size for part in stored.parts]))
        parts = np.minimum(stored.part_of(before), lasts)
        return Interleaving(offsets, rows_in(self.working.reached), np.arange(len(before)), before, parts)

    @cached_property
    def nodes(self) -> Interleaving:
        stored = Nodes(self.base.cleaned)
        hashes = [column(stored.read(part, ["hash"]), "hash") for part in stored.parts]
        return Interleaving.by_key(hashes, self.hidden_nodes, self._own_hashes)

    @cached_property
    def hidden_nodes(self) -> Ints:
        """The base's nodes that the working set stands for, ascending."""
        return column(self.working.reached.read("hidden"), "node")

    def nodes_now(self, stored: Ints) -> Ints:
        """The number that each of some nodes of the base has now, in the working set or not; -1 if it is gone."""
        numbers = self.nodes.of_base(stored)
        numbers[numbers < 0] = self._hidden_now[np.searchsorted(self.hidden_nodes, stored[numbers < 0])]
        return numbers

    @cached_property
    def taken_entities(self) -> Hashes:
        """The base's entities that the working set stands for, sorted."""
        return np.unique(Rows(self.base.rows).beside(self.base.ids, "ids", "entity", self.rows.removed).to_numpy())

    def by_row(self, part: int, base: pa.Table, own: Artifact, name: str, chosen: Ints | None = None) -> pa.Table:
        """A part of a table that is stored beside the rows, or `chosen` rows of it, from the base's part."""
        source, rows = Rows(self.base.rows).parts[part].source, Rows(self.working.rows)
        numbers = [number for number, one in enumerate(rows.parts) if one.source == source]
        table = pa.concat_tables(own.read(f"{name}-{number}", base.column_names) for number in numbers)
        return self.rows.merge(part, base, table, rows.parts[numbers[0]].first_row, chosen)

    def own_by_node(self, artifact: Artifact, name: str, columns: list[str] | None = None) -> pa.Table:
        """All of a table that is stored beside the working set's nodes."""
        return whole(artifact, name, len(self.working.cleaned.facts["sizes"]), columns)

    @cached_property
    def _own_hashes(self) -> Hashes:
        return column(self.own_by_node(self.working.cleaned, "nodes", ["hash"]), "hash")

    @cached_property
    def _hidden_now(self) -> Ints:
        hashes = column(Nodes(self.base.cleaned).take(self.nodes.removed, ["hash"]), "hash")
        numbers = np.append(self.nodes.of_own(np.arange(len(self._own_hashes))), -1)
        return numbers[find(self._own_hashes, hashes)]


def sources_of(rows: Rows) -> Ints:
    """The number of every row's source."""
    return np.repeat(np.arange(len(rows.sources)), [source.rows for source in rows.sources])
