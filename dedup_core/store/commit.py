"""Make a version current: a run's result if it passes the guards, one that was held back, or an earlier one."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

from dedup_core.base.errors import Damaged, DedupError, InputError
from dedup_core.storage import files
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.code_version import code_version
from dedup_core.storage.facts import IDENTIFY, READ
from dedup_core.storage.location import open_store
from dedup_core.store.job import Job
from dedup_core.store.leases import finish
from dedup_core.store.versions import Superseded, Version, append, latest, load, read_version, version_numbers


class HeldBack(DedupError):
    """The run merged or split too many entities. Its version waits for `approve`."""


def commit(job: Job, artifacts: Mapping[str, Artifact]) -> Version:
    """Publish a run's artifacts, and return the current version, which is the parent if nothing changed.

    Raises `Superseded` if another version came first, and `InputError` or `HeldBack` if a guard stops this one.
    """
    try:
        version, current = propose(job, artifacts), latest(job.store)
        if current and _same(version, current):
            return current
        if (current.number if current else None) != job.pin.parent:
            raise Superseded(f"{job.store}: another version was published meanwhile; run again")
        if current and version.artifact(IDENTIFY) != current.artifact(IDENTIFY):
            _refuse_missing_records(version, current)
            _hold_if_disturbing(version, current)
        return append(version)
    finally:
        finish(job)


def propose(job: Job, artifacts: Mapping[str, Artifact]) -> Version:
    """The version that `commit` would publish. Nothing is written: this is the result of a dry run."""
    return Version(
        store=job.store,
        number=(job.pin.parent or 0) + 1,
        created=datetime.now(UTC),
        code=code_version(),
        sources=job.sources,
        config=job.config,
        pin=job.pin,
        artifacts={key: artifact.name for key, artifact in artifacts.items()},
        summary={key: artifact.facts for key, artifact in artifacts.items()},
    )


def held(store: str) -> Version | None:
    """The version that waits for approval, unless a later run or a rollback has overtaken it."""
    store = open_store(store)
    try:
        version = load(store, _held_url(store))
    except FileNotFoundError, Damaged:  # The run that made it would make it again.
        return None
    return version if version.pin.parent == version_numbers(store)[-1] else None


def approve(store: str) -> Version:
    """Publish the version that was held back. Call `export` next."""
    if not (version := held(store)):
        raise InputError(f"{store}: no version waits for approval; `dedup history` lists those that are published")
    return append(version.model_copy(update={"created": datetime.now(UTC)}))


def rollback(store: str, number: int) -> Version:
    """Publish an earlier version's tables, ids and model again, as a new version. Call `export` next."""
    earlier = read_version(store, number)
    last = version_numbers(earlier.store)[-1]
    with suppress(Damaged):  # A rollback is also the way on from a version that cannot be read.
        if _same(earlier, current := read_version(store, last)):
            return current
    if not all(Artifact.named(earlier.store, name).is_complete() for name in earlier.artifacts.values()):
        raise InputError(f"{store}: version {number} was pruned or is damaged; choose a later one")
    renumbered = {"number": last + 1, "created": datetime.now(UTC), "restores": number}
    return append(earlier.model_copy(update=renumbered))


def _same(version: Version, other: Version) -> bool:
    pins = {(pin.standing, pin.imports) for pin in (version.pin, other.pin)}
    return version.artifacts == other.artifacts and len(pins) == 1


def _refuse_missing_records(version: Version, parent: Version) -> None:
    kept = version.facts(IDENTIFY)["kept"]
    for source, before in parent.facts(IDENTIFY)["records"].items():
        if 2 * kept.get(source, 0) < before and not version.config.guards.allow_missing:
            state = f"has only {kept[source]:,} of" if source in kept else "is not among the inputs, with"
            then, now = (_known_by(one).get(source) for one in (parent, version))
            fix = f"they were known by {then}, and now by {now}: change that back" if now and now != then else None
            raise InputError(
                f"source {source!r} {state} the {before:,} records that it had in version {parent.number}; "
                f"{fix or 'check the input and its id column'}, or pass --allow-missing to retire their entities"
            )


def _known_by(version: Version) -> dict[str, str]:
    columns = {source["name"]: source["id_column"] for source in version.facts(READ)["sources"]}
    return {name: "their content" if column is None else f"the column {column!r}" for name, column in columns.items()}


def _hold_if_disturbing(version: Version, parent: Version) -> None:
    limit, entities = version.config.guards.max_changed, parent.facts(IDENTIFY)["entities"]
    disturbed = version.facts(IDENTIFY)["disturbed"]
    if limit is not None and disturbed > limit * entities:
        files.write_bytes(_held_url(version.store), version.as_bytes())
        raise HeldBack(
            f"{version.store}: {disturbed:,} of {entities:,} entities would merge or split, more than the limit of "
            f"{100 * limit:g}%; version {parent.number} stays current until `dedup approve`"
        )


def _held_url(store: str) -> str:
    return f"{store}/versions/held.json"
