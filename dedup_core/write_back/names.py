"""Refuse a database that cannot be written to, and names that it would take for one another."""

from dedup_core.base.errors import InputError
from dedup_core.config.write_back import WriteBack
from dedup_core.inputs.database import dialect_of
from dedup_core.inputs.rows import Rows
from dedup_core.publish.columns import Columns

_NAME_BYTES = {"sqlite": None, "postgresql": 63, "redshift": 127}
"""The databases that can be written to, and where each cuts a name."""


def check_names(options: WriteBack, rows: Rows, location: str) -> None:
    if (dialect := dialect_of(location)) not in _NAME_BYTES:
        raise InputError(f"config: write_back needs PostgreSQL, Redshift or SQLite, not {dialect}; leave it out")
    for key, name in (("prefix", options.prefix), ("column", options.column or "")):
        if dialect == "redshift" and name != name.lower():
            raise InputError(f"config: write_back.{key}: Redshift folds names to lower case; write {name.lower()!r}")
    for source in rows.sources if options.column and dialect != "postgresql" else ():
        twins = [name for name in source.columns if name.lower() == str(options.column).lower()]
        if source.format == "database" and twins and options.column not in twins:
            raise InputError(
                f"config: write_back.column: {source.name!r} has the column {twins[0]!r}, which differs only in case; "
                "write it so, or choose another name"
            )
    seen: dict[bytes, str] = {}
    for own in Columns.of(rows).own if options.tables else ():
        stored = (own.published if dialect == "postgresql" else own.published.lower()).encode()[: _NAME_BYTES[dialect]]
        if (first := seen.setdefault(stored, own.name)) != own.name:
            raise InputError(
                f"config: write_back.tables: the database would take the columns {first!r} and {own.name!r} for one; "
                "rename one, in a query or in its file"
            )
