"""A nightly export of generated customers, and the store that it goes to."""

import pandas as pd

from benchmarks.customers import generate
from tests.cli.command import dedup, printed

PEOPLE = generate(400, seed=5)
"""With the true `entity`, which no export holds."""


def night(frame, *options, name="crm.csv"):
    frame.drop(columns="entity").to_csv(name, index=False)
    return dedup("run", name, *options, "--out", "store", "--direct", "--json")


def published(frame, *options, **named):
    """Run a night that must be published, and return its entities under the frame's index."""
    printed(night(frame, *options, **named))
    return entities()[: len(frame)].set_axis(frame.index)


def entities():
    return pd.read_csv("store/entities.csv", dtype=str, keep_default_na=False)


def merged_pair(table):
    """The index of two records of one entity that are not copies of each other."""
    distinct = table.drop_duplicates(["entity_id", "email", "street"])
    return distinct.groupby("entity_id").filter(lambda own: len(own) > 1).sort_values("entity_id").index[:2].tolist()


def decide(table, pair, verdict):
    records = [f"{table['source'][at]}:{table['record_id'][at]}" for at in pair]
    finished = dedup("decide", "store", *records, verdict)
    assert finished.returncode == 0, finished.stderr
