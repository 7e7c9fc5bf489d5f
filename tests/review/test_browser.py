"""The review page as a reviewer uses it: `dedup review`, and Chromium."""

import os
import shutil
from collections import Counter

import pytest
from playwright.sync_api import expect, sync_playwright

from dedup_core.store.decision_log import read_log
from dedup_core.store.versions import read_version
from tests.cli.command import spawn
from tests.review.stores import CUSTOMERS, entity_of, run, table

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
CAUTIOUS = {"thresholds": {"merge": 0.9999, "review": 0.01}}  # Leaves suggestions, however good the model is.

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="chromium is not on PATH")


@pytest.fixture
def store(tmp_path):
    return run(tmp_path, settings=CAUTIOUS, records=CUSTOMERS).store


@pytest.fixture
def page(store):
    assert CHROMIUM, "CI must install chromium"
    with spawn("review", store) as server, sync_playwright() as playwright:
        try:
            link = server.stdout.readline().split()[-1]
            page, strays = playwright.chromium.launch(executable_path=CHROMIUM).new_page(), []
            page.set_default_timeout(120_000)
            page.on("pageerror", lambda error: strays.append(error))
            page.on("request", lambda request: request.url.startswith(link) or strays.append(request.url))
            page.goto(link)
            yield page
            assert not strays
        finally:
            server.terminate()


def key(page, letter):
    with page.expect_navigation():
        page.keyboard.press(letter)


def click(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()


def pair(page):
    return tuple(page.locator("thead .name").all_inner_texts())


def golden_groups(store):
    return {row["entity_id"]: set(row["merged_from"].split("; ")) for row in table(store, "golden")}


def test_decisions_reach_the_tables_and_undoing_them_brings_the_entities_and_ids_back(page, store, tmp_path):
    original, original_golden = entity_of(store), table(store, "golden")
    accepted = pair(page)
    key(page, "s")
    while {original[record] for record in pair(page)} & {original[record] for record in accepted}:
        key(page, "k")
    rejected = pair(page)
    key(page, "d")

    touched = {original[record] for record in accepted + rejected}
    merged = next(entity for entity, size in Counter(original.values()).items() if size == 2 and entity not in touched)
    parted = tuple(golden_groups(store)[merged])
    page.keyboard.press("/")
    page.keyboard.type(parted[0])
    key(page, "Enter")
    page.get_by_role("link", name="2 records").click()
    click(page, "Undo this merge")
    click(page, "Publish 3 decisions")
    expect(page.get_by_role("status")).to_contain_text("Published version 2")

    entities, golden = entity_of(store), golden_groups(store)
    assert set(accepted) <= golden[entities[accepted[0]]]
    assert entities[accepted[0]] == entities[accepted[1]]
    for left, right in (rejected, parted):
        assert entities[left] != entities[right]
        assert left in golden[entities[left]] - golden[entities[right]]
    suggested = {frozenset((row["left_id"], row["right_id"])) for row in table(store, "review")}
    assert not suggested & set(map(frozenset, (accepted, rejected, parted)))

    for _ in range(3):
        key(page, "u")
    assert run(tmp_path, settings=CAUTIOUS, records=CUSTOMERS).number == 3
    assert entity_of(store) == original
    assert table(store, "golden") == original_golden


def test_skip_saves_nothing_undo_returns_to_the_pair_and_teaching_retrains(page, store):
    skipped = pair(page)
    key(page, "k")
    answered = pair(page)
    assert answered != skipped
    assert not read_log(store).entries
    key(page, "d")
    assert pair(page) != answered
    key(page, "u")
    assert pair(page) == answered

    model = read_version(store).artifact("learn")
    with page.expect_navigation():
        page.get_by_role("link", name="Teach").click()
    asked = pair(page)
    key(page, "d")
    assert [{record.id for record in decided} for decided in read_log(store).pairs("different")] == [set(asked)]
    click(page, "Retrain and publish")
    assert read_version(store).artifact("learn") != model
