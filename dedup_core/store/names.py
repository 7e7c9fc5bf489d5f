"""A record's name is its source and id, which may change or pass to another record. Its key never does."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dedup_core.base.hashing import hash_text
from dedup_core.inputs.rows import Rows, record_keys
from dedup_core.inputs.text import TEXT


class Record(NamedTuple):
    source: str
    id: str

    def __str__(self) -> str:
        return f"{self.source}:{self.id}"


def first_keys(records: Sequence[Record]) -> list[int]:
    """The key of the first record that had each name."""
    sources, ids = (pa.array([record[at] for record in records], TEXT) for at in (0, 1))
    keys: list[int] = record_keys(hash_text(sources), ids).tolist()
    return keys


def keys_in(rows: Rows, records: Sequence[Record]) -> dict[Record, int]:
    """The keys of those records that are among the rows."""
    found = rows.find([record.source for record in records], [record.id for record in records])
    keys = rows.beside(rows.artifact, "identity", "key", found[found >= 0]).to_pylist()
    return dict(zip(compress(records, found >= 0), keys, strict=True))


def names_in(rows: Rows | None, last_names: Mapping[int, Record]) -> dict[int, Record]:
    """What each key is called among the rows, given the name that it last had.

    A record that has left keeps that name, with a mark if the name is now another's.
    """
    keys, names = list(last_names), {}
    if rows and keys:
        found = rows.find_keys(np.array(keys, np.uint64))
        present = np.flatnonzero(found >= 0)
        ids = rows.beside(rows.artifact, "identity", "record_id", found[present]).to_pylist()
        sources = (rows.sources[rows.parts[part].source].name for part in rows.part_of(found[present]))
        names = dict(zip((keys[at] for at in present), map(Record, sources, ids, strict=True), strict=True))
    absent = {key: name for key, name in last_names.items() if key not in names}
    taken = set(keys_in(rows, list(absent.values()))) if rows and absent else set()
    for key, name in reversed(absent.items()):
        names[key] = Record(name.source, f"{name.id}~{key & 0xFFFFFFFF:08x}") if name in taken else name
        taken.add(name)
    return names
