"""A pack is the small files of an artifact, end to end, so that S3 is asked once for all of them.

It is named by its content. Racing builds therefore never write over each other's, and a copy in memory is never stale.
"""

import threading
from collections.abc import Mapping
from itertools import accumulate, pairwise

from cachetools import LRUCache

from dedup_core.storage import files

MOST_FILE_BYTES = 8 << 20
MOST_BYTES = 32 << 20

_fetched: LRUCache[str, bytes] = LRUCache(6 * MOST_BYTES, getsizeof=len)
_lock = threading.Lock()


def write(folder: str, contents: Mapping[str, bytes]) -> tuple[str, bytes, dict[str, tuple[int, int]]]:
    """Returns the pack's name, its content, and where in it each file starts and stops."""
    names = sorted(contents)
    pack = b"".join(contents[name] for name in names)
    files.write_bytes(f"{folder}/{_name_of(pack)}", pack)
    with _lock:
        _fetched[f"{folder}/{_name_of(pack)}"] = pack
    spans = pairwise(accumulate((len(contents[name]) for name in names), initial=0))
    return _name_of(pack), pack, dict(zip(names, spans, strict=True))


def read(folder: str, name: str) -> bytes | None:
    """A pack's content, or None if it is damaged."""
    with _lock:
        pack = _fetched.get(url := f"{folder}/{name}")
    if pack is not None:
        return pack
    if _name_of(content := files.read_bytes(url)) != name:
        return None
    with _lock:
        _fetched[url] = content
    return content


def _name_of(pack: bytes) -> str:
    return f"pack-{files.ContentHash(pack).hexdigest()}"
