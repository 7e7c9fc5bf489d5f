"""A version is a small manifest that names immutable artifacts. The one with the highest number is current."""

import json
from contextlib import suppress
from datetime import datetime
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from dedup_core.base.errors import Damaged, DedupError, InputError
from dedup_core.base.parallel import map_ahead
from dedup_core.base.section import STORED
from dedup_core.config.settings import Config
from dedup_core.inputs.sources import Source
from dedup_core.publish.deltas.parts import DELTA, Base, WorkingSet
from dedup_core.publish.deltas.reading import VIEWS, splice_of
from dedup_core.storage import files
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import StageName
from dedup_core.storage.journal import Journal
from dedup_core.storage.location import open_store
from dedup_core.store.erasure import refuse_while_erasing
from dedup_core.store.job import Job
from dedup_core.store.pin import Pin


class Superseded(DedupError):
    """Another version was committed after this run started. Start again, from that version."""


class Version(BaseModel):
    """A manifest. Its field names, and those of the models in it, are keys in users' stores: add, but never rename."""

    model_config = ConfigDict(frozen=True)

    store: str = ""
    """Where it was read from. It is not saved, so a store can be moved."""
    number: int
    created: datetime
    restores: int | None = None
    """The version that this one is a rollback to."""
    held_for: tuple[str, ...] = ()
    """Why the guards held it back. It stays, once the version is approved."""
    base: int | None = None
    """The full version under this one, if it is a delta version. Most of its artifacts are then views."""
    code: str
    sources: tuple[Source, ...]
    config: Config
    pin: Pin
    artifacts: dict[str, str]
    """The name of each artifact, by the key that `commit` was given."""
    summary: dict[str, Any]
    """The facts of each artifact, by its key."""

    def key_of(self, stage: str) -> str | None:
        """The key of the artifact that was committed under this key, or else made by this stage."""
        made_by = (key for key, name in self.artifacts.items() if name.startswith(f"{stage}/") and DELTA not in key)
        return stage if stage in self.artifacts else next(made_by, None)

    def artifact[F](self, stage: StageName[F]) -> Artifact[F]:
        """An artifact, by its key or its stage. Reading a damaged file of it raises `Damaged`."""
        if self.base and stage in VIEWS:
            return VIEWS[stage].on(splice_of(WorkingSet.of(self), lambda: Base.of(base_of(self))), self.summary)
        return Artifact(Artifact.named(self.store, self.artifacts[self.key_of(stage) or stage]).url, checked=set())

    def facts[F](self, stage: StageName[F]) -> F:
        """The facts of an artifact, which outlast it."""
        facts: F = self.summary[self.key_of(stage) or stage]
        return facts

    def job(self) -> Job:
        """The job that made it, for stages that run later."""
        return Job(store=self.store, sources=self.sources, config=self.config, pin=self.pin)

    def as_bytes(self) -> bytes:
        # Unset keys are left out so that a config read back is the config that was given.
        return self.model_dump_json(exclude={"store"}, exclude_unset=True, indent=1).encode()


def version_numbers(store: str) -> list[int]:
    """The numbers of a store's versions, oldest first."""
    return journal(store).numbers()


def latest(store: str) -> Version | None:
    """The current version of an open store, if it has one."""
    numbers = version_numbers(store)
    return _read(store, numbers[-1]) if numbers else None


def read_version(store: str, number: int | None = None) -> Version:
    """A version of the store that a user named; by default the current one."""
    store = open_store(store)
    if not (numbers := version_numbers(store)):
        raise InputError(f"{store}: no run has finished here; `dedup run INPUT --out STORE` publishes a version")
    if number is not None and number not in numbers:
        raise InputError(f"{store}: no version {number}; `dedup history` lists them")
    return _read(store, number or numbers[-1])


def base_of(version: Version) -> Version:
    """A full version itself, or the one that a delta version stands on."""
    return _read(version.store, version.base) if version.base else version


def history(store: str) -> list[Version]:
    """Every version that can be read, oldest first."""
    store, found = open_store(store), []
    for number in version_numbers(store):
        with suppress(Damaged):
            found.append(_read(store, number))
    return found


def load(store: str, url: str) -> Version:
    """Read the manifest of a version that is not published."""
    try:
        return _parse(store, json.loads(files.read_bytes(url)))
    except ValueError:
        raise Damaged(f"{url} is damaged; delete it, and run again") from None


def append(version: Version, *, erasing: bool = False) -> Version:
    """Make a version current, by one write that fails if its number is taken."""
    if not erasing:
        refuse_while_erasing(version.store)
    list(map_ahead(Artifact.require_complete, (Artifact.named(version.store, n) for n in version.artifacts.values())))
    if not journal(version.store).add(version.number, json.loads(version.as_bytes())):
        raise Superseded(f"{version.store}: version {version.number} was published meanwhile; run again")
    return version


def journal(store: str) -> Journal:
    return Journal(f"{store}/versions", "restore it from a backup, or go on from another version with `dedup rollback`")


def _read(store: str, number: int) -> Version:
    try:
        return _parse(store, journal(store).read(number))
    except ValidationError:
        raise journal(store).damaged(number) from None


def _parse(store: str, manifest: object) -> Version:
    """Keys that this release does not know are passed over."""
    return Version.model_validate(manifest, context=STORED).model_copy(update={"store": store})
