"""Compare short values by their spelling. Hashes settle most pairs, and edit distances the rest."""

from functools import lru_cache
from string import ascii_lowercase

import jellyfish
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.fuzz import partial_ratio
from rapidfuzz.process import cpdist

from dedup_core.base.arrays import Bytes, Flags, Floats, Hashes, Ints, frozen, inner_kernel, kernel
from dedup_core.base.hashing import buffers_of, hash_text
from dedup_core.base.roles import Role
from dedup_core.base.take import take_values
from dedup_core.base.text.edits import edit_distances
from dedup_core.base.text.letters import before, holds_any, lengths_of, letter_bags
from dedup_core.base.text.rewrite import matching
from dedup_core.base.text.sounds import COSTS, sounds_of
from dedup_core.base.text.words import Words
from dedup_core.model.alignment import sound_likeness
from dedup_core.model.levels import Level, Levels
from dedup_core.model.meant_differences import differ_beyond_spaces, mark_feminine, mark_meant
from dedup_core.model.nicknames import known_names, related_names
from dedup_core.model.several_values import SEVERAL_IN_A_CELL, SeveralValues

_MISSING, _DIFFERENT, _EQUAL, _UNSETTLED = int(Level.MISSING), int(Level.DIFFERENT), int(Level.EQUAL), 255
_SPACE = 32
_SAME_SOUND = 0.85
_NAMES = (Role.GIVEN_NAME, Role.MIDDLE_NAME, Role.FAMILY_NAME)
_LETTERS = ascii_lowercase.replace("x", "")
"""An ISBN may end in an x."""
_BARCODE = r"^\d{11,14}$"
_NUMERALS = (Role.DATE, Role.YEAR, Role.MONTH, Role.DAY, Role.PHONE, Role.ID_NUMBER, Role.POSTCODE, Role.PAGES)


class Spellings:
    """One field of some nodes, ready to be compared."""

    def __init__(self, text: pa.Array, hashes: Hashes, role: Role) -> None:
        self.role, self.several = role, SeveralValues.among(text, hashes) if role in SEVERAL_IN_A_CELL else None
        if self.several:
            text, hashes = before(text, " "), self.several.values[0]
        # Unrelated addresses share their domain.
        self.text = before(text, "@") if role is Role.EMAIL else text
        self.summaries = np.column_stack([hashes, letter_bags(self.text)])
        self.nicknames = known_names().find(hashes) if role in (Role.GIVEN_NAME, Role.MIDDLE_NAME) else None
        self.compound = holds_any(text, " ") if role in (Role.GIVEN_NAME, Role.MIDDLE_NAME) else None
        self.barcodes = matching(text, _BARCODE).to_numpy(zero_copy_only=False) if role is Role.ID_NUMBER else None
        self.lettered = holds_any(text, _LETTERS) if role is Role.ID_NUMBER else None
        self.days = _day_numbers(text) if role is Role.DATE else None

    def compare(self, left: Ints, right: Ints) -> Levels:
        slips = 2 if self.role in _NUMERALS else 64
        levels = _settle(self.summaries, frozen(left), frozen(right), slips)
        if len(unsettled := np.flatnonzero(levels == _UNSETTLED)):
            levels[unsettled] = self._measure(left[unsettled], right[unsettled])
        if self.barcodes is not None and self.lettered is not None:  # One column may hold numbers of two schemes.
            mixed = self.barcodes[left] & self.lettered[right] | self.lettered[left] & self.barcodes[right]
            levels[mixed & (levels == _DIFFERENT)] = _MISSING
        if self.days is not None:
            unlike = np.flatnonzero(levels == _DIFFERENT)
            apart = np.abs(self.days[left[unlike]] - self.days[right[unlike]])
            levels[unlike[apart <= 400]] = Level.FAINT
            levels[unlike[apart <= 62]] = Level.SIMILAR
        if self.role is Role.YEAR:
            unlike = np.flatnonzero((levels > _MISSING) & (levels < _EQUAL))
            first, second = (self.text.take(ends[unlike]).cast(pa.int64()).to_numpy() for ends in (left, right))
            levels[unlike[np.abs(first - second) == 1]] = Level.VARIANT
        if self.nicknames is not None:
            unlike = np.flatnonzero((levels > _MISSING) & (levels < Level.VARIANT))
            related = unlike[related_names()[self.nicknames[left[unlike]], self.nicknames[right[unlike]]]]
            shorter = np.minimum(*(lengths_of(take_values(self.text, ends[related])) for ends in (left, right)))
            levels[related] = np.where(shorter == 1, Level.INITIAL, Level.VARIANT)
        if self.compound is not None and self.compound.any():
            unlike = np.flatnonzero(
                (levels > _MISSING) & (levels < Level.INITIAL) & (self.compound[left] | self.compound[right])
            )
            levels[unlike[_shortened(*buffers_of(self.text), left[unlike], right[unlike])]] = Level.INITIAL
        if self.several:
            self.several.mark(levels, left, right)
        return levels

    def _measure(self, left: Ints, right: Ints) -> Levels:
        first, second = take_values(self.text, left), take_values(self.text, right)
        edits = edit_distances(first, second)
        lengths = [lengths_of(values) for values in (first, second)]
        shorter, longer = np.minimum(*lengths), np.maximum(*lengths)
        levels = np.full(len(left), _DIFFERENT, np.uint8)
        if self.role not in _NUMERALS:
            levels[2 * edits <= longer] = Level.FAINT
            levels[10 * edits <= 3 * longer] = Level.SIMILAR
        levels[(edits == 2) & (longer > 4)] = Level.TWO_EDITS
        levels[(edits == longer - shorter) & (shorter > 2)] = Level.PART
        levels[(edits == 1) & (longer > 1)] = Level.ONE_EDIT
        levels[edits == 0] = Level.VARIANT
        if self.role in _NAMES:
            # A short name's letters turn up in order in many a long one.
            brief = np.flatnonzero((levels == Level.PART) & (2 * shorter <= longer))
            unbroken = (
                cpdist(first.take(brief).to_pylist(), second.take(brief).to_pylist(), scorer=partial_ratio) == 100
            )
            levels[brief[~unbroken]] = Level.DIFFERENT
            short = np.flatnonzero(shorter == 1)
            initials = [pc.utf8_slice_codeunits(values.take(short), 0, 1) for values in (first, second)]
            levels[short] = np.where(_equal(*initials), Level.INITIAL, Level.DIFFERENT)
        mark_meant(levels, first, second, edits, self.role)
        if self.role is Role.DATE:
            whole = np.flatnonzero((shorter == 8) & (longer == 8) & (edits > 1))
            levels[whole] = _relate_dates(first.take(whole), second.take(whole), levels[whole])
        elif self.role not in _NUMERALS:
            levels[self._variants(first, second, levels, edits, same_length=shorter == longer)] = Level.VARIANT
        if self.role is Role.GIVEN_NAME:  # These sound alike, so this comes after the variants.
            mark_feminine(levels, first, second)
        return levels

    def _variants(self, first: pa.Array, second: pa.Array, levels: Levels, edits: Ints, same_length: Flags) -> Ints:
        maybe = np.flatnonzero(same_length & (edits > 2))
        words = Words.of(pa.concat_arrays([first.take(maybe), second.take(maybe)]))
        reordered = maybe[np.equal(*words.total(words.hashes()).reshape(2, -1))]
        if self.role is Role.CODE:
            close = np.flatnonzero(~same_length & (edits <= 2))
            return np.append(reordered, close[~differ_beyond_spaces(first.take(close), second.take(close))])
        if self.role not in _NAMES:
            return reordered
        maybe = np.flatnonzero((levels == Level.TWO_EDITS) | (levels == Level.SIMILAR))
        sounds = sound_of(pa.concat_arrays([first.take(maybe), second.take(maybe)])).reshape(2, -1)
        return np.concatenate([reordered, maybe[sounds[0] == sounds[1]], _transliterated(first, second, levels)])


def _transliterated(first: pa.Array, second: pa.Array, levels: Levels) -> Ints:
    """The positions of the names that are several edits apart, and yet spell nearly the same sounds."""
    maybe = np.flatnonzero((levels >= Level.FAINT) & (levels <= Level.TWO_EDITS))
    spoken = [buffers_of(sounds_of(names.take(maybe))) for names in (first, second)]
    return maybe[sound_likeness(*spoken[0], *spoken[1], frozen(COSTS)) >= _SAME_SOUND]


def sound_of(text: pa.Array) -> Hashes:
    """A hash of how each value sounds in English. A value in another script sounds only like itself."""
    distinct = text.dictionary_encode()
    sounds = list(map(_metaphone, distinct.dictionary.to_pylist()))
    hashes: Hashes = hash_text(pa.array(sounds, pa.large_string()))[distinct.indices.to_numpy()]
    return hashes


@lru_cache(maxsize=1 << 18)
def _metaphone(name: str) -> str:
    return jellyfish.metaphone(name) or name


def _equal(first: pa.Array, second: pa.Array) -> Flags:
    return np.equal(hash_text(first), hash_text(second))


def _day_numbers(dates: pa.Array) -> Floats:
    """Roughly which day each date is, or NaN if it is not whole."""
    offsets, data = buffers_of(dates)
    whole = np.diff(offsets) == len("YYYYMMDD")
    days = np.full(len(whole), np.nan, np.float32)
    places = (372_000, 37_200, 3_720, 372, 310, 31, 10, 1)
    starts = offsets[:-1][whole]
    days[whole] = sum(place * (data[starts + at].astype(np.int32) - ord("0")) for at, place in enumerate(places))
    return days


def _relate_dates(first: pa.Array, second: pa.Array, levels: Levels) -> Levels:
    (year, day), (other_year, other_day) = (
        np.divmod(dates.cast(pa.int64()).to_numpy(), 10000) for dates in (first, second)
    )
    same_year = year == other_year
    levels[same_year & ((day == 101) | (other_day == 101))] = Level.PART  # 1 January stands for an unknown day.
    levels[(day == 101) & (other_day == 101)] = Level.DIFFERENT  # Only the years are known, and no one slip parts them.
    levels[same_year & (day == other_day % 100 * 100 + other_day // 100)] = Level.VARIANT
    return levels


@inner_kernel
def _bits(bag: np.uint64) -> int:
    count = 0
    while bag:  # LLVM compiles this loop to one instruction.
        bag &= bag - np.uint64(1)
        count += 1
    return count


@kernel
def _settle(summaries: Hashes, left: Ints, right: Ints, slips: int) -> Levels:
    levels = np.empty(len(left), np.uint8)
    for pair in range(len(left)):
        a, b = left[pair], right[pair]
        fewer = min(_bits(summaries[a, 1]), _bits(summaries[b, 1]))
        unshared = fewer - _bits(summaries[a, 1] & summaries[b, 1])
        level = _UNSETTLED if 3 * unshared <= fewer + (fewer == 2) and unshared <= slips else _DIFFERENT
        level = _EQUAL if summaries[a, 0] == summaries[b, 0] else level
        levels[pair] = _MISSING if summaries[a, 0] == 0 or summaries[b, 0] == 0 else level
    return levels


@kernel
def _shortened(offsets: Ints, data: Bytes, left: Ints, right: Ints) -> Flags:
    """Whether two names agree word by word as far as the shorter goes, if an initial may stand for a word."""
    agree = np.ones(len(left), np.bool_)
    for pair in range(len(left)):
        a, a_end, b, b_end = (
            offsets[left[pair]],
            offsets[left[pair] + 1],
            offsets[right[pair]],
            offsets[right[pair] + 1],
        )
        while agree[pair] and a < a_end and b < b_end:
            a_start, b_start, shared = a, b, 0
            while a < a_end and data[a] != _SPACE:
                a += 1
            while b < b_end and data[b] != _SPACE:
                b += 1
            shorter = min(a - a_start, b - b_start)
            while shared < shorter and data[a_start + shared] == data[b_start + shared]:
                shared += 1
            agree[pair] = shared == shorter and (shorter == 1 or a - a_start == b - b_start)
            a, b = a + 1, b + 1
    return agree
