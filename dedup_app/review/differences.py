"""Values in spans, of which some are marked: here, where two values differ."""

import re
import unicodedata
from itertools import accumulate, groupby
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel, Levenshtein

_ALIKE = 0.6
_MOST_LETTERS = 3000
"""The rest of a longer value is shown unmarked."""


class Span(NamedTuple):
    text: str
    marked: bool


def differences(value: str, other: str) -> list[Span]:
    """A value in spans. Case and word order are no difference, and nothing differs from a missing value.

    A word that the other value nearly has is marked by the letter, and any other as a whole.

    >>> [span.text for span in differences("Venn Orla Mae Jo", "ORLA VANN") if span.marked]
    ['e', 'Mae Jo']
    """
    theirs = other[:_MOST_LETTERS].lower().split()
    marks = [False] * len(value)
    for word in re.finditer(r"\S+", value[:_MOST_LETTERS] if theirs else ""):
        marks[word.start() : word.end()] = _marks(word[0], theirs)
    for at in range(1, min(len(value), _MOST_LETTERS)):
        if unicodedata.combining(value[at]):  # An accent in a span of its own would be drawn apart from its letter.
            marks[at] = marks[at - 1]
        elif value[at] == " " and at + 1 < len(value):
            marks[at] = marks[at - 1] and marks[at + 1]
    runs = groupby(zip(value, marks, strict=True), lambda marked: marked[1])
    return [Span("".join(letter for letter, _ in run), differs) for differs, run in runs]


def excerpt(spans: list[Span], most: int) -> list[Span]:
    """At most so many letters, from a little before the first mark.

    >>> spans = [Span("a long way to ", False), Span("it", True), Span(" and on", False)]
    >>> "".join(span.text for span in excerpt(spans, 8))
    '…o it and…'
    """
    starts = [0, *accumulate(len(span.text) for span in spans)]
    mark = next((at for at, span in enumerate(spans) if span.marked), None)
    start = 0 if mark is None or starts[mark + 1] <= most else max(0, starts[mark] - most // 4)
    cut = [
        Span(span.text[max(0, start - at) : max(0, start + most - at)], span.marked)
        for at, span in zip(starts, spans, strict=False)
    ]
    return [Span("…" * (start > 0), False), *cut, Span("…" * (start + most < starts[-1]), False)]


def _marks(word: str, theirs: list[str]) -> list[bool]:
    letters = "".join(letter.lower()[0] for letter in word)
    nearest = process.extractOne(letters, theirs, scorer=Indel.normalized_similarity, score_cutoff=_ALIKE)
    if nearest is None:
        return [True] * len(word)
    marks = [False] * len(word)
    for edit in Levenshtein.editops(letters, nearest[0]):
        if edit.tag != "insert":
            marks[edit.src_pos] = True
    return marks
