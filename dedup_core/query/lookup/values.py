"""What a reader needs to judge a match: both records, and the fields in which they are the same."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import column, offsets_of
from dedup_core.inputs.text import TEXT
from dedup_core.publish.columns import free_names
from dedup_core.query.lookup.records import Records

SEPARATOR = "; "


def with_values(records: Records, ranked: pa.Table, text: pa.Table, cleaned: pa.Table) -> pa.Table:
    """Put `query_…`, `match_…`, `agreed` and `differed` in place of each match's `row` and `node`."""
    matched = np.asarray(ranked["row"].is_valid())
    table, matches = ranked.drop_columns(["row", "node"]), ranked.filter(matched)
    for name, free in free_names(text.column_names, ["id"]).items():
        table = table.append_column(f"query_{free}", text[name].take(ranked["query"]))
    names = [field.name for field in records.opened.schema.fields]
    fields = cleaned.column_names[: len(names)]
    sides = cleaned.select(fields).take(matches["query"]), records.nodes(column(matches, "node"), fields)
    shown = records.values(column(matches, "row"))
    added = {f"match_{name}": values for name, values in zip(shown.column_names, shown.columns, strict=True)}
    positions = pa.array(np.cumsum(matched) - 1, mask=~matched)
    for name, values in (added | _agreements(names, *sides)).items():
        table = table.append_column(name, values.take(positions))
    return table


def _agreements(fields: Sequence[str], left: pa.Table, right: pa.Table) -> dict[str, pa.Array]:
    """A field that either record lacks has neither agreed nor differed."""
    same, known = np.zeros((2, len(left), len(fields)), np.bool_)
    for at, (one, other) in enumerate(zip(left.columns, right.columns, strict=True)):
        same[:, at], known[:, at] = pc.equal(one, other), pc.and_(pc.not_equal(one, ""), pc.not_equal(other, ""))
    listed = {}
    for name, chosen in (("agreed", known & same), ("differed", known & ~same)):
        names = pa.array(fields, TEXT).take(np.nonzero(chosen)[1])
        lists = pa.LargeListArray.from_arrays(offsets_of(chosen.sum(axis=1)), names)
        listed[name] = pc.binary_join(lists, pa.scalar(SEPARATOR, TEXT))
    return listed
