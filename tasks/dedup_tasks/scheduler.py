"""Use an existing Dask cluster, once it is sure that its workers can do the work."""

import re
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from importlib.metadata import version
from platform import python_version_tuple
from typing import TYPE_CHECKING, NamedTuple

from dedup_core.base.errors import DedupError, InputError
from dedup_core.base.memory import release_freed_memory
from dedup_core.storage import files
from dedup_core.storage.code_version import code_version
from dedup_core.storage.table_file import keep_no_text
from dedup_tasks.failures import revealed

if TYPE_CHECKING:
    from distributed import Client

_PATIENCE_SECONDS = 15
_FIRST_WORKER_SECONDS = 300
_NEXT_WORKER_SECONDS = 60
_LOOK_EVERY_SECONDS = 1


class _Workers(NamedTuple):
    running: int
    paused: list[str]


@contextmanager
def connect(address: str, store: str, notify: Callable[[str], None]) -> Iterator[Client]:
    """A client of the scheduler at `address`, whose workers run this code and see the open `store`.

    If the cluster loses its scheduler or all its workers, the block ends with an error that says so.
    """
    from distributed import Client

    try:
        client = Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise InputError(f"{address}: no Dask scheduler answers; check the address, or leave out --scheduler") from None
    with client, _watched(client, address, notify):
        client.wait_for_workers(1)
        _require_same_software(client, address)
        _require_shared_store(client, store)
        client.run(keep_no_text)
        yield client


@contextmanager
def _watched(client: Client, address: str, notify: Callable[[str], None]) -> Iterator[None]:
    """Dask waits for ever for a worker, even one paused for its memory. Closing the client is what ends the wait."""
    from distributed import KilledWorker

    done, deserted, full = threading.Event(), threading.Event(), threading.Event()

    def watch() -> None:
        patience, deadline = _FIRST_WORKER_SECONDS, None
        while True:
            if (workers := _workers_of(client)) is None:
                break
            if workers.paused:
                with suppress(OSError, RuntimeError):  # It may have just been killed.
                    client.run(release_freed_memory, workers=workers.paused, on_error="ignore")
            if workers.running:
                patience, deadline = _NEXT_WORKER_SECONDS, None
            elif deadline is None:
                deadline = time.monotonic() + patience
                lacking = "workers with free memory" if workers.paused else "workers"
                notify(f"{address} has no {lacking}; waiting {patience} s for one")
            elif time.monotonic() > deadline:
                (full if workers.paused else deserted).set()
                break
            if done.wait(_LOOK_EVERY_SECONDS):
                return
        client.close()

    threading.Thread(target=copy_context().run, args=[watch], daemon=True).start()
    try:
        yield
    except Exception as error:
        if full.is_set():
            fault = "every worker is out of memory; give them more, or lower layout.part_rows"
        elif deserted.is_set():
            fault = f"the cluster has no workers; start one with `dask worker {address}`"
        elif isinstance(revealed(error), KilledWorker):
            fault = "a task killed every worker that took it; give them more memory, or lower layout.part_rows"
        elif _workers_of(client) is None:
            fault = "the Dask scheduler stopped answering; start it"
        else:
            raise
        raise DedupError(f"{address}: {fault}, and run again: finished stages are kept") from error
    finally:
        done.set()


def _workers_of(client: Client) -> _Workers | None:
    """None if the scheduler does not answer."""
    try:
        if client.status != "running":
            return None
        count, described = len(client.nthreads()), client.scheduler_info(n_workers=-1)["workers"]
        paused = [address for address, worker in described.items() if worker["status"] == "paused"]
        return _Workers(max(0, count - len(paused)), paused)
    except OSError, RuntimeError, AttributeError:  # The last two, if the client closes meanwhile.
        return None


def workers_see(client: Client, url: str) -> bool:
    """Whether every worker finds a file of the same size at `url` as this process does."""
    size = _size(url)
    return all(found == size for found in client.run(_size, url, on_error="return").values())


def _require_same_software(client: Client, address: str) -> None:
    ours = _software()
    try:  # The scheduler unpacks each task on its way, so it needs the code too.
        members = client.run(_software) | {address: client.run_on_scheduler(_software)}
    except Exception as error:  # Dask reports a function that it could not load as a bare Exception.
        if not re.search("ImportError|ModuleNotFoundError", repr(error)):
            raise
        raise InputError(
            f"{address}: the cluster cannot import dedup ({error}); install this release on its scheduler and workers"
        ) from None
    for member, theirs in members.items():
        if name := next((name for name in ours if theirs.get(name) != ours[name]), None):
            raise InputError(
                f"{member} has {name} {theirs.get(name)} and this process has {ours[name]}; "
                "install the same dedup and requirements.txt on both, and restart the cluster"
            )


def _require_shared_store(client: Client, store: str) -> None:
    probe = f"{store}/.probe-{uuid.uuid4().hex}"
    files.write_bytes(probe, b"probe")
    try:
        if not workers_see(client, probe):
            fix = "use an s3:// store or a shared folder" if files.local_path(store) else "give them its AWS settings"
            raise InputError(f"{store}: the cluster's workers cannot see this store; {fix}")
    finally:
        files.remove(probe)


def _software() -> dict[str, str]:
    libraries = {name: version(name) for name in ("distributed", "numba", "numpy", "pyarrow", "rapidfuzz")}
    return {"Python": ".".join(python_version_tuple()[:2]), **libraries, "dedup build": code_version()[:12]}


def _size(url: str) -> int:
    filesystem, path = files.locate(url)
    return int(filesystem.size(path))
