"""Find the row that names the columns of a text file or a sheet, and make the names unique."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from statistics import median_high

from dedup_core.base.errors import InputError
from dedup_core.inputs.limits import check_columns

HEADER_SEARCH_ROWS = 100
_EMAIL_OR_DATE = re.compile(r"[^@\s]+@[^@\s.]+\.[^@\s]+|\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}")


@dataclass(frozen=True)
class Header:
    row: int
    """Counted from 1; 0 if the table has no header."""
    names: list[str]
    notes: tuple[str, ...]


def find_header(rows: Sequence[Sequence[str]], stated_row: int | None) -> Header:
    """The header among the first rows of a table.

    >>> find_header([["Customers"], [], ["name", "name", ""], ["Orla", "Venn", "1984"]], None).names
    ['name', 'name_2', 'column_3']
    """
    filled = [[position for position, cell in enumerate(row) if cell.strip()] for row in rows]
    if not any(filled):
        raise InputError("it is empty; the first row must name the columns")
    row = _first_full_row(filled) if stated_row is None else stated_row
    if row and not any(filled[row - 1 : row]):
        raise InputError(f"row {row} is empty; set `header_row` to the row that names the columns")
    given = rows[row - 1] if row else [""] * len(next(cells for cells in rows if cells))
    names = unique_names(given)
    if stated_row is None and any(map(_EMAIL_OR_DATE.fullmatch, given)):
        raise InputError(
            f"row {row} looks like a record, not a header; set `header_row` to the row that names the columns, "
            "or to 0 if none does"
        )
    notes = [f"the header is row {row}; rows above it were not read"] if row and any(filled[: row - 1]) else []
    if row:
        notes += [f"column {at + 1} is called {name!r}" for at, name in enumerate(names) if name != given[at]]
    return Header(row, names, tuple(notes))


def _first_full_row(filled: list[list[int]]) -> int:
    """The first row that spans the table. A title, or a note that a gap sets apart, is narrower."""
    width = median_high(len(cells) for cells in filled if cells)
    last_column = median_high(cells[-1] for cells in filled if cells)
    # The second case is a lone name after an unnamed column, as pandas writes above its index.
    at = next(at for at, cells in enumerate(filled) if 2 * len(cells) > width or cells == [last_column])
    if at and len(filled[at - 1]) > 1:
        raise InputError(f"the header could be row {at} or row {at + 1}; set `header_row` to say which")
    return at + 1


def unique_names(given: Sequence[str]) -> list[str]:
    """Name an unnamed column by its position, and number the repeats of a name."""
    check_columns(len(given))
    reserved = set(given)
    names: dict[str, None] = {}
    for position, name in enumerate(given, 1):
        if name in names or not name.strip():
            stem = name if name.strip() else f"column_{position}"
            spellings = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
            name = next(spelling for spelling in spellings if spelling not in reserved and spelling not in names)
        names[name] = None
    return list(names)


def match_column(wanted: str, columns: Sequence[str]) -> str | None:
    """The column of this name, or else the only one that differs from it in case and spacing alone."""
    if wanted in columns:
        return wanted
    close = [name for name in columns if fold_name(name) == fold_name(wanted)]
    return close[0] if len(close) == 1 else None


def fold_name(name: str) -> str:
    return re.sub(r"[\s_.-]+", "", name.casefold())


def first_spellings(headers: Iterable[Sequence[str]]) -> Iterator[list[str]]:
    """The headers of several files, with each column spelled as the first file that has it spells it.

    >>> list(first_spellings([["id", "Name"], ["name ", "ID", "Id"]]))
    [['id', 'Name'], ['Name', 'id', 'Id']]
    """
    first: dict[str, str] = {}
    for header in headers:
        taken, names = set(header), []
        for name in header:
            earlier = first.setdefault(fold_name(name), name)
            names.append(name if earlier in taken else earlier)
            taken.add(earlier)
        yield names
