"""Placeholders as the user wrote them. The schema holds only their cleaned forms."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.inputs.rows import Rows
from dedup_core.records.profile.schema import Schema

_SAMPLE_ROWS = 3000
_COMMONEST = 30
_FEW = 3


def as_written(rows: Rows, schema: Schema) -> dict[tuple[str, str], list[str]]:
    """By source and column: the common values that count as missing, or all values of an unused column that has few."""
    unused, found = {(own.source, own.column) for own in schema.unused}, {}
    for number, source in enumerate(rows.sources):
        part = max((part for part in rows.parts if part.source == number), key=lambda part: part.size)
        sample = rows.take(part.first_row + np.arange(0, part.size, max(1, part.size // _SAMPLE_ROWS)))
        for name, values in zip(sample.column_names[2:], sample.columns[2:], strict=True):
            if name in source.columns:
                common = _commonest(values)
                if (source.name, name) in unused:
                    found[source.name, name] = common.to_pylist() if len(common) <= _FEW else []
                else:
                    found[source.name, name] = common.filter(schema.is_blank(source.name, name, common)).to_pylist()
    return found


def _commonest(values: pa.ChunkedArray) -> pa.Array:
    counts = pa.Table.from_struct_array(
        pc.value_counts(values.filter(pc.not_equal(pc.utf8_trim_whitespace(values), "")))
    )
    return counts.sort_by([("counts", "descending"), ("values", "ascending")])["values"][:_COMMONEST].combine_chunks()
