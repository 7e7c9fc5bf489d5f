"""The moves of each version turn the ids of the one before into its own."""

import random
from pathlib import Path

import pytest

from dedup_core import open_result
from dedup_core.store.commit import rollback
from dedup_core.store.export import BEHIND_FILE, export
from dedup_core.store.versions import read_version
from tests.cli.command import dedup, run_directly
from tests.production.rig import FULL
from tests.store.runs import Store


def follow(store, held):
    """Apply the exported moves, as a system downstream would, and check the outcome."""
    for move in store.table("moves"):
        assert held.pop(move["record_id"], "") == move["entity_before"] != move["entity_after"]
        if move["entity_after"]:
            held[move["record_id"]] = move["entity_after"]
    assert held == {row["record_id"]: row["entity_id"] for row in store.table("entities")}


@pytest.mark.parametrize("seed", range(10 if FULL else 1))
def test_moves_lead_through_any_runs_and_rollbacks(tmp_path, seed):
    chance, held = random.Random(seed), {}
    store = Store(tmp_path, layout={"part_rows": 4}, guards={"allow_missing": True})
    for night in range(6):
        if night == 4:
            export(rollback(read_version(store.url, 2)).store)
        else:
            store.run("".join(name + " " * chance.randrange(2) for name in chance.sample("abcdefghijkl", 9)))
        follow(store, held)


def test_a_version_with_the_same_ids_has_no_moves(tmp_path):
    store = Store(tmp_path)
    store.run("ab c")
    assert len(store.table("moves")) == 3
    assert store.commit("ab c").number == 1
    store.run("ab c", config={"output": {"golden": {"name": "longest"}}})
    assert store.text("moves.csv") == '"source","record_id","entity_before","entity_after"\n'


def test_files_that_are_left_behind_say_so_until_they_are_exported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people = "id,name,email\n1,Orla Venn,orla@example.org\n2,Tobin Quist,tq@example.net\n"
    Path("people.csv").write_text(people)
    run_directly("people.csv", "--out", "store")
    assert not run_directly("people.csv", "--out", "store", "--no-export")["files_behind"]
    Path("people.csv").write_text(people + "3,Mirel Sandu,ms@example.com\n")
    summary = run_directly("people.csv", "--out", "store", "--no-export")
    assert (summary["version"], summary["files_behind"], summary["files"]) == (2, True, {})
    assert "Mirel" not in Path("store/entities.csv").read_text()
    assert "which is 2" in Path("store", BEHIND_FILE).read_text()
    assert open_result("store").moves["record_id"].tolist() == ["3"]
    assert dedup("export", "store").returncode == 0
    assert "Mirel" in Path("store/entities.csv").read_text()
    assert not Path("store", BEHIND_FILE).exists()
