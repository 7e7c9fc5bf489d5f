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

_fetched: LRUCache[tuple[str, str], bytes] = LRUCache(6 * MOST_BYTES, getsizeof=len)
_lock = threading.Lock()


def write(folder: str, contents: Mapping[str, bytes]) -> tuple[str, bytes, dict[str, tuple[int, int]]]:
    """Returns the pack's name, its content, and where in it each file starts and stops."""
    names = sorted(contents)
    pack = b"".join(contents[name] for name in names)
    pack_name = f"pack-{(digest := files.ContentHash(pack).hexdigest())}"
    files.write_bytes(url := f"{folder}/{pack_name}", pack)
    _keep(url, digest, pack)
    spans = pairwise(accumulate((len(contents[name]) for name in names), initial=0))
    return pack_name, pack, dict(zip(names, spans, strict=True))


def read(folder: str, name: str) -> bytes | None:
    """A pack's content, or None if it is damaged."""
    content, sound = fetch(f"{folder}/{name}", name.removeprefix("pack-"))
    return content if sound else None


def fetch(url: str, digest: str) -> tuple[bytes, bool]:
    """Any file's content, and whether it has this hash. If so it is kept, as several tasks read the same tables."""
    with _lock:
        content = _fetched.get((url, digest))
    if content is not None:
        return content, True
    if sound := files.ContentHash(content := files.read_bytes(url)).hexdigest() == digest:
        _keep(url, digest, content)
    return content, sound


def _keep(url: str, digest: str, content: bytes) -> None:
    if len(content) <= MOST_BYTES:
        with _lock:
            _fetched[url, digest] = content
