"""Stores that the first release wrote open whole, and go on. `make.py` says what happened in them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from dedup_core import dedupe, open_result
from dedup_core.base.hashing import combine, hash_text
from dedup_core.store.versions import read_version
from tests.cli.command import dedup, printed, run_directly
from tests.release.stores import NAMES, entities, entity_ids, rows, unpack


@pytest.fixture(params=NAMES)
def old(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return unpack(request.param, tmp_path)


def holds(later, earlier):
    """Whether JSON still has all that it had. It may have gained keys."""
    if isinstance(earlier, dict):
        return all(key in later and holds(later[key], value) for key, value in earlier.items())
    if isinstance(earlier, list):
        return len(later) == len(earlier) and all(map(holds, later, earlier, strict=True))
    return later == earlier


def test_every_version_opens_with_all_that_it_held(old):
    assert holds(printed(dedup("history", "store", "--json")), json.loads(Path("expected/history.json").read_text()))
    for number in (1, 2, 3):
        manifest = json.loads(Path(f"store/versions/{number:08}.json").read_text())
        assert holds(json.loads(read_version("store", number).as_bytes()), manifest)
        opened = open_result("store", number)
        assert opened.entities["entity_id"].tolist() == [
            r["entity_id"] for r in rows(f"expected/{number}/entities.csv")
        ]
        assert len(opened.golden) == opened.summary["entities"] == len(entities(f"expected/{number}"))


def test_retired_ids_resolve(old):
    _, records = old
    first, last, result = entity_ids("expected/1"), entity_ids("expected/3"), open_result("store")
    assert first[records[50]] != first[records[51]]
    assert {result.resolve_id(first[records[number]]) for number in (50, 51)} == {last[records[50]]}
    assert result.resolve_id(first[records[60]]) is None


def test_pairs_are_explained_by_the_scores_that_they_had(old):
    _, records = old
    assert printed(dedup("explain", "store", records[50], records[51], "--json"))["same_entity"]
    assert not printed(dedup("explain", "store", records[1], records[201], "--json"))["same_entity"]
    result, pairs = open_result("store"), rows("expected/pairs.csv")
    for pair in (*pairs[:2], pairs[-1]):
        explained = result.explain((pair["left_source"], pair["left_id"]), (pair["right_source"], pair["right_id"]))
        assert explained.score == pytest.approx(float(pair["score"]), abs=1e-4)
    assert sum(map(len, result.pairs())) == len(pairs)


@pytest.mark.parametrize("old", ["people", "linked", "products"], indirect=True)
def test_records_are_looked_up(old):
    _, records = old
    printed(dedup("match", "queries.csv", "--against", "store", "--out", "found.csv", "--top", 1, "--direct", "--json"))
    found = {int(row["query_id"]): row["entity_id"] for row in rows("found.csv")}
    assert found == {number: entity_ids("expected/3")[records[number]] for number in (5, 70, 118)}


def test_a_rollback_gives_the_tables_of_that_version(old):
    finished = dedup("rollback", "store", 2)
    assert finished.returncode == 0, finished.stderr
    for table in ("entities", "golden", "duplicates", "changes"):
        assert holds(rows(f"store/{table}.csv"), rows(f"expected/2/{table}.csv"))
    assert not list(Path("store").glob("*.edited-*"))


@pytest.mark.parametrize("old", ["people", "products"], indirect=True)
def test_a_rollback_needs_no_input_to_part_a_pair_that_was_since_decided_different(old):
    _, records = old
    Path("records.csv").unlink()
    assert dedup("rollback", "store", 1).returncode == 0
    before, after = entity_ids("expected/1"), entity_ids("store")
    assert before.keys() == after.keys()
    assert before[records[1]] == before[records[201]] and after[records[1]] != after[records[201]]


def test_a_rerun_keeps_decisions_and_ids(old):
    arguments, records = old
    assert run_directly(*arguments, "--out", "store")["version"] == 4
    now = {number: entity_ids("store").get(record) for number, record in records.items()}
    assert now[50] == now[51] and now[2] == now[202]
    assert now[1] != now[201] and now[3] != now[204]
    before, after = entities("expected/3"), entities("store")
    unchanged = before.keys() & after.keys()
    assert len(unchanged) >= 0.9 * len(before)
    assert all(before[members] == after[members] for members in unchanged)
    first = entity_ids("expected/1")
    assert {open_result("store").resolve_id(first[records[number]]) for number in (50, 51)} == {now[50]}


@pytest.mark.parametrize("old", ["weighted"], indirect=True)
def test_keys_from_a_later_release_are_passed_over(old):
    path = Path("store/versions/00000003.json")
    manifest = json.loads(path.read_text())
    config, [source] = manifest["config"], manifest["sources"]
    parts = [manifest, manifest["pin"], source, *source["files"], config, config["weighted"]["columns"]["name"]]
    for part in [*parts, *manifest["summary"]["read"]["sources"], manifest["summary"]["identify"]["lineage"]]:
        part["later"] = 1
    path.write_text(json.dumps(manifest))
    assert len(printed(dedup("history", "store", "--json"))) == 3
    assert run_directly(*old[0], "--out", "store")["version"] == 4


def test_hashes_never_change():
    hashes = hash_text(pa.array(["a", "12345678", "Zoë Ångström, 東京"]))
    assert [f"{value:016x}" for value in (*hashes, *combine(hashes[:1], np.uint64(1)))] == [
        "c55b64c30325e8df",
        "9aa684486a014a85",
        "d69607f6365b5aca",
        "b63c8110251695e2",
    ]


def test_the_same_records_get_the_ids_that_they_always_got():
    frame = pd.DataFrame({"name": ["Orla Venn", "Tobin Quist"], "email": ["orla@example.org", "tq@example.net"]})
    assert dedupe(frame).entities[["record_id", "entity_id"]].to_numpy().tolist() == [
        ["r90d535448ba9f265", "eaf492123b6337505"],
        ["ra244016b1548dcb2", "ea25e3bbe5127fe7c"],
    ]
    assert dedupe(frame.assign(id=[1, 2]), id="id").entities["entity_id"].tolist() == [
        "e76c09b32d1139259",
        "e2786aad3dbff81ea",
    ]
