"""The records that a user names, one by one or in a file, and their keys."""

from collections.abc import Iterator, Sequence, Set

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import column
from dedup_core.base.errors import InputError
from dedup_core.base.hashing import hash_text
from dedup_core.base.section import suggest
from dedup_core.inputs.header import match_column
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.small import read_text_table
from dedup_core.inputs.text import TEXT, as_text
from dedup_core.publish.deltas.parts import WorkingSet
from dedup_core.storage.facts import READ, RECOGNISE, StoredSource
from dedup_core.store.decide import parse_record
from dedup_core.store.decision_log import read_log
from dedup_core.store.names import Record, keys_in
from dedup_core.store.versions import Version, history


def named_records(version: Version, texts: Sequence[str], url: str) -> list[Record]:
    """The records written as ID or SOURCE:ID, and those in the table at `url` if one is given."""
    names = [source.name for source in version.sources]
    return [*(parse_record(text, names) for text in texts), *(_read(url, version) if url else [])]


def every_key(version: Version, records: Sequence[Record], waiting: Set[Record]) -> tuple[set[int], list[Record]]:
    """The keys of records that are in the current version or have left it, and the records that are unknown.

    An unknown record is an error, unless a version that may have had it was pruned. Those that were added and are
    `waiting` for a version are known, and have no key.
    """
    rows = Rows(version.artifact(READ))
    present = keys_in(rows, records)
    gone = [record for record in records if record not in present]
    found = {*_registered(version, gone)}
    logged = read_log(version.store).named_by(rows).keys
    found |= {(record, logged[record]) for record in gone if record in logged}
    complete = True
    for earlier in history(version.store)[:-1] if gone else []:
        # What a delta version's working set lacks is in its base.
        if (held := WorkingSet.of(earlier).rows if earlier.base else earlier.artifact(READ)).is_complete():
            found.update(keys_in(Rows(held), gone).items())
        else:
            complete = False
    unknown = sorted(set(gone) - {record for record, _ in found} - waiting)
    if unknown and complete:
        raise InputError(f"{version.store}: no record {unknown[0]} in any version; nothing was erased")
    keys = np.array(list({key for _, key in found}), np.uint64)
    # An id that was given up may have belonged to a record that is still there, under another id.
    return {*present.values(), *keys[rows.find_keys(keys) < 0].tolist()}, unknown


def _registered(version: Version, records: list[Record]) -> Iterator[tuple[Record, int]]:
    """The key of each record of the register that last had one of these names."""
    if not (records and (version.base or version.key_of(RECOGNISE))):
        return
    register = WorkingSet.of(version).register if version.base else version.artifact(RECOGNISE)
    if not register.is_complete():
        return
    sources = [source["name"] for source in register.facts["sources"]]
    hashes = hash_text(pa.array([record.id for record in records], pa.string()))
    named = {(record.source, name): record for record, name in zip(records, hashes.tolist(), strict=True)}
    for group in range(register.facts["groups"]):
        table = register.read(f"register-{group}", ["source", "name", "key"])
        for one in table.filter(np.isin(column(table, "name"), hashes)).to_pylist():
            if record := named.get((sources[one["source"]], one["name"])):
                yield record, one["key"]


def names_in_table(table: pa.Table, called: str, sources: Sequence[StoredSource]) -> pa.Table:
    """The `source` and `id` of each record in a user's table of them."""
    names = [source["name"] for source in sources]
    wanted = list(dict.fromkeys(["record_id", *(source["id_column"] for source in sources if source["id_column"])]))
    if not (id_column := next(filter(None, (match_column(name, table.column_names) for name in wanted)), None)):
        raise InputError(f"{called}: no column of record ids; call it {' or '.join(map(repr, wanted))}")
    if len(names) == 1:
        owners = pa.repeat(pa.scalar(names[0], TEXT), len(table))
    elif source_column := match_column("source", table.column_names):
        owners = as_text(table[source_column])
    else:
        raise InputError(f"{called}: no column 'source'; with several inputs, each id needs one")
    if unknown := set(owners.unique().to_pylist()) - set(names):
        raise InputError(f"{called}: no source {min(unknown)!r}; {suggest(min(unknown), names)}")
    ids = as_text(table[id_column])
    return pa.table({"source": owners, "id": ids}).filter(pc.not_equal(ids, ""))


def _read(url: str, version: Version) -> list[Record]:
    names = names_in_table(read_text_table(url, []), url, version.facts(READ)["sources"])
    return [Record(**name) for name in names.to_pylist()]
