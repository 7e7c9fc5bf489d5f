"""A delta version costs what it changes, and is a version like any other to whoever comes next."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from dedup_app.review.publishing import plan
from dedup_app.review.session import ReviewSession
from dedup_core import dedupe, open_index, open_result, update
from dedup_core.store.versions import read_version
from tests.cli.command import EXAMPLE, dedup, error_of, printed, run_directly
from tests.updates.tables import groups, stranger

CUSTOMERS = pd.read_csv(EXAMPLE, dtype=str, keep_default_na=False)
GONE = CUSTOMERS["id"][0]

pytestmark = pytest.mark.usefixtures("deltas")


@pytest.fixture
def chain(store):
    """Version 2 adds a person twice, and version 3 adds another and deletes a record. Both are deltas."""
    update(store, pd.DataFrame([stranger(1), stranger(1, id="again", phone="")]), export=False)
    assert update(store, pd.DataFrame([stranger(2)]), delete=[GONE], export=False).version.base == 1
    return store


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
    assert (read_version(chain).number, read_version(chain).base) == (3, None)
    assert list(exported(chain).index) == [*CUSTOMERS["id"][1:], "new1", "again", "new2"]
    assert pd.read_csv(f"{chain}/moves.csv")["record_id"].tolist() == moves["record_id"].tolist() == ["new2", GONE]
    assert exported(chain)["new2"] == moves["entity_after"][0]
    assert update(chain).version.number == 3


@pytest.mark.parametrize(
    "read",
    [
        lambda store: printed(dedup("explain", store, "new1", "again", "--json"))["same_entity"],
        lambda store: dedup("decide", store, "new1", "new2", "--same").returncode == 0,
        lambda store: (
            ReviewSession(store).opened.rows.count == plan(store, retrain=False).version.facts("read")["rows"]
        ),
    ],
)
def test_readers_fill_it_in(chain, read):
    assert read(chain)


def test_lookups_read_a_delta_as_it_is_and_answer_as_if_it_were_filled_in(chain):
    retired = open_result(chain).moves["entity_after"][0]
    assert dedup("decide", shutil.copytree(chain, "decided"), "new1", "new2", "--same").returncode == 0
    shutil.copytree("decided/decisions", f"{chain}/decisions")
    changed = update(chain, CUSTOMERS[1:30].assign(phone="", city="Rux"), delete=CUSTOMERS["id"][30:40], export=False)
    filled = shutil.copytree(chain, "filled")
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


def test_an_index_follows_a_delta_that_is_filled_in(chain):
    index = open_index(chain, follow=True)
    assert not update(chain).version.base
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
    first = update(store, CUSTOMERS[:190].assign(phone=""), export=False).version
    expected = open_result(shutil.copytree(store, "copy")).entities
    second = update(store, pd.DataFrame([stranger(1)]), export=False).version
    assert first.artifact("delta:rows").manifest["base"]["name"] == second.artifacts["delta:rows"]
    assert update(store).version.base is None
    update(store, pd.DataFrame([stranger(2)]))
    pd.testing.assert_frame_equal(open_result(store, 2).entities, expected)


def test_pruning_keeps_the_base_and_erasing_leaves_nothing(chain):
    assert dedup("prune", chain, "--keep", 1).returncode == 0
    update(chain, delete=["new2"], export=False)
    assert dedup("erase", chain, "new2").returncode == 0
    content = b"".join(path.read_bytes() for path in Path(chain).rglob("*") if path.is_file())
    assert [stranger(n)["last_name"].encode() in content for n in (1, 2)] == [True, False]


def test_a_damaged_delta_is_named_and_can_be_rolled_back(chain):
    shutil.rmtree(read_version(chain).artifact("delta:rows").url)
    assert "version 3 was pruned or is damaged" in error_of(dedup("export", chain), 2)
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
    model = read_version(chain).artifact("learn")
    for batch in range(1, 3):
        update(chain, pd.DataFrame(map(stranger, range(1000 * batch, 1000 * batch + 160))), export=False)
    assert open_result(chain).entities is not None
    assert read_version(chain).artifact("learn") == model
    assert update(chain, pd.DataFrame([stranger(9)]), export=False).version.artifact("learn") != model


def test_filling_in_keeps_the_published_entities_where_the_whole_table_would_differ(chain, monkeypatch):
    expected = groups(open_result(shutil.copytree(chain, "copy")))
    monkeypatch.setattr("dedup_core.stages.delta.fill.agree", lambda *_: False)
    filled = open_result(chain)
    assert groups(filled) == expected
    assert filled.explain("new1", "again").same_entity
    assert read_version(chain).artifact("cluster").name != read_version("copy").artifact("cluster").name


def test_a_rule_that_reaches_across_the_table_has_it_resolved_whole(tmp_path):
    dedupe(CUSTOMERS[:200], config={"hard_rules": {"always_match": ["email"]}}, store=tmp_path)
    after = update(
        tmp_path, pd.DataFrame([stranger(1, email=CUSTOMERS["email"][CUSTOMERS["email"] != ""].iloc[0])]), export=False
    )
    assert (after.version.base, after.summary["entities"]) == (None, open_result(tmp_path, 1).summary["entities"])


def test_a_run_on_an_input_that_differs_little_takes_the_same_path(store):
    frame, whole = CUSTOMERS, shutil.copytree(store, "whole")
    for night in range(2):
        frame = pd.concat([frame[2:], frame[50:53].assign(id=[f"{night}{n}" for n in "abc"])], ignore_index=True)
        frame.loc[[10, 996], "phone"] = f"555-000-000{night}"
        frame.to_csv("night.csv", index=False)
        summary = run_directly("night.csv", "--out", store, "--no-export")
        assert (summary["base"], *map(summary["applied"].get, ("added", "changed", "deleted"))) == (1, 3, 2, 2)
        run_directly("night.csv", "--out", whole)
    assert not run_directly("night.csv", "--out", store, "--no-export")["new_version"]
    assert dedup("export", store).returncode == 0
    for name in ("entities.csv", "golden.csv", "review.csv"):
        assert Path(store, name).read_bytes() == Path(whole, name).read_bytes()
    frame[::-1].to_csv("night.csv", index=False)
    assert run_directly("night.csv", "--out", store, "--no-export")["base"] is None
    assert open_result(store).entities["record_id"].tolist() == frame["id"][::-1].tolist()
