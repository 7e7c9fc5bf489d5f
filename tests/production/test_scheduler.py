"""`--scheduler` refuses a cluster that could not do the work, before any is done."""

import shutil
from pathlib import Path

import pytest

import dedup_core
from dedup_core.storage import files
from deployments.stack import Services
from tests.cli.command import EXAMPLE, dedup, environment, error_of
from tests.production.rig import free_ports


def refusal(folder, store, **workers_environment):
    [port] = free_ports(1)
    with Services(folder, environment(**workers_environment)) as services:
        services.start_dask(port, workers=1)
        finished = dedup("run", EXAMPLE, "--out", store, "--direct", "--scheduler", f"tcp://127.0.0.1:{port}")
    assert not files.names_in(f"{store}/artifacts")
    return error_of(finished, 2)


def test_a_store_that_only_this_process_sees(tmp_path):
    assert "workers cannot see this store" in refusal(tmp_path, f"memory://{tmp_path.name}")


@pytest.mark.parametrize(
    ("edit", "words"), [("EDITED = True", "has dedup build"), ("import absent_library", "cannot import dedup")]
)
def test_workers_with_other_code(tmp_path, edit, words):
    edited = shutil.copytree(Path(dedup_core.__file__).parent, tmp_path / "edited/dedup_core")
    with (edited / "base/errors.py").open("a") as module:
        module.write(f"{edit}\n")
    assert words in refusal(tmp_path, tmp_path / "store", PYTHONPATH=str(edited.parent))


def test_an_address_that_is_none(tmp_path):
    finished = dedup("run", EXAMPLE, "--out", tmp_path, "--direct", "--scheduler", "nonsense://127.0.0.1")
    assert "no Dask scheduler answers" in error_of(finished, 2)
