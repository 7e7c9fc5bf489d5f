"""Run on two Dask workers of one thread that share only S3, and check the result against a run on one machine."""

import json
import os
import shutil
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from distributed import Client

from benchmarks.processes import DEDUP, Measured, measure
from dedup_core.storage import files
from deployments.stack import HOST, Ports, Services, settings_for

WORKER_MEMORY = "2GB"


def against_one_machine(records: Path, store: str | None, folder: Path) -> tuple[Measured, Measured]:
    """Both runs go through Prefect. Without a `store`, the S3 server is moto's emulator, on this machine's cores."""
    alone = _run(str(records), "local", folder)
    with Services(folder, os.environ) as services:
        store = store or _start_s3(services)
        if files.names_in(store):
            sys.exit(f"{store} is not empty")
        with records.open("rb") as original, files.replacing(f"{store}/{records.name}") as copy:
            shutil.copyfileobj(original, copy, 1 << 24)
        with _cluster(services) as address:
            shared = _run(f"{store}/{records.name}", f"{store}/store", folder, "--scheduler", address)
        for table in ("entities.csv", "golden.csv"):
            if files.digest(f"{store}/store/{table}") != files.digest(str(folder / "local" / table)):
                sys.exit(f"the cluster's {table} differs from one machine's")
    return shared, alone


def _start_s3(services: Services) -> str:
    """Point this process and its children at the emulator, and return a bucket there."""
    port = _free_port()
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update({name: value for name, value in settings_for(Ports(s3=port)).items() if name.startswith("AWS_")})
    os.environ.update(AWS_EC2_METADATA_DISABLED="true", no_proxy=HOST)
    services.start("s3", f"moto.server -H {HOST} -p {port}", port=port)
    filesystem, bucket = files.locate(url := "s3://dedup")
    filesystem.mkdir(bucket)
    return url


@contextmanager
def _cluster(services: Services) -> Iterator[str]:
    """Yields its address. Dask's nanny kills a worker that outgrows its memory, and starts another."""
    services.start_dask(port := _free_port(), 2, limits=f"--nanny --memory-limit {WORKER_MEMORY}")
    with Client(address := f"tcp://{HOST}:{port}", set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        before = client.run(os.getpid)
        yield address
        if client.run(os.getpid) != before:
            sys.exit(f"a worker was restarted; it may have outgrown {WORKER_MEMORY}")
        for name, process in services.running.items():
            members = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
            print(f"{name}: {sum(sum(member.cpu_times()[:2]) for member in members):.1f} CPU s", file=sys.stderr)


def _run(records: str, store: str, folder: Path, *options: str) -> Measured:
    measured = measure([DEDUP, "run", records, "--out", store, "--json", *options], folder)
    stages = "; ".join(f"{name} {took:.1f} s" for name, took in json.loads(measured.stdout)["seconds"].items())
    print(f"{store}: {stages}", file=sys.stderr)
    return measured


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])
