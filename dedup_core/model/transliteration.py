"""Learn how one source spells the other's names, from names that match, and weigh any two names by it.

A pair of names is a run of steps, each a letter of one name, of the other, or of both. The chance of a step depends on
the step before (a joint-sequence model), so "sch" may stand for "sh", and a vowel may go unwritten
after one consonant and not after another. Two unrelated names are each a run of letters by themselves. The ratio of
the two chances is the evidence.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Floats, Hashes, Ints, frozen, inner_kernel, kernel, owners_of
from dedup_core.base.hashing import buffers_of, hash_text
from dedup_core.base.text.fold import DIGITS, fold
from dedup_core.base.text.letters import first_letters
from dedup_core.base.text.rewrite import substitute
from dedup_core.base.text.scripts import han_as_read
from dedup_core.base.text.vectors import slots_of
from dedup_core.base.text.words import Words
from dedup_core.model.counts import Counts
from dedup_core.model.levels import STEPS, Levels

_LETTERS = 28
"""No letter, which also marks the ends of a name; a to z; and anything else."""
_STEPS = _LETTERS * _LETTERS
_LONGEST = 48
_DISCOUNT = 0.9
"""Taken off every count, so that a pair which was learned from gains little from itself."""
_PRIOR_COUNT = 15
_ROUNDS = 2
_LETTER_INFORMATION, _OWN_COPIES = 2.4, 2
"""What a letter of a rare word tells, as a log; and how often a word is in the table if just one pair has it."""
_GRADES = np.linspace(-4, 26, STEPS)


class Names(NamedTuple):
    """Name `n` has the letters from `offsets[n]` to `offsets[n + 1]`.

    After the `size` names as they are, all come again with their last word first.
    """

    offsets: Ints
    letters: Ints
    numbers: Hashes
    """Of its digits, which no script spells otherwise."""
    familiarity: Floats
    """The log of how much commoner its words are in the table than their letters would make them."""

    @classmethod
    def of(cls, romanised: pa.Array, counts: Counts) -> Self:
        words, names = Words.of(first_letters(romanised, _LONGEST)), first_letters(han_as_read(romanised), _LONGEST)
        others = np.maximum(counts.tokens[slots_of(words.hashes())] - _OWN_COPIES, 0) / max(1, counts.sampled)
        surplus = np.log1p(others * np.exp(_LETTER_INFORMATION * (words.ends - words.starts + 1)))
        familiarity = np.bincount(owners_of(words.offsets), surplus, len(romanised))
        offsets, data = buffers_of(pa.concat_arrays([names, substitute(names, r"^(.+) (\S+)$", r"\2 \1", needs=" ")]))
        letters = data[offsets[0] : offsets[-1]].astype(np.int64) - (ord("a") - 1)
        letters[(letters < 1) | (letters >= _LETTERS)] = _LETTERS - 1
        return cls(frozen(offsets - offsets[0]), frozen(letters), hash_text(fold(romanised, DIGITS)), familiarity)

    @property
    def size(self) -> int:
        return len(self.offsets) // 2

    def bigrams(self) -> tuple[Ints, Ints]:
        """Each letter with the next, and those at the ends with no letter; and the name that each is of."""
        padded, owners = np.insert(self.letters, self.offsets, 0), owners_of(self.offsets + range(len(self.offsets)))
        return padded[:-1] * _LETTERS + padded[1:], owners


@dataclass(frozen=True)
class Transliteration:
    seen: Ints
    """The steps that were seen after others, as positions in a square of all steps."""
    counts: Floats
    letter_counts: Ints
    """For each of the two spellings, how often each letter follows each other."""

    @classmethod
    def fit(cls, names: Names, second: Flags, pairs: Ints, weights: Floats, start: Self | None) -> Self:
        """By expectation-maximisation. `second` marks the names in the second spelling, which end the `pairs`."""
        bigrams, owners = names.bigrams()
        letter_counts = np.bincount(
            (np.tile(second, 2)[owners] * _STEPS + bigrams)[owners < names.size], minlength=2 * _STEPS
        )
        fitted = start or cls(np.zeros(0, np.int64), np.zeros(0), letter_counts)
        orders = pairs + names.size * np.array([[0, 0], [1, 0], [0, 1]])[:, :, None]
        for _ in range(_ROUNDS):
            likeliest = np.argmax([fitted._as_one(names, *ends) for ends in orders], axis=0)
            left, right = map(frozen, orders[likeliest, :, np.arange(len(weights))].T)
            counts = _count(names.offsets, names.letters, left, right, frozen(weights), fitted._steps).ravel().round(1)
            fitted = cls(np.flatnonzero(counts), counts[counts > 0], letter_counts)
        return fitted

    def evidence(self, names: Names, left: Ints, right: Ints) -> Floats:
        """The log of how much likelier two names are as one name than as two.

        Either may be in either spelling, and a family name may come first in one of them.
        """
        (bigrams, owners), count = names.bigrams(), names.size
        alone = [np.bincount(owners, own[bigrams], 2 * count) for own in self._letters]
        spaced = np.bincount(owners_of(names.offsets), names.letters == _LETTERS - 1, 2 * count) > 0

        def weigh(first: Ints, second: Ints) -> Floats:
            ways = (first, second), (second, first)
            as_one = np.logaddexp(*(self._as_one(names, *ends) for ends in ways))
            log_ratio: Floats = as_one - np.logaddexp(*(alone[0][one] + alone[1][other] for one, other in ways))
            return log_ratio

        evidence, several = weigh(left, right), np.flatnonzero(spaced[left] & spaced[right])
        for turned, other in ((left, right), (right, left)):
            evidence[several] = np.maximum(evidence[several], weigh(turned[several] + count, other[several]))
        evidence -= np.minimum(names.familiarity[left], names.familiarity[right])
        return np.where(names.numbers[left] == names.numbers[right], evidence, np.minimum(evidence, _GRADES[0]))

    def _as_one(self, names: Names, first: Ints, second: Ints) -> Floats:
        """The log of the chance of each two names, as the first and the second spelling of one."""
        return _together(names.offsets, names.letters, frozen(first), frozen(second), self._steps)

    @cached_property
    def _steps(self) -> Floats:
        """The chance of each step after each other."""
        counts = np.zeros((_STEPS, _STEPS))
        np.put(counts, self.seen.astype(np.int64), self.counts)
        return frozen(_smoothed(counts, _unlearned_steps()))

    @cached_property
    def _letters(self) -> list[Floats]:
        """For each spelling, the log of the chance of each of the `bigrams`."""
        evenly = np.full(_LETTERS, 1 / _LETTERS)
        return [np.log(_smoothed(own, evenly)).ravel() for own in self.letter_counts.reshape(2, _LETTERS, _LETTERS)]


def levels_of_evidence(evidence: Floats) -> Levels:
    """The highest level that stands for no more than each."""
    levels: Levels = np.maximum(1, np.searchsorted(_GRADES, evidence)).astype(np.uint8)
    return levels


def evidence_of_levels() -> Floats:
    return np.pad(_GRADES, 1)


def describe_evidence(level: int) -> str:
    """A level that is not missing, in words.

    >>> describe_evidence(1), describe_evidence(15)
    ('spelled as two names', '1 in 100 by chance')
    """
    zeros = round(evidence_of_levels()[level] / np.log(10))
    return f"1 in {10**zeros:,} by chance" if zeros > 0 else "spelled as two names"


def _unlearned_steps() -> Floats:
    """Both sides are romanised, so a letter most likely stands for itself."""
    steps = np.full((_LETTERS, _LETTERS), 0.02) + 3 * np.eye(_LETTERS)
    steps[0, :] = steps[:, 0] = 0.3
    steps[0, 0] = 10
    chances: Floats = (steps / steps.sum()).ravel()
    return chances


def _smoothed(counts: Floats | Ints, unlearned: Floats) -> Floats:
    """Chances by row, which lean on those of all rows where counts are few, as in Kneser-Ney smoothing."""
    overall = np.minimum(counts, 1).sum(axis=0) / 2 + counts.sum(axis=0) / 10 + 2 * _PRIOR_COUNT * unlearned
    own = np.maximum(counts - _DISCOUNT, 0) / (counts.sum(axis=1, keepdims=True) + _PRIOR_COUNT)
    chances: Floats = own + (1 - own.sum(axis=1, keepdims=True)) * overall / overall.sum()
    return chances


@inner_kernel
def _step(first: Ints, second: Ints, i: int, j: int, kind: int) -> int:
    """The step that ends after `i` and `j` letters. Kind 0 takes both, 1 only the first's, and 2 only the second's."""
    return int((first[i - 1] * _LETTERS if i and kind != 2 else 0) + (second[j - 1] if j and kind != 1 else 0))


@inner_kernel
def _forward(first: Ints, second: Ints, steps: Floats, chances: Floats) -> float:
    """The chance of the two names. Fills in that of each two beginnings, by the kind of their last step."""
    for i in range(len(first) + 1):
        for j in range(len(second) + 1):
            for kind in range(3):
                from_i, from_j, chance = i - (kind != 2), j - (kind != 1), 1.0 * (i + j + kind == 0)
                if from_i >= 0 and from_j >= 0:
                    step = _step(first, second, i, j, kind)
                    for last in range(3):
                        chance += (
                            chances[from_i, from_j, last] * steps[_step(first, second, from_i, from_j, last), step]
                        )
                chances[i, j, kind] = chance
    i, j, total = len(first), len(second), 1e-300
    for last in range(3):
        total += chances[i, j, last] * steps[_step(first, second, i, j, last), 0]
    return total


@kernel
def _together(offsets: Ints, letters: Ints, left: Ints, right: Ints, steps: Floats) -> Floats:
    logs, chances = np.empty(len(left)), np.empty((_LONGEST + 1, _LONGEST + 1, 3))
    for pair in range(len(left)):
        a, b = left[pair], right[pair]
        first, second = letters[offsets[a] : offsets[a + 1]], letters[offsets[b] : offsets[b + 1]]
        logs[pair] = np.log(_forward(first, second, steps, chances))
    return logs


@kernel
def _count(offsets: Ints, letters: Ints, left: Ints, right: Ints, weights: Floats, steps: Floats) -> Floats:
    """How often each step is expected to follow each other in these pairs, by the forward-backward algorithm."""
    counts, chances = np.zeros((_STEPS, _STEPS)), np.empty((_LONGEST + 1, _LONGEST + 1, 3))
    for pair in range(len(left)):
        a, b = left[pair], right[pair]
        first, second = letters[offsets[a] : offsets[a + 1]], letters[offsets[b] : offsets[b + 1]]
        share = weights[pair] / _forward(first, second, steps, chances)
        i, j, rest = len(first), len(second), np.zeros((len(first) + 1, len(second) + 1, 3))
        for last in range(3):
            before = _step(first, second, i, j, last)
            rest[i, j, last] = steps[before, 0] * share
            counts[before, 0] += chances[i, j, last] * rest[i, j, last]
        for i in range(len(first), -1, -1):
            for j in range(len(second), -1, -1):
                for kind in range(3):
                    from_i, from_j, step = i - (kind != 2), j - (kind != 1), _step(first, second, i, j, kind)
                    for last in range(3 * (from_i >= 0 and from_j >= 0)):
                        before = _step(first, second, from_i, from_j, last)
                        onward = steps[before, step] * rest[i, j, kind]
                        rest[from_i, from_j, last] += onward
                        counts[before, step] += chances[from_i, from_j, last] * onward
    return counts
