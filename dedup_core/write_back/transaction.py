"""Write a version into its database in one transaction: all of it, or nothing."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Flags, column, order_of
from dedup_core.base.hashing import hash_text
from dedup_core.inputs.database import connect, find_table, is_query
from dedup_core.inputs.input_part import InputPart
from dedup_core.inputs.rows import Rows
from dedup_core.publish import tables
from dedup_core.publish.entity_ids import spell
from dedup_core.storage.facts import IDENTIFY, NUMBER, READ, TABULATE
from dedup_core.store.versions import Version, history
from dedup_core.write_back.column import Ids, write_column
from dedup_core.write_back.tables import replace_table

_KEYS = {"entities": ("source", "record_id"), "golden": ("entity_id",), "changes": ("entity_id",)}
"""The tables that are loaded, each with the columns that tell its rows apart."""


def write_version(version: Version) -> list[str]:
    """Returns what was written, as phrases for the summary."""
    options, rows = version.config.write_back, Rows(version.artifact(READ))
    sources = {number: source for number, source in enumerate(version.sources) if source.format == "database"}
    location, done = next(iter(sources.values())).location, []
    with connect(location) as connection, connection.begin():
        if connection.dialect.name == "sqlite":  # Its driver would leave CREATE and ALTER outside the transaction.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        for number, source in sources.items() if options.column else ():
            schema, name = find_table(connection, source.location)
            key, target = rows.sources[number].id_column or "", options.column or ""
            count = write_column(connection, schema, name, key, target, _ids(version, number))
            done.append(f"{count:,} ids to column {target!r} of table {name!r}")
        for name, keys in _KEYS.items() if options.tables else ():
            schema = None if is_query(location) else find_table(connection, location)[0]
            parts = partial(tables.parts, version.artifact(TABULATE), name)
            count = replace_table(connection, schema, options.prefix + name, keys, parts)
            done.append(f"{count:,} rows to table {options.prefix + name!r}")
    return done


def _ids(version: Version, source: int) -> Ids:
    config, name = version.config, version.config.write_back.column
    numbered = config.weighted is not None and config.weighted.entity_column == name
    rows = Rows(version.artifact(NUMBER if numbered else READ))
    parts = [part for part in InputPart.all_of(rows, config) if rows.parts[part.number].source == source]
    records = np.concatenate([hash_text(rows.identity(part.number)["record_id"]) for part in parts])
    order = order_of(records)
    if numbered:
        numbers = pa.concat_arrays([part.values(name or "") for part in parts])
        return Ids(records[order], numbers.take(order), None)
    ids = version.artifact(IDENTIFY)
    entities = np.concatenate([column(ids.read(f"ids-{part.number}"), "entity") for part in parts])
    return Ids(records[order], spell(entities[order]), partial(_were_issued, version.store))


def _were_issued(store: str, cells: pa.Array) -> Flags:
    """Each version's register has every id issued up to it, but for those that a rollback left behind."""
    issued = np.zeros(len(cells), np.bool_)
    for version in reversed(history(store) if len(cells) else []):
        if not issued.all() and (ids := version.artifact(IDENTIFY)).is_complete():
            for group in range(ids.facts["groups"]):
                issued |= np.asarray(pc.is_in(cells, spell(column(ids.read(f"register-{group}"), "entity"))))
    return issued
