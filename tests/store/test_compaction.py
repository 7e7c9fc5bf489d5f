"""Earlier versions take little space, and give the answers that they gave when they were current."""

import json
import shutil
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pandas as pd
import pytest
from fsspec.asyn import sync_wrapper
from s3fs import S3FileSystem

from dedup_core import dedupe, open_index, open_result
from dedup_core.storage import files
from dedup_core.store.compaction import compact
from dedup_core.store.leases import take_lease
from dedup_core.store.versions import read_version
from tests.cli.command import dedup, run_directly
from tests.engine.outcomes import customers
from tests.production.rig import FULL
from tests.release.stores import unpack

PEOPLE = customers(3000, 1).fillna("")


class Killed(BaseException):
    pass


def night(store, number):
    """Each night some records come, and some leave."""
    return dedupe(PEOPLE[10 * number : 2900 + 15 * number], id="id", store=store)


@contextmanager
def another_job(store):
    name = take_lease(store)
    yield
    files.remove(f"{store}/runs/{name}")


def answers(result):
    tables = {
        name: getattr(result, name).to_csv(index=False) for name in ("entities", "golden", "duplicates", "changes")
    }
    return tables | {"pairs": pd.concat(result.pairs()).to_csv()}


def size_of(store):
    return sum(path.stat().st_size for path in Path(store, "artifacts").rglob("*.arrow"))


@contextmanager
def killed_at(moment):
    """Stop at a write or a deletion, and at all that would follow."""
    steps = count()

    def dying(real):
        def step(url, *more):
            if "/runs/" not in url and next(steps) >= moment:
                raise Killed
            return real(url, *more)

        return step

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        for name in ("write_bytes", "remove_file"):
            patch.setattr(files, name, dying(getattr(files, name)))
        yield


@pytest.fixture(scope="module")
def four_nights(tmp_path_factory):
    store, sizes, expected = str(tmp_path_factory.mktemp("nights") / "store"), [], {}
    for number in range(1, 5):
        expected[number] = answers(night(store, number))
        sizes.append(size_of(store))
    return store, sizes, expected


@pytest.fixture
def store(four_nights, tmp_path):
    return str(shutil.copytree(four_nights[0], tmp_path / "store"))


def test_earlier_versions_are_small_and_whole(four_nights):
    store, sizes, expected = four_nights
    assert sizes[3] - sizes[2] < sizes[0] / 4
    assert len(files.names_in(f"{store}/artifacts/block")) == 1
    assert {number: answers(open_result(store, number)) for number in expected} == expected


def test_an_open_index_and_an_open_result_outlast_their_version(store):
    index, result, queries = open_index(store), open_result(store), PEOPLE[100:120].drop(columns="id")
    found, compared = open_index(store).match(queries), pd.concat(open_result(store).pairs(all=True))
    night(store, 5)
    pd.testing.assert_frame_equal(index.match(queries), found)
    pd.testing.assert_frame_equal(pd.concat(result.pairs(all=True)), compared)


def test_a_rollback_outlasts_the_versions_that_it_was_a_patch_on(store, four_nights):
    with another_job(store):  # No compaction follows this rollback, so it is for `prune` to make the version whole.
        assert dedup("rollback", store, 1).returncode == 0
    assert dedup("prune", store, "--keep", 1).returncode == 0
    assert answers(open_result(store)) == four_nights[2][1]
    night(store, 2)
    assert answers(open_result(store, 5)) == four_nights[2][1]


def test_caches_go_unless_a_job_is_running(store):
    PEOPLE[:2950].to_csv(trial := Path(store).with_name("records.csv"), index=False)
    before = files.names_in(f"{store}/artifacts/clean")
    dedup("run", trial, "--out", store, "--dry-run", "--direct")
    cached = set(files.names_in(f"{store}/artifacts/clean")) - set(before)
    with another_job(store):
        night(store, 5)
    assert cached and set(cached) <= set(files.names_in(f"{store}/artifacts/clean"))
    compact(read_version(store))
    assert set(cached).isdisjoint(files.names_in(f"{store}/artifacts/clean"))


@pytest.mark.parametrize("anywhere", ["local", "s3"], indirect=True)
def test_a_compaction_can_be_killed_at_any_moment(anywhere):
    store = f"{anywhere}/store"
    expected = answers(night(store, 1))
    with another_job(store):
        version = night(store, 2).version
    for moment in (1, 2, 3, 5, 8, 13) if FULL or files.local_path(store) else (2, 8):
        with killed_at(moment):
            compact(version)
        assert answers(open_result(store, 1)) == expected
    compact(version)
    assert "base" in read_version(store, 1).artifact("read").manifest
    assert answers(open_result(store, 1)) == expected and dedup("rollback", store, 1).returncode == 0


@pytest.mark.parametrize("name", ["people", "products"])
def test_a_store_of_format_1_is_migrated_also_if_that_is_killed(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    arguments, _ = unpack(name, tmp_path)
    expected = {number: answers(open_result("store", number)) for number in (1, 2, 3)}
    raw = {path: path.stat().st_size for path in Path("store/artifacts").rglob("*.arrow")}
    assert json.loads(Path("store/dedup-store.json").read_text()) == {"format": 1}
    for moment in (0, 1, 9):
        with killed_at(moment):
            run_directly(*arguments, "--out", "store")
        assert answers(open_result("store")) == expected[3]
    with another_job("store"):
        run_directly(*arguments, "--out", "store")
    for moment in (1, 2, 3, 7):
        with killed_at(moment):
            compact(read_version("store"))
        assert answers(open_result("store", 1)) == expected[1]
    assert run_directly(*arguments, "--out", "store")["version"] == 4
    assert json.loads(Path("store/dedup-store.json").read_text()) == {"format": 2}
    folders = {path.parent for path in raw}
    assert sum(path.stat().st_size for folder in folders for path in folder.glob("*.arrow")) < 0.8 * sum(raw.values())
    assert {number: answers(open_result("store", number)) for number in expected} == expected
    assert dedup("rollback", "store", 2).returncode == 0


def test_a_first_run_on_s3_makes_few_requests(s3, tmp_path, monkeypatch):
    PEOPLE.to_csv(tmp_path / "people.csv", index=False)
    requests, call = [], S3FileSystem._call_s3

    async def counted(self, method, *arguments, **named):
        requests.append(method)
        return await call(self, method, *arguments, **named)

    monkeypatch.setattr(S3FileSystem, "_call_s3", counted)
    monkeypatch.setattr(S3FileSystem, "call_s3", sync_wrapper(counted))
    run_directly(tmp_path / "people.csv", "--out", f"{s3}/store")
    assert {"put_object", "list_objects_v2"} <= set(requests) and len(requests) <= 150
