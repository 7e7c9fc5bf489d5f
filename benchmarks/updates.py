"""Time updates and the service on generated customers, beside a first run on the same machine.

    python -m benchmarks.updates
    python -m benchmarks.updates --rows 100000

Of the changes, 70% are new records, 20% edits and 10% deletions.
"""

import argparse
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import httpx
import numpy as np
import pandas as pd

import dedup_core
from benchmarks.customers import generate
from benchmarks.lookup import timed
from benchmarks.processes import DEDUP

REQUESTS = 300
TOKEN = "the-benchmarks-token"


def write_changes(base: pd.DataFrame, spare: pd.DataFrame, count: int, folder: Path) -> None:
    """Write `changes.csv`, `gone.csv`, and the whole changed table as `changed.csv`."""
    chosen = base.sample(3 * count // 10, random_state=1)
    gone, edited = chosen[: count // 10], chosen[count // 10 :].assign(phone="")
    added = spare[: count - len(chosen)]
    pd.concat([edited, added]).to_csv(folder / "changes.csv", index=False)
    gone[["id"]].to_csv(folder / "gone.csv", index=False)
    whole = pd.concat([base.drop(index=chosen.index), edited]).sort_index()
    pd.concat([whole, added]).to_csv(folder / "changed.csv", index=False)


def on_a_copy(command: list[str], folder: Path) -> str:
    shutil.rmtree(folder / "copy", ignore_errors=True)
    shutil.copytree(folder / "store", folder / "copy")
    return timed([*command, "--out", "copy", "--direct"], folder)


def time_the_service(records: pd.DataFrame, store: Path) -> None:
    command, environment = [DEDUP, "serve", str(store)], os.environ | {"DEDUP_TOKEN": TOKEN}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            [address, *_] = re.findall(r"http://[\d.:]+", server.stdout.readline())
            headers = {"Authorization": f"Bearer {TOKEN}"}
            with httpx.Client(base_url=address, headers=headers, timeout=600, trust_env=False) as client:
                bodies = [{"record": record} for record in records.to_dict("records")]
                time_requests(client, "lookup", [client.build_request("POST", "/lookup", json=one) for one in bodies])
                added = time_requests(client, "add", [client.build_request("POST", "/records", json=b) for b in bodies])
                time_requests(client, "entity", [client.build_request("GET", f"/entities/{one}") for one in added])
        finally:
            server.kill()
    published = dedup_core.update(store, export=False).moves
    kept = records["id"].map(published.set_index("record_id")["entity_after"]) == added
    print(f"the next version kept {kept.sum()} of {len(added)} ids")


def time_requests(client: httpx.Client, name: str, requests: list[httpx.Request]) -> list[str]:
    """Print how long they took, and return the entity ids in the answers."""
    seconds, entities = [], []
    for request in requests:
        started = time.perf_counter()
        entities.append(client.send(request).raise_for_status().json().get("entity_id"))
        seconds.append(time.perf_counter() - started)
    median, slow = 1000 * np.percentile(seconds[1:], [50, 99])
    print(f"{name} over HTTP: median {median:.1f} ms, 99th percentile {slow:.1f} ms, the first {seconds[0]:.1f} s")
    return entities


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000, help="records in the store")
    rows = parser.parse_args().rows
    people = generate(rows + max(rows // 100, REQUESTS)).drop(columns="entity")
    base, spare = people[:rows], people[rows:]
    with tempfile.TemporaryDirectory() as name:
        folder, update = Path(name), ["update", "changes.csv", "--delete", "gone.csv"]
        base.to_csv(folder / "base.csv", index=False)
        print(f"first run: {timed(['run', 'base.csv', '--out', 'store', '--no-export', '--direct'], folder)}")
        for count in (100, rows // 100):
            write_changes(base, spare, count, folder)
            print(f"update of {count:,}: {on_a_copy([*update, '--no-export'], folder)}")
        print(f"  then compacted and exported: {timed(['export', 'copy'], folder)}")
        print(f"run with {count:,} changed: {on_a_copy(['run', 'changed.csv', '--no-export'], folder)}")
        print(f"update of {count:,}, with its export: {on_a_copy(update, folder)}")
        time_the_service(spare[:REQUESTS], folder / "store")


if __name__ == "__main__":
    main()
