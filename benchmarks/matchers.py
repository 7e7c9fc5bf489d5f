"""Time the composite distance and the weighted match, each as a whole process, and check what they give.

    python -m benchmarks.matchers albums
    python -m benchmarks.matchers weighted --url postgresql+psycopg://USER@127.0.0.1/DATABASE

`weighted` makes a table with a random name in that database, and drops it afterwards.
"""

import argparse
import json
import os
import tempfile
import tomllib
import uuid
from pathlib import Path
from typing import Any

import pandas as pd
import sqlalchemy as sql

from benchmarks import configured_data
from benchmarks.processes import DEDUP, measure
from tests.matchers.brute_force import near_records

EXAMPLES = Path(__file__).parents[1] / "examples"
WARM_UP_ROWS = 3000
CHECKED_GROUP_ROWS = 1500


def timed_run(source: str, config: Path, folder: Path) -> tuple[dict[str, Any], str]:
    """A run into a new store: its summary, and its times in words."""
    before = os.times()
    measured = measure([DEDUP, "run", source, "--out", "store", "--config", config, "--direct", "--json"], folder)
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    summary = json.loads(measured.stdout)
    stages = ", ".join(f"{name} {took:.1f}" for name, took in summary["seconds"].items() if took >= 0.3)
    counts = f"{summary['records']:,} records, {summary['entities']:,} entities, {summary['pairs_compared']:,} pairs"
    return summary, f"{counts}: {measured.seconds:.1f} s wall, {cpu:.1f} s CPU ({stages})"


def albums(rows: int, folder: Path) -> str:
    records, config = configured_data.albums(rows), EXAMPLES / "albums/dedup.toml"
    records.to_csv(folder / "albums.csv", index=False)
    _, times = timed_run("albums.csv", config, folder)
    sizes = records["tracks"].value_counts()
    groups = sizes[sizes <= CHECKED_GROUP_ROWS].index[:4]
    sample = pd.read_csv(folder / "store/entities.csv", dtype=str, keep_default_na=False)
    sample = sample[sample["tracks"].isin(groups)]
    expected = near_records(sample.to_dict("records"), **tomllib.loads(config.read_text())["distances"])
    if {frozenset(ids) for _, ids in sample.groupby("entity_id")["id"]} != expected:
        raise SystemExit("the entities differ from those of brute force")
    return f"{times}\nequal to brute force on {len(groups)} groups: {len(sample):,} records, {len(expected):,} entities"


def weighted(rows: int, folder: Path, url: str) -> str:
    engine, name = sql.create_engine(url, poolclass=sql.NullPool), f"bench_{uuid.uuid4().hex[:8]}"
    configured_data.billing(rows).to_sql(name, engine, index=False)
    try:
        summary, times = timed_run(f"{url}#{name}", EXAMPLES / "billing/write_back.toml", folder)
        written = pd.read_sql_table(name, engine)["customer_id"]
        if written.isna().any() or written.nunique() != summary["entities"]:
            raise SystemExit("the table does not hold the entity ids")
        failure = fail_halfway(engine, name, rows, f"{url}#{name}", folder)
        return f"{times}\n{summary['blocked']}; wrote {', '.join(summary['written_back'])}\n{failure}"
    finally:
        sql.Table(name, sql.MetaData()).drop(engine)


def fail_halfway(engine: sql.Engine, name: str, rows: int, source: str, folder: Path) -> str:
    """Run again on an empty column that refuses the ids of the second half of the table."""
    with engine.begin() as connection:
        connection.exec_driver_sql(f"ALTER TABLE {name} DROP COLUMN customer_id")
        check = f"CHECK (customer_id IS NULL OR id <= {rows // 2})"
        connection.exec_driver_sql(f"ALTER TABLE {name} ADD COLUMN customer_id BIGINT {check}")
    before = pd.read_sql_table(name, engine)
    try:
        timed_run(source, EXAMPLES / "billing/write_back.toml", folder)
    except ChildProcessError as error:
        if "the database says" in str(error) and before.equals(pd.read_sql_table(name, engine)):
            return "a failure halfway left the table as it was"
    raise SystemExit("the write did not fail cleanly")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workflow", choices=["albums", "weighted"])
    parser.add_argument("--rows", type=int, help="by default 130,000 albums, or 100,000 billing records")
    parser.add_argument("--url", help="the database for `weighted`")
    arguments = parser.parse_args()
    if arguments.workflow == "weighted" and not arguments.url:
        parser.error("weighted needs --url")
    full = arguments.rows or (130_000 if arguments.workflow == "albums" else 100_000)
    for rows in (WARM_UP_ROWS, full):  # The first run compiles the kernels.
        with tempfile.TemporaryDirectory() as folder:
            is_albums = arguments.workflow == "albums"
            outcome = albums(rows, Path(folder)) if is_albums else weighted(rows, Path(folder), arguments.url)
    print(outcome)


if __name__ == "__main__":
    main()
