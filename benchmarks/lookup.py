"""Time `dedup match` and an open index on generated customers, and check how often the true entity comes first.

    python -m benchmarks.lookup
    python -m benchmarks.lookup --index-only --queries 30000

The queries are records held out of the base, so they are as noisy as its duplicates. Some have no match in it.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import dedup_core
from benchmarks.customers import generate
from benchmarks.processes import DEDUP, measure

HELD_OUT = 30_000
SINGLE_LOOKUPS = 300


def split(rows: int, *, clean: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The held-out queries, and a base of `rows` records. A clean base has one record for each person."""
    people = generate(HELD_OUT + rows * (2 if clean else 1))
    queries, base = people[:HELD_OUT], people[HELD_OUT:]
    return queries, base.drop_duplicates("entity")[:rows] if clean else base


def timed(command: list[str], folder: Path) -> str:
    before = os.times()
    measured = measure([DEDUP, *command], folder)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return f"{measured.seconds:.1f} s wall, {cpu:.1f} s CPU, {measured.peak_bytes / 1e9:.1f} GB"


def accuracy(queries: pd.DataFrame, base: pd.DataFrame, matches: pd.DataFrame) -> str:
    """An entity counts as the true one if the record that stands for it is of the query's person."""
    first = matches.drop_duplicates("query_id").set_index("query_id")["record_id"]
    found = queries["id"].map(first).map(base.set_index("id")["entity"])
    present = queries["entity"].isin(base["entity"])
    return (
        f"true entity first for {(found == queries['entity'])[present].mean():.2%} of {present.sum():,} that have one; "
        f"no match reported for {found[~present].isna().mean():.2%} of {(~present).sum():,} that have none"
    )


def single_lookups(queries: pd.DataFrame, store: Path) -> str:
    index, seconds = dedup_core.open_index(store), []
    for record in queries[: SINGLE_LOOKUPS + 1].drop(columns=["id", "entity"]).to_dict("records"):
        started = time.perf_counter(), time.process_time()
        index.lookup({str(name): value for name, value in record.items()})
        seconds.append((time.perf_counter() - started[0], time.process_time() - started[1]))
    (wall, cpu), (slow_wall, slow_cpu) = 1000 * np.percentile(seconds[1:], [50, 99], axis=0)
    return f"median {wall:.1f} ms wall, {cpu:.1f} ms CPU; 99th percentile {slow_wall:.1f} ms and {slow_cpu:.1f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000, help="records in the base")
    parser.add_argument("--queries", type=int, nargs="+", default=[HELD_OUT, 1_000_000])
    parser.add_argument("--index-only", action="store_true", help="use a base without duplicates")
    arguments = parser.parse_args()
    held_out, base = split(arguments.rows, clean=arguments.index_only)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        match = ["match", "queries.csv", "--against", "store", "--out", "matches.csv", "--direct"]
        base.drop(columns="entity").to_csv(folder / "base.csv", index=False)
        run = ["run", "base.csv", "--out", "store", "--direct", *["--index-only"] * arguments.index_only]
        print(f"base of {len(base):,} records: {timed(run, folder)}")
        held_out[:1000].drop(columns="entity").to_csv(folder / "queries.csv", index=False)
        timed(match, folder)  # Compiles the kernels.
        for count in arguments.queries:
            # Beyond the held-out records, the base's own make up the number. They are timed, and not scored.
            queries = pd.concat([held_out, base])[:count]
            queries.drop(columns="entity").to_csv(folder / "queries.csv", index=False)
            print(f"{len(queries):,} queries: {timed(match, folder)}")
            print(f"  {accuracy(held_out[:count], base, pd.read_csv(folder / 'matches.csv'))}")
        print(f"one lookup: {single_lookups(held_out, folder / 'store')}")


if __name__ == "__main__":
    main()
