"""How the work is ordered and cut up changes nothing."""

from concurrent.futures import ThreadPoolExecutor

import dask
import pandas as pd
import pytest

from dedup_core import dedupe, link
from tests.engine.outcomes import assert_same_result, customers, scored_pairs
from tests.production.rig import on_request

PEOPLE = customers(800)
PEOPLE = pd.concat([PEOPLE, PEOPLE[:40].assign(id=lambda copies: copies["id"] + "-copy")], ignore_index=True)


def people(frame, layout):
    return dedupe(frame, config={"layout": layout, "blocking": {"max_block": 8}})


def linked(frame, layout):
    odd = frame["id"].str[3].isin(list("13579"))
    return link(frame[odd], frame[~odd], config={"layout": layout})


def text(frame, layout):
    titles = frame[["last_name", "street", "city", "postcode"]].agg(" ".join, axis=1)
    return dedupe(frame[["id"]].assign(title=titles), config={"layout": layout, "roles": {"title": "title"}})


def clashing_rules(frame, layout):
    frame = frame.assign(
        number=frame["postcode"].str[-2:], tenant=frame["dob"].str[-1:].replace("[2-9]", "", regex=True)
    )
    rules = {"always_match": ["number"], "must_agree": ["tenant"]}
    return dedupe(frame, config={"layout": layout, "ignore": ["number", "tenant"], "hard_rules": rules})


@pytest.fixture(scope="module", params=[people, linked, text, clashing_rules])
def job(request):
    with dask.config.set(pool=ThreadPoolExecutor(1)):
        return request.param, request.param(PEOPLE, {"shards": 1, "buckets": 1})


@pytest.mark.parametrize(
    ("seed", "workers", "layout"),
    [(1, 5, {"shards": 3, "buckets": 16, "part_rows": 250}), pytest.param(2, 2, {"shards": 7}, marks=on_request)],
)
def test_row_order_shards_buckets_and_workers_change_no_entity_id_or_score(job, seed, workers, layout):
    resolve, expected = job
    with dask.config.set(pool=ThreadPoolExecutor(workers)):
        result = resolve(PEOPLE.sample(frac=1, random_state=seed), layout)
    assert result.summary["duplicates"] > 50
    assert_same_result(result, expected)
    pd.testing.assert_frame_equal(scored_pairs(result), scored_pairs(expected), check_exact=True)
    assert result.summary["pairs_compared"] == expected.summary["pairs_compared"]


def test_a_shuffle_that_outgrows_memory_gives_the_same_result(monkeypatch):
    expected = people(PEOPLE, {"part_rows": 250})
    monkeypatch.setattr(
        "dedup_core.storage.scratch._MOST_BYTES_IN_MEMORY", 80_000
    )  # Room for some senders, but not all.
    assert_same_result(people(PEOPLE, {"part_rows": 250}), expected)
