"""Load published tables into a database.

A ledger there holds a digest of each table as we left it. One that is not in the ledger, or no longer has its
digest, holds someone else's work and is never replaced.
"""

from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from itertools import chain
from typing import Any

import pyarrow as pa
import sqlalchemy as sql

from dedup_core.base.errors import InputError
from dedup_core.inputs.batch import BATCH_ROWS
from dedup_core.inputs.database import streaming
from dedup_core.publish.cells import as_cells, python_values
from dedup_core.write_back.differences import Batch, write_differences
from dedup_core.write_back.loading import load

LEDGER = "dedup_ledger"

_REDSHIFT_TEXT = sql.String(65_535)  # There, TEXT holds 256 bytes.
_REDSHIFT_DIGITS = 38
_TEXT = sql.Text().with_variant(_REDSHIFT_TEXT, "redshift")


def replace_table(
    connection: sql.Connection,
    schema: str | None,
    name: str,
    keys: Sequence[str],
    parts: Callable[[], Iterator[pa.Table]],
) -> int:
    """Make the table hold these parts, whose rows differ in `keys`. Returns how many rows were written.

    If its columns stay the same, so do its grants, indexes and views, and the rows that have not changed.
    """

    def batches() -> Iterator[Batch]:
        for batch in (batch for part in parts() for batch in part.to_batches(BATCH_ROWS) if len(batch)):
            yield [_values(values, connection.dialect.name) for values in batch.columns]

    ledger, first, count = _ledger(connection, schema), next(parts()), 0
    entry = ledger.c.dedup_table == name
    table = table_for(first.schema, name, schema, connection.dialect.name)
    layout = str(sql.schema.CreateTable(table).compile(connection))
    if is_there := sql.inspect(connection).has_table(name, schema):
        lock(connection, table)
        known = connection.execute(ledger.select().where(entry)).first()
        if not known or known.digest != _digest(connection, table):
            state = "has been changed since dedup wrote it" if known else "was not written by dedup"
            raise InputError(f"table {name!r} {state}; rename or drop it, or set another write_back.prefix")
        if not (is_there := known.layout == layout):
            table.drop(connection)
    if is_there:
        count = write_differences(connection, table, keys, batches)
    else:
        table.create(connection)
        for batch in batches():
            load(connection, table, list(zip(*batch, strict=True)))
            count += len(batch[0])
    connection.execute(ledger.delete().where(entry))
    connection.execute(ledger.insert().values(dedup_table=name, layout=layout, digest=_digest(connection, table)))
    return count


def table_for(columns: pa.Schema, name: str, schema: str | None, dialect: str) -> sql.Table:
    """The definition of a table that holds such values exactly. Redshift folds names to lower case, even in quotes."""
    own = [
        sql.Column(field.name.lower() if dialect == "redshift" else field.name, _sql_type(field.type), key=f"c{number}")
        for number, field in enumerate(columns)
    ]
    return sql.Table(name, sql.MetaData(), *own, schema=schema)


def lock(connection: sql.Connection, table: sql.TableClause) -> None:
    """Keep other writers out between our check and our write. SQLite's transaction already does."""
    if connection.dialect.name != "sqlite":
        name = connection.dialect.identifier_preparer.format_table(table)
        mode = " IN SHARE ROW EXCLUSIVE MODE" if connection.dialect.name == "postgresql" else ""
        connection.exec_driver_sql(f"LOCK TABLE {name}{mode}")


def _ledger(connection: sql.Connection, schema: str | None) -> sql.Table:
    columns = [sql.Column(name, _TEXT) for name in ("dedup_table", "layout", "digest")]
    ledger = sql.Table(LEDGER, sql.MetaData(), *columns, schema=schema)
    ledger.create(connection, checkfirst=True)
    if [found["name"] for found in sql.inspect(connection).get_columns(LEDGER, schema)] != ledger.c.keys():
        raise InputError(f"table {LEDGER!r} was not written by dedup, which needs that name; rename it")
    lock(connection, ledger)
    return ledger


def _digest(connection: sql.Connection, table: sql.Table) -> str:
    """A hash of the columns' names and of the rows in any order, as the database gives them back."""
    everything = sql.select(sql.text("*")).select_from(table)
    with connection.execute(everything, execution_options=streaming(connection.dialect.name)) as result:
        rows = chain([result.keys()], result)
        return f"{sum(int.from_bytes(sha256(repr(tuple(row)).encode()).digest()) for row in rows):x}"


def _sql_type(kind: pa.DataType) -> sql.types.TypeEngine[Any]:
    """Whatever has no exact equal in SQL is text. Times with a zone are, too: a session's zone would respell them."""
    if pa.types.is_integer(kind) and kind != pa.uint64():
        return sql.BigInteger()
    if pa.types.is_timestamp(kind) and not kind.tz and kind.unit != "ns":
        return sql.DateTime()
    if pa.types.is_decimal(kind):  # Redshift's bare NUMERIC has no fraction.
        exact = sql.Numeric(_REDSHIFT_DIGITS, kind.scale) if kind.precision <= _REDSHIFT_DIGITS else _REDSHIFT_TEXT
        return sql.Numeric().with_variant(sql.Text(), "sqlite").with_variant(exact, "redshift")
    for test, plain in (
        (pa.types.is_floating, sql.Double()),
        (pa.types.is_boolean, sql.Boolean()),
        (pa.types.is_date, sql.Date()),
        (pa.types.is_large_binary, sql.LargeBinary().with_variant(_REDSHIFT_TEXT, "redshift")),
    ):
        if test(kind):
            return plain
    return _TEXT


def _values(values: pa.Array, dialect: str) -> list[Any]:
    if dialect == "redshift" and pa.types.is_large_binary(values.type):  # It has no BYTEA.
        return [None if value is None else value.hex() for value in values.to_pylist()]
    as_text = _sql_type(values.type) is _TEXT or pa.types.is_decimal(values.type)
    return python_values(as_cells(values) if as_text else values)
