"""Time a run on tables of awkward shapes, and every other command on a store of customers.

python -m benchmarks.breadth shapes --rows 100000
python -m benchmarks.breadth commands --rows 1000 100000 1000000
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import customers
from benchmarks.configured_data import SYLLABLES
from benchmarks.processes import DEDUP, Measured, measure

RUN: list[str | Path] = [DEDUP, "run", "input", "--out", "store", "--direct", "--json"]
FROM_PYTHON = "import pandas, dedup_core; dedup_core.dedupe(pandas.read_csv('input/0.csv', dtype=str)).golden"


def people(rows: int) -> pd.DataFrame:
    return customers.generate(rows).drop(columns="entity")


def products(rows: int) -> pd.DataFrame:
    """A title with a model number, and 60 words of description. A fifth are listed again, with words left out."""
    draw = np.random.default_rng(1)
    words = np.array(["".join(parts) for parts in draw.choice(SYLLABLES, (50_000, 3))], object)
    originals = rows - rows // 5
    product = np.append(np.arange(originals), draw.integers(originals, size=rows - originals))

    def phrases(length: int) -> list[str]:
        chosen = words[(len(words) ** draw.random((originals, length))).astype(int) - 1][product]  # Zipf's law.
        chosen[originals:][draw.random((rows - originals, length)) < 0.15] = ""
        return list(map(" ".join, chosen))

    titles = [f"{title} X{number * 7919 % 1_000_003}" for title, number in zip(phrases(5), product, strict=True)]
    prices = draw.uniform(5, 500, originals).round(2)[product]
    return pd.DataFrame({"id": range(rows), "title": titles, "description": phrases(60), "price": prices})


def widened(frame: pd.DataFrame, columns: int) -> pd.DataFrame:
    """With further columns of categories and amounts that say nothing of who a record is."""
    draw, names = np.random.default_rng(1), [f"extra{number}" for number in range(frame.shape[1], columns)]
    pools = np.array(SYLLABLES[:12]), np.arange(100, 90_000) / 100
    return frame.join(pd.DataFrame({name: draw.choice(pools[at % 2], len(frame)) for at, name in enumerate(names)}))


def skewed(rows: int) -> pd.DataFrame:
    """Half of the people have one family name, and nine in ten live in one postcode."""
    frame = people(rows)
    frame.loc[frame["last_name"].str.lower() < "l", "last_name"] = "Nguyen"
    frame.loc[frame["postcode"] < "9", ["city", "postcode"]] = ["Gulati", "46058"]
    return frame


def huge_entities(rows: int, count: int = 10) -> pd.DataFrame:
    """A few people make the first fifth of the rows, which all differ in their phone number."""
    frame, crowd = people(rows), rows // 5
    same = frame.columns.drop(["id", "phone"])
    originals = frame[(frame != "").all(axis="columns")][same][-count:].to_numpy()
    frame.loc[: crowd - 1, same] = originals[np.arange(crowd) % count]
    return frame


def long_cells(rows: int) -> pd.DataFrame:
    """One row in a thousand has a note of 100 KB."""
    return people(rows).assign(note=[f"word{row} " * 10_000 if row % 1000 == 0 else "" for row in range(rows)])


SHAPES: dict[str, Callable[[int], pd.DataFrame]] = {
    "customers": people,
    "1000-files": people,
    "no-duplicates": lambda rows: customers.generate(2 * rows).drop_duplicates("entity").drop(columns="entity")[:rows],
    "skew": skewed,
    "huge-entities": huge_entities,
    "long-cells": long_cells,
    "60-columns": lambda rows: widened(people(rows), 60),
    "500-columns": lambda rows: widened(people(rows // 10), 500),
    "products": products,
}


def write(frame: pd.DataFrame, folder: Path, files: int = 1) -> None:
    (folder / "input").mkdir(exist_ok=True)
    for number in range(files):
        frame[number::files].to_csv(folder / "input" / f"{number}.csv", index=False)


def show(name: str, measured: Measured) -> None:
    details = ""
    if measured.stdout.startswith("{") and "seconds" in (summary := json.loads(measured.stdout)):
        slowest = sorted(summary["seconds"].items(), key=lambda stage: -stage[1])[:3]
        details = "{records:,} records, {entities:,} entities, {pairs_compared:,} pairs; ".format(**summary)
        details += ", ".join(f"{stage} {took:.1f}" for stage, took in slowest)
    print(f"| {name} | {measured} | {details} |", flush=True)


def time_shape(name: str, rows: int, folder: Path) -> None:
    write(SHAPES[name](rows), folder, 1000 if name == "1000-files" else 1)
    show(name, measure(RUN, folder))


def time_commands(rows: int, folder: Path) -> None:
    frame = customers.generate(rows + rows // 100)
    frame[["id", "entity"]][:rows].to_csv(folder / "truth.csv", index=False)
    write(frame[:rows].drop(columns="entity"), folder)
    frame[rows:].drop(columns="entity").to_csv(folder / "queries.csv", index=False)
    pair = list(frame["id"][:2])
    commands: dict[str, list[str | Path]] = {
        "--help": [DEDUP, "--help"],
        "init": [DEDUP, "init", "input"],
        "dedupe(frame)": [sys.executable, "-c", FROM_PYTHON],
        "run": RUN,
        "run, unchanged": RUN,
        "explain": [DEDUP, "explain", "store", *pair],
        "ask": [DEDUP, "ask", "store", "--out", "asked.csv"],
        "pairs": [DEDUP, "pairs", "store", "--out", "pairs.parquet"],
        "check": [DEDUP, "check", "store", "--out", "check.csv"],
        "match": [DEDUP, "match", "queries.csv", "--against", "store", "--out", "matches.csv", "--direct"],
        "evaluate": [DEDUP, "evaluate", "store", "--truth", "truth.csv"],
    }
    for name, command in commands.items():
        show(name, measure(command, folder))
    frame[rows:].drop(columns="entity").to_csv(folder / "input" / "more.csv", index=False)
    commands = {
        "run, 1% added": RUN,
        "run, new threshold": [*RUN, "--threshold", "0.7"],
        "decide": [DEDUP, "decide", "store", "--same", *pair],
        "history": [DEDUP, "history", "store"],
        "rollback": [DEDUP, "rollback", "store", "1"],
        "prune": [DEDUP, "prune", "store", "--keep", "1"],
        "update, 1% added": [DEDUP, "update", "queries.csv", "--out", "store", "--direct", "--no-export"],
        "export": [DEDUP, "export", "store"],
        "erase": [DEDUP, "erase", "store", pair[0]],
    }
    for name, command in commands.items():
        show(name, measure(command, folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["shapes", "commands"])
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000])
    parser.add_argument("--only", nargs="+", choices=SHAPES, default=list(SHAPES))
    options = parser.parse_args()
    for rows in options.rows:
        print(f"\n{rows:,} rows")
        for shape in options.only if options.what == "shapes" else [None]:
            with tempfile.TemporaryDirectory() as folder:
                if shape:
                    time_shape(shape, rows, Path(folder))
                else:
                    time_commands(rows, Path(folder))


if __name__ == "__main__":
    main()
