from collections import defaultdict

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import dedup_core
from dedup_core.base.hashing import range_of
from dedup_core.blocking.rules import RuleCandidates
from dedup_core.blocking.stored import Shape, StoredBlocks, write_index
from dedup_core.model.counts import Counts
from dedup_core.model.features import Comparer
from dedup_core.model.model import Model
from dedup_core.query.lookup.prior import for_queries
from dedup_core.records.profile.schema import Schema
from dedup_core.storage.artifacts import Artifact


def brute_force(store, queries, threshold):
    """For each query and entity, the log-odds of each record that shares a block with it and reaches the threshold."""
    result = dedup_core.open_result(store)
    version, records = result.version, result.entities
    schema, learned = Schema.load(version.artifact("profile")), version.artifact("learn")
    cleaned = schema.clean("records", pa.table(pd.concat([queries, records[queries.columns]], ignore_index=True)))
    splits = version.artifact("block").read("splits")["block"].to_numpy()
    assert len(splits)
    blocks = defaultdict(set)
    rules = RuleCandidates.load(version.artifact("search_rules"), schema, learned)
    for position, block in zip(*rules.block_ids(cleaned, splits), strict=True):
        blocks[position].add(block)
    comparer = Comparer(cleaned, schema, Counts.load(learned))
    model = for_queries(Model.load(learned), records["entity_id"].nunique())
    others, scores = len(queries) + np.arange(len(records)), defaultdict(lambda: defaultdict(dict))
    for position, query in enumerate(queries["id"]):
        log_odds = model.log_odds(comparer.compare(np.full(len(others), position), others)).tolist()
        for other, entity, record, odds in zip(others, records["entity_id"], records["id"], log_odds, strict=True):
            if blocks[position] & blocks[other] and 1 / (1 + np.exp(-odds)) >= threshold:
                scores[query][entity][record] = odds
    return scores


def firsts(matches, base, people):
    """The share of the queries that have a true entity and get it first, and of the others that get none."""
    first = matches.drop_duplicates("query_id").set_index("query_id")["record_id"]
    found, truth = first.map(base.set_index("id")["entity"]), people.set_index("id")["entity"][first.index]
    present = truth.isin(base["entity"])
    return (found == truth)[present].mean(), found[~present].isna().mean()


@pytest.mark.parametrize(("top", "threshold"), [(1, 0.5), (3, 0.0)])
def test_matches_are_those_of_brute_force(store, index, queries, top, threshold):
    expected = brute_force(store, queries, threshold)
    matches = index.match(queries, id="id", top=top, threshold=threshold)
    assert matches["query_id"].drop_duplicates().tolist() == queries["id"].tolist()
    assert matches["rank"].max() == top
    for query, found in matches.groupby("query_id"):
        best = sorted((max(records.values()) for records in expected[query].values()), reverse=True)[:top]
        if found["rank"].isna().any():
            assert (best, len(found)) == ([], 1)
            assert found.filter(regex="^(?!query_)").isna().all(axis=None)
            continue
        if not best or best[0] <= 0:  # Such a query is also sought by its words, which can only add candidates.
            assert all(found["score"][: len(best)] >= 1 / (1 + np.exp(-np.array(best))) - 1e-6)
            continue
        assert found["rank"].tolist() == list(range(1, len(best) + 1))
        assert found["entity_id"].is_unique
        assert [expected[query][row.entity_id][row.record_id] for row in found.itertuples()] == best
        assert found["score"].tolist() == pytest.approx(1 / (1 + np.exp(-np.array(best))), abs=1e-6)


def test_the_true_entity_comes_first_and_strangers_get_none(index, queries, base, people):
    assert min(firsts(index.match(queries, id="id"), base, people)) > 0.93


def test_one_lookup_is_a_row_of_a_frame(index, queries):
    matches = index.match(queries[:20].drop(columns="id"), threshold=0.01).dropna()
    for label, record in queries[:20].to_dict("index").items():
        own, found = matches[matches["query_id"] == label], index.lookup(record, threshold=0.01)
        assert found == list(own.loc[:, "entity_id":"score"].itertuples(index=False))
        assert [match.values["last_name"] for match in found] == own["match_last_name"].tolist()
        assert ["; ".join(match.agreed) for match in found] == own["agreed"].tolist()


def test_the_order_and_layout_of_the_base_change_nothing(index, queries, base, tmp_path):
    shuffled = base.drop(columns="entity").sample(frac=1, random_state=1)
    dedup_core.dedupe(shuffled, store=tmp_path, config={"blocking": {"max_block": 12}})
    other = dedup_core.open_index(tmp_path)
    for asked in (queries, queries[["first_name", "last_name"]]):
        pd.testing.assert_frame_equal(other.match(asked, threshold=0), index.match(asked, threshold=0))


def test_columns_are_recognised_under_other_names_and_forms(index, queries):
    queries = queries[queries[["first_name", "last_name"]].map(str.isalpha).all(axis=1)]
    born = pd.to_datetime(queries["dob"], format="%Y-%m-%d", errors="coerce")
    queries = queries.assign(dob=born.dt.strftime("%Y-%m-%d"))
    other = queries.rename(columns={"email": "x1", "phone": "Mobile", "postcode": "POST CODE", "city": "x2"})
    other = other.assign(name=other.pop("first_name") + " " + other.pop("last_name"), dob=born.dt.strftime("%m/%d/%Y"))
    pd.testing.assert_frame_equal(*(index.match(own, id="id").loc[:, :"score"] for own in (other, queries)))


def test_queries_that_no_rule_serves_are_found_by_their_words(base, queries, people, tmp_path):
    config = {"blocking": {"rules": ["value(phone)"]}}
    dedup_core.dedupe(base.drop(columns="entity"), store=tmp_path, config=config)
    index = dedup_core.open_index(tmp_path)
    for asked in (queries.drop(columns="phone"), queries.assign(phone="")):
        assert min(firsts(index.match(asked, id="id"), base, people)) > 0.9


def test_a_store_of_many_parts_finds_the_same_by_words(base, queries, tmp_path):
    found = []
    for part_rows in (2000, 100):
        config = {"blocking": {"rules": ["value(phone)"]}, "layout": {"part_rows": part_rows}}
        dedup_core.dedupe(base.drop(columns="entity"), store=tmp_path / str(part_rows), config=config)
        index = dedup_core.open_index(tmp_path / str(part_rows))
        found.append(index.match(queries.drop(columns="phone"), id="id", threshold=0))
    assert found[0]["record_id"].notna().mean() > 0.9
    pd.testing.assert_frame_equal(*found)


def test_a_clean_base_is_indexed_without_merging(base, queries, people, tmp_path):
    clean = base.drop_duplicates("entity")
    twice = pd.concat([clean, clean[:1].assign(id="again")])
    result = dedup_core.dedupe(twice.drop(columns="entity"), store=tmp_path, config={"index_only": True})
    assert result.entities["entity_id"].is_unique
    index = dedup_core.open_index(tmp_path)
    assert min(firsts(index.match(queries, id="id"), twice, people)) > 0.9
    found = index.lookup(clean.drop(columns="entity").iloc[0].to_dict())
    assert {match.record_id for match in found} == {clean["id"].iloc[0], "again"}


def test_products_are_found(tmp_path):
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abcdefghiklmnoprstu"), 7)) for _ in range(900)]
    titles = [" ".join(random.choice(words, 6)) for _ in range(400)]
    catalogue = pd.DataFrame({"id": range(400), "title": titles})
    dedup_core.dedupe(catalogue, store=tmp_path, config={"index_only": True})
    noisy = [" ".join(title.split()[:0:-1]).upper() for title in titles[:50]]
    matches = dedup_core.open_index(tmp_path).match(pd.DataFrame({"title": [*noisy, "garden hose"]}), top=1)
    assert matches["record_id"].fillna("none").tolist() == [*map(str, range(50)), "none"]


def test_nothing_to_go_on_is_no_match(index, queries):
    assert index.lookup({"first_name": None, "dob": pd.NaT, "phone": float("nan"), "email": ""}, threshold=0) == []
    assert index.match(queries[:0]).columns[:6].tolist() == [
        "query_id",
        "rank",
        "entity_id",
        "source",
        "record_id",
        "score",
    ]


@pytest.mark.parametrize(
    ("record", "options", "message"),
    [
        ({}, {}, "no column fits"),
        ({"colour": "red"}, {}, "name the columns as it does: first_name, last_name"),
        ({"city": "Rux"}, {"top": 0}, "top: 0"),
        ({"city": "Rux"}, {"threshold": 50}, "from 0 to 1"),
    ],
)
def test_mistakes_are_named(index, record, options, message):
    with pytest.raises(dedup_core.InputError, match=message):
        index.lookup(record, **options)


def test_the_index_finds_each_blocks_nodes_and_reads_no_other_batch(tmp_path, monkeypatch):
    monkeypatch.setattr("dedup_core.blocking.stored._BATCH_SLOTS", 4)
    fetched, random = [], np.random.default_rng(0)

    class Watched(Artifact):
        def read_batch(self, name, number):
            fetched.append(number)
            return super().read_batch(name, number)

    stored, ids = Watched(str(tmp_path)), random.integers(2**64, size=2000, dtype=np.uint64)
    blocks, nodes = np.sort(random.choice(ids[:1500], 5000)), random.integers(700, size=5000)
    for number in range(3):
        own = range_of(blocks, 3) == number
        write_index(stored, number, blocks[own], nodes[own], Shape(3, 700, 5))
    stored.seal({"ranges": 3, "max_block": 5}, 0)
    StoredBlocks(stored, 700).members(blocks[:1])
    assert len(fetched) == 1
    expected = [(at, node) for at, block in enumerate(ids) for node in nodes[blocks == block][:5]]
    assert sorted(zip(*StoredBlocks(stored, 700).members(ids), strict=True)) == sorted(expected)
