"""Read a table that fits in memory, such as labels or truth."""

from collections.abc import Sequence

import pyarrow as pa

from dedup_core.base.errors import InputError
from dedup_core.config.sources import SourceOptions
from dedup_core.inputs.alignment import concatenate
from dedup_core.inputs.header import match_column
from dedup_core.inputs.input_file import InputFile
from dedup_core.inputs.readers import read_file
from dedup_core.inputs.text import as_text


def read_text_table(url: str, required_columns: Sequence[str]) -> pa.Table:
    """A file in any format, with every column as large_string without nulls.

    A required column may differ in case and spacing, and comes back under the name that was asked for.
    """
    table = concatenate([batch.table for batch in read_file(InputFile.at(url), SourceOptions(), url)], all_text=False)
    names = table.column_names
    for required in required_columns:
        if (found := match_column(required, names)) is None:
            raise InputError(f"{url}: no column {required!r}; it needs the columns {', '.join(required_columns)}")
        names[names.index(found)] = required
    return pa.table([as_text(values) for values in table.columns], names)
