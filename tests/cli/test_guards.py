"""With no option, a bad night is held, and a deliberate change is not."""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.cli.command import dedup, error_of, printed
from tests.cli.nights import PEOPLE, decide, entities, merged_pair, night, published

CUT = PEOPLE[:300]
GARBLED = PEOPLE.assign(**{name: np.roll(PEOPLE[name], 7 * len(name)) for name in ("first_name", "dob", "email")})


def write_labels(table, pair, match):
    Path("labels.csv").write_text("left_id,right_id,match\n{},{},{}\n".format(*table["record_id"][pair], match))


@pytest.mark.parametrize(
    ("spoiled", "reason"),
    [
        (CUT, "lost 100 of its 400 records"),
        (PEOPLE.assign(dob="", email=""), "values in 'dob', 'email'"),
        (PEOPLE.assign(phone="NULL"), "values in 'phone'"),
        (PEOPLE.drop(columns="dob"), "values in 'dob'"),
        (GARBLED, "edited records explain"),
        (PEOPLE.assign(id=np.roll(PEOPLE["id"], 1)), "the id column 'id' now name other records"),
    ],
)
def test_a_spoiled_export_is_held_with_its_reason_and_the_next_good_one_changes_nothing(spoiled, reason):
    first = published(PEOPLE)
    assert reason in error_of(night(spoiled), 1)
    assert entities().equals(first)
    assert reason in printed(dedup("history", "store", "--json"))[-1]["held_for"][0]
    assert not printed(night(PEOPLE))["new_version"]


def test_the_ids_of_an_approved_loss_return_with_their_records():
    first = published(PEOPLE)
    error_of(night(CUT), 1)
    assert dedup("approve", "store").returncode == 0
    assert len(entities()) == len(CUT)
    assert published(PEOPLE)["entity_id"].equals(first["entity_id"])


def test_a_dry_run_says_what_the_guards_would():
    published(PEOPLE)
    finished = night(CUT, "--dry-run")
    assert finished.returncode == 1 and "lost 100" in json.loads(finished.stdout)["held_for"][0]
    assert len(printed(dedup("history", "store", "--json"))) == 1
    assert printed(night(PEOPLE[:390], "--dry-run"))["held_for"] == []


def test_the_limit_on_changes_counts_deletions():
    published(PEOPLE)
    assert "merge, split or go" in error_of(night(PEOPLE[:370], "--max-changed", "0.02"), 1)


def test_deliberate_changes_and_small_tables_are_not_held():
    published(PEOPLE)
    assert printed(night(GARBLED, "--retrain"))["changes"]["split"] > 50
    assert printed(night(PEOPLE, "--threshold", "0.6"))["new_version"]
    assert printed(night(PEOPLE[:80], "--threshold", "0.6", "--allow-missing"))["new_version"]
    assert printed(night(PEOPLE[:50].assign(email="")))["new_version"]


def test_a_run_that_forgets_its_config_is_held_but_one_with_an_edited_config_is_not():
    Path("dedup.toml").write_text('ignore = ["city"]\n[hard_rules]\nmust_agree = ["dob"]\n')
    published(PEOPLE, "--config", "dedup.toml")
    assert "drops the settings hard_rules.must_agree, ignore" in error_of(night(PEOPLE), 1)
    Path("dedup.toml").write_text('ignore = ["city"]\n')
    assert printed(night(PEOPLE, "--config", "dedup.toml"))["new_version"]


def test_a_forgotten_option_that_changes_many_entities_is_held_and_named():
    published(PEOPLE, "--index-only")
    assert "the settings index_only dropped" in error_of(night(PEOPLE), 1)


def test_the_labels_of_a_held_run_wait_with_it():
    first = published(PEOPLE)
    write_labels(first, pair := merged_pair(first), "no")
    held = ("--labels", "labels.csv", "--max-changed", "0")
    error_of(night(PEOPLE, *held), 1)
    assert published(PEOPLE)["entity_id"][pair].nunique() == 1
    assert dedup("approve", "store").returncode == 0
    assert entities()["entity_id"][pair].nunique() == 2
    assert not printed(night(PEOPLE))["new_version"]


def test_neither_a_rollback_nor_an_approval_publishes_a_pair_since_decided_different():
    first = published(PEOPLE)
    error_of(night(CUT), 1)
    decide(first, pair := merged_pair(first[:300]), "--different")
    assert "decided different" in error_of(dedup("approve", "store"), 2)
    published(PEOPLE[:390])
    assert "decided different" in dedup("rollback", "store", 1).stdout
    restored = entities()
    assert restored["entity_id"][pair].nunique() == 2
    others = first["entity_id"] != first["entity_id"][pair[0]]
    assert restored["entity_id"][others].equals(first["entity_id"][others])
    assert [entry["restores"] for entry in printed(dedup("history", "store", "--json"))] == [None, None, 1]
