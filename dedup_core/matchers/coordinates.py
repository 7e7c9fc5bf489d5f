"""Read the columns of a composite distance as text, numbers and vectors."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Flags, Floats, Hashes, offsets_of, order_of, owners_of, spans
from dedup_core.base.hashing import MISSING, combine, hash_one, hash_text
from dedup_core.base.roles import Role
from dedup_core.config.matchers import Distance
from dedup_core.inputs.input_part import InputPart
from dedup_core.inputs.measures import numbers_in
from dedup_core.inputs.text import TEXT, as_text, is_list
from dedup_core.matchers.vectors import OF_NUMBERS, Entries
from dedup_core.records.clean.values import clean_values

type Kind = Literal["text", "number", "vector"]
_LARGEST = 1e100
"""The squares of larger numbers could overflow."""


def kind_of(name: str, distance: Distance, parts: Sequence[InputPart]) -> Kind:
    """How a distance reads a column. A text file has no types, so for cosines and dot products the values decide."""
    if distance == "levenshtein":
        return "text"
    if any(_is_vector(part.values(name).type) for part in parts):
        return "vector"
    if distance in OF_NUMBERS:
        return "number"
    numeric = "jaccard" not in distance and not any(_read_numbers(part.text(name))[1].any() for part in parts)
    return "number" if numeric else "text"


def joined_text(columns: Sequence[pa.Array]) -> pa.Array:
    """Columns joined by a space, in lower case, without punctuation or extra space.

    >>> joined_text([pa.array(["  AC/DC ", ""], TEXT), pa.array(["T.N.T.", "?"], TEXT)]).to_pylist()
    ['acdc tnt', '']
    """
    text = pc.utf8_lower(pc.binary_join_element_wise(*columns, pa.scalar(" ", TEXT)))
    text = pc.replace_substring_regex(text, r"[[:punct:]\p{P}]+", "")
    text = pc.binary_join(
        pc.utf8_split_whitespace(pc.utf8_trim_whitespace(text)).cast(pa.list_(TEXT)), pa.scalar(" ", TEXT)
    )
    return text.cast(TEXT)


def numbers(part: InputPart, name: str) -> Floats:
    """A column of numbers, with NaN for missing."""
    values, unreadable = _read_numbers(part.text(name))
    if unreadable.any():
        part.refuse(name, unreadable, "a plain number such as 1200.5, or nothing; for text, choose another distance")
    return values


def vectors(part: InputPart, name: str, *, counts: bool) -> pa.Array:
    """A column of objects, maps or lists of numbers, as lists of `key` and `value`. `counts` may not be negative."""
    values = part.values(name)
    if _is_vector(values.type):
        owners, keys, members = _members(values)
    elif (filled := np.asarray(pc.not_equal(as_text(values), ""))).any():
        part.refuse(name, filled, "an object or a list of numbers, as it does in another source")
    else:
        owners, keys, members = Entries(np.zeros(0, np.int64), np.zeros(0, np.uint64), np.zeros(0))
    if (wrong := (np.abs(members) >= _LARGEST) | ((members < 0) & counts)).any():
        part.refuse(
            name, np.isin(np.arange(len(values)), owners[wrong]), "numbers below 1e100" + ", none negative" * counts
        )
    kept = np.flatnonzero(np.nan_to_num(members))
    kept = kept[order_of(owners[kept])]
    entries = pa.StructArray.from_arrays([combine(keys[kept], hash_one(name)), members[kept]], ["key", "value"])
    return pa.LargeListArray.from_arrays(offsets_of(np.bincount(owners[kept], minlength=len(values))), entries)


def entries_of(lists: pa.Array) -> Entries:
    """What `vectors` made."""
    keys, values = map(np.asarray, lists.flatten().flatten())
    return Entries(np.repeat(np.arange(len(lists)), np.asarray(lists.value_lengths())), keys, values)


def group_hashes(part: InputPart, names: Sequence[str]) -> Hashes:
    """Each row's group, or `MISSING` if it lacks a grouping column."""
    groups, complete = np.ones(len(part), np.uint64), np.ones(len(part), np.bool_)
    for text in map(part.text, names):
        groups = combine(groups, hash_text(text))
        complete &= hash_text(pc.utf8_trim_whitespace(text)) != MISSING
    return np.where(complete, groups, MISSING)


def _read_numbers(text: pa.Array) -> tuple[Floats, Flags]:
    """The numbers, and which values are neither a number nor a word for "missing"."""
    values = numbers_in(text) + 0.0  # Minus zero becomes zero.
    unreadable = ~(np.abs(values) < _LARGEST)
    unreadable[unreadable] = hash_text(clean_values(text.filter(unreadable), Role.CATEGORY)) != MISSING
    return values, unreadable


def _is_vector(kind: pa.DataType) -> bool:
    if pa.types.is_struct(kind):
        members = [field.type for field in kind if not pa.types.is_null(field.type)]
    else:
        members = [kind.item_type] if pa.types.is_map(kind) else [kind.value_type] if is_list(kind) else []
    return bool(members) and all(pa.types.is_integer(one) or pa.types.is_floating(one) for one in members)


def _members(values: pa.Array) -> Entries:
    """An object's numbers by their names, and a list's by their places. Null is NaN."""
    if pa.types.is_struct(values.type):
        keys = np.repeat(hash_text(pa.array(values.type.names)), len(values))
        members = np.concatenate([_floats(field) for field in values.flatten()])
        return Entries(np.tile(np.arange(len(values)), values.type.num_fields), keys, members)
    if named := pa.types.is_map(values.type):
        values = values.cast(pa.list_(pa.struct([values.type.key_field, values.type.item_field])))
    sizes = np.asarray(pc.list_value_length(values).fill_null(0), np.int64)
    names, members = values.flatten().flatten() if named else (pa.array(spans(0 * sizes, sizes)), values.flatten())
    return Entries(owners_of(offsets_of(sizes)), hash_text(as_text(names)), _floats(members))


def _floats(values: pa.Array) -> Floats:
    return np.asarray(values.cast(pa.float64(), safe=False))
