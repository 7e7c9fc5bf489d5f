"""`dedup update` and `update`: what they accept and refuse, and that their version is like any other."""

import shutil
import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from dedup_core import InputError, dedupe, open_index, open_result, update
from tests.cli.command import BASE, EXAMPLE, dedup, error_of, printed, run_directly
from tests.matching.tables import table
from tests.updates.tables import stranger

CUSTOMERS = pd.read_csv(EXAMPLE, dtype=str, keep_default_na=False)
FIRST, SECOND = CUSTOMERS["id"][:2]


def updating(*arguments):
    return dedup("update", *arguments, "--out", "store", "--direct", "--json")


def write(name, *records):
    pd.DataFrame(records).to_csv(name, index=False)
    return name


def entities(store="store"):
    return pd.read_csv(f"{store}/entities.csv", dtype=str, keep_default_na=False).set_index("record_id")


def test_records_are_added_changed_and_deleted(store):
    before, twin = entities(), dict(CUSTOMERS.iloc[5]) | {"id": "twin"}
    changed = dict(CUSTOMERS.iloc[0]) | {"phone": "555-000-1111"}
    arguments = (write("new.csv", stranger(1), twin, changed, dict(CUSTOMERS.iloc[9])), "--delete")
    arguments += (write("gone.csv", {"id": SECOND}, {"id": "nobody"}),)
    summary = printed(updating(*arguments))
    assert summary["applied"] == {"added": 2, "changed": 1, "unchanged": 1, "deleted": 1, "not_found": 1}
    assert (summary["version"], summary["records"], summary["learned_again"]) == (2, 1001, False)
    after = entities()
    assert list(after.index) == [*before.index.drop(SECOND), "new1", "twin"]
    assert after.loc[FIRST, ["entity_id", "phone"]].tolist() == [before.loc[FIRST, "entity_id"], "555-000-1111"]
    assert after.loc["twin", "entity_id"] == before["entity_id"].iloc[5]
    assert after.loc["new1", "entity_id"] not in set(before["entity_id"])
    assert {"new1", "twin", SECOND} <= set(pd.read_csv("store/moves.csv")["record_id"])
    assert not printed(updating(*arguments))["new_version"]


def test_every_reader_works_on_an_updated_version(store):
    update(store, pd.DataFrame([stranger(1), stranger(1, id="again", phone="")]), delete=[SECOND])
    entity = entities().loc["new1", "entity_id"]
    assert printed(dedup("explain", store, "new1", "again", "--json"))["same_entity"]
    assert open_index(store).lookup(stranger(1))[0].entity_id == entity
    assert dedup("decide", store, "new1", "again", "--different").returncode == 0
    assert printed(updating())["entities"] == open_result(store, 2).summary["entities"] + 1
    assert dedup("rollback", store, 1).returncode == 0
    assert list(entities().index) == list(CUSTOMERS["id"])
    update(store, pd.DataFrame([stranger(2), stranger(3)]))
    assert dedup("erase", store, "new2").returncode == 0
    assert list(entities().index[-2:]) == [CUSTOMERS["id"].iloc[-1], "new3"]


def test_a_column_that_the_changes_lack_keeps_its_values(store):
    printed(updating(write("new.csv", {"ID": FIRST, "Phone": ""}, {"ID": "bare", "Phone": "555-123-4567"})))
    after, columns = entities(), list(CUSTOMERS.columns[1:])
    assert dict(after.loc[FIRST, columns]) == dict(CUSTOMERS.loc[0, columns]) | {"phone": ""}
    assert dict(after.loc["bare", columns]) == dict.fromkeys(columns, "") | {"phone": "555-123-4567"}


def test_text_takes_the_type_of_its_column_unless_that_would_lose_something(tmp_path):
    frame = table(BASE).astype({"id": int}).assign(born=date(1984, 3, 9), code=7, paid=1.5)
    dedupe(frame, store=tmp_path)
    after = update(tmp_path, table("id,born,code,paid / 3,1971-11-23,007,2.50 / 5,,8,")).entities
    assert after["id"].tolist() == [1, 2, 3, 4, 5]
    assert after.loc[2, ["name", "born", "paid"]].tolist() == ["Tobin Quist", date(1971, 11, 23), 2.5]
    assert after["code"].tolist() == ["7", "7", "007", "7", "8"]


def test_records_without_ids_are_added_once_and_deleted_by_their_generated_ids(tmp_path):
    first = dedupe(table(BASE).drop(columns="id"), store=tmp_path).entities
    new = table("name,email / Ines Okafor,io@example.org")
    assert len(update(tmp_path, pd.concat([new, first[["name", "email", "born"]][:1]])).entities) == 5
    after = update(tmp_path, new, delete=[first["record_id"][2]]).entities
    assert after["name"].tolist() == ["Orla Venn", "Orla Ven", "Mirel Sandu", "Ines Okafor"]


def test_several_sources_are_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("crm", "shop"):
        Path(f"{name}.csv").write_text(BASE)
    run_directly("crm.csv", "shop.csv", "--out", "store")
    write("more.csv", {"id": "9", "name": "Ines Okafor"})
    assert "one of crm, shop" in error_of(updating("more.csv"), 2)
    assert "no column 'source'" in error_of(updating("--delete", write("gone.csv", {"id": 4})), 2)
    printed(updating("crm=more.csv", "--delete", write("gone.csv", {"id": 4, "source": "shop"})))
    assert entities().groupby("source")["id"].agg("".join).to_dict() == {"crm": "12349", "shop": "123"}


@pytest.mark.parametrize(
    ("records", "deleted", "words"),
    [
        ([{"id": "a", "emial": "a@example.org"}], [], "no column 'emial'"),
        ([{"email": "a@example.org", "city": "Rux"}], [], "no column 'id'"),
        ([stranger(1), stranger(2, id="new1")], [], "'new1' twice"),
        ([stranger(1, id=" ")], [], "is empty"),
        ([stranger(1)], ["new1"], "among the changed records too"),
    ],
)
def test_changes_that_do_not_fit_are_refused(store, records, deleted, words):
    Path("gone.csv").write_text("\n".join(["id", *deleted]))
    assert words in error_of(updating(write("new.csv", *records), "--delete", "gone.csv"), 2)
    assert open_result(store).version.number == 1


def test_there_must_be_a_store(tmp_path):
    with pytest.raises(InputError, match="no store is there"):
        update(tmp_path / "none", table(BASE))


def test_guards_hold_a_large_deletion_and_leave_to_lose_records_does_not_last(store):
    CUSTOMERS[["id"]][:150].to_csv("gone.csv", index=False)
    assert "lost 150 of its 1,000 records" in error_of(updating("--delete", "gone.csv"), 1)
    assert printed(updating("--delete", "gone.csv", "--allow-missing"))["records"] == 850
    CUSTOMERS[["id"]][:300].to_csv("gone.csv", index=False)
    assert "held back" in error_of(updating("--delete", "gone.csv"), 1)
    assert dedup("approve", store).returncode == 0
    assert len(entities()) == 700


def test_the_model_is_learned_again_once_updates_have_changed_the_table(store):
    write("new.csv", *map(stranger, range(400)))
    assert "the model was learned again" in " ".join(
        dedup("update", "new.csv", "--out", store, "--direct").stdout.split()
    )


def test_references_are_updated_as_whole_entries(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(EXAMPLE.parent / "references", "in")
    count = run_directly("in/embase.ris", "--out", "store")["records"]
    assert "as ris too" in error_of(updating(write("new.csv", {"title": "Moss"}, {"title": "Ferns"})), 2)
    Path("new.ris").write_text("TY  - JOUR\nID  - 77\nTI  - Moss on northern walls\nPY  - 2019\nER  - \n")
    assert printed(updating("new.ris"))["records"] == count + 1
    assert "Moss on northern walls" in Path("store/golden.ris").read_text()


def test_entity_numbers_last_and_are_written_back(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = '[weighted]\nentity_column = "number"\nmerge_above = 90\ncolumns.name.weight = 1\n'
    Path("dedup.toml").write_text(settings + '[write_back]\ncolumn = "number"')
    with closing(sqlite3.connect("crm.db", autocommit=True)) as database:
        table(BASE).to_sql("people", database, index=False)
        run_directly("sqlite:///crm.db#people", "--out", "store", "--config", "dedup.toml")
        before = dict(database.execute("select id, number from people"))
        database.execute("insert into people (id, name) values ('0', 'Ines Okafor')")
        printed(updating("sqlite:///crm.db#select id, name from people where id = '0'"))
        assert dict(database.execute("select id, number from people")) == before | {"0": max(before.values()) + 1}
