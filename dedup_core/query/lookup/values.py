"""What a reader needs to judge a match: both records, and the fields in which they are the same."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import column, offsets_of
from dedup_core.base.hashing import MISSING, hash_text
from dedup_core.inputs.text import TEXT
from dedup_core.publish.columns import free_names
from dedup_core.query.lookup.records import Records

SEPARATOR = "; "


def with_values(records: Records, ranked: pa.Table, text: pa.Table, cleaned: pa.Table) -> pa.Table:
    """Put `query_…`, `match_…`, `agreed` and `differed` in place of each match's `row` and `node`."""
    matched = np.asarray(ranked["row"].is_valid())
    table, matches = ranked.drop_columns(["row", "node"]), ranked.filter(matched)
    asked = text.take(ranked["query"])
    columns = {f"query_{free}": asked[name] for name, free in free_names(text.column_names, ["id"]).items()}
    names = [field.name for field in records.opened.schema.fields]
    fields = cleaned.column_names[: len(names)]
    sides = cleaned.select(fields).take(matches["query"]), records.nodes(column(matches, "node"), fields)
    shown = records.values(column(matches, "row"))
    added = {f"match_{name}": values for name, values in zip(shown.column_names, shown.columns, strict=True)}
    positions = pa.array(np.cumsum(matched) - 1, mask=~matched)
    found = pa.table(added | _agreements(names, *sides)).take(positions)
    return pa.table(
        [*table.columns, *columns.values(), *found.columns], [*table.column_names, *columns, *found.column_names]
    )


def _agreements(fields: Sequence[str], left: pa.Table, right: pa.Table) -> dict[str, pa.Array]:
    """A field that either record lacks has neither agreed nor differed."""
    cells = [chunk for table in (left, right) for values in table.columns for chunk in values.chunks]
    one, other = hash_text(pa.chunked_array(cells, TEXT)).reshape(2, len(fields), len(left)).transpose(0, 2, 1)
    same, known = one == other, (one != MISSING) & (other != MISSING)
    listed = {}
    for name, chosen in (("agreed", known & same), ("differed", known & ~same)):
        names = pa.array(fields, TEXT).take(np.nonzero(chosen)[1])
        lists = pa.LargeListArray.from_arrays(offsets_of(chosen.sum(axis=1)), names)
        listed[name] = pc.binary_join(lists, pa.scalar(SEPARATOR, TEXT))
    return listed
