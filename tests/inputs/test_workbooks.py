"""Workbooks as people and libraries lay them out."""

import zipfile

import openpyxl
import pytest
import xlsxwriter

PEOPLE = [[1, "Orla", "Venn", 34], [2, "Tobin", "Quist", 51], [3, "Mirel", "Sandu", 29]]


def saved(desk, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(desk.folder / "a.xlsx")
    return desk.folder / "a.xlsx"


def test_a_formula_without_a_result_is_refused(desk):
    assert "cell B2 has no saved result" in desk.refusal(saved(desk, [["id", "name"], [1, '="Or"&"la"']]))


@pytest.mark.parametrize("result", [0, "Orla"])
def test_the_zero_that_a_library_saves_is_no_result(desk, result):
    with xlsxwriter.Workbook(path := desk.folder / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "name")
        sheet.write_formula(1, 0, '="Or"&"la"', None, result)
    assert desk.values(path) == [{"name": "Orla"}] if result else "no saved result" in desk.refusal(path)


def test_a_merged_cell_belongs_to_every_record_that_it_spans(desk):
    rows = [["Staff"], ["firm", "name", "town"], ["Oxbow", "Orla", "Leeds"], [None, "Tobin"], [], [None, "Mirel"]]
    assert [list(row.values()) for row in desk.values(saved(desk, rows, ["A1:C1", "A3:A5", "C3:C4"]))] == [
        ["Oxbow", "Orla", "Leeds"],
        ["Oxbow", "Tobin", "Leeds"],
        [None, "Mirel", None],
    ]


@pytest.mark.parametrize(
    ("header", "merged", "names"),
    [
        ([["No", "Person", None, "Age"], [None, "Vor", "Nach"]], ["A1:A2", "B1:C1", "D1:D2"], "No Vor Nach Age"),
        ([["Key", "Person", None, None], ["id", "first", "last", "age"]], ["B1:D1"], "id first last age"),
        ([["No", "Person", None, "Age"], [None, "First", "Last"]], [], "No First Last Age"),
        ([["id", "first", "last", "age"], ["Nummer", "Vorname", "Nachname", "Alter"]], [], "id first last age"),
    ],
)
def test_a_header_of_two_rows_is_no_record(desk, header, merged, names):
    assert desk.values(saved(desk, header + PEOPLE, merged)) == [
        dict(zip(names.split(), person, strict=True)) for person in PEOPLE
    ]


def test_a_first_record_with_gaps_is_no_header(desk):
    rows = [["id", "first", "last", "age"], ["n/a", "Ines", "Marlow", "unknown"], *PEOPLE]
    assert len(desk.values(saved(desk, rows))) == 4


def test_a_formatted_cell_far_away_is_no_table(desk):
    book = openpyxl.Workbook()
    book.active.append(["name"])
    book.active.append(["Orla"])
    book.create_sheet("other")["ZZ1000000"].number_format = "0.00"
    book.save(desk.folder / "a.xlsx")
    assert desk.values(desk.folder / "a.xlsx") == [{"name": "Orla"}]


@pytest.mark.parametrize("name", ["b.zip", "b.xlsx.zip"])
def test_a_zipped_workbook_is_read(desk, name):
    with zipfile.ZipFile(desk.folder / name, "w") as archive:
        archive.write(saved(desk, [["name"], ["Orla"]]), "a.xlsx")
    assert desk.values(desk.folder / name) == [{"name": "Orla"}]


def test_a_first_record_without_digits_is_no_header(desk):
    rows = [["id", "name"], ["ra", "José Muñoz"], *([f"m{number}", f"Member {number}"] for number in range(9))]
    assert len(desk.values(saved(desk, rows))) == 10
