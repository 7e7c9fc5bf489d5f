"""Read the formats that carry their own types: Parquet, and snapshots of frames and database tables."""

from collections.abc import Iterator

import pyarrow as pa

from dedup_core.base.errors import InputError
from dedup_core.config.sources import SourceOptions
from dedup_core.inputs.batch import BATCH_ROWS, Batch
from dedup_core.inputs.columns import plain_type
from dedup_core.inputs.header import unique_names
from dedup_core.inputs.input_file import InputFile
from dedup_core.inputs.limits import check_columns, check_unpacked


def read_parquet(file: InputFile, options: SourceOptions) -> Iterator[Batch]:
    import pyarrow.parquet

    if file.compression:
        raise InputError("Parquet is read as it is; unpack the file")
    with file.open() as stream, pyarrow.parquet.ParquetFile(stream, pre_buffer=False) as parquet:
        check_columns(len(parquet.schema_arrow))
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        check_unpacked(sum(group.total_byte_size for group in groups), file.size)
        yield Batch.starting_at(1, plain_table(parquet.schema_arrow.empty_table()))
        next_row = 1
        for rows in parquet.iter_batches(BATCH_ROWS, use_threads=False):
            yield Batch.starting_at(next_row, plain_table(rows))
            next_row += rows.num_rows


def read_snapshot(file: InputFile, options: SourceOptions) -> Iterator[Batch]:
    with file.open() as stream:
        table = pa.ipc.open_file(stream.read()).read_all()
    yield Batch.starting_at(int(table.schema.metadata[b"first_row"]), table.replace_schema_metadata())


def plain_table(table: pa.Table | pa.RecordBatch) -> pa.Table:
    """The same values under unique names, in plain types, with no metadata."""
    return pa.table([_plain(values) for values in table.columns], unique_names(table.schema.names))


def _plain(values: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return values.cast(plain_type(values.type))
