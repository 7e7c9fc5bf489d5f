"""Values that are spelled nearly alike, and whose difference is no slip."""

from collections.abc import Callable
from string import digits

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Flags, Ints
from dedup_core.base.hashing import hash_text
from dedup_core.base.roles import NAMES, Role
from dedup_core.base.text.letters import holds_any, lengths_of
from dedup_core.base.text.rewrite import matching, substitute
from dedup_core.model.levels import Level, Levels

_NEXT_IN_LINE = 2


def mark_meant(levels: Levels, first: pa.Array, second: pa.Array, edits: Ints, role: Role) -> None:
    """Lower the levels of those pairs of values, which are so many edits apart, that differ on purpose."""

    def lower(suspects: Flags, test: Callable[[pa.Array, pa.Array], Flags], level: Level = Level.DIFFERENT) -> None:
        if len(pairs := np.flatnonzero(suspects)):
            levels[pairs[test(first.take(pairs), second.take(pairs))]] = level

    if role in NAMES:
        compound = holds_any(first, " ")
        lower(compound & (levels == Level.ONE_EDIT), _labelled_apart)
        lower(compound & np.isin(levels, (Level.FAINT, Level.SIMILAR)), _second_names_differ)
    if role is Role.GIVEN_NAME:
        lower(levels == Level.ONE_EDIT, _rhyme, Level.SIMILAR)
    elif role is Role.PLACE:  # MI is no slip for MO.
        levels[np.maximum(lengths_of(first), lengths_of(second)) <= len("MI")] = Level.DIFFERENT
    elif role is Role.ID_NUMBER:
        lower(edits <= 2, _consecutive)
        lower((edits > 0) & (edits <= 2), _both_barcodes)
    elif role is Role.VARIANT:  # "Turqoise" is a slip, but 450 g is none for 150 g.
        lower(edits == 1, _labelled_apart)
        lower(edits == 1, _differ_in_long_words, Level.VARIANT)
        lower((edits <= 2) & holds_any(first, digits) & holds_any(second, digits), differ_beyond_spaces)


def mark_feminine(levels: Levels, first: pa.Array, second: pa.Array) -> None:
    """An ending is all that tells Paul from Paula, and Mario from Maria."""
    pairs = np.flatnonzero(levels == Level.ONE_EDIT)
    ours, theirs = (hash_text(substitute(names.take(pairs), r"(\w{3})[aeo]$", r"\1")) for names in (first, second))
    levels[pairs[ours == theirs]] = Level.SIMILAR


def _differ_in_long_words(first: pa.Array, second: pa.Array) -> Flags:
    """Whether all else is the same, unlike in "class a" and "class b". A slip seldom hits a first letter."""
    return _flags(pc.equal(*(substitute(values, "([a-z])[a-z]{5,}", r"\1_") for values in (first, second))))


def _labelled_apart(first: pa.Array, second: pa.Array) -> Flags:
    """As in "baby a" and "john q": the last word is all that tells two people apart."""
    return _same_start(*_split(first, second, r"(?P<start>.+) (?P<end>\S|\d+)"))


def _second_names_differ(first: pa.Array, second: pa.Array) -> Flags:
    """Maria Clara looks like Maria Luisa only for the name that they share."""
    ours, theirs = _split(first, second, r"(?P<start>\S+) (?P<end>\S)\S+")
    return _same_start(ours, theirs) & _flags(pc.not_equal(*(pc.struct_field(own, "end") for own in (ours, theirs))))


def _rhyme(first: pa.Array, second: pa.Array) -> Flags:
    """A slip seldom hits the first letter, but twins' names often differ in no other."""
    return _flags(pc.equal(*(pc.utf8_slice_codeunits(names, 1) for names in (first, second))))


def differ_beyond_spaces(first: pa.Array, second: pa.Array) -> Flags:
    return _flags(pc.not_equal(*(pc.replace_substring(values, " ", "") for values in (first, second))))


def _consecutive(first: pa.Array, second: pa.Array) -> Flags:
    """Numbers that were given out one after the other, as to twins. A letter may check them."""
    ours, theirs = _split(first, second, r"(?P<start>.*)(?P<end>\d{3})[a-z]?")
    gaps = pc.abs(pc.subtract(*(pc.struct_field(own, "end").cast(pa.int64()) for own in (ours, theirs))))
    return _same_start(ours, theirs) & _flags(pc.and_(pc.greater(gaps, 0), pc.less_equal(gaps, _NEXT_IN_LINE)))


def _both_barcodes(first: pa.Array, second: pa.Array) -> Flags:
    """A slip would all but surely spoil a barcode's check digit."""
    return _is_barcode(first) & _is_barcode(second)


def _is_barcode(values: pa.Array) -> Flags:
    numbers = pc.if_else(matching(values, r"^[0-9]{11,14}$"), values, "1").cast(pa.int64()).to_numpy()
    weighted = numbers[:, None] // 10 ** np.arange(14) % 10 * np.tile([1, 3], 7)
    valid: Flags = weighted.sum(axis=1) % 10 == 0
    return valid


def _split(first: pa.Array, second: pa.Array, pattern: str) -> tuple[pa.Array, pa.Array]:
    return pc.extract_regex(first, f"^{pattern}$"), pc.extract_regex(second, f"^{pattern}$")


def _same_start(ours: pa.Array, theirs: pa.Array) -> Flags:
    return _flags(pc.equal(pc.struct_field(ours, "start"), pc.struct_field(theirs, "start")))


def _flags(found: pa.Array) -> Flags:
    flags: Flags = found.fill_null(False).to_numpy(zero_copy_only=False)
    return flags
