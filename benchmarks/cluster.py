"""Run on separate Dask workers that share only the store, and check the entities against a run on one machine.

    python -m benchmarks.cluster records.csv --store s3://bucket/new-prefix

Two workers of one thread each do the whole run, through Prefect. Then one alone repeats the compare stage.
"""

import argparse
import json
import os
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
from distributed import Client

from benchmarks.processes import DEDUP, measure
from dedup_core.storage import files
from deployments.stack import HOST, Services

EXAMPLE = Path(__file__).parent.parent / "examples/customers.csv"


@contextmanager
def cluster(folder: Path, workers: int, memory: str) -> Iterator[tuple[str, Client]]:
    """Yields its address, and a client. Dask's nanny kills a worker that outgrows its memory, and starts another."""
    with socket.create_server((HOST, 0)) as listener:
        port = listener.getsockname()[1]
    with Services(folder, os.environ) as services:
        services.start_dask(port, workers, limits=f"--nanny --memory-limit {memory}")
        with Client(address := f"tcp://{HOST}:{port}", set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=120)
            before = client.run(os.getpid)
            yield address, client
            if client.run(os.getpid) != before:
                raise SystemExit(f"a worker was restarted; it may have outgrown {memory}")


def peak_gigabytes() -> float:
    """Of this process. Linux counts it in kilobytes."""
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if psutil.LINUX else 1e9)


def run(records: str, store: str, folder: Path, *options: str) -> dict[str, Any]:
    measured = measure([DEDUP, "run", records, "--out", store, "--json", *options], folder)
    summary: dict[str, Any] = json.loads(measured.stdout)
    stages = ", ".join(f"{name} {took:.1f}" for name, took in summary["seconds"].items() if took > 0.5)
    print(f"  {measured.seconds:.0f} s, {measured.peak_bytes / 1e9:.2f} GB in the command's processes; {stages}")
    return summary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("records", type=Path)
    parser.add_argument("--store", required=True, help="an s3:// prefix or an absolute folder that does not exist yet")
    parser.add_argument("--memory", default="2GB", help="of each worker")
    options = parser.parse_args()
    if files.names_in(options.store):
        parser.error(f"{options.store} is not empty")
    records, store = f"{options.store}/{options.records.name}", f"{options.store}/store"
    with options.records.open("rb") as original, files.replacing(records) as copy:
        shutil.copyfileobj(original, copy, 1 << 24)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print("two workers:")
        with cluster(folder, 2, options.memory) as (address, client):
            two = run(records, store, folder, "--scheduler", address)["seconds"]["compare"]
            print(f"  workers' peaks: {', '.join(f'{peak:.2f} GB' for peak in client.run(peak_gigabytes).values())}")
        print("one worker, compare only:")
        files.remove(f"{store}/artifacts/compare")
        with cluster(folder, 1, options.memory) as (address, _):
            measure([DEDUP, "run", EXAMPLE, "--out", f"{options.store}/warm-up", "--scheduler", address], folder)
            one = run(records, store, folder, "--scheduler", address)["seconds"]["compare"]
        print(f"two workers compare {one / two:.2f}x as fast as one\none machine:")
        run(str(options.records.resolve()), "local", folder, "--direct")
        for table in ("entities.csv", "golden.csv"):
            if files.digest(f"{store}/{table}") != files.digest(str(folder / "local" / table)):
                raise SystemExit(f"{table} differs")
        print("the entities and golden records are the same, byte for byte")


if __name__ == "__main__":
    main()
