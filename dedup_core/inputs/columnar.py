"""Read the formats that carry their own types: Parquet, and snapshots of frames and database tables."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.errors import InputError
from dedup_core.config.sources import SourceOptions
from dedup_core.inputs.batch import BATCH_ROWS, Batch
from dedup_core.inputs.columns import column_of, plain_type
from dedup_core.inputs.header import unique_names
from dedup_core.inputs.input_file import InputFile
from dedup_core.inputs.limits import check_columns, check_unpacked
from dedup_core.inputs.text import TEXT, as_text

_DELTA_ROWS = 256
"""Text that is stored as differences can be measured only once it is read, so it is read in small steps."""


def read_parquet(file: InputFile, options: SourceOptions) -> Iterator[Batch]:
    import pyarrow.parquet

    if file.compression:
        raise InputError("Parquet is read as it is; unpack the file")
    with file.open() as stream:
        layout = pyarrow.parquet.read_metadata(stream)
        check_columns(len(layout.schema.to_arrow_schema()))
        groups = map(layout.row_group, range(layout.num_row_groups))
        chunks = [(group.column(at), layout.schema.column(at)) for group in groups for at in range(group.num_columns)]
        least = (max(own.total_uncompressed_size, own.num_values * max(leaf.length, 4)) for own, leaf in chunks)
        check_unpacked(sum(least), file.size)
        # Text may be stored once and used by every row, so it is measured before it is spelled out.
        texts = [own for own, _ in chunks if own.physical_type == "BYTE_ARRAY"]
        as_deltas = {own.path_in_schema for own in texts if any("DELTA" in name for name in own.encodings)}
        parquet = pyarrow.parquet.ParquetFile(
            stream,
            metadata=layout,
            pre_buffer=False,
            read_dictionary={own.path_in_schema for own in texts if own.has_dictionary_page} - as_deltas,
            coerce_int96_timestamp_unit="us",  # Nanoseconds reach only from 1677 to 2262.
        )
        no_rows = [pa.nulls(0, kind) for kind in parquet.schema_arrow.types]
        yield Batch.starting_at(1, plain_table(pa.table(no_rows, parquet.schema_arrow.names)))
        next_row, text_bytes = 1, 0
        for group in range(layout.num_row_groups):  # Arrow cannot join the dictionaries of nested columns.
            for rows in parquet.iter_batches(_DELTA_ROWS if as_deltas else BATCH_ROWS, [group], use_threads=False):
                text_bytes += sum(map(_text_bytes, rows.columns))
                check_unpacked(text_bytes, file.size)
                yield Batch.starting_at(next_row, plain_table(rows))
                next_row += rows.num_rows


def _text_bytes(values: pa.Array) -> int:
    """How much text a column holds, once each value has its own copy."""
    if isinstance(values, pa.ExtensionArray):
        return _text_bytes(values.storage)
    if pa.types.is_struct(values.type):
        return sum(map(_text_bytes, values.flatten()))
    if pa.types.is_nested(values.type):
        return _text_bytes(values.values)
    if plain_type(values.type) not in (TEXT, pa.large_binary()):
        return 0
    if pa.types.is_dictionary(values.type):
        return pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0
    return int(values.nbytes)


def read_snapshot(file: InputFile, options: SourceOptions) -> Iterator[Batch]:
    with file.open() as stream:
        table = pa.ipc.open_file(stream.read()).read_all()
    yield Batch.starting_at(int(table.schema.metadata[b"first_row"]), table.replace_schema_metadata())


def plain_table(table: pa.Table | pa.RecordBatch) -> pa.Table:
    """The same values under unique names, in plain types, with no metadata."""
    return pa.table([_plain(values) for values in table.columns], unique_names(table.schema.names))


def _plain(values: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    if isinstance(values.type, pa.UuidType):
        return pc.if_else(values.is_null(), None, as_text(values))
    if "arrow.uuid" in str(values.type) and not pa.types.is_map(values.type):  # Within lists or objects.
        return column_of(values.to_pylist())
    return values.cast(plain_type(values.type))
