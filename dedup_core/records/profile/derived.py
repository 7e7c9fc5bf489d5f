"""Tell the columns that a program made from others: a slug, a search key, a link or a shortened copy.

They hold nothing new, so agreement on them would count twice, and one might be taken for the name.
"""

from collections import Counter
from functools import cache
from urllib.parse import unquote

import pyarrow as pa

from dedup_core.base.roles import Role
from dedup_core.base.text.fold import COMPACT, fold
from dedup_core.records.profile.column import MOST, Column

REPEATS = "repeats other columns"
_FEWEST_ROWS, _JUDGED_ROWS, _FIRST_ROWS = 20, 100, 3
_ALWAYS, _AS_VARIED = 0.95, 1.01
_LONGEST_TEMPLATE = 100
"""The most letters that a link or a label adds to what it quotes."""


def derived_columns(columns: list[Column], *, alone: bool) -> list[Column]:
    """Those of one source's columns that others give. With another source, a key of several may be what lines up."""
    letters = cache(_letters)
    # Numbers are parts of one another by chance, and a digit in an email may be all that tells namesakes apart.
    kept = [column for column in columns if len(column.numbers) < MOST * len(column.values) and not column.holds_emails]
    derived = []
    for column in sorted(kept, key=lambda column: (*_likeness_to_original(column), -columns.index(column))):
        rows = [row for row, value in enumerate(letters(column)) if value]
        if len(rows) < _FEWEST_ROWS or column.distinct == 1:
            continue
        own = _at(rows, letters(column))
        others = {other: _at(rows, letters(other)) for other in kept if other is not column}
        written = _at(rows, column.text[:_JUDGED_ROWS].to_pylist())
        quoted = {other: values for other, values in others.items() if _quotes(own, values)}
        joins = alone and column.mean_words == 1 and column.hint is not Role.ID_NUMBER
        if (
            any(_fills_template(own, [quoted[other]]) and not _tells_more(column, other) for other in quoted)
            or (joins and len(quoted) > 1 and _fills_template(own, [*quoted.values()]))
            or any(_is_cut_from(own, written, values) for values in others.values())
        ):
            derived.append(column)
            kept.remove(column)
    return derived


def _letters(column: Column) -> list[str]:
    values = [unquote(value or "") for value in column.text[:_JUDGED_ROWS].to_pylist()]
    letters: list[str] = fold(pa.array(values, pa.large_string()), COMPACT).to_pylist()
    return letters


def _at(rows: list[int], values: list[str]) -> list[str]:
    return [values[row] for row in rows]


def _likeness_to_original(column: Column) -> tuple[float, bool, int]:
    """Of two that hold the same letters, the original has spaces, and a header that says what it is."""
    return round(column.share(r".* .*"), 1), column.hint is not None, column.count


def _quotes(own: list[str], other: list[str]) -> bool:
    return all(map(str.__contains__, own[:_FIRST_ROWS], other, strict=False))


def _tells_more(copy: Column, original: Column) -> bool:
    """Whether the few rows in which it is no copy tell apart what the original does not."""
    return copy.distinct > _AS_VARIED * original.distinct


def _fills_template(own: list[str], quoted: list[list[str]]) -> bool:
    """Whether what is left of each value without the quoted ones is always the same."""
    rests: Counter[str] = Counter()
    for value, *parts in zip(own, *quoted, strict=True):
        rest = value
        for part in sorted(parts, key=len, reverse=True):
            rest = rest.replace(part, "", 1)
        rests[rest] += rest != value and len(rest) < _LONGEST_TEMPLATE
    return max(rests.values()) >= _ALWAYS * len(own)


def _is_cut_from(own: list[str], written: list[str], whole: list[str]) -> bool:
    """Whether the values are another column's up to a fixed length. A brand starts a title too, at any length."""
    if not all(map(str.startswith, whole[:_FIRST_ROWS], own, strict=False)):
        return False
    longest = max(map(len, written))
    cut = [len(text) == longest for value, text, other in zip(own, written, whole, strict=True) if value != other]
    starts = sum(map(str.startswith, whole, own, strict=True))
    return starts >= _ALWAYS * len(own) and sum(cut) > MOST * max(len(cut), _FEWEST_ROWS)
