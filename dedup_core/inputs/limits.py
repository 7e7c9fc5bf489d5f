"""The most that an input may hold. Each limit is far above real use, and is checked before the cost is paid."""

import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Ints
from dedup_core.base.errors import InputError
from dedup_core.inputs.text import ENTRY, unmixed

MAX_CELL_BYTES = 1_000_000
MAX_ROW_BYTES = 16_000_000
MAX_COLUMNS = 2_000
MAX_NESTING = 16
MAX_SHEET_CELLS = 30_000_000
MAX_EXPANSION = 200
"""How many times its own size a file may unpack to, once it is past `FREE_UNPACKED_BYTES`."""
FREE_UNPACKED_BYTES = 100_000_000


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(f"{count:,} columns are over the limit of {MAX_COLUMNS:,}; keep those that describe a record")


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise InputError(f"values are nested over the limit of {MAX_NESTING} levels; flatten them")


def check_unpacked(unpacked_bytes: int, packed_bytes: int) -> None:
    if unpacked_bytes > max(FREE_UNPACKED_BYTES, MAX_EXPANSION * packed_bytes):
        raise InputError(f"it unpacks to over the limit of {MAX_EXPANSION} times its size; give it as plain CSV")


def check_table(table: pa.Table, input_rows: Ints) -> None:
    """Refuse too many columns, values nested too deep, and cells that are too long. A whole vCard may hold a photo."""
    check_columns(table.num_columns)
    for name, values in zip(table.column_names, map(unmixed, table.columns), strict=True):
        _check_depth(values.type, 0)
        if name != ENTRY and values.nbytes > MAX_CELL_BYTES and values.type in (pa.large_string(), pa.large_binary()):
            lengths = pc.binary_length(values)
            if (longest := pc.max(lengths)).as_py() and longest.as_py() > MAX_CELL_BYTES:
                row = input_rows[pc.index(lengths, longest).as_py()]
                raise InputError(
                    f"row {row}: the cell in column {name!r} is over the limit of {MAX_CELL_BYTES:,} bytes; shorten it"
                )


def _check_depth(kind: pa.DataType, depth: int) -> None:
    check_nesting(depth)
    for member in range(kind.num_fields):
        _check_depth(kind.field(member).type, depth + 1)
