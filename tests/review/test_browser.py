"""The review page as a reviewer uses it: `dedup review`, and Chromium."""

import os
import shutil
from collections import Counter
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from dedup_app.review.server import listening
from dedup_core.store.decision_log import read_log
from dedup_core.store.versions import read_version
from tests.cli.command import run_directly, spawn
from tests.review.stores import CAUTIOUS, CUSTOMERS, HEADER, PLAIN, entity_of, run, table, verdicts
from tests.s3 import s3, s3_endpoint  # noqa: F401

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="chromium is not on PATH")


@pytest.fixture
def store(tmp_path):
    return run(tmp_path, settings=CAUTIOUS, records=CUSTOMERS).store


@pytest.fixture(scope="module")
def browser():
    assert CHROMIUM, "CI must install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@contextmanager
def visiting(browser, link):
    with browser.new_context(base_url=link) as context:
        page, strays = context.new_page(), []
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: strays.append(error))
        page.on("request", lambda request: request.url.startswith(link) or strays.append(request.url))
        page.goto(link)
        yield page
        assert not strays


@pytest.fixture
def page(browser, store):
    with listening(store) as (link, _), visiting(browser, link) as page:
        yield page


def key(page, letter):
    with page.expect_navigation():
        page.keyboard.press(letter)


def click(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()


def publish(page, name="Publish"):
    click(page, name)
    if page.get_by_text("Nothing is published yet").count():
        click(page, "Publish these changes")


def status(page):
    return page.get_by_role("status").inner_text()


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
    publish(page, "Publish 3 decisions")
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
    publish(page, "Retrain and publish")
    assert read_version(store).artifact("learn") != model


def test_a_spot_check_ends_in_an_estimate_that_the_report_keeps(page, store):
    with page.expect_navigation():
        page.get_by_role("link", name="Spot check").click()
    entities, first = entity_of(store), pair(page)
    key(page, "d" if entities[first[0]] == entities[first[1]] else "s")
    while asked := pair(page):
        key(page, "s" if entities[asked[0]] == entities[asked[1]] else "d")
    expect(page.locator("#estimate")).to_contain_text("Precision: about")
    expect(page.locator("a.record")).to_have_text([" and ".join(first)])
    assert not read_log(store).entries
    page.goto("report")
    expect(page.locator("#spot-check")).to_contain_text("Precision: about")


def test_a_new_version_moves_neither_the_queue_nor_undo(page, store):
    answered = pair(page)
    key(page, "s")
    waiting = pair(page)
    publish(page)
    assert "Published version 2" in status(page)
    assert pair(page) == waiting
    key(page, "u")
    assert pair(page) == answered
    key(page, "d")
    assert verdicts(store) == {tuple(sorted(answered)): "different"}


def test_a_second_tab_cannot_reverse_an_answer_unawares(page, store):
    other = page.context.new_page()
    other.goto(page.url)
    answered = tuple(sorted(pair(page)))
    key(page, "s")
    key(other, "d")
    assert status(other).startswith("Nothing was saved: the decision on this pair was changed")
    expect(other.get_by_text("Decided as same")).to_be_visible()
    key(page, "d")
    key(other, "u")
    assert status(other).startswith("Nothing was saved: another tab acted")
    assert len(verdicts(store)) == 2
    assert verdicts(store)[answered] == "same"


def test_a_page_that_is_open_on_s3_while_a_run_publishes_refuses_an_answer_on_old_values(browser, tmp_path, s3):  # noqa: F811
    rows = "1,Orla Venn,,\n2,{},,\n3,Tobin Quist,,\n4,Robin Quest,,\n"
    store = run(tmp_path, f"{s3}/store", PLAIN, records=HEADER + rows.format("Orla Vance")).store
    (tmp_path / "dedup.toml").write_text(
        'id = "id"\n[weighted]\nmerge_above = 85\nsuggest_above = 60\ncolumns.name = {weight = 1, scorer = "ratio"}\n'
    )
    with spawn("review", store) as server:
        try:
            with visiting(browser, server.stdout.readline().split()[-1]) as page:
                page.goto("?left=1&right=2")
                (tmp_path / "records.csv").write_text(HEADER + rows.format("Mirel Sandu"))
                run_directly(tmp_path / "records.csv", "--out", store, "--config", tmp_path / "dedup.toml")
                key(page, "s")
                assert status(page).startswith("Nothing was saved: a record changed")
                expect(page.get_by_text("Mirel Sandu")).to_be_visible()
                assert not verdicts(store)
                key(page, "k")
                assert pair(page) == ("3", "4")
                key(page, "s")
                publish(page)
                assert "Published version 3" in status(page)
        finally:
            server.terminate()
    assert entity_of(store)["3"] == entity_of(store)["4"]


def test_a_long_cell_shows_the_word_that_was_found_and_opens_whole(browser, tmp_path):
    note = f"{'filler ' * 900}Muñoz {'filler ' * 100}finis"
    store = run(tmp_path, settings=PLAIN, records=f"id,name,note\n1,Orla Venn,{note}\n2,Tobin Quist,brief\n").store
    with listening(store) as (link, _), visiting(browser, link) as page:
        page.goto("search?q=munoz")
        expect(page.locator("summary mark")).to_have_text("Muñoz")
        assert "finis" not in page.locator("main").inner_text()
        page.get_by_text("Muñoz").first.click()
        assert note in page.locator("main").inner_text()
        page.goto("pair?left=1&right=2")
        assert note in page.locator("main").inner_text()


@pytest.mark.parametrize("width", [390, 1280])
def test_every_page_fits_its_window_and_can_be_read(page, store, width):
    page.set_viewport_size({"width": width, "height": 800})
    key(page, "s")
    [(largest, _)] = Counter(entity_of(store).values()).most_common(1)
    for path in ("", f"entity/{largest}", "search?q=an", "decisions", "preview", "report"):
        page.goto(path or "?")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        labels = page.locator("svg text:visible").evaluate_all(
            "all => all.map(one => one.getBoundingClientRect().height)"
        )
        assert min(labels, default=10) >= 10, path
        assert labels or path != "report"
    page.goto("?")
    assert min(cell.bounding_box()["width"] for cell in page.locator("td.value").all()) > 140
    page.goto(f"entity/{largest}")
    button = page.get_by_role("button", name="Remove this record").first.bounding_box()
    assert button["x"] + button["width"] <= width
    for cell in page.locator("#records tbody tr").first.locator("td[data-heading]").all():
        box = cell.bounding_box()
        assert box["x"] >= button["x"] + button["width"] or box["y"] >= button["y"] + button["height"]
