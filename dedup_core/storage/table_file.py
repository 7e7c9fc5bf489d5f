"""A table in an Arrow IPC file, plain or compressed.

A compressed file has one row for each batch of the table, whose cells hold the pieces that `compression` made of each
column. The table's own schema is in the metadata.
"""

import threading
from collections.abc import Sequence
from functools import partial
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from cachetools import LRUCache

from dedup_core.base.arrays import Ints
from dedup_core.base.parallel import each_column
from dedup_core.storage.compression import compress, decompress
from dedup_core.storage.files import ContentHash

LEAST_COMPRESSED_BYTES = 1 << 14

_CELL = pa.list_(pa.large_binary())
_SCHEMA, _ROWS = b"dedup.schema", b"dedup.rows"
_TEXT_BYTES_KEPT = 400_000_000

_kept_text: LRUCache[bytes, pa.Array] = LRUCache(_TEXT_BYTES_KEPT, getsizeof=lambda text: text.get_total_buffer_size())
"""Several stages read the same text, which is slow to decompress. Its key is a hash of the pieces, so none is stale."""
_lock, _keeping = threading.Lock(), threading.Event()
_keeping.set()


def keep_no_text() -> None:
    """For a worker, whose memory has a limit and whose next task is seldom on the same part."""
    _keeping.clear()


def write_table_file(
    file: BinaryIO, schema: pa.Schema, batches: Sequence[pa.RecordBatch], *, plain: bool, keep_text: bool = True
) -> None:
    """With `keep_text`, this process can read the text again without decompressing it."""
    if not plain and sum(batch.nbytes for batch in batches) >= LEAST_COMPRESSED_BYTES:
        described = {_SCHEMA: schema.serialize().to_pybytes().hex(), _ROWS: str(sum(map(len, batches)))}
        schema = pa.schema([(str(number), _CELL) for number in range(len(schema))], described)
        to_cell = partial(_to_cell, keep_text=keep_text)
        batches = [pa.record_batch(each_column(to_cell, own.columns, len(own)), schema=schema) for own in batches]
    with pa.ipc.new_file(file, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


class TableFile:
    """An open file of either kind."""

    def __init__(self, source: Any) -> None:
        self._source, self._reader = source, pa.ipc.open_file(source)
        self._described = self._reader.schema.metadata or {}
        self.is_compressed = _SCHEMA in self._described
        self.schema: pa.Schema = self._reader.schema
        if self.is_compressed:
            self.schema = pa.ipc.read_schema(pa.py_buffer(bytes.fromhex(self._described[_SCHEMA].decode())))

    @property
    def rows(self) -> int:
        return int(self._described[_ROWS] if self.is_compressed else sum(map(len, self.batches())))

    @property
    def batch_count(self) -> int:
        return int(self._reader.num_record_batches)

    def batch(self, number: int) -> pa.RecordBatch:
        return self._decoded(self._reader.get_batch(number), self.schema)

    def batches(self) -> list[pa.RecordBatch]:
        return list(map(self.batch, range(self.batch_count)))

    def read(self, columns: Sequence[str] | None = None) -> pa.Table:
        """The table, or some of its columns. The others are neither fetched nor decompressed."""
        if not columns:
            table = pa.Table.from_batches(self.batches(), self.schema)
            return table if columns is None else table.select([])
        reader, schema = self._reader, self.schema.empty_table().select(columns).schema
        numbers = list(map(self.schema.get_field_index, columns))
        names = [reader.schema.names[number] for number in numbers]
        if not isinstance(self._source, pa.NativeFile):
            reader = pa.ipc.open_file(self._source, options=pa.ipc.IpcReadOptions(included_fields=numbers))
        stored = (reader.get_batch(number).select(names) for number in range(self.batch_count))
        return pa.Table.from_batches([self._decoded(batch, schema) for batch in stored], schema)

    def take(self, rows: Ints, columns: Sequence[str] | None = None) -> pa.Table:
        """A few rows. Each column is dropped before the next is decompressed, so its memory is used again."""
        schema = self.schema if columns is None else self.schema.empty_table().select(columns).schema
        if not len(rows):
            return schema.empty_table()
        if not self.is_compressed or self.batch_count != 1:
            return self.read(columns).take(rows)
        cells = self._reader.get_batch(0).columns
        chosen = cells if columns is None else [cells[self.schema.get_field_index(name)] for name in columns]
        taken = [decompress(_pieces(cell), kind).take(rows) for cell, kind in zip(chosen, schema.types, strict=True)]
        return pa.table(taken, schema=schema)

    def _decoded(self, stored: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
        if not self.is_compressed:
            return stored
        return pa.record_batch(list(map(_from_cell, stored.columns, schema.types, strict=True)), schema=schema)


def _to_cell(values: pa.Array, keep_text: bool) -> pa.Array:
    pieces = compress(values)
    offsets, content = np.cumsum([0, *map(len, pieces)]), pa.py_buffer(b"".join(pieces))
    members = pa.Array.from_buffers(_CELL.value_type, len(pieces), [None, pa.py_buffer(offsets), content])
    if keep_text and values.type == pa.large_string():
        _keep(ContentHash(content).digest(), values)
    return pa.ListArray.from_arrays([0, len(pieces)], members)


def _from_cell(cell: pa.Array, kind: pa.DataType) -> pa.Array:
    pieces = _pieces(cell)
    if kind != pa.large_string():
        return decompress(pieces, kind)
    content = ContentHash()
    for piece in pieces:
        content.update(piece)
    with _lock:
        text = _kept_text.get(content.digest())
    return _keep(content.digest(), decompress(pieces, kind)) if text is None else text


def _pieces(cell: pa.Array) -> list[pa.Buffer]:
    return [piece.as_buffer() for piece in cell.values]


def _keep(key: bytes, text: pa.Array) -> pa.Array:
    if _keeping.is_set() and text.get_total_buffer_size() <= _TEXT_BYTES_KEPT:
        with _lock:
            _kept_text[key] = text
    return text
