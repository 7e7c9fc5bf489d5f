"""After any fault a run gives the result of an undisturbed one, and readers never see anything in between.

Each test takes a store from version 1 to version 2. DEDUP_TEST_FULL=1 adds the slower cases, and `tests/s3.py` says how
to choose the S3 server.
"""

import os
import random
import shutil
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from distributed import Client

from dedup_core.publish import tables
from dedup_core.storage import files
from dedup_core.store.export import exported_files
from dedup_core.store.versions import read_version
from deployments.stack import Services
from tests.cli.command import EXAMPLE, ended, environment, error_of, printed, run_directly, run_flow, spawn
from tests.production.rig import FULL, Relay, all_gone, await_progress, eventually, free_ports, on_request
from tests.s3 import s3, s3_endpoint  # noqa: F401

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def exports(store):
    names = (name for name in exported_files(read_version(store)) if name.endswith(".csv"))
    return {name: files.read_bytes(f"{store}/{name}") for name in names}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """Two nights' inputs, a store after the first, and the files that each night publishes."""
    folder = tmp_path_factory.mktemp("undisturbed")
    (folder / "first.csv").write_bytes(b"".join(EXAMPLE.read_bytes().splitlines(keepends=True)[:801]))
    (folder / "layout.toml").write_text("layout.shards = 3\nlayout.part_rows = 600")
    options = ("--config", folder / "layout.toml")
    run_directly(folder / "first.csv", "--out", folder / "first", *options)
    second = shutil.copytree(folder / "first", folder / "second")
    run_directly(EXAMPLE, "--out", second, *options)
    before, after = exports(str(folder / "first")), exports(str(second))
    assert before != after
    return SimpleNamespace(folder=folder, options=options, before=before, after=after)


@pytest.fixture
def night(undisturbed):
    """`with night(store) as arguments` sets version 1 up, reads all the while, and checks the result."""

    @contextmanager
    def second_night(store):
        store, first, over = str(store), undisturbed.folder / "first", threading.Event()
        for path in filter(Path.is_file, first.rglob("*")):
            files.write_bytes(f"{store}/{path.relative_to(first).as_posix()}", path.read_bytes())
        with ThreadPoolExecutor(1) as pool:
            reader = pool.submit(keep_reading, store, over)
            try:
                yield (EXAMPLE, "--out", store, *undisturbed.options)
            finally:
                over.set()
            reader.result()
        assert exports(store) == undisturbed.after
        assert read_version(store).number == 2

    def keep_reading(store, over):
        while True:
            version = read_version(store)
            rows = sum(map(len, tables.parts(version.artifact("tabulate"), "entities")))
            assert rows == {1: 800, 2: 1000}[version.number]
            for name, content in exports(store).items():
                assert content in (undisturbed.before[name], undisturbed.after[name])
            if over.wait(0.5 if files.local_path(store) else 3):  # moto is slow to serve a round.
                return

    return second_night


@pytest.fixture(params=["disk", pytest.param("s3", marks=on_request)])
def store(request, tmp_path):
    return str(tmp_path / "store") if request.param == "disk" else f"{request.getfixturevalue('s3')}/store"


@pytest.mark.parametrize("seed", range(20) if FULL else (0, 2))  # Halfway, and while it starts.
def test_kill_9_of_the_flow(night, store, seed, tmp_path):
    moment = random.Random(seed)
    with night(store) as arguments:
        process = spawn("run", *arguments, env={"TMPDIR": str(tmp_path)})
        [server] = eventually(psutil.Process(process.pid).children, pause=0.01)
        lines = moment.randrange(13)  # Counting finished steps spreads the kills alike on any machine.
        for _ in range(lines):
            process.stderr.readline()
        time.sleep(moment.random() * (0.01 if lines else 1))
        process.kill()
        assert ended(process).returncode == -signal.SIGKILL
        eventually(lambda: all_gone([server]))
        assert not list(tmp_path.glob("dedup-prefect-*"))
        again = run_flow if lines else run_directly  # A flow that had not begun left nothing for the next.
        assert len(again(*arguments)["cached"]) >= min(lines - 1, 10)


@pytest.mark.parametrize("words", ["Reading records", pytest.param("Building the block index", marks=on_request)])
def test_ctrl_c_leaves_no_process_behind(night, tmp_path, words):
    with night(tmp_path / "store") as arguments:
        process = spawn("run", *arguments, process_group=0, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL))
        await_progress(process, words)
        children = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)
        assert "interrupted" in error_of(ended(process), 1)
        assert children
        assert all_gone(children)
        run_directly(*arguments)


def test_kill_9_of_a_dask_worker_that_holds_work(night, s3, tmp_path):  # noqa: F811
    [port] = free_ports(1)
    with Services(tmp_path, environment()) as services, night(f"{s3}/store") as arguments:
        services.start_dask(port, workers=2)
        with Client(f"tcp://127.0.0.1:{port}", set_as_default=False) as client:
            client.wait_for_workers(2, timeout=300)
            [victim] = (at for at, known in client.scheduler_info()["workers"].items() if known["name"].endswith("0"))
            process = spawn("run", *arguments, "--json", "--scheduler", client.scheduler.address)
            await_progress(process, "Reading records")
            services.running["dask-worker-0"].send_signal(signal.SIGSTOP)
            eventually(lambda: client.processing().get(victim) or client.has_what().get(victim))
            services.kill("dask-worker-0")
            printed(ended(process))


def test_s3_refuses_connections_for_ten_seconds(night, s3, s3_endpoint):  # noqa: F811
    with night(f"{s3}/store") as arguments, Relay(s3_endpoint) as relay:
        process = spawn("run", *arguments, "--json", env={"AWS_ENDPOINT_URL_S3": relay.endpoint})
        await_progress(process, "Building the block index")
        relay.refuse(10)
        assert process.poll() is None
        printed(ended(process))


def test_a_deleted_and_a_truncated_artifact(night, store):
    with night(store) as arguments:
        published = set(files.names_in(f"{store}/artifacts/score") + files.names_in(f"{store}/artifacts/clean"))
        run_directly(*arguments, "--dry-run")
        for stage, damage in (("clean", files.remove), ("score", truncate)):
            [new] = set(files.names_in(f"{store}/artifacts/{stage}")) - published
            folder = f"{store}/artifacts/{stage}/{new}"
            damage(next(f"{folder}/{name}" for name in files.names_in(folder) if name.endswith(".arrow")))
        assert run_flow(*arguments)["computed"] == ["clean", "score"]


def truncate(url):
    content = files.read_bytes(url)
    files.write_bytes(url, content[: len(content) // 2])


def test_a_write_that_fails_halfway(night, tmp_path):
    """A limit on file size stands in for a full disk, which takes privileges to make."""
    import resource

    with night(tmp_path / "store") as arguments:
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))  # noqa: E731
        assert "too large" in error_of(ended(spawn("run", *arguments, "--direct", preexec_fn=limit)), 1)
        run_directly(*arguments)


@pytest.mark.skipif("DEDUP_TEST_SMALL_DISK" not in os.environ, reason="needs a file system of a few MB to fill")
@pytest.mark.parametrize("share", [0, 0.2, 0.5, 0.8, 0.97])
def test_a_full_disk(night, undisturbed, share):
    """The disk fills when this share of the run's files is written."""
    first, second = (files.locate(".")[0].du(str(undisturbed.folder / name)) for name in ("first", "second"))
    folder = Path(os.environ["DEDUP_TEST_SMALL_DISK"], f"dedup-{share}")
    try:
        with night(folder / "store") as arguments:
            (folder / "ballast").write_bytes(bytes(shutil.disk_usage(folder).free - int(share * (second - first))))
            assert "No space left" in error_of(ended(spawn("run", *arguments)), 1)
            (folder / "ballast").unlink()
            run_flow(*arguments)
    finally:
        shutil.rmtree(folder)


@pytest.mark.parametrize("how", [["--direct"], pytest.param([], marks=on_request)], ids=["direct", "flow"])
def test_two_runs_race_with_the_same_input(night, store, how):
    with night(store) as arguments:
        racers = [spawn("run", *arguments, *how, "--json") for _ in range(2)]
        assert [printed(ended(racer))["version"] for racer in racers] == [2, 2]


def test_the_loser_of_a_race_starts_again_from_the_winners_version(undisturbed, store):
    loser = spawn("run", EXAMPLE, "--out", store, *undisturbed.options, "--json")
    await_progress(loser, "Checking the inputs")
    loser.send_signal(signal.SIGSTOP)
    try:
        assert run_directly(undisturbed.folder / "first.csv", "--out", store, *undisturbed.options)["version"] == 1
    finally:
        loser.send_signal(signal.SIGCONT)
    assert printed(ended(loser))["version"] == 2
    assert exports(store) == undisturbed.after
