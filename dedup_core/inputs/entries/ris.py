"""RIS, whose tags also serve as the common form of every reference."""

import re
from collections.abc import Iterator
from string import ascii_uppercase, digits

import rispy

from dedup_core.base.errors import InputError
from dedup_core.inputs.entries.entry import Syntax, Tags, with_lines

SYNONYMS = {
    "title": ("TI", "T1"),
    "authors": ("AU", "A1"),
    "year": ("PY", "Y1"),
    "journal": ("JF", "T2", "JO", "JA", "J2"),
    "volume": ("VL",),
    "issue": ("IS",),
    "pages": ("SP", "EP"),
    "doi": ("DO",),
    "abstract": ("AB", "N2"),
}
"""Each column, and the tags under which databases write it."""
SHORT_TITLES = frozenset(["JA", "J2"])
"""A journal's abbreviations, which stand beside its full name."""

_TAGS = {tag: tag for tag in (first + second for first in ascii_uppercase for second in ascii_uppercase + digits)}
_LOOSE_TAG = re.compile(r"(?m)^([A-Z][A-Z0-9])[ \t\xa0]+[-–—](?:[ \t\xa0]|$)")
"""The parser would take a tag that is spaced in another way for more of the value above it."""
_WRAPPED = ("TI", "T1", "T2", "JF", "JO", "AB", "N2")
"""A further line goes on with the value. Under other tags, such as keywords, it is another value."""


def tags_of(entry: str) -> Tags:
    lines = iter(filter(str.strip, entry.split("\n")))
    [found] = rispy.RisParser(mapping=_TAGS, list_tags=_TAGS, delimiter_tags_mapping={}).parse_lines(lines)
    tags = {tag: [values] if isinstance(values, str) else list(filter(None, values)) for tag, values in found.items()}
    repeated = {tag for tag in _WRAPPED if entry.count(f"\n{tag}  -") > 1}
    return {
        tag: [" ".join(values)] if tag in _WRAPPED and tag not in repeated else values
        for tag, values in tags.items()
        if values
    }


def text_of(tags: Tags) -> str:
    lines = [f"{tag}  - {' '.join(value.split())}" for tag, values in tags.items() for value in values]
    return "\n".join([*lines, "ER  - "])


def row_of(tags: Tags) -> dict[str, str]:
    """The columns of a reference."""
    found = {name: next((tags[tag] for tag in own if tag in tags), [""]) for name, own in SYNONYMS.items()}
    year = re.search(r"\d{4}", found["year"][0] or tags.get("DA", [""])[0])
    return {name: values[0] for name, values in found.items()} | {
        "authors": "; ".join(found["authors"]),
        "year": year[0] if year else "",
        "pages": "-".join(tags[tag][0] for tag in SYNONYMS["pages"] if tag in tags),
        "doi": re.sub(r"(?i)^(https?://(dx\.)?doi\.org/|doi: *)", "", found["doi"][0]),
    }


def _split(text: str) -> Iterator[tuple[int, str]]:
    text = _LOOSE_TAG.sub(r"\1  - ", text)
    if stray := re.search(r"(?m)^ER  -", re.split(r"(?m)^TY  -", text, maxsplit=1)[0]):
        raise InputError(f"line {text.count('\n', 0, stray.start()) + 1} ends a reference that has no TY line; mend it")
    for line, piece in with_lines(text, "^TY  -"):
        entry, *after = re.split(r"(?m)^ER  -.*", piece)
        if len(after) != 1:
            fault = "is followed by one that has no TY line" if after else "has no ER line"
            raise InputError(f"the reference at line {line} {fault}; mend it, or export the file again")
        yield line, entry + "ER  - "


SYNTAX = Syntax("RIS", _split, lambda entry: row_of(tags_of(entry)))
