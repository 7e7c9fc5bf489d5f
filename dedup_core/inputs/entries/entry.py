"""An entry is a reference or a contact card: tags, each with one or more values."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

type Tags = dict[str, list[str]]


@dataclass(frozen=True)
class Syntax:
    """How the entries of one format are read."""

    name: str
    split: Callable[[str], Iterator[tuple[int, str]]]
    """A file's entries, each as its line number and a text that stands alone."""
    row: Callable[[str], dict[str, Any]]
    """What an entry is matched on."""


def with_lines(text: str, pattern: str) -> Iterator[tuple[int, str]]:
    """The text from each match of a pattern to the next, after the number of its first line."""
    starts = [found.start() for found in re.finditer(pattern, text, re.MULTILINE)]
    line, last = 1, 0
    for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
        line, last = line + text.count("\n", last, start), start
        yield line, text[start:end]
