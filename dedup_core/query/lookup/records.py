"""The records of a full version and of an overlay on it, under one numbering of nodes and of rows."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Hashes, Ints, column, find, order_of
from dedup_core.base.errors import InputError
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.text import TEXT
from dedup_core.publish.columns import values_of
from dedup_core.publish.deltas.parts import WorkingSet, rows_in
from dedup_core.publish.identify import resolve_id
from dedup_core.query.lookup.overlay import BlockIds, Overlay
from dedup_core.query.opened import OpenVersion
from dedup_core.storage.facts import IDENTIFY
from dedup_core.store.versions import Version


@dataclass(frozen=True)
class Records:
    opened: OpenVersion
    overlay: Overlay
    working: WorkingSet | None
    """A delta version's. Its rows come first in the overlay."""
    hidden_rows: Ints
    """Those of the full version that the working set stands for, in order. Likewise their nodes."""
    hidden_nodes: Ints

    @classmethod
    def of(cls, version: Version, opened: OpenVersion, block_ids: BlockIds) -> Self:
        """`opened` is the version or, if that is a delta, its base."""
        overlay, none = Overlay.empty(opened), np.zeros(0, np.int64)
        if not version.base:
            return cls(opened, overlay, None, none, none)
        working = WorkingSet._make(map(opened.remembering, WorkingSet.of(version)))
        rows, hidden = Rows(working.rows), rows_in(working.reached)
        for number, part in enumerate(rows.parts):
            ids, entities = rows.identity(part)["record_id"].combine_chunks(), working.ids.read(f"ids-{number}")
            own = rows.sources[part.source], rows.text(part), ids, column(entities, "entity")
            overlay = overlay.extended(*own, block_ids)
        return cls(opened, overlay, working, hidden, column(working.reached.read("hidden"), "node"))

    def is_shown(self, nodes: Ints) -> Flags:
        return find(self.hidden_nodes, nodes) < 0

    def shown_rows(self, rows: Ints) -> Ints:
        return rows[np.flatnonzero(find(self.hidden_rows, rows) < 0)]

    def nodes(self, numbers: Ints, columns: list[str]) -> pa.Table:
        stored, others = self.opened.nodes, self.overlay.nodes.select(columns)
        return _either(numbers, stored.count, lambda own: stored.take(own, columns), others)

    def entities(self, rows: Ints) -> Hashes:
        def stored(own: Ints) -> pa.Table:
            return pa.table({"entity": self.opened.beside(IDENTIFY, "ids", "entity", own)})

        return column(_either(rows, self.opened.rows.count, stored, self.overlay.nodes.select(["entity"])), "entity")

    def names(self, rows: Ints) -> pa.Table:
        """`source` and `record_id`."""
        opened = self.opened

        def stored(own: Ints) -> pa.Table:
            sources = pa.array(opened.source_names, TEXT).take(opened.sources_of(own))
            return pa.table({"source": sources, "record_id": opened.record_ids(own)})

        others = self.overlay.nodes.select(["source_name", "record_id"]).rename_columns(["source", "record_id"])
        return _either(rows, opened.rows.count, stored, others)

    def values(self, rows: Ints) -> pa.Table:
        """The rows as text for people to read."""
        stored = self.opened.rows
        return _either(rows, stored.count, lambda own: pa.table(values_of(stored, own)), self.overlay.values)

    def forced_pairs(self) -> pa.Table:
        """As a version's. A working set has every record that a decision names."""
        if not self.working:
            return self.opened.forced_pairs()
        pairs, first = self.working.decided.read("pairs"), self.opened.nodes.count
        return pa.table(
            {end: first + column(pairs, f"{end}_row") for end in ("left", "right")} | {"match": pairs["match"]}
        )

    def resolve_id(self, entity_id: str) -> str | None:
        """The id that stands for one that some version issued, or None if its records are gone."""
        if self.working:
            with suppress(InputError):
                return resolve_id(self.working.ids, entity_id)
        return resolve_id(self.opened.artifact(IDENTIFY), entity_id)


def _either(numbers: Ints, count: int, stored: Callable[[Ints], pa.Table], others: pa.Table) -> pa.Table:
    """What `stored` has for the numbers below `count`, and the rows of `others` for those from there on."""
    if not (later := numbers >= count).any():
        return stored(numbers)
    both = pa.concat_tables([stored(numbers[~later]), others.take(numbers[later] - count)])
    return both.take(order_of(order_of(later.astype(np.int64))))
