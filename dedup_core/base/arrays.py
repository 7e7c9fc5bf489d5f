"""Array types, and the few whole-array idioms that every stage uses."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

type Ints = NDArray[np.int64]
type Hashes = NDArray[np.uint64]
type Floats = NDArray[np.floating[Any]]
type Flags = NDArray[np.bool_]
type Bytes = NDArray[np.uint8]

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_FEWEST_FOR_KERNEL = 1 << 14
"""NumPy is as quick on fewer values, and a first run on a small table then has less to compile."""


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a loop with numba, cached on disk and free of the GIL.

    numba does not notice edits in other files, so kernels that call each other share a module.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


def inner_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that only other kernels call, and that makes no arrays. Python must not call it.

    Counting the references to its arguments would take several times as long as its work.
    """
    return cast(Function, numba.njit(_nrt=False, no_cpython_wrapper=True, **_OPTIONS)(function))


def column(table: pa.Table, name: str) -> NDArray[Any]:
    """A numeric column as a NumPy array. It may be read-only."""
    values: NDArray[Any] = table[name].to_numpy()
    return values


def with_columns(table: pa.Table, **columns: NDArray[Any] | pa.Array) -> pa.Table:
    """The table with these columns replaced or added."""
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns)


def frozen(array: NDArray[Any]) -> NDArray[Any]:
    """A read-only view. Arrow's arrays are read-only, and numba would compile a kernel again for writable ones."""
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view


def offsets_of(sizes: NDArray[Any]) -> Ints:
    """Where each run starts, and where the last ends, when runs of these sizes lie end to end.

    >>> offsets_of(np.array([2, 0, 3])).tolist()
    [0, 2, 2, 5]
    """
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def runs_of(grouped: NDArray[Any]) -> Ints:
    """The offsets of the runs of equal values.

    >>> runs_of(np.array([7, 7, 8, 9, 9])).tolist()
    [0, 2, 3, 5]
    """
    edges = np.ones(len(grouped) + 1, np.bool_)
    edges[1:-1] = grouped[1:] != grouped[:-1]
    return np.flatnonzero(edges)


def distinct(numbers: NDArray[Any]) -> NDArray[Any]:
    """As `np.unique`, whose hash table takes twenty times as long when most of the numbers differ.

    >>> distinct(np.array([9, 7, 9])).tolist()
    [7, 9]
    """
    ordered = np.sort(numbers, axis=None)
    return ordered[runs_of(ordered)[:-1]]


def owners_of(offsets: Ints) -> Ints:
    """For each element, the number of the run that holds it.

    >>> owners_of(np.array([0, 2, 2, 5])).tolist()
    [0, 0, 2, 2, 2]
    """
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def places_in(grouped: NDArray[Any]) -> Ints:
    """Each element's place, from 0, in its run of equal values.

    >>> places_in(np.array([4, 4, 7])).tolist()
    [0, 1, 0]
    """
    offsets = runs_of(grouped)
    return np.arange(len(grouped)) - offsets[owners_of(offsets)]


def run_holding(offsets: Ints, positions: Ints) -> Ints:
    """The number of the run that holds each position. Quickest when the runs are of about one size.

    >>> run_holding(np.array([0, 2, 2, 5]), np.array([4, 0, 2])).tolist()
    [2, 0, 2]
    """
    if len(positions) < _FEWEST_FOR_KERNEL or len(offsets) == 2:
        return np.searchsorted(offsets[1:-1], positions, side="right")
    return _run_holding(frozen(offsets), frozen(positions.astype(np.int64, copy=False)))


def spans(starts: NDArray[Any], sizes: NDArray[Any]) -> Ints:
    """Many ranges, end to end.

    >>> spans(np.array([10, 20]), np.array([2, 3])).tolist()
    [10, 11, 20, 21, 22]
    """
    offsets = offsets_of(sizes)
    positions: Ints = np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])
    return positions


def find(haystack: NDArray[Any], needles: NDArray[Any]) -> Ints:
    """Each needle's position in a sorted array, or -1.

    >>> find(np.array([2, 4, 6]), np.array([6, 3])).tolist()
    [2, -1]
    """
    if not len(haystack):
        return np.full(len(needles), -1)
    positions = np.minimum(np.searchsorted(haystack, needles), len(haystack) - 1)
    return np.where(haystack[positions] == needles, positions, -1)


def order_of(keys: NDArray[Any]) -> Ints:
    """A stable argsort of hashes or of whole numbers from zero up, several times faster than NumPy's.

    >>> order_of(np.array([5, 1, 5, 0])).tolist()
    [3, 1, 0, 2]
    """
    wide = keys.view(np.uint64) if keys.dtype == np.int64 else keys.astype(np.uint64, copy=False)
    if len(keys) < _FEWEST_FOR_KERNEL:
        return np.argsort(wide, kind="stable")
    largest, position_bits = int(wide.max()), len(keys).bit_length()
    if largest < min(2 * len(keys), 1 << 20):
        return _count_out(frozen(wide), largest)
    if largest.bit_length() + position_bits > 64:
        return sorted_by_hash(wide, np.arange(len(keys)))[1]
    # NumPy sorts plain integers with SIMD, so each key carries its position in its low bits.
    packed = wide << np.uint64(position_bits)
    packed |= np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    return (packed & np.uint64((1 << position_bits) - 1)).view(np.int64)


def sorted_by_hash(hashes: Hashes, values: NDArray[Any]) -> tuple[Hashes, NDArray[Any]]:
    """Stably sort hashes, with a 64-bit value for each.

    Taking by `order_of` misses the cache for every element. Here the values travel with their hashes.

    >>> [array.tolist() for array in sorted_by_hash(np.array([5, 1, 5], np.uint64), np.array([7, 8, 6]))]
    [[1, 5, 5], [8, 7, 6]]
    """
    if len(hashes) >= _FEWEST_FOR_KERNEL:
        ordered, carried, lowest = np.empty_like(hashes), np.empty(len(values), np.uint64), hashes.min()
        bits = (int(hashes.max() - lowest).bit_length(), len(hashes).bit_length())
        if _radix_sort(frozen(hashes), frozen(values.view(np.uint64)), ordered, carried, lowest, *bits):
            return ordered, carried.view(values.dtype)
    order = np.argsort(hashes, kind="stable")
    return hashes[order], values[order]


@kernel
def _radix_sort(
    hashes: Hashes, values: Hashes, ordered: Hashes, carried: Hashes, lowest: np.uint64, bits: int, count_bits: int
) -> bool:
    """Deal into piles that fit the cache, deal each into piles of about one, and finish by insertion.

    Gives up on hashes so unevenly spread that insertion would be slow.
    """
    first_bits = min(bits, max(1, count_bits - 14))
    second_bits = min(bits - first_bits, count_bits - first_bits + 1)
    start, moves_left = np.uint64(0), 64 * len(hashes)
    for end in _deal(hashes, values, ordered, carried, lowest, bits - first_bits, first_bits):
        pile, its_values = ordered[start:end], carried[start:end]
        _deal(pile.copy(), its_values.copy(), pile, its_values, lowest, bits - first_bits - second_bits, second_bits)
        for last in range(1, len(pile)):
            at, moving, value = last, pile[last], its_values[last]
            while at and pile[at - 1] > moving:
                pile[at], its_values[at] = pile[at - 1], its_values[at - 1]
                at -= 1
            pile[at], its_values[at] = moving, value
            moves_left -= last - at
            if moves_left < 0:
                return False
        start = end
    return True


@kernel
def _deal(
    hashes: Hashes, values: Hashes, ordered: Hashes, carried: Hashes, lowest: np.uint64, shift: int, bits: int
) -> Hashes:
    """A counting sort on some bits of the hashes. Returns where each pile ends."""
    places, mask = np.zeros((1 << bits) + 1, np.uint64), np.uint64((1 << bits) - 1)
    for key in hashes:
        places[((key - lowest) >> np.uint64(shift) & mask) + np.uint64(1)] += np.uint64(1)
    for at in range(1 << bits):
        places[at + 1] += places[at]
    for at, key in enumerate(hashes):
        pile = (key - lowest) >> np.uint64(shift) & mask
        ordered[places[pile]], carried[places[pile]] = key, values[at]
        places[pile] += np.uint64(1)
    return places[:-1]


@kernel
def _run_holding(offsets: Ints, positions: Ints) -> Ints:
    runs, last = np.empty(len(positions), np.int64), len(offsets) - 2
    per_position = (last + 1) / max(1, offsets[-1])
    for at, position in enumerate(positions):
        run = max(0, min(last, int(position * per_position)))
        while run > 0 and offsets[run] > position:
            run -= 1
        while run < last and offsets[run + 1] <= position:
            run += 1
        runs[at] = run
    return runs


@kernel
def _count_out(keys: Hashes, largest: int) -> Ints:
    places, order = np.zeros(largest + 2, np.int64), np.empty(len(keys), np.int64)
    for key in keys:
        places[key + np.uint64(1)] += 1
    for key in range(largest):
        places[key + 1] += places[key]
    for position, key in enumerate(keys):
        order[places[key]] = position
        places[key] += 1
    return order
