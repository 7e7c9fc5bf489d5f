"""Hard rules hold for whole entities, and stop no merge that they do not forbid."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from benchmarks.customers import generate
from dedup_core import dedupe
from dedup_core.config.settings import parse_config
from dedup_core.inputs.sources import frame_source
from dedup_core.query.api import Result
from dedup_core.stages.run import run
from dedup_core.stages.stage import Step
from dedup_core.storage.location import open_store
from dedup_core.store.start import start
from tests.engine.outcomes import customers, entities_of
from tests.matching.tables import base, groups

LAYOUTS = [{}, {"part_rows": 200, "buckets": 3}]


def with_column(values, seed):
    """Customers, some of them copied, with a column `rule` of random values."""
    frame = customers(500, seed)
    frame = pd.concat([frame, frame[:60].assign(id=lambda copies: copies["id"] + "-copy")], ignore_index=True)
    return frame.assign(rule=np.random.default_rng(seed).choice(values, len(frame)))


def under(frame, layout=None, **rules):
    return dedupe(frame, config={"ignore": ["rule"], "hard_rules": rules, "layout": layout or {}})


@pytest.mark.parametrize(("seed", "layout"), list(enumerate(LAYOUTS)))
def test_no_entity_holds_two_values_that_must_agree(seed, layout):
    frame = with_column(["north", "south", ""], seed)
    tenants, result = frame.set_index("id")["rule"], under(frame, layout, must_agree=["rule"])

    def agrees(members):
        return len(set(tenants[list(members)]) - {""}) < 2

    free, bound = entities_of(under(frame)), entities_of(result)
    assert sum(not agrees(members) for members in free) > 20
    assert all(map(agrees, bound))
    harmless = {members for members in free if len(members) > 1 and agrees(members)}
    assert len(harmless & bound.keys()) >= 0.95 * len(harmless) > 20
    assert all(map(agrees, result.review[["left_id", "right_id"]].to_numpy()))


@pytest.mark.parametrize(("seed", "layout"), list(enumerate(LAYOUTS)))
def test_records_that_always_match_bring_their_entities_along(seed, layout):
    frame = with_column([f"K-{number}" for number in range(40)] + [""] * 200, seed)
    entities = under(frame, layout, always_match=["rule"]).entities
    numbered = entities[entities["rule"] != ""].groupby("rule")["entity_id"]
    assert numbered.size().max() > 2
    assert numbered.nunique().max() == 1
    free = under(frame).entities["entity_id"]
    assert (entities.groupby(free)["entity_id"].nunique() > 1).mean() < 0.02
    assert entities["entity_id"].nunique() > free.nunique() - numbered.size().sum(), "blanks must join nothing"


def test_what_keeps_records_apart_wins_over_always_match():
    frame = base(rule=["K1", "", "K1", "K1"], tenant=["north", "north", "south", "south"])
    assert groups(under(frame, always_match=["rule"], must_agree=["tenant"])) == [[1, 2], [3, 4]]


@pytest.mark.parametrize(("seed", "values", "tenants"), [(0, 60, 2), (1, 4, 30)])
def test_always_match_gives_way_only_where_values_that_must_agree_differ(seed, values, tenants):
    frame = with_column([f"K-{number}" for number in range(values)] + [""] * values, seed)
    frame["tenant"] = np.random.default_rng(seed + 9).choice([f"t{n}" for n in range(tenants)], len(frame))
    entities = under(frame, always_match=["rule"], must_agree=["tenant"]).entities
    assert entities.groupby("entity_id")["tenant"].nunique().max() == 1
    assert entities[entities["rule"] != ""].groupby(["rule", "tenant"])["entity_id"].nunique().max() == 1


def test_a_different_label_parts_only_its_own_records_from_those_that_always_match():
    frame = base("5,Ansel Pike,ap@example.org,1955-01-30", rule=["K1", "", "K1", "K1", "K1"])
    config = {"ignore": ["rule"], "hard_rules": {"always_match": ["rule"]}}
    for left, right in ("13", "14", "15", "34", "35", "45"):
        labels = pd.DataFrame({"left_id": [left], "right_id": [right], "match": ["no"]})
        found = groups(dedupe(frame, config=config, labels=labels))
        assert len(found) == 2
        assert not any({int(left), int(right)} <= set(group) for group in found)


def test_a_same_label_wins_over_always_match():
    frame, config = base(rule=["", "", "K1", "K1"]), {"ignore": ["rule"], "hard_rules": {"always_match": ["rule"]}}
    for same, different in ("34", "43"):
        labels = pd.DataFrame({"left_id": "1", "right_id": [same, different], "match": ["yes", "no"]})
        assert groups(dedupe(frame, config=config, labels=labels)) == [[1, 2, int(same)], [int(different)]]


@pytest.mark.parametrize("link", [False, True])
def test_no_entity_holds_two_records_of_one_source(tmp_path, link):
    frame, store = generate(600), open_store(str(tmp_path), create=True)
    frame = pd.concat([frame, frame[:60].assign(id=lambda copies: copies["id"] + "-copy")], ignore_index=True)
    truth, names = frame.set_index("id")["entity"], np.random.default_rng(0).choice(list("abc"), len(frame))
    sources = [frame_source(name, own.drop(columns="entity"), store=store) for name, own in frame.groupby(names)]
    config = parse_config({"link": link, "hard_rules": {"one_per_source": True}})
    result = Result(run(partial(start, store, sources, config), Step()).version)
    entities = result.entities
    assert (result.review["left_source"] != result.review["right_source"]).all()
    assert frame.groupby([names, "entity"]).size().max() > 1
    assert entities.groupby(["entity_id", "source"]).size().max() == 1
    clean = entities.assign(truth=entities["record_id"].map(truth)).groupby("truth")
    found = clean["entity_id"].nunique()[(clean["source"].nunique() == clean.size()) & (clean.size() > 1)]
    assert (found == 1).mean() > 0.85
