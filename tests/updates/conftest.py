import shutil

import pytest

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
