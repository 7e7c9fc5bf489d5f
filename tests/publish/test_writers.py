import csv
import datetime as dt
import io
import json
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from dedup_core.base.errors import InputError
from dedup_core.publish import workbook
from dedup_core.publish.cells import unguard_formulas
from dedup_core.publish.writers import write_table

AWKWARD = ["02108", "3e5", "NA", ' a,"b"\tc\nd ', "=1+1", "'=1", "-7", "@home", "林美月", "<r><t>x</t></r>", "#N/A"]
TYPED = {
    "count": 7,
    "long": 2**60 + 1,
    "share": 0.1,
    "cash": Decimal("1.50"),
    "flag": True,
    "day": dt.date(1984, 3, 9),
    "old": dt.date(1850, 1, 2),
    "moment": dt.datetime(2020, 1, 2, 3, 4, 5),
    "zoned": dt.datetime(2020, 1, 2, tzinfo=dt.UTC),
    "tags": ["a", "é"],
}


def written(table, format, **options):
    file = io.BytesIO()
    write_table(file, iter([table[:0], table[:1], table[1:]]), format, **options)
    return file.getvalue()


def sheets_of(content):
    return [list(sheet.values) for sheet in openpyxl.load_workbook(io.BytesIO(content), data_only=True)]


def read_back(content, format):
    match format:
        case "csv" | "tsv":
            lines = io.StringIO(content.decode("utf-8-sig"), newline="")
            return list(csv.DictReader(lines, delimiter="," if format == "csv" else "\t"))
        case "jsonl":
            return [json.loads(line) for line in content.splitlines()]
        case "json":
            return json.loads(content)
        case "parquet":
            return parquet.read_table(pa.BufferReader(content)).to_pylist()
    [[header, *rows]] = sheets_of(content)
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.mark.parametrize("format", ["csv", "tsv", "xlsx", "jsonl", "json", "parquet"])
def test_text_reads_back_as_it_was(format):
    table = pa.table({'=Né, "le"': AWKWARD})
    assert read_back(written(table, format), format) == table.to_pylist()
    assert read_back(written(table[:0], format), format) == []


@pytest.mark.parametrize(
    ("format", "changed"),
    [
        ("parquet", {}),
        (
            "xlsx",
            {"long": str(2**60 + 1), "day": dt.datetime(1984, 3, 9), "old": "1850-01-02"}
            | {"zoned": "2020-01-02 00:00:00+00:00", "tags": '["a","é"]'},
        ),
        (
            "jsonl",
            {"cash": "1.50", "day": "1984-03-09", "old": "1850-01-02"}
            | {"moment": "2020-01-02T03:04:05", "zoned": "2020-01-02T00:00:00Z"},
        ),
        (
            "csv",
            {"count": "7", "long": str(2**60 + 1), "share": "0.1", "cash": "1.50", "flag": "true", "day": "1984-03-09"}
            | {"old": "1850-01-02", "moment": "2020-01-02T03:04:05", "zoned": "2020-01-02 00:00:00.000000Z"}
            | {"tags": '["a","é"]'},
        ),
    ],
)
def test_values_keep_their_types_where_the_format_can_hold_them(format, changed):
    assert read_back(written(pa.Table.from_pylist([TYPED]), format), format) == [TYPED | changed]


@pytest.mark.parametrize("format", ["csv", "tsv"])
def test_formulas_are_guarded_for_spreadsheets_and_ids_can_be_recovered(format):
    values = ["=1+1", " =1", "+44 20", "-x", "@a", "\tx", "'=1", "-7", "'t Hooft", "a=b", ""]
    rows = read_back(written(pa.table({"=id": values}), format, spreadsheet_safe=True), format)
    cells = [row["'=id"] for row in rows]
    assert cells == ["'" + value for value in values[:7]] + values[7:]
    assert unguard_formulas(pa.array(cells)).to_pylist() == values


@pytest.mark.parametrize(("count", "sheet_count"), [(6, 2), (7, 3)])
def test_rows_that_do_not_fit_on_a_sheet_continue_on_the_next(monkeypatch, count, sheet_count):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 4)
    sheets = sheets_of(written(pa.table({"n": range(count)}), "xlsx"))
    assert [sheet[0] for sheet in sheets] == [("n",)] * sheet_count
    assert [n for sheet in sheets for (n,) in sheet[1:]] == list(range(count))


def test_a_cell_too_long_for_a_workbook_is_refused_rather_than_cut():
    with pytest.raises(InputError, match=r"'notes'.*--format"):
        written(pa.table({"notes": ["x" * 40_000]}), "xlsx")


def test_only_tables_for_spreadsheets_have_a_byte_order_mark():
    table = pa.table({"name": ["Zoë"]})
    assert written(table, "csv", spreadsheet_safe=True) == b"\xef\xbb\xbf" + written(table, "csv")


@pytest.mark.parametrize("format", ["csv", "json", "xlsx"])
def test_dates_at_the_edge_and_padded_decimals_are_written(format):
    last = pa.array([dt.datetime(9999, 12, 31, 23)], pa.timestamp("us")).cast(pa.timestamp("us", "Asia/Tokyo"))
    table = {"end": pa.array([2**31 - 1], pa.date32()), "zoned": last, "all": pa.ListArray.from_arrays([0, 1], last)}
    table |= {name: pa.array([Decimal(own)], pa.decimal128(38, 18)) for name, own in {"no": 0, "owed": "12.5"}.items()}
    table["start"] = pa.array([1 - 2**63], pa.timestamp("us", "UTC"))
    [row] = read_back(written(pa.table(table), format), format)
    assert (row["start"], row["end"], row["zoned"][:17]) == ("-infinity", "infinity", "10000-01-01 08:00")
    assert "10000-01-01" in str(row["all"])
    assert (row["no"], row["owed"]) == ((0, 12.5) if format == "xlsx" else (f"{0:.18f}", f"{12.5:.18f}"))


def test_a_workbook_is_ready_to_be_read():
    table = pa.table({"n": [1, 2], "name": ["Oxbow Community Hospital of the North", "Tarn"]})
    sheet = openpyxl.load_workbook(io.BytesIO(written(table, "xlsx"))).active
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", "A1:B3")
    assert sheet.column_dimensions["A"].width < 12 < 37 < sheet.column_dimensions["B"].width
