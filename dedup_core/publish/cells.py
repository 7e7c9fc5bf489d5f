"""Values as the cells of a text file, and the guard that keeps a spreadsheet from running them."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic_core import to_json

from dedup_core.base.hashing import buffers_of
from dedup_core.inputs.text import as_text, decimals_as_text, unmixed, with_infinities

_FORMULA = r"(?:[\t\r]|\s*[=+\-@＝＋－＠])"
_NUMBER = r"^[+-]?\d*\.?\d+$"
_SUSPECT_FIRST_BYTES = np.isin(np.arange(256), list(b"'=+-@ \t\n\f\r\xef"))


def as_json(value: object) -> bytes:
    """JSON for any value that Arrow holds. Dates become ISO text and decimals text, so neither loses precision."""
    return to_json(value, bytes_mode="base64", inf_nan_mode="strings")


def python_values(values: pa.ChunkedArray | pa.Array) -> list[Any]:
    """A column as Python's values. A date beyond its years 1 to 9999 is text."""
    try:
        return list(values.to_pylist())
    except OverflowError, ValueError:
        return list(map(_python_value, values))


def _python_value(value: pa.Scalar) -> Any:
    try:
        return value.as_py()
    except OverflowError, ValueError:
        if isinstance(value, pa.StructScalar):
            return {name: _python_value(member) for name, member in value.items()}
        if isinstance(value, pa.ListScalar):
            return python_values(value.values)
        return as_cells(pa.repeat(value, 1))[0].as_py()


def as_cells(values: pa.ChunkedArray | pa.Array) -> pa.ChunkedArray | pa.Array:
    """A column as text that keeps its nulls. Lists and objects become JSON."""
    kind = (values := unmixed(values)).type
    # `as_text` spells for matching, so it would drop a time zone and a decimal's trailing zeros.
    if pa.types.is_decimal(kind):
        return decimals_as_text(values)
    if kind in (pa.string(), pa.large_string()) or getattr(kind, "tz", None):
        return with_infinities(values, values.cast(pa.large_string()))
    if pa.types.is_nested(kind):
        cells = [None if value is None else as_json(value) for value in python_values(values)]
        return pa.array(cells, pa.large_string())
    return pc.if_else(values.is_null(), None, as_text(values))


def guard_formulas(text: pa.ChunkedArray | pa.Array) -> pa.ChunkedArray | pa.Array:
    """Put an apostrophe before text that a spreadsheet would evaluate. `unguard_formulas` undoes it.

    >>> guard_formulas(pa.array(["=1+1", "-4.5", "+44 20", "'=1", "'t Hooft"])).to_pylist()
    ["'=1+1", '-4.5', "'+44 20", "''=1", "'t Hooft"]
    """
    offsets, data = buffers_of(text)
    suspect = (np.diff(offsets) > 0) & _SUSPECT_FIRST_BYTES[data.take(offsets[:-1], mode="clip") if len(data) else 0]
    if not suspect.any():
        return text
    suspects = as_text(text.filter(suspect))
    guarded = pc.replace_substring_regex(suspects, f"^('*{_FORMULA})", r"'\1")
    guarded = pc.if_else(pc.match_substring_regex(suspects, _NUMBER), suspects, guarded)
    return pc.replace_with_mask(text, suspect, guarded.cast(text.type))


def unguard_formulas(text: pa.ChunkedArray | pa.Array) -> pa.ChunkedArray | pa.Array:
    """The text that `guard_formulas` was given, for ids that come back in a filled-in review table.

    >>> unguard_formulas(pa.array(["'=1+1", "''=1", "'t Hooft"])).to_pylist()
    ['=1+1', "'=1", "'t Hooft"]
    """
    return pc.replace_substring_regex(text, f"^'('*{_FORMULA})", r"\1")
