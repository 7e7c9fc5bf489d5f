"""Give each column one type that loses none of its values. Where no other type does, that is text."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import offsets_of
from dedup_core.base.errors import InputError
from dedup_core.inputs.limits import check_columns, check_nesting
from dedup_core.inputs.text import MIXED, TEXT, as_text, is_list, unmixed

_SCALARS = (bool, int, float, Decimal, date, datetime, time, timedelta, bytes, np.generic)


def column_of(values: Sequence[Any], depth: int = 0, mixed: pa.DataType = TEXT) -> pa.Array:
    """Python values as a column, of the type `mixed` if no other holds them all.

    >>> column_of([1, 2.5, None]).to_pylist(), column_of([2108, "02108"]).to_pylist()
    ([1.0, 2.5, None], ['2108', '02108'])
    """
    check_nesting(depth)
    kinds = set(map(type, values)) - {NoneType}
    if len(kinds) <= 1:
        return _column_of_one_kind(values, kinds.pop(), depth) if kinds else pa.nulls(len(values))
    positions = defaultdict(list)
    for position, value in enumerate(values):
        positions[type(value)].append(position)
    groups = [column_of([values[position] for position in group], depth) for group in positions.values()]
    kind = common_type(group.type for group in groups)
    if kind == TEXT or not all(fits(group, kind) for group in groups):
        kind = mixed
    return pa.concat_arrays([convert(group, kind) for group in groups]).take(np.argsort([*chain(*positions.values())]))


def columns_of(objects: Sequence[dict[Any, Any]], depth: int = 0) -> dict[str, pa.Array]:
    """A column for each key of these dictionaries, in order of appearance."""
    keys = dict.fromkeys(chain.from_iterable(objects))
    check_columns(len(keys))
    return {str(key): column_of([members.get(key) for members in objects], depth) for key in keys}


def _column_of_one_kind(values: Sequence[Any], kind: type, depth: int) -> pa.Array:
    if issubclass(kind, str):
        try:
            return pa.array(values, TEXT)
        except UnicodeEncodeError:
            raise InputError("a value holds half of a surrogate pair, which is not text; mend its encoding") from None
    if issubclass(kind, _SCALARS) and not _loses_zones(values, kind):
        try:
            return pa.array(values, from_pandas=True)
        except OverflowError, TypeError, pa.ArrowException:  # Such as a whole number beyond 64 bits.
            pass
    missing = pa.array([value is None for value in values])
    if issubclass(kind, list | tuple | set | frozenset | np.ndarray):
        order = (lambda members: sorted(members, key=str)) if issubclass(kind, set | frozenset) else list
        lists = [[] if value is None else order(value) for value in values]
        offsets = offsets_of(np.array([len(members) for members in lists]))
        return pa.LargeListArray.from_arrays(offsets, column_of([*chain(*lists)], depth + 1), mask=missing)
    if issubclass(kind, dict):
        members = columns_of([value or {} for value in values], depth + 1)
        if not members:
            return pa.nulls(len(values))
        return pa.StructArray.from_arrays(members.values(), list(members), mask=missing)
    return pa.array([None if value is None else str(value) for value in values], TEXT)


def _loses_zones(values: Sequence[Any], kind: type) -> bool:
    """Arrow keeps one time zone for a column of timestamps, and none for times of day."""
    if not issubclass(kind, datetime | time):
        return False
    zones = {value.tzinfo for value in values if value is not None}
    return len(zones) > 1 or (issubclass(kind, time) and zones != {None})


def plain_type(kind: pa.DataType) -> pa.DataType:
    """The type that holds the same values without a dictionary, an extension or 32-bit offsets."""
    if isinstance(kind, pa.BaseExtensionType):
        return plain_type(kind.storage_type)
    if pa.types.is_map(kind):
        return pa.map_(plain_type(kind.key_type), plain_type(kind.item_type))
    if pa.types.is_dictionary(kind):
        return plain_type(kind.value_type)
    if kind in (pa.string(), pa.string_view()):
        return TEXT
    if kind in (pa.binary(), pa.binary_view()):
        return pa.large_binary()
    if is_list(kind):
        return pa.large_list(plain_type(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, plain_type(field.type)) for field in kind])
    return kind


def common_type(types: Iterable[pa.DataType]) -> pa.DataType:
    """The type for a column whose pieces have these types. Whether all their values fit it is for `fits` to say."""
    kinds = [kind for kind in dict.fromkeys(types) if kind != pa.null()]
    if len(kinds) <= 1:
        return kinds[0] if kinds else pa.null()
    if MIXED in kinds:
        return TEXT if any(pa.types.is_nested(kind) for kind in kinds if kind != MIXED) else MIXED
    if any(map(is_list, kinds)):
        return pa.large_list(common_type(kind.value_type if is_list(kind) else kind for kind in kinds))
    if all(map(pa.types.is_struct, kinds)):
        return pa.struct(common_schema(kinds))
    if any(map(pa.types.is_timestamp, kinds)):
        kinds = [pa.timestamp("s") if pa.types.is_date(kind) else kind for kind in kinds]
    try:
        return pa.unify_schemas([pa.schema({"": kind}) for kind in kinds], promote_options="permissive").types[0]
    except pa.ArrowException:
        return TEXT


def common_schema(schemas: Iterable[Iterable[pa.Field]]) -> pa.Schema:
    """The union of the columns, in order of appearance, each with its `common_type`."""
    types = defaultdict(list)
    for field in chain.from_iterable(schemas):
        types[field.name].append(field.type)
    return pa.schema({name: common_type(kinds) for name, kinds in types.items()})


def fits(values: pa.Array, kind: pa.DataType) -> bool:
    """Whether `convert` is exact. A 17-digit id does not fit a float."""
    try:
        convert(values, kind)
    except pa.ArrowException:
        return False
    return True


def convert(values: pa.Array, kind: pa.DataType) -> pa.Array:
    """The values in a type that `common_type` chose. Null stays null, and a lone value among lists becomes a list."""
    if values.type == kind:
        return values
    if values.null_count == len(values):
        return pa.nulls(len(values), kind)
    values, missing = unmixed(values), values.is_null()
    if kind == MIXED:
        typed = {pa.int64(): 1, pa.float64(): 1, pa.date32(): 2, pa.timestamp("us"): 3, pa.bool_(): 4}.get(values.type)
        cells = [
            convert(values if at in (0, typed) else pa.nulls(len(values)), own.type) for at, own in enumerate(MIXED)
        ]
        return pa.StructArray.from_arrays(cells, fields=list(MIXED), mask=missing)
    if kind == TEXT and pa.types.is_nested(values.type):
        spell = json.JSONEncoder(ensure_ascii=False, sort_keys=True, default=str).encode
        return pa.array([None if value is None else spell(_without_nulls(value)) for value in values.to_pylist()], TEXT)
    if kind == TEXT:
        return pc.if_else(missing, None, as_text(values))
    if is_list(kind):
        listed = is_list(values.type)
        sizes = pc.list_value_length(values).fill_null(0) if listed else values.is_valid().cast(pa.int64())
        members = convert(values.flatten() if listed else values.drop_null(), kind.value_type)
        return pa.LargeListArray.from_arrays(offsets_of(sizes.to_numpy()), members, kind, mask=missing)
    if pa.types.is_struct(kind):
        own = dict(zip(values.type.names, values.flatten(), strict=True))
        members = [convert(own.get(field.name, pa.nulls(len(values))), field.type) for field in kind]
        return pa.StructArray.from_arrays(members, fields=list(kind), mask=missing)
    return values.cast(kind)


def _without_nulls(value: Any) -> Any:
    """A struct has a null for every key that only other rows have."""
    if isinstance(value, dict):
        return {key: _without_nulls(member) for key, member in value.items() if member is not None}
    return [_without_nulls(member) for member in value] if isinstance(value, list) else value


def conform(table: pa.Table, schema: pa.Schema, *, all_text: bool = False) -> pa.Table:
    """The table with exactly these columns and types. Absent columns are null, or with `all_text` empty."""
    if table.schema == schema:
        return table
    nulls, present = pa.nulls(table.num_rows), set(table.column_names)
    absent = as_text(nulls) if all_text else nulls
    columns = [table[name].combine_chunks() if name in present else absent for name in schema.names]
    return pa.table([convert(*pair) for pair in zip(columns, schema.types, strict=True)], schema=schema)
