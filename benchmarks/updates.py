"""Measure updates, the store's growth and the service on generated customers, beside a first run.

    python -m benchmarks.updates                     all but `tenfold`, which needs 20 GB of disk
    python -m benchmarks.updates tenfold
    python -m benchmarks.updates nights --rows 100000 --nightly run

Of the changes, 70% are new records, 20% edits and 10% deletions. Times include the command's start-up.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np
import pandas as pd
import psutil

import dedup_core
from benchmarks.customers import generate
from benchmarks.processes import DEDUP, measure

REQUESTS = 300
TOKEN = "the-benchmarks-token"
COMMANDS = {"update": ["update", "changes.csv", "--delete", "gone.csv"], "run": ["run", "records.csv"]}


class Time(NamedTuple):
    wall: float
    cpu: float
    is_delta: bool

    def __str__(self) -> str:
        return f"{self.wall:.2f} s wall, {self.cpu:.2f} s CPU, a {'delta' if self.is_delta else 'full'} version"

    def against(self, other: Time, called: str) -> str:
        return f"{self}; {self.wall / other.wall:.2f} and {self.cpu / other.cpu:.2f} times {called}"


@dataclass
class Setting:
    """A table, records that it lacks, and the folder that holds it and its first version."""

    table: pd.DataFrame
    spare: pd.DataFrame
    folder: Path
    options: list[str]

    def dedup(self, *command: str, store: str = "store") -> Time:
        measured = measure([DEDUP, *command, "--out", store, "--json", *self.options], self.folder)
        return Time(measured.seconds, measured.cpu_seconds, bool(json.loads(measured.stdout)["base"]))

    def copy(self) -> Path:
        shutil.rmtree(self.folder / "copy", ignore_errors=True)
        copy = shutil.copytree(self.folder / "store", self.folder / "copy")
        os.sync()  # Else writing the copy out would be timed too.
        return copy

    def on_a_copy(self, *command: str) -> Time:
        return self.dedup(*command, store=self.copy().name)

    def change(self, table: pd.DataFrame, count: int, night: int = 0, *, whole: bool) -> pd.DataFrame:
        """Write the files that `COMMANDS` read, and return the changed table."""
        chosen = table.sample(3 * count // 10, random_state=night)
        gone, edited = chosen[: count // 10], chosen[count // 10 :].copy()
        edited["street"] = self.spare["street"].sample(len(edited), random_state=night).to_numpy()
        added = self.spare[night * (count - len(chosen)) :][: count - len(chosen)]
        pd.concat([edited, added]).to_csv(self.folder / "changes.csv", index=False)
        gone[["id"]].to_csv(self.folder / "gone.csv", index=False)
        table = pd.concat([table.drop(index=chosen.index), edited, added]).sort_index()
        if whole:
            table.to_csv(self.folder / "records.csv", index=False)
        return table


def set_up(rows: int, spare: int, folder: Path, options: list[str]) -> Setting:
    people = generate(rows + spare).drop(columns="entity")
    folder.mkdir()
    people[:rows].to_csv(folder / "first.csv", index=False)
    return Setting(people[:rows], people[rows:], folder, options)


def compile_kernels(folder: Path) -> None:
    """Else the first run would include that work, and flatter every share of it."""
    small = set_up(100_000, REQUESTS, folder, ["--direct"])
    small.dedup("run", "first.csv")
    small.change(small.table, 100, whole=False)
    small.dedup(*COMMANDS["update"])


def commands(setting: Setting, first: Time) -> None:
    unexported, count = setting.dedup("run", "first.csv", "--no-export", store="unexported"), len(setting.table) // 100
    print(f"first run --no-export: {unexported}")
    setting.change(setting.table, 100, whole=False)
    print(f"update --no-export of 100: {setting.on_a_copy(*COMMANDS['update'], '--no-export')}")
    setting.change(setting.table, count, whole=True)
    update = setting.on_a_copy(*COMMANDS["update"], "--no-export")
    print(f"update --no-export of {count:,}: {update.against(unexported, 'a first run --no-export')}")
    for name, command in COMMANDS.items():
        print(f"{name} with {count:,} changed: {setting.on_a_copy(*command).against(first, 'a first run')}")


def tenfold(small: Setting) -> None:
    count, times = len(small.table) // 100, []
    large = set_up(10 * len(small.table), count, small.folder.with_name("tenfold"), small.options)
    large.dedup("run", "first.csv", "--no-export")
    for setting in (small, large):
        setting.change(setting.table, count, whole=False)
        times.append(min(setting.on_a_copy(*COMMANDS["update"], "--no-export") for _ in range(3)))
    print(f"update --no-export of {count:,} at {len(small.table):,}, best of three: {times[0]}")
    print(f"  at {len(large.table):,}: {times[1].against(times[0], 'that')}")


def nights(setting: Setting, count: int, nightly: str) -> None:
    """Each changes 1% of the records, by a command with its default options."""
    store, table = setting.copy(), setting.table

    def size() -> int:
        return sum(path.stat().st_size for path in store.glob("*/**/*") if path.is_file())

    first = last = size()
    given = (setting.folder / "first.csv").stat().st_size
    print(f"the store, without the files at its top: {first / 1e6:,.0f} MB, {first / given:.2f} times the input")
    for night in range(count):
        table = setting.change(table, len(setting.table) // 100, night, whole=nightly == "run")
        took = setting.dedup(*COMMANDS[nightly], store=store.name)
        print(f"night {night + 1}: {(size() - last) / first:+.1%}, {size() / first:.2f} times the first; {took}")
        last = size()


def service(setting: Setting) -> None:
    store, records = setting.copy(), setting.spare[:REQUESTS]
    command, environment = [DEDUP, "serve", str(store)], os.environ | {"DEDUP_TOKEN": TOKEN}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            [address, *_] = re.findall(r"http://[\d.:]+", server.stdout.readline())
            headers, process = {"Authorization": f"Bearer {TOKEN}"}, psutil.Process(server.pid)
            with httpx.Client(base_url=address, headers=headers, timeout=600, trust_env=False) as client:
                bodies = [{"record": record} for record in records.to_dict("records")]
                lookups, adds = (
                    [client.build_request("POST", to, json=b) for b in bodies] for to in ("/lookup", "/records")
                )
                time_requests(client, process, "lookup", lookups)
                added = time_requests(client, process, "add", adds)
                time_requests(client, process, "entity", [client.build_request("GET", f"/entities/{e}") for e in added])
        finally:
            server.kill()
    published = dedup_core.update(store, export=False).moves
    kept = records["id"].map(published.set_index("record_id")["entity_after"]) == added
    print(f"after a kill, the next version kept {kept.sum()} of {len(added)} ids")


def time_requests(client: httpx.Client, server: psutil.Process, name: str, requests: list[httpx.Request]) -> list[str]:
    """Print how long they took, and return the entity ids in the answers."""
    seconds, entities, used = [], [], []
    for request in requests:
        used.append(sum(server.cpu_times()[:2]))
        started = time.perf_counter()
        entities.append(client.send(request).raise_for_status().json().get("entity_id"))
        seconds.append(time.perf_counter() - started)
    median, slow = 1000 * np.percentile(seconds[1:], [50, 99])
    cpu = 1000 * np.diff(used[len(used) // 3 :]).mean()  # The first requests read the tables.
    print(
        f"{name} over HTTP: median {median:.1f} ms wall, 99th percentile {slow:.1f} ms, the first {seconds[0]:.1f} s; "
        f"mean {cpu:.1f} ms of the service's CPU"
    )
    return entities


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", choices=["commands", "service", "nights", "tenfold"])
    parser.add_argument("--rows", type=int, default=1_000_000, help="records in the store")
    parser.add_argument("--nights", type=int, default=30)
    parser.add_argument("--nightly", choices=COMMANDS, default="update", help="the command of each night")
    parser.add_argument("--prefect", action="store_true", help="leave out --direct, as users do")
    given = parser.parse_args()
    parts, spare = given.parts or ["commands", "service", "nights"], max(given.nights * given.rows // 100, REQUESTS)
    with tempfile.TemporaryDirectory() as folder:
        compile_kernels(Path(folder, "small"))
        setting = set_up(given.rows, spare, Path(folder, "customers"), [] if given.prefect else ["--direct"])
        print(f"first run: {(first := setting.dedup('run', 'first.csv'))}")
        if "commands" in parts:
            commands(setting, first)
        if "service" in parts:
            service(setting)
        if "nights" in parts:
            nights(setting, given.nights, given.nightly)
        if "tenfold" in parts:
            tenfold(setting)


if __name__ == "__main__":
    main()
