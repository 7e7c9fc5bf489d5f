"""Whatever befalls an update or the filling in of its version, trying again gives the undisturbed result."""

import errno
import itertools
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from dedup_core import open_result, update
from dedup_core.stages.run import export_current
from dedup_core.storage import files
from dedup_core.store.versions import read_version
from tests.cli.command import EXAMPLE, ended, printed, spawn
from tests.production.rig import FULL, Relay, await_progress, on_request
from tests.s3 import s3, s3_endpoint  # noqa: F401
from tests.updates.tables import groups, stranger

NEW = pd.read_csv(EXAMPLE, dtype=str)[:3].assign(id=["a", "b", "c"])


@pytest.fixture(params=["disk", pytest.param("s3", marks=on_request)])
def anywhere(request, store):
    return store if request.param == "disk" else upload(store, request.getfixturevalue("s3"))


def upload(folder, bucket):
    for path in filter(Path.is_file, Path(folder).rglob("*")):
        files.write_bytes(f"{bucket}/{path.relative_to(folder).as_posix()}", path.read_bytes())
    return bucket


@pytest.fixture
def expected(store):
    NEW.to_csv("new.csv", index=False)
    return groups(update(shutil.copytree(store, "undisturbed"), NEW))


def test_the_disk_fills_again_and_again(anywhere, expected, deltas, monkeypatch):
    """Each attempt may write a few more files, so the fault moves through the update, the filling in and the export."""
    replacing, failures = files.replacing, 0

    def filling_up(url):
        if next(writes) >= room:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replacing(url)

    monkeypatch.setattr(files, "replacing", filling_up)
    for room in itertools.count(1, 1 if FULL else 4):  # noqa: B007
        writes = itertools.count()
        try:
            assert update(anywhere, NEW, export=False).version.number == 2
            export_current(anywhere)
            break
        except OSError:
            failures += 1
        assert read_version(anywhere).facts("read")["rows"] == {1: 1000, 2: 1003}[read_version(anywhere).number]
    assert failures > 4
    assert groups(open_result(anywhere)) == expected


@pytest.mark.parametrize("words", ["Applying the changes", pytest.param("Committing", marks=on_request)])
def test_kill_9(anywhere, expected, words):
    process = spawn("update", "new.csv", "--out", anywhere, "--direct")
    await_progress(process, words)
    process.kill()
    ended(process)
    assert update(anywhere, NEW).version.number == 2
    assert groups(open_result(anywhere)) == expected


def test_racing_updates_and_a_reader_lose_no_change(anywhere, deltas):
    def work(number):
        update(anywhere, pd.DataFrame([stranger(number)]), export=number == 1)
        return set(open_result(anywhere).entities["record_id"]) if number == 2 else {f"new{number}"}

    with ThreadPoolExecutor(3) as pool:
        assert all(f"new{number}" in seen for number, seen in enumerate(pool.map(work, range(3))))
    result = open_result(anywhere)
    assert (result.version.number, sorted(result.entities["record_id"][-3:])) == (4, ["new0", "new1", "new2"])


@on_request
def test_s3_refuses_connections_for_ten_seconds(store, expected, s3, s3_endpoint):  # noqa: F811
    with Relay(s3_endpoint) as relay:
        process = spawn(
            "update", "new.csv", "--out", upload(store, s3), "--json", env={"AWS_ENDPOINT_URL_S3": relay.endpoint}
        )
        await_progress(process, "Applying the changes")
        relay.refuse(10)
        assert printed(ended(process))["version"] == 2
    assert groups(open_result(s3)) == expected
