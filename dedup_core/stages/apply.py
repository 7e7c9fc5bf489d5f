"""Apply changes to the rows: a changed record keeps its place, and new ones follow the last of their source."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import column, offsets_of
from dedup_core.base.parallel import fan_out
from dedup_core.inputs.changes import Changes
from dedup_core.inputs.columns import conform
from dedup_core.inputs.rows import UNLISTED, Rows
from dedup_core.inputs.text import ENTRY
from dedup_core.stages.changes import read_changes
from dedup_core.stages.stage import Step, stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import READ, ChangeFacts, ReadFacts
from dedup_core.store.job import Job


class _Part(NamedTuple):
    """How to make a part of the new rows."""

    source: int
    former: int | None
    """The part whose rows it starts with."""
    new: range
    """Those of the source's new records that follow them."""


@dataclass(frozen=True)
class _Work:
    out: Artifact
    rows: Rows
    changed: Artifact[ChangeFacts]


def with_changes(job: Job, step: Step, rows: Artifact[ReadFacts], changes: Changes) -> Artifact[ReadFacts]:
    """The rows after some changes. They are the same artifact if these change nothing."""
    changed = step(read_changes, job, rows, changes)
    counts = changed.facts
    if not (counts["added"] or counts["changed"] or counts["deleted"]):
        return rows
    return step(apply_changes, job, rows, changed)


@stage(READ, "Applying the changes", lambda job: job.config.layout.part_rows)
def apply_changes(out: Artifact, job: Job, read: Artifact[ReadFacts], changed: Artifact[ChangeFacts]) -> ReadFacts:
    rows = Rows(read)
    plan = [part for source in range(len(rows.sources)) for part in _plan(rows, changed, source, job)]
    sizes, unlisted_counts = np.array(fan_out(_write_part, enumerate(plan), _Work(out, rows, changed))).T
    owners = np.array([part.source for part in plan])
    sources = [
        replace(
            source,
            rows=int(sizes[owners == number].sum()),
            columns=[name for name in changed.read(f"values-{number}").column_names if name != ENTRY],
            notes=[],
        )
        for number, source in enumerate(rows.sources)
    ]
    return {
        "rows": int(sizes.sum()),
        "sources": [source.stored() for source in sources],
        "parts": list(zip(owners.tolist(), offsets_of(sizes)[:-1].tolist(), sizes.tolist(), strict=True)),
        "tables": [f"rows-{part}" for part in range(len(plan))],
        "rekeyed": rows.rekeyed,
        "unlisted": int(unlisted_counts.sum()),
        "applied": changed.facts,
    }


def _plan(rows: Rows, changed: Artifact[ChangeFacts], source: int, job: Job) -> list[_Part]:
    *earlier, last = (number for number, part in enumerate(rows.parts) if part.source == source)
    new = range(int((column(changed.read(f"identity-{source}"), "row") < 0).sum()))
    most = job.config.layout.part_rows
    room = max(0, most - rows.parts[last].size)
    return [
        *(_Part(source, number, new[:0]) for number in earlier),
        _Part(source, last, new[:room]),
        *(_Part(source, None, new[start : start + most]) for start in range(room, len(new), most)),
    ]


def _write_part(numbered: tuple[int, _Part], work: _Work) -> tuple[int, int]:
    """Returns how many rows the part has, and how many of them are in no input."""
    number, (source, former, new) = numbered
    rows, given = work.rows, work.changed.read(f"identity-{source}")
    values, places = work.changed.read(f"values-{source}"), column(given, "row")
    part = rows.parts[former or 0]
    size = 0 if former is None else part.size
    # Positions among the former rows, which the given ones follow.
    edited = np.flatnonzero((places >= part.first_row) & (places < part.first_row + size))
    kept = np.flatnonzero(~np.isin(part.first_row + np.arange(size), column(work.changed.read("deleted"), "row")))
    added = size + np.flatnonzero(places < 0)[new.start : new.stop]
    current = np.arange(size)
    current[places[edited] - part.first_row] = size + edited
    chosen = np.append(current[kept], added)

    stored = rows.identity(former or 0)[:size]
    first_row = rows.sources[source].rows + 2 + new.start  # As if they followed in a file with a header.
    input_rows = np.append(column(stored, "input_row")[kept], first_row + np.arange(len(added)))
    unlisted = column(given, "unlisted")[chosen[chosen >= size] - size]
    input_rows[chosen >= size] = np.where(unlisted, UNLISTED, np.maximum(input_rows[chosen >= size], 1))
    identity = {
        "record_id": pa.concat_tables(own.select(["record_id"]) for own in (stored, given)).take(chosen)["record_id"],
        "key": np.append(column(stored, "key"), column(given, "key"))[chosen],
        "content": np.append(column(stored, "content"), column(given, "content"))[chosen],
        "input_row": input_rows,
    }
    originals = values[:0] if former is None else conform(rows.originals(former), values.schema)
    work.out.write(f"identity-{number}", pa.table(identity))
    work.out.write(f"rows-{number}", pa.concat_tables([originals, values]).take(chosen))
    return len(chosen), int((input_rows == UNLISTED).sum())
