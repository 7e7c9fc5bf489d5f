import shutil

import pytest

from dedup_core.stages.delta import publish
from tests.cli.command import EXAMPLE, run_directly


@pytest.fixture(scope="session")
def first_version(tmp_path_factory):
    store = tmp_path_factory.mktemp("updates") / "store"
    run_directly(EXAMPLE, "--out", store)
    return store


@pytest.fixture
def store(first_version, tmp_path, monkeypatch):
    """The example customers, as version 1 of a store in the working folder."""
    monkeypatch.chdir(tmp_path)
    return str(shutil.copytree(first_version, tmp_path / "store"))


@pytest.fixture
def deltas(monkeypatch):
    """Small tables take the path of large ones."""
    for name, limit in {"FEWEST_RECORDS": 0, "MOST_TAKEN": 1, "MOST_CHANGED": 0.2}.items():
        monkeypatch.setattr(publish, name, limit)
