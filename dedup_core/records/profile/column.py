"""A sample of one column, and the measures by which its role is judged."""

import re
from collections.abc import Callable
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Hashes
from dedup_core.base.hashing import MISSING, hash_text
from dedup_core.base.roles import Role
from dedup_core.base.text import lexicon
from dedup_core.base.text.fold import PUNCTUATED, fold
from dedup_core.base.text.letters import first_letters
from dedup_core.base.text.rewrite import substitute
from dedup_core.inputs.text import LIST_SEPARATOR
from dedup_core.records.clean.names import given_first, without_emails, without_suffix
from dedup_core.records.clean.organisations import UNSPACED_FORMS
from dedup_core.records.clean.values import COORDINATES, clean_values
from dedup_core.records.profile.headers import Header, Hint, header_words, headers_of

FEW, SOME, MANY, MOST, NEARLY_ALL, ALL_BUT_SLIPS = 0.1, 0.15, 0.3, 0.5, 0.75, 0.9
"""The shares of a column's values by which it is judged."""
KNOWN_NAMES = 0.55
"""The share of a column of given names that the list of common ones knows."""
_INSPECTED = 400
"""Shapes are judged on this many values; variety on the whole sample."""
_INSPECTED_LETTERS = 300
_FEW_VALUES = 30
_LONGEST_COMPANY = 7


class Column:
    """Every share is of the values that are not blank."""

    def __init__(self, name: str, text: pa.Array | pa.ChunkedArray, header: Header | None = None) -> None:
        self.name, self.text, self.header = name, text, header or Header(header_words(name))
        self.folded = clean_values(text, Role.CATEGORY)
        filled = pc.not_equal(self.folded, "")
        self.count: int = filled.true_count
        self.distinct = len(self.folded.filter(filled).unique())
        self._inspected = first_letters(text.filter(filled)[:_INSPECTED], _INSPECTED_LETTERS)
        self.values: list[str] = fold(self._inspected, PUNCTUATED).to_pylist()
        self.words = _split(self.folded.filter(filled)[:_INSPECTED])
        # A "material" may as well be given by its number, and a "site" by its address on the web.
        unnamed = self.header.hint is Hint.THING and self.share(r"\S*\d\d\S*|(https?://|www\.)\S+") > MOST
        self.hint = None if unnamed else self.header.hint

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
    def hashes(self) -> Hashes:
        return hash_text(self.folded)

    @cached_property
    def chance(self) -> float:
        return chance_of(self.hashes)

    @cached_property
    def numbers(self) -> list[float]:
        written = (value for value in self.values if re.fullmatch(r"-?[0-9]{1,18}([.,][0-9]+)?", value))
        return [float(value.replace(",", ".")) for value in written]

    @cached_property
    def mean_words(self) -> float:
        return sum(map(len, self.words)) / max(1, len(self.words))

    @property
    def mean_letters(self) -> float:
        return sum(map(len, self.values)) / max(1, len(self.values))

    @cached_property
    def digit_share(self) -> float:
        return self.share(r".*\d.*")

    @property
    def numbered(self) -> bool:
        """Whether more values hold a digit than people's names do, in which one stray remark is no sign."""
        return self.digit_share > SOME + 1 / max(2, len(self.values))

    @cached_property
    def given_name_share(self) -> float:
        """The share of values that start with a common given name."""
        return self.name_share(lambda words: words[0] in lexicon.given_names())

    @cached_property
    def family_name_share(self) -> float:
        """The share of values that end with a common family name."""
        return self.name_share(lambda words: words[-1] in lexicon.family_names())

    @cached_property
    def ends_in_few_nouns(self) -> bool:
        """Whether a few words that are no family names, such as "House" and "Lodge", end all the values."""
        names = set(map(tuple, self._names))
        return len({words[-1] for words in names}) < FEW * len(names) and self.family_name_share < MOST

    @property
    def legal_form_share(self) -> float:
        """The share of values that are short and hold a word such as "Ltd"."""
        return self.share(_has_legal_form)

    @property
    def institution_share(self) -> float:
        """The share of values that hold such a word, or one such as "University"."""
        return self.share(lambda words: _has_legal_form(words) or not lexicon.INSTITUTIONS.isdisjoint(words))

    @property
    def share_written_as_people(self) -> float:
        """The share of values that are written "Family, Given" with a common given name, and name no institution."""
        turned = (re.fullmatch(r"[^,\d]{2,25}, (\w+)[^,\d]{0,25}", value) for value in self.values)
        firsts = [name[1] for name in turned if name and lexicon.INSTITUTIONS.isdisjoint(name[0].split())]
        known = [first in lexicon.given_names() for first in firsts]  # The list is slow to load, and seldom needed.
        return len(known) / len(self.values) if sum(known) > MANY * len(known) else 0.0

    @cached_property
    def leading_family_names(self) -> int:
        """If full names that have no comma start with the family name, as "VENN ORLA" does, its usual words; or 0."""
        given, family = lexicon.given_names(), lexicon.family_names()
        names = [words for value, words in zip(self.values, self.words, strict=True) if "," not in value]
        names = [words for words in names if len(words) > 1 and words[0].isascii()]
        later_given = sum(not given.isdisjoint(words[1:3]) for words in names)
        votes = sum(
            (words[1] in given) - (words[0] in given) + (words[0] in family) - (words[-1] in family) for words in names
        )
        if later_given <= MANY * len(names) or votes <= max(2, SOME * len(names)):
            return 0
        # A second word that is no given name, before one that is, is a second family name.
        second = [words[1] in given for words in names if len(words) > 2 and not given.isdisjoint(words[1:3])]
        return 1 + (2 * sum(second) < len(second))

    @property
    def few_values(self) -> bool:
        return self.distinct <= min(_FEW_VALUES, self.count / 10)

    @property
    def mostly_filled(self) -> bool:
        return self.count > len(self.text) / 2

    @property
    def holds_lists(self) -> bool:
        return bool(pc.match_substring(self._inspected, LIST_SEPARATOR).true_count)

    @cached_property
    def holds_emails(self) -> bool:
        return self.share(r"[^\s@]+@\S+") > MOST

    @cached_property
    def holds_names_with_emails(self) -> bool:
        return self.share(r"[^<>@]{3,100}<[^<>\s]+@[^<>\s]+>") > MOST

    @cached_property
    def holds_coordinates(self) -> bool:
        """Whether each cell has both a latitude and a longitude. A width and a height have fewer decimals."""
        both = pc.match_substring_regex(self._inspected, rf"(?i)^(point ?)?{COORDINATES}$")
        return (
            bool(both.true_count > MOST * len(both)) and self.share(r".*\.\d{3}0*[1-9].*|.*\d\W*[ns]\W.*[ew]\W*") > MANY
        )

    @cached_property
    def _names(self) -> list[list[str]]:
        names = given_first(
            substitute(without_emails(self._inspected), r"\([^)]*\)", " "), family_first=self.leading_family_names
        )
        return [words for words in _split(without_suffix(names)) if words]

    @cached_property
    def _rows(self) -> list[set[str]]:
        return [set(words) for words in _split(self.folded[:200])]


def chance_of(values: Hashes) -> float:
    """How often two rows that have a value agree on it."""
    counts = np.unique_counts(values[values != MISSING]).counts
    total = int(counts.sum())
    return int(counts @ (counts - 1)) / max(1, total * (total - 1))


def sampled_columns(sample: pa.Table) -> list[Column]:
    names = sample.column_names
    return [Column(name, sample[name], header) for name, header in zip(names, headers_of(names), strict=True)]


def _split(folded: pa.Array) -> list[list[str]]:
    return [value.split(" ") if value else [] for value in folded.to_pylist()]


def _has_legal_form(words: list[str]) -> bool:
    placed = words[1:] if words[0].isascii() else words  # Russian and Arabic put it first.
    unspaced = not words[0].isascii() and re.search(UNSPACED_FORMS, "".join(words))
    return bool(unspaced) or (len(words) <= _LONGEST_COMPANY and not lexicon.legal_forms().isdisjoint(placed))
