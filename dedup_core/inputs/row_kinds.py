"""Tell a row of column names from a record, by how its cells compare with those below it."""

import re
from collections.abc import Sequence
from itertools import pairwise

import pyarrow as pa

from dedup_core.base.text import lexicon
from dedup_core.base.text.fold import fold

type Row = Sequence[str]

_EMAIL_OR_DATE = re.compile(r"[^@\s]+@[^@\s.]+\.[^@\s]+|\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}")
_HAS_FIGURE = re.compile(r"[\d@]")
_NUMBER_OR_DATE = re.compile(r"[\W\dTZ]+")
_COLUMN_WORD = re.compile(
    r"([a-z]+[ _.-]?)?name|([a-z]+[ _.-])?(id|date|code|number)|e-?mail|phone|address|city|town|zip|postcode|country"
    r"|company|title|first|last|given|family|dob|year|amount|price|description|status|type|nom|nombre|nome",
    re.IGNORECASE,
)
_FEWEST_BELOW = 3


def is_record(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row that should be the header holds values like those below it.

    >>> is_record(["17", "Orla"], [["18", "Tobin"]]), is_record(["town", "2019", "2020"], [["York", "1200", "1350"]])
    (True, False)
    """
    if has_column_word(row) and not any("@" in cell and _EMAIL_OR_DATE.fullmatch(cell) for cell in row):
        return False
    columns = _columns(row, below)
    labels = sum(_labels_figures(cell, values) for cell, values in columns)
    if sum(bool(_EMAIL_OR_DATE.fullmatch(cell)) for cell in row) > labels:
        return True
    figures = [cell for cell in row if _HAS_FIGURE.search(cell)]
    if _counts_up(figures):  # Such as years, or the numbers that pandas gives to unnamed columns.
        return False
    alike = sum(_is_like(cell, values) for cell, values in columns)
    return alike > 2 * labels or (not labels and _are_given_names(columns))


def is_second_header(row: Row, below: Sequence[Row], *, under_groups: bool) -> bool:
    """Whether the row under the header holds more names, or units. Doubt leaves it a record."""
    columns = _columns(row, below)
    if any(_is_like(cell, values) for cell, values in columns):
        return False
    # A word above names or codes that hold digits is just another name, so only numbers and dates count.
    numeric = [(cell, values) for cell, values in columns if all(map(_NUMBER_OR_DATE.fullmatch, values[:20]))]
    labels = [cell for cell, values in numeric if len(values) >= _FEWEST_BELOW and _labels_figures(cell, values)]
    words = set(fold(pa.array(labels, pa.large_string())).to_pylist()) - set(lexicon.BLANKS)
    signs = len(words) + sum(bool(_COLUMN_WORD.fullmatch(cell)) for cell, _ in columns)
    return signs + under_groups >= 2 and not any(cell.isdigit() for cell in row)


def _columns(row: Row, below: Sequence[Row]) -> list[tuple[str, list[str]]]:
    """Each filled cell with the values under it. Files that were joined repeat their header, which is no value."""
    others = [other for other in below if len(other) == len(row) and list(other) != list(row)]
    columns = [(cell.strip(), [other[at].strip() for other in others]) for at, cell in enumerate(row)]
    return [(cell, [value for value in values if value]) for cell, values in columns if cell]


def has_column_word(row: Row) -> bool:
    return any(_COLUMN_WORD.fullmatch(cell.strip()) for cell in row)


def _labels_figures(cell: str, values: list[str]) -> bool:
    """Whether a word stands above numbers, dates or codes."""
    figures = sum(bool(_HAS_FIGURE.search(value)) for value in values)
    return figures > 0.7 * len(values) and not _HAS_FIGURE.search(cell) and cell not in values[1:] and cell != r"\N"


def _is_like(cell: str, values: list[str]) -> bool:
    if cell in values and not _labels_figures(cell, values):
        return True
    # "Address 1" and "q2" are names, whatever stands below them.
    is_value = _HAS_FIGURE.search(cell) and not re.fullmatch(r"\D+[1-9]", cell)
    return bool(is_value) and _shape(cell) in map(_shape, values)


def _shape(value: str) -> str:
    """Runs of digits and of words, as in `9 a` for any house number and street."""
    if re.fullmatch(r"[0-9a-f-]{16,}", value, re.IGNORECASE):
        return "hexadecimal"
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+( [^\W\d]+)*", "a", value))


def _counts_up(cells: list[str]) -> bool:
    if len(cells) < 2 or not all(re.fullmatch(r"[0-9]{1,4}", cell) for cell in cells):
        return False
    return all(later == earlier + 1 for earlier, later in pairwise(map(int, cells)))


def _are_given_names(columns: list[tuple[str, list[str]]]) -> bool:
    """Whether a given name tops a column of them. This is all that tells a bare list of people."""
    for cell, values in columns:
        if cell.istitle() and len(values) >= _FEWEST_BELOW:
            names = fold(pa.array([cell, *values], pa.large_string())).to_pylist()
            top, *known = (name.partition(" ")[0] in lexicon.given_names() for name in names)
            if top and 2 * sum(known) > len(known):
                return True
    return False
