"""Write the rows and the ids of a delta version as a full one has them, for a run of the whole table to start from."""

import numpy as np

from dedup_core.base.arrays import offsets_of
from dedup_core.base.errors import InputError
from dedup_core.base.parallel import fan_out
from dedup_core.inputs.rows import Rows
from dedup_core.publish.deltas.parts import WorkingSet
from dedup_core.stages.delta.take import register_for
from dedup_core.stages.stage import Step, stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import IDENTIFY, READ, IdentifyFacts, ReadFacts, StoredLineage
from dedup_core.store.job import Job
from dedup_core.store.pin import Lineage, Update
from dedup_core.store.versions import Version

type _Piece = tuple[int, slice]
"""Some rows of a part."""


def going_on_from_delta(job: Job, step: Step, version: Version) -> Job:
    """The job, with a delta version's records and ids in place of those of its base."""
    view, absent = version.artifact(READ), WorkingSet.of(version).register
    if not all(artifact.is_complete() for artifact in (view, absent, version.artifact(IDENTIFY))):
        raise InputError(
            f"{version.store}: version {version.number} was pruned or is damaged; "
            "restore it, or go on from another version with `dedup rollback`"
        )
    rows = step(merge_rows, job, view)
    register, ids = step(register_for, job, absent, rows), step(merge_ids, job, version.artifact(IDENTIFY), view, rows)
    assert job.pin.known and job.pin.lineage
    known = {"rows": rows.name, "recognised": register.name, "rekeyed": Rows(rows).rekeyed}
    return job.pinning(
        known=job.pin.known.model_copy(update=known | {"unlisted": rows.facts["unlisted"]}),
        # The base's clusters stay, for their memos.
        lineage=Lineage(ids=ids.name, rows=rows.name, clusters=job.pin.lineage.clusters, base=ids.name),
        update=job.pin.update and Update(rows=rows.name, changes=job.pin.update.changes),
        on_delta=False,
    )


@stage(READ, "Gathering the records", lambda job: job.config.layout.part_rows)
def merge_rows(out: Artifact, job: Job, view: Artifact[ReadFacts]) -> ReadFacts:
    rows, pieces = Rows(view), _pieces(view, job)
    fan_out(_write_rows, enumerate(pieces), out, rows)
    sizes = [span.stop - span.start for _, span in pieces]
    owners, starts = [rows.parts[part].source for part, _ in pieces], offsets_of(np.array(sizes))[:-1].tolist()
    tables = [f"rows-{number}" for number in range(len(pieces))]
    return view.facts | {"parts": list(zip(owners, starts, sizes, strict=True)), "tables": tables}


@stage(IDENTIFY, "Gathering the entity ids")
def merge_ids(
    out: Artifact, job: Job, view: Artifact[IdentifyFacts], rows_view: Artifact[ReadFacts], rows: Artifact[ReadFacts]
) -> IdentifyFacts:
    claims = sum(fan_out(_write_claims, range(view.facts["groups"]), out, view))
    fan_out(_write_ids, enumerate(_pieces(rows_view, job)), out, view)
    lineage: StoredLineage = {"ids": out.name, "rows": rows.name, "clusters": "", "base": out.name}
    return view.facts | {"claims": claims, "lineage": lineage}


def _pieces(view: Artifact[ReadFacts], job: Job) -> list[_Piece]:
    """A part that has outgrown the limit by a quarter is cut again."""
    most, pieces = job.config.layout.part_rows, list[_Piece]()
    for number, part in enumerate(Rows(view).parts):
        starts = range(0, max(1, part.size - most // 4), most)
        pieces += [(number, slice(*span)) for span in zip(starts, [*starts[1:], part.size], strict=True)]
    return pieces


def _write_rows(numbered: tuple[int, _Piece], out: Artifact, rows: Rows) -> None:
    number, (part, span) = numbered
    out.write(f"identity-{number}", rows.identity(part)[span])
    out.write(f"rows-{number}", rows.originals(part)[span])


def _write_ids(numbered: tuple[int, _Piece], out: Artifact, view: Artifact[IdentifyFacts]) -> None:
    number, (part, span) = numbered
    out.write(f"ids-{number}", view.read(f"ids-{part}")[span])


def _write_claims(group: int, out: Artifact, view: Artifact[IdentifyFacts]) -> int:
    tables = {kind: view.read(f"{kind}-{group}") for kind in ("awake", "asleep", "register", "changes")}
    for kind, table in tables.items():
        out.write(f"{kind}-{group}", table)
    return len(tables["awake"]) + len(tables["asleep"])
