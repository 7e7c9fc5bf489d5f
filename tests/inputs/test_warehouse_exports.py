"""What Spark, Hive, Athena, Redshift and pandas write."""

import gzip
import json
import uuid
from datetime import datetime
from decimal import Decimal

import deltalake
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dedup_core.inputs import decoding
from dedup_core.storage import files
from tests.cli.command import run_directly
from tests.s3 import s3, s3_endpoint  # noqa: F401

PEOPLE = [{"id": "1", "name": "Orla Venn"}, {"id": "2", "name": "Tobin Quist"}]
CSV = "id,name\n1,Orla Venn\n2,Tobin Quist\n"


def cells(rows):
    return [list(row.values()) for row in rows]


def parquet(table, **options):
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, **options)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        CSV.replace(",", "\x01"),
        gzip.compress(CSV.encode()),
        "".join(json.dumps(person) + "\n" for person in PEOPLE),
        json.dumps(PEOPLE, indent=1).encode("utf-16"),
        parquet(pa.Table.from_pylist(PEOPLE)),
    ],
    ids=["csv", "hive", "gzip", "json lines", "json", "parquet"],
)
def test_a_file_without_an_extension_is_known_by_its_content(desk, content):
    path = desk.save("export/people", content)
    assert desk.values(path) == desk.values(path.parent) == PEOPLE


def test_a_format_that_is_not_read_is_named(desk):
    assert "ORC" in desk.refusal(desk.save("export/000000_0", b"ORC\x11\0\0").parent)


def test_a_folder_says_which_of_its_files_are_no_tables(desk):
    desk.save("in/0000_part_00", CSV)
    desk.save("in/0001_part_00", "")
    desk.save("in/0002_part_00.gz", gzip.compress(b""))
    desk.save("in/late.txt", "id\tname\n3\tMirel Sandu\n")
    desk.save("in/manifest.json", '{"entries": [{"url": "s3://bucket/0000_part_00"}]}')
    desk.save("in/README.txt", "Exported on Monday, by hand.\nAsk for more.\n")
    desk.save("in/old.csv.bak", CSV)
    [source] = desk.read(desk.folder / "in").sources
    assert (source.rows, source.columns) == (3, ["id", "name"])
    assert source.notes == ["files that are no tables were not read: README.txt, manifest.json, old.csv.bak"]


@pytest.mark.parametrize(
    "parts",
    [
        ["1|Orla Venn|Leeds\n2|Tobin Quist|York\n", "3|Mirel Sandu|Hull\n", "4|Ines Marlow|Bath\n"],
        ["Brindle Kiln,Leeds\n", "Oxbow Mills,York\n"],
        ['Orla\x01\\N\x01"Bud\nTobin\x01York\x01x\n', "Mirel\x01Hull\x01y\n"],
    ],
)
def test_parts_without_a_header_keep_every_record(desk, parts):
    for number, part in enumerate(parts):
        desk.save(f"in/part-{number:05}", part)
    rows = desk.read(desk.folder / "in")
    assert (rows.count, rows.sources[0].columns[0]) == ("".join(parts).count("\n"), "column_1")
    names = ["a", "b", "c"][: len(rows.sources[0].columns)]
    assert [list(row) for row in desk.values(desk.folder / "in", names=names)] == [names] * rows.count


def test_parts_take_the_header_of_the_first(desk):
    desk.save("in/xaa.csv", CSV)
    desk.save("in/xab.csv", "3,Mirel Sandu\n4,Ines Marlow\n")
    desk.save("in/xac.csv", "5,Bram Holt\n")
    assert [row["id"] for row in desk.values(desk.folder / "in")] == list("12345")


@pytest.mark.parametrize(
    "text",
    [
        "17,Brindle Kiln\n18,Oxbow Mills\n",
        "Brindle Kiln,12 Mill St\nOxbow Mills,4 Tarn Road\n",
        "Brindle Kiln,Leeds\nOxbow Mills,York\nTarn Works,Leeds\n",
        "Maria,Venn\nJames,Quist\nAnna,Sandu\nPeter,Holt\n",
    ],
)
def test_a_first_record_never_becomes_the_names_that_a_run_reports(desk, text):
    summary = run_directly(desk.save("a.csv", text), "--out", desk.store)
    assert summary["records"] == text.count("\n")
    assert text.partition("\n")[0].split(",")[1] not in json.dumps(summary)


@pytest.mark.parametrize(
    "text",
    [
        "Kreis,2019,2020\nUlm,1200,1350\n",
        "0,1\n5,Orla\n6,Tobin\n",
        "Vorname,Ort\nMaria,Ulm\nAnna,Kiel\nPeter,Ulm\nVorname,Ort\n",
        "Firma,Zeile 1\nOxbow,Weg 4\n",
        "Kunde,Nr,2024-01-31\nOxbow,7,12\n",
    ],
)
def test_an_unusual_header_is_still_a_header(desk, text):
    assert desk.read(desk.save("a.csv", text)).sources[0].columns == text.partition("\n")[0].split(",")


@pytest.mark.parametrize("block_bytes", [1 << 20, 40])
@pytest.mark.parametrize(
    ("line", "values"),
    [
        (r'3,"Joe \"Big\" Holt",\N', ["3", 'Joe "Big" Holt', r"\N"]),
        (r'3,"12\", steel","C:\\"', ["3", '12", steel', "C:\\"]),
        ("3,Holt\\, Joe,two\\\nlines", ["3", "Holt, Joe", "two\nlines"]),
        (r'3,"C:\dir\",D:\new', ["3", "C:\\dir\\", "D:\\new"]),
        (r"3,C:\dir\,x", ["3", "C:\\dir\\", "x"]),
    ],
)
def test_a_backslash_escapes_only_where_it_must(desk, monkeypatch, block_bytes, line, values):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", block_bytes)
    path = desk.save("a.csv", f"id,name,note\n1,Orla Venn,\n2,Tobin Quist,a\n{line}\n4,Mirel,b\n")
    assert cells(desk.values(path))[2:] == [values, ["4", "Mirel", "b"]]


@pytest.mark.parametrize("orient", ["columns", "index", "split", "records"])
def test_what_pandas_writes_as_json_is_a_table(desk, orient):
    assert desk.values(desk.save("a.json", pd.DataFrame(PEOPLE).to_json(orient=orient))) == PEOPLE


def test_json_that_could_be_rows_or_columns_is_refused(desk):
    assert "records" in desk.refusal(desk.save("a.json", pd.DataFrame(PEOPLE, index=["a", "b"]).to_json()))


def test_partition_folders_are_columns(desk):
    for at, country in enumerate(["C%C3%B4te", "__HIVE_DEFAULT_PARTITION__"]):
        desk.save(f"in/country={country}/year=2024/a.parquet", parquet(pa.Table.from_pylist([PEOPLE[at]])))
    assert cells(desk.values(desk.folder / "in")) == [
        ["1", "Orla Venn", "Côte", "2024"],
        ["2", "Tobin Quist", None, "2024"],
    ]
    (desk.folder / "in/country=C%C3%B4te").rename(desk.folder / "in/country=GB")
    assert desk.values(desk.folder / "in")[0]["country"] == "GB"


def test_parquet_types_of_warehouses(desk):
    key = uuid.UUID(int=7)
    table = {
        "id": pa.array([Decimal(0)], pa.decimal128(38, 10)),
        "until": pa.array([datetime(9999, 12, 31)]),
        "key": pa.array([key.bytes], pa.uuid()),
        "keys": pa.ListArray.from_arrays([0, 1], pa.array([key.bytes], pa.uuid())),
        "extra": pa.array(['{"a": 1}'], pa.json_()),
    }
    rows = desk.read(desk.save("a.parquet", parquet(pa.table(table), use_deprecated_int96_timestamps=True)))
    assert rows.identity(0)["record_id"].to_pylist() == ["0"]
    assert cells(rows.text(0).to_pylist()) == [["9999-12-31", str(key), str(key), '{"a": 1}']]
    assert run_directly(desk.folder / "a.parquet", "--out", desk.folder / "out")["suggestions"] == 0


def test_a_delta_table_is_read_without_its_deleted_rows(desk):
    path = desk.folder / "lake/people"
    deltalake.write_deltalake(path, pa.Table.from_pylist([row | {"land": "GB"} for row in PEOPLE]), partition_by="land")
    deltalake.DeltaTable(path).delete("id = '1'")
    assert desk.values(path) == [PEOPLE[1] | {"land": "GB"}]
    assert desk.read(path).artifact == desk.read(path).artifact
    for way_in in (path.parent, path / "land=GB", path / "**/*.parquet"):
        assert "Delta" in desk.refusal(way_in)


@pytest.mark.parametrize(("marker", "name"), [(".hoodie/a.commit", "Hudi"), ("metadata/v1.metadata.json", "Iceberg")])
def test_other_tables_with_a_log_are_refused_by_name(desk, marker, name):
    desk.save(f"in/{marker}", "{}")
    data = desk.save("in/data/a.parquet", parquet(pa.Table.from_pylist(PEOPLE))).parent
    assert name in desk.refusal(data.parent)
    assert name in desk.refusal(data)


def test_folder_markers_and_hadoop_urls_on_s3(desk, s3):  # noqa: F811
    filesystem, path = files.locate(s3)
    bucket, _, prefix = f"{path}/".partition("/")
    for key, body in {"in/": "", "in/day=1/": "", "in/day=1_$folder$": "", "in/day=1/000": CSV}.items():
        filesystem.call_s3("put_object", Bucket=bucket, Key=prefix + key, Body=body.encode())
    for location in (f"{s3}/in", f"{s3}/in/", f"{s3}/in/**", f"{s3}/in".replace("s3:", "s3a:")):
        assert desk.values(location) == [person | {"day": "1"} for person in PEOPLE]
