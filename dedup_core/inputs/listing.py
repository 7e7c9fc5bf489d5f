"""Find the files that a path, a folder or a glob stands for."""

import csv
import io
import re
from itertools import islice
from pathlib import PurePath, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote

from dedup_core.base.errors import InputError
from dedup_core.inputs.formats import split_name
from dedup_core.inputs.input_file import InputFile
from dedup_core.inputs.lake import refuse_table_formats
from dedup_core.storage import files
from dedup_core.storage.modes import MARKER

PART_NAME = re.compile(r"(^|[/_-])part[_-]?([mr]-)?\d[^/]*$|(?<!\d)00\d+(_\d+)?(\.\w+)?$|/\d{8}_\d{6}_[^/]*$")
"""How Spark, Hive, Redshift and Athena name the parts of one table."""

# Such as .DS_Store, Spark's _temporary, an open workbook's lock file, and the objects that stand for folders on S3.
_HIDDEN = re.compile(r"/([._]|~\$)|/$|_\$folder\$$")
_MAY_BE_TEXT = re.compile(r"(|\.(txt|text|dat|psv|c?\d+))(\.(gz|bz2|zst|xz))?|\.zip", re.IGNORECASE)
_DESCRIPTION = re.compile(r"(manifest|metadata|schema|datapackage)(\.json)?$", re.IGNORECASE)
_ATHENA_MANIFEST = re.compile(r"/[0-9a-f-]{36}-manifest\.csv$")
_PARTITION = re.compile(r"/([^/=]+)=([^/]*)(?=/)")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_EMPTY_ARCHIVE_BYTES = 256
_NAMES_IN_A_NOTE = 5


class Listing(NamedTuple):
    files: tuple[InputFile, ...]
    notes: tuple[str, ...] = ()


def list_files(location: str, store: str) -> Listing:
    """The files in order of name, fingerprinted. A folder or a glob never reaches into a store."""
    filesystem, path = files.locate(location)
    try:
        if filesystem.exists(path) and not filesystem.isdir(path):
            return Listing((InputFile.at(_url(location, path)),))
        return _list_many(location, filesystem.exists(path), store)
    except FileNotFoundError as error:
        raise InputError(f"{error.filename or location}: no such file; mend or remove the link to it") from None
    except PermissionError:
        raise InputError(f"{location}: permission denied; check its owner, or the credentials in use") from None


def _list_many(location: str, is_folder: bool, store: str) -> Listing:
    root, found = _search(location, is_folder, store)
    tables, passed_over = [], []
    for url, entry in sorted(found.items()):
        name = url.removeprefix(root)
        suffixes = re.search(r"(\.\w+)?(\.(gz|bz2|zst|xz))?$", name, re.IGNORECASE)
        unnamed = is_folder and not split_name(name)[1]
        if unnamed and not (suffixes and _MAY_BE_TEXT.fullmatch(suffixes[0])):
            passed_over.append(name[1:])
        elif _is_empty(file := InputFile.at(url, entry)):
            continue
        elif (len(found) > 1 and _describes_others(file)) or (unnamed and not _is_a_table(file)):
            passed_over.append(name[1:])
        else:
            tables.append(file.model_copy(update={"partition": _partition(name)}))
    listed = ", ".join(passed_over[:_NAMES_IN_A_NOTE]) + ", …" * (len(passed_over) > _NAMES_IN_A_NOTE)
    if not tables:
        seen = f", only {listed}" if listed else " that hold anything" if found else ""
        raise InputError(f"{location}: no CSV, Excel, JSON, Parquet or reference files there{seen}; check the path")
    return Listing(tuple(tables), (f"files that are no tables were not read: {listed}",) if listed else ())


def _search(location: str, is_folder: bool, store: str) -> tuple[str, dict[str, dict[str, Any]]]:
    """The folder that holds all the files, and each one's details by its URL."""
    filesystem, path = files.locate(location)
    if is_folder:
        root, found = path, filesystem.find(path, detail=True)
    elif wildcard := re.search(r"[*?[]", path):
        root, found = path[: wildcard.start()].rpartition("/")[0], filesystem.glob(path, detail=True)
    else:
        fix = "a sheet is named as in 'FOLDER/*.xlsx#SHEET'" if "#" in location else "check the path"
        raise InputError(f"{location}: no such file or folder; {fix}")
    found = {name: entry for name, entry in found.items() if not _HIDDEN.search(name, len(root))}
    folders = {name[: len(root) + slash.end()] for name in found for slash in re.finditer("(?<=.)/", name[len(root) :])}
    refuse_table_formats(_url(location, root), [_url(location, folder) for folder in folders])
    # Earlier runs may have left other stores here.
    stores = tuple(folder for folder in folders if filesystem.exists(folder + MARKER))
    found = {
        _url(location, name): filesystem.info(name) if entry.get("islink") else entry
        for name, entry in found.items()
        if not name.startswith(stores)
    }
    root, found = _url(location, root), {url: entry for url, entry in found.items() if entry["type"] == "file"}
    if found and (store_path := _real(store)) not in _real(root).parents:
        found = {url: entry for url, entry in found.items() if not _real(url).is_relative_to(store_path)}
        if not found:
            raise InputError(f"{location}: all its files lie in the store {store}; give --out a folder of its own")
    return root, found


def _is_empty(file: InputFile) -> bool:
    """A warehouse writes a part for each of its workers, even for one that had no rows."""
    return not file.size or bool(file.compression and file.size < _EMPTY_ARCHIVE_BYTES and not file.head())


def _describes_others(file: InputFile) -> bool:
    if _DESCRIPTION.search(file.url) and file.format in ("json", "jsonl"):
        return not file.head().lstrip().startswith(b"[")
    return bool(_ATHENA_MANIFEST.search(file.url))


def _is_a_table(file: InputFile) -> bool:
    """Whether a file that states no format holds rows, where a README holds prose."""
    if file.format != "csv" or PART_NAME.search(file.url):
        return True
    text = file.head().replace(b"\0", b"").decode("latin-1")
    for delimiter in ",;\t|\x01":
        rows = filter(None, csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
        widths = [len(row) for row in islice(rows, 20)]
        if widths and (usual := max(widths, key=widths.count)) > 1 and 3 * widths.count(usual) > 2 * len(widths):
            return len(widths) > 1 or delimiter in "\t|\x01"
    return False


def _partition(name: str) -> dict[str, str | None]:
    pairs = _PARTITION.findall(name)
    return {unquote(column): None if value == _NULL_PARTITION else unquote(value) for column, value in pairs}


def _url(location: str, path: str) -> str:
    return path if files.local_path(location) else str(files.locate(location)[0].unstrip_protocol(path))


def _real(url: str) -> PurePath:
    path = files.local_path(url)
    return path.resolve() if path else PurePosixPath(url)
