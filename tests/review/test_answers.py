"""What is accepted, what is refused, and what the page says of each decision."""

import pytest

from dedup_core.query.ask import question_table
from dedup_core.query.opened import OpenVersion
from dedup_core.store.decide import decide
from dedup_core.store.decision_log import Record
from tests.cli.command import dedup, error_of, run_directly
from tests.review.stores import (
    CAUTIOUS,
    CUSTOMERS,
    HEADER,
    PEOPLE,
    PLAIN,
    answer,
    buttons,
    entity_of,
    follow,
    press,
    publish,
    remove,
    reviewing,
    run,
    shown_pair,
    table,
    verdicts,
    words,
)

TWINS = HEADER + "".join(
    f"{letter}{number},{name},,\n"
    for letter, name in zip("xyz", ["Orla Venn", "Tobin Quist", "Mirel Sandu"], strict=True)
    for number in (1, 2)
)


def elsewhere(store, left, right, verdict):
    decide(store, [(Record("records", left), Record("records", right), verdict)])


@pytest.mark.parametrize("last", range(3))
def test_a_contradiction_across_entities_is_refused_and_links_the_decisions_in_its_way(tmp_path, last):
    store = run(tmp_path, settings=PLAIN, records=TWINS).store
    answers = [("x1", "y1", "same"), ("y2", "z1", "same"), ("x2", "z2", "different")]
    refused = answers.pop(last)
    with reviewing(store) as client:
        for given in answers:
            answer(client, *given)
        page = answer(client, *refused)
    assert "Nothing was saved: records:x2 and records:z2 cannot be different" in words(page.text)
    assert all(f"In the way: {left} and {right}" in words(page.text) for left, right, _ in answers)
    assert "cannot be different" in error_of(dedup("decide", store, *refused[:2], f"--{refused[2]}"), 2)
    assert len(verdicts(store)) == 2


def test_a_record_can_be_moved_by_removing_it_first(tmp_path):
    store = run(tmp_path, settings=PLAIN, records=TWINS).store
    with reviewing(store) as client:
        answer(client, "x1", "y1", "different")
        assert "Nothing was saved" in answer(client, "x2", "y1", "same").text
        remove(client, store, "x2")
        answer(client, "x2", "y1", "same")
        assert "Published version 2" in client.post("publish").text
    assert entity_of(store)["x1"] != entity_of(store)["x2"] == entity_of(store)["y2"]


def test_a_same_that_a_hard_rule_forbids_is_refused_even_through_other_records(tmp_path):
    rows = "1,Orla Venn,,1984\n2,Orla Venn,,\n3,Tobin Quist,,1971\n4,Mirel Sandu,,\n"
    store = run(tmp_path, settings=PLAIN | {"hard_rules": {"must_agree": ["born"]}}, records=HEADER + rows).store
    elsewhere(store, "4", "2", "same")
    for pair in ("13", "23", "34"):
        assert "two values of born, which must agree" in error_of(dedup("decide", store, *pair, "--same"), 2)


def test_a_same_is_refused_that_would_put_two_records_of_a_source_together(tmp_path):
    settings = PLAIN | {"hard_rules": {"one_per_source": True}}
    store = run(tmp_path, settings=settings, crm="id,name\n1,Orla Venn\n", shop="id,name\n1,Orla Venn\n2,Tobin\n").store
    assert "two records of shop" in error_of(dedup("decide", store, "crm:1", "shop:2", "--same"), 2)


def test_every_pair_that_is_suggested_or_asked_can_be_the_same(tmp_path):
    version = run(tmp_path, settings=CAUTIOUS | {"hard_rules": {"must_agree": ["city"]}}, records=CUSTOMERS)
    with reviewing(version.store) as client:
        for queue in ("", "teach"):
            page = client.get(queue)
            for _ in range(6):
                page = press(client, page, "Same")
                assert "Saved as same" in page.text
        publish(client)
        assert words(client.get("decisions").text).count(" published ") == 12
    cities = {row["record_id"]: row["city"].casefold() for row in table(version.store, "entities")}
    asked = question_table(OpenVersion(version), 200).to_pylist()
    assert asked
    assert all(len({cities[row["left_id"]], cities[row["right_id"]]} - {""}) < 2 for row in asked)


def test_the_queue_drops_the_pairs_that_answers_have_settled(tmp_path):
    store = run(tmp_path, settings=PLAIN, records="id,name\n1,Orla Venn\n2,Orla Vance\n3,Orla Vinney\n").store
    assert len(table(store, "review")) == 3
    with reviewing(store) as client:
        page = press(client, press(client, client.get(""), "Same"), "Different")
    assert "Every suggestion is settled" in page.text


def test_skipped_pairs_wait_until_they_are_asked_for_again(tmp_path):
    with reviewing(run(tmp_path, settings=PLAIN, records="id,name\n1,Orla Venn\n2,Orla Vance\n").store) as client:
        page = press(client, client.get(""), "Skip")
        assert "You skipped 1 suggestion" in page.text
        assert shown_pair(press(client, page, "Go through them again")) == ("1", "2")


def test_a_decision_that_has_not_taken_effect_says_why(tmp_path):
    settings = PLAIN | {"guards": {"allow_missing": True}}
    store = run(tmp_path, settings=settings, records=PEOPLE).store
    elsewhere(store, "3", "4", "same")
    elsewhere(store, "5", "6", "same")
    settings |= {"hard_rules": {"must_agree": ["born"]}}
    run(tmp_path, settings=settings, records=PEOPLE.replace(PEOPLE.splitlines(keepends=True)[6], ""))
    with reviewing(store) as client:
        page = client.get("decisions")
    assert "3 and 4 not in effect: They differ in born, which must agree" in words(page.text)
    assert "5 and 6 not in effect: records:6 was edited, or has left" in words(page.text)
    assert "records%3A6" not in page.text


def test_a_refused_undo_can_be_tried_again(client, store):
    answer(client, 3, 4, "different")
    answer(client, 3, 4, "forget")
    for record in "34":
        elsewhere(store, record, "6", "same")
    assert "Nothing was saved" in client.post("undo").text
    elsewhere(store, "3", "6", "forget")
    client.post("undo")
    assert verdicts(store)["3", "4"] == "different"


def test_undo_leaves_a_later_decision_of_someone_else(client, store):
    answer(client, 3, 4, "same")
    elsewhere(store, "3", "4", "different")
    assert "Nothing is left to undo" in client.post("undo").text
    assert verdicts(store) == {("3", "4"): "different"}


def test_undo_follows_its_records_when_they_are_renumbered(client, store, tmp_path):
    press(client, client.get("pair?left=3&right=4"), "Same")
    run(tmp_path, records=PEOPLE.replace("3,Tobin", "6,Tobin").replace("6,ليلى", "3,ليلى"))
    assert shown_pair(client.post("undo")) == ("4", "6")
    assert "No decisions stand" in client.get("decisions").text


def test_undoing_a_withdrawal_restores_which_record_was_removed(tmp_path):
    store = run(tmp_path, settings=PLAIN, records=TWINS).store
    before = entity_of(store)
    with reviewing(store) as client:
        for record in ("x1", "y2", "z1"):
            remove(client, store, record)
            press(client, client.get("decisions"), "Withdraw")
            client.post("undo")
        client.post("publish")
    assert [record for record in sorted(before) if entity_of(store)[record] != before[record]] == ["x1", "y2", "z1"]


def test_imported_labels_are_withdrawn_one_at_a_time(tmp_path):
    (tmp_path / "records.csv").write_text(PEOPLE, encoding="utf-8")
    (tmp_path / "labels.csv").write_text("left_id,right_id,match\n3,4,no\n5,6,no\n")
    store = str(tmp_path / "store")
    run_directly(tmp_path / "records.csv", "--out", store, "--id", "id", "--labels", tmp_path / "labels.csv")
    with reviewing(store) as client:
        press(client, client.get("decisions"), "Withdraw")
    assert len(verdicts(store)) == 1


@pytest.mark.parametrize(("size", "leaving"), [(2, ["0"]), (7, ["3"]), (5, ["1", "2"])])
def test_only_the_removed_records_are_said_to_leave_and_count_as_one_decision(tmp_path, size, leaving):
    store = run(tmp_path, settings=PLAIN, records="id,name\n" + "".join(f"{n},Orla Venn\n" for n in range(size))).store
    with reviewing(store) as client:
        remove(client, store, *leaving)
        page = words(client.get(f"entity/{entity_of(store)['0']}").text)
    assert "Publish 1 decision " in page
    assert page.count("Leaves on publishing") == len(leaving)
    assert all(f" {record} 1 Leaves" in page for record in leaving)


@pytest.mark.parametrize("odd", "123")
def test_one_cut_parts_an_odd_record_from_two_identical_ones(tmp_path, odd):
    rows = "".join(f"{n},Orla Venn,{'Leeds' if n == odd else 'York'}\n" for n in "123")
    with reviewing(run(tmp_path, settings=PLAIN, records="id,name,city\n" + rows).store) as client:
        cuts = buttons(follow(client, client.get("search?q=orla"), "3 records"), "Undo this merge")
    assert any(cut.endswith(f"&record=records%3A{odd}") and cut.count("record=") == 1 for cut in cuts)
