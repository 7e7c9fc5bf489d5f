"""Where the records of a working set lie among those of the base."""

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Ints, column, offsets_of, with_columns
from dedup_core.base.take import take
from dedup_core.base.text.words import WordList
from dedup_core.inputs.rows import UNLISTED, Rows
from dedup_core.publish.claims import look_up
from dedup_core.publish.deltas.parts import Base, WorkingSet, rows_in
from dedup_core.publish.deltas.splice import sources_of
from dedup_core.stages.delta.reach import Edit
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import PLACE, READ, PlaceFacts, ReachFacts, ReadFacts
from dedup_core.store.job import Job

_LAST = np.iinfo(np.int64).max


@stage(PLACE, "Placing the records")
def place_as_before(
    out: Artifact, job: Job, base: Base, earlier: WorkingSet | None, reached: Artifact[ReachFacts], edit: Edit
) -> PlaceFacts:
    """A changed record keeps its place, and new ones follow the last of their source."""
    stored, (before, after), new = Rows(base.rows), map(Rows, edit), rows_in(reached, "new")
    listed = earlier.placed if earlier and earlier.placed.facts["listed"] else None
    former = Rows(earlier.rows).all_names() if earlier else np.zeros(0, np.uint64)
    fresh = WordList(former).find(names := before.all_names()) < 0
    input_rows = stored.beside(listed, "listed", "input_row", new) if listed else before.input_rows()[fresh]
    known = pa.table({"before": new, "rank": np.full(len(new), _LAST), "input_row": input_rows})
    if earlier:
        placed = with_columns(earlier.placed.read("own"), rank=np.arange(len(former)))
        known = pa.concat_tables([known, placed.select(known.column_names)])
    found = WordList(np.append(names[fresh], former)).find(after.all_names())
    sources, own = sources_of(after), after.input_rows()
    untaken = np.diff(_starts(stored) - np.searchsorted(rows_in(reached), _starts(stored)))
    precedes, ranks, input_rows = (look_up(column(known, name), found, _LAST) for name in known.column_names)
    input_rows = np.where(found >= 0, np.maximum(input_rows, 1), own + untaken[sources])
    _write(out, stored, sources, precedes, ranks, np.where(own == UNLISTED, UNLISTED, input_rows))
    if listed:
        for name in (f"listed-{part}.arrow" for part in range(len(stored.parts))):
            out.write_bytes(name, listed.read_bytes(name))
    return {"listed": bool(listed)}


@stage(PLACE, "Placing the records")
def place_as_listed(
    out: Artifact,
    job: Job,
    base: Base,
    reached: Artifact[ReachFacts],
    rows: Artifact[ReadFacts],
    given: Artifact[ReadFacts],
) -> PlaceFacts:
    """As a whole input has them. Its other rows are the base's untaken ones, in their order."""
    stored, own = Rows(base.rows), Rows(rows)
    found, input_rows = WordList(own.all_names()).find(Rows(given).all_names()), Rows(given).input_rows()
    untaken, at = np.delete(np.arange(stored.count), rows_in(reached)), np.flatnonzero(found >= 0)
    positions = np.full(own.count, -1)
    positions[found[at]] = np.arange(len(at))
    precedes = np.append(untaken, _LAST)[at - np.arange(len(at))]
    precedes, ranks = (look_up(values, positions, _LAST) for values in (precedes, at))
    _write(out, stored, sources_of(own), precedes, ranks, look_up(input_rows[at], positions, UNLISTED))
    listed = np.zeros(stored.count, np.int64)
    listed[untaken] = input_rows[found < 0]
    # A taken row repeats the number before it, so that the column still compresses to its steps.
    listed = listed[np.maximum.accumulate(np.where(listed > 0, np.arange(stored.count), 0))]
    for number, part in enumerate(stored.parts):
        out.write(f"listed-{number}", pa.table({"input_row": listed[part.first_row :][: part.size]}))
    return {"listed": True}


@stage(READ, "Putting the records in order")
def in_order(out: Artifact, job: Job, read: Artifact[ReadFacts], placed: Artifact[PlaceFacts]) -> ReadFacts:
    """The working set in the order of the whole table, on which a golden rule may depend."""
    rows, order = Rows(read), column(placed.read("own"), "row")
    for source, start in enumerate(_starts(rows)[:-1]):
        parts = {number: part for number, part in enumerate(rows.parts) if part.source == source}
        for name, part_of in (("rows", rows.originals), ("identity", rows.identity)):
            table = pa.concat_tables(map(part_of, parts))
            for number, part in parts.items():
                out.write(f"{name}-{number}", take(table, order[part.first_row :][: part.size] - start))
    return read.facts | {"tables": [f"rows-{number}" for number in range(len(rows.parts))]}


def _write(out: Artifact, stored: Rows, sources: Ints, precedes: Ints, ranks: Ints, input_rows: Ints) -> None:
    """Write `own`: the working set's rows in their order, each with the row of the base that it comes `before`.

    `ranks` orders those that come before the same one.
    """
    precedes = np.minimum(precedes, _starts(stored)[sources + 1])
    order = np.lexsort((ranks, precedes, sources))
    out.write("own", pa.table({"row": order, "before": precedes[order], "input_row": input_rows[order]}))


def _starts(rows: Rows) -> Ints:
    return offsets_of(np.array([source.rows for source in rows.sources]))
