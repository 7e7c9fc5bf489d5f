"""The identify stage: give each cluster an entity id, carried over from the parent version by the rules of `claims`.

Records meet their claims in groups by record key; ids are awarded in groups by id; clusters settle in groups by
cluster. The artifact holds `ids-{part}`, `changes-{group}` and `register-{group}` (both in id order), and the claims
for the next run.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import column, order_of
from dedup_core.base.errors import DedupError
from dedup_core.base.hashing import MISSING, combine, range_of
from dedup_core.base.parallel import fan_out
from dedup_core.inputs.rows import Rows
from dedup_core.publish.changes import compare_ids
from dedup_core.publish.claims import APART, CLAIMS, award, meet, promises, settle
from dedup_core.publish.entity_ids import parse
from dedup_core.stages.stage import Stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import IDENTIFY, ClusterFacts, IdentifyFacts, ReadFacts
from dedup_core.store.additions import read_additions
from dedup_core.store.job import Job
from dedup_core.store.labels import pinned_log
from dedup_core.store.names import keys_in
from dedup_core.store.pin import Lineage
from dedup_core.store.versions import read_version

_NO_CLAIMS = CLAIMS.append(pa.field("cluster", pa.uint64())).empty_table()


@dataclass(frozen=True)
class _Work:
    out: Artifact
    rows: Rows
    clusters: Artifact[ClusterFacts]
    base: Artifact[IdentifyFacts] | None
    groups: int
    generation: int

    def send(self, name: str, sender: int, table: pa.Table, by: str) -> None:
        self.out.scatter(name, sender, table, range_of(column(table, by), self.groups), self.groups)


class _Identify(Stage[[Artifact[ReadFacts], Artifact[ClusterFacts]], IdentifyFacts]):
    def locate(self, job: Job, *inputs: Any) -> Artifact[IdentifyFacts]:
        base_name, additions = _starting_point(job, *inputs)
        if (parent := job.pin.lineage) and parent.ids == parent.base and _repeats(parent, *inputs):
            return Artifact.named(job.store, parent.ids)  # No run of this stage made them: see `Lineage.base`.
        return super().locate(job, *inputs, base_name, additions)


def _starting_point(
    job: Job, rows: Artifact[ReadFacts], clusters: Artifact[ClusterFacts]
) -> tuple[str | None, tuple[int, int]]:
    """The ids to carry over, and the added records that were given theirs since.

    A run that repeats its parent starts where the parent did, and so finds its artifact.
    """
    parent = job.pin.lineage
    if parent and _repeats(parent, rows, clusters):
        return parent.base, parent.additions
    return parent.ids if parent else None, job.pin.additions


def _repeats(parent: Lineage, rows: Artifact[ReadFacts], clusters: Artifact[ClusterFacts]) -> bool:
    return (parent.rows, parent.clusters) == (rows.name, clusters.name)


def _build(out: Artifact, job: Job, rows: Artifact[ReadFacts], clusters: Artifact[ClusterFacts]) -> IdentifyFacts:
    base_name, additions = _starting_point(job, rows, clusters)
    base = _intact(job, base_name) if base_name else None
    view = Rows(rows)
    largest = max(view.count, base.facts["claims"] if base else 0, 1)
    generation = base.facts["generation"] + 1 if base else 1
    work = _Work(out, view, clusters, base, -(-largest // job.config.layout.part_rows), generation)
    parts, groups = range(len(view.parts)), range(work.groups)
    fan_out(_send_records, parts, work)
    sleeping = 0
    if base:
        fan_out(_send_claims, range(base.facts["groups"]), work, base)
        work.send("claims", base.facts["groups"], _promised(job, view, additions, generation), by="key")
        fan_out(_meet, groups, work, base.facts["groups"] + 1)
        sleeping = sum(fan_out(_award, groups, work, _decided_apart(job, view)))
    awake = sum(fan_out(_settle, groups, work))
    counts: Counter[str] = Counter()
    for group_counts in fan_out(_compare, groups, work):
        counts.update(group_counts)
    kept: Counter[str] = Counter()
    for part, count in zip(view.parts, fan_out(_collect, parts, work), strict=True):
        kept[view.sources[part.source].name] += count
    return {
        "groups": work.groups,
        "generation": generation,
        "claims": awake + sleeping,
        "entities": counts.pop("entities"),
        "disturbed": counts.pop("disturbed"),
        "changes": dict(counts),
        "records": {source.name: source.rows for source in view.sources},
        "kept": dict(kept),
        "lineage": {
            "ids": out.name,
            "rows": rows.name,
            "clusters": clusters.name,
            "base": base_name,
            "additions": additions,
        },
    }


identify = _Identify(IDENTIFY, "Giving entities their ids", _build, lambda job: None)


def _intact(job: Job, name: str) -> Artifact:
    """Earlier ids, made again if they are damaged: no later input could tell what they were."""
    ids, parent = Artifact.named(job.store, name), job.pin.lineage
    if ids.is_complete():
        return ids
    if parent and name == parent.ids != parent.base:
        inputs = [Artifact.named(job.store, name) for name in (parent.rows, parent.clusters)]
        if all(artifact.is_complete() for artifact in inputs):
            decisions = read_version(job.store, job.pin.restores or job.pin.parent).pin.decisions
            then = job.pinning(decisions=decisions, trial_labels=False)
            identify.fill(ids, then, *inputs)
            return ids
    raise DedupError(f"{ids.url}: the entity ids are damaged; restore that folder, or roll back to an earlier version")


def _decided_apart(job: Job, rows: Rows) -> pa.Table:
    """The name of the clusters depends on the standing decisions, and so this stage's does too."""
    log = pinned_log(job, rows)
    different, removals = log.pairs("different"), log.removals
    records = [record for pair in (*different, *removals) for record in pair]
    keys = np.array([log.keys[record] for record in records], np.uint64)
    removed = np.repeat([False, True], [len(different), len(removals)])
    return pa.table([keys[::2], keys[1::2], removed], schema=APART)


def _promised(job: Job, rows: Rows, additions: tuple[int, int], generation: int) -> pa.Table:
    """Claims on the ids that were issued to added records."""
    added = read_additions(job.store, *additions)
    issued = {one.entity_id for one in added if one.new_entity}
    added = [one for one in added if one.entity_id in issued]
    keys, entities = keys_in(rows, [one.record for one in added]), [parse(one.entity_id) for one in added]
    # The id of a record that has gone since stays known, under a key that no record has.
    holders = [keys.get(one.record, entity) for one, entity in zip(added, entities, strict=True)]
    return promises(np.array(holders, np.uint64), np.array(entities, np.uint64), generation)


def _send_records(part: int, work: _Work) -> None:
    labels = column(work.clusters.read(f"members-{part}"), "cluster")
    records = work.rows.identity(part).select(["key", "content"])
    records = records.append_column("row", pa.array(work.rows.parts[part].first_row + np.arange(len(records))))
    records = records.append_column("cluster", pa.array(combine(labels.view(np.uint64), MISSING)))
    if work.base:
        work.send("keyed", part, records, by="key")
    else:
        work.send(
            "records", part, records.append_column("former", pa.array(np.zeros(len(records), np.uint64))), "cluster"
        )


def _send_claims(group: int, work: _Work, base: Artifact[IdentifyFacts]) -> None:
    names = ["awake", "asleep"] if base.facts["generation"] > 1 else ["awake"]
    work.send("claims", group, pa.concat_tables([base.read(f"{name}-{group}") for name in names]), by="key")


def _meet(group: int, work: _Work, senders: int) -> None:
    records = work.out.gather("keyed", group, len(work.rows.parts))
    records, claims = meet(records, work.out.gather("claims", group, senders))
    work.send("records", group, records, by="cluster")
    work.send("votes", group, claims, by="entity")


def _award(group: int, work: _Work, apart: pa.Table) -> int:
    won, sleeping, before = award(work.out.gather("votes", group, work.groups), apart)
    work.send("won", group, won, by="cluster")
    work.out.write(f"asleep-{group}", sleeping)
    work.send("before", group, before, by="entity")
    return len(sleeping)


def _settle(group: int, work: _Work) -> int:
    records = work.out.gather("records", group, work.groups if work.base else len(work.rows.parts))
    won = work.out.gather("won", group, work.groups) if work.base else _NO_CLAIMS
    claims, after = settle(records, won, work.generation)
    work.send("awake", group, claims, by="entity")
    work.send("after", group, after, by="entity")
    rows, known = column(records, "row"), column(records, "former") != MISSING
    answers = pa.table({"row": rows, "entity": claims["entity"][: len(records)], "known": known})
    work.out.scatter("answers", group, answers, work.rows.part_of(rows), len(work.rows.parts))
    return len(claims)


def _compare(group: int, work: _Work) -> dict[str, int]:
    before = work.out.gather("before", group, work.groups) if work.base else award(_NO_CLAIMS, APART.empty_table())[2]
    after = work.out.gather("after", group, work.groups)
    register, changes, counts = compare_ids(before, after)
    work.out.write(f"register-{group}", register)
    # In the order of their ids, claims compress best, and lie as they will in the next version.
    awake = work.out.gather("awake", group, work.groups)
    work.out.write(f"awake-{group}", awake.take(order_of(column(awake, "entity"))))
    work.out.write(f"changes-{group}", changes)
    return counts | {"entities": int(np.count_nonzero(column(after, "size")))}


def _collect(part: int, work: _Work) -> int:
    """Put a part's ids in row order, and count its records that the base also had."""
    answers = work.out.gather("answers", part, work.groups)
    entities = np.empty(len(answers), np.uint64)
    entities[column(answers, "row") - work.rows.parts[part].first_row] = column(answers, "entity")
    work.out.write(f"ids-{part}", pa.table({"entity": entities}))
    return int(column(answers, "known").sum())
