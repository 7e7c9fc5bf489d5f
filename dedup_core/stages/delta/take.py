"""Take rows of the base into a working set, with what the register and the claims hold of them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, Ints, column, find, offsets_of
from dedup_core.base.parallel import fan_out
from dedup_core.base.text.words import WordList
from dedup_core.inputs.rows import Rows
from dedup_core.publish.claims import CLAIMS
from dedup_core.publish.deltas.parts import Base, WorkingSet, rows_in, whole
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import (
    IDENTIFY,
    READ,
    RECOGNISE,
    IdentifyFacts,
    PlaceFacts,
    ReachFacts,
    ReadFacts,
    RecogniseFacts,
)
from dedup_core.store.job import Job


class Taken(NamedTuple):
    """A working set before the changes. Only `placed` is of the records after them."""

    reached: Artifact[ReachFacts]
    placed: Artifact[PlaceFacts]
    rows: Artifact[ReadFacts]
    register: Artifact[RecogniseFacts]
    ids: Artifact[IdentifyFacts]


@stage(READ, "Taking their rows")
def take_rows(
    out: Artifact, job: Job, base: Base, earlier: WorkingSet | None, reached: Artifact[ReachFacts] | None
) -> ReadFacts:
    """One part for each source: the earlier set's rows, then those that are newly taken."""
    rows, new, sizes = Rows(base.rows), rows_in(reached, "new") if reached else np.zeros(0, np.int64), []
    former = Rows(earlier.rows) if earlier else None
    taken = list(zip(rows.parts, fan_out(_take_part, range(len(rows.parts)), rows, new), strict=True))
    for source in range(len(rows.sources)):
        pieces = (
            [(former.originals(p), former.identity(p)) for p in former.parts if p.source == source] if former else []
        )
        pieces += [piece for part, piece in taken if part.source == source]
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
    for source in sources:  # The guards have seen what became of them.
        source.update({"before": source["rows"], "kept": source["rows"], "edited": 0, "displaced": 0, "emptied": []})
    return {"read": rows.name, "groups": 1, "rekeyed": False, "sources": sources}


@stage(IDENTIFY, "Taking their entity ids")
def take_ids(
    out: Artifact, job: Job, base: Base, earlier: WorkingSet | None, rows: Artifact[ReadFacts]
) -> IdentifyFacts:
    """Write what `identify` carries over, and the `ids-{part}` that the moves start from."""
    own, last = Rows(rows), earlier.ids if earlier else base.ids
    keys = column(whole(rows, "identity", len(own.parts), ["key"]), "key")
    tables = [whole(earlier.ids, "awake", earlier.ids.facts["groups"])] if earlier else []
    new = np.setdiff1d(keys, column(tables[0], "key")) if earlier else keys
    tables += fan_out(_take_claims, range(base.ids.facts["groups"]), base.ids, new)
    awake = pa.concat_tables(tables).sort_by("key")
    asleep = whole(last, "asleep", last.facts["groups"]) if last.facts["generation"] > 1 else CLAIMS.empty_table()
    out.write("awake-0", awake)
    out.write("asleep-0", asleep)
    # Whether its own id lives or was retired, a claim's successor is the id of its record's entity.
    for part in range(len(own.parts)):
        found = find(column(awake, "key"), column(own.identity(part), "key"))
        out.write(f"ids-{part}", pa.table({"entity": column(awake, "successor")[found]}))
    entities = len(np.unique(column(awake, "successor")))
    return last.facts | {"groups": 1, "claims": len(awake) + len(asleep), "entities": entities}


def _take_part(number: int, rows: Rows, wanted: Ints) -> tuple[pa.Table, pa.Table]:
    positions = wanted[rows.part_of(wanted) == number] - rows.parts[number].first_row
    names = rows.artifact.facts["tables"][number], f"identity-{number}"
    values, identity = (rows.artifact.take_once(name, positions) for name in names)
    return values, identity


def _take_claims(group: int, ids: Artifact[IdentifyFacts], keys: Hashes) -> pa.Table:
    held = column(ids.read(f"awake-{group}", ["key"]), "key")
    return ids.take_once(f"awake-{group}", np.flatnonzero(WordList(keys).find(held) >= 0))
