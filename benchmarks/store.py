"""Measure a store of generated customers, and what nightly updates add to it.

    python -m benchmarks.store
    python -m benchmarks.store --rows 100000 --nights 30

Each night changes 1% of the records. Of the changes, 70% are new records, 20% edits and 10% deletions.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd

import dedup_core
from benchmarks.customers import generate
from dedup_flows import sequence
from dedup_tasks.request import Request
from dedup_tasks.steps import WatchedStep


def size_of(store: Path) -> int:
    """Without the files at the top."""
    return sum(path.stat().st_size for path in store.glob("*/**/*") if path.is_file())


def measure(rows: int, nights: int, folder: Path) -> None:
    tenth, store, file = rows // 1000, folder / "store", folder / "records.csv"
    everyone = generate(rows + 7 * tenth * nights).sample(frac=1, random_state=1)
    base, spare = everyone[:rows], everyone[rows:]
    base.to_csv(file, index=False)
    sequence.run(Request([str(file)], str(store), no_export=True), WatchedStep([]))
    first = last = size_of(store)
    print(f"first version: {first / 1e6:,.0f} MB, {first / file.stat().st_size:.2f} times the input")
    touched = base.sample(frac=1, random_state=2)
    for night in range(nights):
        chosen = touched[3 * tenth * night :][: 3 * tenth]
        changes = [chosen[tenth:].assign(phone=""), spare[7 * tenth * night :][: 7 * tenth]]
        dedup_core.update(store, pd.concat(changes), delete=chosen[["id"]][:tenth], export=False)
        size = size_of(store)
        print(f"night {night + 1}: {(size - last) / first:+.1%}, {size / first:.2f} times the first", flush=True)
        last = size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--nights", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(arguments.rows, arguments.nights, Path(folder))


if __name__ == "__main__":
    main()
