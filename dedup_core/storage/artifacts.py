"""An artifact is the immutable output of one stage: a folder of Arrow tables and JSON, and a manifest written last."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Ints, offsets_of, order_of
from dedup_core.base.errors import Damaged
from dedup_core.base.parallel import map_ahead
from dedup_core.storage import files, integrity
from dedup_core.storage.integrity import MANIFEST
from dedup_core.storage.scratch import IN_MEMORY

_SMALL_BYTES = 1 << 18
"""A remote file up to this size is fetched whole, which is quicker than a request for each piece."""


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

    @property
    def lasting(self) -> Artifact[F]:
        """The same artifact, for a shuffle that later stages gather."""
        return Artifact(self.url)

    @cached_property
    def manifest(self) -> dict[str, Any]:
        if (manifest := integrity.read_manifest(self.url)) is None:
            raise self._damaged(MANIFEST)
        return manifest

    @property
    def facts(self) -> F:
        facts: F = self.manifest["facts"]
        return facts

    def is_complete(self) -> bool:
        """Whether the manifest is there, and every file that it lists is as it was written."""
        return integrity.first_damaged(self.url) is None

    def require_complete(self) -> None:
        if name := integrity.first_damaged(self.url):
            raise self._damaged(name)

    def seal(self, facts: object, seconds: float) -> None:
        """Mark the artifact complete."""
        integrity.write_manifest(self.url, {"facts": facts, "seconds": round(seconds, 3)})

    def write_once(self, name: str, content: bytes) -> None:
        """Write a file that differs from one build to the next. Racing builds keep the first, so their hashes agree."""
        rebuilding = files.stamp(f"{self.url}/{MANIFEST}") and not self.is_complete()
        (files.write_bytes if rebuilding else files.create)(f"{self.url}/{name}", content)

    def write_json(self, name: str, content: Any) -> None:
        files.write_bytes(f"{self.url}/{name}", json.dumps(content, ensure_ascii=False).encode())

    def read_json(self, name: str) -> Any:
        return json.loads(files.read_bytes(self._url_to_read(name)))

    def write(self, name: str, table: pa.Table, batch_rows: int | None = None) -> None:
        self._write_batches(name, table.schema, table.combine_chunks().to_batches(batch_rows))

    def read(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        """A table, or some of its columns. On local disk it is mapped, so rows that are not used cost nothing."""
        url = self._url_to_read(f"{name}.arrow")
        with _open(url, whole=columns is None) as source:
            reader = pa.ipc.open_file(source)
            if columns and files.is_remote(url):
                wanted = pa.ipc.IpcReadOptions(included_fields=list(map(reader.schema.get_field_index, columns)))
                reader = pa.ipc.open_file(source, options=wanted)
            table = reader.read_all()
        return table if columns is None else table.select(columns)

    def scatter(self, name: str, sender: int, table: pa.Table, receivers: Ints, receiver_count: int) -> None:
        """The first half of a shuffle: address each row of `table` to a receiver, in one file per sender."""
        if receiver_count > 1 and (np.diff(receivers) < 0).any():
            table = table.take(order_of(receivers))
        offsets = offsets_of(np.bincount(receivers, minlength=receiver_count))
        whole = pa.record_batch([_in_one_piece(values) for values in table.columns], schema=table.schema)
        batches = [whole[offsets[receiver] : offsets[receiver + 1]] for receiver in range(receiver_count)]
        if not (
            (in_memory := IN_MEMORY.get(self.scratch)) and in_memory.accepts(f"{name}-{sender}", batches, whole.nbytes)
        ):
            self._shuffles._write_batches(f"{name}-{sender}", table.schema, batches)

    def gather(self, name: str, receiver: int, sender_count: int) -> pa.Table:
        """The second half of a shuffle: the rows addressed to one receiver, in the order that they were sent."""
        remote, in_memory = files.is_remote(self.url), IN_MEMORY.get(self.scratch)

        def fetch(sender: int) -> pa.RecordBatch:
            if in_memory and (batches := in_memory.sent.get(f"{name}-{sender}")):
                return batches[receiver]
            if remote and self.scratch:
                return _kept_open(f"{self.scratch}/{name}-{sender}.arrow").get_batch(receiver)
            return self._shuffles.read_batch(f"{name}-{sender}", receiver)

        senders = range(sender_count)
        return pa.Table.from_batches(map_ahead(fetch, senders) if remote else map(fetch, senders))

    def read_batch(self, name: str, number: int) -> pa.RecordBatch:
        """One record batch of a table, without fetching the others."""
        with _open(self._url_to_read(f"{name}.arrow"), whole=False) as source:
            return pa.ipc.open_file(source).get_batch(number)

    @property
    def _shuffles(self) -> Artifact:
        return Artifact(self.scratch) if self.scratch else self

    def _write_batches(self, name: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
        with files.replacing(f"{self.url}/{name}.arrow") as file, pa.ipc.new_file(file, schema) as writer:
            for batch in batches:
                writer.write_batch(batch)

    def _url_to_read(self, name: str) -> str:
        if self.checked is not None and name not in self.checked:
            if not integrity.is_sound(self.url, name, self.manifest):
                raise self._damaged(name)
            self.checked.add(name)
        return f"{self.url}/{name}"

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


@lru_cache(maxsize=1024)
def _kept_open(url: str) -> pa.ipc.RecordBatchFileReader:
    """Opening a remote file takes three requests, and every receiver reads from every sender."""
    return pa.ipc.open_file(_open(url, whole=False))


def _in_one_piece(values: pa.ChunkedArray) -> pa.Array:
    return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
