"""Tables that change at random, and the full run that an update must equal."""

import json
import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

from dedup_core import Result
from dedup_core.inputs.sources import frame_source
from dedup_core.stages.delta import limits
from dedup_core.stages.pipeline import resolve
from dedup_core.stages.stage import Step
from dedup_core.store.commit import propose
from dedup_core.store.start import start
from dedup_core.store.versions import read_version
from tests.engine.outcomes import customers

ALBUMS = Path(__file__).parents[2] / "examples/albums/albums.csv"

SMALL_TABLES_TOO = {"FEWEST_RECORDS": 0, "MOST_TAKEN": 1, "MOST_CHANGED": 0.2}
"""Limits under which small tables take the path of large ones."""


def population(kind, seed):
    frame = customers(700, seed) if kind == "people" else pd.read_csv(ALBUMS, dtype=str, keep_default_na=False)
    return frame.fillna("").sample(frac=1, random_state=seed, ignore_index=True)


def random_changes(frame, spare, random, label):
    """Edited and new records, the ids to delete, and the table that results."""
    fields = list(frame.columns[1:])
    chosen = frame.sample(random.integers(4, 12), random_state=random)
    deleted, edited = list(chosen["id"][:3]), chosen[3:].copy()
    for row in edited.index:
        field, other = random.choice(fields), frame.iloc[random.integers(len(frame))]
        names, values = [
            (field, ""),
            (field, edited.loc[row, field][:-1]),
            (field, other[field]),
            (fields[:-1], other[fields[:-1]]),
        ][random.integers(4)]
        edited.loc[row, names] = values
    added = pd.concat([spare.sample(random.integers(6), random_state=random), frame.sample(2, random_state=random)])
    added["id"] = [f"{label}-{number}" for number in range(len(added))]
    changes = pd.concat([edited, added], ignore_index=True)
    return changes, deleted, pd.concat([frame[~frame["id"].isin(chosen["id"])], changes], ignore_index=True)


def full_run(store, frames, copy):
    """What a run on the whole tables gives under the store's model and decisions, reusing no score and no cluster."""
    version = read_version(str(shutil.copytree(store, copy)))
    sources = [frame_source(name, frame, store=version.store) for name, frame in frames.items()]
    job = start(version.store, sources, version.config).pinning(compared=(), lineage=None)
    result = Result(propose(job, resolve(job, Step())))
    assert result.version.artifact("learn") == version.artifact("learn")
    assert result.summary["pairs_reused"] == 0
    return result


def by_record(result, name="entity_id"):
    return result.entities.set_index(["source", "record_id"])[name].sort_index()


def groups(result):
    """Each entity as the set of its records, with its id."""
    ids = by_record(result)
    return {frozenset(members.index): entity for entity, members in ids.groupby(ids)}


def pairs_of(result):
    pairs = pd.concat(result.pairs())
    return pairs.sort_values(["left_source", "left_id", "right_source", "right_id"], ignore_index=True)


def resolving_whole():
    """Within this block no table is large enough for a delta version."""
    return mock.patch.object(limits, "FEWEST_RECORDS", np.inf)


def assert_alike(result, whole):
    """Two versions have the same tables, files, pairs, ids and explanations."""
    for name, keys in {"moves": ["source", "record_id"], "changes": "entity_id"}.items():
        ours, theirs = (getattr(one, name).sort_values(keys, ignore_index=True) for one in (result, whole))
        pd.testing.assert_frame_equal(ours, theirs, obj=name)
    facts = [one.version.facts("tabulate") for one in (result, whole)]
    for name in ("rows", "entity_sizes", "overlap"):
        assert json.dumps(facts[0][name]) == json.dumps(facts[1][name])
    for name in facts[1]["parts"].keys() - {"changes"}:
        ours, theirs = (Path(one.version.store, f"{name}.{facts[1]['format']}") for one in (result, whole))
        pd.testing.assert_frame_equal(getattr(result, name), getattr(whole, name), obj=name)
        assert ours.suffix == ".parquet" or ours.read_bytes() == theirs.read_bytes()
    # A pair's rule is that of the smallest block that it was met in, and a working set has only part of each.
    pd.testing.assert_frame_equal(pairs_of(result).drop(columns="rule"), pairs := pairs_of(whole).drop(columns="rule"))
    assert all(result.resolve_id(one) == whole.resolve_id(one) for one in whole.changes["entity_id"])
    for _, pair in pairs.sample(4, random_state=0).iterrows():
        records = (pair["left_source"], pair["left_id"]), (pair["right_source"], pair["right_id"])
        ours, theirs = (one.explain(*records) for one in (result, whole))
        assert (ours.same_entity, ours.score, bool(ours.rule)) == (theirs.same_entity, theirs.score, bool(theirs.rule))


def stranger(number, **values):
    """A customer who is like nobody else."""
    random = np.random.default_rng(number)
    word = lambda: "".join(random.choice(list("bcdfgklmnprstvz"), 7)).title()  # noqa: E731
    return {
        "id": f"new{number}",
        "first_name": word(),
        "last_name": word(),
        "dob": f"19{random.integers(20, 99)}-0{random.integers(1, 9)}-1{random.integers(9)}",
        "street": f"{random.integers(900)} {word()} Road",
        "city": word(),
        "postcode": str(random.integers(10_000, 99_999)),
        "phone": f"555-{random.integers(100, 999)}-{random.integers(1000, 9999)}",
        "email": f"{word()}@example.org",
    } | values
