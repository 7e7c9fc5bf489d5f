"""Rows of two sources that are plainly about one thing, and what they show about the sources' columns.

Headers and vocabularies only suggest which columns belong together. Rows that share their rare words, in whatever
columns, show it.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Ints, offsets_of
from dedup_core.base.text.scripts import han_as_words
from dedup_core.base.text.token_index import Neighbours, TokenIndex
from dedup_core.base.text.vectors import SLOTS, Tokens, Vectors, slots_of, vectorise
from dedup_core.base.text.words import WordList, Words
from dedup_core.records.profile.candidate import Candidate

_FEWEST_PAIRS, _COMPARED_PAIRS = 20, 300
_COMMON = 0.03
"""A word that more of the rows have leads to no counterpart."""
_NEARER = 0.6
"""Counterparts' numbers lie nearer to each other than this share of the distance between strangers'."""
_ONE_SIDED, _FEW_WORDS = 0.8, 0.02
_LEAST_COSINE, _CLEAR_LEAD = 0.3, 1.5
_FEWEST_USES, _MOST_CODES, _DETERMINED, _MOSTLY_DETERMINED = 2, 300, 0.8, 0.5


@dataclass
class Counterparts:
    """For the samples of any two sources, found when first asked for."""

    sources: Sequence[Sequence[Candidate]]
    _pairs: dict[tuple[str, str], Ints] = field(default_factory=dict)

    def share_within(self, part: Candidate, whole: Candidate) -> float | None:
        """How much of one column's words the counterpart has in another, from 0 for chance to 1. None if unknown."""
        if len(pairs := self._filled(part, whole, _COMPARED_PAIRS)) < _FEWEST_PAIRS:
            return None
        ours, theirs = ([set(values[side].split()) for values in pairs] for side in (0, 1))
        found, by_chance = (
            np.mean([len(own & other) / len(own) for own, other in zip(ours, others, strict=True)])
            for others in (theirs, theirs[1:] + theirs[:1])
        )
        return float((found - by_chance) / (1.01 - by_chance))

    def agreement(self, first: Candidate, second: Candidate) -> float | None:
        """How far two columns hold the same words, from 0 to 1."""
        forth, back = self.share_within(first, second), self.share_within(second, first)
        return None if forth is None or back is None else (forth + back) / 2

    def boilerplate(self, first: Candidate, second: Candidate) -> list[str]:
        """The words that one column has in nearly every row, and that the counterparts lack."""
        if len(pairs := self._filled(first, second, _COMPARED_PAIRS)) < _FEWEST_PAIRS:
            return []
        ours, theirs = (Counter(word for values in pairs for word in set(values[side].split())) for side in (0, 1))
        return sorted(word for word in ours | theirs if abs(ours[word] - theirs[word]) > _ONE_SIDED * len(pairs))

    def differ_in_size(self, first: Candidate, second: Candidate) -> bool:
        """Whether two columns of numbers are known to measure different things."""
        if len(pairs := self._filled(first, second, _COMPARED_PAIRS)) < _FEWEST_PAIRS:
            return False
        ours, theirs = np.log(np.abs(np.array(pairs, float))).T
        return bool(np.median(np.abs(ours - theirs)) > _NEARER * np.median(np.abs(ours - np.roll(theirs, 1))))

    def share_filled(self, first: Candidate, second: Candidate) -> float:
        return len(self._filled(first, second)) / max(1, len(self._between(first.source, second.source)))

    def recoding(self, codes: Candidate, words: Candidate) -> dict[str, str]:
        """What each value of one column stands for in the other, if they say one thing as "TX" and "Texas" do."""
        if max(codes.column.distinct, words.column.distinct) > _MOST_CODES:
            return {}
        pairs = self._filled(codes, words)
        (meanings, forth), (_, back) = _meanings(pairs), _meanings([(second, first) for first, second in pairs])
        return meanings if len(pairs) >= _FEWEST_PAIRS and forth > _DETERMINED and back > _MOSTLY_DETERMINED else {}

    def _filled(self, first: Candidate, second: Candidate, most: int | None = None) -> list[tuple[str, str]]:
        ours, theirs = self._between(first.source, second.source).T.tolist()
        pairs = zip(map(first.cleaned.__getitem__, ours), map(second.cleaned.__getitem__, theirs), strict=True)
        return list(islice(filter(all, pairs), most))

    def _between(self, first: str, second: str) -> Ints:
        if first > second:
            return self._between(second, first)[:, ::-1]
        if (first, second) not in self._pairs:
            candidates = [candidate for source in self.sources for candidate in source]
            sides = (
                {own.column.name: han_as_words(own.column.folded) for own in candidates if own.source == name}
                for name in (first, second)
            )
            self._pairs[first, second] = _clear_neighbours(*_without_own_words(*map(pa.table, sides)))
        return self._pairs[first, second]


def _meanings(pairs: list[tuple[str, str]]) -> tuple[dict[str, str], float]:
    """The usual partner of each first value, and how much better than the commonest of all they foretell the rest."""
    usual: dict[str, tuple[str, int]] = {}
    for (code, word), count in sorted(Counter(pairs).items(), key=lambda item: (-item[1], item[0])):
        usual.setdefault(code, (word, count))
    uses = Counter(code for code, _ in pairs)
    meanings = {
        code: word for code, (word, count) in sorted(usual.items()) if count >= _FEWEST_USES and 2 * count > uses[code]
    }
    # The first use of a value foretells itself, and is left out.
    repeats, right = len(pairs) - len(usual), sum(count - 1 for _, count in usual.values())
    by_chance = max(Counter(word for _, word in pairs).values(), default=0) / max(1, len(pairs))
    return meanings, (right / (repeats + 3) - by_chance) / (1.01 - by_chance)


def _without_own_words(first: pa.Table, second: pa.Table) -> list[pa.Table]:
    """Each side without the columns whose words the other lacks. A hash or a reference would drown the rest."""
    words = [[Words.of(values).hashes() for values in side.columns] for side in (first, second)]
    kept = []
    for side, own, others in zip((first, second), words, words[::-1], strict=True):
        theirs = WordList(np.unique(np.concatenate(others)))
        shared = [at for at, hashes in enumerate(own) if (theirs.find(hashes) >= 0).sum() > _FEW_WORDS * len(hashes)]
        kept.append(side.select(shared) if shared else side)
    return kept


def _clear_neighbours(first: pa.Table, second: pa.Table) -> Ints:
    """The pairs of rows that are each the other's nearest by far."""
    ones = np.ones(SLOTS, np.float32)
    seen = sum(np.bincount(slots_of(vectorise(side, _words, ones).ids), minlength=SLOTS) for side in (first, second))
    rare = np.asarray(seen) <= max(10, _COMMON * (len(first) + len(second)))
    weights = np.log((len(first) + len(second)) / np.maximum(seen, 1) + 1).astype(np.float32)
    ours, theirs = (vectorise(side, partial(_words, only=rare), weights) for side in (first, second))
    forth, back = _clear_nearest(ours, theirs), _clear_nearest(theirs, ours)
    rows = np.flatnonzero(np.append(back, -1)[forth] == np.arange(len(first)))
    return np.column_stack([rows, forth[rows]])


def _words(rows: pa.Table, only: Flags | None = None) -> list[Tokens]:
    tokens = []
    for words in map(Words.of, rows.columns):
        hashes = words.hashes()
        kept = np.ones(len(hashes), np.bool_) if only is None else only[slots_of(hashes)]
        tokens.append(Tokens(offsets_of(kept)[words.offsets], hashes[kept]))
    return tokens


def _clear_nearest(queries: Vectors, others: Vectors) -> Ints:
    """For each query, the nearest of the others, or -1 if none stands out."""
    counts = len(queries.offsets) - 1, len(others.offsets) - 1
    found = Neighbours.none(counts[0], 2)
    TokenIndex.of(others).search(queries, (np.zeros(counts[0], np.int64), np.ones(counts[1], np.int64)), 0, found)
    best, second = found.cosines.T
    return np.where((best > _LEAST_COSINE) & (best > _CLEAR_LEAD * second), found.records[:, 0], -1)
