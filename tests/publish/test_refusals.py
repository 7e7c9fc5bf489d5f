"""What could never be published is refused before any matching, and a locked export names its cause."""

import sqlite3
from pathlib import Path

import pytest

from dedup_core.base.errors import InputError
from dedup_core.config.write_back import WriteBack
from dedup_core.write_back.names import check_names
from tests.cli.command import BASE, dedup, error_of, run_directly


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("inputs", "config", "message"),
    [
        (["long.csv"], 'output.format = "xlsx"', "row 3: column 'Name' does not fit in a workbook"),
        (["long.csv"], 'output.golden.Name = "sum"', "the first in row 2"),
        (["sqlite:///a.db#t"], 'write_back.column = "ENTITY"', "'entity', which differs only in case"),
        (["sqlite:///a.db#t", "long.csv"], "write_back.tables = true", "'name' and 'Name' for one"),
    ],
)
def test_a_refusal_comes_before_any_matching(inputs, config, message):
    Path("long.csv").write_text("id,Name\n1,Orla\n2," + "x" * 40_000)
    Path("dedup.toml").write_text(config)
    database = sqlite3.connect("a.db")
    database.executescript("CREATE TABLE t (id, name, entity); INSERT INTO t VALUES (1, 'Orla', NULL)")
    database.close()
    assert message in error_of(dedup("run", *inputs, "--config", "dedup.toml", "--out", "out", "--direct"), 2)
    assert not Path("out/artifacts/profile").exists()


@pytest.mark.parametrize(
    ("dialect", "message"), [("mysql", "not mysql"), ("mssql+pyodbc", "not mssql"), ("redshift", "write 'crm_'")]
)
def test_write_back_is_refused_by_the_url_alone(dialect, message):
    with pytest.raises(InputError, match=message):
        check_names(WriteBack(tables=True, prefix="CRM_"), None, f"{dialect}://etl@127.0.0.1/crm#t")


def test_an_export_that_is_open_in_excel_is_named(monkeypatch):
    Path("a.csv").write_text(BASE)
    run_directly("a.csv", "--out", "out")
    Path("a.csv").write_text(BASE + "5,Ines Marlow,im@example.org,1966-02-01\n")
    replace = Path.replace

    def as_windows_does(draft, target):
        if Path(target).name == "golden.csv":
            raise PermissionError(13, "Access is denied")
        return replace(draft, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", as_windows_does)
        assert "open in Excel" in error_of(dedup("run", "a.csv", "--out", "out", "--direct"), 2)
    assert run_directly("a.csv", "--out", "out")["set_aside"] == []
    assert "Ines" in Path("out/golden.csv").read_text()
