"""Find the row that names the columns of a text file or a sheet, and make the names unique."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, count, pairwise
from statistics import median_high

from dedup_core.base.errors import InputError
from dedup_core.inputs.limits import check_columns
from dedup_core.inputs.row_kinds import Row, is_record, is_second_header

HEADER_SEARCH_ROWS = 100


@dataclass(frozen=True)
class Header:
    row: int
    """The last row that is no record, counted from 1; 0 if the table has no header."""
    names: list[str]
    notes: tuple[str, ...]


def find_header(rows: Sequence[Row], specified_row: int | None, specified_names: Sequence[str] = ()) -> Header:
    """The header among the first rows of a table. `specified_names` serve if it has none.

    >>> find_header([["Customers"], [], ["name", "name", ""], ["Orla", "Venn", "1984"]], None).names
    ['name', 'name_2', 'column_3']
    """
    filled = [[position for position, cell in enumerate(row) if cell.strip()] for row in rows]
    if not any(filled):
        raise InputError("it is empty; the first row must name the columns")
    first = next(cells for cells, own in zip(rows, filled, strict=True) if own)
    if specified_row is None and specified_names:
        headerless = set(map(fold_name, first)).isdisjoint(map(fold_name, specified_names))
    else:
        headerless = specified_row == 0 or (specified_row is None and _starts_with_a_record(first, rows))
    if headerless:
        return _no_header(len(first), specified_names, specified=specified_row == 0)
    row = specified_row or _first_full_row(filled)
    if not any(filled[row - 1 : row]):
        raise InputError(f"row {row} is empty; set `header_row` to the row that names the columns")
    given = rows[row - 1]
    notes = [f"the header is row {row}; rows above it were not read"] if any(filled[: row - 1]) else []
    if specified_row is None and notes and is_record(given, rows[row:]):
        raise InputError(
            f"row {row} looks like a record, not a header; set `header_row` to the row that names the columns, "
            "or to 0 if none does"
        )
    if specified_row is None and (joined := _with_second_header(given, rows[row:])):
        notes.append(f"rows {row} and {row + 1} are both the header")
        row, given = row + 1, joined
    names = unique_names(given)
    notes += [f"column {at + 1} is called {name!r}" for at, name in enumerate(names) if name != given[at]]
    return Header(row, names, tuple(notes))


def _starts_with_a_record(first: Row, rows: Sequence[Row]) -> bool:
    """A title with a date in it is no record: it is narrower than the table."""
    width = median_high(sum(bool(cell.strip()) for cell in row) for row in rows if any(row))
    return 2 * sum(bool(cell.strip()) for cell in first) > width and is_record(first, rows)


def _no_header(width: int, names: Sequence[str], *, specified: bool) -> Header:
    if names and len(names) != width:
        raise InputError(f"it has no header, and {width} columns where {len(names)} are expected; set `names`")
    guessed = not (specified or names)
    notes = ["the first row is a record, so the columns are numbered; `names` can name them"] if guessed else []
    return Header(0, unique_names(names or [""] * width), tuple(notes))


def _with_second_header(upper: Row, below: Sequence[Row]) -> list[str] | None:
    """The names, if the header goes on in the next row. Under a name that spans columns, that row has theirs."""
    if not below or len(lower := below[0]) != len(upper):
        return None
    grouped = any(name.strip() and following in (name, "") for name, following in pairwise(upper))
    if not is_second_header(lower, below[1:], under_groups=grouped):
        return None
    if not grouped:
        return [name or unit for name, unit in zip(upper, lower, strict=True)]
    groups = accumulate(upper, _name_or_group)
    return [
        own if own and lower.count(own) == 1 else f"{group} {own}".strip()
        for group, own in zip(groups, lower, strict=True)
    ]


def _name_or_group(group: str, name: str) -> str:
    return name or group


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
