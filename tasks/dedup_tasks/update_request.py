"""What a user asks of one update, whether on the command line or in Prefect's form."""

from dataclasses import dataclass, replace
from typing import Self

from dedup_core.inputs.changes import Changes
from dedup_core.inputs.sources import find_changes, find_sources, without_passwords
from dedup_core.store.job import Job
from dedup_core.store.leases import leased
from dedup_core.store.start import start_update
from dedup_core.store.versions import read_version
from dedup_tasks.request import names_a_database, refuse_keys


@dataclass(frozen=True)
class UpdateRequest:
    inputs: list[str]
    store: str
    delete: str = ""
    dry_run: bool = False
    allow_missing: bool = False
    no_export: bool = False
    scheduler: str = ""

    def without_secrets(self) -> Self:
        """The request, safe to pass to Prefect. In this process its databases still open."""
        refuse_keys(self.store)
        *inputs, delete = without_passwords([*self.inputs, self.delete])
        return replace(self, inputs=inputs, delete=delete)

    @property
    def pin_reads_records(self) -> bool:
        return names_a_database([*self.inputs, self.delete])

    def pin(self) -> Job:
        """Fingerprint the changes, and fix the state of the store that they apply to."""
        version = read_version(self.store)
        with leased(store := version.store):
            changes = Changes(
                records=find_changes(self.inputs, [source.name for source in version.sources], store=store),
                deletions=find_sources([self.delete], store=store)[0] if self.delete else None,
            )
            return start_update(store, changes, allow_missing=self.allow_missing)
