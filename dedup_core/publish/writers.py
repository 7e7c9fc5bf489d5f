"""Write a table that comes in parts to one file, holding one part at a time."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import BinaryIO

import pyarrow as pa
from pyarrow import csv

from dedup_core.publish.cells import as_cells, as_json, guard_formulas, python_values

_BATCH_ROWS = 4096


def write_table(file: BinaryIO, parts: Iterable[pa.Table], format: str, *, spreadsheet_safe: bool = False) -> None:
    """Write one or more parts of one schema as csv, tsv, xlsx, jsonl, json or parquet. The file is left open.

    `spreadsheet_safe` guards formula-like text in csv and tsv, and starts them with the byte-order mark without which
    Excel garbles accents. In a workbook, text is always written as text.
    """
    match format:
        case "csv" | "tsv":
            options = csv.WriteOptions(delimiter="," if format == "csv" else "\t", batch_size=_BATCH_ROWS)
            file.write(BOM_UTF8 if spreadsheet_safe else b"")
            for part in parts:
                csv.write_csv(_as_cells(part, spreadsheet_safe), file, options)
                options.include_header = False
        case "parquet":
            _write_parquet(file, iter(parts))
        case "jsonl":
            file.writelines(line + b"\n" for line in _json_objects(parts))
        case "json":
            file.write(b"[")
            file.writelines((b",\n" if number else b"\n") + line for number, line in enumerate(_json_objects(parts)))
            file.write(b"\n]\n")
        case "xlsx":
            from dedup_core.publish.workbook import write_workbook

            write_workbook(file, parts)
        case _:
            raise ValueError(f"unknown format {format!r}")


def guarding(table: pa.Table, names: Iterable[str], format: str) -> pa.Table:
    """Guard formula-like text in some columns only, so that programs find the ids in the others as they are."""
    for name in names if format in ("csv", "tsv") else ():
        table = table.set_column(table.column_names.index(name), name, guard_formulas(as_cells(table[name])))
    return table


def _as_cells(part: pa.Table, spreadsheet_safe: bool) -> pa.Table:
    names, columns = part.column_names, []
    for values in part.columns:
        if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
            columns.append(values)
        else:
            columns.append(guard_formulas(as_cells(values)) if spreadsheet_safe else as_cells(values))
    return pa.table(columns, guard_formulas(pa.array(names)).to_pylist() if spreadsheet_safe else names)


def _write_parquet(file: BinaryIO, parts: Iterator[pa.Table]) -> None:
    from pyarrow import parquet

    first = next(parts)
    with parquet.ParquetWriter(file, first.schema) as writer:
        for part in chain([first], parts):
            writer.write_table(part)


def _json_objects(parts: Iterable[pa.Table]) -> Iterator[bytes]:
    for part in parts:
        part_names = part.column_names
        for batch in part.to_batches(_BATCH_ROWS):
            columns = (as_cells(own) if pa.types.is_decimal(own.type) else own for own in batch.columns)
            for row in zip(*map(python_values, columns), strict=True):
                yield as_json(dict(zip(part_names, row, strict=True)))
