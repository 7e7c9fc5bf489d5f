"""Find the changes that turn the current records into those of a whole input. It holds a few numbers for each row."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Hashes, Ints, column, find, sorted_by_hash
from dedup_core.inputs.changes import Changes
from dedup_core.inputs.rows import UNLISTED, Rows
from dedup_core.inputs.snapshots import snapshot
from dedup_core.inputs.sources import Source
from dedup_core.publish.claims import look_up
from dedup_core.stages.delta.parts import Base, WorkingSet, rows_in
from dedup_core.store.job import Job


class _Listed(NamedTuple):
    """Something of every row."""

    names: Hashes
    content: Hashes
    unlisted: Flags

    @classmethod
    def of(cls, *tables: Rows) -> Self:
        parts = [(rows, part) for rows in tables for part in range(len(rows.parts))]
        held = pa.concat_tables(
            rows.artifact.read(f"identity-{part}", ["content", "input_row"]) for rows, part in parts
        )
        names = np.concatenate([rows.names(part) for rows, part in parts])
        return cls(names, column(held, "content"), column(held, "input_row") == UNLISTED)

    def places(self, names: Hashes, among: Ints) -> Ints:
        """For each name, the first of some ascending rows that has it, or -1."""
        ordered, rows = sorted_by_hash(self.names[among], among)
        wanted, positions = sorted_by_hash(names, np.arange(len(names)))
        places = np.empty(len(names), np.int64)
        places[positions] = look_up(rows, find(ordered, wanted), -1)
        return places


def differences(job: Job, given: Rows, base: Base, working: WorkingSet | None, most: float) -> Changes | None:
    """The changes, unless there are more than `most`, or applying them would not give the input's columns and order."""
    stored = [Rows(base.rows), *([Rows(working.rows)] if working else [])]
    if _shape(given) != _shape(stored[0]) or not all(source.id_column for source in given.sources):
        return None
    new, old = _Listed.of(given), _Listed.of(*stored)
    everyone = np.arange(len(old.names))
    present = np.delete(everyone, rows_in(working.reached)) if working else everyone
    places = old.places(new.names, present)
    changed = (places < 0) | (look_up(old.content, places) != new.content) | look_up(old.unlisted, places)
    gone = np.zeros(len(everyone), np.bool_)
    gone[present] = ~old.unlisted[present]
    gone[places[places >= 0]] = False
    if changed.sum() + gone.sum() > most or not _in_order(
        given, old.places(new.names, everyone) if working else places
    ):
        return None

    records = []
    for number, part in enumerate(given.parts):
        if len(own := np.flatnonzero(changed[part.first_row : part.first_row + part.size])):
            files = snapshot([given.originals(number).take(own)], "frame", job.store)
            records.append(job.sources[part.source].model_copy(update={"files": files}))
    deleted = pa.concat_tables(
        rows.take(np.flatnonzero(own)).select([0, 1])
        for rows, own in zip(stored, np.split(gone, [stored[0].count]), strict=False)
    )
    deletions = Source(name="delete", location="the input", files=snapshot([deleted], "frame", job.store))
    return Changes(records=tuple(records), deletions=deletions)


def _shape(rows: Rows) -> list[object]:
    schemas = {part.source: rows.schema(part) for part in rows.parts}
    return [(source.name, source.id_column, source.format, schemas[at]) for at, source in enumerate(rows.sources)]


def _in_order(given: Rows, places: Ints) -> bool:
    """Whether each source has its known records in their former order, and then the new ones."""
    places = np.where(places < 0, np.iinfo(np.int64).max, places)
    ends = np.cumsum([source.rows for source in given.sources])
    return all((own[1:] >= own[:-1]).all() for own in np.split(places, ends))
