"""Put a working set back into its base: the rows and the ids of the whole table."""

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, column, find, order_of, with_columns
from dedup_core.base.hashing import range_of
from dedup_core.base.parallel import fan_out
from dedup_core.inputs.rows import UNLISTED, Rows
from dedup_core.publish.claims import look_up
from dedup_core.stages.delta.parts import Base, WorkingSet, keys_of, rows_in, whole
from dedup_core.stages.stage import stage
from dedup_core.stages.without import regroup
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import (
    CHANGES,
    CLUSTER,
    IDENTIFY,
    ChangeFacts,
    ClusterFacts,
    IdentifyFacts,
    ReadFacts,
    StoredLineage,
)
from dedup_core.store.job import Job


@stage(CHANGES, "Gathering the changes")
def all_changes(out: Artifact, job: Job, base: Base, working: WorkingSet) -> ChangeFacts:
    """The working set as changes to the base, for `apply_changes`."""
    rows, own, places = Rows(base.rows), Rows(working.rows), []
    for number, source in enumerate(own.sources):
        parts = [part for part in own.parts if part.source == number]
        identity = pa.concat_tables(map(own.identity, parts))
        places.append(rows.find([source.name] * len(identity), identity["record_id"]))
        unlisted = column(identity, "input_row") == UNLISTED
        out.write(f"identity-{number}", with_columns(identity, row=places[-1], unlisted=unlisted))
        out.write(f"values-{number}", pa.concat_tables(map(own.originals, parts)))
    deleted = np.setdiff1d(rows_in(working.reached), found := np.concatenate(places))
    out.write("deleted", pa.table({"row": deleted}))
    added = int((found < 0).sum())
    return {"added": added, "changed": len(found) - added, "unchanged": 0, "deleted": len(deleted), "not_found": 0}


@stage(IDENTIFY, "Gathering the entity ids")
def merge_ids(
    out: Artifact, job: Job, base: Base, working: WorkingSet, rows: Artifact[ReadFacts], published: IdentifyFacts
) -> IdentifyFacts:
    """`published` are the facts that the version gave for the whole table."""
    groups, taken = base.ids.facts["groups"], keys_of(base.rows, rows_in(working.reached))
    claims = sum(fan_out(_merge_claims, range(groups), out, base, working, taken))
    fan_out(_merge_ids, range(len(rows.facts["parts"])), out, base, working, Rows(rows))
    lineage: StoredLineage = {"ids": out.name, "rows": rows.name, "clusters": "", "base": out.name}
    return published | {"groups": groups, "claims": claims, "lineage": lineage}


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
    labels = np.concatenate([column(clusters.read(f"members-{part}", ["cluster"]), "cluster") for part in range(parts)])
    entities, entity_of = column(whole(ids, "ids", parts), "entity"), np.zeros(labels.max(initial=0) + 1, np.uint64)
    entity_of[labels] = entities
    return clusters.facts["entities"] == ids.facts["entities"] and bool((entity_of[labels] == entities).all())


def _share(artifact: Artifact, name: str, by: str, group: int, groups: int) -> pa.Table:
    """The rows of a working set's table that belong to one group of the base's."""
    table = whole(artifact, name, artifact.facts["groups"])
    return table.filter(range_of(column(table, by), groups) == group)


def _in_order(by: str, *tables: pa.Table) -> pa.Table:
    table = pa.concat_tables(tables)
    return table.take(order_of(column(table, by)))


def _merge_claims(group: int, out: Artifact, base: Base, working: WorkingSet, taken: Hashes) -> int:
    awake, asleep, register = (
        _share(working.ids, name, "entity", group, base.ids.facts["groups"]) for name in ("awake", "asleep", "register")
    )
    claims, issued = base.ids.read(f"awake-{group}"), base.ids.read(f"register-{group}")
    awake = _in_order("entity", claims.filter(find(taken, column(claims, "key")) < 0), awake)
    issued = issued.filter(find(column(register, "entity"), column(issued, "entity")) < 0)
    changes = whole(working.ids, "changes", working.ids.facts["groups"])
    out.write(f"awake-{group}", awake)
    out.write(f"asleep-{group}", asleep)
    out.write(f"register-{group}", _in_order("entity", issued, register))
    out.write(f"changes-{group}", changes[:0] if group else changes)
    return len(awake) + len(asleep)


def _merge_ids(part: int, out: Artifact, base: Base, working: WorkingSet, rows: Rows) -> None:
    keys = column(rows.identity(part), "key")
    own, former = Rows(working.rows), Rows(base.rows)
    places = own.find_keys(keys)
    entities = look_up(column(whole(working.ids, "ids", len(own.parts)), "entity"), places)
    # Untaken rows keep their order, and a part holds those of one part of the base.
    untaken = np.flatnonzero(places < 0)
    if len(untaken):
        [row] = former.find_keys(keys[untaken[:1]])
        stored = former.parts[number := int(former.part_of(np.array([row]))[0])]
        kept = ~np.isin(stored.first_row + np.arange(stored.size), rows_in(working.reached))
        entities[untaken] = column(base.ids.read(f"ids-{number}"), "entity")[kept]
    out.write(f"ids-{part}", pa.table({"entity": entities}))
