"""One door to the readers of every format."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import pyarrow as pa

from dedup_core.config.sources import SourceOptions
from dedup_core.inputs.batch import Batch, blaming
from dedup_core.inputs.columnar import read_parquet, read_snapshot
from dedup_core.inputs.delimited import read_delimited
from dedup_core.inputs.entries.reading import read_entries
from dedup_core.inputs.formats import Format
from dedup_core.inputs.header import match_column
from dedup_core.inputs.input_file import InputFile
from dedup_core.inputs.json_records import read_json
from dedup_core.inputs.limits import check_table
from dedup_core.inputs.text import TEXT
from dedup_core.inputs.workbook import read_workbook

_READERS: dict[Format, Callable[[InputFile, SourceOptions], Iterator[Batch]]] = {
    "csv": read_delimited,
    "tsv": read_delimited,
    "xlsx": read_workbook,
    "jsonl": read_json,
    "json": read_json,
    "parquet": read_parquet,
    "ris": read_entries,
    "bib": read_entries,
    "pubmed": read_entries,
    "vcf": read_entries,
    "delta": read_snapshot,
    "database": read_snapshot,
    "frame": read_snapshot,
}


def read_file(file: InputFile, options: SourceOptions, called: str) -> Iterator[Batch]:
    """The rows of a file, within the limits. An `InputError` starts with what the user calls the file."""
    with blaming(called), file.refusing_damage():
        for batch in _READERS[file.format](file, options):
            check_table(batch.table, batch.input_rows)
            yield replace(batch, table=_with_partition(batch.table, file))


def _with_partition(table: pa.Table, file: InputFile) -> pa.Table:
    for name, value in file.partition.items() if table.num_columns else ():
        if match_column(name, table.column_names) is None:
            table = table.append_column(name, pa.repeat(pa.scalar(value, TEXT), len(table)))
    return table
