"""An artifact's manifest lists the size and the hash of each file, by which damage is noticed.

It also says which files lie within a pack, and which tables are patches on another artifact's.
"""

import hashlib
import json
import re
import threading
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from cachetools import LRUCache

from dedup_core.base.parallel import fan_out
from dedup_core.storage import files, packs
from dedup_core.storage.journal import Content, sign, unsign

MANIFEST = "manifest.json"

_NOT_OF_A_BUILD = re.compile(r"pack-[0-9a-f]+|.+\.(kept|own)\.arrow")
_seen: LRUCache[str, tuple[str, Content]] = LRUCache(1024)
"""The remote manifests that this process last wrote or read, with the tag that S3 gives such content."""
_lock = threading.Lock()


def write_manifest(
    folder: str, content: Content, *, packed: Mapping[str, bytes] = {}, loose: Collection[str] | None = None
) -> Content:
    """Write the pack of some files, and then the manifest. It lists the `loose` files, by default all in the folder."""
    found = files.listing(folder) if loose is None or loose else {}
    names = [name for name in found if name != MANIFEST and not _NOT_OF_A_BUILD.fullmatch(name)]
    found = {name: found[name] for name in sorted(names if loose is None else loose) if name not in packed}
    # Memory does not decay. Elsewhere the files are read back, by the cluster's workers if there are any.
    hashed = {} if files.in_memory(folder) else found
    digests = fan_out(_hash, [_stamped(folder, name, details) for name, details in hashed.items()])
    sizes, hashes = {name: details["size"] for name, details in found.items()}, dict(zip(hashed, digests, strict=True))
    tags = {name: details["ETag"] for name, details in found.items() if "ETag" in details}
    every_hash = hashes | {name: files.ContentHash(own).hexdigest() for name, own in packed.items()}
    manifest = {"content": files.ContentHash(json.dumps(sorted(every_hash.items())).encode()).hexdigest()} | content
    if packed:
        name, pack, spans = packs.write(folder, packed)
        sizes[name], hashes[name], tags[name] = len(pack), files.ContentHash(pack).hexdigest(), _tag(pack)
        manifest |= {"pack": name, "packed": spans}
    signed = sign(manifest | {"files": sizes, "hashes": hashes, "tags": tags})
    files.write_bytes(f"{folder}/{MANIFEST}", signed)
    return _remember(folder, signed) or {}


def read_manifest(folder: str) -> Content | None:
    """The manifest, unless it is missing or damaged."""
    try:
        return _remember(folder, files.read_bytes(f"{folder}/{MANIFEST}"))
    except FileNotFoundError:
        return _remember(folder, b"")


def last_seen(folder: str) -> Content | None:
    """A remote manifest, without a request. The artifact may since have been deleted, or stored in another way."""
    with _lock:
        return _seen.get(folder, ("", None))[1]


def examine(folder: str) -> tuple[Content, str | None]:
    """The manifest, and the name of a file that is missing or altered, if there is one."""
    found = files.listing(folder)
    with _lock:
        tag, manifest = _seen.get(folder, ("", None))
    if MANIFEST not in found or found[MANIFEST].get("ETag") != tag:
        manifest = read_manifest(folder) if MANIFEST in found else _remember(folder, b"")
    if manifest is None:
        return {}, MANIFEST
    damaged = next((name for name in manifest["files"] if not _matches(folder, name, found.get(name), manifest)), None)
    # Another process may have stored the artifact anew since the listing.
    return examine(folder) if damaged and files.listing(folder) != found else (manifest, damaged)


def is_untouched(folder: str) -> bool:
    """Whether a whole artifact on disk has not been written to since its manifest was. Decay is not noticed."""
    if not files.local_path(folder) or not (manifest := read_manifest(folder)) or "base" in manifest:
        return False
    found = files.listing(folder)
    sealed = found.get(MANIFEST, {}).get("mtime", 0)
    sizes = {name: details["size"] for name, details in found.items() if details["mtime"] <= sealed}
    return bool(manifest["files"].items() <= sizes.items())


def is_sound(folder: str, name: str, manifest: Content) -> bool:
    """Whether one file is as it was written. Of a file that was never written, nothing can be wrong."""
    return name not in manifest["files"] or _matches(folder, name, files.details(f"{folder}/{name}"), manifest)


def _remember(folder: str, signed: bytes) -> Content | None:
    manifest = unsign(signed)
    manifest = manifest if manifest and "files" in manifest else None
    with _lock:
        _seen.pop(folder, None)
        if manifest and files.is_remote(folder):
            _seen[folder] = _tag(signed), manifest
    return manifest


def _tag(content: bytes) -> str:
    """The tag that S3 usually gives a file. Where it gives another, the file is read to be checked."""
    return f'"{hashlib.md5(content, usedforsecurity=False).hexdigest()}"'


def _matches(folder: str, name: str, details: dict[str, Any] | None, manifest: Content) -> bool:
    if details is None or details["size"] != manifest["files"][name]:
        return False
    file = _stamped(folder, name, details)
    expected = manifest.get("hashes", {}).get(name)  # The first release has none.
    try:  # S3's own tag saves a download, until the store is copied elsewhere.
        return not expected or file.stamp == manifest["tags"].get(name) or _hash(file) == expected
    except FileNotFoundError:
        return False


class _Stamped(NamedTuple):
    url: str
    stamp: str
    size: int


def _stamped(folder: str, name: str, details: dict[str, Any]) -> _Stamped:
    return _Stamped(f"{folder}/{name}", files.stamp_of(details), details["size"])


@lru_cache(maxsize=1 << 14)
def _hash(file: _Stamped) -> str:
    """A process hashes a file once, unless its stamp changes."""
    return files.digest(file.url, file.size)
