"""One door to the readers of every format."""

import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator

import pyarrow as pa

from dedup_core.base.errors import InputError
from dedup_core.config.sources import SourceOptions
from dedup_core.inputs.batch import Batch, blaming
from dedup_core.inputs.columnar import read_parquet, read_snapshot
from dedup_core.inputs.delimited import read_delimited
from dedup_core.inputs.input_file import Format, InputFile
from dedup_core.inputs.json_records import read_json
from dedup_core.inputs.limits import check_table
from dedup_core.inputs.workbook import read_workbook

_READERS: dict[Format, Callable[[InputFile, SourceOptions], Iterator[Batch]]] = {
    "csv": read_delimited,
    "tsv": read_delimited,
    "xlsx": read_workbook,
    "jsonl": read_json,
    "json": read_json,
    "parquet": read_parquet,
    "database": read_snapshot,
    "frame": read_snapshot,
}


def read_file(file: InputFile, options: SourceOptions, called: str) -> Iterator[Batch]:
    """The rows of a file, within the limits. An `InputError` starts with what the user calls the file."""
    with blaming(called):
        try:
            for batch in _READERS[file.format](file, options):
                check_table(batch.table, batch.input_rows)
                yield batch
        except (pa.ArrowInvalid, OSError, EOFError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
            # Arrow reports damaged data as a bare OSError; a fault of the disk or the network has a number or a class.
            if isinstance(error, OSError) and (error.errno or type(error) is not OSError):
                raise
            expected = file.compression or file.format
            raise InputError(f"it is damaged, cut short or not {expected}; export it again or mend its name") from None
