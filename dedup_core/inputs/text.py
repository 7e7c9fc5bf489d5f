"""Values of any type as the text that is matched."""

from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

LIST_SEPARATOR = "\x1f"
TEXT = pa.large_string()
ENTRY = "dedup:entry"
"""The column that holds a reference or a vCard whole. It is no evidence, and is in no published table."""
MIXED = pa.struct(
    {
        "cell_text": TEXT,
        "cell_number": pa.float64(),
        "cell_day": pa.date32(),
        "cell_moment": pa.timestamp("us"),
        "cell_truth": pa.bool_(),
    }
)
"""A workbook's column of several types. It counts as its text, except in a workbook that we write."""


def as_text(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Spell a column as large_string without nulls, so that a value reads the same whatever type it came in.

    >>> as_text(pa.array([48213.0, 0.5, float("nan"), None])).to_pylist()
    ['48213', '0.5', '', '']
    """
    if isinstance(values, pa.ChunkedArray):
        values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    text = _spell(unmixed(values)).cast(TEXT)
    return text.fill_null("") if text.null_count else text


def unmixed(values: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """A `MIXED` column as its text, and any other as it is."""
    return pc.struct_field(values, "cell_text") if values.type == MIXED else values


def decimals_as_text(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Decimals with all their places. Arrow would write a zero with ten of them as 0E-10."""
    text = pa.chunked_array(values.cast(TEXT)).combine_chunks()
    scientific = pc.match_substring(text, "E").fill_null(False)
    distinct = text.filter(scientific).dictionary_encode()
    plain = pa.array([f"{Decimal(value):f}" for value in distinct.dictionary.to_pylist()], TEXT)
    return pc.replace_with_mask(text, scientific, plain.take(distinct.indices))


def with_infinities(times: pa.Array | pa.ChunkedArray, text: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Mend the text of infinite dates, which databases export as the largest number that their type holds."""
    if not (times.type == pa.date32() or (pa.types.is_timestamp(times.type) and times.type.unit != "ns")):
        return text
    numbers = times.cast(pa.int32() if times.type == pa.date32() else pa.int64())
    largest = 2 ** (times.type.bit_width - 1) - 1
    for word, infinite in (("infinity", pc.equal(numbers, largest)), ("-infinity", pc.less_equal(numbers, -largest))):
        text = pc.if_else(infinite, word, text) if pc.any(infinite).as_py() else text
    return text


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and not pa.types.is_map(kind)


def _spell(values: pa.Array) -> pa.Array:
    kind = values.type
    if pa.types.is_dictionary(kind):
        return as_text(values.dictionary).take(values.indices)
    if pa.types.is_floating(kind):
        return _spell_floats(values.cast(pa.float32()) if pa.types.is_float16(kind) else values)
    if pa.types.is_decimal(kind):
        return _without_trailing_zeros(decimals_as_text(values))
    if pa.types.is_time(kind) or pa.types.is_timestamp(kind):
        clock = pc.local_timestamp(values) if getattr(kind, "tz", None) else values
        text = pc.replace_substring_regex(_without_trailing_zeros(clock.cast(TEXT)), " 00:00:00$", "")
        return with_infinities(values, pc.replace_substring(text, " ", "T"))
    if pa.types.is_date(kind):
        return with_infinities(values, values.cast(TEXT))
    if is_list(kind):
        return _join(as_text(values.flatten()), pc.list_value_length(values).fill_null(0).to_numpy(), LIST_SEPARATOR)
    if pa.types.is_struct(kind) and kind.num_fields:
        # In order of name, because the order of a JSON object's keys means nothing.
        members = pa.concat_arrays([as_text(pc.struct_field(values, [name])) for name in sorted(kind.names)])
        by_row = np.arange(len(members)).reshape(kind.num_fields, -1).T.ravel()
        return _join(members.take(by_row), np.full(len(values), kind.num_fields), " ")
    if kind in (TEXT, pa.string(), pa.string_view(), pa.null(), pa.bool_()):
        return values
    if pa.types.is_integer(kind):
        return values
    return pa.array([_spell_object(value) for value in values.to_pylist()], TEXT)


def _spell_floats(values: pa.Array) -> pa.Array:
    whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**63))
    digits = pc.if_else(whole, values, None).cast(pa.int64(), safe=False).cast(TEXT)
    return pc.coalesce(digits, pc.if_else(pc.or_(whole, pc.is_nan(values)), None, values).cast(TEXT))


def _without_trailing_zeros(text: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(text, r"\.0*$|(\.\d*[1-9])0+$", r"\1")


def _join(members: pa.Array, sizes: Any, separator: str) -> pa.Array:
    """Join each run of members, leaving out the empty ones."""
    filled = pc.not_equal(members, "")
    filled_before = np.concatenate([[0], np.cumsum(filled.to_numpy(zero_copy_only=False))])
    offsets = filled_before[np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])]
    return pc.binary_join(pa.LargeListArray.from_arrays(offsets, members.filter(filled)), pa.scalar(separator, TEXT))


def _spell_object(value: Any) -> str | None:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return None if value is None else str(value)
