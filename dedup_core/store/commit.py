"""Make a version current: a run's result if it passes the guards, one that was held back, or an earlier one."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from dedup_core.base.errors import Damaged, DedupError, InputError
from dedup_core.inputs.rows import Rows
from dedup_core.storage import files
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.code_version import code_version
from dedup_core.storage.facts import COMPARE, IDENTIFY, MOVES, READ
from dedup_core.storage.location import open_store
from dedup_core.store import decision_log
from dedup_core.store.decide import rows_of
from dedup_core.store.decision_log import Entry, Log, Pair, read_log
from dedup_core.store.guards import reasons_to_hold
from dedup_core.store.job import Job
from dedup_core.store.labels import waiting_labels
from dedup_core.store.leases import finish
from dedup_core.store.moves import with_moves, without_moves
from dedup_core.store.versions import (
    Superseded,
    Version,
    append,
    latest,
    load,
    read_version,
    version_numbers,
)


class HeldBack(DedupError):
    """The guards held the run's version back. It waits for `approve`."""


def commit(job: Job, artifacts: Mapping[str, Artifact]) -> Version:
    """Publish a run's artifacts, and return the current version, which is the parent if nothing changed.

    Raises `Superseded` if another version came first, and `InputError` or `HeldBack` if a guard stops this one.
    """
    try:
        version, current = propose(job, artifacts), latest(job.store)
        if current and _same(version, current) and _has_sound_moves(current):
            return current
        if (current.number if current else None) != job.pin.parent:
            raise Superseded(f"{job.store}: another version was published meanwhile; run again")
        labels = waiting_labels(job, Rows(version.artifact(READ)))
        if current and (reasons := reasons_to_hold(version, current)):
            _hold(version.model_copy(update={"held_for": tuple(reasons)}), labels)
            raise HeldBack(
                f"{job.store}: held back, as {'; and '.join(reasons)}. Version {current.number} stays current: "
                "mend the cause and run again or, if this is meant, publish it with `dedup approve`"
            )
        return _publish(with_moves(version, current), labels)
    finally:
        finish(job)


def propose(job: Job, artifacts: Mapping[str, Artifact]) -> Version:
    """The version that `commit` would publish. Nothing is written: this is the result of a dry run."""
    return Version(
        store=job.store,
        number=(job.pin.parent or 0) + 1,
        created=datetime.now(UTC),
        restores=job.pin.restores,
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
    if pairs := wrongly_merged(version):
        raise InputError(
            f"{store}: {pairs[0][0]} and {pairs[0][1]} were decided different after the held version merged them; "
            "run again"
        )
    url = _labels_url(version)
    labels = Entry.model_validate_json(files.read_bytes(url)) if version.pin.trial_labels else None
    version = with_moves(version, latest(open_store(store, create=True)))
    published = _publish(version.model_copy(update={"created": datetime.now(UTC)}), labels)
    files.remove(url)
    return published


def wrongly_merged(version: Version) -> list[Pair]:
    """The pairs in one entity of a version that have been decided different since it was made."""
    rows = Rows(version.artifact(READ))
    log = read_log(version.store, known=Log(())).named_by(rows)  # Without `known` it would need the current version.
    since = {decision.pair for entry in log.entries[version.pin.decisions :] for decision in entry.decisions}
    pairs = sorted(since.intersection(log.pairs("different")))
    ends = rows_of(rows, [record for pair in pairs for record in pair]).reshape(-1, 2)
    present = np.flatnonzero((ends >= 0).all(axis=1))
    entities = rows.beside(version.artifact(IDENTIFY), "ids", "entity", ends[present].ravel()).to_numpy()
    return [pairs[at] for at in present[entities[::2] == entities[1::2]]]


def rollback(earlier: Version) -> Version:
    """Publish an earlier version's tables, ids and model again, as a new version. Call `export` next.

    It is restored as it was, whatever was decided since: `stages.run.roll_back` sees to that.
    """
    store, number, earlier = earlier.store, earlier.number, restorable(earlier)
    last = version_numbers(open_store(store, create=True))[-1]
    with suppress(Damaged):  # A rollback is also the way on from a version that cannot be read.
        if _same(earlier, current := read_version(store, last)):
            return current
        earlier = with_moves(earlier, current)
    renumbered = {"number": last + 1, "created": datetime.now(UTC), "restores": number}
    return append(earlier.model_copy(update=renumbered))


def restorable(version: Version) -> Version:
    """A version all of whose artifacts are there, but for its comparisons, and its moves, which lead from another."""
    version = without_moves(version)
    version = version.model_copy(update={"artifacts": _results(version)})
    if not all(Artifact.named(version.store, name).is_complete() for name in version.artifacts.values()):
        raise InputError(f"{version.store}: version {version.number} was pruned or is damaged; choose a later one")
    return version


def _same(version: Version, other: Version) -> bool:
    pins = {(pin.standing, pin.imports) for pin in (version.pin, other.pin)}
    return _results(version) == _results(other) and len(pins) == 1


def _results(version: Version) -> dict[str, str]:
    """The artifacts that make a version what it is."""
    return {key: name for key, name in version.artifacts.items() if name.partition("/")[0] not in (MOVES, COMPARE)}


def _has_sound_moves(version: Version) -> bool:
    """No stage makes the moves, so this makes damaged ones again. Where it cannot, a new version takes their place."""
    if not version.key_of(MOVES) or version.artifact(MOVES).is_complete():
        return True
    with suppress(Damaged):
        with_moves(version, read_version(version.store, version.number - 1) if version.number > 1 else None)
    return version.artifact(MOVES).is_complete()


def _publish(version: Version, labels: Entry | None) -> Version:
    """Add a version's new labels to the log, and then make it current."""
    if labels is None:
        return append(version)
    rows = Rows(version.artifact(READ))
    log = decision_log.append(version.store, lambda log: None if labels.labels in log.imports else labels, rows=rows)
    # If others decided meanwhile, the labels count as not yet published, as those decisions do.
    next_in_line = log.entries[version.pin.decisions].labels == labels.labels
    pin = version.pin.model_copy(update={"trial_labels": False, "decisions": version.pin.decisions + next_in_line})
    return append(version.model_copy(update={"pin": pin}))


def _hold(version: Version, labels: Entry | None) -> None:
    if labels:
        files.write_bytes(_labels_url(version), labels.model_dump_json().encode())
    replaced = None
    with suppress(FileNotFoundError, Damaged):
        replaced = load(version.store, _held_url(version.store))
    files.write_bytes(_held_url(version.store), version.as_bytes())
    if replaced and _labels_url(replaced) != _labels_url(version):
        files.remove(_labels_url(replaced))


def _labels_url(held: Version) -> str:
    return f"{held.store}/versions/held-labels-{held.pin.lease}.json"


def _held_url(store: str) -> str:
    return f"{store}/versions/held.json"
