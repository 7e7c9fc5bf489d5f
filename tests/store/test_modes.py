"""A new store is private to its owner, and the modes that a user sets last."""

import os
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import pytest

from tests.cli.command import BASE, dedup, run_directly


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("base.csv").write_text(BASE)
    umask = os.umask(0o022)
    yield
    os.umask(umask)


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def modes_in(folder):
    return {(path.is_dir(), mode(path)) for path in Path(folder).rglob("*")}


def next_night():
    dedup("decide", "store", 3, 4, "--same")
    run_directly("base.csv", "--out", "store")


def test_a_new_store_is_private():
    with closing(sqlite3.connect("crm.db")) as database:
        database.executescript("create table t as select 1 as id, 'Orla Venn' as name union select 2, 'Tobin Quist'")
    run_directly("sqlite:///crm.db#t", "--out", "new/store")
    assert (mode("new"), mode("new/store")) == (0o755, 0o700)
    assert modes_in("new/store") == {(True, 0o700), (False, 0o600)}


def test_a_folder_and_an_export_keep_the_modes_that_they_were_given():
    Path("store").mkdir(0o751)
    run_directly("base.csv", "--out", "store")
    Path("store/golden.csv").chmod(0o644)
    with Path("store/entities.csv").open("a") as edited:
        edited.write("a note\n")
    before = Path("store/golden.csv").read_text()
    next_night()
    assert Path("store/golden.csv").read_text() != before
    [aside] = Path("store").glob("entities.edited-*")
    assert [mode(path) for path in ("store", "store/golden.csv", aside)] == [0o751, 0o644, 0o600]


def test_a_store_that_was_opened_to_a_group_stays_so():
    run_directly("base.csv", "--out", "store")
    for path in Path("store").rglob("*"):
        path.chmod(0o770 if path.is_dir() else 0o660)
    next_night()
    assert modes_in("store") == {(True, 0o770), (False, 0o660)}


def test_a_file_outside_the_store_follows_the_umask():
    run_directly("base.csv", "--out", "store")
    dedup("pairs", "store", "--out", "pairs.csv")
    assert mode("pairs.csv") == 0o644
