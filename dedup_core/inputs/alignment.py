"""Bring tables whose columns and types differ, as the files of a folder may, to one schema."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from dedup_core.base.errors import InputError
from dedup_core.base.parallel import fan_out
from dedup_core.inputs.columns import common_schema, conform, fits
from dedup_core.inputs.header import first_spellings
from dedup_core.inputs.limits import check_columns
from dedup_core.inputs.text import TEXT
from dedup_core.storage.artifacts import Artifact


def concatenate(tables: Sequence[pa.Table], *, all_text: bool) -> pa.Table:
    """Stack tables in memory. With `all_text`, a column that a table lacks is empty text and not null."""
    headers = first_spellings(table.column_names for table in tables)
    tables = [table.rename_columns(header) for table, header in zip(tables, headers, strict=True)]
    schema = _union(table.schema for table in tables)
    schema = _with_text(schema, [_misfits(table, schema) for table in tables])
    return pa.concat_tables([conform(table, schema, all_text=all_text) for table in tables])


def align(out: Artifact, schemas: dict[str, pa.Schema], *, all_text: bool) -> tuple[pa.Schema, list[str]]:
    """The one schema for these stored tables, and where each is found in it. Those that differ are written again."""
    headers = dict(zip(schemas, first_spellings(own.names for own in schemas.values()), strict=True))
    schema = _union(map(pa.field, headers[name], own.types, strict=True) for name, own in schemas.items())
    if not len(schema):
        raise InputError("it has no columns; give a table with a header or named fields")

    def differing() -> list[tuple[str, list[str]]]:
        return [(name, headers[name]) for name, own in schemas.items() if own != schema]

    schema = _with_text(schema, fan_out(_stored_misfits, differing(), out, schema))
    rewritten = dict(fan_out(_rewrite, differing(), out, schema, all_text))
    return schema, [rewritten.get(name, name) for name in schemas]


def _union(schemas: Iterable[Iterable[pa.Field]]) -> pa.Schema:
    schema = common_schema(schemas)
    check_columns(len(schema))
    return schema


def _stored_misfits(stored: tuple[str, list[str]], out: Artifact, schema: pa.Schema) -> set[str]:
    name, header = stored
    return _misfits(out.read(name).rename_columns(header), schema)


def _rewrite(stored: tuple[str, list[str]], out: Artifact, schema: pa.Schema, all_text: bool) -> tuple[str, str]:
    name, header = stored
    out.write(f"{name}-aligned", conform(out.read(name).rename_columns(header), schema, all_text=all_text))
    return name, f"{name}-aligned"


def _misfits(table: pa.Table, schema: pa.Schema) -> set[str]:
    changed = [own.name for own in table.schema if own.type != schema.field(own.name).type]
    return {name for name in changed if not fits(table[name].combine_chunks(), schema.field(name).type)}


def _with_text(schema: pa.Schema, misfits: list[set[str]]) -> pa.Schema:
    names = set().union(*misfits)
    return pa.schema([(own.name, TEXT if own.name in names else own.type) for own in schema])
