"""64-bit hashes of text that are the same on every machine, in every process and in every release.

Record keys and entity ids in users' stores derive from them: changing one is a change of store format.
"""

from functools import lru_cache

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Bytes, Hashes, Ints, frozen, inner_kernel, kernel

MISSING = np.uint64(0)
"""The hash of null or empty text, and of nothing else."""

_SEED = np.uint64(0x9E3779B97F4A7C15)


def buffers_of(text: pa.Array | pa.ChunkedArray) -> tuple[Ints, Bytes]:
    """The offsets and UTF-8 bytes of a text column, as kernels read them. Null becomes empty."""
    if text.type != pa.large_string():
        text = text.cast(pa.large_string())
    if isinstance(text, pa.ChunkedArray):
        text = text.chunk(0) if text.num_chunks == 1 else text.combine_chunks()
    if text.null_count:
        text = text.fill_null("")
    if not len(text):
        return frozen(np.zeros(1, np.int64)), frozen(np.zeros(0, np.uint8))
    _, offsets, data = text.buffers()
    return (
        frozen(np.frombuffer(offsets, np.int64, len(text) + 1, 8 * text.offset)),
        frozen(np.frombuffer(data or b"", np.uint8)),
    )


def is_ascii(text: pa.Array | pa.ChunkedArray) -> bool:
    """Whether every value is."""
    offsets, data = buffers_of(text)
    return bool(data[offsets[0] : offsets[-1]].max(initial=0) < 128)


def text_from(offsets: Ints, data: Bytes) -> pa.Array:
    """The text column that these buffers spell."""
    return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data))


def hash_text(text: pa.Array | pa.ChunkedArray) -> Hashes:
    """Hash each value of a text column.

    >>> [hex(value) for value in hash_text(pa.array(["", None]))]
    ['0x0', '0x0']
    """
    offsets, data = buffers_of(text)
    return hash_spans(data, offsets[:-1], offsets[1:])


def hash_spans(data: Bytes, starts: Ints, ends: Ints) -> Hashes:
    """Hash each `data[start:end]`."""
    data = frozen(data if len(data) > 8 else np.append(data, np.zeros(9, np.uint8)))
    return _hash_spans(octets_of(data), frozen(starts), frozen(ends))


def octets_of(data: Bytes) -> Hashes:
    """A view with the eight bytes from each byte on, as one number."""
    return np.ndarray(len(data) - 7, "<u8", data, strides=1)


@lru_cache(maxsize=1024)
def hash_one(text: str) -> np.uint64:
    """Hash one string, as `hash_text` would."""
    return np.uint64(hash_text(pa.array([text], pa.large_string()))[0])


def had_to_compile() -> bool:
    """Whether this process has hashed text, and did not find that kernel in numba's cache."""
    return bool(_hash_spans.stats.cache_misses)  # type: ignore[attr-defined]


def combine(first: Hashes, second: Hashes | np.uint64) -> Hashes:
    """Hash pairs of hashes, or of any unsigned numbers. Order matters, and the result is never `MISSING`."""
    return _combine(frozen(first), frozen(np.atleast_1d(second)))


def range_of(hashes: Hashes, count: int) -> Ints:
    """Cut the space of hashes into `count` equal ranges, in order, and say which each hash falls in."""
    return (((hashes >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32)).view(np.int64)


def ranges_meeting(number: int, count: int, other_count: int) -> range:
    """Those of `other_count` ranges of hashes that overlap one of `count` ranges.

    >>> ranges_meeting(1, 2, 4), ranges_meeting(1, 3, 2)
    (range(2, 4), range(0, 2))
    """
    return range(number * other_count // count, -(-(number + 1) * other_count // count))


@inner_kernel
def _mix(value: np.uint64) -> np.uint64:
    # The finaliser of SplitMix64 makes every bit usable, as range partitioning needs.
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return max(value ^ (value >> np.uint64(31)), np.uint64(1))


@kernel
def _hash_spans(octets_from: Hashes, starts: Ints, ends: Ints) -> Hashes:
    hashes, last = np.empty(len(starts), np.uint64), len(octets_from) - 1
    for span in range(len(starts)):
        at, end = starts[span], ends[span]
        state = np.uint64(end - at) * _SEED
        while at < end:
            within = min(at, last)
            octets = octets_from[np.uint64(within)] >> np.uint64(8 * (at - within))
            state = _mix(state ^ octets << np.uint64(8 * max(0, at + 8 - end)))
            at += 8
        hashes[span] = state
    return hashes


@kernel
def _combine(first: Hashes, second: Hashes) -> Hashes:
    combined = np.empty(len(first), np.uint64)
    step = 1 if len(second) > 1 else 0
    for at in range(len(first)):
        combined[at] = _mix(_mix(first[at] + _SEED) + second[at * step])
    return combined
