"""Tables whose log says which of their Parquet files count. Read as plain files, their deleted rows would return."""

import re
from collections.abc import Iterable, Iterator

import pyarrow as pa

from dedup_core.base.errors import InputError
from dedup_core.inputs.batch import BATCH_ROWS
from dedup_core.storage import files


def is_delta(location: str) -> bool:
    return _holds(location, "_delta_log")


def read_delta(location: str) -> Iterator[pa.Table]:
    """The rows of a Delta table's latest version."""
    try:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError
    except ModuleNotFoundError:
        raise InputError("it is a Delta table; install dedup-pipeline[delta] to read it") from None
    try:
        # One partition gives the rows in the same order each time, so that an unchanged table is recognised.
        settings = {"datafusion.execution.target_partitions": "1", "datafusion.execution.batch_size": str(BATCH_ROWS)}
        reader = pa.RecordBatchReader.from_stream(DeltaTable(location).scan(session_config=settings))
        yield reader.schema.empty_table()
        yield from (pa.table(batch) for batch in reader)
    except (DeltaError, pa.ArrowException) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"the Delta table cannot be read ({reason}); export it as Parquet") from None


def refuse_table_formats(root: str, subfolders: Iterable[str]) -> None:
    """Refuse to list files that belong to such a table, whether it lies in `root`, at it or around it."""
    around = re.sub(r"(/data)?(/[^/]+=[^/]*)*$", "", root)
    for folder in sorted({around, root, *(name.rstrip("/") for name in subfolders if "=" not in name[len(root) :])}):
        if is_delta(folder):
            raise InputError(f"{folder}: a Delta table keeps deleted rows in its files; give this folder as the input")
        iceberg = _holds(folder, "metadata") and ".metadata.json" in "".join(files.names_in(f"{folder}/metadata"))
        if iceberg or _holds(folder, ".hoodie"):
            raise InputError(
                f"{folder}: this is {'an Iceberg' if iceberg else 'a Hudi'} table, whose files hold deleted rows too; "
                "export it as plain Parquet"
            )


def _holds(folder: str, name: str) -> bool:
    filesystem, path = files.locate(folder)
    return bool(filesystem.isdir(f"{path}/{name}"))
