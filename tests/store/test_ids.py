import random

import pytest

from dedup_core.base.errors import DedupError, InputError
from dedup_core.publish.identify import resolve_id
from dedup_core.storage import files
from dedup_core.store.decide import decide
from dedup_core.store.decision_log import Decision, Record, append, new_entry
from dedup_core.store.versions import read_version
from tests.production.rig import FULL
from tests.store.runs import Store

ANY_LOSS = {"guards": {"allow_missing": True}}


@pytest.fixture(params=[True, False], ids=["id column", "no id column"])
def store(request, tmp_path):
    return Store(tmp_path.as_posix(), with_ids=request.param, **ANY_LOSS)


def resolve(store, entity_id):
    return resolve_id(read_version(store.url).artifact("identify"), entity_id)


def changes(store):
    return {row.pop("entity_id"): tuple(row.values()) for row in store.table("changes")}


def test_the_older_id_survives_a_merge_and_the_other_returns_when_it_is_undone(store):
    old = store.run("a")["a"]
    apart = store.run("a bcd")
    assert set(store.run("abcd").values()) == {old}
    assert changes(store) == {old: ("grown", "", "", "1", "4"), apart["b"]: ("merged", old, "", "3", "0")}
    assert resolve(store, apart["b"]) == old
    assert store.run("a bcd") == apart
    assert changes(store) == {old: ("split", "", "", "4", "1"), apart["b"]: ("split", "", old, "0", "3")}
    assert resolve(store, apart["b"]) == apart["b"]


def test_the_larger_part_keeps_the_id_in_a_split(store):
    first = store.run("a")["a"]
    store.run("abcd")
    split = store.run("a bcd")
    assert split["b"] == first != split["a"]


@pytest.mark.parametrize(("removed", "stays"), ["ab", "ba"])
def test_in_a_tie_the_record_that_was_not_removed_keeps_the_id(tmp_path, removed, stays):
    store = Store(tmp_path.as_posix())
    first = store.run("ab")
    decision = Decision((Record("records", "a"), Record("records", "b")), "different")
    append(store.url, lambda log: new_entry([decision], removed=[Record("records", removed)]))
    assert store.run("a b")[stays] == first[stays]


def test_the_bulk_keeps_the_id_when_a_decision_parts_it_from_the_record_that_had_it_first(tmp_path):
    store = Store(tmp_path.as_posix())
    first = store.run("a")["a"]
    store.run("a bcd")
    store.run("abcd")
    decide(store.url, [(Record("records", "a"), Record("records", "b"), "different")])
    assert store.run("a bcd")["b"] == first


def test_of_entities_that_are_equally_old_the_larger_keeps_its_id_in_a_merge(store):
    apart = store.run("a bc d ef g hi j kl")
    merged = store.run("abc def ghi jkl")
    assert [merged[name] for name in "adgj"] == [apart[name] for name in "behk"]
    assert store.run("a bc d ef g hi j kl") == apart


def test_a_record_that_moves_does_not_bring_its_retired_id_to_another_entity(store):
    store.run("bc")
    store.run("bc a")
    before = store.run("abc de")
    assert store.run("bc ade") == before | {"a": before["d"]}


def test_a_merge_can_be_undone_after_both_founders_have_left(store):
    store.run("a")
    store.run("ab c")
    apart = store.run("ab cde")
    store.run("abcde")
    store.run("bde")
    assert store.run("b de") == {name: apart[name] for name in "bde"}


def test_a_retired_id_resolves_through_later_merges_even_without_its_records(store):
    store.run("a")
    store.run("a b")
    first = store.run("a b c")
    store.run("a bc")
    store.run("a b")
    store.run("ab")
    assert resolve(store, first["c"]) == first["a"]
    store.run("z")
    assert resolve(store, first["c"]) is None
    assert changes(store)[first["a"]] == ("gone", "", "", "2", "0")
    with pytest.raises(InputError, match="no entity has had"):
        resolve(store, "e0000000000000001")


def test_records_that_return_unchanged_get_their_ids_back(store):
    store.run("a c")
    first = store.run("ab cd")
    store.run("x")
    assert store.run("ab cd") == first


def test_a_record_id_that_is_used_again_for_a_stranger_gets_a_new_entity_id(tmp_path):
    store = Store(tmp_path.as_posix(), **ANY_LOSS)
    first = store.run("a b")
    store.run("b")
    assert store.run("z b", text="id,name\na,z\nb,b\n")["z"] not in first.values()


def test_damaged_ids_are_made_again_or_the_run_stops(store):
    store.run("a b")
    first = store.run("a b c")
    files.remove(read_version(store.url).artifact("identify").url)
    assert store.run("a b c d").items() > first.items()
    for stage in ("identify", "cluster"):
        files.remove(read_version(store.url).artifact(stage).url)
    with pytest.raises(DedupError, match="roll back"):
        store.run("a b c d e")


@pytest.mark.parametrize("seed", range(10 if FULL else 1))
def test_random_histories_keep_every_promise_in_any_row_order_and_layout(tmp_path, seed):
    rng = random.Random(seed)
    whole = Store(f"{tmp_path.as_posix()}/whole", **ANY_LOSS)
    cut = Store(f"{tmp_path.as_posix()}/cut", layout={"part_rows": 7}, **ANY_LOSS)
    groups, before, holders = {}, {}, {}
    for _ in range(10):
        for name in rng.sample("abcdefghijklmnop", 5):
            groups[name] = rng.choice([None, *range(6)])
        words = ["".join(sorted(name for name in groups if groups[name] == group)) for group in range(6)]
        words = [word for word in words if word]
        ids = whole.run(" ".join(words))
        assert cut.run(" ".join(word[::-1] for word in reversed(words))) == ids
        assert cut.text("changes.csv") == whole.text("changes.csv")
        now = {ids[word[0]]: set(word) for word in words}
        assert len(now) == len(words) and all(ids[name] == entity for entity in now for name in now[entity])
        for entity, members in now.items():
            assert members & holders.get(entity, members), "an id passed to unrelated records"
            holders[entity] = holders.get(entity, set()) | members
        for entity, members in before.items():
            assert members not in now.values() or now.get(entity) == members, "an untouched entity lost its id"
            assert resolve(cut, entity) in ({ids[name] for name in members if name in ids} or {None})
        assert now.keys() ^ before.keys() <= changes(whole).keys()
        before = now
