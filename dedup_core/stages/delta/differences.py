"""Find the changes that turn the current records into those of a whole input. It holds a few numbers for each row."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Hashes, column
from dedup_core.base.text.words import WordList
from dedup_core.inputs.changes import Changes
from dedup_core.inputs.record_ids import content_of, ids_of_content
from dedup_core.inputs.rows import UNLISTED, Rows
from dedup_core.inputs.snapshots import snapshot
from dedup_core.inputs.sources import Source
from dedup_core.publish.claims import look_up
from dedup_core.publish.deltas.parts import Base, WorkingSet, rows_in, whole
from dedup_core.publish.deltas.splice import sources_of
from dedup_core.stages.delta.limits import NotLocal, check_count
from dedup_core.store.job import Job
from dedup_core.store.versions import Version


class _Listed(NamedTuple):
    """Something of every row."""

    names: Hashes
    content: Hashes
    unlisted: Flags

    @classmethod
    def of(cls, *tables: Rows) -> Self:
        held = pa.concat_tables(
            whole(one.artifact, "identity", len(one.parts), ["content", "input_row"]) for one in tables
        )
        names = np.concatenate([rows.all_names() for rows in tables])
        return cls(names, column(held, "content"), column(held, "input_row") == UNLISTED)


def differences(job: Job, given: Rows, base: Base, working: WorkingSet | None, parent: Version) -> Changes | NotLocal:
    """The changes, unless they are many, or the base's tables would not have the input's columns and order.

    The refusal is returned, since an orchestrator would take it for a failure.
    """
    try:
        return _changes(job, given, base, working, parent)
    except NotLocal as refusal:
        return refusal


def has_same_order(given: Rows, current: Rows) -> bool:
    """For a version that has just the input's records, and those in no input: whether each lies as the input has it."""
    sizes = zip(current.sources, given.sources, strict=True)
    listed = np.concatenate([np.arange(own.rows) < other.rows for own, other in sizes])
    return all(np.array_equal(of(current)[listed], of(given)) for of in (Rows.all_names, Rows.input_rows))


def _changes(job: Job, given: Rows, base: Base, working: WorkingSet | None, parent: Version) -> Changes:
    stored = [Rows(base.rows), *([Rows(working.rows)] if working else [])]
    if _shape(given) != _shape(stored[0]):
        raise NotLocal("the columns have changed")
    new, old = _Listed.of(given), _Listed.of(*stored)
    present = np.delete(np.arange(len(old.names)), rows_in(working.reached) if working else [])
    places = look_up(present, WordList(old.names[present]).find(new.names), -1)
    changed = (places < 0) | (look_up(old.content, places) != new.content) | look_up(old.unlisted, places)
    gone = np.zeros(len(old.names), np.bool_)
    gone[present] = ~old.unlisted[present]
    gone[places[places >= 0]] = False
    check_count(int(changed.sum() + gone.sum()), parent)
    if (np.diff(places[~changed & (places < stored[0].count)]) < 0).any():
        raise NotLocal("records that have not changed are in another order")

    records = []
    for number, source in enumerate(job.sources):
        parts = [(at, part) for at, part in enumerate(given.parts) if part.source == number]
        tables = [given.originals(at).filter(changed[part.first_row :][: part.size]) for at, part in parts]
        if len(table := pa.concat_tables(tables)):
            own = changed & (sources_of(given) == number)
            if not given.sources[number].id_column and not _have_their_ids_alone(given, own, table):
                raise NotLocal("a record without an id has gained a copy")
            records.append(source.model_copy(update={"files": snapshot([table], "frame", job.store)}))
    deleted = pa.concat_tables(map(_names_of, stored, np.split(gone, [stored[0].count]), strict=False))
    deletions = Source(name="delete", location="the input", files=snapshot([deleted], "frame", job.store))
    return Changes(records=tuple(records), deletions=deletions)


def _shape(rows: Rows) -> list[object]:
    schemas = {part.source: rows.schema(part) for part in rows.parts}
    return [(source.name, source.id_column, source.format, schemas[at]) for at, source in enumerate(rows.sources)]


def _have_their_ids_alone(rows: Rows, chosen: Flags, values: pa.Table) -> bool:
    """Identical records without ids are numbered, so an update would take a new copy for the first."""
    return bool(_names_of(rows, chosen)["record_id"].combine_chunks() == ids_of_content(content_of(values)))


def _names_of(rows: Rows, chosen: Flags) -> pa.Table:
    ids = rows.beside(rows.artifact, "identity", "record_id", np.flatnonzero(chosen))
    names = pa.array([source.name for source in rows.sources], ids.type)
    return pa.table({"source": names.take(sources_of(rows)[chosen]), "record_id": ids})
