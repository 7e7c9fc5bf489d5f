"""Copy what is not a file into the store, where every worker can read it and it can no longer change."""

from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from dedup_core.base.errors import InputError
from dedup_core.inputs.batch import BATCH_ROWS
from dedup_core.inputs.columnar import plain_table
from dedup_core.inputs.columns import column_of
from dedup_core.inputs.formats import Format
from dedup_core.inputs.input_file import InputFile
from dedup_core.storage import files
from dedup_core.storage.artifacts import Artifact


def snapshot(tables: Iterable[pa.Table], format: Format, store: str) -> tuple[InputFile, ...]:
    """Save each table as an artifact that is named by its content."""
    saved, first_row = [], 1
    for table in tables:
        table = plain_table(table).combine_chunks().replace_schema_metadata({"first_row": str(first_row)})
        sink = pa.BufferOutputStream()
        with pa.ipc.new_file(sink, table.schema) as writer:
            writer.write_table(table)
        content = sink.getvalue()
        fingerprint = files.ContentHash(content).hexdigest()
        artifact = Artifact(f"{store}/artifacts/snapshot/{fingerprint[:24]}")
        url = f"{artifact.url}/rows.arrow"
        if not artifact.is_complete():
            with files.replacing(url) as file:
                file.write(memoryview(content))
            artifact.seal({"rows": table.num_rows}, 0)
        saved.append(InputFile(url=url, format=format, size=content.size, fingerprint=fingerprint))
        first_row += table.num_rows
    return tuple(saved)


def tables_of(frame: Any) -> Iterator[pa.Table]:
    """A pandas or Dask frame in pieces. An index that has a name counts as a column."""
    import pandas as pd

    for partition in (part.compute() for part in frame.partitions) if hasattr(type(frame), "partitions") else [frame]:
        if not isinstance(partition, pd.DataFrame):
            raise InputError(f"expected a pandas or Dask DataFrame, not {type(partition).__name__}")
        levels = [at for at, name in enumerate(partition.index.names) if name is not None and name not in partition]
        for start in range(0, len(partition) or 1, BATCH_ROWS):
            rows = partition.iloc[start : start + BATCH_ROWS]
            columns = [rows.index.get_level_values(at).to_series() for at in levels] + [s for _, s in rows.items()]
            yield pa.table([_column(series) for series in columns], [str(series.name) for series in columns])


def _column(series: Any) -> pa.Array | pa.ChunkedArray:
    if series.dtype != object:
        try:
            values = pa.array(series)
            if not isinstance(getattr(values.type, "value_type", values.type), pa.ExtensionType):
                return values
        except pa.ArrowException, TypeError:  # Arrow has no complex, sparse or mixed categorical columns.
            pass
    objects = series.to_numpy(dtype=object, copy=True)
    objects[series.isna().to_numpy(dtype=bool)] = None
    return column_of(objects.tolist())
