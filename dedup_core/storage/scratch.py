"""Where the tasks of a running stage leave tables for each other: in memory if they share it, else in the store."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import pyarrow as pa

from dedup_core.base.parallel import is_on_cluster
from dedup_core.storage import files, packs

_MOST_BYTES_IN_MEMORY = 300_000_000


@dataclass
class KeptInMemory:
    """What a stage has written so far."""

    sent: dict[str, list[pa.RecordBatch]] = field(default_factory=dict)
    """The first tables that it shuffles, each as a batch for every receiver."""
    size: int = 0
    packed: dict[str, bytes] = field(default_factory=dict)
    """The small files of a remote artifact, which wait for its pack."""
    loose: set[str] = field(default_factory=set)
    """The artifact's other files."""
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def has_spilled(self) -> bool:
        return self.size > _MOST_BYTES_IN_MEMORY

    def accepts(self, name: str, batches: list[pa.RecordBatch], size: int) -> bool:
        with self.lock:
            self.size += size
            if not self.has_spilled:
                self.sent[name] = batches
            return name in self.sent

    def packs(self, name: str, content: bytes) -> bool:
        with self.lock:
            self.packed.pop(name, None)
            room = min(packs.MOST_FILE_BYTES, packs.MOST_BYTES - sum(map(len, self.packed.values())))
            if len(content) <= room:
                self.packed[name] = content
            return name in self.packed


IN_MEMORY: dict[str | None, KeptInMemory] = {}
"""By scratch folder, for the stages whose tasks all run in this process."""


@contextmanager
def scratch_folder(store: str) -> Iterator[str]:
    """A new folder, since racing runs may build one artifact. It is deleted on exit, or after a kill by `prune`."""
    url = f"{store}/artifacts/scratch/{secrets.token_hex(12)}"
    if not is_on_cluster():
        IN_MEMORY[url] = KeptInMemory()
    try:
        yield url
    finally:
        if not (kept := IN_MEMORY.pop(url, None)) or kept.has_spilled:
            with suppress(OSError):
                files.remove(url)
