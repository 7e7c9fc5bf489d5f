"""Use an existing Dask cluster, once it is sure that its workers can do the work."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from platform import python_version_tuple
from typing import TYPE_CHECKING

from dedup_core.base.errors import DedupError, InputError
from dedup_core.storage import files
from dedup_core.storage.code_version import code_version

if TYPE_CHECKING:
    from distributed import Client

_PATIENCE_SECONDS = 15
_FIRST_WORKER_SECONDS = 300


@contextmanager
def connect(address: str, store: str) -> Iterator[Client]:
    """A client of the scheduler at `address`, whose workers run this code and see the open `store`."""
    from distributed import Client

    try:
        client = Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise InputError(f"{address}: no Dask scheduler answers; check the address, or leave out --scheduler") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise DedupError(f"{address}: the cluster has no workers; start one with `dask worker {address}`") from None
        _require_same_software(client, address)
        _require_shared_store(client, store)
        yield client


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
