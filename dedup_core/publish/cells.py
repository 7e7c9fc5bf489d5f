"""Values as the cells of a text file, and the guard that keeps a spreadsheet from running them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic_core import to_json

from dedup_core.base.hashing import buffers_of
from dedup_core.inputs.text import as_text, unmixed

_FORMULA = r"(?:[\t\r]|\s*[=+\-@＝＋－＠])"
_NUMBER = r"^[+-]?\d*\.?\d+$"
_SUSPECT_FIRST_BYTES = np.isin(np.arange(256), list(b"'=+-@ \t\n\f\r\xef"))


def as_json(value: object) -> bytes:
    """JSON for any value that Arrow holds. Dates become ISO text and decimals text, so neither loses precision."""
    return to_json(value, bytes_mode="base64", inf_nan_mode="strings")


def as_cells(values: pa.ChunkedArray | pa.Array) -> pa.ChunkedArray | pa.Array:
    """A column as text that keeps its nulls. Lists and objects become JSON."""
    kind = (values := unmixed(values)).type
    # `as_text` spells for matching, so it would drop a time zone and a decimal's trailing zeros.
    if kind in (pa.string(), pa.large_string()) or pa.types.is_decimal(kind) or getattr(kind, "tz", None):
        return values.cast(pa.large_string())
    if pa.types.is_nested(kind):
        cells = [None if value is None else as_json(value) for value in values.to_pylist()]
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
