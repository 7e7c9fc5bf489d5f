"""What the user gave as input."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa
from fsspec import available_protocols
from pydantic import BaseModel, ConfigDict

from dedup_core.base.errors import InputError
from dedup_core.inputs.batch import blaming
from dedup_core.inputs.formats import REFERENCE_FORMATS, Format, split_name
from dedup_core.inputs.input_file import InputFile
from dedup_core.inputs.lake import is_delta, read_delta
from dedup_core.inputs.listing import list_files
from dedup_core.inputs.snapshots import snapshot, tables_of

LONE_SOURCE = "records"

_NAMED = re.compile(r"(\w[\w .-]*)=(.+)", re.DOTALL)
_URL = re.compile(r"([\w+:-]{2,}?)://")
_HADOOP_S3 = re.compile(r"^s3[an]://")
_PASSWORD = re.compile(r"(?<!^[A-Za-z]):.*@|\b(password|pwd) *=", re.IGNORECASE | re.DOTALL)
_FILE_URL = re.compile(r"(file|memory)://|s3://[\w.-]+(/|$)(?!.*Signature=)")


class Source(BaseModel):
    """One input as it was when the run began. It is plain JSON, and holds no credential."""

    model_config = ConfigDict(frozen=True)

    name: str
    location: str
    """Where it came from, for messages."""
    files: tuple[InputFile, ...]
    sheet: str | None = None
    """The sheet, if the INPUT names one as `FILE#SHEET`."""
    notes: tuple[str, ...] = ()
    """What was settled in finding its files."""

    @property
    def format(self) -> Format:
        """The format of its files. If they differ, one that can hold them all."""
        formats = {file.format for file in self.files}
        return formats.pop() if len(formats) == 1 else "ris" if formats <= set(REFERENCE_FORMATS) else "parquet"

    @property
    def is_delimited(self) -> bool:
        return all(file.format in ("csv", "tsv") for file in self.files)

    @property
    def content(self) -> list[object]:
        """What decides its rows and notes. The names of its files do not."""
        return [*((file.format, file.compression, file.fingerprint, file.partition) for file in self.files), self.notes]


def find_sources(inputs: Sequence[str], *, store: str) -> tuple[Source, ...]:
    """Name and fingerprint each INPUT: a file, folder, glob or URL, optionally as `NAME=INPUT`.

    A database table has no fingerprint short of its rows, so it is copied into the store here.
    """
    if not inputs:
        raise InputError("no input; give a file, a folder, a glob or a URL")
    specified = [_split(text) for text in without_passwords(inputs)]
    names = [name or (LONE_SOURCE if len(inputs) == 1 else _stem(location)) for name, location in specified]
    [(name, uses)] = Counter(names).most_common(1)
    if uses > 1:
        raise InputError(f"{uses} inputs would be called {name!r}; name each as NAME=INPUT")
    return tuple(_source(name, location, store) for name, (_, location) in zip(names, specified, strict=True))


def find_changes(inputs: Sequence[str], names: Sequence[str], *, store: str) -> tuple[Source, ...]:
    """As `find_sources`, for INPUTs that each belong to one of the named sources. Several may belong to one."""
    specified = [_split(text) for text in without_passwords(inputs)]
    chosen = [name or (names[0] if len(names) == 1 else _stem(location)) for name, location in specified]
    if unknown := [name for name in chosen if name not in names]:
        raise InputError(f"the store has no source {unknown[0]!r}; write NAME=INPUT, with one of {', '.join(names)}")
    return tuple(_source(name, location, store) for name, (_, location) in zip(chosen, specified, strict=True))


def frame_source(name: str, frame: Any, *, store: str) -> Source:
    """A pandas or Dask frame as a source. The frame is copied into the store, and left as it is."""
    return _snapshot_source(name, f"frame {name!r}", tables_of(frame), "frame", store)


def without_passwords(inputs: Sequence[str]) -> list[str]:
    """The INPUTs, safe to show or to pass as parameters. In this process they still open their databases."""
    public = []
    for text in inputs:
        name, location = _split(text)
        location = _HADOOP_S3.sub("s3://", location)
        if _is_database(location):
            from dedup_core.inputs.database import public_location

            location = public_location(location)
        elif _URL.match(location) and not _FILE_URL.match(location):
            raise InputError(
                "an input URL must be s3://BUCKET/PATH, with its keys in the usual AWS settings, or a database; "
                "download anything else first"
            )
        elif not _URL.match(location) and _may_hold_a_password(text, location):
            raise InputError(
                "an input is no file, and is not shown as it may hold a password; "
                "a database URL has the form postgresql://USER@HOST/DATABASE#TABLE"
            )
        public.append(f"{name}={location}" if name else location)
    return public


def _may_hold_a_password(text: str, location: str) -> bool:
    """Whether an INPUT could be a mistyped URL, or a driver's own connection string."""
    return bool(_PASSWORD.search(location) or re.match("(?i)(password|pwd) *=", text)) and not os.path.lexists(location)


def _is_database(location: str) -> bool:
    return bool((url := _URL.match(location)) and url[1].lower() not in available_protocols())


def _split(text: str) -> tuple[str | None, str]:
    """A path such as `day=5/part.csv` is a path if it exists."""
    if (match := _NAMED.fullmatch(text)) and ("://" in text or not os.path.lexists(text)):
        return match[1], match[2]
    return None, text


def _stem(location: str) -> str:
    """The name of the table or sheet, or else of the last part of the path that has no wildcard."""
    if _is_database(location):
        from dedup_core.inputs.database import is_query

        stem = "" if is_query(location) else location.partition("#")[2].rpartition(".")[2]
    else:
        path, sheet = _split_sheet(location)
        parts = [part for part in re.split(r"[/\\]", path) if part.strip(".") and not re.search(r"[*?]", part)]
        stem = sheet or (split_name(parts[-1])[0] if parts else "")
    if not stem:
        raise InputError(f"{location}: among several inputs this one needs a name; give it as NAME=INPUT")
    return stem.replace(":", "_")  # A colon parts the source from the id in SOURCE:ID.


def _split_sheet(location: str) -> tuple[str, str | None]:
    match = re.fullmatch(r"(.+?\.\w+)#([^/\\]+)", location)
    return (match[1], match[2]) if match and split_name(match[1])[1] == "xlsx" else (location, None)


def _source(name: str, location: str, store: str) -> Source:
    if _is_database(location):
        from dedup_core.inputs.database import read_tables

        return _snapshot_source(name, location, read_tables(location), "database", store)
    path, sheet = _split_sheet(location)
    if is_delta(path):
        return _snapshot_source(name, location, read_delta(path), "delta", store)
    files, notes = list_files(path, store)
    return Source(name=name, location=location, files=files, sheet=sheet, notes=notes)


def _snapshot_source(name: str, location: str, tables: Iterable[pa.Table], format: Format, store: str) -> Source:
    with blaming(location):
        return Source(name=name, location=location, files=snapshot(tables, format, store))
