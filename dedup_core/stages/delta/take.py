"""Take rows of the base into a working set, with what the register and the claims hold of them."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import column, find, offsets_of
from dedup_core.inputs.rows import Rows
from dedup_core.publish.claims import CLAIMS
from dedup_core.stages.delta.parts import Base, WorkingSet, keys_of, rows_in, whole
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import IDENTIFY, READ, RECOGNISE, IdentifyFacts, ReachFacts, ReadFacts, RecogniseFacts
from dedup_core.store.job import Job


@stage(READ, "Taking their rows")
def take_rows(
    out: Artifact, job: Job, base: Base, earlier: WorkingSet | None, reached: Artifact[ReachFacts]
) -> ReadFacts:
    """One part for each source: the earlier set's rows, then those that are newly taken."""
    rows, new, sizes = Rows(base.rows), rows_in(reached, "new"), []
    parts, former = rows.part_of(new), Rows(earlier.rows) if earlier else None
    for source in range(len(rows.sources)):
        pieces = (
            [(former.originals(p), former.identity(p)) for p in former.parts if p.source == source] if former else []
        )
        for number, part in enumerate(rows.parts):
            if part.source == source and (len(own := new[parts == number] - part.first_row) or not pieces):
                pieces.append((rows.originals(number).take(own), rows.identity(number).take(own)))
        values, identity = map(pa.concat_tables, zip(*pieces, strict=True))
        out.write(f"rows-{source}", values)
        out.write(f"identity-{source}", identity)
        sizes.append(len(identity))
    starts = offsets_of(np.array(sizes)).tolist()
    return {
        "rows": starts[-1],
        "sources": [replace(source, rows=size).stored() for source, size in zip(rows.sources, sizes, strict=True)],
        "parts": [(source, starts[source], size) for source, size in enumerate(sizes)],
        "tables": [f"rows-{source}" for source in range(len(sizes))],
        "rekeyed": rows.rekeyed or bool(former and former.rekeyed),
    }


@stage(RECOGNISE, "Taking the records that have left")
def register_for(
    out: Artifact, job: Job, register: Artifact[RecogniseFacts], rows: Artifact[ReadFacts]
) -> RecogniseFacts:
    """The same register beside other rows: a working set's, or again those of the whole table."""
    out.write("register-0", absent := whole(register, "register", register.facts["groups"]))
    counts = {source["name"]: source["rows"] for source in rows.facts["sources"]}
    sizes = np.bincount(column(absent, "source"), minlength=len(register.facts["sources"])).tolist()
    sources = [
        source | {"rows": (count := counts.get(source["name"], 0)), "registered": count + size}
        for source, size in zip(register.facts["sources"], sizes, strict=True)
    ]
    return {"read": rows.name, "groups": 1, "rekeyed": False, "sources": sources}


@stage(IDENTIFY, "Taking their entity ids")
def take_ids(
    out: Artifact,
    job: Job,
    base: Base,
    earlier: WorkingSet | None,
    reached: Artifact[ReachFacts],
    rows: Artifact[ReadFacts],
) -> IdentifyFacts:
    """Write what `identify` carries over, and the `ids-{part}` that the moves start from."""
    keys, last = keys_of(base.rows, rows_in(reached, "new")), earlier.ids if earlier else base.ids
    tables = [whole(earlier.ids, "awake", earlier.ids.facts["groups"])] if earlier else []
    for claims in (base.ids.read(f"awake-{group}") for group in range(base.ids.facts["groups"])):
        tables.append(claims.filter(find(keys, column(claims, "key")) >= 0))
    awake = pa.concat_tables(tables).sort_by("key")
    asleep = whole(last, "asleep", last.facts["groups"]) if last.facts["generation"] > 1 else CLAIMS.empty_table()
    out.write("awake-0", awake)
    out.write("asleep-0", asleep)
    # Whether its own id lives or was retired, a claim's successor is the id of its record's entity.
    for part in range(len(rows.facts["parts"])):
        found = find(column(awake, "key"), column(Rows(rows).identity(part), "key"))
        out.write(f"ids-{part}", pa.table({"entity": column(awake, "successor")[found]}))
    entities = len(np.unique(column(awake, "successor")))
    return last.facts | {"groups": 1, "claims": len(awake) + len(asleep), "entities": entities}
