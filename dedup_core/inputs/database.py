"""Read a table or a query at a SQLAlchemy URL, given as `URL#table`, `URL#schema.table` or `URL#SELECT ...`.

A password never leaves the process that was given it. Rows reach the workers as a snapshot in the store, and all
that is passed on or shown is the URL without its secrets.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import batched, chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import sqlalchemy as sql
from sqlalchemy.exc import ArgumentError, DBAPIError, NoSuchModuleError

from dedup_core.base.errors import DedupError, InputError
from dedup_core.base.section import suggest
from dedup_core.inputs.batch import BATCH_ROWS
from dedup_core.inputs.columns import column_of

PASSWORD_VARIABLE = "DEDUP_DATABASE_PASSWORD"

_SECRET_SETTING = re.compile("passw|pwd|secret|token|private_key|odbc_connect", re.IGNORECASE)
_QUERY = re.compile(r"([\s(]|--[^\n]*+|/\*.*?\*/)*+(select|with)[\s*(/]", re.IGNORECASE | re.DOTALL)
_REFUSED_LOGIN = re.compile("password|denied|authenticat|does not exist", re.IGNORECASE)

_DRIVERS = {"postgresql": "dedup-pipeline[postgres]", "redshift": "dedup-pipeline[redshift]"}
_REDSHIFT_FETCH_ROWS = 1_000
"""The most that a cursor on a single node gives at once."""

_full_urls: dict[str, sql.URL] = {}
"""The URLs that came with secrets, by their public spelling."""


def public_location(location: str) -> str:
    """The location without its secrets, which this process keeps for `connect`.

    >>> public_location("postgresql://etl:hunter2@127.0.0.1/crm#customers")
    'postgresql://etl@127.0.0.1/crm#customers'
    """
    address, _, target = location.partition("#")
    url = _parse(address)
    settings = {key: value for key, value in url.query.items() if not _SECRET_SETTING.search(key)}
    public = sql.URL.create(url.drivername, url.username, None, url.host, url.port, url.database, settings)
    if public != url:
        _full_urls[str(public)] = url
    if not target.strip():
        raise InputError(f"{public}: no table is named; end the URL with #TABLE or #SELECT ...")
    return f"{public}#{target}"


def _parse(address: str) -> sql.URL:
    try:
        url = sql.make_url(re.sub("^postgres://", "postgresql://", address))
    except ArgumentError, ValueError:
        url = None
    # An unescaped @ or # would leave part of the password in the host, so the message shows none of the URL.
    misplaced = url and url.get_backend_name() != "sqlite" and "@" in f"{url.host}{url.database}"
    if url is None or "/" not in address.partition("://")[2] or misplaced:
        raise InputError(
            "a database URL has the form postgresql://USER@HOST/DATABASE#TABLE; "
            f"percent-encode any password in it, or give that in {PASSWORD_VARIABLE}"
        )
    if url.drivername == "redshift":  # The dialect's default driver is not the one that the extra installs.
        url = url.set(drivername="redshift+redshift_connector")
    if url.get_backend_name() == "sqlite" and url.database and "uri" not in url.query:
        url = url.set(database=str(Path(url.database).absolute()))
    return url


def dialect_of(location: str) -> str:
    return _parse(location.partition("#")[0]).get_backend_name()


def streaming(dialect: str) -> dict[str, int]:
    """The execution options under which rows are fetched in chunks."""
    return {"yield_per": _REDSHIFT_FETCH_ROWS if dialect == "redshift" else BATCH_ROWS}


def is_query(location: str) -> bool:
    return bool(_QUERY.match(location.partition("#")[2]))


@contextmanager
def connect(location: str) -> Iterator[sql.Connection]:
    """Connect to the database of a public location. Errors within come out as one line without secrets or values."""
    address = location.partition("#")[0]
    url = _full_urls.get(address) or _parse(address)
    if url.username and address not in _full_urls and (password := os.environ.get(PASSWORD_VARIABLE)):
        url = url.set(password=password)
    # SQLite would make an empty database.
    if url.get_backend_name() == "sqlite" and "uri" not in url.query and not Path(url.database or "").is_file():
        raise InputError("no such database file; check the path (an absolute one follows four slashes)")
    connected = False
    try:
        with sql.create_engine(url, poolclass=sql.NullPool, hide_parameters=True).connect() as connection:
            connected = True
            yield connection
    except (NoSuchModuleError, ModuleNotFoundError) as error:
        fix = _DRIVERS.get(url.get_backend_name(), "its SQLAlchemy driver")
        raise InputError(f"no driver for {url.drivername} ({error}); check the spelling, or install {fix}") from None
    except ImportError as error:
        fix = "; import dedup_core before NumPy and pandas" if "libstdc++" in str(error) else ""
        cause = " ".join(str(error).split())
        raise DedupError(f"the driver for {url.drivername} is installed, but cannot be loaded: {cause}{fix}") from None
    except DBAPIError as error:
        reason = str(error.orig).strip().partition("\n")[0]
        reason = reason.replace(url.password, "***") if url.password else reason
        if error.connection_invalidated or not (connected or _REFUSED_LOGIN.search(reason)):
            raise DedupError(f"{address}: the database cannot be reached: {reason}") from None
        fix = "check the name or the query" if connected else f"check the URL and {PASSWORD_VARIABLE}"
        raise InputError(f"the database says: {reason}; {fix}") from None


def find_table(connection: sql.Connection, location: str) -> tuple[str | None, str]:
    """The schema (None for the default) and the name of the table or view at a location."""
    target, inspector = location.partition("#")[2], sql.inspect(connection)
    if connection.dialect.name == "redshift":
        target = target.lower()
    if inspector.has_table(target):
        return None, target
    schema, _, name = target.partition(".")
    if name and inspector.has_schema(schema) and inspector.has_table(name, schema):
        return schema, name
    tables = inspector.get_table_names() + inspector.get_view_names()
    raise InputError(f"no table {target!r}; {suggest(target, tables) if tables else 'the default schema has none'}")


def read_tables(location: str) -> Iterator[pa.Table]:
    """The rows in chunks, from one statement that can change nothing. A table comes in order of its primary key."""
    with connect(location) as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA query_only = ON")
        elif connection.dialect.name == "postgresql":
            connection.execution_options(postgresql_readonly=True)
        if connection.dialect.driver == "psycopg":
            from dedup_core.inputs.postgres import keep_times_exact

            keep_times_exact(connection.connection.driver_connection)
        with _select(connection, location) as result:
            names, fetched = list(result.keys()), streaming(connection.dialect.name)["yield_per"]
            yield pa.table([pa.nulls(0)] * len(names), names)
            for rows in batched(chain.from_iterable(result.partitions(fetched)), BATCH_ROWS, strict=False):
                yield pa.table([column_of(values) for values in zip(*rows, strict=True)], names)


def _select(connection: sql.Connection, location: str) -> sql.CursorResult[Any]:
    if is_query(location):
        as_written = streaming(connection.dialect.name) | {"no_parameters": True}
        return connection.exec_driver_sql(location.partition("#")[2], execution_options=as_written)
    schema, name = find_table(connection, location)
    key = sql.inspect(connection).get_pk_constraint(name, schema)["constrained_columns"]
    # Columns are left untyped, so values come as the driver gives them, even those that belie their declared type.
    statement = sql.select(sql.text("*")).select_from(sql.table(name, schema=schema)).order_by(*map(sql.column, key))
    return connection.execute(statement, execution_options=streaming(connection.dialect.name))
