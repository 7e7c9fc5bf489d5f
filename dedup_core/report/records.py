"""Records as pages show them: as text, with the columns that hold one field under one heading."""

from collections.abc import Sequence
from dataclasses import dataclass

from dedup_core.base.arrays import Ints
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.text import LIST_SEPARATOR
from dedup_core.records.profile.schema import Schema
from dedup_core.store.decision_log import Record


@dataclass(frozen=True)
class Shown:
    record: Record
    values: dict[str, str]
    """By heading, without the id column."""


def show(rows: Rows, schema: Schema, positions: Sequence[int] | Ints) -> list[Shown]:
    """A few rows, in the order given."""
    table, shared = rows.take(positions), field_headings(schema)
    sources, ids, *columns = (values.to_pylist() for values in table.columns)
    text = dict(zip(table.column_names[2:], columns, strict=True))
    own = {source.name: [name for name in source.columns if name != source.id_column] for source in rows.sources}
    return [
        Shown(
            Record(source, record_id),
            {shared.get((source, name), name): text[name][at].replace(LIST_SEPARATOR, "; ") for name in own[source]},
        )
        for at, (source, record_id) in enumerate(zip(sources, ids, strict=True))
    ]


def headings(records: Sequence[Shown]) -> list[str]:
    """The headings under which any of these records has a value, in the order of the input."""
    names = dict.fromkeys(name for shown in records for name in shown.values)
    return [name for name in names if any(shown.values.get(name, "").strip() for shown in records)]


def field_headings(schema: Schema) -> dict[tuple[str, str], str]:
    """The heading of each source and column that holds a whole field."""
    shared: dict[tuple[str, str], str] = {}
    for field in schema.fields:
        whole = schema.columns_of(field)
        shared |= dict.fromkeys(whole.items(), " / ".join(dict.fromkeys(whole.values())))
    return shared
