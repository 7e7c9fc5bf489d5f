"""Whether one source's text quotes another's column, and in what words: "0,75" as "75cl", or "BLK" as "black"."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise, product, repeat
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dedup_core.base.roles import Role
from dedup_core.base.text.scripts import han_as_words, romanise
from dedup_core.base.text.units import rounds_to, spellings_like
from dedup_core.records.clean.values import clean_values
from dedup_core.records.clean.wording import PLAIN_NUMBER, YEAR, Text, Wording, key_of, numbers_apart
from dedup_core.records.profile.column import MOST, SOME, Column
from dedup_core.records.profile.counterparts import FEWEST_PAIRS

type Values = Sequence[str]
"""Of a column, one for each of the texts."""

RELATED, PART = 0.08, 0.45
"""The shares of a column's words that show it to have to do with the texts, and to be a part of them."""
_SOME_AGREE = 0.15
_COVERED, _REPEATS, _REWORDED_REPEATS = 0.6, 0.7, 0.4
"""A column that goes with some word of the name, as a company's trade does, is easily reworded into that word."""
_YES = frozenset({"y", "yes", "true", "t", "1", "x", "j", "ja", "oui", "si", "sim"})
_LONGEST_DATE, _SHORTEST_START = 30, 3
_WITHOUT_UNIT = 0.7
"""What a bare number counts for if the text has it with a unit."""
_AS_WRITTEN = 0.05
"""Another wording must be so much better."""
_FEWEST_USES, _TELLING = 3, 0.35
"""A word stands for a value if it is so much likelier with that value than with others, and than the value itself."""
_MOST_OPTIONS = 30
"""A column of so few values may be known by its words alone."""
_ONE_SIDED = 4


class Quotation(NamedTuple):
    share: float = 0.0
    """How much of the column's words the counterparts' texts hold, from 0 for chance to 1."""
    covered: float = 0.0
    """How much of them the texts hold as often, though it be in other rows."""
    repeated: float = 0.0
    """How much of them the same rows have already, in what the texts are compared with."""
    position: float = 0.0
    """Where in the texts they usually stand, from 0 to 1."""
    wording: Wording = Wording()

    @property
    def is_part(self) -> bool:
        """Where few things are in both sources, most pairs are siblings, and differ in just such a part."""
        new = self.repeated < (_REWORDED_REPEATS if self.wording.words else _REPEATS)
        return new and (self.share > PART or self.covered > _COVERED)

    @property
    def is_related(self) -> bool:
        return self.share > RELATED or self.is_part


class Texts:
    """The texts of some rows, each the likely counterpart of a row of another source."""

    def __init__(self, written: Text, beside: Text | None, role: Role, *, apart: bool) -> None:
        """`beside` is what they are compared with so far. `apart` sets numbers apart from the letters they touch."""
        self._role, self._apart = role, apart
        self._texts = self._words(written)
        self._held = [*map(_held_words, self._texts)]
        self._uses = Counter(word for text in self._texts for word in text)
        own = [[] for _ in self._texts] if beside is None else self._words(beside)
        self._beside, known = [*map(_held_words, own)], Counter(word for text in own for word in text)
        # A word shows something just by being there if the rows lack it so far, and it is no bare number or letter.
        telling = (word for word in self._uses if len(word) > 1 and not word.isdecimal())
        self._surplus = Counter(
            {word: self._uses[word] for word in telling if self._uses[word] > _ONE_SIDED * known[word]}
        )
        common = (word for word, count in self._surplus.most_common() if count >= _FEWEST_USES)
        self._measures = [word for word in common if word[0].isdecimal()][:_MOST_OPTIONS]
        self._vocabulary = set[str]().union(*self._held)

    def quotation(self, values: Values, column: Column) -> Quotation:
        """How the texts quote these values: as they are, with a unit, by their year, cut short, or by their header."""
        keys, wordings = [key_of(value) for value in values if value], [Wording()]
        options = sorted(set(keys))
        if column.distinct <= 2 and not _YES.isdisjoint(options):
            wordings += [Wording(words={value: column.header.words * (value in _YES) for value in options})]
        elif sum(map(bool, map(PLAIN_NUMBER.fullmatch, keys))) > MOST * len(keys):
            wordings += [Wording(unit=unit) for unit in spellings_like(self._measures)]
            wordings += self._in_known_measures(options, spellings_like(self._measures, converted=True))
        elif sum(len(key) < _LONGEST_DATE and bool(YEAR.search(key)) for key in keys) > MOST * len(keys):
            wordings += [Wording(year_only=True)]
        elif len(options) <= _MOST_OPTIONS:
            wordings += [self._in_known_words(options, column), *self._in_known_measures(options, [""])]
        found = list(map(self._quotation, self._worded(values, wordings), wordings, strict=True))
        return max(found, key=lambda own: own.share + own.covered / 2 + _AS_WRITTEN * (own is found[0]))

    def translation(self, values: Values, column: Column, wording: Wording, taken: list[set[str]]) -> Quotation:
        """The quotation if each value is read as the words that come with it. Other columns have `taken` some words."""
        rows, free = defaultdict(list), {}
        for row, (value, text) in enumerate(zip(values, self._texts, strict=True)):
            if key_of(value) and text:
                rows[key_of(value)].append(row)
                free[row] = [word for word in dict.fromkeys(text) if word not in taken[row]]
        uses, cleaned = Counter(word for words in free.values() for word in words), self.words_of(values, wording)
        plain = {value: sum(_share(cleaned[row], self._held[row]) for row in own) for value, own in rows.items()}
        meanings: dict[str, str] = {}
        for value, own in sorted(rows.items()):
            meant = [
                word
                for word, count in Counter(word for row in own for word in free[row]).items()
                if count >= max(_FEWEST_USES, plain[value] + _TELLING * len(own), _TELLING * uses[word])
                if count / len(own) - (uses[word] - count) / max(1, len(free) - len(own)) > _TELLING
            ]
            # A value that the texts write as it is stands for nothing else, however many pairs are its siblings.
            as_it_is = min((self._uses[word] for word in cleaned[own[0]]), default=0) > SOME * len(own)
            if meant and len(rows) > 1 and not as_it_is:
                meanings[value] = " ".join(meant)
        if meanings and column.distinct == 2:  # It says yes or no to these words.
            meanings = {value: "" for value in sorted(rows) if not plain[value]} | meanings
        wording = wording.model_copy(update={"words": wording.words | _one_to_one(meanings)})
        return self._quotation(self.words_of(values, wording), wording)

    def words_of(self, values: Values, wording: Wording) -> list[list[str]]:
        """The cleaned words of each value."""
        return self._worded(values, [wording])[0]

    def _in_known_words(self, options: list[str], column: Column) -> Wording:
        """Each value by those of its words that the texts have, whole or abbreviated."""

        def known(word: str) -> str:
            alike = (own for own in self._surplus if _abbreviates(own, word) or _abbreviates(word, own))
            return word if word in self._uses else max(alike, key=self._surplus.__getitem__, default="")

        found = (" ".join(filter(None, map(known, words))) for words in self._words(pa.array(options, pa.string())))
        meanings = {value: words for value, words in zip(options, found, strict=True) if words or column.distinct == 2}
        return Wording(words=_one_to_one(meanings))

    def _in_known_measures(self, amounts: list[str], units: list[str]) -> list[Wording]:
        """For each unit, the amounts by the texts' measures in another that they round to, as 1.8 kg does to 4 lb."""
        if len(amounts) > _MOST_OPTIONS or not self._measures:
            return []
        wordings = []
        for unit, cleaned in zip(units, self._worded(amounts, [Wording(unit=unit) for unit in units]), strict=True):
            pairs = product(zip(amounts, map(" ".join, cleaned), strict=True), reversed(self._measures))
            if words := {amount: known for (amount, own), known in pairs if rounds_to(own, known)}:
                wordings.append(Wording(unit=unit, words=words))
        return wordings

    def _words(self, written: Text) -> list[list[str]]:
        cleaned = clean_values(numbers_apart(written) if self._apart else written, self._role)
        return [text.split() for text in romanise(han_as_words(cleaned)).to_pylist()]

    def _worded(self, values: Values, wordings: list[Wording]) -> list[list[list[str]]]:
        """By wording and row, the cleaned words."""
        distinct = list(dict.fromkeys(values))
        words = iter(self._words(pa.array([own.of(value) for own in wordings for value in distinct], pa.string())))
        tables = [{value: next(words) for value in distinct} for _ in wordings]
        return [[table[value] for value in values] for table in tables]

    def _quotation(self, cleaned: list[list[str]], wording: Wording) -> Quotation:
        if all(map(self._vocabulary.isdisjoint, cleaned)):
            return Quotation()
        rows = [row for row, words in enumerate(cleaned) if words and self._texts[row]]
        uses = Counter(word for row in rows for word in cleaned[row])
        # One word or two show little by being there, unless they are there just as often.
        expected = uses if len(uses) >= _FEWEST_USES else uses | Counter({word: self._surplus[word] for word in uses})
        covered = (uses & self._surplus).total() / max(1, expected.total())
        found = sum(_share(cleaned[row], self._held[row]) for row in rows)
        if len(rows) < FEWEST_PAIRS or (found < RELATED * len(rows) and covered < RELATED):
            return Quotation()
        # Strangers include the rows that say "no" to a word.
        strangers = filter(None, reversed(self._held))
        by_chance = sum(_share(cleaned[row], held) for row, held in zip(rows, strangers, strict=False))
        places = [
            at / len(self._texts[row])
            for row in rows
            for at, word in enumerate(self._texts[row])
            if word in cleaned[row] or word.rstrip(ascii_lowercase) in cleaned[row]
        ]
        share = (found - by_chance) / (1.01 * len(rows) - by_chance)
        if share > _SOME_AGREE and len(uses) >= _FEWEST_USES and all(map(YEAR.fullmatch, uses)):
            # Other bare numbers are there by chance too often.
            covered = (uses & self._uses).total() / uses.total()
        repeated = sum(_share(cleaned[row], self._beside[row]) for row in rows) / len(rows)
        return Quotation(share, covered, repeated, float(np.median(places or 1)), wording)


def _one_to_one(meanings: dict[str, str]) -> dict[str, str]:
    """Without those that would make two values one."""
    uses = Counter(meanings.values())
    return {value: meant for value, meant in meanings.items() if uses[meant] == 1 or not meant}


def _held_words(text: list[str]) -> dict[str, float]:
    """The words that a text may be said to hold, and what each counts for."""
    numbers = dict.fromkeys((word.rstrip(ascii_lowercase) for word in text), _WITHOUT_UNIT)
    return numbers | dict.fromkeys([*text, *map("".join, pairwise(text))], 1.0)


def _share(words: list[str], held: dict[str, float]) -> float:
    return sum(map(held.get, words, repeat(0.0))) / max(1, len(words))


def _abbreviates(short: str, long: str) -> bool:
    """Whether one word is the start of the other, or some of its consonants."""
    if short[0] != long[0] or not (_SHORTEST_START <= len(short) < len(long) and long.isalpha()):
        return False
    letters = iter(long)
    return long.startswith(short) or all(letter in letters and letter not in "aeiou" for letter in short)
