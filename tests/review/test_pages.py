import getpass
import re

import httpx
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dedup_core.store.decide import decide
from dedup_core.store.decision_log import Record, read_log
from tests.cli.command import run_directly
from tests.review.stores import MARKUP, PEOPLE, answer, entity_of, follow, press, reviewing, run, verdicts, words
from tests.s3 import s3, s3_endpoint  # noqa: F401


def test_the_page_needs_its_token_its_host_and_its_origin(client, store):
    assert client.base_url.host == "127.0.0.1"
    for path in ("/", "/wrong/", "/wrong/static/keys.js", "/search?q=orla"):
        assert httpx.get(client.base_url.join(path), trust_env=False).status_code == 403
    assert client.get("", headers={"Host": "other.test"}).status_code == 400
    for origin in ("http://other.test", "http://127.0.0.1:1", "null"):
        assert answer(client, 3, 4, "same", headers={"Origin": origin}).status_code == 403
    assert verdicts(store) == {}


def test_a_decision_is_saved_at_once_with_who_and_undo_restores_the_one_before(client, store):
    answer(client, 3, 4, "same")
    assert read_log(store).entries[0].who == getpass.getuser()
    answer(client, 4, 3, "different")
    assert verdicts(store) == {("3", "4"): "different"}
    client.post("undo")
    assert verdicts(store) == {("3", "4"): "same"}
    client.post("undo")
    assert verdicts(store) == {}
    assert "nothing to undo" in client.post("undo").text


def test_a_contradiction_is_refused_with_its_chain(client, store):
    answer(client, 3, 4, "same")
    answer(client, 4, 6, "same")
    assert "while records:3 = records:4, records:4 = records:6" in answer(client, 3, 6, "different").text
    assert ("3", "6") not in verdicts(store)


def test_decisions_and_versions_from_elsewhere_appear_and_can_be_withdrawn(client, store, tmp_path):
    decide(store, [(Record("records", "3"), Record("records", "4"), "same")], who="night shift")
    run(tmp_path, records=PEOPLE)
    page = client.get("decisions")
    assert "Version 2" in page.text
    assert "night shift same 3 and 4 published" in words(page.text)
    assert "Publish 1 decision" in press(client, page, "Withdraw").text
    assert verdicts(store) == {}


def test_a_removed_record_leaves_though_it_has_an_identical_twin(client, store):
    page = client.get(f"entity/{entity_of(store)['1']}")
    assert "An entity of 3 records" in page.text
    client.post("split", params={"entity": entity_of(store)["1"], "record": "7"})
    assert "Published version 2" in client.post("publish").text
    assert entity_of(store)["1"] == entity_of(store)["2"] != entity_of(store)["7"]
    assert "Nothing was saved" in press(client, page, "Remove this record").text


def test_a_retired_id_leads_to_its_successor(client, store):
    before = entity_of(store)
    answer(client, 3, 4, "same")
    client.post("publish")
    [retired] = {before["3"], before["4"]} - {entity_of(store)["3"]}
    assert client.get("search", params={"q": retired}).url.path.endswith(entity_of(store)["3"])


def test_record_text_is_text_on_every_page(client, store):
    for path in ("pair?left=5&right=6", "search?q=script", f"entity/{entity_of(store)['5']}"):
        page = client.get(path).text
        assert MARKUP in words(page)
        assert "<script>" not in page


@pytest.mark.parametrize("path", ["entity/nonsense", "entity/e0123456789abcdef", "pair?left=1&right=99"])
def test_a_bad_address_is_explained(client, path):
    page = client.get(path)
    assert page.status_code == 404
    assert re.search(r"Not found \S+", words(page.text))


def test_the_served_report_links_to_its_entities(client, store):
    [link, *_] = re.findall(r'href="([^"]*/entity/[^"]*)"', client.get("report").text)
    assert link.endswith(entity_of(store)["1"])
    assert "An entity of 3 records" in client.get(client.base_url.join(link)).text


def test_golden_values_of_any_type_read_as_they_are_published(tmp_path):
    columns = {"id": ["1"], "name": ["Orla Venn"], "height": pa.array([7.7], pa.float32()), "tags": [["a", "b"]]}
    pq.write_table(pa.table(columns | {"extra": [{"k": "size", "v": "M"}]}), tmp_path / "typed.parquet")
    run_directly(tmp_path / "typed.parquet", "--out", tmp_path / "store", "--id", "id")
    with reviewing(str(tmp_path / "store")) as client:
        page = client.get("search?q=orla")
        golden = words(follow(client, page, "1 record").text).partition("Golden record")[2]
    for value in ("height 7.7 ", "tags a; b ", 'extra {"k":"size","v":"M"} '):
        assert value in golden


def test_a_store_matched_by_stated_weights_can_be_reviewed(tmp_path):
    weighted = {"columns": {"name": {"weight": 1, "scorer": "ratio"}}, "merge_above": 99, "suggest_above": 80}
    store = run(tmp_path, settings={"weighted": weighted}, records=PEOPLE).store
    with reviewing(store) as client:
        press(client, client.get(""), "Same")
        client.post("publish")
        assert "An entity of 3 records" in client.get(f"entity/{entity_of(store)['2']}").text


def test_a_store_on_s3_can_be_reviewed_without_its_input(tmp_path, s3):  # noqa: F811
    store = run(tmp_path, f"{s3}/store", records=PEOPLE).store
    (tmp_path / "records.csv").unlink()
    with reviewing(store) as client:
        press(client, client.get("pair?left=3&right=4"), "Same")
        client.post("publish")
    assert entity_of(store)["3"] == entity_of(store)["4"]


def test_decisions_are_shown_and_withdrawn_under_the_ids_that_their_records_have_now(client, store, tmp_path):
    answer(client, 3, 4, "same")
    swapped = PEOPLE.replace("3,Tobin", "6,Tobin").replace("6,ليلى", "3,ليلى")
    run(tmp_path, records=swapped)
    assert entity_of(store)["6"] == entity_of(store)["4"] != entity_of(store)["3"]
    page = client.get("decisions")
    assert "same 4 and 6 published" in words(page.text)
    press(client, page, "Withdraw")
    run(tmp_path, records=swapped)
    assert entity_of(store)["6"] != entity_of(store)["4"]
