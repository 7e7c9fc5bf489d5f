"""Put rows into a table, the fastest way that the driver has."""

from collections.abc import Iterable, Sequence
from itertools import batched
from typing import Any

import sqlalchemy as sql
from sqlalchemy.exc import DBAPIError

_MOST_PARAMETERS = 32_767


def load(connection: sql.Connection, table: sql.Table, rows: Sequence[Iterable[Any]]) -> None:
    """Each row has a value for each of the table's columns, in order."""
    if connection.dialect.name == "postgresql" and connection.dialect.driver == "psycopg":
        _copy(connection, table, rows)
        return
    keys = table.columns.keys()
    named = [dict(zip(keys, row, strict=True)) for row in rows]
    if connection.dialect.name == "redshift":  # Its driver would send a statement for each row.
        for batch in batched(named, _MOST_PARAMETERS // len(keys), strict=False):
            connection.execute(table.insert().values(batch))
    elif named:
        connection.execute(table.insert(), named)


def _copy(connection: sql.Connection, table: sql.Table, rows: Sequence[Iterable[Any]]) -> None:
    import psycopg
    from psycopg.sql import SQL, Identifier

    statement = SQL("COPY {} FROM STDIN").format(Identifier(*filter(None, [table.schema, table.name])))
    driver: Any = connection.connection.driver_connection
    try:
        with driver.cursor() as cursor, cursor.copy(statement) as copy:
            for row in rows:
                copy.write_row(row)
    except psycopg.Error as error:
        raise DBAPIError(None, None, error) from None
