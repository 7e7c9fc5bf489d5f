"""Any sequence of adds, edits, deletes and decisions gives the entities of a full run under the same model."""

import shutil
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from dedup_core import InputError, Result, dedupe, link, update
from dedup_core.stages.delta.fill import filled_in
from dedup_core.store.decide import decide
from dedup_core.store.names import Record
from tests.production.rig import FULL
from tests.updates.tables import (
    assert_alike,
    by_record,
    full_run,
    groups,
    pairs_of,
    population,
    random_changes,
    resolving_whole,
)


@pytest.fixture(autouse=True)
def one_model(monkeypatch):
    """In tables this small, a few changes can count as drift."""
    for check in ("pipeline.schema_changed", "pipeline.values_changed", "delta.limits.values_changed"):
        monkeypatch.setattr(f"dedup_core.stages.{check}", lambda *_: False)


def decide_at_random(store, result, random):
    """Part two records of an entity, join two strangers, or both."""
    entities = [sorted(members) for members in groups(result)]
    several = [members for members in entities if len(members) > 1]
    one, other = (entities[at][0] for at in random.choice(len(entities), 2, replace=False))
    for *pair, verdict in [(*several[random.integers(len(several))][:2], "different"), (one, other, "same")]:
        with suppress(InputError):  # It may contradict an earlier one.
            decide(str(store), [(Record(*pair[0]), Record(*pair[1]), verdict)] if random.random() < 0.7 else [])


@pytest.mark.parametrize("seed", range(10 if FULL else 1))
@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("kind", ["people", "things"])
def test_updates_give_the_result_of_a_full_run(tmp_path, kind, linked, seed):
    random, store, everyone = np.random.default_rng([seed, linked]), tmp_path / "store", population(kind, seed)
    spare, frame = everyone[:40], everyone[40:]
    frames = {"left": frame[::2], "right": frame[1::2]} if linked else {"records": frame}
    config = {"blocking": {"max_block": 10}, "layout": {"part_rows": int(random.choice([130, 330]))}}
    before = (link if linked else dedupe)(*frames.values(), config=config, store=store)
    for step in range(6 if FULL else 2):
        decide_at_random(store, before, random)
        changes, deleted = {}, []
        for name in frames:
            changes[name], ids, frames[name] = random_changes(frames[name], spare, random, f"{name}{step}")
            deleted += [(name, one) for one in ids]
        after = update(store, changes, delete=deleted, export=False)
        full = full_run(store, frames, tmp_path / f"full{step}")

        assert groups(after).keys() == groups(full).keys() != groups(before).keys()
        for name in ["confidence", *frame.columns]:
            pd.testing.assert_series_equal(by_record(after, name), by_record(full, name), check_exact=True)
        pd.testing.assert_frame_equal(pairs_of(after), pairs_of(full), check_exact=True)
        assert len(after.review) == len(full.review)

        touched = {(name, one) for name, own in changes.items() for one in own["id"]}
        old, new = groups(before), groups(after)
        untouched = [members for members in old.keys() & new.keys() if touched.isdisjoint(members)]
        assert len(untouched) > 0.6 * len(old)
        assert [new[members] for members in untouched] == [old[members] for members in untouched]
        before = after


@pytest.mark.parametrize("seed", range(10 if FULL else 1))
@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("kind", ["people", "things"])
def test_a_chain_of_delta_versions_gives_what_whole_updates_do(tmp_path, deltas, monkeypatch, kind, linked, seed):
    """Ids, moves and changes too. Records that were deleted come back, as themselves and as strangers."""
    monkeypatch.setattr("dedup_core.stages.delta.limits.MOST_CHANGED", 0.5)
    random, everyone = np.random.default_rng([seed, linked]), population(kind, seed)
    spare, frame = everyone[:40], everyone[40:]
    frames = {"left": frame[::2], "right": frame[1::2]} if linked else {"records": frame}
    config = {"layout": {"part_rows": int(random.choice([130, 330]))}}
    if kind == "people" and not linked:
        config["hard_rules"] = {"always_match": ["email"]}
    config["output"] = {"golden": {frame.columns[1]: "first", frame.columns[2]: "last"}}
    if kind == "things":  # Nearest neighbours would call for the whole table.
        config["blocking"] = {"rules": ["value(artist)", "prefix3(title)"]}
    whole = (link if linked else dedupe)(*frames.values(), config=config, store=tmp_path / "whole")
    store, gone = shutil.copytree(tmp_path / "whole", tmp_path / "delta"), {}
    for step in range(6 if FULL else 3):
        decide_at_random(tmp_path / "whole", whole, random)
        with suppress(FileNotFoundError):
            shutil.copytree(tmp_path / "whole/decisions", store / "decisions", dirs_exist_ok=True)
        changes, deleted = {}, []
        for name, before in frames.items():
            changes[name], ids, frames[name] = random_changes(before, spare, random, f"{name}{step}")
            if name in gone:
                back = pd.concat([gone[name][:1], spare[step : step + 1].assign(id=gone[name]["id"].iloc[1])])
                changes[name], frames[name] = pd.concat([changes[name], back]), pd.concat([frames[name], back])
            gone[name] = before[before["id"].isin(ids)]
            deleted += [(name, one) for one in ids]
        with resolving_whole():
            whole = update(tmp_path / "whole", changes, delete=deleted)
        delta = update(store, changes, delete=deleted)

        assert (whole.version.base, delta.version.base) == (None, 1)
        for name in ("records", "entities", "suggestions", "decisions_resting", "linked"):
            assert delta.summary[name] == whole.summary[name]
        assert_alike(delta, whole)
    filled = Result(filled_in(delta.version))
    pd.testing.assert_frame_equal(filled.entities, whole.entities)
    with resolving_whole():
        compacted = update(store)
        assert (compacted.version.base, len(compacted.moves)) == (None, 0)
        pd.testing.assert_frame_equal(compacted.duplicates, whole.duplicates)
        assert groups(filled).keys() == groups(full_run(store, frames, tmp_path / "full")).keys()
