"""Read the records that an update brings, and fit them to the columns and types of a store's source."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ConfigDict

from dedup_core.base.errors import InputError
from dedup_core.base.section import suggest
from dedup_core.config.sources import SourceOptions
from dedup_core.inputs.alignment import concatenate
from dedup_core.inputs.columns import common_type, convert, fits
from dedup_core.inputs.header import match_column
from dedup_core.inputs.part_files import options_for_parts
from dedup_core.inputs.pieces import read_unchanged
from dedup_core.inputs.rows import SourceFacts
from dedup_core.inputs.sources import Source
from dedup_core.inputs.text import ENTRY, MIXED, TEXT, as_text

_FIXED_COLUMNS = ("csv", "tsv", "xlsx", "parquet", "database", "frame", "delta")
"""In the other formats each record names its own fields, so a new one is no sign of a mistake."""


class Changes(BaseModel):
    """What to do to a store's rows. Like a `Source`, it holds no record's values."""

    model_config = ConfigDict(frozen=True)

    records: tuple[Source, ...] = ()
    """New and changed records. Each is named as the source that they belong to."""
    deletions: Source | None = None
    unlisted: bool = False
    """Whether the records were added one by one, and so are in no input."""


def read_whole(source: Source, options: SourceOptions) -> pa.Table:
    options = options.model_copy(update={"sheet": source.sheet or options.sheet})
    options, _ = options_for_parts(source, options)
    tables = [batch.table for file in source.files for batch in read_unchanged(file, source, options)]
    return concatenate(tables, all_text=source.is_delimited)


def stored_names(given: Sequence[str], source: SourceFacts, *, growing: bool) -> list[str]:
    """The names of some columns as the store spells them. Only a `growing` source may gain one."""
    names = [match_column(name, source.columns) or name for name in given]
    if source.id_column and source.id_column not in names:
        raise InputError(f"no column {source.id_column!r}, by which the store knows its records")
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"two columns are both {name!r}; drop one")
        if name not in source.columns and not growing:
            raise InputError(f"the store has no column {name!r}; {suggest(name, source.columns)}")
    return names


def fitted(table: pa.Table, source: SourceFacts, stored: pa.Schema) -> pa.Table:
    """The table under the store's names, and in its types wherever they hold the values."""
    if ENTRY not in stored.names:
        table = table.select([name for name in table.column_names if name != ENTRY])
    table = table.rename_columns(stored_names(table.column_names, source, growing=source.format not in _FIXED_COLUMNS))
    if ENTRY in stored.names and ENTRY not in table.column_names:
        raise InputError(f"the store keeps each record as a whole entry; give the changes as {source.format} too")
    columns = {}
    for name, values in zip(table.column_names, table.columns, strict=True):
        if name in stored.names:
            values = _in_type(values.combine_chunks(), stored.field(name).type)
            columns[name] = as_text(values) if source.format in ("csv", "tsv") else values
        else:
            columns[name] = values
    return pa.table(columns)


def check_ids(ids: pa.Array, name: str) -> None:
    if pc.any(pc.equal(pc.ascii_trim_whitespace(ids), "")).as_py():
        raise InputError(f"the id column {name!r} is empty in some row; every record needs its id")
    counts = pc.value_counts(ids)
    if len(repeated := counts.field("values").filter(pc.greater(counts.field("counts"), 1))):
        raise InputError(
            f"the id column {name!r} has {repeated[0].as_py()[:80]!r} twice; give only each record's latest values"
        )


def widened(stored: pa.DataType, given: pa.DataType) -> pa.DataType:
    """A type for a column that was `stored` and is now `given` other values, which fits both without a look at them."""
    kind = common_type([stored, given])
    return TEXT if pa.types.is_floating(kind) and pa.int64() in (stored, given) else kind


def _in_type(values: pa.Array, kind: pa.DataType) -> pa.Array:
    """Text such as "1984-03-09" or "12" takes the type of its column, but "007" would lose its zeros."""
    if values.type == kind or kind == pa.null():
        return values
    if values.type != TEXT or kind == MIXED or pa.types.is_nested(kind):
        exact = common_type([values.type, kind]) == kind or (_is_number(values.type) and _is_number(kind))
        return convert(values, kind) if exact and fits(values, kind) else values
    filled = pc.if_else(pc.equal(values, ""), None, values)
    if not fits(filled, kind):
        return values
    typed = convert(filled, kind)
    written = pc.replace_substring_regex(as_text(values), r"\.0*$|(\.\d*[1-9])0+$", r"\1")
    return values if _is_number(kind) and not np.all(pc.equal(as_text(typed), written)) else typed


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))
