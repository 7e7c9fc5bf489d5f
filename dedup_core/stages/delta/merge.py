"""Write the rows and the ids of a delta version as a full one has them."""

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import column, offsets_of, with_columns
from dedup_core.base.parallel import fan_out
from dedup_core.inputs.rows import UNLISTED, Rows
from dedup_core.publish.deltas.parts import whole
from dedup_core.stages.stage import stage
from dedup_core.stages.without import regroup
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import CLUSTER, IDENTIFY, READ, ClusterFacts, IdentifyFacts, ReadFacts, StoredLineage
from dedup_core.store.job import Job

type _Piece = tuple[int, slice]
"""Some rows of a part."""


@stage(READ, "Gathering the records", lambda job: job.config.layout.part_rows)
def merge_rows(out: Artifact, job: Job, view: Artifact[ReadFacts]) -> ReadFacts:
    rows, pieces = Rows(view), _pieces(view, job)
    unlisted = sum(fan_out(_write_rows, enumerate(pieces), out, rows))
    sizes = [span.stop - span.start for _, span in pieces]
    owners, starts = [rows.parts[part].source for part, _ in pieces], offsets_of(np.array(sizes))[:-1].tolist()
    tables = [f"rows-{number}" for number in range(len(pieces))]
    return view.facts | {"parts": list(zip(owners, starts, sizes, strict=True)), "tables": tables, "unlisted": unlisted}


@stage(IDENTIFY, "Gathering the entity ids")
def merge_ids(
    out: Artifact, job: Job, view: Artifact[IdentifyFacts], rows_view: Artifact[ReadFacts], rows: Artifact[ReadFacts]
) -> IdentifyFacts:
    claims = sum(fan_out(_write_claims, range(view.facts["groups"]), out, view))
    fan_out(_write_ids, enumerate(_pieces(rows_view, job)), out, view)
    lineage: StoredLineage = {"ids": out.name, "rows": rows.name, "clusters": "", "base": out.name}
    return view.facts | {"claims": claims, "lineage": lineage}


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


def _pieces(view: Artifact[ReadFacts], job: Job) -> list[_Piece]:
    """A part that has outgrown the limit by a quarter is cut again."""
    most, pieces = job.config.layout.part_rows, list[_Piece]()
    for number, part in enumerate(Rows(view).parts):
        starts = range(0, max(1, part.size - most // 4), most)
        pieces += [(number, slice(*span)) for span in zip(starts, [*starts[1:], part.size], strict=True)]
    return pieces


def _write_rows(numbered: tuple[int, _Piece], out: Artifact, rows: Rows) -> int:
    number, (part, span) = numbered
    identity: pa.Table = rows.identity(part)[span]
    out.write(f"identity-{number}", identity)
    out.write(f"rows-{number}", rows.originals(part)[span])
    return int((column(identity, "input_row") == UNLISTED).sum())


def _write_ids(numbered: tuple[int, _Piece], out: Artifact, view: Artifact[IdentifyFacts]) -> None:
    number, (part, span) = numbered
    out.write(f"ids-{number}", view.read(f"ids-{part}")[span])


def _write_claims(group: int, out: Artifact, view: Artifact[IdentifyFacts]) -> int:
    tables = {kind: view.read(f"{kind}-{group}") for kind in ("awake", "asleep", "register", "changes")}
    for kind, table in tables.items():
        out.write(f"{kind}-{group}", table)
    return len(tables["awake"]) + len(tables["asleep"])
