"""Publishing changes what the reviewer decided or was shown, and nothing else."""

import random
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from dedup_core.storage import files
from dedup_core.store.commit import HeldBack, held
from dedup_core.store.versions import read_version
from tests.production.rig import FULL
from tests.review.stores import (
    CAUTIOUS,
    CUSTOMERS,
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
    words,
)

FEW_CUSTOMERS = "".join(CUSTOMERS.splitlines(keepends=True)[:400])
CHAIN = "id,name\n1,Annabel Lee\n2,Annabell Lee\n3,Annabelle Leee\n4,Tobin Quist\n"
"""The second record is all that joins the first and the third."""


def members(ids):
    entities = defaultdict(set)
    for record, entity in ids.items():
        entities[entity].add(record)
    return dict(entities)


def act_at_random(client, rng, before):
    """Remove, cut or answer. Returns the page that follows, the records that were removed, and the entities meant."""
    entities, kind = members(before), rng.choice(["Remove this record", "Undo this merge", "Same", "Different"])
    entity = rng.choice(sorted(one for one in entities if len(entities[one]) > 1))
    meant = set(map(frozenset, entities.values()))
    if kind == "Different":
        return answer(client, *rng.sample(sorted(entities[entity]), 2), "different"), set(), None
    if kind == "Same":
        page = client.get("")
        merging = {frozenset(entities[before[record]]) for record in shown_pair(page)}
        return press(client, page, kind), set(), meant - merging | {frozenset().union(*merging)}
    action = rng.choice(buttons(client.get(f"entity/{entity}"), kind))
    removed = frozenset(re.findall(r"record=records%3A(\w+)", action))
    meant = meant - {frozenset(entities[entity])} | {removed, frozenset(entities[entity]) - removed}
    return client.post(client.base_url.join(action)), removed, meant


@pytest.mark.parametrize("seed", range(5 if FULL else 1))
def test_the_bulk_of_an_entity_keeps_its_id_and_no_entity_changes_unannounced(tmp_path, seed):
    rng, first = random.Random(seed), run(tmp_path, settings=CAUTIOUS, records=FEW_CUSTOMERS)
    with reviewing(first.store) as client:
        for _ in range(8):
            before = entity_of(first.store)
            page, removed, meant = act_at_random(client, rng, before)
            if "Nothing was saved" in page.text:
                continue
            page, announced = client.post("publish"), None
            if "Nothing is published yet" in page.text:
                announced = set(re.findall("e[0-9a-f]{16}", words(page.text)))
                assert entity_of(first.store) == before
                page = press(client, page, "Publish these changes")
            assert "Published version" in page.text
            after = entity_of(first.store)
            old, new = members(before), members(after)
            if announced is not None:
                assert {entity for entity in old | new if old.get(entity) != new.get(entity)} == announced
            elif meant:
                assert set(map(frozenset, new.values())) == meant
            else:  # "Different" spells out a split only if those two records were the whole entity.
                assert [len(old[entity]) for entity in old if old[entity] != new.get(entity)] == [2]
            for entity, records in old.items():
                parts = Counter(after[record] for record in records)
                bulk = [part for part, size in parts.items() if size == max(parts.values())]
                kept = [part for part in bulk if not new[part] & removed] or bulk
                assert entity in kept or (entity not in new and any(new[part] - records for part in kept))
    assert read_version(first.store).artifact("learn") == first.artifact("learn")


def test_many_removals_do_not_retrain(tmp_path):
    rows = "".join(
        f"{n}-{copy},{line.partition(',')[2]}"
        for n, line in enumerate(CUSTOMERS.splitlines(True)[1:41])
        for copy in range(6)
    )
    first = run(tmp_path, records=CUSTOMERS.splitlines(keepends=True)[0] + rows)
    before = entity_of(first.store)
    largest = [min(records) for records in members(before).values() if len(records) > 1][:20]
    with reviewing(first.store) as client:
        for record in largest:
            remove(client, first.store, record)
        assert "Published version 2" in client.post("publish").text
    assert read_version(first.store).artifact("learn") == first.artifact("learn")
    assert {record for record, entity in entity_of(first.store).items() if entity != before[record]} == set(largest)


def test_publish_asks_before_it_learns_the_model_again(client, store):
    files.remove(read_version(store).artifact("search_rules").url)
    answer(client, 3, 4, "same")
    assert "The model is learned again" in client.post("publish").text
    assert read_version(store).number == 1


def test_the_page_says_beforehand_that_the_rest_of_an_entity_would_part(tmp_path):
    store = run(tmp_path, settings={"weighted": PLAIN["weighted"] | {"merge_above": 90}}, records=CHAIN).store
    assert len(set(entity_of(store).values())) == 2
    with reviewing(store) as client:
        remove(client, store, "2")
        page = client.post("publish")
        assert "An entity splits into 3 Not spelled out by a decision" in words(page.text)
        answer(client, 1, 3, "same")
        assert "Nothing was published" in press(client, page, "Publish these changes").text
        assert read_version(store).number == 1


def test_a_removed_record_that_joins_another_entity_is_announced_and_both_keep_their_ids(tmp_path):
    rows = "id,name,born\n1,Orla Venn,1984\n2,Orla Venn,1984\n3,Orla Venn,\n4,Orla Vennn,1971\n"
    store = run(tmp_path, settings=PLAIN | {"hard_rules": {"must_agree": ["born"]}}, records=rows).store
    before = entity_of(store)
    assert before["3"] == before["1"] != before["4"]
    with reviewing(store) as client:
        remove(client, store, "3")
        page = client.post("publish")
        assert f"1 record of {before['1']} joins {before['4']}" in words(page.text)
        press(client, page, "Publish these changes")
    assert entity_of(store) == before | {"3": before["4"]}


def test_publish_keeps_a_version_that_waits_and_the_page_can_approve_it(tmp_path):
    settings = PLAIN | {"guards": {"max_changed": 0.01}}
    store = run(tmp_path, settings=settings, records=PEOPLE).store
    with pytest.raises(HeldBack):
        run(tmp_path, settings=settings, records=PEOPLE.replace("Mirel Sandu", "Tobin Quist"))
    with reviewing(store) as client:
        answer(client, 5, 6, "same")
        page = client.post("publish")
        assert "publishing now would discard it" in page.text
        assert held(store)
        page = follow(client, page, "approve it first")
        assert "2 entities merge" in page.text
        assert "Published version 2" in press(client, page, "Approve").text
        assert entity_of(store)["3"] == entity_of(store)["4"]

        page = publish(client)
        assert "Not yet published" in page.text
        assert "Published version 3" in press(client, page, "Approve").text
    assert entity_of(store)["5"] == entity_of(store)["6"]


def test_an_export_that_failed_can_be_tried_again(client, store):
    Path(store, "exports/entities.csv.json").unlink()  # The file now looks like a stranger's, which is never replaced.
    answer(client, 3, 4, "same")
    page = publish(client)
    assert "Version 2 is current, but not its files" in page.text
    Path(store, "entities.csv").unlink()
    assert not buttons(press(client, page, "Write the files"), "Write the files")
    assert entity_of(store)["3"] == entity_of(store)["4"]
