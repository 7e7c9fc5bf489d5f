"""Take rows from large tables. Arrow does it a value at a time, and so waits out every cache miss."""

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Bytes, Hashes, Ints, frozen, kernel, order_of
from dedup_core.base.hashing import buffers_of, octets_of, text_from
from dedup_core.base.parallel import each_column

_FEWEST_ROWS = 4096
_STRIDE = 32
"""So many bytes are copied whatever a value's length, which leaves the processor no branch to guess."""


def take(table: pa.Table, positions: Ints) -> pa.Table:
    """As `table.take(positions)`."""
    if len(positions) < _FEWEST_ROWS or not table.num_columns:
        return table.take(positions)
    columns = each_column(lambda values: take_values(values, positions), table.columns, len(positions))
    return pa.Table.from_arrays(columns, schema=table.schema)


def take_values(values: pa.Array | pa.ChunkedArray, positions: Ints) -> pa.Array | pa.ChunkedArray:
    """As `values.take(positions)`. An array gives an array."""
    if len(positions) >= _FEWEST_ROWS and not values.null_count:
        if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
            return pa.array(values.to_numpy().take(positions))
        if values.type == pa.large_string():
            offsets, data = buffers_of(values)
            return text_between(data, offsets[:-1].take(positions), offsets[1:].take(positions))
    return values.take(positions)


def take_either(table: pa.Table, others: pa.Table, positions: Ints) -> pa.Table:
    """Rows of two tables of one schema, where `~n` is row `n` of the others. It is quickest if they come in runs.

    >>> take_either(pa.table({"x": ["a", "b"]}), pa.table({"x": ["c"]}), np.array([0, ~0, 1]))["x"].to_pylist()
    ['a', 'c', 'b']
    """
    is_other = positions < 0
    if len(positions) < _FEWEST_ROWS:
        both = pa.concat_tables([table.take(positions[~is_other]), others.take(~positions[is_other])])
        return both.take(order_of(order_of(is_other.astype(np.int64))))
    joined = np.where(is_other, len(table) + ~positions, positions)

    def take_column(number: int) -> pa.Array | pa.ChunkedArray:
        ours, theirs = table[number], others[number]
        if ours.type == pa.large_string() and not (ours.null_count or theirs.null_count):
            return text_from(*_copy_runs(*buffers_of(ours), *buffers_of(theirs), frozen(positions)))
        return take_values(pa.chunked_array([*ours.chunks, *theirs.chunks], ours.type), joined)

    return pa.Table.from_arrays(each_column(take_column, range(table.num_columns), len(positions)), schema=table.schema)


def text_between(data: Bytes, starts: Ints, ends: Ints) -> pa.Array:
    """The text column whose values are `data[start:end]`.

    >>> text_between(np.frombuffer(b"main st", np.uint8), np.array([5, 0]), np.array([7, 4])).to_pylist()
    ['st', 'main']
    """
    data = frozen(data if len(data) > _STRIDE else np.append(data, np.zeros(_STRIDE + 1, np.uint8)))
    size = int(ends.sum() - starts.sum())
    letters = np.empty(size + _STRIDE, np.uint8)
    offsets = _copy(data, octets_of(data), frozen(starts), frozen(ends), letters, octets_of(letters))
    return text_from(offsets, letters[:size])


@kernel
def _copy(data: Bytes, octets: Hashes, starts: Ints, ends: Ints, letters: Bytes, out: Hashes) -> Ints:
    """What is copied beyond a value's end, the next one writes over."""
    offsets, size = np.empty(len(starts) + 1, np.int64), 0
    for value in range(len(starts)):
        source, target = starts[value], size
        offsets[value] = size
        size += ends[value] - source
        while source + _STRIDE <= len(data):
            for step in range(0, _STRIDE, 8):
                out[np.uint64(target + step)] = octets[np.uint64(source + step)]
            source, target = source + _STRIDE, target + _STRIDE
            if target >= size:
                break
        for at in range(size - target):
            letters[target + at] = data[source + at]
    offsets[len(starts)] = size
    return offsets


@kernel
def _copy_runs(
    offsets: Ints, data: Bytes, other_offsets: Ints, other_data: Bytes, positions: Ints
) -> tuple[Ints, Bytes]:
    ends = np.zeros(len(positions) + 1, np.int64)
    for at, row in enumerate(positions):
        size = offsets[row + 1] - offsets[row] if row >= 0 else other_offsets[~row + 1] - other_offsets[~row]
        ends[at + 1] = ends[at] + size
    letters, first = np.empty(ends[-1], np.uint8), 0
    for stop in range(1, len(positions) + 1):
        if stop == len(positions) or positions[first] < 0 or positions[stop] != positions[stop - 1] + 1:
            row, target = positions[first], letters[ends[first] : ends[stop]]
            source = data[offsets[row] :] if row >= 0 else other_data[other_offsets[~row] :]
            for at in range(len(target)):
                target[at] = source[at]
            first = stop
    return ends, letters
