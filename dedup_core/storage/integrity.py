"""An artifact's manifest lists the size and the hash of each file, by which damage is noticed."""

from functools import lru_cache
from typing import Any

from dedup_core.base.parallel import fan_out
from dedup_core.storage import files
from dedup_core.storage.journal import Content, read_signed, sign

MANIFEST = "manifest.json"


def write_manifest(folder: str, content: Content) -> None:
    found = _listing(folder)
    # Memory does not decay. Elsewhere the files are read back, by the cluster's workers if there are any.
    hashed = {} if files.in_memory(folder) else found
    hashes = fan_out(_hash, [(f"{folder}/{name}", files.stamp_of(details)) for name, details in hashed.items()])
    listed = {
        "files": {name: details["size"] for name, details in found.items()},
        "hashes": dict(zip(hashed, hashes, strict=True)),
        "tags": {name: details["ETag"] for name, details in found.items() if "ETag" in details},
    }
    files.write_bytes(f"{folder}/{MANIFEST}", sign(content | listed))


def read_manifest(folder: str) -> Content | None:
    """The manifest, unless it is missing or damaged."""
    manifest = read_signed(f"{folder}/{MANIFEST}")
    return manifest if manifest and "files" in manifest else None


def first_damaged(folder: str) -> str | None:
    """The name of a file that is missing or altered, if there is one."""
    if (manifest := read_manifest(folder)) is None:
        return MANIFEST
    found = _listing(folder)
    return next((name for name in manifest["files"] if not _matches(folder, name, found.get(name), manifest)), None)


def is_sound(folder: str, name: str, manifest: Content) -> bool:
    """Whether one file is as it was written. Of a file that was never written, nothing can be wrong."""
    filesystem, path = files.locate(f"{folder}/{name}")
    try:
        return name not in manifest["files"] or _matches(folder, name, filesystem.info(path), manifest)
    except FileNotFoundError:
        return False


def _matches(folder: str, name: str, details: dict[str, Any] | None, manifest: Content) -> bool:
    if details is None or details["size"] != manifest["files"][name]:
        return False
    stamp, expected = files.stamp_of(details), manifest.get("hashes", {}).get(name)  # The first release has none.
    # S3's own tag saves a download, until the store is copied elsewhere.
    return not expected or stamp == manifest["tags"].get(name) or _hash((f"{folder}/{name}", stamp)) == expected


@lru_cache(maxsize=1 << 14)
def _hash(stamped: tuple[str, str]) -> str:
    """A process hashes a file once, unless its stamp changes."""
    return files.digest(stamped[0])


def _listing(folder: str) -> dict[str, dict[str, Any]]:
    filesystem, path = files.locate(folder)
    found = {name.rsplit("/", 1)[-1]: details for name, details in sorted(filesystem.find(path, detail=True).items())}
    return {name: details for name, details in found.items() if name != MANIFEST and not name.startswith(".")}
