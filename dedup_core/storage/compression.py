"""Compress one column, in a way that suits what it holds.

Zstandard alone would spend most of its time on text offsets and on hashes, and gain little there. So numbers are first
made small and split into their bytes, hashes are left as they are, and text is its lengths and its letters.
"""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from dedup_core.base.arrays import Bytes, frozen, kernel, offsets_of

type _Recipe = list[Any]
"""The name of an encoding, and what it takes to undo it."""
type _Unsigned = NDArray[np.unsignedinteger]

_ZSTD = pa.Codec("zstd", 1)
_SAMPLE = 1024


def compress(values: pa.Array) -> list[pa.Buffer]:
    """The pieces from which `decompress` makes these values again."""
    pieces: list[pa.Buffer] = []
    recipe = _encode(values, pieces)
    return [pa.py_buffer(json.dumps([len(values), recipe]).encode()), *pieces]


def decompress(pieces: list[pa.Buffer], kind: pa.DataType) -> pa.Array:
    count, recipe = json.loads(pieces[0].to_pybytes())
    return _decode(recipe, iter(pieces[1:]), kind, count)


def is_number(kind: pa.DataType) -> bool:
    """Whether values of this type are four or eight bytes each, and nothing else."""
    return bool(pa.types.is_primitive(kind) and kind != pa.null() and kind.bit_width in (32, 64))


def bits_of(values: pa.Array) -> _Unsigned:
    """The values of a column that `is_number`, as unsigned numbers. Those of nulls are arbitrary."""
    width = values.type.byte_width
    return np.frombuffer(values.buffers()[1] or b"", f"<u{width}", len(values), values.offset * width)


def _encode(values: pa.Array, pieces: list[pa.Buffer]) -> _Recipe:
    kind = values.type
    if len(values) and kind == pa.large_string():
        return _encode_text(values, pieces)
    if len(values) and not values.null_count and is_number(kind):
        return _encode_numbers(bits_of(values), pieces)
    if len(values) and not values.null_count and pa.types.is_large_list(kind):
        sizes, members = np.diff(bits_of(values.offsets)), values.flatten()
        return ["lists", _encode_numbers(sizes, pieces), _encode(members, pieces)]
    sink, batch = pa.BufferOutputStream(), pa.record_batch([values], ["values"])
    options = pa.ipc.IpcWriteOptions(compression=_ZSTD, use_threads=False)
    with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
        writer.write_batch(batch)
    pieces.append(sink.getvalue())
    return ["arrow"]


def _decode(recipe: _Recipe, pieces: Iterator[pa.Buffer], kind: pa.DataType, count: int) -> pa.Array:
    match recipe:
        case ["arrow"]:
            return pa.ipc.open_stream(next(pieces)).read_next_batch().column(0)
        case ["text", sizes, has_nulls]:
            offsets = _offsets(sizes, pieces, count)
            letters = _ZSTD.decompress(next(pieces), int(offsets[-1]))
            filled = _ZSTD.decompress(next(pieces), -(-count // 8)) if has_nulls else None
            return pa.Array.from_buffers(kind, count, [filled, pa.py_buffer(offsets), letters])
        case ["lists", sizes, members]:
            offsets = _offsets(sizes, pieces, count)
            values = _decode(members, pieces, kind.value_type, int(offsets[-1]))
            return pa.LargeListArray.from_arrays(offsets, values, type=kind)
    numbers = _decode_numbers(recipe, pieces, np.dtype(f"<u{kind.byte_width}"), count)
    return pa.Array.from_buffers(kind, count, [None, pa.py_buffer(numbers)])


def _encode_text(text: pa.Array, pieces: list[pa.Buffer]) -> _Recipe:
    _, offset_bytes, letters = text.buffers()
    offsets = np.frombuffer(offset_bytes, "<u8", len(text) + 1, 8 * text.offset)
    sizes = _encode_numbers(np.diff(offsets), pieces)
    pieces.append(_ZSTD.compress(letters[int(offsets[0]) : int(offsets[-1])] if letters else b""))
    if text.null_count:
        pieces.append(_ZSTD.compress(np.packbits(np.asarray(pc.is_valid(text)), bitorder="little")))
    return ["text", sizes, bool(text.null_count)]


def _offsets(sizes: _Recipe, pieces: Iterator[pa.Buffer], count: int) -> NDArray[np.int64]:
    match sizes:
        case ["constant", size]:
            return np.arange(count + 1) * int(size)
        case ["bytes", least, 1]:
            return _add_up(frozen(np.frombuffer(_ZSTD.decompress(next(pieces), count), np.uint8)), least)
    return offsets_of(_decode_numbers(sizes, pieces, np.dtype("<u8"), count).view(np.int64))


@kernel
def _add_up(sizes: Bytes, least: int) -> NDArray[np.int64]:
    """Widening the sizes for NumPy's sum would take a third of the time that it takes to decompress a text."""
    offsets, total = np.empty(len(sizes) + 1, np.int64), 0
    for at, size in enumerate(sizes):
        offsets[at] = total
        total += least + size
    offsets[len(sizes)] = total
    return offsets


def _encode_numbers(numbers: _Unsigned, pieces: list[pa.Buffer], *, stepped: bool = False) -> _Recipe:
    """A sample chooses the encoding. Each holds any numbers, as unsigned arithmetic wraps around."""
    sample = numbers[len(numbers) // 2 :][:_SAMPLE]
    least, greatest = int(numbers.min()), int(numbers.max())
    if least == greatest:
        return ["constant", least]
    width = -(-(greatest - least).bit_length() // 8)
    if width > 2 and 5 * np.count_nonzero(sample[1:] == sample[:-1]) > len(sample):
        starts = np.append(True, numbers[1:] != numbers[:-1])
        pieces.append(_ZSTD.compress(np.packbits(starts)))
        return ["runs", _encode_numbers(np.compress(starts, numbers), pieces, stepped=stepped)]
    if width > 1 and not stepped and (sample[1:] >= sample[:-1]).all():
        return ["steps", int(numbers[0]), _encode_numbers(np.diff(numbers), pieces, stepped=True)]
    if width == 8 and len(np.unique(sample >> 56)) > 128 and len(np.unique(sample)) > 0.95 * len(sample):
        pieces.append(pa.py_buffer(numbers))
        return ["plain"]
    rest = numbers - numbers.dtype.type(least) if least else numbers
    octets = rest.view(np.uint8).reshape(len(numbers), -1)
    pieces.extend(_ZSTD.compress(np.ascontiguousarray(octets[:, place])) for place in range(width))
    return ["bytes", least, width]


def _decode_numbers(recipe: _Recipe, pieces: Iterator[pa.Buffer], kind: np.dtype[Any], count: int) -> _Unsigned:
    match recipe:
        case ["constant", value]:
            return np.full(count, value, kind)
        case ["runs", values]:
            starts = np.unpackbits(np.frombuffer(_ZSTD.decompress(next(pieces), -(-count // 8)), np.uint8), count=count)
            runs = np.cumsum(starts, dtype=np.int64) - 1
            return _decode_numbers(values, pieces, kind, int(runs[-1]) + 1).take(runs)
        case ["steps", first, steps]:
            return np.cumsum(np.append(kind.type(first), _decode_numbers(steps, pieces, kind, count - 1)), dtype=kind)
        case ["plain"]:
            return np.frombuffer(next(pieces), kind).copy()  # In the file they are not aligned.
        case ["bytes", least, width]:
            planes = (np.frombuffer(_ZSTD.decompress(next(pieces), count), np.uint8) for _ in range(width))
            numbers = next(planes).astype(kind)
            for place, plane in enumerate(planes, 1):
                numbers.view(np.uint8)[place :: kind.itemsize] = plane
            if least:
                numbers += kind.type(least)
            return numbers
    raise ValueError(f"unknown encoding {recipe[0]!r}")
