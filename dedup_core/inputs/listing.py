"""Find the files that a path, a folder or a glob stands for."""

import re
from pathlib import PurePath, PurePosixPath
from typing import Any

from dedup_core.base.errors import InputError
from dedup_core.inputs.input_file import InputFile, split_name
from dedup_core.storage import files
from dedup_core.storage.location import MARKER

_HIDDEN = re.compile(r"/([._]|~\$)")  # Such as .DS_Store, Spark's _temporary, and an open workbook's lock file.


def exists(location: str) -> bool:
    filesystem, path = files.locate(location)
    return bool(filesystem.exists(path))


def list_files(location: str, store: str) -> tuple[InputFile, ...]:
    """The files in order of name, fingerprinted. A folder or a glob never reaches into a store."""
    try:
        found = _search(location, store)
    except FileNotFoundError as error:
        raise InputError(f"{error.filename or location}: no such file; mend or remove the link to it") from None
    except PermissionError:
        raise InputError(f"{location}: permission denied; check its owner, or the credentials in use") from None
    return tuple(InputFile.at(url, listing) for url, listing in sorted(found.items()))


def _search(location: str, store: str) -> dict[str, dict[str, Any]]:
    filesystem, path = files.locate(location)
    url_of = str if files.local_path(location) else filesystem.unstrip_protocol
    if filesystem.exists(path):
        if (listing := filesystem.info(path))["type"] != "directory":
            return {url_of(path): listing}
        root = path
        found = {name: entry for name, entry in filesystem.find(path, detail=True).items() if split_name(name)[1]}
    elif wildcard := re.search(r"[*?[]", path):
        root = path[: wildcard.start()].rpartition("/")[0]
        found = filesystem.glob(path, detail=True)
    else:
        fix = "a sheet is named as in 'FOLDER/*.xlsx#SHEET'" if "#" in location else "check the path"
        raise InputError(f"{location}: no such file or folder; {fix}")
    found = {name: entry for name, entry in found.items() if not _HIDDEN.search(name, len(root))}
    # Earlier runs may have left other stores here.
    folders = {name[: len(root) + slash.end()] for name in found for slash in re.finditer("(?<=.)/", name[len(root) :])}
    stores = tuple(folder for folder in folders if filesystem.exists(folder + MARKER))
    found = {
        url_of(name): filesystem.info(name) if entry.get("islink") else entry
        for name, entry in found.items()
        if not name.startswith(stores)
    }
    found = {url: entry for url, entry in found.items() if entry["type"] == "file"}
    if not found:
        raise InputError(f"{location}: no CSV, TSV, Excel, JSON or Parquet files there; check the path")
    if (store_path := _real(store)) not in _real(url_of(root)).parents:
        found = {url: entry for url, entry in found.items() if not _real(url).is_relative_to(store_path)}
    if not found:
        raise InputError(f"{location}: all its files lie in the store {store}; give --out a folder of its own")
    return found


def _real(url: str) -> PurePath:
    path = files.local_path(url)
    return path.resolve() if path else PurePosixPath(url)
