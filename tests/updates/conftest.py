import shutil

import pytest

from dedup_core.stages.delta import limits
from tests.cli.command import EXAMPLE, run_directly
from tests.updates.tables import SMALL_TABLES_TOO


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
    for name, limit in SMALL_TABLES_TOO.items():
        monkeypatch.setattr(limits, name, limit)
