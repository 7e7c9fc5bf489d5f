"""Pairs as a table to fill in. `--labels` takes it."""

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Ints
from dedup_core.base.errors import InputError
from dedup_core.inputs.rows import Rows
from dedup_core.publish.columns import free_names
from dedup_core.publish.tables import rounded
from dedup_core.publish.writers import write_table
from dedup_core.query.opened import OpenVersion
from dedup_core.query.pairs import output_format
from dedup_core.query.questions import Questions
from dedup_core.storage import files
from dedup_core.store.decision_log import read_log
from dedup_core.store.versions import Version

_SIDES = ("left", "right")


def question_table(opened: OpenVersion, count: int) -> pa.Table:
    """The pairs whose answers would teach the model most, with their scores."""
    pairs, scores = Questions(opened, count).choose(read_log(opened.version.store).named_by(opened.rows), count)
    return pair_table(opened.rows, pairs, {"score": rounded(scores)})


def pair_table(rows: Rows, pairs: Ints, more: dict[str, pa.Array]) -> pa.Table:
    """The columns of a labels file with `match` empty, then `more`, then both records' values."""
    records = dict(zip(_SIDES, map(rows.take, np.transpose(pairs)), strict=True))
    table = {f"{side}_id": records[side][1] for side in _SIDES} | {"match": pa.nulls(len(pairs), pa.string())}
    table |= {f"{side}_source": records[side][0] for side in _SIDES} | more
    names, ids = records["left"].column_names[2:], {source.id_column for source in rows.sources}
    for name, shown in free_names([name for name in names if name not in ids], ["id", "source"]).items():
        table |= {f"{side}_{shown}": records[side][2 + names.index(name)] for side in _SIDES}
    return pa.table(table)


def write_to_fill_in(table: pa.Table, url: str, version: Version) -> None:
    """Write a `pair_table` to a new file."""
    filesystem, path = files.locate(url)
    if filesystem.exists(path):
        raise InputError(f"{url}: it exists, and may hold answers; name a new file")
    format = output_format(url, version)
    with files.replacing(url) as file:
        write_table(file, [table], format, spreadsheet_safe=True)
