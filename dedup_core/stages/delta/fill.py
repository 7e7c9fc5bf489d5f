"""Fill a delta version in for a rollback: give it the artifacts of a full one, with the entities that it published."""

from typing import Any

import numpy as np

from dedup_core.base.arrays import column, with_columns
from dedup_core.publish.deltas.parts import whole
from dedup_core.stages.cluster import cluster
from dedup_core.stages.delta.merge import going_on_from_delta
from dedup_core.stages.identify import identify
from dedup_core.stages.pipeline import resolve
from dedup_core.stages.stage import AnyStage, Step, stage
from dedup_core.stages.without import regroup
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.code_version import code_version
from dedup_core.storage.facts import CLUSTER, IDENTIFY, ClusterFacts, IdentifyFacts
from dedup_core.store.commit import propose
from dedup_core.store.erasure import refuse_while_erasing
from dedup_core.store.job import Job
from dedup_core.store.leases import leased
from dedup_core.store.start import LEARNING_STAGES
from dedup_core.store.versions import Version


class _KeepingIds(Step):
    """Gives every record the entity id that was published for it."""

    def __init__(self, ids: Artifact[IdentifyFacts]) -> None:
        self._ids = ids

    def __call__(self, stage: AnyStage, job: Job, *inputs: Any, **named: Any) -> Artifact:
        if stage is identify:
            return self._ids
        made: Artifact = stage(job, *inputs)
        if stage is cluster and not agree(made, self._ids, parts := len(inputs[0].facts["parts"])):
            return clusters_as_published(job, made, self._ids, parts)
        return made


@stage(CLUSTER, "Keeping the published entities")
def clusters_as_published(
    out: Artifact, job: Job, fresh: Artifact[ClusterFacts], ids: Artifact[IdentifyFacts], parts: int
) -> ClusterFacts:
    members = [
        with_columns(fresh.read(f"members-{part}"), cluster=column(ids.read(f"ids-{part}"), "entity").view(np.int64))
        for part in range(parts)
    ]
    return regroup(out, fresh, members)


def agree(clusters: Artifact[ClusterFacts], ids: Artifact[IdentifyFacts], parts: int) -> bool:
    """Whether the clusters are the entities. They may differ where a block has grown or shrunk past `max_block`."""
    labels = column(whole(clusters, "members", parts, ["cluster"]), "cluster")
    entities, entity_of = column(whole(ids, "ids", parts), "entity"), np.zeros(labels.max(initial=0) + 1, np.uint64)
    entity_of[labels] = entities
    return clusters.facts["entities"] == ids.facts["entities"] and bool((entity_of[labels] == entities).all())


def filled_in(version: Version) -> Version:
    """A full version as it is, and a delta one with every artifact. Its manifest in the store stays as it is."""
    if not version.base:
        return version
    job, model, step = version.job(), map(version.artifact, LEARNING_STAGES), Step()
    if version.code != code_version() or not all(artifact.is_complete() for artifact in model):
        job = job.pinning(learned={})
    with leased(version.store):
        refuse_while_erasing(version.store)
        # As the parent's own rows, they are not held against the model, which should stay the one that gave the ids.
        again = going_on_from_delta(job, step, version).pinning(same_rows=True, update=None)
        assert again.pin.lineage
        ids = Artifact[IdentifyFacts].named(job.store, again.pin.lineage.ids)
        artifacts = resolve(again, _KeepingIds(ids))
    full = propose(job, artifacts)
    identified = ids.facts | {"lineage": ids.facts["lineage"] | {"clusters": artifacts[CLUSTER].name}}
    return full.model_copy(update={"summary": full.summary | {IDENTIFY: identified}})
