"""What an alignment says, as features that mean the same in every table. A higher level is more like a match."""

from enum import StrEnum

import numpy as np

from dedup_core.model.alignment import Alignment
from dedup_core.model.levels import STEPS, Levels, graded
from dedup_core.model.word_classes import CODE, CONTRASTS, FILLER, LETTER, MEASURES, NOTICE, NUMERAL, SEQUEL, TIER

_FULL_WEIGHT = 9
"""Shared words that weigh this much identify anything."""
_TELLING_CODE = 0.8
"""Beside a shared code that is this rare, one plain word for another is only wording."""


class Aspect(StrEnum):
    SHORTER = "words of the shorter"
    LONGER = "words of the longer"
    DIFFERENT_WORDS = "different words"
    EXTRA_WORDS = "extra words"
    SHARED_WORDS = "shared words"
    FIRST_WORDS = "first words"
    RAREST_WORD = "rarest shared word"
    RAREST_CODE = "rarest shared code"
    NUMBERS = "numbers"
    SIZES = "sizes"
    CODES = "codes"
    QUALIFIERS = "qualifiers"
    SOLE_DIFFERENCE = "sole difference"
    """In two long titles a conflict may be chance. In two that are otherwise the same, it is the point."""
    SOUND = "sound"
    """Of the whole name, however it is split into words. Only names in two scripts have it."""


OF_ADDRESSES = (Aspect.SHORTER, Aspect.NUMBERS, Aspect.QUALIFIERS)
_CLASSES = {
    Aspect.NUMBERS: NUMERAL,
    Aspect.SIZES: MEASURES,
    Aspect.CODES: CODE,
    Aspect.QUALIFIERS: CONTRASTS | LETTER | NOTICE,
}
_VERDICTS = ("conflict", "conflict, though some agree", "on one side only", "agree, and one side has more", "agree")
_VERDICT_LEVELS = graded(np.linspace(0, 1, len(_VERDICTS)))
_DIFFERENCES = (
    "a contradiction",
    "a sequel's number, a tier or a longer code",
    "one word for another",
    "a number or qualifier on one side",
)
CONFLICT, _, OTHER_WORD = map(int, _VERDICT_LEVELS[:3])


def levels_of(aspect: Aspect, found: Alignment, *, of_address: bool = False, defining: int = 0) -> Levels:
    """The level of each pair. A conflict in the `defining` classes of words decides, whatever else differs."""
    match aspect:
        case Aspect.SHORTER:
            return graded(found.explained.max(axis=0))
        case Aspect.LONGER:
            return graded(found.explained.min(axis=0))
        case Aspect.DIFFERENT_WORDS:
            return graded(1 - found.rarest_left.min(axis=0))
        case Aspect.EXTRA_WORDS:
            return graded(1 - found.rarest_left.max(axis=0))
        case Aspect.SHARED_WORDS:
            return graded(np.sqrt(found.shared / _FULL_WEIGHT))
        case Aspect.FIRST_WORDS:
            return graded(found.first_word.mean(axis=0))
        case Aspect.RAREST_WORD:
            return graded(found.rarest_shared)
        case Aspect.RAREST_CODE:
            return graded(found.rarest_code) * (found.rarest_code > 0)
        case Aspect.SOLE_DIFFERENCE:
            ours, theirs = found.classes_left
            conflict = (ours & theirs & ~FILLER != 0) | ((ours ^ theirs) & NOTICE != 0)
            marked = (ours | theirs) & ~FILLER != 0
            both = (found.words_left.min(axis=0) > 0) & (found.rarest_code < _TELLING_CODE)
            # In a text as long as a whole citation, one number more is an issue or a day.
            sequel = (((ours ^ theirs) & SEQUEL != 0) | found.longer_code) & (found.shared < _FULL_WEIGHT)
            sole = (found.words_left.sum(axis=0) <= 3) & (found.explained.min(axis=0) >= 0.4) & (both | marked | sequel)
            tier = (ours | theirs) & TIER != 0
            sole, sequel = sole | tier | (ours & theirs & defining != 0), sequel | tier
            return np.where(sole, _VERDICT_LEVELS[np.select([conflict, sequel, both], [0, 1, 2], 3)], 0)
        case Aspect.SOUND:
            # Words that are in another order count as they do one by one.
            explained = found.explained.min(axis=0)
            return graded(np.maximum(found.sound, (1 + explained) / 2 * (explained > 0.5)))
    # The "2a" of a flat is a number like any other.
    classes = _CLASSES[aspect] | (CODE | MEASURES) * (of_address and aspect is Aspect.NUMBERS)
    ours, theirs = found.classes_left & classes
    conflict = (ours & theirs != 0) | ((ours ^ theirs) & NOTICE != 0)
    if of_address and aspect is Aspect.NUMBERS:
        conflict = (ours != 0) & (theirs != 0)
    left, shared = ours | theirs != 0, found.classes_shared & classes != 0
    verdict = np.select([conflict, left], [shared, 2 + shared], 4)
    return np.where(left | shared, _VERDICT_LEVELS[verdict], 0)


def describe_aspect(aspect: Aspect, level: int) -> str:
    """A level that is not missing, in words.

    >>> describe_aspect(Aspect.SIZES, 1), describe_aspect(Aspect.SHORTER, 41)
    ('conflict', '80% explained')
    """
    share = (level - 1) / STEPS
    if aspect is Aspect.SOLE_DIFFERENCE:
        return _DIFFERENCES[int(np.searchsorted(_VERDICT_LEVELS, level))]
    if aspect in _CLASSES:
        return _VERDICTS[int(np.searchsorted(_VERDICT_LEVELS, level))]
    if aspect in (Aspect.SHORTER, Aspect.LONGER, Aspect.FIRST_WORDS):
        return "all explained" if level == STEPS else f"{share:.0%} explained"
    if aspect is Aspect.SOUND:
        return f"{share:.0%} alike"
    if aspect is Aspect.SHARED_WORDS:
        return f"as telling as {share**2 * _FULL_WEIGHT:.1f} rare words"
    if aspect in (Aspect.DIFFERENT_WORDS, Aspect.EXTRA_WORDS):
        return "none" if level == STEPS else f"{1 - share:.0%} rare"
    return f"{share:.0%} rare"
