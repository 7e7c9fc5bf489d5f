"""Read a sheet of an Excel or OpenDocument workbook."""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import reduce
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, PasswordError
from python_calamine import SheetTypeEnum as SheetType
from python_calamine import SheetVisibleEnum as Visibility

from dedup_core.base.errors import InputError
from dedup_core.base.section import suggest
from dedup_core.config.sources import SourceOptions
from dedup_core.inputs.batch import BATCH_ROWS, Batch
from dedup_core.inputs.columns import column_of
from dedup_core.inputs.header import HEADER_SEARCH_ROWS, find_header
from dedup_core.inputs.input_file import InputFile
from dedup_core.inputs.limits import MAX_SHEET_CELLS, check_columns, check_unpacked
from dedup_core.inputs.text import MIXED

_REMARK_ROWS = 10
"""A sheet of one column and no more rows than this is a remark, if another sheet holds a table."""
_DIMENSION = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,9})"')


def read_workbook(file: InputFile, options: SourceOptions) -> Iterator[Batch]:
    """Cells with their types, and formulas by their saved results. Rows with no value are skipped."""
    sheet, notes = _load_sheet(file, options.sheet)
    check_columns(sheet.width)
    rows = _rows(sheet)
    head = list(islice(rows, HEADER_SEARCH_ROWS + (options.header_row or 0)))
    header = find_header([["" if cell is None else str(cell) for cell in row] for row in head], options.header_row)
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
        content = io.BytesIO(stream.read())
    if zipfile.is_zipfile(content):
        _check_size(zipfile.ZipFile(content), file.size)
    content.seek(0)
    try:
        with CalamineWorkbook.from_filelike(content) as workbook:
            if name is None:
                return _only_sheet(workbook)
            if name not in workbook.sheet_names:
                raise InputError(f"no sheet {name!r}; {suggest(name, workbook.sheet_names)}")
            return workbook.get_sheet_by_name(name, load_merged_cells=False), ()
    except PasswordError:
        raise InputError("it is locked with a password; save a copy without one") from None
    except CalamineError:
        raise InputError("it is damaged, locked or not a workbook; save it again or mend its name") from None


def _check_size(archive: zipfile.ZipFile, packed_bytes: int) -> None:
    check_unpacked(sum(member.file_size for member in archive.infolist()), packed_bytes)
    # calamine holds a sheet as a full rectangle, so one stray cell far from the table would use up all memory.
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and (corner := _DIMENSION.search(archive.open(name).read(4096))):
            columns = reduce(lambda number, letter: 26 * number + letter - ord("@"), corner[1], 0)
            if columns * int(corner[2]) > MAX_SHEET_CELLS:
                raise InputError(
                    f"a sheet reaches to cell {corner[1].decode()}{corner[2].decode()}, over the limit of "
                    f"{MAX_SHEET_CELLS:,} cells; delete what lies outside the table, or save it as CSV"
                )


def _only_sheet(workbook: CalamineWorkbook) -> tuple[CalamineSheet, tuple[str, ...]]:
    shown = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetType.WorkSheet and sheet.visible == Visibility.Visible
    ]
    sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in shown)
    used = [sheet for sheet in sheets if sheet.height]
    if not used:
        raise InputError("it is empty; the first row of a sheet must name the columns")
    tables = [sheet for sheet in used if sheet.width > 1 or sheet.height > _REMARK_ROWS] or used
    if len(tables) > 1:
        choices = ", ".join(repr(sheet.name) for sheet in tables)
        raise InputError(f"it has the sheets {choices}; choose one as in 'FILE#{tables[0].name}', or set `sheet`")
    return tables[0], (f"only the sheet {tables[0].name!r} was read",) if len(used) > 1 else ()


def _rows(sheet: CalamineSheet) -> Iterator[list[Any]]:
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
