"""Align the words of two phrases, and say what is left over.

Each word gets a quality from 0 to 1: how well the other phrase explains it. In turn, a word may be there as it is,
joined to others or split, misspelt, abbreviated, spelled by its sound, as an acronym, or in another field.
"""

from typing import NamedTuple, Self

import numpy as np

from dedup_core.base.arrays import Bytes, Flags, Floats, Ints, frozen, inner_kernel, kernel
from dedup_core.base.text.sounds import COSTS, COSTS_BETWEEN_SCRIPTS
from dedup_core.base.text.vectors import TokenIds, Vectors
from dedup_core.model.nicknames import related_names
from dedup_core.model.phrases import Phrases
from dedup_core.model.word_classes import CODE, CONTRASTS, FILLER, MEASURES, NUMERAL, SEQUEL
from dedup_core.records.profile.schema import Field

_MOST_WORDS = 128
_SPACE = 32
_PART_OF_CODE, _ELSEWHERE, _ACRONYM, _INITIAL, _NICKNAME, _ABBREVIATION, _PLURAL = 0.7, 0.7, 0.9, 0.7, 0.85, 0.8, 0.95
_STEM, _SHORTEST_STEM = 0.65, 5
_EXPLAINED = 0.4
"""A word of lower quality is left over."""
_LEAST_SOUND, _LEAST_SOUND_OF_NAMES = 0.84, 0.5
# numba compiles the classes' bits into the cached kernels, so a change to them must touch this file too.
_EXCLUSIVE = NUMERAL | MEASURES | CONTRASTS
_WITH_DIGITS = NUMERAL | CODE | MEASURES


class Alignment(NamedTuple):
    """Those arrays that have two rows have one for each end of the pairs."""

    explained: Floats
    """The share of its words' weight that is explained."""
    rarest_left: Floats
    """The greatest weight of a word that is left over."""
    words_left: Floats
    """How many are left over, not counting fillers."""
    first_word: Floats
    """The quality of its first word."""
    classes_left: Ints
    classes_shared: Ints
    shared: Floats
    """The weight of what both have."""
    rarest_shared: Floats
    rarest_code: Floats
    sound: Floats
    """How alike the whole phrases sound, if they may be in two scripts."""
    longer_code: Flags
    """Whether a code of one is the other's with letters added, as "7700t" is."""

    @classmethod
    def empty(cls, pairs: int) -> Self:
        explained, rarest_left, words_left, first_word = np.zeros((4, 2, pairs), np.float32)
        shared, rarest_shared, rarest_code, sound = np.zeros((4, pairs), np.float32)
        classes = np.zeros((2, pairs), np.int64), np.zeros(pairs, np.int64)
        by_end, flags = (explained, rarest_left, words_left, first_word), np.zeros(pairs, np.bool_)
        return cls(*by_end, *classes, shared, rarest_shared, rarest_code, sound, flags)


def align_words(phrases: Phrases, records: Vectors, left: Ints, right: Ints, field: Field) -> Alignment:
    """Align pairs of phrases. `records` holds the tokens of the whole record of each."""
    found = Alignment.empty(len(left))
    costs = COSTS_BETWEEN_SCRIPTS if field.two_scripts else COSTS
    related = related_names() if (phrases.nicknames >= 0).any() else np.zeros((1, 1), np.bool_)  # It is slow to make.
    known = (frozen(records.offsets), frozen(records.ids), frozen(related), frozen(costs))
    least = _LEAST_SOUND_OF_NAMES if field.by_sound else _LEAST_SOUND
    _align(found, phrases, *known, frozen(left), frozen(right), least, field.two_scripts)
    return found


@kernel
def _align(
    out: Alignment,
    words: Phrases,
    offsets: Ints,
    ids: TokenIds,
    related: Flags,
    costs: Floats,
    left: Ints,
    right: Ints,
    least: float,
    two_scripts: bool,
) -> None:
    quality, rows = np.empty((2, _MOST_WORDS), np.float32), np.empty((3, 2 * _MOST_WORDS + 2), np.float32)
    for pair in range(len(left)):
        a, b = left[pair], right[pair]
        first, other = words.offsets[a], words.offsets[b]
        ours, theirs = quality[0, : words.offsets[a + 1] - first], quality[1, : words.offsets[b + 1] - other]
        if not (len(ours) and len(theirs)):
            continue
        _find_equal(words, first, other, ours, theirs)
        their_code = _find_joined(words, first, other, ours, theirs)
        our_code = _find_joined(words, other, first, theirs, ours)
        out.longer_code[pair] = (our_code >= 0 and ours[our_code] < 1) or (their_code >= 0 and theirs[their_code] < 1)
        _find_acronyms(words, first, other, ours, theirs)
        _find_acronyms(words, other, first, theirs, ours)
        _find_alike(words, first, other, ours, theirs, related, costs, rows, least)
        if two_scripts:
            spoken = words.sounds[words.sound_starts[first] : words.sound_ends[first + len(ours) - 1]]
            heard = words.sounds[words.sound_starts[other] : words.sound_ends[other + len(theirs) - 1]]
            out.sound[pair] = _sounds_alike(spoken, heard, costs, rows)
            if len(ours) != len(theirs) and min(len(ours), len(theirs)) == 1:  # One script has no spaces.
                _raise(ours, _by_sound(out.sound[pair]))
                _raise(theirs, _by_sound(out.sound[pair]))
        our_own, their_own = _classes_left(words, first, ours), _classes_left(words, other, theirs)
        shared = _sum_up(out, 0, pair, words, first, ours, ids[offsets[b] : offsets[b + 1]], their_own)
        theirs_shared = _sum_up(out, 1, pair, words, other, theirs, ids[offsets[a] : offsets[a + 1]], our_own)
        out.shared[pair] = min(shared, theirs_shared)


@kernel
def sound_likeness(offsets: Ints, sounds: Bytes, other_offsets: Ints, others: Bytes, costs: Floats) -> Floats:
    """How alike each value of a column of `sounds_of` is to the same value of another, from 0 to 1."""
    likeness, rows = np.empty(len(offsets) - 1, np.float32), np.empty((2, _MOST_WORDS + 1), np.float32)
    for at in range(len(likeness)):
        ours, theirs = sounds[offsets[at] : offsets[at + 1]], others[other_offsets[at] : other_offsets[at + 1]]
        likeness[at] = _sounds_alike(ours, theirs, costs, rows)
    return likeness


@inner_kernel
def _is_digit(byte: np.uint8) -> bool:
    return bool(48 <= byte <= 57)


@inner_kernel
def _bits(bag: np.uint64) -> int:
    count = 0
    while bag:
        bag &= bag - np.uint64(1)
        count += 1
    return count


@inner_kernel
def _classes_left(words: Phrases, first: int, ours: Floats) -> int:
    classes = 0
    for at in range(len(ours)):
        classes |= words.classes[first + at] * (ours[at] < _EXPLAINED)
    return classes


@inner_kernel
def _sum_up(
    out: Alignment, side: int, pair: int, words: Phrases, first: int, ours: Floats, others: TokenIds, their_own: int
) -> float:
    """Write down what is explained and what is left of one end. Returns the weight that the other phrase explains.

    `their_own` are the classes that are left in that phrase. Where it has a number, size or colour of its own, its
    other fields cannot explain ours.
    """
    total = explained = shared = 0.0
    in_han = False
    for at in range(len(ours)):
        word, found = first + at, ours[at]
        weight, classes = words.weights[word], words.classes[word]
        shared += weight * found
        token = np.uint32(words.hashes[word] & np.uint64(0xFFFFFFFF))
        if found < _EXPLAINED and not classes & their_own & _EXCLUSIVE and _holds(others, token):
            # Both records hold their names' initials, which "Tap Advisory Partners" starts with by chance.
            found = found if _end_of_initials(words, word, first, at, ours) else _ELSEWHERE
        out.first_word[side, pair] += found * (at == 0)
        total, explained = total + weight, explained + weight * found
        if found < _EXPLAINED:
            out.rarest_left[side, pair] = max(out.rarest_left[side, pair], weight)
            if not classes & FILLER or at + 1 == len(ours):  # As in "Hall A".
                leading_number = not at and classes & NUMERAL  # As in "2 Harbour Lights".
                out.classes_left[side, pair] |= classes & ~SEQUEL if leading_number else classes
                # Nothing marks where a word of Han characters ends, so a run of them counts as one.
                out.words_left[side, pair] += not (in_han and words.text[words.starts[word]] >= 128)
        else:
            out.classes_shared[pair] |= classes
            out.rarest_shared[pair] = max(out.rarest_shared[pair], weight * found)
            if classes & CODE:
                out.rarest_code[pair] = max(out.rarest_code[pair], weight * found)
        in_han = found < _EXPLAINED and words.text[words.starts[word]] >= 128
    out.explained[side, pair] = explained / total
    return shared


@inner_kernel
def _by_sound(likeness: float) -> float:
    """The quality of a word that sounds so alike."""
    return 0.97 * (likeness - _LEAST_SOUND_OF_NAMES) / (1 - _LEAST_SOUND_OF_NAMES)


@inner_kernel
def _raise(qualities: Floats, least: float) -> None:
    for at in range(len(qualities)):
        qualities[at] = max(qualities[at], least)


@inner_kernel
def _holds(ordered: TokenIds, token: np.uint32) -> bool:
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ordered[middle] < token else (low, middle)
    return low < len(ordered) and bool(ordered[low] == token)


@inner_kernel
def _find_equal(words: Phrases, first: int, other: int, ours: Floats, theirs: Floats) -> None:
    for candidate in range(len(theirs)):
        theirs[candidate] = 0
    for at in range(len(ours)):
        ours[at] = 0
        for candidate in range(len(theirs)):
            if words.hashes[first + at] == words.hashes[other + candidate]:
                ours[at] = theirs[candidate] = 1


@inner_kernel
def _find_joined(words: Phrases, first: int, other: int, ours: Floats, theirs: Floats) -> int:
    """Explain our words that they split, or that are a part of one of their codes.

    Returns the place of a code of theirs that adds letters to the end of a word of ours, or -1.
    """
    text, end, lengthened = words.text, words.ends[other + len(theirs) - 1], -1
    for at in range(len(ours)):
        start, size = words.starts[first + at], words.ends[first + at] - words.starts[first + at]
        coded = words.classes[first + at] & _WITH_DIGITS != 0
        for host in range(len(theirs) if ours[at] < 1 and size > 1 else 0):
            begin, within = words.starts[other + host], size > 3 - coded and words.classes[other + host] & CODE
            for origin in range(begin, words.ends[other + host] if within else begin + 1):
                # A number is not cut in two, and a plain word starts only where one ends.
                after_digit = origin > begin and _is_digit(text[origin - 1])
                if text[origin] != text[start] or (
                    _is_digit(text[origin]) if after_digit else origin > begin and not coded
                ):
                    continue
                place, matched, last = origin, 0, host
                while (
                    matched < size and place < end and (text[place] == text[start + matched] or text[place] == _SPACE)
                ):
                    last, matched, place = last + (text[place] == _SPACE), matched + (text[place] != _SPACE), place + 1
                whole = place == words.ends[other + last]
                if matched < size or not (whole or (coded and size > 2 and not _is_digit(text[place]))):
                    continue
                found = 1.0 if whole and origin == begin else _PART_OF_CODE
                if not whole and theirs[last] < 1 and not words.classes[other + last] & MEASURES:
                    lengthened = last
                ours[at] = max(ours[at], found)
                for covered in range(host, last + 1):
                    theirs[covered] = max(theirs[covered], found)
    return lengthened


@inner_kernel
def _find_acronyms(words: Phrases, first: int, other: int, ours: Floats, theirs: Floats) -> None:
    """Explain our words that are the initials of a run of theirs, with or without its fillers."""
    for at in range(len(ours)):
        if ours[at] or words.classes[first + at]:
            continue
        # Beside its own expansion it says nothing new, and cannot stand for other words with those initials.
        for begin in range(len(ours) - 1):
            if begin != at and _end_of_initials(words, first + at, first, begin, ours) > begin + 2:
                ours[at] = _ACRONYM
        for begin in range(0 if ours[at] else len(theirs) - 1):
            end, repeated = _end_of_initials(words, first + at, other, begin, theirs), 0
            for covered in range(begin, end):
                repeated += theirs[covered] == 1 and not words.classes[other + covered] & FILLER
            # "RBC Bank" repeats one of its words, but "SEP Energy Partners" is not short for "Sun Energy Partners".
            for covered in range(begin, end if repeated < 2 else 0):
                ours[at], theirs[covered] = _ACRONYM, max(theirs[covered], _ACRONYM)


@inner_kernel
def _end_of_initials(words: Phrases, word: int, other: int, begin: int, theirs: Floats) -> int:
    """Where the run of their words from `begin` ends whose initials spell this word, or 0 if there is none."""
    start, size = words.starts[word], words.ends[word] - words.starts[word]
    last, matched = begin, 0
    while matched < size and last < len(theirs):
        if words.text[words.starts[other + last]] == words.text[start + matched] and (size > 2 or not theirs[last]):
            matched += 1
        elif not (matched and words.classes[other + last] & FILLER):
            break
        last += 1
    return last if matched == size and size > 1 else 0


@inner_kernel
def _find_alike(
    words: Phrases,
    first: int,
    other: int,
    ours: Floats,
    theirs: Floats,
    related: Flags,
    costs: Floats,
    rows: Floats,
    least: float,
) -> None:
    """Pair each word that is still unexplained with the likest of theirs."""
    text, starts, letters = words.text, words.starts, words.letters
    for at in range(len(ours)):
        best, partner, word = 0.0, -1, first + at
        for candidate in range(0 if ours[at] else len(theirs)):
            # Words that start differently can only be a slip apart, and then they have nearly the same letters.
            near = _bits(letters[word] ^ letters[other + candidate]) <= 2 + 2 * (_bits(letters[word]) > 6)
            hopeful = near or text[starts[word]] == text[starts[other + candidate]] or least < _LEAST_SOUND
            if not hopeful or theirs[candidate]:
                continue
            # A middle initial does not stand for a family name.
            if at + 1 == len(ours) and _is_middle_initial(words, other, candidate, theirs):
                continue
            if candidate + 1 == len(theirs) and _is_middle_initial(words, first, at, ours):
                continue
            likeness = _likeness(words, word, other + candidate, related, costs, rows, least)
            if likeness > best:
                best, partner = likeness, candidate
        if partner >= 0:
            ours[at] = theirs[partner] = best


@inner_kernel
def _is_middle_initial(words: Phrases, first: int, at: int, phrase: Floats) -> bool:
    return bool(0 < at < len(phrase) - 1 and words.ends[first + at] - words.starts[first + at] == 1)


@inner_kernel
def _likeness(words: Phrases, a: int, b: int, related: Flags, costs: Floats, rows: Floats, least: float) -> float:
    if words.ends[a] - words.starts[a] > words.ends[b] - words.starts[b]:
        a, b = b, a
    short, long = words.text[words.starts[a] : words.ends[a]], words.text[words.starts[b] : words.ends[b]]
    classes, of_names = words.classes[a] | words.classes[b], least < _LEAST_SOUND
    if words.classes[a] & NUMERAL and words.classes[b] & MEASURES and _counts(short, long):
        return _PART_OF_CODE
    if classes & (_WITH_DIGITS & ~NUMERAL) or _is_digit(short[0]) or _is_digit(long[0]):
        return 0.0
    if len(short) == 1:
        return _INITIAL if short[0] == long[0] and (of_names or not classes & (FILLER | NUMERAL)) else 0.0
    if words.classes[a] & words.classes[b] & CONTRASTS and short[0] != long[0]:
        return 0.0
    if words.classes[a] & words.classes[b] & CONTRASTS and short[0] == short[1] == long[-1]:
        return 0.0  # "AA" is not short for "AAA".
    if not of_names and _prefixed(short, long):
        return 0.0  # Nor is "salted" a slip for "unsalted".
    if related[words.nicknames[a], words.nicknames[b]]:
        return _NICKNAME
    likeness, established = 0.0, words.established[a] and words.established[b]
    if short[0] == long[0] and not classes & FILLER and len(short) < len(long) and short[0] < 128:
        likeness = _abbreviates(short, long) * (0.5 if established and of_names else 1)
    if not likeness and _share_a_stem(short, long):
        likeness = _STEM * (0.8 if established else 1)
    if len(short) > 2 and _bits(words.letters[a] ^ words.letters[b]) <= 4 and short[0] < 128:
        edits = _edits(short, long, rows)
        if edits <= (len(long) > 3) + (len(long) > 7):
            # A slip seldom hits the first letter.
            meant = established or (short[0] != long[0] and len(long) < 7 and not of_names)
            likeness = max(likeness, (1 - edits / len(long)) * (0.6 if meant else 1))
    respelled = short[0] == long[0] and len(short) > 3 and 3 * len(short) > 2 * len(long) and not established
    if of_names or respelled or min(short[0], long[0]) >= 128:  # A Han character has an old and a new form.
        ours, theirs = (
            words.sounds[words.sound_starts[a] : words.sound_ends[a]],
            words.sounds[words.sound_starts[b] : words.sound_ends[b]],
        )
        sound = _sounds_alike(ours, theirs, costs, rows)
        if sound >= least and (short[0] < 128 or long[0] < 128 or sound == 1):
            likeness = max(likeness, _by_sound(sound) * (0.8 if established else 1))
    return likeness


@inner_kernel
def _abbreviates(short: Bytes, long: Bytes) -> float:
    """How well a word stands for a longer one: as its start, or as its consonants."""
    matched = start = vowels = 0
    for at in range(len(long)):
        if matched < len(short) and long[at] == short[matched]:
            start += at == matched
            vowels += matched > 0 and short[matched] in (97, 101, 105, 111, 117)
            matched += 1
    if start == len(short):
        return _PLURAL if len(long) == start + 1 and long[-1] == 115 else _ABBREVIATION - 0.2 * (start < 3)
    return _ABBREVIATION if matched == len(short) and not vowels and (matched > 2 or short[-1] == long[-1]) else 0.0


@inner_kernel
def _counts(number: Bytes, measure: Bytes) -> bool:
    """Whether a measure is this number with a unit, as "30pk" is 30."""
    for at in range(len(measure)):
        if measure[at] != number[at] if at < len(number) else _is_digit(measure[at]):
            return False
    return True


@inner_kernel
def _prefixed(short: Bytes, long: Bytes) -> bool:
    """Whether the longer word is the shorter after two or more letters."""
    added = len(long) - len(short)
    for at in range(len(short)):
        if short[at] != long[added + at]:
            return False
    return added > 1


@inner_kernel
def _share_a_stem(short: Bytes, long: Bytes) -> bool:
    """Whether they differ only in their endings, as "Canary" and "Canarian" do."""
    same = 0
    while same < len(short) and short[same] == long[same]:
        same += 1
    return bool(same >= max(_SHORTEST_STEM, len(short) - 2) and len(long) - same <= _SHORTEST_STEM and short[0] < 128)


@inner_kernel
def _edits(first: Bytes, second: Bytes, rows: Floats) -> float:
    """The optimal string alignment distance."""
    for j in range(len(second) + 1):
        rows[0, j] = j
    for i in range(1, len(first) + 1):
        row, above, further = i % 3, (i - 1) % 3, (i + 1) % 3
        rows[row, 0] = i
        for j in range(1, len(second) + 1):
            best = min(rows[above, j] + 1, rows[row, j - 1] + 1, rows[above, j - 1] + (first[i - 1] != second[j - 1]))
            if i > 1 and j > 1 and first[i - 1] == second[j - 2] and first[i - 2] == second[j - 1]:
                best = min(best, rows[further, j - 2] + 1)
            rows[row, j] = best
    return float(rows[len(first) % 3, len(second)])


@inner_kernel
def _sounds_alike(first: Bytes, second: Bytes, costs: Floats, rows: Floats) -> float:
    """One less the cost of turning one run of sounds into the other, as a share of what it costs to delete one."""
    first, second = first[:_MOST_WORDS], second[:_MOST_WORDS]
    rows[0, 0] = 0
    for j in range(len(second)):
        rows[0, j + 1] = rows[0, j] + costs[0, second[j]]
    whole = rows[0, len(second)]
    for i in range(len(first)):
        row, above, dropped = (i + 1) % 2, i % 2, costs[0, first[i]]
        rows[row, 0] = rows[above, 0] + dropped
        for j in range(len(second)):
            changed = rows[above, j] + costs[first[i], second[j]]
            rows[row, j + 1] = min(changed, rows[above, j + 1] + dropped, rows[row, j] + costs[0, second[j]])
    last = rows[len(first) % 2]
    return float(1 - last[len(second)] / max(whole, last[0], 1))
