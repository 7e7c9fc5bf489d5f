"""A delta version costs what it changes, and is a version like any other to whoever comes next."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from dedup_app.review.publishing import plan
from dedup_app.review.session import ReviewSession
from dedup_core import Result, dedupe, link, open_index, open_result, update
from dedup_core.publish import tables
from dedup_core.stages.delta import limits
from dedup_core.stages.delta.fill import filled_in
from dedup_core.storage.artifacts import Artifact
from dedup_core.store.versions import read_version
from tests.cli.command import EXAMPLE, dedup, error_of, printed, run_directly
from tests.review.stores import publish, reviewing
from tests.updates.tables import ALBUMS, assert_alike, groups, pairs_of, resolving_whole, stranger

CUSTOMERS = pd.read_csv(EXAMPLE, dtype=str, keep_default_na=False)
GONE = CUSTOMERS["id"][0]

pytestmark = pytest.mark.usefixtures("deltas")


@pytest.fixture
def chain(store):
    """Version 2 adds a person twice, and version 3 adds another and deletes a record. Both are deltas."""
    update(store, pd.DataFrame([stranger(1), stranger(1, id="again", phone="")]), export=False)
    assert update(store, pd.DataFrame([stranger(2)]), delete=[GONE], export=False).version.base == 1
    return store


def compact(store):
    with resolving_whole():
        return update(store)


def exported(store):
    return pd.read_csv(f"{store}/entities.csv", dtype=str).set_index("record_id")["entity_id"]


def test_only_the_records_that_changes_reach_are_resolved(store):
    CUSTOMERS[5:6].assign(id="twin").to_csv("new.csv", index=False)
    arguments = ("update", "new.csv", "--out", store, "--no-export", "--direct", "--json")
    summary = printed(dedup(*arguments))
    assert (summary["base"], summary["records"], summary["files_behind"]) == (1, 1001, True)
    assert summary["applied"]["added"] == 1
    assert read_version(store).artifact("delta:rows").facts["rows"] < 30
    assert open_result(store).moves["entity_after"].tolist() == [exported(store).iloc[5]]
    assert not printed(dedup(*arguments))["new_version"]
    assert [entry["records"] for entry in printed(dedup("history", store, "--json"))] == [1000, 1001]
    assert read_version(store).base == 1


def test_export_writes_the_version_that_was_published(chain):
    moves = open_result(chain).moves
    assert dedup("export", chain).returncode == 0
    assert (read_version(chain).number, read_version(chain).base) == (3, 1)
    assert list(exported(chain).index) == [*CUSTOMERS["id"][1:], "new1", "again", "new2"]
    assert pd.read_csv(f"{chain}/moves.csv")["record_id"].tolist() == moves["record_id"].tolist() == ["new2", GONE]
    assert exported(chain)["new2"] == moves["entity_after"][0]
    assert update(chain).version.number == 3


@pytest.mark.parametrize(
    "read",
    [
        lambda store: printed(dedup("explain", store, "new1", "again", "--json"))["same_entity"],
        lambda store: "1,002" in open_result(store).report(),
        lambda store: len(open_result(store).questions(5)) == 5 < len(open_result(store).spot_check()),
        lambda store: len(pd.concat(open_result(store).pairs(all=True))) > len(pd.concat(open_result(store).pairs())),
        lambda store: dedup("decide", store, "new1", "new2", "--same").returncode == 0,
        lambda store: (
            ReviewSession(store).opened.rows.count == plan(store, retrain=False).version.facts("read")["rows"]
        ),
    ],
)
def test_readers_take_it_as_it_is(chain, read):
    assert read(chain)
    assert read_version(chain).base == 1


def test_lookups_read_a_delta_as_it_is_and_answer_as_if_it_were_compacted(chain):
    retired = open_result(chain).moves["entity_after"][0]
    assert dedup("decide", shutil.copytree(chain, "decided"), "new1", "new2", "--same").returncode == 0
    shutil.copytree("decided/decisions", f"{chain}/decisions")
    changed = update(chain, CUSTOMERS[1:30].assign(phone="", city="Rux"), delete=CUSTOMERS["id"][30:40], export=False)
    filled = shutil.copytree(chain, "filled")
    compact(filled)
    assert dedup("export", filled).returncode == 0
    queries = pd.concat([CUSTOMERS[:80], pd.DataFrame([stranger(1), stranger(2)])], ignore_index=True)
    queries.to_csv("queries.csv", index=False)
    answers = []
    for store in (chain, filled):
        printed(dedup("match", "queries.csv", "--against", store, "--out", "found.csv", "--direct", "--json"))
        index, asked = open_index(store), [retired, *changed.moves["entity_before"].dropna(), *exported(filled)[:45]]
        found = [own and (own.entity_id, sorted(own.records), own.golden) for own in map(index.entity, asked)]
        added = [index.add(record | {"id": f"x{at}"}) for at, record in enumerate(queries[25:45].to_dict("records"))]
        answers.append((pd.read_csv("found.csv")[["query_id", "entity_id", "score"]].to_csv(), found, added))
    assert answers[0] == answers[1]
    assert None in answers[0][1]
    assert read_version(chain).base == 1


def test_an_index_follows_a_delta_that_is_compacted(chain):
    index = open_index(chain, follow=True)
    compact(chain)
    assert index.entity(index.lookup(stranger(2))[0].entity_id).golden["id"] == "new2"
    assert not index.version.base


def test_an_earlier_delta_can_be_read_and_restored_after_runs_and_pruning(chain):
    entity = open_result(chain, 2).moves["entity_after"][0]
    assert run_directly(EXAMPLE, "--out", chain)["version"] == 4
    assert set(open_result(chain).moves["record_id"]) >= {"new1", "again", "new2", GONE}
    assert dedup("prune", chain).returncode == 0
    assert len(open_result(chain, 2).entities) == 1002
    assert dedup("rollback", chain, 2).returncode == 0
    assert exported(chain)[["new1", "again"]].tolist() == [entity] * 2
    assert update(chain, delete=["again"], export=False).version.base == 5


def test_an_earlier_working_set_is_kept_as_a_patch_on_the_next(store):
    first = update(store, CUSTOMERS[:190].assign(city=CUSTOMERS["city"] + "."), export=False).version
    expected = open_result(shutil.copytree(store, "copy")).entities
    second = update(store, pd.DataFrame([stranger(1)]), export=False).version
    assert first.artifact("delta:rows").manifest["base"]["name"] == second.artifacts["delta:rows"]
    compact(store)
    update(store, pd.DataFrame([stranger(2)]))
    pd.testing.assert_frame_equal(open_result(store, 2).entities, expected)


def test_pruning_keeps_the_base_and_erasing_leaves_nothing(chain):
    assert dedup("prune", chain, "--keep", 1).returncode == 0
    update(chain, delete=["new2"], export=False)
    assert dedup("erase", chain, "new2").returncode == 0
    content = b"".join(path.read_bytes() for path in Path(chain).rglob("*") if path.is_file())
    assert [stranger(n)["last_name"].encode() in content for n in (1, 2)] == [True, False]
    # The model that the erasure learned has yet to decide on the whole table.
    assert [update(chain, delete=[one], export=False).version.base for one in ("new1", "again")] == [None, 6]


def test_a_damaged_delta_is_named_and_can_be_rolled_back(chain):
    shutil.rmtree(read_version(chain).artifact("delta:rows").url)
    assert "damaged" in error_of(dedup("export", chain), 1)
    assert "damaged" in error_of(dedup("update", "--out", chain, "--no-export", "--direct"), 2)
    assert dedup("rollback", chain, 2).returncode == 0
    assert len(exported(chain)) == 1002


def test_added_records_keep_their_ids_and_stay_unlisted(store):
    added = [open_index(store).add(record).entity_id for record in (stranger(1), dict(CUSTOMERS.iloc[3]) | {"id": "x"})]
    delta = update(store, export=False)
    assert (delta.version.base, delta.moves["entity_after"].tolist()) == (1, added)
    assert run_directly(EXAMPLE, "--out", store)["records"] == 1002


def test_a_change_too_large_for_a_delta_meets_the_guards_and_the_check_for_drift(chain):
    CUSTOMERS[["id"]][:250].to_csv("gone.csv", index=False)
    assert "held back" in error_of(
        dedup("update", "--delete", "gone.csv", "--out", chain, "--no-export", "--direct"), 1
    )
    front_desk = pd.DataFrame([stranger(1000 + number, phone="555-010-9999") for number in range(40)])
    front_desk.to_csv("new.csv", index=False)
    summary = printed(dedup("update", "new.csv", "--out", chain, "--direct", "--json"))
    assert (summary["whole_because"], summary["learned_again"]) == ("the records have drifted", True)


def test_deltas_are_compacted_unasked(chain, monkeypatch):
    monkeypatch.setattr(limits, "MOST_TAKEN", 0)
    pd.DataFrame([stranger(3)]).to_csv("new.csv", index=False)
    said = " ".join(dedup("update", "new.csv", "--out", chain, "--direct").stdout.split())
    assert "compacted into this one" in said
    assert (read_version(chain, 3).base, read_version(chain).base, len(exported(chain))) == (1, None, 1003)


@pytest.mark.parametrize("stage", ["tabulate", "learn", "score"])
def test_what_is_damaged_under_a_delta_is_made_again(chain, stage):
    expected = groups(open_result(chain))
    shutil.rmtree(read_version(chain, 1).artifact(stage).url)
    assert groups(update(chain)) == expected
    assert len(exported(chain)) == 1002


def test_filling_in_keeps_the_published_entities_where_the_whole_table_would_differ(chain, monkeypatch):
    expected, agreeing = groups(open_result(chain)), filled_in(read_version(chain))
    monkeypatch.setattr("dedup_core.stages.delta.fill.agree", lambda *_: False)
    filled = Result(filled_in(read_version(chain)))
    assert groups(filled) == expected
    assert filled.explain("new1", "again").same_entity
    assert filled.version.artifact("cluster").name != agreeing.artifact("cluster").name


def test_a_value_that_always_matches_is_found_in_the_base(tmp_path):
    before = dedupe(CUSTOMERS[:200], config={"hard_rules": {"always_match": ["email"]}}, store=tmp_path)
    known = before.entities[before.entities["email"] != ""].iloc[0]
    after = update(tmp_path, pd.DataFrame([stranger(1, email=known["email"])]))
    assert (after.version.base, after.moves["entity_after"].tolist()) == (1, [known["entity_id"]])


def test_nearest_neighbours_have_the_table_resolved_whole_and_the_summary_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("dedup_core.blocking.learned_rules._EVERY_PAIR_UP_TO", 0)
    assert run_directly(ALBUMS, "--out", tmp_path / "store")["neighbours"]
    pd.read_csv(ALBUMS)[:1].assign(id="new").to_csv(tmp_path / "new.csv", index=False)
    said = " ".join(dedup("update", tmp_path / "new.csv", "--out", tmp_path / "store", "--direct").stdout.split())
    assert "the whole table was resolved, as any record may be among another's nearest neighbours" in said


def test_a_run_on_an_input_that_differs_little_gives_the_files_of_a_whole_one(store):
    """New and edited records may be anywhere in it, and updates may come between."""
    frame, whole = CUSTOMERS, shutil.copytree(store, "whole")

    def both(*arguments):
        with resolving_whole():
            printed(dedup(*arguments, "--out", whole, "--direct", "--json"))
        summary = printed(dedup(*arguments, "--out", store, "--direct", "--json"))
        for name in ("entities.csv", "duplicates.csv", "golden.csv", "review.csv"):
            assert Path(store, name).read_bytes() == Path(whole, name).read_bytes()
        return summary

    for night in range(2):
        new, edited = frame[50:53].assign(id=[f"{night}{n}" for n in "abc"]), frame[10:12].assign(phone=f"55{night}")
        frame = pd.concat([new[:1], frame[2:10], frame[12:400], edited, new[1:2], frame[400:], new[2:]])
        frame.to_csv("night.csv", index=False)
        summary = both("run", "night.csv")
        assert (summary["base"], *map(summary["applied"].get, ("added", "changed", "deleted"))) == (1, 3, 2, 2)
    assert sum(map(len, tables.parts(Artifact(summary["tables"]["artifact"]), "entities"))) == len(frame)
    assert not run_directly("night.csv", "--out", store)["new_version"]
    pd.concat([frame[398:403].assign(city="Rux"), frame[:1].assign(id="last")]).to_csv("new.csv", index=False)
    assert both("update", "new.csv")["base"] == 1
    frame[::-1].to_csv("night.csv", index=False)
    assert both("run", "night.csv")["whole_because"] == "records that have not changed are in another order"


def test_a_decision_of_the_base_can_be_withdrawn(store):
    pair, before = CUSTOMERS["id"][[0, 700]].tolist(), groups(open_result(store)).keys()
    assert dedup("decide", store, *pair, "--same").returncode == 0
    assert groups(update(store)).keys() != before
    compact(store)
    assert dedup("decide", store, *pair, "--forget").returncode == 0
    assert (groups(result := update(store)).keys(), result.version.base) == (before, 3)


def test_the_review_page_publishes_a_delta_and_goes_on_with_it(chain):
    assert dedup("decide", chain, "new1", "new2", "--same").returncode == 0
    with reviewing(chain) as client:
        assert "Published version 4" in publish(client).text
        for page in ("", f"entity/{exported(chain)['new2']}", "report", "teach", "check", "search?q=new2"):
            assert client.get(page).status_code == 200
    assert (read_version(chain).base, exported(chain)["new2"]) == (1, exported(chain)["again"])


def test_write_back_writes_the_moves_of_a_delta(store):
    Path("dedup.toml").write_text('write_back = { column = "who", tables = true }')
    arguments = ("sqlite:///crm.db#people", "--out", "crm", "--config", "dedup.toml", "--format", "csv")
    with closing(sqlite3.connect("crm.db", autocommit=True)) as database:
        CUSTOMERS.to_sql("people", database, index=False)
        for _ in range(2):  # The second run reads the column that the first wrote.
            run_directly(*arguments)
        CUSTOMERS[5:6].assign(id="twin").to_sql("people", database, index=False, if_exists="append")
        summary = run_directly(*arguments)
        assert (summary["base"], summary["written_back"][0].split()[0]) == (2, "1")
        for query in ("SELECT id, who FROM people", "SELECT record_id, entity_id FROM dedup_entities"):
            assert dict(database.execute(query)) == exported("crm").to_dict()


def test_a_working_set_may_be_left_empty(store):
    alone = open_result(store).golden.query("record_count == 1")["merged_from"]
    loner = min(set(alone) - set(pairs_of(open_result(store))[["left_id", "right_id"]].stack()))
    with resolving_whole():
        whole = update(shutil.copytree(store, "whole"), delete=[loner])
    delta = update(store, delete=[loner])
    assert delta.version.artifact("delta:rows").facts["rows"] == 0
    assert_alike(delta, whole)


def test_frames_without_ids_take_the_same_path_and_keep_their_index(tmp_path):
    frame = CUSTOMERS[:300].drop(columns="id")
    dedupe(frame, store=tmp_path)
    open_index(tmp_path).add({name: value for name, value in stranger(1).items() if name != "id"})
    frame = pd.concat([frame[:100], frame[7:8].assign(phone="1").set_axis([999]), frame[102:]])
    result = dedupe(frame, store=tmp_path)
    assert (result.version.base, result.summary["records"]) == (1, 300)
    pd.testing.assert_frame_equal(result.entities[frame.columns], frame)
    assert result.entities["entity_id"][7] == result.entities["entity_id"][999]
    assert dedupe(pd.concat([frame, frame[:1]]), store=tmp_path).summary["records"] == 301


def test_a_frame_that_only_lists_the_records_in_another_order_gets_its_own_rows_back(tmp_path):
    dedupe(CUSTOMERS[:300], store=tmp_path)
    update(tmp_path, new := pd.DataFrame([stranger(1)], index=[999]))
    frame = pd.concat([CUSTOMERS[:100], new, CUSTOMERS[100:300]])
    result = dedupe(frame, store=tmp_path)
    pd.testing.assert_series_equal(result.entities["record_id"], frame["id"], check_names=False)
    assert (result.version.base, len(result.moves)) == (1, 0)
    assert dedupe(frame, store=tmp_path).version.number == result.version.number


def test_golden_rules_that_go_by_input_order_follow_the_whole_table(tmp_path):
    settings = {"config": {"output": {"golden": {"note": "first"}}}, "store": tmp_path}
    frame = CUSTOMERS[:300].assign(note="old")
    dedupe(frame, **settings)
    result = dedupe(pd.concat([frame[5:6].assign(id="twin", note="new"), frame]), **settings)
    entity = result.entities["entity_id"].iloc[0]
    assert (result.version.base, result.golden.set_index("entity_id")["note"][entity]) == (1, "new")
    assert open_index(tmp_path).entity(entity).golden["note"] == "new"


def test_each_source_may_change_by_a_share_of_its_own_size(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MOST_CHANGED", 0.04)
    link(CUSTOMERS[:400], CUSTOMERS[400:450], store=tmp_path)
    assert update(tmp_path, {"left": pd.DataFrame(map(stranger, range(5)))}).version.base == 1
    assert not update(tmp_path, delete=[("right", one) for one in CUSTOMERS["id"][400:403]]).version.base


def test_a_delta_does_not_write_back_to_tables_of_two_databases(store):
    Path("dedup.toml").write_text('write_back = { column = "who" }')
    with closing(sqlite3.connect("crm.db", autocommit=True)) as database:
        CUSTOMERS[:100].to_sql("ours", database, index=False)
        CUSTOMERS[100:200].to_sql("theirs", database, index=False)
    arguments = ("ours=sqlite:///crm.db#ours", "--out", "crm", "--config", "dedup.toml", "--format", "csv")
    for _ in range(2):  # The second run reads the ids that the first wrote.
        run_directly("theirs=sqlite:///crm.db#theirs", *arguments)
    with closing(sqlite3.connect(shutil.copy("crm.db", "other.db"), autocommit=True)) as database:
        database.execute("DELETE FROM theirs WHERE rowid = 1")
    assert "exactly one database" in error_of(
        dedup("run", "theirs=sqlite:///other.db#theirs", *arguments, "--direct"), 2
    )


def test_a_link_gives_its_frames_back_without_a_record_that_was_added_to_the_first(tmp_path):
    frames = CUSTOMERS[:100], CUSTOMERS[100:200]
    link(*frames, store=tmp_path)
    open_index(tmp_path).add(stranger(1), source="left")
    result = link(*frames, store=tmp_path)
    assert result.summary["records"] == 201
    pd.testing.assert_series_equal(result.entities["record_id"], CUSTOMERS["id"][:200], check_names=False)
