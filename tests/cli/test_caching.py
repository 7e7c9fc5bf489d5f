"""A run computes what changed, and nothing else."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dedup_core
from tests.cli.command import BASE, EXAMPLE, run_directly, run_flow

STRANGER = BASE.replace("Orla Ven,orla.venn@example.org,1984-03-09", "Hugo Baz,hugo.bazz@exemple.net,1955-12-31")


@pytest.mark.parametrize("run", [run_directly, run_flow])
def test_a_rerun_computes_nothing_and_a_new_threshold_only_what_follows_scoring(run):
    first = run(EXAMPLE, "--out", "store")
    assert first["cached"] == []

    again = run_directly(EXAMPLE, "--out", "store")  # `test_run` has the flow find nothing to do.
    assert (again["computed"], again["version"], again["new_version"]) == ([], 1, False)

    stricter = run(EXAMPLE, "--out", "store", "--threshold", "0.9999")
    assert stricter["computed"] == first["computed"][first["computed"].index("cluster") :]
    assert stricter["entities"] > first["entities"]


def test_changed_input_of_the_same_size_and_time_is_not_served_from_the_cache(folder):
    file = folder / "base.csv"
    assert run_directly(file, "--out", "store")["entities"] == 3
    before = file.stat()
    file.write_text(STRANGER)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert file.stat().st_size == before.st_size
    assert run_directly(file, "--out", "store")["entities"] == 4


def test_changed_code_is_not_served_from_the_cache(folder):
    first = run_directly("base.csv", "--out", "store")
    edited = shutil.copytree(Path(dedup_core.__file__).parent, folder / "edited/dedup_core")
    with (edited / "base/errors.py").open("a") as module:
        module.write("EDITED = True\n")
    assert (
        run_flow("base.csv", "--out", "store", env={"PYTHONPATH": str(edited.parent)})["computed"] == first["computed"]
    )


def test_an_edit_to_any_module_of_the_core_changes_the_code_version(folder):
    shutil.copytree(
        Path(dedup_core.__file__).parent, folder / "dedup_core", ignore=shutil.ignore_patterns("__pycache__")
    )
    script = """
from pathlib import Path
from dedup_core.storage.code_version import code_version

modules, versions = list(Path("dedup_core").rglob("*.py")), {code_version()}
for module in modules:
    module.write_bytes(module.read_bytes() + b"# edited")
    code_version.cache_clear()
    versions.add(code_version())
assert len(versions) == len(modules) + 1 > 100
"""
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)


def test_inputs_a_b_a_leave_the_result_of_a_current(folder):
    published = []
    for content in (BASE, STRANGER, BASE):
        (folder / "base.csv").write_text(content)
        summary = run_directly("base.csv", "--out", "store")
        published.append((folder / "store/entities.csv").read_bytes())
    assert published[0] == published[2] != published[1]
    assert summary["version"] == 3
    assert "score" in summary["cached"]


def test_retrain_learns_from_the_new_records(folder):
    run_directly("base.csv", "--out", "store")
    (folder / "base.csv").write_text(BASE + "5,Hugo Baz,hugo.baz@example.net,1955-12-31\n")
    assert "learn" not in run_directly("base.csv", "--out", "store")["computed"]
    assert "learn" in run_directly("base.csv", "--out", "store", "--retrain")["computed"]
