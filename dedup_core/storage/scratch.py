"""Where the tasks of a running stage leave tables for each other: in memory if they share it, else in the store."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import pyarrow as pa

from dedup_core.base.parallel import is_on_cluster
from dedup_core.storage import files

_MOST_BYTES_IN_MEMORY = 300_000_000


@dataclass
class KeptInMemory:
    """The first tables that a stage shuffles, each as a batch for every receiver."""

    sent: dict[str, list[pa.RecordBatch]] = field(default_factory=dict)
    size: int = 0

    def accepts(self, name: str, batches: list[pa.RecordBatch], size: int) -> bool:
        self.size += size
        if self.size <= _MOST_BYTES_IN_MEMORY:
            self.sent[name] = batches
        return name in self.sent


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
        IN_MEMORY.pop(url, None)
        with suppress(OSError):
            files.remove(url)
