"""A column of names or titles, split into words and prepared for alignment."""

from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dedup_core.base.arrays import Bytes, Flags, Floats, Hashes, Ints, frozen
from dedup_core.base.hashing import buffers_of, hash_text
from dedup_core.base.text.letters import first_letters, letter_bags
from dedup_core.base.text.sounds import sounds_of
from dedup_core.base.text.vectors import slots_of
from dedup_core.base.text.words import Words
from dedup_core.model.counts import Counts
from dedup_core.model.nicknames import known_names
from dedup_core.model.product_words import classes_in_titles
from dedup_core.model.word_classes import FILLER, classes_of

_MOST_LETTERS = 250
_FILLER_WEIGHT = 0.15
_PRIOR_NODES = 30
"""In a table much smaller than this, no word can be seen to be common."""
_ESTABLISHED = 3
"""A word that this many sampled records hold is spelled as was meant."""


class Phrases(NamedTuple):
    """Value `v` has the words from `offsets[v]` to `offsets[v + 1]`, and word `w` is `text[starts[w]:ends[w]]`."""

    offsets: Ints
    text: Bytes
    starts: Ints
    ends: Ints
    hashes: Hashes
    letters: Hashes
    """Each word's `letter_bags`."""
    weights: Floats
    """From near 0 for a word that every record has, to 1 for one that only two have."""
    classes: Ints
    established: Flags
    nicknames: Ints
    """Each word's place among the known given names, or -1."""
    sounds: Bytes
    """Those of a value's words follow one another."""
    sound_starts: Ints
    sound_ends: Ints

    @classmethod
    def of(cls, text: pa.Array, counts: Counts, *, of_people: bool = False, of_products: bool = False) -> Self:
        words = Words.of(first_letters(text, _MOST_LETTERS))
        each = words.each().dictionary_encode()
        distinct, which = each.dictionary, each.indices.to_numpy()
        hashes, classes = hash_text(distinct), classes_of(distinct)
        seen, size = counts.tokens[slots_of(hashes)], counts.sampled + _PRIOR_NODES
        weights = np.log(size / np.maximum(seen, 2)) / np.log(size / 2) * np.where(classes & FILLER, _FILLER_WEIGHT, 1)
        nicknames = known_names().find(hashes) if of_people else np.full(len(hashes), -1)
        sound_offsets, sounds = buffers_of(sounds_of(distinct).take(which))
        by_word: list[NDArray[Any]] = [
            hashes,
            letter_bags(distinct),
            weights.astype(np.float32),
            classes,
            seen >= _ESTABLISHED,
            nicknames,
        ]
        arrays: list[NDArray[Any]] = [
            words.offsets,
            words.data,
            words.starts,
            words.ends,
            *(values[which] for values in by_word),
        ]
        phrases = cls(*map(frozen, [*arrays, sounds, sound_offsets[:-1], sound_offsets[1:]]))
        if not of_products:
            return phrases
        return phrases._replace(classes=frozen(classes_in_titles(phrases.hashes, phrases.classes, phrases.offsets)))
