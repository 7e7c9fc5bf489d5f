"""The Python call that keeps a store's index open."""

import os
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
from dedup_core.query.lookup.searcher import Searcher, searchable_version, wanted_of
from dedup_core.query.lookup.values import SEPARATOR
from dedup_core.store.versions import Version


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


class Index:
    """One version of a store, ready for lookups. Later runs do not change it, and threads may share it."""

    def __init__(self, version: Version) -> None:
        self.version, self._searcher = version, Searcher(version)

    def lookup(self, record: Mapping[str, Any], *, top: int = 5, threshold: float | None = None) -> list[Match]:
        """The best entities for one record, best first. The list is empty if none reaches the threshold.

        The threshold is by default the one at which the run merged.
        """
        values = [column_of([None if pd.isna(value) is True else value]) for value in record.values()]
        table = self._search(_as_text(pa.table(values, list(map(str, record)))), top, threshold)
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
        wanted = wanted_of(self.version, top, threshold)
        return self._searcher.search(text, self._searcher.aligner.align(sample_of(text)), wanted).table


def open_index(store: str | os.PathLike[str], version: int | None = None) -> Index:
    """The index of a store that `dedup run` or `dedupe` made; by default that of the current version."""
    return Index(searchable_version(os.fspath(store), version))


def _as_text(table: pa.Table) -> pa.Table:
    if repeated := [name for name in table.column_names if table.column_names.count(name) > 1]:
        raise InputError(f"two columns are called {repeated[0]!r}; rename or drop one")
    return pa.table([as_text(values) for values in plain_table(table).columns], table.column_names)
