"""A lease is a small file by which a running job tells `prune` to wait."""

import json
import os
import socket
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from dedup_core.storage import files
from dedup_core.store.job import Job

_LONGEST_RUN_SECONDS = 48 * 3600
_enclosing: ContextVar[tuple[str, ...]] = ContextVar("leases", default=())


def take_lease(store: str) -> str:
    """Announce a job that this process runs, and return the name of its lease."""
    name = uuid.uuid4().hex
    holder = {"host": socket.gethostname(), "process": os.getpid(), "since": time.time()}
    files.write_bytes(f"{store}/runs/{name}/lease.json", json.dumps(holder).encode())
    return name


@contextmanager
def leased(store: str) -> Iterator[None]:
    """Hold a lease for work that is not yet a job, such as the copy of a database."""
    name = take_lease(store)
    token = _enclosing.set((*_enclosing.get(), name))
    try:
        yield
    finally:
        _enclosing.reset(token)
        files.remove(f"{store}/runs/{name}")


def finish(job: Job) -> None:
    """End a job's lease, whether or not it committed. A second call does nothing."""
    if job.pin.lease:
        files.remove(f"{job.store}/runs/{job.pin.lease}")


def running_jobs(store: str, *, but_ours: bool = False) -> int:
    """Count the jobs that may be running, and drop the leases of those that cannot be.

    `but_ours` leaves out the leases of the `leased` blocks around this call.
    """
    import psutil

    running = 0
    for name in set(files.names_in(f"{store}/runs")).difference(_enclosing.get() if but_ours else ()):
        with suppress(FileNotFoundError, NotADirectoryError, ValueError):
            holder = json.loads(files.read_bytes(f"{store}/runs/{name}/lease.json"))
            died = holder["host"] == socket.gethostname() and not psutil.pid_exists(holder["process"])
            if died or time.time() - holder["since"] > _LONGEST_RUN_SECONDS:
                files.remove(f"{store}/runs/{name}")
            else:
                running += 1
    return running


def trial_labels_url(store: str, lease: str | None) -> str:
    """Where a dry run keeps the entry that it would have added to the log."""
    return f"{store}/runs/{lease}/labels.json"
