"""Read a sheet of an Excel or OpenDocument workbook."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
)
from python_calamine import SheetTypeEnum as SheetType
from python_calamine import SheetVisibleEnum as Visibility

from dedup_core.base.errors import InputError
from dedup_core.base.section import suggest
from dedup_core.config.sources import SourceOptions
from dedup_core.inputs.batch import BATCH_ROWS, Batch
from dedup_core.inputs.columns import column_of
from dedup_core.inputs.header import HEADER_SEARCH_ROWS, find_header
from dedup_core.inputs.input_file import InputFile
from dedup_core.inputs.limits import check_columns, check_unpacked
from dedup_core.inputs.text import MIXED
from dedup_core.inputs.xlsx_parts import XlsxParts

_REMARK_ROWS = 10
"""A sheet of one column and no more rows than this is a remark, if another sheet holds a table."""

type _Row = list[Any]


def read_workbook(file: InputFile, options: SourceOptions) -> Iterator[Batch]:
    """Cells with their types, and formulas by their saved results. Rows with no value are skipped."""
    sheet, notes = _load_sheet(file, options.sheet)
    check_columns(sheet.width)
    merges = _merges(sheet)
    rows = _merged_down(_rows(sheet), merges)
    head = list(islice(rows, HEADER_SEARCH_ROWS + (options.header_row or 0)))
    header = find_header(_labels(head, merges), options.header_row, options.names)
    body = enumerate(chain(head[header.row :], rows), header.row + 1)
    filled = ((number, row) for number, row in body if any(map(_has_value, row)))
    yield Batch.of_no_rows(header.names, notes + header.notes)
    while numbered := list(islice(filled, BATCH_ROWS)):
        numbers, cells = zip(*numbered, strict=True)
        columns = [column_of(own, mixed=MIXED) for own in zip(*cells, strict=True)]
        yield Batch(pa.table(columns, header.names), np.array(numbers))


def _load_sheet(file: InputFile, name: str | None) -> tuple[CalamineSheet, tuple[str, ...]]:
    """The sheet, and a note if it was chosen over others."""
    with file.open() as stream:
        content = stream.read()
    archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
    check_unpacked(sum(member.file_size for member in archive.infolist()) if archive else 0, file.size)
    parts = XlsxParts(archive, file.size) if archive else None
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:

            def load(name: str) -> CalamineSheet:
                if parts:
                    parts.check_size(name)
                try:
                    return workbook.get_sheet_by_name(name, load_merged_cells=True)
                except MergedCellsNotSupported:
                    return workbook.get_sheet_by_name(name, load_merged_cells=False)

            if name is not None and name not in workbook.sheet_names:
                raise InputError(f"no sheet {name!r}; {suggest(name, workbook.sheet_names)}")
            sheet, notes = _only_sheet(map(load, _shown(workbook))) if name is None else (load(name), ())
    except PasswordError:
        raise InputError("it is locked with a password; save a copy without one") from None
    except CalamineError, ParseError:
        raise InputError("it is damaged, locked or not a workbook; save it again or mend its name") from None
    if parts:
        parts.check_calculated(sheet.name)
    return sheet, notes


def _shown(workbook: CalamineWorkbook) -> list[str]:
    sheets = workbook.sheets_metadata
    return [sheet.name for sheet in sheets if sheet.typ == SheetType.WorkSheet and sheet.visible == Visibility.Visible]


def _only_sheet(sheets: Iterable[CalamineSheet]) -> tuple[CalamineSheet, tuple[str, ...]]:
    used = [sheet for sheet in sheets if sheet.height]
    if not used:
        raise InputError("it is empty; the first row of a sheet must name the columns")
    tables = [sheet for sheet in used if sheet.width > 1 or sheet.height > _REMARK_ROWS] or used
    if len(tables) > 1:
        choices = ", ".join(repr(sheet.name) for sheet in tables)
        raise InputError(f"it has the sheets {choices}; choose one as in 'FILE#{tables[0].name}', or set `sheet`")
    return tables[0], (f"only the sheet {tables[0].name!r} was read",) if len(used) > 1 else ()


class _Merge(NamedTuple):
    """A merged cell, without its first row. Columns are counted as in `_rows`."""

    last_row: int
    column: int
    last_column: int


def _merges(sheet: CalamineSheet) -> dict[int, list[_Merge]]:
    """The merged cells that start in each row. The library does not tell those of OpenDocument."""
    merges, margin = defaultdict(list), sheet.start[1] if sheet.start else 0
    with suppress(MergedCellsNotSupported):
        for (row, column), (last_row, last_column) in sheet.merged_cell_ranges:
            if 0 <= column - margin < sheet.width:
                merges[row].append(_Merge(last_row, column - margin, min(last_column - margin, sheet.width - 1)))
    return dict(merges)


def _merged_down(rows: Iterator[_Row], merges: dict[int, list[_Merge]]) -> Iterator[_Row]:
    """Give a merged cell's value to each record that it spans. A row with no value of its own is no record."""
    spanning: dict[int, tuple[int, Any]] = {}
    for number, row in enumerate(rows):
        if spanning and any(map(_has_value, row)):
            for column, (last_row, value) in spanning.items():
                if number <= last_row:
                    row[column] = value
        spanning |= {merge.column: (merge.last_row, row[merge.column]) for merge in merges.get(number, ())}
        yield row


def _labels(head: list[_Row], merges: dict[int, list[_Merge]]) -> list[list[str]]:
    """The first rows as text. A group's name is repeated over its columns, but a title is not."""
    labels = [["" if cell is None else str(cell) for cell in row] for row in head]
    for number, (row, following) in enumerate(pairwise(labels)):
        for _, first, last in merges.get(number, ()) if sum(map(bool, row)) > 1 else ():
            if all(following[first : last + 1]):
                row[first : last + 1] = [row[first]] * (last + 1 - first)
    return labels


def _rows(sheet: CalamineSheet) -> Iterator[_Row]:
    """The rows from the sheet's first, and the columns from the first that is used."""
    if sheet.height:
        for row in sheet.iter_rows(preserve_errors=True, empty_as_none=True):
            yield [cell if type(cell) is str else _value(cell) for cell in row[-sheet.width :]]


def _value(cell: Any) -> Any:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) <= 2**53:
        return int(cell)  # A workbook stores every number as a float.
    return cell.value if isinstance(cell, CellError) else cell


def _has_value(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None
