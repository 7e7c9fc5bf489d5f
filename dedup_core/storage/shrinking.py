"""Store a complete artifact in less space, or whole again. Readers see the same tables before, during and after.

New files are written under new names, then the manifest is replaced, and only then are the former files deleted.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Hashes, Ints, offsets_of
from dedup_core.base.hashing import MISSING, combine, hash_text
from dedup_core.base.parallel import fan_out
from dedup_core.storage import files, integrity, patches
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.compression import bits_of, is_number
from dedup_core.storage.journal import Content
from dedup_core.storage.scratch import IN_MEMORY, scratch_folder
from dedup_core.storage.table_file import LEAST_COMPRESSED_BYTES

_POSITIONS = ("row", "input_row")
"""Columns that shift whenever a record is added or removed before theirs."""
_MARGIN = 0.25
"""How far a table's rows are sought beyond its own place in the base, as a share of its size."""


class _Stored(NamedTuple):
    name: str
    schema: pa.Schema
    rows: int
    is_compressed: bool
    batches: int


def shrink(artifact: Artifact, base: Artifact | None) -> None:
    """Store the tables that `base` mostly has too as patches on it, and compress those that the first release wrote.

    Both must be complete, and the base must not be patched.
    """
    if "base" in artifact.manifest:
        _remove_leftovers(artifact, artifact.manifest)  # Those of a process that was killed.
        return
    own = _describe(artifact)
    others = _describe(base) if base and "content" in base.manifest else []
    row_hashes = lru_cache(8)(lambda number: _row_hashes(base.read(others[number].name) if base else None))
    earlier = artifact.manifest.get("patched", {})
    plans = [(table, _neighbours(table, own, others)) for table in own if table.name not in earlier]
    with _rewriting(artifact) as (out, layout):
        outcomes = fan_out(lambda plan: _shrink_table(artifact, out, plan[0], plan[1], row_hashes), plans)
        done = {plan[0].name: columns for plan, columns in zip(plans, outcomes, strict=True) if columns is not None}
        layout["patched"] = earlier | done
        if base and any(done.values()):
            layout["base"] = {"name": base.name, "content": base.manifest["content"]}
            layout["base"]["tables"] = [table.name for table in others]


def make_whole(artifact: Artifact) -> None:
    """Store a complete artifact so that it needs no other."""
    if "base" in artifact.manifest:
        patched = artifact.manifest["patched"]
        with _rewriting(artifact) as (out, layout):
            fan_out(lambda name: out.write(name, artifact.read(name)), filter(patched.get, patched))
            layout["patched"] = {name: columns for name, columns in patched.items() if not columns}


@contextmanager
def _rewriting(artifact: Artifact) -> Iterator[tuple[Artifact, Content]]:
    """Yields where to write the tables that are stored anew, and the manifest's keys that say how."""
    former = artifact.manifest
    layout: Content = {}
    with scratch_folder(artifact.url.removesuffix(f"/artifacts/{artifact.name}")) as scratch:
        out, written = Artifact(artifact.url, scratch=scratch), IN_MEMORY[scratch]
        yield out, layout
        manifest = former
        if tables := set(map(_table_in, (*written.loose, *written.packed))):
            for name in (name for name in artifact.file_names() if _table_in(name) not in tables):
                if name in former.get("packed", ()):
                    out.write_bytes(name, artifact.read_bytes(name))
                else:
                    written.loose.add(name)
            content = {key: former[key] for key in ("facts", "seconds", "content") if key in former} | layout
            manifest = integrity.write_manifest(artifact.url, content, packed=written.packed, loose=written.loose)
    _remove_leftovers(artifact, manifest)


def _remove_leftovers(artifact: Artifact, manifest: Content) -> None:
    """Delete the files that the manifest does not list."""
    for name in files.listing(artifact.url).keys() - {integrity.MANIFEST, *manifest["files"]}:
        files.remove_file(f"{artifact.url}/{name}")


def _table_in(file_name: str) -> str:
    return re.sub(r"(\.kept|\.own)?\.arrow$", "", file_name)


def _describe(artifact: Artifact) -> list[_Stored]:
    """The tables in the order of the numbers in their names."""

    def describe(name: str) -> _Stored:
        file = artifact.table_file(name, whole=False)
        return _Stored(name, file.schema, file.rows, file.is_compressed, file.batch_count)

    names = sorted(artifact.tables(), key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(12), name))
    return fan_out(describe, names)


def _neighbours(table: _Stored, own: list[_Stored], others: list[_Stored]) -> list[int]:
    """The base's tables that may hold this one's rows: those with its columns, at about the same place among them."""
    if table.batches != 1 or not any(kind in (pa.large_string(), pa.uint64()) for kind in table.schema.types):
        return []  # Without text or hashes it holds the numbers of rows or nodes, which all shift.
    family = [one for one in own if one.schema == table.schema]
    numbers = np.flatnonzero([one.schema == table.schema for one in others])
    edges = offsets_of(np.array([one.rows for one in family], np.int64))
    theirs = offsets_of(np.array([others[number].rows for number in numbers], np.int64))
    start, stop = edges[family.index(table) :][:2] + _MARGIN * table.rows * np.array([-1, 1])
    scale = theirs[-1] / max(1, edges[-1])
    near = (theirs[1:] > np.maximum(start * scale, theirs[:-1])) & (theirs[:-1] < stop * scale)
    return list(map(int, numbers[near]))


def _shrink_table(
    artifact: Artifact, out: Artifact, stored: _Stored, neighbours: list[int], row_hashes: Callable[[int], Hashes]
) -> list[str] | None:
    """Returns the table's columns if it is now a patch, none if it was only compressed, and None if it was left."""
    if stored.is_compressed and not neighbours:
        return None
    batches = artifact.table_file(stored.name, whole=True).batches()
    table = pa.Table.from_batches(batches, stored.schema)
    if table.nbytes < LEAST_COMPRESSED_BYTES:
        return None
    if neighbours and len(set(table.column_names)) == table.num_columns and not table.schema.metadata:
        addresses = _addresses(_row_hashes(table), {number: row_hashes(number) for number in neighbours})
        if 2 * np.count_nonzero(addresses >= 0) > len(table):
            for suffix, piece in zip(("kept", "own"), patches.split(table, _shared(table), addresses), strict=True):
                out.write(f"{stored.name}.{suffix}", piece)
            return list(table.column_names)
    if stored.is_compressed:
        return None
    out.write_batches(f"{stored.name}.kept", stored.schema, batches)
    return []


def _shared(table: pa.Table) -> list[str]:
    """The columns that a patch takes from its base. The schema alone decides, so all in a chain of bases agree."""
    kinds = zip(table.column_names, table.schema.types, strict=True)
    return [name for name, kind in kinds if kind == pa.large_string() or (is_number(kind) and name not in _POSITIONS)]


def _row_hashes(table: pa.Table) -> Hashes:
    hashes = np.zeros(len(table), np.uint64)
    for name in _shared(table):
        values = table[name].chunk(0) if table[name].num_chunks == 1 else table[name].combine_chunks()
        cells = hash_text(values) if values.type == pa.large_string() else bits_of(values).astype(np.uint64)
        if values.null_count:
            filled = np.asarray(pc.is_valid(values))
            cells = np.where(filled, cells, combine(hashes, MISSING))
        hashes = combine(hashes, cells)
    return hashes


def _addresses(hashes: Hashes, bases: dict[int, Hashes]) -> Ints:
    """The address of an equal row for each row, or -1.

    A row is sought together with the one before it. So of several equal rows it finds the one that goes on a run, and
    runs are what makes addresses small.
    """
    theirs = np.concatenate(list(bases.values()))
    addresses = np.concatenate([patches.address(number, np.arange(len(own))) for number, own in bases.items()])
    sought, known = (combine(some, np.roll(some, 1)) for some in (hashes, theirs))
    found = pc.index_in(sought, pa.array(known)).fill_null(-1).to_numpy()
    before_next = np.append(found[1:], -1) - 1  # For the first row of a run.
    found = np.where((found < 0) & (before_next >= 0), before_next, found)
    return np.where((found >= 0) & (theirs[found] == hashes), addresses[found], -1)
