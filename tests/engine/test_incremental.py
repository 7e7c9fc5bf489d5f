"""A run on a changed table reuses the stored scores, and yet gives what a full run under the same model gives."""

import shutil

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from dedup_core import dedupe
from dedup_core.model.score_memo import MEMO
from dedup_core.query.opened import IDENTICAL
from tests.engine.outcomes import customers, entities_of, scored_pairs
from tests.production.rig import FULL

FIELDS = ["first_name", "last_name", "dob", "street", "city", "postcode", "phone", "email"]


def changed(frame, spare, random, step):
    """Delete some records, edit some, and add strangers, relatives, duplicates and exact copies."""
    frame = frame.sample(len(frame) - random.integers(5, 25), random_state=random, ignore_index=True)
    for row in random.choice(len(frame), 20, replace=False):
        field, other = random.choice(FIELDS), random.integers(len(frame))
        fields, values = [
            (field, ""),
            (field, frame.loc[row, field][:-1]),
            (field, frame.loc[other, field]),
            (FIELDS[:7], frame.loc[other, FIELDS[:7]]),
        ][random.integers(4)]
        frame.loc[row, fields] = values
    added = pd.concat([spare.sample(15, random_state=random), frame.sample(4, random_state=random)])
    if "id" in frame:
        added["id"] = [f"new{step}-{number}" for number in range(len(added))]
    return pd.concat([frame, added], ignore_index=True)


def contents(result):
    return set(result.entities[["record_id", *FIELDS]].itertuples(index=False))


@pytest.mark.parametrize("with_ids", [True, False])
@pytest.mark.parametrize("seed", range(10 if FULL else 1))
def test_random_changes_give_the_entities_of_a_full_run_and_leave_other_ids_alone(tmp_path, seed, with_ids):
    random, population = np.random.default_rng([seed, with_ids]), customers(900, seed)
    population = population if with_ids else population.drop(columns="id")
    frame, spare, settings = population[:700], population[700:], {"blocking": {"max_block": 10}}
    first = before = dedupe(frame, config=settings, store=tmp_path / "store")
    shutil.copytree(tmp_path / "store", tmp_path / "model", ignore=shutil.ignore_patterns("compare", "memo-*"))
    for step in range(3):
        frame = changed(frame, spare, random, step)
        layout = {"buckets": int(random.choice([1, 3, 4])), "shards": int(random.integers(1, 4))}
        layout["part_rows"] = int(random.choice([200, 300, 1000]))
        after = dedupe(frame, config=settings | {"layout": layout}, store=tmp_path / "store")
        full = dedupe(frame, config=settings, store=shutil.copytree(tmp_path / "model", tmp_path / f"full{step}"))

        assert len({result.version.artifact("learn").name for result in (first, after, full)}) == 1
        assert entities_of(after).keys() == entities_of(full).keys() != entities_of(before).keys()
        pd.testing.assert_series_equal(after.entities["confidence"], full.entities["confidence"], check_exact=True)
        pd.testing.assert_frame_equal(scored_pairs(after), scored_pairs(full), check_exact=True)

        reused, compared = after.summary["pairs_reused"], after.summary["pairs_compared"]
        assert (full.summary["pairs_reused"], full.summary["pairs_compared"]) == (0, reused + compared)
        assert 0 < compared < reused / 3
        assert 0 < after.version.facts("cluster")["clustered"] < full.version.facts("cluster")["clustered"] / 2

        touched = {record.record_id for record in contents(before) ^ contents(after)}
        old, new = entities_of(before), entities_of(after)
        untouched = [members for members in old.keys() & new.keys() if touched.isdisjoint(members)]
        assert len(untouched) > len(old) * 0.7
        assert [new[members] for members in untouched] == [old[members] for members in untouched]
        before = after


def test_stored_scores_are_used_in_place_of_comparing(tmp_path):
    """With every stored score spoiled, only the pairs of the new records can still be found."""
    frame = customers(500)
    first = dedupe(frame[:480], store=tmp_path)
    shard = first.version.artifact("compare-0")
    memo = shard.read("memo-0")
    shard.write("memo-0", pa.table([memo["pair"], np.full(len(memo), np.nan, np.float32)], schema=MEMO))
    shard.seal(shard.facts, 0)
    spoiled = dedupe(frame, config={"guards": {"max_changed": 1}}, store=tmp_path)
    pairs = scored_pairs(spoiled).query("left_copies == 1 and right_copies == 1")
    pairs = pairs[pairs["rule"] != IDENTICAL]
    assert len(scored_pairs(first)) > 5 * len(pairs) > 0
    assert pairs[["left_id", "right_id"]].isin(list(frame["id"][480:])).any(axis=1).all()
