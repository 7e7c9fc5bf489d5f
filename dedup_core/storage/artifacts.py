"""An artifact is the output of one stage: a folder of Arrow tables and JSON, and a manifest written last.

What it holds never changes. How that is stored does, when a later version makes most of it a copy: see `patches`.
"""

import io
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Ints, order_of
from dedup_core.base.errors import Damaged
from dedup_core.base.parallel import map_ahead
from dedup_core.base.take import take
from dedup_core.storage import files, integrity, packs, patches
from dedup_core.storage.integrity import MANIFEST
from dedup_core.storage.journal import Content
from dedup_core.storage.scratch import IN_MEMORY
from dedup_core.storage.shuffle_file import read_shuffle_file, write_shuffle_file
from dedup_core.storage.table_file import TableFile, write_table_file

_OFTEN_READ = ("read", "clean")
"""In memory, compressing these stages' tables would save nothing, as their text would be kept beside them."""
_SMALL_BYTES = 1 << 21
"""A remote file up to this size is fetched whole, which is quicker than a request for each piece."""
_SMALL_BYTES_FOR_COLUMNS = 1 << 24
"""Some columns take seven requests or more, and others of the same table are usually wanted next."""


@dataclass(frozen=True)
class Artifact[F = Any]:
    """A reference to a stage's output, whose facts are an `F`. It is cheap to pass between processes."""

    url: str
    scratch: str | None = field(default=None, compare=False, kw_only=True)
    """While the artifact is being built, the folder for its shuffles. It is deleted when the stage ends."""
    checked: set[str] | None = field(default=None, compare=False, kw_only=True, repr=False)
    """If it is a set, each file is checked against the manifest when it is first read, and is then named here."""

    @classmethod
    def named(cls, store: str, name: str) -> Self:
        """The artifact that has this `name` in a store."""
        return cls(f"{store}/artifacts/{name}")

    @property
    def name(self) -> str:
        """The stage and the hash that identify this artifact within its store, as `stage/hash`."""
        return "/".join(self.url.split("/")[-2:])

    @property
    def stage(self) -> str:
        return self.name.partition("/")[0]

    def beside(self, name: str) -> Artifact:
        """Another artifact of the same store, which is checked if this one is."""
        return Artifact(self.url.removesuffix(self.name) + name, checked=None if self.checked is None else set())

    @cached_property
    def manifest(self) -> Content:
        if (manifest := integrity.last_seen(self.url) or self._current_manifest()) is None:
            raise self._damaged(MANIFEST)
        return manifest

    @property
    def facts(self) -> F:
        facts: F = self.manifest["facts"]
        return facts

    @cached_property
    def base(self) -> Artifact:
        """The artifact on whose tables this one's are patches."""
        base = self.beside(self.manifest["base"]["name"])
        if base.manifest.get("content") != self.manifest["base"]["content"]:
            raise base._damaged(MANIFEST)
        return base

    def is_complete(self) -> bool:
        """Whether the manifest is there, and every file that it needs is as it was written."""
        return self._damage() is None

    def seems_complete(self) -> bool:
        """As `is_complete`, but a file on disk that has its size and is no newer than the manifest is not read."""
        return integrity.is_untouched(self.url) or self.is_complete()

    def require_complete(self) -> None:
        if damage := self._damage():
            raise damage

    def seal(self, facts: object, seconds: float) -> None:
        """Mark the artifact complete."""
        kept, content = IN_MEMORY.get(self.scratch), {"facts": facts, "seconds": round(seconds, 3)}
        if kept and files.is_remote(self.url):
            integrity.write_manifest(self.url, content, packed=kept.packed, loose=kept.loose)
        else:
            integrity.write_manifest(self.url, content)

    def write_once(self, name: str, content: bytes) -> None:
        """Write a file that differs from one build to the next. Racing builds keep the first, so their hashes agree."""
        if not self._packs(name, content):
            rebuilding = files.stamp(f"{self.url}/{MANIFEST}") and not self.is_complete()
            (files.write_bytes if rebuilding else files.create)(f"{self.url}/{name}", content)

    def write_bytes(self, name: str, content: bytes) -> None:
        if not self._packs(name, content):
            files.write_bytes(f"{self.url}/{name}", content)

    def read_bytes(self, name: str) -> bytes:
        content: bytes = self._despite_changes(lambda: self._open(name, whole=True).read())
        return content

    def write_json(self, name: str, content: Any) -> None:
        self.write_bytes(name, json.dumps(content, ensure_ascii=False).encode())

    def read_json(self, name: str) -> Any:
        return json.loads(self.read_bytes(name))

    def write(self, name: str, table: pa.Table) -> None:
        self.write_batches(name, table.schema, table.combine_chunks().to_batches())

    def write_batches(
        self, name: str, schema: pa.Schema, batches: Sequence[pa.RecordBatch], *, plain: bool = False
    ) -> None:
        in_memory = files.in_memory(self.url)
        plain = plain or (in_memory and self.stage in _OFTEN_READ)
        write_table_file(file := io.BytesIO(), schema, batches, plain=plain, keep_text=not in_memory)
        self.write_bytes(f"{name}.arrow", file.getvalue())

    def read(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        """A table, or some of its columns, which is much quicker."""

        def read() -> pa.Table:
            if self._layout.get("patched", {}).get(name):
                return patches.restore(self, name, columns)
            small = self._layout.get("files", {}).get(f"{name}.arrow", np.inf) <= _SMALL_BYTES_FOR_COLUMNS
            return self.table_file(name, whole=columns is None or small).read(columns)

        return self._despite_changes(read)

    def take(self, name: str, rows: Ints, columns: Sequence[str] | None = None) -> pa.Table:
        """Some rows of a table."""
        return self.read(name, columns).take(rows)

    def take_once(self, name: str, rows: Ints, columns: Sequence[str] | None = None) -> pa.Table:
        """As `take`, from a table that will not be read again. No more than a column is held, and none is kept."""

        def read() -> pa.Table:
            if self._layout.get("patched", {}).get(name):
                return patches.restore(self, name, columns).take(rows)
            return self.table_file(name, whole=columns is None and bool(len(rows))).take(rows, columns)

        return self._despite_changes(read)

    def schema(self, name: str) -> pa.Schema:
        """A table's columns and their types. Only a patch has to be read for them."""

        def read() -> pa.Schema:
            patched = self._layout.get("patched", {}).get(name)
            return (self.read(name) if patched else self.table_file(name, whole=False)).schema

        return self._despite_changes(read)

    def read_batch(self, name: str, number: int) -> pa.RecordBatch:
        """One record batch of a table, without fetching the others."""

        def read() -> pa.RecordBatch:
            if self._layout.get("patched", {}).get(name):  # Only a table of one batch is patched.
                return patches.restore(self, name, None).combine_chunks().to_batches()[number]
            return self.table_file(name, whole=False).batch(number)

        return self._despite_changes(read)

    def table_file(self, name: str, *, whole: bool) -> TableFile:
        """The file of a table, or of what a patch keeps of it."""
        stored = f"{name}.kept" if name in self._layout.get("patched", ()) else name
        return TableFile(self._open(f"{stored}.arrow", whole=whole))

    def tables(self) -> list[str]:
        """The names of a complete artifact's tables."""
        stored = (name for name in self.file_names() if name.endswith(".arrow") and not name.endswith(".own.arrow"))
        return [name.removesuffix(".arrow").removesuffix(".kept") for name in stored]

    def file_names(self) -> list[str]:
        """The names of a complete artifact's files, whether they are packed or not."""
        return sorted({*self.manifest["files"], *self.manifest.get("packed", ())} - {self.manifest.get("pack", "")})

    def scatter(
        self, name: str, sender: int, table: pa.Table, receivers: Ints, receiver_count: int, *, lasting: bool = False
    ) -> None:
        """The first half of a shuffle: address each row of `table` to a receiver, in one file per sender.

        A `lasting` shuffle is part of the artifact, for later stages to gather.
        """
        if receiver_count > 1 and (receivers[1:] < receivers[:-1]).any():
            table = take(table, order := order_of(receivers))
            offsets = np.searchsorted(receivers, np.arange(receiver_count + 1), sorter=order)
        else:
            offsets = np.searchsorted(receivers, np.arange(receiver_count + 1))
        name = f"{name}-{sender}"
        whole = pa.record_batch([_in_one_piece(values) for values in table.columns], schema=table.schema)
        batches = [whole[offsets[receiver] : offsets[receiver + 1]] for receiver in range(receiver_count)]
        if lasting or not self.scratch:
            self.write_batches(name, table.schema, batches)
        elif not ((in_memory := IN_MEMORY.get(self.scratch)) and in_memory.accepts(name, batches, whole.nbytes)):
            write_shuffle_file(f"{self.scratch}/{name}", batches)

    def gather(self, name: str, receiver: int, sender_count: int) -> pa.Table:
        """The second half of a shuffle: the rows addressed to one receiver, in the order that they were sent."""
        remote, in_memory = files.is_remote(self.url), IN_MEMORY.get(self.scratch)

        def fetch(sender: int) -> pa.RecordBatch:
            if not self.scratch:
                return self.read_batch(f"{name}-{sender}", receiver)
            if in_memory and (batches := in_memory.sent.get(f"{name}-{sender}")):
                return batches[receiver]
            return read_shuffle_file(f"{self.scratch}/{name}-{sender}", receiver)

        senders = range(sender_count)
        return pa.Table.from_batches(map_ahead(fetch, senders) if remote else map(fetch, senders))

    def _current_manifest(self) -> Content | None:
        return integrity.read_manifest(self.url)

    @property
    def _layout(self) -> Content:
        """The manifest, as far as it is needed: on disk, most files are simply where their names say."""
        needed = "manifest" in vars(self) or self.checked is not None or files.is_remote(self.url)
        return self.manifest if needed and not self.scratch else {}

    def _despite_changes[Outcome](self, read: Callable[[], Outcome]) -> Outcome:
        """Read again if a file was missed because the artifact is not stored as it was thought to be."""
        try:
            return read()
        except FileNotFoundError, Damaged:
            if self.scratch or (manifest := self._current_manifest()) is None:
                raise
        vars(self).pop("base", None)
        vars(self)["manifest"] = manifest
        return read()

    def _packs(self, name: str, content: bytes) -> bool:
        """Whether a file is held for the pack. If not, the caller must write it."""
        if not (kept := IN_MEMORY.get(self.scratch)):
            return False
        if not (packed := files.is_remote(self.url) and kept.packs(name, content)):
            kept.loose.add(name)
        return packed

    def _open(self, name: str, *, whole: bool) -> Any:
        if (kept := IN_MEMORY.get(self.scratch)) and name in kept.packed:
            return pa.BufferReader(kept.packed[name])
        if span := (layout := self._layout).get("packed", {}).get(name):
            if (pack := packs.read(self.url, layout["pack"])) is None:
                raise self._damaged(layout["pack"])
            return pa.BufferReader(pack[slice(*span)])  # A copy, so that Arrow's buffers are aligned.
        if self.checked is not None and name not in self.checked:
            if not integrity.is_sound(self.url, name, layout):
                raise self._damaged(name)
            self.checked.add(name)
        digest = layout.get("hashes", {}).get(name) if files.is_remote(self.url) else None
        if digest and (whole or layout["files"][name] <= _SMALL_BYTES):
            return pa.BufferReader(packs.fetch(f"{self.url}/{name}", digest)[0])
        return _open(f"{self.url}/{name}", whole=whole)

    def _damage(self) -> Damaged | None:
        artifact, wanted = self, None
        while True:
            manifest, name = integrity.examine(artifact.url)
            if name or (wanted and wanted != manifest.get("content")):
                return artifact._damaged(name or MANIFEST)
            if not (base := manifest.get("base")):
                return None
            artifact, wanted = self.beside(base["name"]), base["content"]

    def _damaged(self, name: str) -> Damaged:
        return Damaged(f"{self.url}/{name} was pruned or is damaged; `dedup run` makes the current version's again")


def _open(url: str, *, whole: bool) -> Any:
    filesystem, path = files.locate(url)
    if files.local_path(url):
        return pa.memory_map(path)
    if whole or files.in_memory(url):  # All who open a file in memory share one position in it.
        return pa.BufferReader(files.read_bytes(url))
    file = filesystem.open(path, cache_type="none")
    return pa.BufferReader(file.read()) if file.size <= _SMALL_BYTES else file


def _in_one_piece(values: pa.ChunkedArray) -> pa.Array:
    return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
