"""What one sender of a shuffle leaves in the scratch folder: a batch for every receiver.

Every receiver reads from every sender, so on S3 the requests would outweigh the bytes. The file starts with the places
of its batches, so that one takes a single request; and small batches are fetched with their neighbours, which this
process is likely to be asked for next.
"""

import threading
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from cachetools import LRUCache, cached

from dedup_core.base.arrays import Ints, offsets_of
from dedup_core.storage import files

_HEAD_BYTES = 1 << 16
_STRETCH_BYTES = 1 << 21
"""The small batches that start within one stretch of a file are fetched together."""
_MOST_BYTES_KEPT = 1 << 27


def write_shuffle_file(url: str, batches: Sequence[pa.RecordBatch]) -> None:
    streams = list(map(_stream_of, batches))
    places = 8 * (len(streams) + 1) + offsets_of(np.array([stream.size for stream in streams]))
    with files.replacing(url) as file:
        for piece in (places.astype("<i8").tobytes(), *streams):
            file.write(piece)


def read_shuffle_file(url: str, receiver: int) -> pa.RecordBatch:
    start, stop = (places := _places(url))[receiver : receiver + 2].tolist()
    if path := files.local_path(url):
        content = pa.memory_map(str(path)).read_buffer()[start:stop]
    elif stop <= _HEAD_BYTES:
        content = _fetch_and_keep(url, 0, _HEAD_BYTES)[start:stop]
    elif 4 * (stop - start) > _STRETCH_BYTES:
        content = files.read_bytes(url, start, stop)
    else:
        together = np.flatnonzero(places[:-1] // _STRETCH_BYTES == start // _STRETCH_BYTES)
        first, last = places[[together[0], together[-1] + 1]].tolist()
        content = _fetch_and_keep(url, first, last)[start - first : stop - first]
    return pa.ipc.open_stream(content).read_next_batch()


def _stream_of(batch: pa.RecordBatch) -> pa.Buffer:
    with pa.ipc.new_stream(sink := pa.BufferOutputStream(), batch.schema) as writer:
        writer.write_batch(batch)
    return sink.getvalue()


@cached(LRUCache(4096), lock=threading.Lock())
def _places(url: str) -> Ints:
    """Where each batch starts, and the last ends. The first place is also the length of this list in bytes."""
    head = _fetch_and_keep(url, 0, _HEAD_BYTES)
    size = int.from_bytes(head[:8], "little")
    return np.frombuffer(head[:size] if size <= len(head) else files.read_bytes(url, 0, size), "<i8")


@cached(LRUCache(_MOST_BYTES_KEPT, getsizeof=len), lock=threading.Lock())
def _fetch_and_keep(url: str, start: int, stop: int) -> bytes:
    """A scratch folder has a name of its own, and a task that runs again writes the same, so nothing kept is stale."""
    return files.read_bytes(url, start, stop)
