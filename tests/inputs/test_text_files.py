import bz2
import csv
import gzip
import io
import lzma
import zipfile

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dedup_core.base.errors import InputError
from dedup_core.inputs import decoding
from dedup_core.inputs.small import read_text_table
from tests.production.rig import FULL

HEADER = ["id", "name", "zip", "note"]
PEOPLE = [
    ["1", "Zoë Müller", "02108", "3e5"],
    ["2", "NA", "", 'said "no", twice;\nthen left'],
    ["12345678901234567890", " Renée O’Neil ", "1,5", "=1+1"],
]
EXPECTED = [dict(zip(HEADER, person, strict=True)) for person in PEOPLE]


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def zipped(*contents):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, content in enumerate(contents):
            archive.writestr(f"{number}.csv", content)
    return packed.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("above", [[], [["Customers, by region"], []], [["Customers", "", "", ""]]])
def test_a_file_reads_the_same_however_it_was_saved(desk, encoding, delimiter, ending, above):
    text = written([*above, HEADER, *PEOPLE], delimiter=delimiter, lineterminator=ending)
    assert desk.values(desk.save("a.csv", text.encode(encoding))) == EXPECTED


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [
        ("gz", gzip.compress),
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", lambda content: pa.compress(content, "zstd", asbytes=True)),
        ("zip", zipped),
    ],
)
def test_compressed_files_are_read_whole_or_not_at_all(desk, suffix, pack):
    packed = pack(written([HEADER, *PEOPLE], delimiter="\t").encode())
    assert desk.values(desk.save(f"a.tsv.{suffix}", packed)) == EXPECTED
    assert "cut short" in desk.refusal(desk.save(f"b.tsv.{suffix}", packed[:-12]))


def test_no_member_of_an_archive_is_passed_over(desk):
    assert "exactly one file" in desk.refusal(desk.save("a.zip", zipped("a\n1\n", "a\n2\n")))


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("block_bytes", [1 << 20, 31, 32, 33])
def test_rows_are_numbered_as_in_a_spreadsheet(desk, monkeypatch, ending, block_bytes):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", block_bytes)
    lines = ["Title", "", "id,name", '1,"two', 'lines"', "", ",", "  ", "2,Né", "3,"]
    rows = desk.read(desk.save("a.csv", ending.join(lines)))
    assert rows.identity(0)["input_row"].to_pylist() == [4, 8, 9]
    assert rows.originals(0)["name"].to_pylist() == [f"two{ending}lines", "Né", ""]
    assert rows.sources[0].notes == ["the header is row 3; rows above it were not read"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("name,name,,name_2\na,b,c,d\n", ["name", "name_3", "column_3", "name_2"]),
        (",name\n0,Orla\n1,Tobin\n", ["column_1", "name"]),
        ("Row Id,Full Name,contact.email,Né le\n", ["Row Id", "Full Name", "contact.email", "Né le"]),
        ("company\nBrindle Kiln Ltd\nOxbow & Sons\nTarn Mills\n", ["company"]),
        ("sep=;\nname;town\nOrla;Leeds\n", ["name", "town"]),
        ("name,tags\nOrla,a;b;c\nTobin,d;e;f\n", ["name", "tags"]),
    ],
)
def test_every_column_gets_a_name_of_its_own(desk, text, names):
    assert desk.read(desk.save("a.csv", text)).sources[0].columns == names


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,name\n1,"a\nb"\n2,b,c\n3,d\n', "line 4 has 3 cells where the header has 2"),
        ("id,name,born\n1,a,b\n2,b\n3,c,d\n", "line 3 has 2 cells where the header has 3"),
        ('id,name\n1,a\n2,"b\n3,c\n', "line 3 has a quote"),
        ('id,name\n1,"a\n2,"b\n3,c\n', "line 2 has a quote"),
        ('"id,name\n1,a\n', "line 1 has a quote"),
        ("id,name\n1,a,\n2,b,\n", "line 2 has 3 cells"),
        ("Who,,Where,\nid,name,town,zip\n1,a,b,c\n", "could be row 1 or row 2"),
        ("", "it is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81\x8d", "not text"),
    ],
)
def test_a_malformed_file_stops_the_run_and_says_where(desk, content, message):
    path = desk.save("a.csv", content)
    refusal = desk.refusal(path)
    assert refusal.startswith(path.as_posix())
    assert message in refusal


def test_a_nul_in_a_cell_is_kept(desk):
    assert desk.values(desk.save("a.tsv", b"id\tname\n1\tVenn, Or\0la\n")) == [{"id": "1", "name": "Venn, Or\0la"}]


def test_a_fault_far_into_a_file_has_its_own_line_number(desk, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 4096)
    good = "name,town\n" + '"Zoë\nVenn",Leeds\n' * 5000
    assert "line 10002 has 1 cell" in desk.refusal(desk.save("a.csv", good + "Orla\n"))
    assert "line 10002 is not valid" in desk.refusal(desk.save("b.csv", good.encode() + b"Ren\xe9e,York\n"))


def test_an_accent_after_much_plain_text_decides_the_encoding(desk):
    rows = desk.read(desk.save("a.csv", ("name,town\n" + "Orla,Leeds\n" * 20_000 + "Renée,York\n").encode("cp1252")))
    assert rows.originals(0)["name"][-1].as_py() == "Renée"
    assert rows.sources[0].notes == ["read as Windows-1252; if letters look wrong, set `encoding`"]


@pytest.mark.parametrize(
    ("content", "option", "first"),
    [
        ("name\nOrla\nOxbow; Sons\nTarn\n", {"delimiter": ","}, "Orla"),
        ('id,name\n1,"Big" Joe\n', {"quoted": False}, '"Big" Joe'),
        ("From,CRM\nid,name,a,b,c\n1,Orla,x,y,z\n", {"header_row": 2}, "Orla"),
        ("id:name\n1:Venn, Orla\n2:Quist\n", {"delimiter": ":"}, "Venn, Orla"),
    ],
)
def test_the_option_that_a_refusal_names_settles_it(desk, content, option, first):
    path = desk.save("a.csv", content)
    assert f"`{next(iter(option))}" in desk.refusal(path)
    assert desk.values(path, **option)[0]["name"] == first


def test_a_file_without_a_header_keeps_its_first_row(desk):
    path = desk.save("a.csv", "Orla,orla@example.org\nTobin,tq@example.net\n")
    assert desk.values(path) == desk.values(path, header_row=0)
    assert desk.values(path, header_row=0)[0] == {"column_1": "Orla", "column_2": "orla@example.org"}


CELLS = st.text(st.sampled_from("ab1 ,;|\t\n\r\"'\\") | st.characters(exclude_categories=["Cc", "Cs"]), max_size=8)


@settings(max_examples=300 if FULL else 60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.integers(2, 4).flatmap(lambda width: st.lists(st.tuples(*[CELLS] * width), min_size=1, max_size=8)))
def test_every_row_of_any_table_comes_out_once_and_unchanged(desk, rows):
    path = desk.save("a.csv", written([list("wxyz")[: len(rows[0])], *rows]))
    expected = [row for row in rows if "".join(row).strip(" \t\n\r\v\f")]
    assert [tuple(row.values()) for row in desk.values(path, part_rows=3)] == expected


def test_a_small_table_is_read_as_text(desk):
    path = str(desk.save("labels.jsonl", '{"Left ID": 7, "match": true}\n{"Left ID": "08"}\n'))
    assert read_text_table(path, ["left_id"]).to_pydict() == {"left_id": ["7", "08"], "match": ["true", ""]}
    with pytest.raises(InputError, match="no column 'right_id'"):
        read_text_table(path, ["left_id", "right_id"])
