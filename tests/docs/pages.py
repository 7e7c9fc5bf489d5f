"""The manual's pages, as their blocks of code, links and anchors."""

import re
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


class Block(NamedTuple):
    language: str
    code: str
    line: int
    output: str | None
    """The `text` block that follows at once."""


def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page):
    """The blocks of code, except those that follow `<!-- not run: REASON -->`."""
    tokens = [None, *_tokens(page), None]
    return [
        Block(token.info, token.content, token.map[0] + 1, after.content if after and after.info == "text" else None)
        for before, token, after in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if token.type in ("fence", "code_block") and not before.content.startswith("<!-- not run: ")
    ]


def table_rows(page, heading):
    """The cells of the table whose first column has this heading."""
    table = re.search(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [line.strip("|").split("|") for line in table[1].splitlines()]


def links(page):
    """The targets of relative links and images."""
    inline = [child for token in _tokens(page) for child in token.children or ()]
    targets = [child.attrGet("href") or child.attrGet("src") for child in inline]
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    """The names that GitHub gives the headings."""
    headings = [after.content for token, after in pairwise(_tokens(page)) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
