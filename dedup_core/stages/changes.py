"""The changes stage: which stored rows an update replaces or deletes, and which it adds.

It holds all the changes at once, and of the stored rows only those that they name.
"""

from collections import Counter

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, Ints, column, with_columns
from dedup_core.base.errors import InputError
from dedup_core.base.hashing import hash_one, hash_text
from dedup_core.config.sources import SourceOptions
from dedup_core.inputs.alignment import concatenate
from dedup_core.inputs.batch import blaming
from dedup_core.inputs.changes import Changes, check_ids, fitted, read_whole, widened
from dedup_core.inputs.columns import conform
from dedup_core.inputs.record_ids import content_of, ids_of_content
from dedup_core.inputs.rows import UNLISTED, Rows, record_keys
from dedup_core.inputs.sources import Source
from dedup_core.inputs.text import TEXT, as_text
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import CHANGES, ChangeFacts, ReadFacts
from dedup_core.store.job import Job
from dedup_core.store.record_lists import names_in_table


@stage(CHANGES, "Reading the changes", lambda job: job.config.sources)
def read_changes(out: Artifact, job: Job, read: Artifact[ReadFacts], changes: Changes) -> ChangeFacts:
    """Write the `deleted` rows, and for each source `values-{n}` with their `identity-{n}`.

    That has the `row` which each record replaces, or -1. Records that are as they were are left out, but
    are among the `named` rows.
    """
    rows, counts, named = Rows(read), Counter[str](), [np.zeros(0, np.uint64)]
    found = []
    for number, source in enumerate(rows.sources):
        options = job.config.sources.get(source.name, SourceOptions())
        values, identity = _replacements(
            rows, number, [one for one in changes.records if one.name == source.name], options
        )
        named.append(column(identity, "key"))
        places = column(identity, "row")
        known = places >= 0
        key, content, input_row = (
            rows.beside(read, "identity", name, places[known]) for name in ("key", "content", "input_row")
        )
        keys = column(identity, "key").copy()
        keys[known] = key.to_numpy()
        identity = with_columns(identity, key=keys, unlisted=np.full(len(keys), changes.unlisted))
        found.append(places)
        differs = ~known
        differs[known] = (content.to_numpy() != column(identity, "content")[known]) | (input_row.to_numpy() == UNLISTED)
        counts.update(added=int((~known).sum()), changed=int((known & differs).sum()), unchanged=int((~differs).sum()))
        out.write(f"values-{number}", values.filter(differs))
        out.write(f"identity-{number}", identity.filter(differs))
    deleted = _deleted(rows, changes.deletions, np.concatenate(named)) if changes.deletions else np.zeros(0, np.int64)
    out.write("named", pa.table({"row": np.concatenate([*found, deleted])}))
    out.write("deleted", pa.table({"row": np.unique(deleted[deleted >= 0])}))
    return {
        "added": counts["added"],
        "changed": counts["changed"],
        "unchanged": counts["unchanged"],
        "deleted": len(np.unique(deleted[deleted >= 0])),
        "not_found": int((deleted < 0).sum()),
    }


def _replacements(rows: Rows, number: int, inputs: list[Source], options: SourceOptions) -> tuple[pa.Table, pa.Table]:
    """The records that some inputs hold for one source, complete with all its columns, and their identities."""
    source = rows.sources[number]
    stored = rows.schema(next(part for part in rows.parts if part.source == number)).empty_table()
    tables = []
    for given in inputs:
        if len(table := read_whole(given, options)):
            with blaming(given.location):
                tables.append(_completed(fitted(table, source, stored.schema), rows, number, stored))
    values = _stacked([stored, *tables])
    if source.id_column:
        ids, content = as_text(values[source.id_column]), content_of(values.drop_columns(source.id_column))
        with blaming(", ".join(given.location for given in inputs)):
            check_ids(ids, source.id_column)
    else:
        ids = ids_of_content(content := content_of(values))
    identity = {
        "record_id": ids,
        "key": record_keys(hash_one(source.name), ids),
        "content": content,
        "row": _find(rows, number, ids),
    }
    return values, pa.table(identity)


def _completed(table: pa.Table, rows: Rows, number: int, stored: pa.Table) -> pa.Table:
    """In a column that the changes lack, a known record keeps its value and a new one has none."""
    source = rows.sources[number]
    lacking = [name for name in stored.column_names if name not in table.column_names]
    if not lacking:
        return table
    blank = conform(pa.table({"": pa.nulls(1)}), stored.schema, all_text=source.format in ("csv", "tsv"))
    # An entry replaces the whole of the former one.
    by_id = source.id_column and source.columns == stored.column_names
    places = _find(rows, number, as_text(table[source.id_column])) if by_id else np.full(len(table), -1)
    known = np.unique(places[places >= 0])
    parts = rows.part_of(known)
    tables = rows.artifact.facts["tables"]
    pieces = [rows.artifact.take_once(tables[p], known[parts == p] - rows.parts[p].first_row) for p in np.unique(parts)]
    kept = pa.concat_tables([*pieces, blank]).take(np.where(places >= 0, np.searchsorted(known, places), len(known)))
    return pa.table(table.columns + kept.select(lacking).columns, table.column_names + lacking)


def _stacked(tables: list[pa.Table]) -> pa.Table:
    """Tables as one, in types to which every value of the first one's types can be converted."""
    whole = concatenate(tables, all_text=False)
    former = dict(zip(tables[0].column_names, tables[0].schema.types, strict=True))
    return conform(
        whole, pa.schema({own.name: widened(former.get(own.name, own.type), own.type) for own in whole.schema})
    )


def _find(rows: Rows, number: int, ids: pa.Array) -> Ints:
    return rows.find(pa.repeat(pa.scalar(rows.sources[number].name, TEXT), len(ids)), ids)


def _deleted(rows: Rows, given: Source, replaced: Hashes) -> Ints:
    """The row of each record to delete, or -1."""
    if not len(table := read_whole(given, SourceOptions())):
        return np.zeros(0, np.int64)
    names = names_in_table(table, given.location, rows.artifact.facts["sources"])
    both = np.isin(record_keys(hash_text(names["source"]), names["id"]), replaced)
    if both.any():
        record = names["id"][int(both.argmax())].as_py()
        raise InputError(f"{given.location}: record {record[:80]!r} is among the changed records too; give it once")
    return rows.find(names["source"], names["id"])
