"""What a user asks of one lookup, whether on the command line or in Prefect's form."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from dedup_core.base.errors import InputError
from dedup_core.config.settings import Config
from dedup_core.inputs.sources import find_sources
from dedup_core.publish.writers import write_table
from dedup_core.query.lookup.stages import matches_in
from dedup_core.query.pairs import output_format
from dedup_core.storage import files
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.location import absolute
from dedup_core.store.job import Job
from dedup_core.store.versions import Version
from dedup_tasks.request import Request


@dataclass(frozen=True)
class MatchRequest:
    queries: str
    store: str
    out: str
    id_column: str
    top: int
    threshold: float | None
    scheduler: str

    def without_secrets(self) -> Self:
        """The request, safe to pass to Prefect. In this process its database still opens."""
        for url in (self.store, self.out):
            [queries] = Request([self.queries], url).without_secrets().inputs
        return replace(self, queries=queries)

    @contextmanager
    def scratch(self) -> Iterator[str]:
        """A private place for the stages' artifacts, gone afterwards. On a cluster it lies beside the output."""
        beside = absolute(self.out).rpartition("/")[0] if self.scheduler else None
        if beside and not files.local_path(beside):
            url = f"{beside}/.dedup-match-{uuid.uuid4().hex}"
            try:
                yield url
            finally:
                files.remove(url)
            return
        if beside:
            Path(beside).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".dedup-match-", dir=beside, ignore_cleanup_errors=True) as folder:
            if beside:
                Path(folder).chmod(Path(beside).stat().st_mode)  # Workers may run as another user.
            yield absolute(folder)

    def pin(self, version: Version, scratch: str) -> Job:
        """Check the name of the output, and fingerprint the queries."""
        output_format(self.out, version)
        sources = find_sources([self.queries], store=scratch)
        if absolute(self.out) in (absolute(file.url) for file in sources[0].files):
            raise InputError(f"{self.out}: this file holds queries; choose another name")
        config = Config(id=self.id_column or None, layout=version.config.layout)
        return Job(store=scratch, sources=sources, config=config)

    def write(self, shards: list[Artifact], version: Version) -> None:
        format = output_format(self.out, version)
        with files.replacing(self.out) as file:
            write_table(file, matches_in(shards, format), format)
