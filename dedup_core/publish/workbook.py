"""Write a table as an Excel workbook in which every value reads back as it was."""

import datetime as dt
import math
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice
from typing import Any, BinaryIO

import pyarrow as pa
import xlsxwriter

from dedup_core.base.errors import InputError
from dedup_core.inputs.text import MIXED
from dedup_core.publish.cells import as_cells, python_values
from dedup_core.publish.formats import CELL_CHARACTERS

SHEET_ROWS = 1_048_576
_NARROWEST, _WIDEST = 10, 50
_ROWS_MEASURED = 500
_EXACT_DIGITS = 15
_FIRST_DAY = dt.date(1900, 3, 1)  # Excel has no dates before 1900, and takes that year for a leap year.
_DATE_FORMATS = {dt.date: "yyyy-mm-dd", dt.datetime: "yyyy-mm-dd hh:mm:ss", dt.time: "hh:mm:ss"}


def write_workbook(file: BinaryIO, parts: Iterable[pa.Table]) -> None:
    """Rows that do not fit on a sheet continue on the next, under the same header."""
    first = next(parts := iter(parts))
    header, rows = first.column_names, _rows(chain([first], parts))
    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as workbook:
        workbook.set_properties({"created": dt.datetime(2000, 1, 1)})  # The same table gives the same bytes.
        styles = {kind: workbook.add_format({"num_format": pattern}) for kind, pattern in _DATE_FORMATS.items()}
        styles[str] = workbook.add_format({"num_format": "@"})  # Else editing a cell turns "007" into 7.
        bold = styles | {str: workbook.add_format({"num_format": "@", "bold": True})}
        ahead = list(islice(rows, min(_ROWS_MEASURED, SHEET_ROWS - 1)))
        widths = _widths(header, ahead)
        while ahead or not workbook.worksheets():
            sheet = workbook.add_worksheet()
            sheet.freeze_panes(1, 0)
            for column, width in enumerate(widths):
                sheet.set_column(column, column, width)
            for number, row in enumerate(islice(chain([header], ahead, rows), SHEET_ROWS)):
                own_styles = styles if number else bold
                for column, value in enumerate(row):
                    if value not in (None, "") and _write_cell(sheet, number, column, value, own_styles):
                        raise InputError(
                            f"column {header[column]!r} does not fit in a workbook, which holds 16,384 columns "
                            f"and {CELL_CHARACTERS:,} characters in a cell; choose another --format"
                        )
            sheet.autofilter(0, 0, number, len(header) - 1)
            ahead = list(islice(rows, 1))


def _widths(header: list[str], rows: list[Sequence[Any]]) -> list[int]:
    """Wide enough for the first rows, and for the name beside its filter button."""
    lengths = ([len(name) + 2, *(len(str(row[at] or "")) for row in rows)] for at, name in enumerate(header))
    return [min(max(max(own) + 2, _NARROWEST), _WIDEST) for own in lengths]


def _rows(parts: Iterable[pa.Table]) -> Iterator[Sequence[Any]]:
    for part in parts:
        for batch in part.to_batches(4096):
            yield from zip(*(_cell_values(values) for values in batch.columns), strict=True)


def _cell_values(values: pa.Array) -> list[Any]:
    kind = values.type
    if pa.types.is_dictionary(kind):
        return _cell_values(values.dictionary_decode())
    if kind == MIXED:  # The last of a cell's forms that it has is its own.
        forms = zip(*(form.to_pylist() for form in reversed(values.flatten())), strict=True)
        return [next((form for form in cell if form is not None), None) for cell in forms]
    typed = pa.types.is_primitive(kind) or pa.types.is_decimal(kind)
    return python_values(values if typed else as_cells(values))


def _write_cell(sheet: Any, row: int, column: int, value: Any, styles: dict[type, Any]) -> Any:
    """Write a value with its type, or as text if Excel's type would change it. Returns XlsxWriter's error code."""
    match value:
        case str() if value.startswith("<r>") and value.endswith("</r>"):
            # XlsxWriter would take this for its own rich-text markup, and copy it into the file unescaped.
            return sheet.write_rich_string(row, column, value[0], value[1], value[2:], styles[str])
        case str():
            return sheet.write_string(row, column, value, styles[str])
        case bool():
            return sheet.write_boolean(row, column, value)
        case float() if math.isfinite(value):
            return sheet.write_number(row, column, value)
        case int() | Decimal() if len(_digits(value)) <= _EXACT_DIGITS:
            return sheet.write_number(row, column, value)
        case dt.datetime() if not value.tzinfo and value.date() >= _FIRST_DAY and not value.microsecond % 1000:
            return sheet.write_datetime(row, column, value, styles[dt.datetime])
        case dt.date() if not isinstance(value, dt.datetime) and value >= _FIRST_DAY:
            return sheet.write_datetime(row, column, value, styles[dt.date])
        case dt.time() if not value.microsecond % 1000:
            return sheet.write_datetime(row, column, value, styles[dt.time])
        case Decimal():
            value = f"{value:f}"
    return sheet.write_string(row, column, str(value), styles[str])


def _digits(number: int | Decimal) -> str:
    """Those that a workbook would have to keep. A warehouse pads its decimals with zeros."""
    whole, _, fraction = f"{Decimal(number).copy_abs():f}".partition(".")
    return (whole + fraction.rstrip("0")).lstrip("0")
