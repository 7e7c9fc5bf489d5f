"""The records of a version and those that wait for the next, under one numbering of nodes and of rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, Ints, column, order_of
from dedup_core.inputs.text import TEXT
from dedup_core.publish.columns import values_of
from dedup_core.query.lookup.waiting import Waiting
from dedup_core.query.opened import OpenVersion
from dedup_core.storage.facts import IDENTIFY


@dataclass(frozen=True)
class Records:
    opened: OpenVersion
    waiting: Waiting

    def nodes(self, numbers: Ints, columns: list[str]) -> pa.Table:
        stored, waiting = self.opened.nodes, self.waiting.nodes.select(columns)
        return _either(numbers, stored.count, lambda own: stored.take(own, columns), waiting.take)

    def entities(self, rows: Ints) -> Hashes:
        def stored(own: Ints) -> pa.Table:
            return pa.table({"entity": self.opened.beside(IDENTIFY, "ids", "entity", own)})

        waiting = self.waiting.nodes.select(["entity"])
        return column(_either(rows, self.opened.rows.count, stored, waiting.take), "entity")

    def names(self, rows: Ints) -> pa.Table:
        """`source` and `record_id`."""
        opened, schema = self.opened, pa.schema({"source": TEXT, "record_id": TEXT})

        def stored(own: Ints) -> pa.Table:
            sources = pa.array(opened.source_names, TEXT).take(opened.sources_of(own))
            return pa.table([sources, opened.record_ids(own)], schema=schema)

        def waiting(own: Ints) -> pa.Table:
            return pa.Table.from_pylist([dict(self.waiting.additions[at]) for at in own], schema)

        return _either(rows, opened.rows.count, stored, waiting)

    def values(self, rows: Ints) -> pa.Table:
        """The rows as text for people to read."""

        def stored(own: Ints) -> pa.Table:
            return pa.table(values_of(self.opened.rows, own))

        def waiting(own: Ints) -> pa.Table:
            names, added = stored(own[:0]).column_names, [self.waiting.additions[at] for at in own]
            return pa.table({name: pa.array([one.values.get(name, "") for one in added], TEXT) for name in names})

        return _either(rows, self.opened.rows.count, stored, waiting)


def _either(
    numbers: Ints, count: int, stored: Callable[[Ints], pa.Table], waiting: Callable[[Ints], pa.Table]
) -> pa.Table:
    """What `stored` has for the numbers below `count`, and `waiting` for how far the others are above it."""
    if not (later := numbers >= count).any():
        return stored(numbers)
    both = pa.concat_tables([stored(numbers[~later]), waiting(numbers[later] - count)])
    return both.take(order_of(order_of(later.astype(np.int64))))
