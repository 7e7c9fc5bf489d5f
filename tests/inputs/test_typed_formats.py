import json
from datetime import UTC, date, datetime
from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dedup_core.inputs import decoding, json_records
from dedup_core.inputs.sources import frame_source
from dedup_core.inputs.text import as_text
from tests.production.rig import FULL

CONTACTS = [
    {"id": 9007199254740993, "born": "1984-03-09", "phones": ["555-0141", "555-0142"], "home": {"town": "Leeds"}},
    {"id": 2, "born": None, "phones": [], "home": None},
]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(
    ("values", "text"),
    [
        (pa.array([48213.0, 1e15, -0.25, float("nan"), None]), ["48213", "1000000000000000", "-0.25", "", ""]),
        (pa.array([Decimal("100.00"), Decimal("1.50")]), ["100", "1.5"]),
        (pa.array([datetime(1984, 3, 9), datetime(1984, 3, 9, 7, 30)]), ["1984-03-09", "1984-03-09T07:30:00"]),
        (pa.array([datetime(1984, 3, 9, tzinfo=UTC)]), ["1984-03-09"]),
        (pa.array([["x"], ["a", None, "b"], None, []])[1:], ["a\x1fb", "", ""]),
        (pa.array([{"town": "Leeds", "number": 4}, None]), ["4 Leeds", ""]),
        (pa.array(["a", None, "a"]).dictionary_encode(), ["a", "", "a"]),
        (pa.array([b"ok", b"\xff"]), ["ok", "\\xff"]),
        (pa.chunked_array([], pa.int8()), []),
    ],
)
def test_values_are_spelled_as_people_write_them(values, text):
    assert as_text(values).to_pylist() == text


@pytest.mark.parametrize("block_bytes", [1 << 20, 7])
@pytest.mark.parametrize(
    ("name", "text"),
    [("a.jsonl", lines(CONTACTS)), ("a.json", json.dumps(CONTACTS, indent=2)), ("a.json", lines(CONTACTS))],
)
def test_json_keeps_its_values_and_types(desk, monkeypatch, name, text, block_bytes):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", block_bytes)
    assert desk.values(desk.save(name, text)) == CONTACTS


@pytest.mark.parametrize("part_rows", [1, 10])
@pytest.mark.parametrize(
    ("given_values", "kept"),
    [
        ([2108, "02108", None], ["2108", "02108", None]),
        ([1, 2.5], [1.0, 2.5]),
        ([9007199254740993, 2.5], ["9007199254740993", "2.5"]),
        ([10**30, 1], [str(10**30), "1"]),
        (["a", ["b", "c"]], [["a"], ["b", "c"]]),
        ([{"a": 1}, {"b": "x"}], [{"a": 1, "b": None}, {"a": None, "b": "x"}]),
        ([{"a": 1}, {"b": 2}, "x"], ['{"a": 1}', '{"b": 2}', "x"]),
    ],
)
def test_a_column_of_mixed_types_loses_nothing(desk, monkeypatch, part_rows, given_values, kept):
    monkeypatch.setattr(json_records, "BATCH_ROWS", part_rows)
    path = desk.save("a.jsonl", lines({"value": value} for value in given_values))
    assert [row["value"] for row in desk.values(path, part_rows=part_rows)] == kept


def test_a_repeated_key_keeps_both_values(desk):
    assert desk.values(desk.save("a.jsonl", '{"tel": "1", "tel": "2"}')) == [{"tel": "1", "tel_2": "2"}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1}\n\n{"a": \n{"a": 3}\n', "line 3 starts a record that is not valid JSON"),
        ('[{"a": 1},\n 7]', "line 2 has no object"),
        ('[{"a": 1},\n {"a": 2}', "line 2 is not valid JSON"),
        ('[{"a": 1}]\n[{"a": 2}]', "line 2 goes on after the array"),
        ('{"count": 1, "people": [{"a": 1}]}', "a list under 'people'"),
        ('{"a": "\\ud800"}', "surrogate"),
        ("[]", "no columns"),
    ],
)
def test_malformed_json_says_where(desk, text, message):
    assert message in desk.refusal(desk.save("a.json", text))


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text("a1 ", max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("pq"), inner),
    max_leaves=4,
)


@settings(max_examples=200 if FULL else 40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(JSON, min_size=1, max_size=5))
def test_any_json_values_read_the_same_in_any_order(desk, values):
    records = [{"id": number, "value": value} for number, value in enumerate(values)]
    forward, backward = (desk.read(desk.save("a.jsonl", lines(own)), part_rows=2) for own in (records, records[::-1]))
    assert forward.count == len(values)
    assert desk.whole(forward.text).to_pylist() == desk.whole(backward.text).to_pylist()[::-1]


def test_parquet_keeps_its_values_and_types(desk):
    table = pa.Table.from_pylist(CONTACTS).append_column("kind", pa.array(["a", "b"]).dictionary_encode())
    pq.write_table(table, desk.folder / "a.parquet", row_group_size=1)
    assert desk.values(desk.folder / "a.parquet") == table.to_pylist()
    pq.write_table(table[:0], desk.folder / "b.parquet")
    assert desk.read(desk.folder / "b.parquet").sources[0].columns == table.column_names


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx", "a.csv.gz"])
def test_a_file_that_belies_its_name_is_refused(desk, name):
    assert "damaged" in desk.refusal(desk.save(name, "id,name\n1,Orla\n"))


@pytest.mark.parametrize("margin", [0, 2])
def test_a_sheet_keeps_its_types_and_row_numbers(desk, margin):
    table = [
        ["Customers"],
        [],
        ["id", "zip", "born", "owed", "mixed"],
        [1, "02108", date(1984, 3, 9), 1.5, 7],
        [],
        [2, None, date(1971, 11, 23), 2, "#N/A"],
    ]
    rows = desk.read(workbook(desk.folder / "a.xlsx", people=[[]] * margin + [[None] * margin + row for row in table]))
    assert rows.originals(0).drop_columns("mixed").to_pylist() == [
        {"id": 1, "zip": "02108", "born": date(1984, 3, 9), "owed": 1.5},
        {"id": 2, "zip": None, "born": date(1971, 11, 23), "owed": 2},
    ]
    assert rows.text(0)["mixed"].to_pylist() == ["7", "#N/A"]
    assert rows.identity(0).select(["record_id", "input_row"]).to_pydict() == {
        "record_id": ["1", "2"],
        "input_row": [4 + margin, 6 + margin],
    }


def test_a_sheet_of_remarks_is_passed_over_with_a_note(desk):
    path = workbook(desk.folder / "a.xlsx", about=[["Exported on Monday"]], crm=[["id", "name"], [1, "Orla"]])
    [source] = desk.read(path).sources
    assert (source.columns, source.notes) == (["id", "name"], ["only the sheet 'crm' was read"])


def test_one_of_several_sheets_has_to_be_chosen(desk):
    path = workbook(desk.folder / "a.xlsx", crm=[["name"], ["Orla"]], shop=[["name"], ["Tobin"]])
    assert "`sheet`" in desk.refusal(path)
    assert "did you mean 'shop'" in desk.refusal(path, sheet="Shop")
    assert desk.values(path, sheet="shop") == desk.values(f"{path}#shop") == [{"name": "Tobin"}]
    assert desk.values(f"{path}#crm") == [{"name": "Orla"}]
    assert [source.name for source in desk.read(f"{path}#crm", f"{path}#shop").sources] == ["crm", "shop"]


@pytest.mark.parametrize(
    ("series", "text"),
    [
        (pd.Series([48213.0, np.nan]), ["48213", ""]),
        (pd.Series([7, None], dtype="Int64"), ["7", ""]),
        (pd.Series(["a", None], dtype="category"), ["a", ""]),
        (pd.Series([1, "a"], dtype="category"), ["1", "a"]),
        (pd.Series([1, "01", pd.NA, np.nan, pd.NaT, np.int8(3)], dtype=object), ["1", "01", "", "", "", "3"]),
        (pd.Series([["a", "b"], {"d", "c"}, np.array(["e"])]), ["a\x1fb", "c\x1fd", "e"]),
        (pd.Series(pd.to_datetime(["1984-03-09", None])).dt.tz_localize("Asia/Tokyo"), ["1984-03-09", ""]),
        (pd.Series(pd.PeriodIndex(["1984-03", None], freq="M")), ["1984-03", ""]),
        (pd.Series(pd.cut([1], [0, 5])), ["(0, 5]"]),
        (pd.Series(pd.to_timedelta(["1h"], unit=None).as_unit("us")), ["1:00:00"]),
        (pd.Series([1j]), ["1j"]),
        (pd.Series(pd.arrays.SparseArray([0, 1])), ["0", "1"]),
        (pd.Series([], dtype=object), []),
    ],
)
def test_a_frame_of_any_dtype_is_read_and_left_as_it_was(desk, series, text):
    frame = pd.DataFrame({0: series}).set_axis(["same"] * len(series))
    before = frame.copy(deep=True)
    assert desk.read(frame_source("records", frame, store=desk.store)).text(0)["0"].to_pylist() == text
    pd.testing.assert_frame_equal(frame, before)


def test_a_named_index_is_a_column(desk):
    frame = pd.DataFrame([["Orla", "Venn"]], columns=["name", "name"], index=pd.Index([7], name="id"))
    rows = desk.read(frame_source("records", frame, store=desk.store))
    assert (rows.sources[0].columns, rows.sources[0].id_column) == (["id", "name", "name_2"], "id")


def test_a_dask_frame_reads_as_its_pandas_frame(desk):
    frame = pd.DataFrame({"name": list("abcde"), "age": range(5)})
    plain, lazy = (desk.read(frame_source("a", own, store=desk.store)) for own in (frame, dd.from_pandas(frame, 3)))
    assert lazy.originals(0) == plain.originals(0)
    assert lazy.identity(0) == plain.identity(0)
