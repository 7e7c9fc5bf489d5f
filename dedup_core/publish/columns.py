"""The user's columns as the published tables hold them: one name and one type each, whatever the source."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Ints, offsets_of
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.text import LIST_SEPARATOR, is_list
from dedup_core.publish.cells import as_cells
from dedup_core.records.profile.schema import Schema

OURS = ("entity_id", "source", "record_id", "confidence", "input_row", "record_count", "merged_from")


@dataclass(frozen=True)
class Column:
    name: str
    """As the input has it."""
    published: str
    type: pa.DataType
    sources: tuple[int, ...]
    """The sources in which it holds values, rather than ids or nothing."""
    parts: tuple[Column, ...] = ()
    """The columns that it stands for, if it is one field that the sources call by different names."""

    @classmethod
    def merging(cls, parts: tuple[Column, ...]) -> Column:
        sources = tuple(sorted(source for own in parts for source in own.sources))
        return cls(parts[0].name, parts[0].published, _common_type([own.type for own in parts]), sources, parts)

    def name_in(self, source: int) -> str:
        return next((own.name for own in self.parts if source in own.sources), self.name)

    def values_in(self, records: pa.Table) -> pa.Array:
        """Its values in a table of `Columns.records`."""
        values = records[self.published]
        if self.parts:
            values = _conformed(values, self.type)
            for own in self.parts[1:]:
                theirs = np.isin(records["source"], own.sources)
                values = pc.if_else(theirs, _conformed(records[own.published], self.type), values)
        if isinstance(values, pa.ChunkedArray):
            values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
        return values


@dataclass(frozen=True)
class Columns:
    """The union of the sources' columns, in order of first appearance."""

    rows: Rows
    own: tuple[Column, ...]

    @classmethod
    def of(cls, rows: Rows) -> Columns:
        a_part_of = {part.source: number for number, part in enumerate(rows.parts)}
        types: dict[str, list[pa.DataType]] = {}
        holders: dict[str, list[int]] = {}
        for number, source in enumerate(rows.sources):
            for field in rows.schema(a_part_of[number]).empty_table().select(source.columns).schema:
                types.setdefault(field.name, []).append(field.type)
                holders.setdefault(field.name, []).extend([number] if field.name != source.id_column else [])
        published = free_names(types, OURS)
        return cls(rows, tuple(Column(n, published[n], _common_type(types[n]), tuple(holders[n])) for n in types))

    @property
    def source_names(self) -> list[str]:
        return [source.name for source in self.rows.sources]

    def of_fields(self, schema: Schema) -> list[dict[int, Column]]:
        """For each field, the column in which each source holds it. A full name that was split is in no one field."""
        by_name = {own.name: own for own in self.own}
        return [
            {
                number: by_name[name]
                for number, source in enumerate(self.rows.sources)
                if (name := columns.get(source.name)) and name in source.columns and name != source.id_column
            }
            for columns in map(schema.columns_of, schema.fields)
        ]

    def name_sources(self, numbers: Ints | pa.ChunkedArray) -> pa.Array:
        return pa.array(self.source_names, pa.large_string()).take(numbers)

    def records(self, part: int) -> pa.Table:
        """A part's rows: `source` (as a number), `record_id`, `input_row`, then every published column."""
        originals, identity = self.rows.originals(part), self.rows.identity(part)
        size, present = len(identity), set(originals.column_names)
        ours = {
            "source": np.full(size, self.rows.parts[part].source, np.int32),
            "record_id": identity["record_id"],
            "input_row": identity["input_row"],
        }
        own = {
            c.published: _conformed(originals[c.name], c.type) if c.name in present else pa.nulls(size, c.type)
            for c in self.own
        }
        return pa.table(ours | own)


def values_of(rows: Rows, wanted: Ints) -> dict[str, pa.ChunkedArray]:
    """Some rows as text for people to read, without the columns that hold only ids."""
    records = rows.take(wanted)
    held = {name for source in rows.sources for name in source.columns if name != source.id_column}
    columns = zip(records.column_names[2:], records.columns[2:], strict=True)
    return {name: readable(values) for name, values in columns if name in held}


def readable(text: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return pc.replace_substring(text, LIST_SEPARATOR, "; ")


def free_names(wanted: Iterable[str], taken: Iterable[str]) -> dict[str, str]:
    """Rename the wanted names that are taken. Case is ignored, as databases ignore it.

    >>> free_names(["name", "Source", "source_input"], ["source"])
    {'name': 'name', 'Source': 'Source_input_input', 'source_input': 'source_input'}
    """
    names = {name: name for name in wanted}
    reserved = {name.casefold() for name in taken}
    used = reserved | {name.casefold() for name in names}
    for name in [name for name in names if name.casefold() in reserved]:
        while names[name].casefold() in used:
            names[name] += "_input"
        used.add(names[name].casefold())
    return names


def _common_type(types: list[pa.DataType]) -> pa.DataType:
    """A type that holds the values of all these types exactly. Text is the last resort."""
    kinds = {kind for kind in types if not pa.types.is_null(kind)}
    if len(kinds) <= 1:
        return kinds.pop() if kinds else types[0]
    if any(map(is_list, kinds)):
        return pa.large_list(_common_type([kind.value_type if is_list(kind) else kind for kind in kinds]))
    if all(pa.types.is_integer(kind) and kind != pa.uint64() for kind in kinds):
        return pa.int64()
    return pa.large_string()


def _conformed(values: pa.ChunkedArray | pa.Array, kind: pa.DataType) -> pa.ChunkedArray | pa.Array:
    if values.type == kind:
        return values
    if pa.types.is_null(values.type):
        return pa.nulls(len(values), kind)
    if not is_list(kind):
        return as_cells(values) if kind == pa.large_string() else values.cast(kind)
    missing = np.asarray(values.is_null())
    if is_list(values.type):
        members, sizes = pc.list_flatten(values), np.asarray(pc.list_value_length(values).fill_null(0))
    else:
        members, sizes = values.drop_null(), ~missing
    members = pa.chunked_array(_conformed(members, kind.value_type)).combine_chunks()
    return pa.LargeListArray.from_arrays(offsets_of(sizes), members, mask=pa.array(missing))
