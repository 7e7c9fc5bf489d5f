"""Records grouped by entity, and the one operation that golden rules are made of: narrowing down candidates."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dedup_core.base.arrays import Flags, Ints, column, order_of, owners_of, runs_of
from dedup_core.base.hashing import buffers_of
from dedup_core.inputs.text import as_text
from dedup_core.publish.columns import Column, Columns
from dedup_core.records.profile.schema import Schema


@dataclass(frozen=True)
class Members:
    """All the records of some entities.

    A *candidate* is a row number of `table`. Arrays of candidates are always in the order of `ranked`, so an
    entity's first candidate wins a tie, and no value has to be moved until it is needed.
    """

    table: pa.Table
    """`entity_id` (as a number) and `Columns.records`. An entity's records are in input order."""
    columns: Columns
    schema: Schema

    @cached_property
    def order(self) -> Ints:
        """The rows by entity, then by source and id (9 before 10), which owes nothing to the order of the input."""
        entities = column(self.table, "entity_id")
        order = order_of(entities)
        sizes = np.diff(runs_of(entities[order]))
        shared = np.repeat(sizes > 1, sizes)
        keys = self.table.select(["entity_id", "source", "record_id"]).take(order[shared])
        keys = keys.add_column(2, "length", pc.binary_length(keys["record_id"]))
        order[shared] = order[shared][pc.sort_indices(keys, [(key, "ascending") for key in keys.column_names])]
        return order

    @cached_property
    def offsets(self) -> Ints:
        """Where each entity starts in `order`."""
        return runs_of(column(self.table, "entity_id")[self.order])

    @cached_property
    def owner(self) -> Ints:
        """For each row, the position of its entity."""
        owner = np.empty(len(self.table), np.int64)
        owner[self.order] = owners_of(self.offsets)
        return owner

    @cached_property
    def ranked(self) -> Ints:
        """All candidates. Within an entity the record with the most cells filled is first, then the lowest id."""
        fields = [own for own in self.columns.own if own.sources]
        gaps = sum((~self.filled(own) for own in fields), np.zeros(len(self.table), np.int64))
        return self.order[order_of((self.owner * (len(fields) + 1) + gaps)[self.order])]

    @cached_property
    def in_company(self) -> Flags:
        """For each place in `order` or `ranked`, whether the entity has other records."""
        sizes = np.diff(self.offsets)
        return np.repeat(sizes > 1, sizes)

    @cached_property
    def source(self) -> Ints:
        return column(self.table, "source")

    def values(self, own: Column) -> pa.Array:
        return own.values_in(self.table)

    def text(self, own: Column) -> pa.Array:
        if own not in self._texts:
            self._texts[own] = as_text(self.values(own))
        return self._texts[own]

    def filled(self, own: Column) -> Flags:
        """For each row, whether its cell holds anything."""
        return np.diff(buffers_of(self.text(own))[0]) > 0

    def real(self, own: Column) -> Flags:
        """For each row, whether its cell holds a value that is no placeholder."""
        return ~self.is_blank(own, np.arange(len(self.table)), self.text(own))

    def is_blank(self, own: Column, candidates: Ints, text: pa.Array) -> Flags:
        """Which of these candidates' values are missing or placeholders, as each one's source counts them."""
        blank: Flags = np.diff(buffers_of(text)[0]) == 0
        sources = self.source[candidates]
        for source in own.sources:
            if (theirs := sources == source).any():
                values = text if theirs.all() else text.filter(theirs)
                blank[theirs] |= self.schema.is_blank(self.columns.source_names[source], own.name_in(source), values)
        return blank

    def are_best(self, candidates: Ints, scores: NDArray[Any]) -> Flags:
        """Which candidates have the highest score among those of their entity."""
        offsets = runs_of(self.owner[candidates])
        best: Flags = scores == np.repeat(np.maximum.reduceat(scores, offsets[:-1]), np.diff(offsets))
        return best

    def narrow(self, candidates: Ints, scores: NDArray[Any]) -> Ints:
        return candidates[self.are_best(candidates, scores)]

    def choose(self, candidates: Ints) -> Ints:
        """The first candidate of each entity that has any."""
        return candidates[runs_of(self.owner[candidates])[:-1]]

    @cached_property
    def _texts(self) -> dict[Column, pa.Array]:
        return {}
