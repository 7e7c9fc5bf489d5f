"""Find a version's rows by their names or their entity, without reading through them for each question."""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, Ints, column, sorted_by_hash, spans
from dedup_core.query.opened import OpenVersion
from dedup_core.storage.facts import IDENTIFY


class _Sorted(NamedTuple):
    hashes: Hashes
    places: Ints

    @classmethod
    def of(cls, pieces: list[Hashes]) -> Self:
        hashes = np.concatenate(pieces)
        return cls(*sorted_by_hash(hashes, np.arange(len(hashes))))

    def find(self, wanted: Hashes, most: int | None = None) -> Ints:
        starts = np.searchsorted(self.hashes, wanted)
        sizes = np.searchsorted(self.hashes, wanted, side="right") - starts
        return self.places[spans(starts, sizes if most is None else np.minimum(sizes, most))]


class Directory:
    """Each of its indexes is made when first needed. Together they take 40 bytes a row."""

    def __init__(self, opened: OpenVersion) -> None:
        self._opened = opened

    def rows_named(self, names: Hashes) -> Ints:
        """The rows of those records that the version has, given the hashes of their names."""
        return self._names.find(names)

    def rows_of(self, entities: Hashes, most: int | None = None) -> Ints:
        """Up to `most` rows of each entity, in order."""
        return self._entities.find(entities, most)

    def nodes_of(self, rows: Ints) -> Ints:
        return self._nodes[rows]

    def nodes_with(self, name: str, value: np.uint64) -> Ints:
        """The nodes that have a value in the column of a hard rule."""
        nodes = self._opened.nodes
        values = pa.concat_tables(nodes.read(part, [name]) for part in nodes.parts)
        return np.flatnonzero(column(values, name) == value)

    @cached_property
    def _names(self) -> _Sorted:
        rows = self._opened.rows
        return _Sorted.of([rows.all_names()])

    @cached_property
    def _entities(self) -> _Sorted:
        ids = self._opened.artifact(IDENTIFY)
        return _Sorted.of([column(ids.read(f"ids-{part}"), "entity") for part in range(len(self._opened.rows.parts))])

    @cached_property
    def _nodes(self) -> Ints:
        return self._opened.nodes.by_row()
