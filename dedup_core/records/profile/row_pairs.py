"""Find rows of two samples that belong together, by the words that they share in whatever columns."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Floats, Ints, offsets_of
from dedup_core.base.roles import Role
from dedup_core.base.text import lexicon
from dedup_core.base.text.letters import first_letters
from dedup_core.base.text.rewrite import substitute
from dedup_core.base.text.scripts import han_as_words
from dedup_core.base.text.token_index import Neighbours, TokenIndex
from dedup_core.base.text.vectors import SLOTS, Tokens, Vectors, slots_of, vectorise
from dedup_core.base.text.words import WordList, Words, replace_words
from dedup_core.records.clean.values import clean_values
from dedup_core.records.clean.wording import numbers_apart

_COMMON = 0.03
"""A word that more of the rows have leads to no clear pair."""
_FEW_WORDS = 0.02
_LEAST_COSINE, _CLEAR_LEAD = 0.3, 1.5
_LIKELY_PAIRS = (40, 500)
"""The better half of the mutual neighbours are likely pairs, within these bounds."""
_LONGEST_TEXT = 150

type Texts = Sequence[pa.Array | pa.ChunkedArray]
"""The columns of one sample."""


def clear_pairs(first: Texts, second: Texts) -> Ints:
    """The pairs of rows that are each the other's nearest by far, going by rare words. They are of one thing."""
    pairs, best, seconds = _mutual_neighbours(*_by_rare_words(first, second))
    return pairs[(best > _LEAST_COSINE) & (best > _CLEAR_LEAD * seconds.max(axis=0))]


def likely_pairs(first: Texts, second: Texts, *, role: Role | None = None) -> Ints:
    """The mutual neighbours that lead by most. They are of one thing, or at least of near siblings.

    Things that have no rare words, as the sizes and flavours of a few brands, have such pairs too. Any `role` says
    how all the columns are cleaned.
    """
    sides = _without_own_words(*(_stems_of_columns(side, role) for side in (first, second)))
    weights = np.log((sum(map(len, sides)) + 1) / np.maximum(_uses(*sides), 1)).astype(np.float32)
    pairs, best, seconds = _mutual_neighbours(*(vectorise(side, _words, weights) for side in sides))
    ranked = np.argsort(seconds.sum(axis=0) - 3 * best, kind="stable")
    return pairs[np.sort(ranked[: np.clip(len(pairs) // 2, *_LIKELY_PAIRS)])]


def nearest_rows(first: Texts, second: Texts, count: int) -> Ints:
    """Up to so many rows of the second sample, each of which is clearly the nearest to some row of the first."""
    found = _two_nearest(*_by_rare_words(first, second))
    best, runner_up = found.cosines.T
    clearest = np.argsort(runner_up - 2 * best, kind="stable")[:count]
    rows: Ints = found.records[clearest[best[clearest] > 0], 0]
    return rows


def _by_rare_words(first: Texts, second: Texts) -> tuple[Vectors, Vectors]:
    sides = _without_own_words(*([clean_values(text, Role.CATEGORY) for text in side] for side in (first, second)))
    uses, rows = _uses(*sides), sum(map(len, sides))
    weights = np.log(rows / np.maximum(uses, 1) + 1).astype(np.float32)
    ours, theirs = (vectorise(side, partial(_words, only=uses <= max(10, _COMMON * rows)), weights) for side in sides)
    return ours, theirs


def _stems_of_columns(columns: Texts, role: Role | None) -> list[pa.Array]:
    """All at once, since each pattern costs more to compile than to apply to one column."""
    starts = [first_letters(text, _LONGEST_TEXT) for text in columns]
    stems = _stems(pa.chunked_array(starts, pa.large_string()), role)
    return [stems.slice(at * len(text), len(text)) for at, text in enumerate(starts)]


def _stems(text: pa.Array | pa.ChunkedArray, role: Role | None) -> pa.Array:
    """The words and numbers, and the start of each, which an abbreviation or a larger unit shares.

    >>> _stems(pa.array(["Blanc 750ML S02"]), None).to_pylist()
    ['white whi 750 75 ml s 2']
    """
    words = clean_values(numbers_apart(text), role or Role.CATEGORY)
    words = substitute(replace_words(words, lexicon.COLOURS), r"\b([a-z]{3})([a-z]+)\b", r"\1\2 \1")
    words = substitute(words, r"\b0+([0-9])", r"\1", needs="0")
    return substitute(words, r"\b([0-9]*[1-9])(0+)\b", r"\1\2 \1", needs="0")


def _without_own_words(first: list[pa.Array], second: list[pa.Array]) -> list[pa.Table]:
    """Each side without the columns whose words the other lacks. A hash or a reference would drown the rest."""
    sides = [pa.table({str(at): han_as_words(values) for at, values in enumerate(side)}) for side in (first, second)]
    words = [[Words.of(values).hashes() for values in side.columns] for side in sides]
    kept = []
    for side, own, others in zip(sides, words, words[::-1], strict=True):
        theirs = WordList(np.unique(np.concatenate(others)))
        shared = [at for at, hashes in enumerate(own) if (theirs.find(hashes) >= 0).sum() > _FEW_WORDS * len(hashes)]
        kept.append(side.select(shared) if shared else side)
    return kept


def _uses(first: pa.Table, second: pa.Table) -> Ints:
    """For each token slot, how many rows hold it."""
    tokens = [vectorise(side, _words, np.ones(SLOTS, np.float32)).ids for side in (first, second)]
    return np.bincount(slots_of(np.concatenate(tokens)), minlength=SLOTS)


def _words(rows: pa.Table, only: Flags | None = None) -> list[Tokens]:
    tokens = []
    for words in map(Words.of, rows.columns):
        hashes = words.hashes()
        kept = np.ones(len(hashes), np.bool_) if only is None else only[slots_of(hashes)]
        tokens.append(Tokens(offsets_of(kept)[words.offsets], hashes[kept]))
    return tokens


def _mutual_neighbours(ours: Vectors, theirs: Vectors) -> tuple[Ints, Floats, Floats]:
    """The pairs that are each the other's nearest; then their cosines, and those of both ends' runners-up."""
    forth, back = _two_nearest(ours, theirs), _two_nearest(theirs, ours)
    rows = np.flatnonzero(forth.cosines[:, 0] > 0)
    rows = rows[back.records[forth.records[rows, 0], 0] == rows]
    others = forth.records[rows, 0]
    seconds = np.array([forth.cosines[rows, 1], back.cosines[others, 1]])
    return np.column_stack([rows, others]), forth.cosines[rows, 0], seconds


def _two_nearest(queries: Vectors, others: Vectors) -> Neighbours:
    counts = len(queries.offsets) - 1, len(others.offsets) - 1
    found = Neighbours.none(counts[0], 2)
    TokenIndex.of(others).search(queries, (np.zeros(counts[0], np.int64), np.ones(counts[1], np.int64)), 0, found)
    return found
