"""Read a truth file: which records are known to be which entity."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Ints
from dedup_core.base.errors import InputError
from dedup_core.base.section import suggest
from dedup_core.inputs.header import match_column
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.small import read_text_table


class Truth(NamedTuple):
    rows: Ints
    """Distinct, and in order."""
    entities: Ints
    absent: int
    """How many lines of the file name a record that the run did not have."""


def read_truth(url: str, rows: Rows) -> Truth:
    """The rows whose entity the file states. A line with a blank entity states nothing."""
    names = [source.name for source in rows.sources]
    table = read_text_table(url, ["source", "id", "entity"] if len(names) > 1 else ["id", "entity"])
    table = table.filter(pc.not_equal(pc.utf8_trim_whitespace(table["entity"]), ""))
    sources = _sources(url, table, names)
    found = rows.find(sources, table["id"])
    if not (known := found >= 0).any():
        raise InputError(f"{url}: it gives no record of the store an entity; column 'id' must hold their record_id")
    entities = table["entity"].combine_chunks().dictionary_encode().indices.to_numpy().astype(np.int64)
    distinct, firsts, positions = np.unique(found[known], return_index=True, return_inverse=True)
    specified = entities[known][firsts]
    if (clashes := specified[positions] != entities[known]).any():
        line = int(np.flatnonzero(known)[clashes.argmax()])
        raise InputError(f"{url}: {sources[line]}:{table['id'][line]} is given two entities; keep one of its rows")
    return Truth(distinct, specified, int((~known).sum()))


def _sources(url: str, table: pa.Table, names: list[str]) -> pa.Array | pa.ChunkedArray:
    column = match_column("source", table.column_names)
    specified = table[column].unique().to_pylist() if column else []
    if len(names) == 1 and len(specified) <= 1:  # A lone source has a name that its user never chose.
        return pa.repeat(names[0], len(table))
    for name in specified:
        if name not in names:
            raise InputError(f"{url}: no source {name!r}; {suggest(name, names)}")
    return table[column]
