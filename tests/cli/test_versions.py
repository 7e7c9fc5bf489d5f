"""History, rollback, prune, and the guards that hold a version back."""

from pathlib import Path

import pytest

from tests.cli.command import BASE, dedup, error_of, printed, run_directly

RUN = ("run", "base.csv", "--out", "store", "--direct")
SPLIT = BASE.replace("Orla Ven,orla.venn@example.org,1984-03-09", "Hugo Baz,hb@example.net,1984-03-09")


@pytest.fixture(autouse=True)
def first(folder):
    """The entities of version 1. The input then changes so that one of them splits."""
    run_directly("base.csv", "--out", "store")
    (folder / "base.csv").write_text(SPLIT)
    return published()


def published():
    return Path("store/entities.csv").read_bytes()


def states():
    return [entry["state"] for entry in printed(dedup("history", "store", "--json"))]


def test_rollback_publishes_an_earlier_version_again(first):
    dedup(*RUN)
    assert published() != first
    assert dedup("rollback", "store", 1).returncode == 0
    assert published() == first
    *_, second, third = dedup("history", "store").stdout.splitlines()
    assert "split" in second
    assert "back to version 1" in third
    assert "current" in third


def test_prune_keeps_the_current_version_usable():
    dedup(*RUN)
    assert dedup("prune", "store", "--keep", 1).returncode == 0
    assert states() == ["pruned", "current"]
    assert "pruned" in error_of(dedup("rollback", "store", 1), 2)
    assert not run_directly("base.csv", "--out", "store")["new_version"]


def test_a_disturbing_version_waits_for_approval(first):
    assert "dedup approve" in error_of(dedup(*RUN, "--max-changed", "0.1"), 1)
    assert (published(), states()) == (first, ["current", "held"])
    assert dedup("approve", "store").returncode == 0
    assert published() != first
    assert states() == ["kept", "current"]
    assert "no version waits" in error_of(dedup("approve", "store"), 2)


def test_an_emptied_source_stops_the_run_unless_it_is_meant(folder, first):
    (folder / "base.csv").write_text(BASE.splitlines()[0])
    assert "--allow-missing" in error_of(dedup(*RUN), 2)
    assert published() == first
    assert run_directly("base.csv", "--out", "store", "--allow-missing")["entities"] == 0


@pytest.mark.parametrize("command", [["history"], ["rollback", 1], ["approve"], ["prune"]])
def test_a_folder_that_is_no_store_is_named_and_not_made(folder, command):
    assert "elsewhere" in error_of(dedup(command[0], "elsewhere", *command[1:]), 2)
    assert not (folder / "elsewhere").exists()
