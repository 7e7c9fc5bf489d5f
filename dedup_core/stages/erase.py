"""Erase records: publish the current version again without them, then delete all that came before.

Everything is learned again, since any schema or model may hold a value of theirs.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from dedup_core.base.arrays import column
from dedup_core.base.errors import DedupError, InputError
from dedup_core.inputs.rows import Rows
from dedup_core.stages.cluster import cluster
from dedup_core.stages.delta.merge import going_on_from_delta
from dedup_core.stages.number import number
from dedup_core.stages.pipeline import resolve
from dedup_core.stages.stage import AnyStage, Step
from dedup_core.stages.without import clusters_without, numbers_without, register_without, rows_without
from dedup_core.storage import files
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import CLUSTER, IDENTIFY, NUMBER, READ
from dedup_core.store.additions import erase_additions, last_addition, read_additions
from dedup_core.store.commit import propose
from dedup_core.store.erasure import Erasure, note, unfinished
from dedup_core.store.export import export
from dedup_core.store.job import Job
from dedup_core.store.leases import finish, running_jobs
from dedup_core.store.moves import with_moves
from dedup_core.store.names import Record
from dedup_core.store.record_lists import every_key
from dedup_core.store.redact import redact
from dedup_core.store.start import start_again
from dedup_core.store.sweep import sweep
from dedup_core.store.versions import Version, append, read_version


class Erased(NamedTuple):
    version: int
    records: list[str]
    not_found: list[str]
    """Those of the records that the store knew nothing of. A version that was pruned may have had them."""
    duplicates_left: list[str]
    """The other records of their entities."""
    decisions: int
    deleted_files: list[str]
    not_reached: list[str]


class _KeepingEntities(Step):
    """Runs the stages of another step, but gives every record the cluster and the number that it had."""

    def __init__(self, step: Step, parent: Version, keys: list[int]) -> None:
        self._step, self._parent, self._keys = step, parent, keys

    def __call__(self, stage: AnyStage, job: Job, *inputs: Any, **named: Any) -> Artifact:
        step, parent, keys = self._step, self._parent, self._keys
        if stage is number:
            return step(numbers_without, job, parent.artifact(NUMBER), keys)
        made: Artifact = step(stage, job, *inputs)
        if stage is cluster:
            return step(clusters_without, job, made, parent.artifact(READ), parent.artifact(CLUSTER), keys)
        return made

    def each(self, stage: Any, job: Job, shards: Sequence[Any]) -> list[Artifact]:
        return self._step.each(stage, job, shards)


def erase(store: str, records: Sequence[Record], step: Step) -> Erased:
    """Erase these records, and those of an erasure that was cut short."""
    job = start_again(store, retrain=True)
    try:
        store, version = job.store, read_version(job.store, job.pin.parent)
        begun = unfinished(store)
        if not (records or begun):
            raise InputError("name the records to erase, or give --file")
        _refuse_other_jobs(store)
        erasure, not_found = _plan(version, records, begun)
        duplicates_left = _duplicates(version, erasure.keys)
        names = [Record(*record) for record in erasure.records]
        note(store, erasure)
        if erasure.parent == version.number:
            try:
                _refuse_other_jobs(store)  # Any that starts from now on sees the note.
                erase_additions(store, 0, names)  # Before a service can read them beside the new version.
                version = _publish(job, version, erasure.keys, step)
            except Exception:
                if read_version(store).number == version.number:  # Nothing is lost yet, so runs may go on.
                    note(store, begun)
                raise
        decisions = redact(store, set(erasure.keys), Rows(version.artifact(READ)))
        erase_additions(store, version.pin.additions[1], names)
        step.uncached("export", lambda: export(store))
        edited, foreign = sweep(version)
        note(store, None)
    finally:
        finish(job)
    erased = list(map(str, names))
    return Erased(version.number, erased, not_found, duplicates_left, decisions, edited, _not_reached(version, foreign))


def _refuse_other_jobs(store: str) -> None:
    if running_jobs(store) > 1:
        raise DedupError(f"{store}: a run is in progress; erase when it has ended or, if it died, delete {store}/runs")


def _plan(version: Version, records: Sequence[Record], begun: Erasure | None) -> tuple[Erasure, list[str]]:
    """What to erase, and the records that were not found."""
    begun = begun or Erasure(records=[], keys=[], parent=version.number)
    if not (new := sorted(set(records).difference(begun.records))):
        return begun, []
    published = version.pin.additions[1]
    waiting = {one.record for one in read_additions(version.store, published, last_addition(version.store, published))}
    keys, not_found = every_key(version, new, waiting)
    erasure = Erasure(records=[*begun.records, *new], keys=sorted({*begun.keys, *keys}), parent=version.number)
    return erasure, list(map(str, not_found))


def _publish(job: Job, parent: Version, keys: list[int], step: Step) -> Version:
    """No guard applies, and decisions that wait to be published go on waiting."""
    with step.working_in(job.store):
        job = going_on_from_delta(job, step, parent) if parent.base else job
        assert job.pin.known
        rows, register = step(rows_without, job, parent.artifact(READ), keys), None
        if (name := job.pin.known.recognised) and (former := Artifact.named(job.store, name)).is_complete():
            register = step(register_without, job, former, rows, keys).name
        known = job.pin.known.model_copy(update={"rows": rows.name, "recognised": register})
        job = job.pinning(known=known, compared=())
        artifacts = resolve(job, _KeepingEntities(step, parent, keys))
    version = propose(job.pinning(standing=parent.pin.standing, decisions=parent.pin.decisions), artifacts)
    # No other record moves, and the erased ones must not be named.
    return step.uncached("commit", lambda: append(with_moves(version, version), erasing=True))


def _duplicates(version: Version, keys: list[int]) -> list[str]:
    rows, ids = Rows(version.artifact(READ)), version.artifact(IDENTIFY)
    erased = rows.find_keys(np.array(keys, np.uint64))
    entities = rows.beside(ids, "ids", "entity", erased[erased >= 0]).to_numpy()
    members = [
        part.first_row + np.flatnonzero(np.isin(column(ids.read(f"ids-{at}"), "entity"), entities))
        for at, part in enumerate(rows.parts)
    ]
    others = rows.take(np.setdiff1d(np.concatenate(members), erased))
    return [str(Record(*name)) for name in zip(others[0].to_pylist(), others[1].to_pylist(), strict=True)]


def _not_reached(version: Version, foreign: list[str]) -> list[str]:
    places = [f"{source.location}: a run brings back any record that is still there" for source in version.sources]
    if version.config.write_back.wanted:
        places.append("what was written back to the input database, until the next run")
    places += [f"{version.store}/{name}: dedup did not write it" for name in foreign]
    if files.is_remote(version.store):
        places.append("earlier versions of the bucket's objects, if it keeps them, and unfinished uploads")
    return [*places, "backups, copies of the exports, labels files, and the files that match, pairs and ask wrote"]
