"""The one door to storage: local folders, `s3://` and `memory://` through fsspec."""

import io
import os
import shutil
import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, BinaryIO

import locket
from fsspec import AbstractFileSystem
from fsspec.core import split_protocol, url_to_fs
from fsspec.implementations.local import LocalFileSystem
from fsspec.implementations.memory import MemoryFileSystem
from xxhash import xxh3_128

from dedup_core.storage import modes

ContentHash = xxh3_128
"""Tells whether a file has changed, at several times the speed of SHA-256."""

_S3_OPTIONS = {
    "use_listings_cache": False,  # Cached listings hide other writers' changes.
    "config_kwargs": {"retries": {"mode": "standard", "max_attempts": 10}},  # Rides out a refusal of 10 s or more.
}
_DELETIONS_AT_ONCE = 10
_PAUSES_AFTER_CONFLICTS = (0.1, 0.2, 0.5, 1, 2, 5)
_MEMORY_LOCK = threading.RLock()
_DISK = LocalFileSystem()


def locate(url: str) -> tuple[AbstractFileSystem, str]:
    """The file system that holds `url`, and the path within it. Credentials come from the environment alone."""
    if url.startswith("/"):  # A run locates a thousand files, and fsspec's parsing took a twelfth of a small one.
        return _DISK, _DISK._strip_protocol(url)
    protocol, _ = split_protocol(url)
    filesystem, path = url_to_fs(url, **(_S3_OPTIONS if protocol == "s3" else {}))
    return filesystem, path


def local_path(url: str) -> Path | None:
    """The path of `url` if it lies on this machine's disk."""
    filesystem, path = locate(url)
    return Path(path) if isinstance(filesystem, LocalFileSystem) else None


def read_bytes(url: str, start: int | None = None, end: int | None = None) -> bytes:
    """The content of a file, or a range of it."""
    filesystem, path = locate(url)
    # With its default concurrency, s3fs would first ask for the file's size.
    options = {"max_concurrency": 1} if is_remote(url) else {}
    content: bytes = filesystem.cat_file(path, start=start, end=end, **options)
    return content


def digest(url: str, size: int | None = None) -> str:
    """A hash of a file's content, by `ContentHash`. Knowing its `size` saves a request."""
    filesystem, path = locate(url)
    content = ContentHash()
    with filesystem.open(path, size=size) as file:
        while block := file.read(1 << 20):
            content.update(block)
    return content.hexdigest()


def in_memory(url: str) -> bool:
    """Whether `url` lies in this process's memory."""
    return isinstance(locate(url)[0], MemoryFileSystem)


def is_remote(url: str) -> bool:
    """Whether each read of `url` is a request to a server."""
    return not isinstance(locate(url)[0], LocalFileSystem | MemoryFileSystem)


def names_in(url: str) -> list[str]:
    """The sorted names in a folder, without hidden ones. A folder that does not exist is empty."""
    return list(_entries(url))


def names_under(url: str) -> set[str]:
    """The names of the files in a folder and in all of its folders, without their paths."""
    filesystem, path = locate(url)
    with suppress(FileNotFoundError):
        paths = [one["name"] for one in _list_on_s3(filesystem, path)] if is_remote(url) else filesystem.find(path)
        return {found.rpartition("/")[2] for found in paths}
    return set()


def listing(url: str) -> dict[str, dict[str, Any]]:
    """The `details` of the files that `names_in` names."""
    return {name: found for name, found in _entries(url).items() if found["type"] != "directory"}


def details(url: str) -> dict[str, Any] | None:
    """A file's `size` and what else its `stamp` is made of, or None if there is no such file."""
    filesystem, path = locate(url)
    try:
        if is_remote(url):  # Where there is no file, `info` would go on to look for a folder.
            bucket, _, key = path.partition("/")
            head = filesystem.call_s3("head_object", Bucket=bucket, Key=key)
            return {"size": head["ContentLength"], "ETag": head.get("ETag")}
        found: dict[str, Any] = filesystem.info(path)
    except FileNotFoundError:
        return None
    return found


def stamp(url: str) -> str | None:
    """A token that changes when a file is written, or None if there is no such file."""
    return stamp_of(found) if (found := details(url)) else None


def stamps(folder: str, names: Collection[str]) -> dict[str, str]:
    """The stamps of those of these files that are in a folder. On S3 that is one request."""
    listed = listing(folder) if is_remote(folder) else {name: details(f"{folder}/{name}") or {} for name in names}
    return {name: stamp_of(listed[name]) for name in names if listed.get(name)}


def stamp_of(details: dict[str, Any]) -> str:
    """The `stamp` of a file, from what a listing says of it."""
    return details.get("ETag") or " ".join(str(details.get(key)) for key in ("size", "ino", "created", "mtime"))


def remove_file(url: str) -> None:
    """Delete a file, if it is there."""
    filesystem, path = locate(url)
    with suppress(FileNotFoundError):
        filesystem.rm_file(path)


def remove(url: str) -> None:
    """Delete a file or a folder, if it is there."""
    filesystem, path = locate(url)
    with suppress(FileNotFoundError):
        if local_path(url):
            filesystem.rm(path, recursive=True)
        elif in_memory(url):
            for found in filesystem.find(path):  # Here `rm` would read the name as a glob.
                filesystem.rm_file(found)
        else:  # On S3 it would also keep quiet about keys that it failed to delete.
            with ThreadPoolExecutor(_DELETIONS_AT_ONCE) as pool:
                within = [f"{path.partition('/')[0]}/{found['name']}" for found in _list_on_s3(filesystem, path)]
                list(pool.map(filesystem.rm_file, within or [path]))


@contextmanager
def replacing(url: str) -> Iterator[BinaryIO]:
    """Write a file that appears whole or not at all, in place of any that is there."""
    filesystem, path = locate(url)
    if target := local_path(url):
        modes.make_folder(target.parent)
        draft = target.with_name(f".{target.name}.{uuid.uuid4().hex}.tmp")
        try:
            with modes.new_file(draft, target) as file:
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    elif in_memory(url):
        buffer = io.BytesIO()
        yield buffer
        filesystem.pipe_file(path, buffer.getvalue())
    else:
        with _uploading(url) as upload:
            yield upload


def write_bytes(url: str, content: bytes) -> None:
    """Write a small file, as `replacing` does."""
    with replacing(url) as file:
        file.write(content)


def copy(url: str, to: str) -> None:
    """Copy a file within one file system, for the same readers."""
    filesystem, path = locate(url)
    if target := local_path(to):
        with Path(path).open("rb") as source, modes.new_file(target, Path(path)) as file:
            shutil.copyfileobj(source, file)
    else:
        filesystem.cp_file(path, locate(to)[1])


def replacing_unless_changed(url: str, seen: str | None) -> AbstractContextManager[BinaryIO]:
    """As `replacing`, for writers that take turns by `locked`.

    S3 has no locks, so there the write fails with an `OSError` unless the file's `stamp` is still `seen`.
    """
    if not is_remote(url):
        return replacing(url)
    # Ceph's gateway takes a tag's quotes for part of it, and then never finds a match.
    return _uploading(url, IfMatch=seen.strip('"')) if seen else _uploading(url, IfNoneMatch="*")


def create(url: str, content: bytes) -> bool:
    """Write a small file unless it exists, and say whether it now holds `content`. Of racing writers, one wins."""
    return despite_conflicts(lambda: _create(url, content))


def despite_conflicts[Outcome](write: Callable[[], Outcome]) -> Outcome:
    """Start a conditional write again while S3 answers that it met another request, as Amazon asks."""
    for pause in _PAUSES_AFTER_CONFLICTS:
        try:
            return write()
        except OSError as error:
            if "ConditionalRequestConflict" not in str(error.__cause__):
                raise
        time.sleep(pause)
    return write()


def locked(folder: str) -> AbstractContextManager[object]:
    """Keep other writers of a folder waiting, except on S3. The lock ends with the process that holds it."""
    if path := local_path(folder):
        modes.make_folder(path)
        with suppress(FileExistsError):
            modes.new_file(path / ".lock", path / ".lock").close()
        lock: AbstractContextManager[object] = locket.lock_file(str(path / ".lock"))
        return lock
    return _MEMORY_LOCK if in_memory(folder) else nullcontext()


def _entries(url: str) -> dict[str, dict[str, Any]]:
    filesystem, path = locate(url)
    try:
        listed = (
            list(_list_on_s3(filesystem, path, Delimiter="/")) if is_remote(url) else filesystem.ls(path, detail=True)
        )
    except FileNotFoundError:
        return {}
    named = {found["name"].rstrip("/").rsplit("/", 1)[-1]: found for found in listed}
    return {name: named[name] for name in sorted(named) if not name.startswith(".")}


def _list_on_s3(filesystem: Any, path: str, **options: str) -> Iterator[dict[str, Any]]:
    """One request for each thousand names. For an empty folder `ls` would make three."""
    bucket, _, prefix = f"{path}/".partition("/")
    while True:
        page = filesystem.call_s3("list_objects_v2", Bucket=bucket, Prefix=prefix, **options)
        yield from ({"name": folder["Prefix"], "type": "directory"} for folder in page.get("CommonPrefixes", ()))
        for file in (file for file in page.get("Contents", ()) if file["Key"] != prefix):
            yield {"name": file["Key"], "type": "file", "size": file["Size"], "ETag": file.get("ETag")}
        if not page.get("IsTruncated"):
            return
        options["ContinuationToken"] = page["NextContinuationToken"]


def _create(url: str, content: bytes) -> bool:
    try:
        with locked(url.rpartition("/")[0]):
            if stamp(url) is None:
                with replacing_unless_changed(url, None) as file:
                    file.write(content)
                    if local_path(url):
                        file.flush()
                        os.fsync(file.fileno())
                return True
    except OSError:
        if stamp(url) is None:
            raise
    return read_bytes(url) == content  # A request that was sent again may have lost to itself.


@contextmanager
def _uploading(url: str, **condition: str) -> Iterator[BinaryIO]:
    from botocore.handlers import add_expect_header

    filesystem, path = locate(url)
    # No timeout covers the wait for "100 Continue", so a server that fell silent would hold the upload for good.
    filesystem.s3.meta.events.unregister("before-call.s3", add_expect_header)
    upload = filesystem.open(path, "wb", **condition)
    try:
        yield upload
        upload.close()
    except BaseException:
        upload.closed = True  # Else collecting it would publish what was written so far.
        upload.discard()
        raise
