"""Keep the files at the top of a store equal to its current version.

Each file has a receipt under `exports/`, written before the file is, by which our files are told from edited ones and
from those that we never wrote.
"""

import io
from collections.abc import Callable
from functools import cache, partial
from typing import Any, BinaryIO

from pydantic import BaseModel, ValidationError

from dedup_core.base.errors import InputError
from dedup_core.base.parallel import map_ahead
from dedup_core.config.output import ENTRY_FORMATS
from dedup_core.publish import tables
from dedup_core.publish.writers import write_table
from dedup_core.storage import files
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import MOVES, REPORT, TABULATE
from dedup_core.storage.location import open_store
from dedup_core.store import moves
from dedup_core.store.report_page import REPORT_FILE, report_page
from dedup_core.store.spot_checks import read_spot_check
from dedup_core.store.versions import Version, read_version, version_numbers

BEHIND_FILE = "FILES-ARE-OUT-OF-DATE.txt"


class _Receipt(BaseModel):
    contents: dict[str, str] = {}
    """The hashes that the file may have, each with the name of the artifact that it came from."""
    stamp: str | None = None
    """The file's stamp, once it is in place and so has only one."""


class _Overtaken(Exception):
    """A newer version, or another writer, came while a file was being written."""


class _Hashing(io.RawIOBase):
    """Hashes what passes through it to a file."""

    def __init__(self, file: BinaryIO) -> None:
        self.file, self.hash = file, files.ContentHash()

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.file.tell()

    def write(self, content: Any) -> int:
        self.hash.update(content)
        return self.file.write(content)


def export(store: str, report_of: Callable[[Version], bytes] = report_page) -> list[str]:
    """Write the files that are missing, stale or edited, and return the URLs to which edited ones were moved.

    A delta version has no stored report, so it needs a `report_of` that makes one.
    """
    store = open_store(store)
    moved = []
    with files.locked(f"{store}/exports"):
        while True:
            version = read_version(store)
            origins = exported_files(version)
            # Receipts are listed last: another run's file is then never seen without its receipt.
            stamps = files.stamps(store, [*origins, BEHIND_FILE])
            present = [name for name in origins if name in stamps]
            ours = [name.removesuffix(".json") for name in files.names_in(f"{store}/exports") if name.endswith(".json")]
            if strangers := [name for name in present if name not in ours]:
                raise InputError(f"{store}/{strangers[0]}: dedup did not write this file; move it away and run again")
            content = partial(_write, version=version, check=cache(Artifact.require_complete), report_of=report_of)
            # A delta version's report is mostly Python's work, which goes well beside Arrow's.
            first = sorted(origins.items(), key=lambda item: item[0] != REPORT_FILE)
            writes = [partial(_export_file, *item, version, stamps.get(item[0]), content) for item in first]
            outcomes = list(map_ahead(files.despite_conflicts, writes))
            moved += [url for _, url in outcomes if url]
            if all(done for done, _ in outcomes) and _is_current(version):
                for name in set(ours) - set(origins):
                    _withdraw(store, name)
                if BEHIND_FILE in stamps:
                    files.remove_file(f"{store}/{BEHIND_FILE}")
                return moved


def leave_behind(store: str) -> bool:
    """In place of `export`: say among the files that they are not the current version's. Returns whether that is so."""
    with files.locked(f"{store}/exports"):
        if behind := not is_exported(version := read_version(store)):
            notice = (
                f"The files in this folder are not those of the current version, which is {version.number}.\n"
                "`dedup export` writes them, and removes this note.\n"
            )
            files.write_bytes(f"{store}/{BEHIND_FILE}", notice.encode())
    return behind


def exported_files(version: Version) -> dict[str, Artifact]:
    """The names of a version's files at the top of the store, and the artifact that each comes from."""
    tabulated = version.artifact(TABULATE)
    made: dict[str, Artifact] = dict.fromkeys(tables.names(tabulated), tabulated)
    made |= {MOVES: version.artifact(MOVES)} if version.key_of(MOVES) else {}
    origins = {f"{name}.{tabulated.facts['format']}": origin for name, origin in made.items()}
    origins |= {f"golden.{format}": tabulated} if (format := tabulated.facts.get("entries")) else {}
    if version.key_of(REPORT) or version.base:
        origins[REPORT_FILE] = version.artifact(REPORT) if version.key_of(REPORT) else tabulated
    return origins


def is_exported(version: Version) -> bool:
    """Whether each of a version's files was put in place. It may have been edited since."""

    def was_written(item: tuple[str, Artifact]) -> bool:
        try:
            receipt = _Receipt.model_validate_json(files.read_bytes(_receipt_url(version.store, item[0])))
        except FileNotFoundError, ValidationError:
            return False
        return bool(receipt.stamp) and any(made.startswith(item[1].name) for made in receipt.contents.values())

    return all(map_ahead(was_written, exported_files(version).items()))


def _made_from(name: str, origin: Artifact, version: Version) -> str:
    """What a receipt calls a file's origin. The report names its version, so no two versions share that file."""
    if name != REPORT_FILE:
        return origin.name
    return " ".join([f"{origin.name} of version {version.number}", *read_spot_check(version).sentences()])


def _export_file(
    name: str, origin: Artifact, version: Version, seen: str | None, write: Callable[[BinaryIO, str, Artifact], str]
) -> tuple[bool, str | None]:
    """Whether the file is now this version's, and where an edited one went. `seen` is its stamp."""
    url, moved = f"{version.store}/{name}", None
    digest, made_from = _recognise(version.store, name, seen)
    if made_from == (wanted := _made_from(name, origin, version)):
        return True, None
    _remove_drafts(version.store, name)
    try:
        with files.replacing_unless_changed(url, seen) as file:
            written = write(file, name, origin)
            # The file was stamped before this check, so a newer version's export fails one or the other.
            # S3 checks the stamp itself, as it takes the file.
            if not _is_current(version) or (not files.is_remote(url) and files.stamp(url) != seen):
                raise _Overtaken
            if digest and not made_from:
                moved = _set_aside(version.store, name, digest)
            former = {digest: made_from} if digest and made_from else {}
            _save(version.store, name, _Receipt(contents=former | {written: wanted}))
    except _Overtaken:
        return False, None
    except OSError as error:
        if files.stamp(url) != seen:
            return False, moved
        if isinstance(error, PermissionError) and seen and files.local_path(url):
            raise InputError(
                f"version {version.number} is published, but {url} cannot be replaced; "
                "close it if it is open in Excel, or check its permissions, and run again"
            ) from None
        raise
    if (stamp := files.stamp(url)) and _is_current(version):
        _save(version.store, name, _Receipt(contents={written: wanted}, stamp=stamp))
    return True, moved


def _write(
    file: BinaryIO,
    name: str,
    origin: Artifact,
    version: Version,
    check: Callable[[Artifact], None],
    report_of: Callable[[Version], bytes],
) -> str:
    """Write a file's content, and return its hash."""
    check(origin)
    hashing = _Hashing(file)
    with io.BufferedWriter(hashing, 1 << 16) as buffered:
        if name == REPORT_FILE:
            buffered.write(report_of(version))
        elif name.partition(".")[2] in ENTRY_FORMATS:
            buffered.writelines(tables.entry_file(origin))
        else:
            table, _, format = name.partition(".")
            read = tables.workbook_parts if format == "xlsx" else tables.parts
            parts = moves.parts(origin) if table == MOVES else read(origin, table)
            write_table(buffered, parts, format, spreadsheet_safe=table in tables.FOR_SPREADSHEETS)
    return hashing.hash.hexdigest()


def _recognise(store: str, name: str, stamp: str | None) -> tuple[str | None, str | None]:
    """A file's hash, if it exists, and the artifact that it came from, unless it was edited."""
    if stamp is None:
        return None, None
    try:
        receipt = _Receipt.model_validate_json(files.read_bytes(_receipt_url(store, name)))
    except ValidationError:  # A power cut may have emptied it. The file then counts as edited, and so is kept.
        receipt = _Receipt()
    if receipt.stamp == stamp:
        return next(iter(receipt.contents.items()))
    digest = files.digest(f"{store}/{name}")
    return digest, receipt.contents.get(digest)


def _set_aside(store: str, name: str, digest: str) -> str:
    """Copy an edited file to a name of its own. A copy leaves readers no moment without the file."""
    stem, _, suffix = name.partition(".")
    aside = f"{store}/{stem}.edited-{digest[:8]}.{suffix}"
    while files.stamp(aside):  # The user may have gone on working in an earlier copy.
        aside = f"{aside.removesuffix(f'.{suffix}')}-again.{suffix}"
    files.copy(f"{store}/{name}", aside)
    return aside


def _withdraw(store: str, name: str) -> None:
    """Remove a file that the current version does not have, as after a change of format. An edited one stays."""
    if _recognise(store, name, files.stamp(f"{store}/{name}"))[1]:
        files.remove(f"{store}/{name}")
        files.remove(_receipt_url(store, name))


def _remove_drafts(store: str, name: str) -> None:
    """Remove what a killed export left on disk. The lock says that no other is writing."""
    if folder := files.local_path(store):
        for draft in folder.glob(f".{name}.{'[0-9a-f]' * 32}.tmp"):
            draft.unlink()


def _is_current(version: Version) -> bool:
    return version_numbers(version.store)[-1] == version.number


def _save(store: str, name: str, receipt: _Receipt) -> None:
    files.write_bytes(_receipt_url(store, name), receipt.model_dump_json().encode())


def _receipt_url(store: str, name: str) -> str:
    return f"{store}/exports/{name}.json"
