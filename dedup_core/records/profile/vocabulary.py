"""Find the known words in a header. `header_words.toml` lists them, by sense and language."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dedup_core.base.text.fold import fold_letters

# Not \w, because Chinese, Japanese and Korean headers have no spaces between their words.
_LETTER = "[a-zα-ωа-яіїєґא-תء-ي]"


class Found(NamedTuple):
    sense: str
    english: bool
    start: int
    end: int


class _Entry(NamedTuple):
    stem: str
    written: str
    """With its marks: `=` for a whole header, and `*` for the rest of a compound."""
    sense: str
    english: bool

    def find(self, words: str) -> re.Match[str] | None:
        if self.written.startswith("="):
            return re.fullmatch(self.stem, words)
        return re.search(_as_whole_words(self.written.replace("*", f"{_LETTER}*")), words)


@cache
def known_words(words: str) -> list[Found]:
    """Those in a header's folded words, but for any that are part of a longer one.

    >>> [found.sense for found in known_words("nom de famille du client")]
    ['family_name', 'subject']
    """
    matches = [(entry, match) for entry in _entries() if entry.stem in words and (match := entry.find(words))]
    return [
        Found(entry.sense, entry.english, *match.span())
        for entry, match in matches
        if not any(
            len(other.stem) > len(entry.stem) and longer.start() <= match.start() and match.end() <= longer.end()
            for other, longer in matches
            if other.sense != "transaction"  # A date of sale is still a date.
        )
    ]


@cache
def whole_words(pattern: str) -> re.Pattern[str]:
    return re.compile(_as_whole_words(fold_letters(pattern)))


def plain_words(text: str, *, keeping: str = "") -> str:
    """Folded, and without punctuation or the Arabic article."""
    words = re.findall(rf"[\w{keeping}]+", fold_letters(text).replace("_", " "))
    return " ".join(word.removeprefix("ال") for word in words)


def _as_whole_words(pattern: str) -> str:
    return rf"(?<!{_LETTER})(?:{pattern})(?!{_LETTER})"


@cache
def _entries() -> list[_Entry]:
    senses = tomllib.loads(Path(__file__).with_name("header_words.toml").read_text(encoding="utf-8"))
    return [
        _Entry(written.strip("=*"), written, sense, language == "en")
        for sense, languages in senses.items()
        for language, listing in languages.items()
        for written in _listed(listing)
    ]


def _listed(listing: str) -> Iterator[str]:
    return filter(None, map(str.strip, plain_words(listing, keeping=",=*").split(",")))
