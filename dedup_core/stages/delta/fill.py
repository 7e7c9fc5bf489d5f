"""Fill a delta version in: give it the artifacts that a full one has. Its records and entity ids stay as published."""

import json
from collections.abc import Sequence
from typing import Any

from dedup_core.base.errors import InputError
from dedup_core.publish.deltas.parts import DELTA, WorkingSet
from dedup_core.stages.cluster import cluster
from dedup_core.stages.delta.merge import agree, clusters_as_published, merge_ids, merge_rows
from dedup_core.stages.delta.take import register_for
from dedup_core.stages.identify import identify
from dedup_core.stages.pipeline import kept_model, resolve
from dedup_core.stages.stage import AnyStage, Step
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.code_version import code_version
from dedup_core.storage.facts import CLUSTER, DECISIONS, IDENTIFY, MOVES, READ, IdentifyFacts
from dedup_core.store.commit import propose
from dedup_core.store.erasure import refuse_while_erasing
from dedup_core.store.job import Job
from dedup_core.store.leases import leased
from dedup_core.store.start import LEARNING_STAGES
from dedup_core.store.versions import Version, journal, read_version, version_numbers


class _KeepingIds(Step):
    """Runs the stages of another step, but gives every record the entity id that was published for it."""

    def __init__(self, step: Step, ids: Artifact[IdentifyFacts], parts: int) -> None:
        self._step, self._ids, self._parts = step, ids, parts

    def __call__(self, stage: AnyStage, job: Job, *inputs: Any, **named: Any) -> Artifact:
        if stage is identify:
            return self._ids
        made: Artifact = self._step(stage, job, *inputs)
        if stage is cluster and not agree(made, self._ids, self._parts):
            return self._step(clusters_as_published, job, made, self._ids, self._parts)
        return made

    def each(self, stage: Any, job: Job, shards: Sequence[Any]) -> list[Artifact]:
        return self._step.each(stage, job, shards)


def filled_in(version: Version, step: Step) -> Version:
    """A full version as it is, and a delta one with every artifact. If it is current, its manifest keeps them."""
    if not version.base:
        return version
    with leased(store := version.store):
        refuse_while_erasing(store)
        if not (version := read_version(store, version.number)).base:
            return version
        with step.working_in(store):
            full = _build(version, step)
        if version_numbers(store)[-1] == version.number:
            journal(store).rewrite(version.number, json.loads(full.as_bytes()))
    return full


def _build(version: Version, step: Step) -> Version:
    working = WorkingSet.of(version)
    needed: list[Artifact] = [version.artifact(READ), version.artifact(IDENTIFY), working.register]
    if not all(artifact.is_complete() for artifact in needed):
        raise InputError(
            f"{version.store}: version {version.number} was pruned or is damaged; "
            "restore it, or go on from another version with `dedup rollback`"
        )
    job, model = version.job(), map(version.artifact, LEARNING_STAGES)
    if version.code != code_version() or not all(artifact.is_complete() for artifact in model):
        job = job.pinning(learned={})  # The entities stay as published under a new model too.
    rows = step(merge_rows, job, version.artifact(READ))
    register = step(register_for, job, working.register, rows)
    ids = step(merge_ids, job, version.artifact(IDENTIFY), version.artifact(READ), rows)
    assert job.pin.known and job.pin.lineage
    # As the parent's own rows, they are not held against the model, which has to stay the one that gave the ids.
    again = job.pinning(
        known=job.pin.known.model_copy(update={"rows": rows.name, "recognised": register.name}),
        lineage=job.pin.lineage.model_copy(update={"rows": rows.name}),
        same_rows=True,
        update=None,
        on_delta=False,
    )
    artifacts = resolve(again, _KeepingIds(step, ids, len(rows.facts["parts"])))
    full = propose(job, artifacts | ({MOVES: moves} if (moves := version.artifact(MOVES)).is_complete() else {}))
    drifted = kept_model(job, step, artifacts[READ], artifacts[DECISIONS]) is None
    kept = {"number": version.number, "created": version.created, "code": version.code, "drifted": drifted}
    identified = ids.facts | {"lineage": ids.facts["lineage"] | {"clusters": artifacts[CLUSTER].name}}
    # The working set stays, as those of earlier deltas may be patches on it.
    own = ((key, name) for key, name in version.artifacts.items() if key.startswith(DELTA))
    sound = {key: name for key, name in own if Artifact.named(job.store, name).is_complete()}
    held = {"artifacts": full.artifacts | sound, "summary": full.summary | {IDENTIFY: identified}}
    return full.model_copy(update=kept | held)
