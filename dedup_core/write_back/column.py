"""Write each record's entity id into a column of its source table."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sql

from dedup_core.base.arrays import Flags, Hashes, find
from dedup_core.base.errors import InputError
from dedup_core.base.hashing import hash_text
from dedup_core.inputs.columns import column_of
from dedup_core.inputs.database import streaming
from dedup_core.inputs.text import as_text
from dedup_core.write_back.loading import load
from dedup_core.write_back.tables import lock

_STAGED = "dedup_staged_ids"


class Ids(NamedTuple):
    """The entity ids of one source."""

    records: Hashes
    """The hashes of its record ids, sorted."""
    entities: pa.Array
    """In that order: text, or whole numbers."""
    were_ours: Callable[[pa.Array], Flags] | None
    """Which of some cells' values we wrote earlier, and so may replace. None for whole numbers, which never change."""


def write_column(connection: sql.Connection, schema: str | None, name: str, key: str, target: str, ids: Ids) -> int:
    """Update the cells that differ, and count them. Rows that were added since the table was read are left alone."""
    table = sql.table(name, sql.column(key), sql.column(target), schema=schema)
    lock(connection, table)
    if target not in (found["name"] for found in sql.inspect(connection).get_columns(name, schema)):
        names, kind = (
            connection.dialect.identifier_preparer,
            "BIGINT" if ids.entities.type == pa.int64() else "VARCHAR(32)",
        )
        connection.exec_driver_sql(f"ALTER TABLE {names.format_table(table)} ADD COLUMN {names.quote(target)} {kind}")
    staged = _stage_like(connection, table)
    count = 0
    with connection.execute(table.select(), execution_options=streaming(connection.dialect.name)) as result:
        for rows in result.partitions():
            keys, cells = zip(*rows, strict=True)
            changes = _changes(keys, as_text(column_of(cells)), ids, f"column {target!r} of table {name!r}")
            load(connection, staged, changes)
            count += len(changes)
    record, entity = staged.columns
    update = table.update().where(table.c[key] == record).values({target: entity})
    if count and connection.execute(update).rowcount != count:
        raise InputError(f"table {name!r}: column {key!r} is not a unique key; name one that is with --id")
    staged.drop(connection)
    return count


def _stage_like(connection: sql.Connection, table: sql.TableClause) -> sql.Table:
    """An empty temporary table with the types of these two columns, whatever they are."""
    record, entity = table.columns
    nothing = sql.select(record.label("record"), entity.label("entity")).where(sql.false())
    connection.exec_driver_sql(f"CREATE TEMPORARY TABLE {_STAGED} AS {nothing.compile(connection)}")
    return sql.Table(_STAGED, sql.MetaData(), sql.Column("record"), sql.Column("entity"))


def _changes(keys: tuple[Any, ...], cells: pa.Array, ids: Ids, place: str) -> list[tuple[Any, Any]]:
    found = find(ids.records, hash_text(as_text(column_of(keys))))
    known = np.flatnonzero(found >= 0)
    entities, cells = ids.entities.take(found[known]), pc.utf8_trim_whitespace(cells.take(known))
    filled = np.asarray(pc.not_equal(cells, ""))
    # An adopted id may be written with leading zeros.
    spelt = pc.replace_substring_regex(cells, r"^(-?)0+(\d)", r"\1\2")
    differs = np.asarray(pc.not_equal(spelt, as_text(entities)))
    if ids.were_ours is None and (differs & filled).any():
        raise InputError(f"{place} has been changed since it was read; run again to adopt the ids that it holds")
    if ids.were_ours and not ids.were_ours(cells.filter(differs & filled)).all():
        raise InputError(f"{place} holds values that this store did not write; empty it, or name another column")
    return list(zip((keys[row] for row in known[differs].tolist()), entities.filter(differs).to_pylist(), strict=True))
