"""A sample of one column, and the measures by which its role is judged."""

import re
from collections.abc import Callable
from functools import cached_property
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.roles import Role
from dedup_core.base.text import lexicon
from dedup_core.base.text.fold import PUNCTUATED, fold
from dedup_core.base.text.letters import first_letters
from dedup_core.inputs.text import LIST_SEPARATOR
from dedup_core.records.clean.names import given_first
from dedup_core.records.clean.values import clean_values
from dedup_core.records.profile.headers import hint_of

_INSPECTED = 400
"""Shapes are judged on this many values; variety on the whole sample."""
_INSPECTED_LETTERS = 300


class Column:
    """Every share is of the values that are not blank."""

    def __init__(self, name: str, text: pa.Array | pa.ChunkedArray) -> None:
        self.name, self.hint, self.text = name, hint_of(name), text
        self.folded = clean_values(text, Role.CATEGORY)
        filled = pc.not_equal(self.folded, "")
        self.count: int = filled.true_count
        self.distinct = len(self.folded.filter(filled).unique())
        self._inspected = first_letters(text.filter(filled)[:_INSPECTED], _INSPECTED_LETTERS)
        self.values: list[str] = fold(self._inspected, PUNCTUATED).to_pylist()
        self.words = _split(self.folded.filter(filled)[:_INSPECTED])

    def share(self, test: str | Callable[[list[str]], bool]) -> float:
        """The share of values that match a pattern in full, or whose words pass a test."""
        passed = map(re.compile(test).fullmatch, self.values) if isinstance(test, str) else map(test, self.words)
        return sum(map(bool, passed)) / max(1, len(self.values))

    def share_within(self, low: float, high: float) -> float:
        return sum(low <= number <= high for number in self.numbers) / max(1, len(self.values))

    def name_share(self, test: Callable[[list[str]], bool]) -> float:
        """The share of values whose words, put in order as a person's name, pass a test."""
        return sum(map(test, self._names)) / max(1, len(self._names))

    def found_in(self, others: list[Column], most: int | None = None) -> float:
        """The share of values whose words are all in other columns of the same row, among the first `most`."""
        filled = islice((row for row in zip(*(one._rows for one in (self, *others)), strict=True) if row[0]), most)
        rows = [(own, theirs) for own, *theirs in filled]
        return sum(own <= set().union(*theirs) for own, theirs in rows) / max(1, len(rows))

    @cached_property
    def numbers(self) -> list[float]:
        written = (value for value in self.values if re.fullmatch(r"-?[0-9]{1,18}([.,][0-9]+)?", value))
        return [float(value.replace(",", ".")) for value in written]

    @cached_property
    def mean_words(self) -> float:
        return sum(map(len, self.words)) / max(1, len(self.words))

    @cached_property
    def digit_share(self) -> float:
        return self.share(r".*\d.*")

    @cached_property
    def given_name_share(self) -> float:
        """The share of values that start with a common given name."""
        return self.name_share(lambda words: words[0] in lexicon.given_names())

    @cached_property
    def family_name_share(self) -> float:
        """The share of values that end with a common family name."""
        return self.name_share(lambda words: words[-1] in lexicon.family_names())

    @property
    def legal_form_share(self) -> float:
        """The share of values that are short and hold a word such as "Ltd"."""
        return self.share(_has_legal_form)

    @property
    def few_values(self) -> bool:
        return self.distinct <= min(30, self.count / 10)

    @property
    def mostly_filled(self) -> bool:
        return self.count > len(self.text) / 2

    @property
    def holds_lists(self) -> bool:
        return bool(pc.match_substring(self._inspected, LIST_SEPARATOR).true_count)

    @cached_property
    def _names(self) -> list[list[str]]:
        return [words for words in _split(given_first(self._inspected)) if words]

    @cached_property
    def _rows(self) -> list[set[str]]:
        return [set(words) for words in _split(self.folded[:200])]


def _split(folded: pa.Array) -> list[list[str]]:
    return [value.split(" ") if value else [] for value in folded.to_pylist()]


def _has_legal_form(words: list[str]) -> bool:
    placed = words[1:] if words[0].isascii() else words  # Russian and Arabic put it first.
    return words[-1].endswith("公司") or (len(words) < 8 and not lexicon.legal_forms().isdisjoint(placed))
