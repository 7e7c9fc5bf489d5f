"""`dedup erase` leaves no trace of a record, and changes nothing for the others."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

from dedup_core import dedupe, open_result
from dedup_core.storage import files
from dedup_core.storage.table_file import TableFile
from dedup_core.store.leases import leased
from tests.cli.command import BASE, EXAMPLE, dedup, error_of, printed, run_directly
from tests.release.stores import NAMES, entity_ids, rows, unpack
from tests.s3 import s3, s3_endpoint  # noqa: F401

HER = "zq-771,Zenobia Quarrendon,zenobia.quarrendon@example.org,1959-08-21\n"
TRACES = ("zq-771", "zenobia", "quarrendon", "1959-08-21", "19590821")
NIGHT = ("base.csv", "--out", "store")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("base.csv").write_text(BASE + HER)


def holding(store, words=TRACES):
    """The files in which any of the words can be found."""
    filesystem, path = files.locate(store)
    pattern = re.compile("|".join(map(re.escape, words)).encode(), re.IGNORECASE)
    return [name for name in filesystem.find(path) if any(map(pattern.search, readings(filesystem.cat_file(name))))]


def readings(content):
    """A file's bytes, and the values of each table in it, as compression would hide them."""
    yield content
    for table in re.findall(rb"ARROW1\0\0.*?ARROW1", content, re.DOTALL):  # A pack holds several.
        for values in TableFile(pa.BufferReader(table)).read().columns:
            yield from (buffer.to_pybytes() for chunk in values.chunks for buffer in chunk.buffers() if buffer)


def erase(*arguments):
    return printed(dedup("erase", *arguments, "--json"))


def without(ids, *records):
    return {record: entity for record, entity in ids.items() if record not in records}


@pytest.fixture
def used():
    """A store with two versions, an edited export, a saved failure, and decisions that pass through her record."""
    run_directly(*NIGHT)
    for other, verdict in ((3, "--same"), (4, "--same"), (1, "--different")):
        assert dedup("decide", "store", "zq-771", other, verdict).returncode == 0
    with Path("store/entities.csv").open("a") as edited:
        edited.write("a note\n")
    run_directly(*NIGHT)
    files.write_bytes("store/failures/1.txt", HER.encode())
    return entity_ids("store")


def test_nothing_of_the_record_is_left_and_the_rest_goes_on(used):
    Path("store/notes.txt").write_text("mine")
    erased = erase("store", "zq-771")
    assert not holding("store")
    assert entity_ids("store") == without(used, "records:zq-771")
    assert (erased["decisions"], erased["duplicates_left"]) == (3, ["records:3", "records:4"])
    assert [name.split("-")[0] for name in erased["deleted_files"]] == ["entities.edited"]
    assert all(name in " ".join(erased["not_reached"]) for name in ("base.csv", "notes.txt"))
    assert "pruned" in error_of(dedup("rollback", "store", 2), 2)
    assert printed(dedup("explain", "store", 3, 4, "--json"))["same_entity"]
    Path("base.csv").write_text(BASE)
    run_directly(*NIGHT)
    assert entity_ids("store") == without(used, "records:zq-771") and not holding("store")
    assert "cannot be different" in error_of(dedup("decide", "store", 1, 4, "--same"), 2)


@pytest.mark.parametrize("step", ["write_bytes", "create", "remove"])
def test_an_erasure_that_is_cut_short_is_finished_by_the_next(used, monkeypatch, step):
    class Killed(BaseException):
        pass

    def dying(url, *more):
        if url.endswith({"write_bytes": "decisions/00000002.json", "create": "/00000003.json"}.get(step, "failures")):
            raise Killed
        return real(url, *more)

    real = getattr(files, step)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(files, step, dying)
        dedup("erase", "store", "zq-771")
    assert len(open_result("store").entities) in (4, 5)
    assert "dedup erase" in error_of(dedup("run", *NIGHT, "--direct"), 1)
    assert erase("store")["records"] == ["records:zq-771"]
    assert not holding("store") and entity_ids("store") == without(used, "records:zq-771")
    assert "cannot be different" in error_of(dedup("decide", "store", 1, 4, "--same"), 2)


def test_a_placeholder_goes_even_if_its_records_left_long_ago():
    table = pd.read_csv(EXAMPLE, dtype=str).iloc[:400]
    [id_column, *_], hers = table.columns, table.index % 10 == 0
    table.loc[hers, "email"] = "zenobia.quarrendon@example.org"
    for night in (table, table[~hers]):
        night.to_csv("base.csv", index=False)
        run_directly(*NIGHT, "--allow-missing")
    dedup("prune", "store", "--keep", 1)
    assert holding("store")
    before = entity_ids("store")
    table[hers][[id_column]].to_csv("requests.csv", index=False)
    erase("store", "--file", "requests.csv")
    assert not holding("store") and entity_ids("store") == before


def test_a_record_that_joined_two_others_leaves_them_their_id():
    Path("base.csv").write_text("id,name,email,phone\n1,A,a@x.org,\n2,B,a@x.org,5550199\n3,C,,5550199\n4,D,d@x.org,\n")
    Path("dedup.toml").write_text('[hard_rules]\nalways_match = ["email", "phone"]\n[layout]\npart_rows = 1\n')
    run_directly(*NIGHT, "--config", "dedup.toml")
    before = entity_ids("store")
    assert before["records:1"] == before["records:3"]
    erase("store", 2)
    assert entity_ids("store") == without(before, "records:2")
    assert sorted(row["record_count"] for row in rows("store/golden.csv")) == ["1", "2"]
    assert printed(dedup("explain", "store", 1, 3, "--json"))["same_entity"]


@pytest.mark.parametrize("name", NAMES)
def test_in_a_store_of_the_first_release(tmp_path, name):
    _, records = unpack(name, tmp_path)
    named = [records[1], records[201]]
    values = [row.get("email") or row["title"] for row in rows("store/entities.csv")]
    words = [value for value, record in zip(values, entity_ids("store"), strict=True) if record in named]
    assert holding("store", words)
    erase("store", *named)
    assert not holding("store", words)
    assert entity_ids("store") == without(entity_ids("expected/3"), *named)


def test_a_frame_of_categories_on_s3(s3):  # noqa: F811
    frame = pd.read_csv("base.csv", dtype="category").iloc[2:]
    before = dedupe(frame, store=s3).entities["entity_id"].tolist()
    erase(s3, "zq-771")
    assert not holding(s3) and open_result(s3).entities["entity_id"].tolist() == before[:-1]


def test_after_rows_are_numbered_anew_the_record_that_has_the_id_now_is_erased():
    people = [line.partition(",")[2] for line in (BASE + HER).splitlines()[1:]]
    for order in (people, people[::-1]):
        Path("base.csv").write_text("id,name,email,born\n" + "".join(f"{n},{row}\n" for n, row in enumerate(order, 1)))
        run_directly(*NIGHT)
        if order is people:
            dedup("decide", "store", 1, 3, "--same")
            dedup("decide", "store", 4, 5, "--different")
    before = entity_ids("store")
    assert erase("store", 1)["decisions"] == 1
    assert not holding("store") and entity_ids("store") == without(before, "records:1")
    assert dedup("decide", "store", 5, 3, "--forget").returncode == 0


def test_whole_number_ids_stay_as_they_were():
    Path("dedup.toml").write_text(
        '[weighted]\nmerge_above = 90\nentity_column = "person"\ncolumns = { email = { weight = 1 } }\n'
    )
    run_directly(*NIGHT, "--config", "dedup.toml")
    before = {row["record_id"]: row["person"] for row in rows("store/entities.csv")}
    erase("store", 3)
    assert {row["record_id"]: row["person"] for row in rows("store/entities.csv")} == without(before, "3")


def test_the_last_records_can_be_erased():
    run_directly(*NIGHT)
    erase("store", 1, 2, 3, 4, "zq-771")
    assert not holding("store", ("orla", *TRACES)) and not entity_ids("store")


def test_a_refusal_changes_nothing():
    run_directly(*NIGHT)
    before = shutil.copytree("store", "before")
    assert "no record records:77" in error_of(dedup("erase", "store", "zq-771", 77), 2)
    assert "name the records" in error_of(dedup("erase", "store"), 2)
    Path("requests.csv").write_text("name\nZenobia\n")
    assert "no column of record ids" in error_of(dedup("erase", "store", "--file", "requests.csv"), 2)
    with leased("store"):
        assert "a run is in progress" in error_of(dedup("erase", "store", "zq-771"), 1)
    assert len(holding("store")) == len(holding(before))
    assert not run_directly(*NIGHT)["new_version"]
