"""Records that were added one at a time stay in the store until an input lists them or an update deletes them."""

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import column
from dedup_core.base.errors import Damaged, InputError
from dedup_core.inputs.changes import Changes
from dedup_core.inputs.header import match_column
from dedup_core.inputs.rows import UNLISTED, Rows
from dedup_core.inputs.snapshots import snapshot
from dedup_core.inputs.sources import Source
from dedup_core.inputs.text import TEXT
from dedup_core.storage.artifacts import Artifact
from dedup_core.store.additions import read_additions
from dedup_core.store.job import Job
from dedup_core.store.names import Record

type _Records = dict[Record, dict[str, str]]


def has_unlisted(job: Job) -> bool:
    return job.pin.additions[0] < job.pin.additions[1] or _parent_has_unlisted(job)


def unlisted_records(job: Job, rows: Rows) -> Changes:
    """Those that the rows lack, saved under their content so that a run which repeats another finds its artifacts."""
    records = _of_parent(job) if _parent_has_unlisted(job) else {}
    records |= {added.record: added.values for added in read_additions(job.store, *job.pin.additions)}
    by_name = {source.name: source for source in rows.sources}
    if len(by_name) == 1 and job.pin.known and len(job.pin.known.sources) == 1:  # The one source may be renamed.
        records = {Record(rows.sources[0].name, record.id): values for record, values in records.items()}
    if gone := {record.source for record in records} - by_name.keys():
        raise InputError(
            f"source {min(gone)!r} is not among the inputs, and has records that were added one by one; "
            "give an input that name with NAME=INPUT, or remove them with `dedup update --delete`"
        )
    names = sorted(records)
    found = rows.find([name.source for name in names], [name.id for name in names])
    sources = []
    for source in rows.sources:
        lacking = [name for name, row in zip(names, found, strict=True) if row < 0 and name.source == source.name]
        if lacking:
            table = _as_table([records[name] for name in lacking], source.columns)
            if source.id_column:
                at = table.column_names.index(source.id_column)
                table = table.set_column(at, source.id_column, pa.array([name.id for name in lacking], TEXT))
            files = snapshot([table], "frame", job.store)
            sources.append(Source(name=source.name, location="the records that were added one by one", files=files))
    return Changes(records=tuple(sources), unlisted=True)


def _parent_has_unlisted(job: Job) -> bool:
    """Whether a run that reads its input anew has to take some from the parent's rows."""
    return bool(job.pin.known and job.pin.known.unlisted and not (job.pin.same_rows or job.pin.update))


def _of_parent(job: Job) -> _Records:
    assert job.pin.known
    rows = Rows(Artifact.named(job.store, job.pin.known.rows))
    if not rows.artifact.is_complete():
        raise Damaged(
            f"{rows.artifact.url} is damaged, and holds records that are in no input; "
            "restore that folder, or roll back to an earlier version"
        )
    places = [
        part.first_row + np.flatnonzero(column(rows.identity(part), "input_row") == UNLISTED) for part in rows.parts
    ]
    table = rows.take(np.concatenate(places))
    names = map(Record, table[0].to_pylist(), table[1].to_pylist(), strict=True)
    return dict(zip(names, table.select(range(2, table.num_columns)).to_pylist(), strict=True))


def _as_table(records: list[dict[str, str]], columns: list[str]) -> pa.Table:
    """A column that the input no longer has goes from these records too."""
    given = list(dict.fromkeys(name for values in records for name in values))
    own = {name: match_column(name, given) or name for name in columns}
    return pa.table({name: pa.array([values.get(own[name]) or None for values in records], TEXT) for name in columns})
