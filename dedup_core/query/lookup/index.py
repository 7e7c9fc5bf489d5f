"""The Python call that keeps a store's index open."""

import os
import threading
from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from dedup_core.base.arrays import column
from dedup_core.base.errors import InputError
from dedup_core.base.section import suggest
from dedup_core.inputs.columnar import plain_table
from dedup_core.inputs.columns import column_of
from dedup_core.inputs.frames import to_frame
from dedup_core.inputs.snapshots import tables_of
from dedup_core.inputs.text import as_text
from dedup_core.query.lookup.columns import sample_of
from dedup_core.query.lookup.searcher import searchable_version, wanted_of
from dedup_core.query.lookup.values import SEPARATOR
from dedup_core.query.lookup.view import Entity, View
from dedup_core.store.additions import append_addition
from dedup_core.store.erasure import refuse_while_erasing
from dedup_core.store.versions import Version, journal


class _Ids(NamedTuple):
    entity_id: str
    source: str
    record_id: str
    """The entity's record that fits the query best."""
    score: float


class Match(_Ids):
    """Unpacks as its entity id, source, record id and score."""

    values: dict[str, str]
    """The record's columns."""
    agreed: list[str]
    differed: list[str]
    """The fields that the query and the record both have, by whether they are the same once cleaned."""

    @classmethod
    def of(cls, row: dict[str, Any]) -> Match:
        match = cls(*(row[name] for name in cls._fields))
        match.values = {name.removeprefix("match_"): own for name, own in row.items() if name.startswith("match_")}
        match.agreed, match.differed = (row[own].split(SEPARATOR) if row[own] else [] for own in ("agreed", "differed"))
        return match


class Added(NamedTuple):
    entity_id: str
    source: str
    record_id: str
    new_entity: bool
    """Whether this call made the entity. If not, the record matched one, or was there already."""


class Index:
    """A store, ready for lookups and for new records. Threads may share it."""

    def __init__(self, version: Version, *, current: bool = False, follow: bool = False) -> None:
        """Only the `current` version is shown with the added records that wait for the next, and takes more."""
        self._current, self._follow, self._lock = current, follow, threading.RLock()
        self._view = View.of(version).caught_up() if current else View.of(version)

    @property
    def version(self) -> Version:
        return self._view.version

    @property
    def waiting(self) -> int:
        """How many added records no version holds yet."""
        return self._view.waiting

    def refresh(self) -> None:
        """Move to the current version, with all the records that were added since."""
        if not self._current:
            raise InputError(f"this index shows version {self.version.number} alone; open one without a version")
        with self._lock:
            store, view = self.version.store, self._view
            if journal(store).has(self.version.number + 1):
                view = View.of(searchable_version(store))
            self._view = view.caught_up()

    def add(self, record: Mapping[str, Any], *, source: str | None = None) -> Added:
        """Save a record, and return its entity id. The next lookup finds it, and the next version holds it.

        Adding the same record again changes nothing. Raises `IdTaken` if the store has other values under its id.
        """
        text = _one_row(record)
        with self._lock:
            while True:
                self.refresh()
                view, store = self._view, self.version.store
                refuse_while_erasing(store)
                addition, known = view.addition(text, source)
                number = view.last + 1
                # If another writer took the number, its record may be this one's duplicate.
                if known or append_addition(store, number, addition):
                    self._view = view if known else view.extended([addition], number)
                    return Added(addition.entity_id, addition.source, addition.record_id, addition.new_entity)

    def entity(self, entity_id: str) -> Entity | None:
        """The entity that has this id, or took it over. None if its records are gone."""
        return self._latest().entity(entity_id)

    def lookup(self, record: Mapping[str, Any], *, top: int = 5, threshold: float | None = None) -> list[Match]:
        """The best entities for one record, best first. The list is empty if none reaches the threshold.

        The threshold is by default the one at which the run merged.
        """
        table = self._search(_one_row(record), top, threshold)
        return [Match.of(row) for row in table.to_pylist() if row["entity_id"]]

    def match(
        self, frame: pd.DataFrame, *, id: str | None = None, top: int = 5, threshold: float | None = None
    ) -> pd.DataFrame:
        """The table that `dedup match` writes, for a frame. `query_id` is the column `id`, or else the index."""
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"expected a pandas DataFrame, not {type(frame).__name__}")
        if id is not None and id not in frame:
            raise InputError(f"frame: no id column {id!r}; {suggest(id, list(map(str, frame.columns)))}")
        ids, queries = (frame.index.to_flat_index(), frame) if id is None else (frame[id], frame.drop(columns=id))
        table = self._search(pa.concat_tables(map(_as_text, tables_of(queries))), top, threshold)
        matches = to_frame(table.drop_columns("query"))
        matches.insert(0, "query_id", ids.array.take(column(table, "query")))
        return matches

    def _search(self, text: pa.Table, top: int, threshold: float | None) -> pa.Table:
        view = self._latest()
        aligned, wanted = view.searcher.aligner.align(sample_of(text)), wanted_of(view.version, top, threshold)
        return view.searcher.search(text, aligned, wanted, view.records).table

    def _latest(self) -> View:
        if self._follow:
            self.refresh()
        return self._view


def open_index(store: str | os.PathLike[str], version: int | None = None, *, follow: bool = False) -> Index:
    """The index of a store that `dedup run` or `dedupe` made; by default that of the current version.

    With `follow`, each call sees the latest version and the records that others added. Without, only `add` and
    `refresh` move it on.
    """
    if follow and version is not None:
        raise InputError("an index that follows the store has no version of its own; leave one of the two out")
    return Index(searchable_version(os.fspath(store), version), current=version is None, follow=follow)


def _one_row(record: Mapping[str, Any]) -> pa.Table:
    values = [column_of([None if pd.isna(value) is True else value]) for value in record.values()]
    return _as_text(pa.table(values, list(map(str, record))))


def _as_text(table: pa.Table) -> pa.Table:
    if repeated := [name for name in table.column_names if table.column_names.count(name) > 1]:
        raise InputError(f"two columns are called {repeated[0]!r}; rename or drop one")
    return pa.table([as_text(values) for values in plain_table(table).columns], table.column_names)
