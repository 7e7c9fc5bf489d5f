"""Bring a table that we loaded up to date, by writing only the rows that differ."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sql

from dedup_core.base.arrays import Hashes, find
from dedup_core.base.hashing import combine, hash_text
from dedup_core.inputs.columns import column_of
from dedup_core.inputs.database import streaming
from dedup_core.inputs.text import as_text, decimals_as_text
from dedup_core.write_back.loading import load

type Batch = Sequence[Sequence[Any]]
"""Some rows, as a list of values for each column."""

_STAGED = "dedup_staged_keys"


def write_differences(
    connection: sql.Connection, table: sql.Table, keys: Sequence[str], batches: Callable[[], Iterator[Batch]]
) -> int:
    """Make a table hold these rows, which the columns `keys` tell apart. Returns how many were inserted."""
    wanted = _sorted(map(_hashes, batches()))
    key_columns = [own for own in table.columns if own.name in keys]
    staged_columns = (sql.Column(own.name, own.type) for own in key_columns)
    staged = sql.Table(_STAGED, sql.MetaData(), *staged_columns, prefixes=["TEMPORARY"])
    staged.create(connection)
    present = []
    with connection.execute(table.select(), execution_options=streaming(connection.dialect.name)) as result:
        for rows in result.partitions():
            values = dict(zip(table.columns, zip(*rows, strict=True), strict=True))
            present.append(_hashes(list(values.values())))
            load(connection, staged, _rows([values[own] for own in key_columns], find(wanted, present[-1]) < 0))
    connection.execute(table.delete().where(sql.tuple_(*key_columns).in_(staged.select())))
    staged.drop(connection)
    there, count = _sorted(present), 0
    for batch in batches():
        load(connection, table, missing := _rows(batch, find(there, _hashes(batch)) < 0))
        count += len(missing)
    return count


def _hashes(batch: Batch) -> Hashes:
    """A hash of each row. A value that the database gives back in another form only has its row written again."""
    hashes = np.zeros(len(batch[0]), np.uint64)
    for values in map(column_of, batch):
        filled = np.asarray(values.is_valid(), np.uint64)
        hashes = combine(combine(hashes, hash_text(_exactly(values))), filled)
    return hashes


def _exactly(values: pa.Array) -> pa.Array:
    """Unlike `as_text`, this tells any two values apart."""
    if pa.types.is_binary(values.type) or pa.types.is_large_binary(values.type):
        return values.cast(pa.large_binary()).view(pa.large_string())
    if pa.types.is_decimal(values.type):
        return decimals_as_text(values)
    return values.cast(pa.large_string()) if pa.types.is_floating(values.type) else as_text(values)


def _sorted(hashes: Iterable[Hashes]) -> Hashes:
    return np.sort(np.concatenate([np.zeros(0, np.uint64), *hashes]))


def _rows(batch: Batch, chosen: np.ndarray) -> list[tuple[Any, ...]]:
    return list(compress(zip(*batch, strict=True), chosen.tolist()))
