"""Classes of words. Two records that each have a word of one class which the other lacks contradict each other."""

from collections import Counter
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Flags, Hashes, Ints, owners_of
from dedup_core.base.hashing import buffers_of, hash_text
from dedup_core.base.text import qualifiers
from dedup_core.base.text.units import NUMBER, UNITS
from dedup_core.base.text.words import WordList, Words

NUMERAL, MODEL_CODE, LONG_NUMBER, LETTER, NOTICE, FILLER, SEQUEL, TIER = (1 << bit for bit in range(8))
"""A notice is about another text, so it contradicts by itself. Fillers count for little.

A sequel's word, added to a name, makes that of the next or the larger model, or of a place nearby. A tier is one
that follows a model's number, as in "14 Pro".
"""
CODE = MODEL_CODE | LONG_NUMBER
"""A barcode or a shop's stock number does not contradict a model's code."""

_FILLERS = (
    "a an and at by for from in of on or the to with de del des du el en et la le les los y al di da der die das und "
    "von van fur pour"
)
_LONG_NUMBER = r"^\d{7,}$"
_NUMERIC_CODE = r"^(\d{5,6}|(1[0-7]|2[1-9]|[03-9]\d)\d\d)$"
"""Several digits that are no year name a model or a branch."""
_FIRST_CONTRAST = 8
_FIRST_UNIT = _FIRST_CONTRAST + len(qualifiers.CONTRASTS)
CONTRASTS = (1 << _FIRST_UNIT) - (1 << _FIRST_CONTRAST)
MEASURES = (1 << _FIRST_UNIT + len(UNITS)) - (1 << _FIRST_UNIT)
_NEARLY_ALL, _FEWEST_NAMES = 0.8, 30


def class_of_units(*units: str) -> int:
    return sum(1 << _FIRST_UNIT + UNITS.index(unit) for unit in units)


_OPTIONS = CONTRASTS | class_of_units("g", "mg", "ml", "oz", "qt", "gb", "pk", "w")
"""What a thing comes in. Lengths and speeds are left out, since shops round them."""


def classes_of(words: pa.Array) -> Ints:
    """The classes of each of some distinct words, as bits.

    >>> classes_of(pa.array(["12th", "dscw120", "salt"])).tolist() == [NUMERAL, MODEL_CODE, 0]
    True
    """
    listed, classes = _listed()
    found: Ints = classes[listed.find(hash_text(words))]
    found[np.diff(buffers_of(words)[0]) == 1] |= LETTER
    with_digit = pc.match_substring_regex(words, r"\d")
    parts = pc.extract_regex(words.filter(with_digit), rf"^{NUMBER}(?P<unit>\D*)$")
    endings = pa.array([*UNITS, "", "st", "nd", "rd", "th"], words.type)
    of_ending = np.array([*map(class_of_units, UNITS), *[NUMERAL] * 5, MODEL_CODE])
    ending = pc.index_in(pc.struct_field(parts, "unit"), endings).fill_null(-1).to_numpy()
    numbered = with_digit.to_numpy(zero_copy_only=False)
    found[numbered] = of_ending[ending] | found[numbered] & SEQUEL
    for pattern, code in ((_NUMERIC_CODE, MODEL_CODE), (_LONG_NUMBER, LONG_NUMBER)):
        found[pc.match_substring_regex(words, pattern).to_numpy(zero_copy_only=False)] = code
    return found


def defining_classes(names: pa.Array | pa.ChunkedArray) -> int:
    """The classes of which nearly every name has just one word, as each phone's title has a capacity and a colour."""
    words = Words.of(names)
    classes, owners = classes_of(words.each()), owners_of(words.offsets)
    options = (1 << bit for bit in range(_OPTIONS.bit_length()) if _OPTIONS >> bit & 1)
    least = _NEARLY_ALL * max(_FEWEST_NAMES, int(np.count_nonzero(np.diff(words.offsets))))
    return sum(bit for bit in options if (np.bincount(owners[classes & bit != 0]) == 1).sum() >= least)


def are_fillers(words: Hashes) -> Flags:
    listed, classes = _listed()
    fillers: Flags = classes[listed.find(words)] & FILLER != 0
    return fillers


@cache
def _listed() -> tuple[WordList, Ints]:
    """The last class is that of any other word."""
    classes: Counter[str] = Counter()
    groups = {NOTICE: qualifiers.NOTICES, FILLER: _FILLERS, NUMERAL: "i v x", SEQUEL: qualifiers.SEQUELS}
    groups |= {1 << _FIRST_CONTRAST + at: words for at, words in enumerate(qualifiers.CONTRASTS)}
    for bit, words in groups.items():
        classes.update(dict.fromkeys(words.split(), bit))
    return WordList(hash_text(pa.array(list(classes)))), np.array([*classes.values(), 0])
