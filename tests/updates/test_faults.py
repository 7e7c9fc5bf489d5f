"""Whatever befalls a delta version, its export or a compaction, every version stays readable and a retry ends well.

A store goes from version 2, a delta, to version 3, another, and then to version 4, which compacts them.
DEDUP_TEST_FULL=1 tries many more moments, and S3.
"""

import errno
import itertools
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread
from types import SimpleNamespace
from unittest import mock

import pandas as pd
import pytest
from s3fs import S3FileSystem

from dedup_core import open_index, open_result, update
from dedup_core.stages.delta import limits
from dedup_core.storage import files
from dedup_core.store.prune import prune
from dedup_core.store.versions import read_version
from tests.cli.command import EXAMPLE, ended, environment, printed, spawn
from tests.production.rig import FULL, Relay, await_progress, eventually, on_request
from tests.s3 import s3, s3_endpoint  # noqa: F401
from tests.updates.tables import SMALL_TABLES_TOO, stranger

CUSTOMERS = pd.read_csv(EXAMPLE, dtype=str, keep_default_na=False)
EXPORTS = ("entities.csv", "golden.csv", "duplicates.csv", "review.csv", "moves.csv")
WRITES, DELETIONS = ("replacing", "replacing_unless_changed"), ("remove", "remove_file")
FAULTS = {
    # After a kill not even the code that tidies up has any effect.
    "kill": (RuntimeError("killed"), WRITES + DELETIONS),
    "full disk": (OSError(errno.ENOSPC, "No space left on device"), WRITES),
    "outage": (ConnectionError("refused"), (*WRITES, *DELETIONS, "read_bytes", "details", "listing", "names_in")),
}

pytestmark = pytest.mark.usefixtures("deltas")


def go_on(store):
    """Make versions 3 and 4, or what is left of them."""
    if read_version(store).number < 4:
        update(store, CUSTOMERS[200:203].assign(id=["a", "b", "c"]), delete=[CUSTOMERS["id"][0]])
    with mock.patch.object(limits, "MOST_TAKEN", 0.1):
        update(store, CUSTOMERS[300:303].assign(id=["d", "e", "f"]))


def state(result):
    return result.entities.to_csv(), result.golden.to_csv()


def exports(store):
    return {name: files.read_bytes(f"{store}/{name}") for name in EXPORTS}


@pytest.fixture(scope="module")
def undisturbed(first_version, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    with mock.patch.multiple(limits, **SMALL_TABLES_TOO):
        start = str(shutil.copytree(first_version, folder / "start"))
        update(start, CUSTOMERS[:120].assign(city=CUSTOMERS["city"] + "."))
        go_on(end := str(shutil.copytree(start, folder / "end")))
    versions = [read_version(end, number) for number in range(1, 5)]
    assert [version.base for version in versions] == [None, 1, 1, None]
    assert all("base" in rows.manifest for rows in (versions[0].artifact("read"), versions[1].artifact("delta:rows")))
    states = {number: state(open_result(end, number)) for number in range(1, 5)}
    return SimpleNamespace(start=start, states=states, exports=exports(end))


@pytest.fixture(params=["disk", pytest.param("s3", marks=on_request)])
def anywhere(request, undisturbed, tmp_path):
    store = f"{tmp_path if request.param == 'disk' else request.getfixturevalue('s3')}/store"
    for path in filter(Path.is_file, Path(undisturbed.start).rglob("*")):
        files.write_bytes(f"{store}/{path.relative_to(undisturbed.start).as_posix()}", path.read_bytes())
    return store


def assert_readable(store, undisturbed):
    for number in range(1, read_version(store).number + 1):
        assert state(open_result(store, number)) == undisturbed.states[number]


def assert_ends_well(store, undisturbed):
    go_on(store)
    assert read_version(store).number == 4
    assert_readable(store, undisturbed)
    assert exports(store) == undisturbed.exports
    assert not [name for name in files.names_in(store) if "edited" in name]
    assert len(files.names_in(f"{store}/artifacts/block")) == 1  # The compaction was finished too.


@contextmanager
def failing(fault, moment):
    """From a write or a deletion on, each call that the fault affects fails. Yields whether that moment came."""
    (error, affected), changes, came = FAULTS[fault], itertools.count(), Event()

    def faulty(name, real):
        def call(*arguments, **named):
            if name in WRITES + DELETIONS and next(changes) >= moment:
                came.set()
            if came.is_set():
                raise error
            return real(*arguments, **named)

        return call

    try:
        with mock.patch.multiple(files, **{name: faulty(name, getattr(files, name)) for name in affected}):
            yield came
    except type(error):
        assert came.is_set()


@pytest.mark.parametrize("fault", ["kill", "full disk", pytest.param("outage", marks=on_request)])
def test_a_fault_again_and_again(anywhere, undisturbed, fault):
    """Each attempt comes a little further, so the fault moves through the deltas, the exports and the compaction."""
    seen = set()
    for moment in itertools.count(3, 5 if FULL else 17):
        with failing(fault, moment) as came:
            go_on(anywhere)
        files.remove(f"{anywhere}/runs")  # A dead process's lease counts for nothing, but this one lives.
        if not came.is_set():
            break
        seen.add(read_version(anywhere).number)
        assert_readable(anywhere, undisturbed)
    assert seen == {2, 3, 4}
    assert_ends_well(anywhere, undisturbed)


@on_request
@pytest.mark.parametrize("fault", FAULTS)
def test_one_fault_in_a_fresh_store(undisturbed, tmp_path, fault):
    for moment in itertools.count(3 * list(FAULTS).index(fault), 10):
        store = str(shutil.copytree(undisturbed.start, tmp_path / "store"))
        with failing(fault, moment) as came:
            go_on(store)
        files.remove(f"{store}/runs")
        assert_readable(store, undisturbed)
        assert_ends_well(store, undisturbed)
        shutil.rmtree(store)
        if not came.is_set():
            break
    assert moment > 100


def going_on_elsewhere(store, stop_at, **variables):
    """Start `go_on` in a process, which says so and waits for a line before it first writes a file with these words."""
    script = f"""
import sys
from unittest import mock
from tests.updates.test_faults import SMALL_TABLES_TOO, files, go_on, limits

def write(url, content, real=files.write_bytes, stops=[{stop_at!r}]):
    if stops and stops[0] in url and stops.pop():
        print("there", file=sys.stderr, flush=True)
        input()
    real(url, content)

with mock.patch.multiple(limits, **SMALL_TABLES_TOO), mock.patch.object(files, "write_bytes", write):
    go_on({store!r})
"""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    options = {"cwd": EXAMPLE.parents[1], "env": environment(**variables), "text": True}
    process = subprocess.Popen([sys.executable, "-c", script], **pipes, **options)
    await_progress(process, "there")
    return process


PLACES = ["/artifacts/place/", "/versions/copies/00000003", "/exports/golden", "/artifacts/profile/", "compacted.json"]


@pytest.mark.parametrize("place", [".own.arrow", *(pytest.param(place, marks=on_request) for place in PLACES)])
def test_kill_9(anywhere, undisturbed, place):
    """On S3 a patch's files lie in a pack."""
    process = going_on_elsewhere(anywhere, "/pack-" if files.is_remote(anywhere) and "own" in place else place)
    process.kill()
    assert ended(process).returncode == -signal.SIGKILL
    assert_readable(anywhere, undisturbed)
    assert_ends_well(anywhere, undisturbed)


@on_request
@pytest.mark.parametrize("place", [place for place in PLACES if "exports" not in place])
def test_a_process_that_was_overtaken_does_no_harm(anywhere, undisturbed, place):
    """One that is writing the exports keeps others waiting, and is not overtaken."""
    process = going_on_elsewhere(anywhere, place)
    go_on(anywhere)
    _, complaints = process.communicate("\n", timeout=900)
    assert process.returncode == 0, complaints
    assert_readable(anywhere, undisturbed)
    assert exports(anywhere) == undisturbed.exports


@on_request
@pytest.mark.parametrize("anywhere", ["s3"], indirect=True)
@pytest.mark.parametrize("place", ["/artifacts/place/", "/artifacts/profile/", "compacted.json"])
def test_s3_refuses_connections_for_ten_seconds(anywhere, undisturbed, s3_endpoint, place):  # noqa: F811
    with Relay(s3_endpoint) as relay:
        process = going_on_elsewhere(anywhere, place, AWS_ENDPOINT_URL_S3=relay.endpoint)
        with ThreadPoolExecutor(1) as pool:
            outage = pool.submit(relay.refuse, 10)
            _, complaints = process.communicate("\n", timeout=900)
        outage.result()
    assert process.returncode == 0, complaints
    assert_ends_well(anywhere, undisturbed)


def test_an_upload_to_a_server_that_falls_silent_is_tried_again(s3, s3_endpoint, monkeypatch):  # noqa: F811
    monkeypatch.setattr(S3FileSystem, "read_timeout", 1)
    with Relay(s3_endpoint) as relay:
        monkeypatch.setenv("AWS_ENDPOINT_URL_S3", relay.endpoint)
        S3FileSystem.clear_instance_cache()
        relay.swallowed = 1
        Thread(target=files.write_bytes, args=[f"{s3}/file", b"content"], daemon=True).start()
        eventually(lambda: not relay.swallowed and files.stamp(f"{s3}/file"), seconds=60)
    S3FileSystem.clear_instance_cache()


@on_request
def test_the_command_rides_out_an_outage_of_s3(first_version, s3, s3_endpoint, tmp_path):  # noqa: F811
    files.locate(s3)[0].put(f"{first_version}/", s3, recursive=True)
    CUSTOMERS[:3].assign(id=["a", "b", "c"]).to_csv(tmp_path / "new.csv", index=False)
    with Relay(s3_endpoint) as relay:
        process = spawn(
            "update", tmp_path / "new.csv", "--out", s3, "--json", env={"AWS_ENDPOINT_URL_S3": relay.endpoint}
        )
        await_progress(process, "Applying the changes")
        relay.refuse(10)
        assert printed(ended(process))["records"] == 1003


@pytest.mark.parametrize("seed", range(5 if FULL else 1))
def test_racing_updates_compactions_prunes_and_readers_lose_no_change(anywhere, monkeypatch, seed):
    monkeypatch.setattr(
        limits, "MOST_TAKEN", 0.1
    )  # So the first writer compacts the store, and the others make deltas.
    over, index = Event(), open_index(anywhere, follow=True)

    def write(number):
        return update(anywhere, pd.DataFrame([stranger(number)]), export=(number + seed) % 2).version.number

    def read():
        while not over.wait(0.1 * seed or 0.3):
            result = open_result(anywhere)
            assert len(result.entities) == result.golden["record_count"].sum() == 998 + result.version.number
            assert index.lookup(CUSTOMERS.iloc[500].to_dict())
            prune(anywhere, keep=4)

    with ThreadPoolExecutor(4) as pool:
        reader = pool.submit(read)
        try:
            assert sorted(pool.map(write, range(3))) == [3, 4, 5]
        finally:
            over.set()
        reader.result()
    result = update(anywhere)
    assert (result.version.number, sorted(result.entities["record_id"][-3:])) == (5, ["new0", "new1", "new2"])
    assert files.read_bytes(f"{anywhere}/entities.csv").count(b"\n") == 1004
