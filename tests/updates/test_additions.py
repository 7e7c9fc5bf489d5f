"""A record that is added by itself is saved, found, and keeps its entity id whatever is published next."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from dedup_core import InputError, dedupe, link, open_index, open_result, update
from tests.cli.command import EXAMPLE, dedup, run_directly
from tests.matching.tables import base
from tests.s3 import s3, s3_endpoint  # noqa: F401
from tests.updates.tables import by_record, population, stranger

CUSTOMERS = pd.read_csv(EXAMPLE, dtype=str, keep_default_na=False)


def ids(store):
    return open_result(store).entities.set_index("record_id")["entity_id"]


def test_an_added_record_is_found_at_once_and_its_duplicate_joins_it(store):
    index = open_index(store)
    assert index.lookup(stranger(1)) == []
    first, second = index.add(stranger(1)), index.add(stranger(1, id="again", phone=None))
    assert (first.new_entity, second.new_entity, second.entity_id) == (True, False, first.entity_id)
    for own in (index, open_index(store)):
        [match] = own.lookup(stranger(1))
        assert (match.entity_id, match.values["email"]) == (first.entity_id, stranger(1)["email"])
    assert [member.record_id for member in index.entity(first.entity_id).records] == ["new1", "again"]
    assert index.add(dict(CUSTOMERS.iloc[3]) | {"id": "twin"}).entity_id == ids(store).iloc[3]
    assert open_index(store, 1).lookup(stranger(1)) == []

    after = update(store)
    assert ids(store)[["new1", "again", "twin"]].tolist() == [first.entity_id, first.entity_id, ids(store).iloc[3]]
    assert after.changes.set_index("entity_id").loc[first.entity_id, "change"] == "new"
    assert set(after.moves["record_id"]) == {"new1", "again", "twin"}
    assert update(store).version.number == 2


@pytest.mark.parametrize(("kind", "linked"), [("people", False), ("people", True), ("things", False)])
def test_the_next_version_keeps_the_ids_that_were_given(tmp_path, kind, linked):
    everyone = population(kind, 3)
    new, frame = everyone[:30], everyone[30:]
    before = link(frame[::2], frame[1::2], store=tmp_path) if linked else dedupe(frame, store=tmp_path)
    index, source = open_index(tmp_path), "left" if linked else "records"
    added = [index.add(record, source=source) for record in new.to_dict("records")]
    after = update(tmp_path, export=False)
    assert 3 < sum(one.entity_id in set(before.entities["entity_id"]) for one in added) < 27
    # A later record may have joined two entities, or made a borderline one doubtful.
    assert sum(by_record(after)[source, one.record_id] == one.entity_id for one in added) >= 28
    assert all(after.resolve_id(one.entity_id) for one in added)


def test_hard_rules_bind_an_added_record(tmp_path):
    rules = {"hard_rules": {"must_agree": ["born"], "always_match": ["card"]}}
    before = dedupe(base(card=["", "", "77", ""]), config=rules, store=tmp_path).entities
    index, orla = open_index(tmp_path), {"name": "Orla Venn", "email": "orla.venn@example.org"}
    assert index.add(orla | {"id": 5, "born": "1984-03-08"}).new_entity
    assert index.add({"id": 6, "name": "T Q", "card": "77"}).entity_id == before["entity_id"][2]


def test_adding_again_changes_nothing_and_other_values_are_refused(store):
    index = open_index(store)
    added = index.add(stranger(1))
    for _ in range(2):
        assert index.add(stranger(1)).entity_id == added.entity_id
        with pytest.raises(InputError, match="there with other values"):
            index.add(stranger(2, id="new1"))
        assert len(update(store, export=False).entities) == 1001
    for record, words in [
        ({"id": "a", "emial": "x"}, "no column"),
        ({"city": "Rux"}, "'id'"),
        ({"id": 1}, "no values"),
    ]:
        with pytest.raises(InputError, match=words):
            index.add(record)


@pytest.mark.parametrize("place", ["disk", "s3"])
def test_writers_that_add_one_person_at_once_get_one_entity(request, tmp_path, place):
    store = str(tmp_path) if place == "disk" else request.getfixturevalue("s3")
    dedupe(CUSTOMERS[:300], store=store)
    indexes = [open_index(store) for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        for person in range(4):
            added = list(pool.map(lambda at, n=person: indexes[at].add(stranger(n, id=f"{n}-{at}")), range(3)))
            assert len({one.entity_id for one in added}) == sum(one.new_entity for one in added) == 1
    assert open_index(store).waiting == 12


def test_an_added_record_outlasts_runs_until_an_input_has_listed_it(store):
    added = open_index(store).add(stranger(1))
    assert run_directly(EXAMPLE, "--out", store)["records"] == 1001
    assert not run_directly(EXAMPLE, "--out", store)["new_version"]
    assert dedup("rollback", store, 1).returncode == 0
    assert open_index(store).lookup(stranger(1))[0].entity_id == added.entity_id
    pd.concat([CUSTOMERS, pd.DataFrame([stranger(1, city="Rux")])]).to_csv("listed.csv", index=False)
    assert run_directly("listed.csv", "--out", store)["records"] == 1001
    assert ids(store)["new1"] == added.entity_id
    assert run_directly(EXAMPLE, "--out", store)["records"] == 1000


def test_a_deleted_record_that_is_added_again_keeps_the_id_that_it_was_told(store):
    update(store, pd.DataFrame([stranger(1)]), export=False)
    former = ids(store)["new1"]
    update(store, delete=["new1"], export=False)
    added = open_index(store).add(stranger(1))
    assert update(store, export=False).resolve_id(former) == ids(store)["new1"] == added.entity_id


def test_erasure_reaches_added_records_whether_or_not_a_version_has_them(store):
    index = open_index(store, follow=True)
    index.add(stranger(1))
    update(store)
    index.add(stranger(2))
    kept = index.add(stranger(3))
    assert dedup("erase", store, "new1", "new2").returncode == 0
    content = b"".join(path.read_bytes() for path in Path(store).rglob("*") if path.is_file())
    assert [stranger(n)["last_name"].encode() in content for n in (1, 2, 3)] == [False, False, True]
    assert index.lookup(stranger(1)) == index.lookup(stranger(2)) == []
    assert update(store).entities["entity_id"].iloc[-1] == kept.entity_id
