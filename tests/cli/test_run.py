"""`dedup run`: what it prints, how it fails, and what it leaves alone."""

import csv
import datetime as dt
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import openpyxl
import pytest

from dedup_core.publish import tables
from dedup_core.storage.artifacts import Artifact
from tests.cli.command import BASE, EXAMPLE, dedup, ended, error_of, printed, run_directly, run_flow, spawn

RUN = ("run", "base.csv", "--out", "store", "--direct")


def entities(store="store"):
    groups = {}
    with Path(store, "entities.csv").open(encoding="utf-8-sig") as file:
        for row in csv.DictReader(file):
            groups.setdefault(row["entity_id"], []).append(row["record_id"])
    return sorted(groups.values())


def imported_by(*arguments):
    finished = ended(spawn(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}))
    assert finished.returncode == 0, finished.stderr
    return {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}


def test_the_flow_gives_the_direct_result_and_touches_nothing_of_the_users(folder):
    (folder / "flows").mkdir()
    for module in ("tasks.py", "flows/__init__.py", "prefect.py"):
        (folder / module).write_text("raise SystemExit('the wrong module was imported')")
    (folder / "sharded.toml").write_text("layout.shards = 3")
    home, temporary = folder / "home", folder / "temporary"
    home.mkdir()
    temporary.mkdir()
    own = {
        "HOME": str(home),
        "TMPDIR": str(temporary),
        "PREFECT_HOME": str(home / "prefect"),
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{home}/mine.db",
    }
    finished = ended(spawn("run", EXAMPLE, "--out", "flow", "--config", "sharded.toml", "--json", env=own))

    assert printed(finished)["entities"] == run_directly(EXAMPLE, "--out", "direct")["entities"]
    for name in ("entities.csv", "golden.csv", "review.csv"):
        assert (folder / "flow" / name).read_bytes() == (folder / "direct" / name).read_bytes()
    assert all(line[0] in "✓+" for line in finished.stderr.splitlines()), "only progress is on stderr"
    assert not [*home.glob("*prefect*"), *home.glob("*.db"), *temporary.iterdir()]


def test_help_imports_no_engine():
    imported = imported_by("--help")
    assert "typer" in imported
    assert not imported & {"numpy", "pyarrow", "pydantic", "prefect", "dask"}


def test_direct_imports_no_orchestrator():
    imported = imported_by(*RUN)
    assert "pyarrow" in imported
    assert not imported & {"prefect", "distributed"}


def test_the_summary_tells_what_was_found_and_where_it_is():
    finished = dedup(*RUN)
    words = " ".join(finished.stdout.split())
    for fact in ("Published version 1", "Records 4 Entities 3", "'id' is taken as the record id", "entities.csv"):
        assert fact in words
    assert "Comparing pairs" in finished.stderr
    assert entities() == [["1", "2"], ["3"], ["4"]]


def test_json_times_each_stage_and_points_to_tables_that_outlast_the_version(folder):
    first = run_directly("base.csv", "--out", "store")
    assert set(first["seconds"]) == {"pin", *first["computed"], "commit", "export"}
    assert all(Path(path).is_file() for path in first["files"].values())

    (folder / "base.csv").write_text(BASE + "5,Ida Brook,ida@example.com,1966-01-30\n")
    assert run_directly("base.csv", "--out", "store")["changes"]["new"] == 1
    assert sum(map(len, tables.parts(Artifact(first["tables"]["artifact"]), "entities"))) == 4


def test_options_override_the_config_file_and_leave_the_rest_of_it(folder):
    (folder / "dedup.toml").write_text('ignore = ["born"]\noutput.format = "tsv"')
    summary = run_directly("base.csv", "--out", "store", "--config", "dedup.toml", "--format", "parquet")
    assert "entities.parquet" in summary["files"]
    assert "born" not in summary["fields"]


def test_columns_names_a_header_that_ends_in_a_space(folder):
    (folder / "base.csv").write_text(BASE.replace("email,", "email ,"))
    summary = run_directly("base.csv", "--out", "store", "--columns", "name, email")
    assert [unused["column"] for unused in summary["unused_columns"]] == ["born"]


def test_labels_and_link_reach_the_pipeline(folder):
    (folder / "labels.csv").write_text("left_id,right_id,match\n3,4,yes\n")
    run_directly("base.csv", "--out", "store", "--labels", "labels.csv")
    assert entities() == [["1", "2"], ["3", "4"]]
    pairs = [
        run_directly("a=base.csv", "b=base.csv", "--out", f"store{len(link)}", *link)["possible_pairs"]
        for link in ([], ["--link"])
    ]
    assert pairs[1] == 4 * 4 != pairs[0]


def test_a_dry_run_shows_the_changes_and_publishes_nothing(folder):
    dedup(*RUN)
    before = (folder / "store/entities.csv").read_bytes()
    (folder / "base.csv").write_text(BASE + "5,Ida Brook,ida@example.com,1966-01-30\n")
    assert "1 new" in dedup(*RUN, "--dry-run").stdout
    assert (folder / "store/entities.csv").read_bytes() == before
    assert len(printed(dedup("history", "store", "--json"))) == 1


@pytest.mark.parametrize(
    ("options", "culprit"),
    [
        (["--id", "idd"], "'idd'"),
        (["--config", "missing.toml"], "missing.toml"),
        (["--labels", "missing.csv"], "missing.csv"),
        (["--format", "xml"], "format"),
        (["--threshold", "2"], "--threshold"),
        (["--threshold", "0.3", "--review-threshold", "0.6"], "review"),
        (["--link"], "--link"),
        (["--treshold", "1"], "--treshold"),
        (["--out", "base.csv"], "base.csv"),
    ],
)
def test_bad_options_exit_with_2_and_one_line(options, culprit):
    assert culprit in error_of(dedup(*RUN, *options), 2)


def test_keys_in_a_url_are_refused_and_not_repeated():
    assert "hunter2" not in error_of(dedup(*RUN, "--out", "memory://key:hunter2@bucket/store"), 2)


def test_bad_input_fails_the_flow_with_the_same_line(folder):
    (folder / "base.csv").write_text(BASE.replace("\n4,", "\n3,"))
    arguments = ("run", "base.csv", "--out", "store", "--id", "id")
    assert error_of(ended(spawn(*arguments)), 2) == error_of(dedup(*arguments, "--direct"), 2)


def test_names_are_never_markup_or_terminal_commands(folder):
    header, *rows = BASE.splitlines()
    (folder / "base.csv").write_text("\n".join([f"{header},[/bold]:smile:", *(f"{row}," for row in rows)]))
    assert "[/bold]:smile:" in dedup(*RUN).stdout
    assert "[/red]\\x1b[2J.csv" in error_of(dedup("run", "[/red]\x1b[2J.csv", "--out", "store", "--direct"), 2)


def test_a_database_password_reaches_neither_the_terminal_nor_the_store(folder):
    finished = dedup("run", "nosuchdriver://etl:hunter2@127.0.0.1/crm#people", "--out", "store", "--direct")
    assert "hunter2" not in error_of(finished, 2)
    assert not [path for path in folder.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]


def test_the_flow_reuses_direct_work_and_an_edited_file_is_kept(folder):
    run_directly("base.csv", "--out", "store")
    (folder / "store/review.csv").write_text("my notes")
    summary = run_flow("base.csv", "--out", "store")
    assert summary["computed"] == []
    assert [Path(path).read_text() for path in summary["set_aside"]] == ["my notes"]


def test_each_cell_of_a_workbook_keeps_its_type_in_a_column_of_several(monkeypatch):
    monkeypatch.setattr("dedup_core.inputs.workbook.BATCH_ROWS", 2)
    rows = [
        ("id", "name", "email", "born", "spent"),
        (1, "Orla Venn", "orla.venn@example.org", dt.datetime(1984, 3, 9), 183.88),
        (2, "Orla Ven", "orla.venn@example.org", "9 March 1984", 12),
        (3, "Tobin Quist", "tq@example.net", dt.datetime(1971, 11, 23, 8, 30), "007"),
        (4, "Mirel Sandu", "mirel@example.com", None, 7),
        (5, "Anwen Pike", "ap@example.com", None, True),
    ]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("mixed.xlsx")

    assert run_directly("mixed.xlsx", "--out", "store")["entities"] == 4
    assert [row[4:] for row in openpyxl.load_workbook("store/entities.xlsx").active.values] == rows
    assert {7, "007"} < {row[-1] for row in openpyxl.load_workbook("store/golden.xlsx").active.values}
    run_directly("mixed.xlsx", "--out", "store", "--format", "jsonl")
    assert '"born":"1984-03-09","spent":"183.88"' in Path("store/entities.jsonl").read_text()


def test_values_that_a_golden_rule_ranked_last_are_counted_in_the_notes():
    Path("base.csv").write_text(BASE.replace("1990-06-17", "17/06/1990"))
    Path("rules.toml").write_text('output.golden.email = { rule = "most_recent", by = "born" }')
    assert "and ranked last: 1" in " ".join(dedup(*RUN, "--config", "rules.toml").stdout.split())


@pytest.mark.parametrize("handling", ["pass", "raise ValueError"])
def test_ctrl_c_stops_the_run_even_if_a_library_mishandles_it(handling):
    script = f"""
import signal
from dedup_app import cli
from dedup_core.stages import run

def resolve(*arguments, real=run.resolve):
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        {handling}
    return real(*arguments)

run.resolve = resolve
signal.signal(signal.SIGINT, signal.default_int_handler)
cli.main()
"""
    finished = subprocess.run([sys.executable, "-c", script, *RUN], capture_output=True, encoding="utf-8", check=False)
    assert "interrupted" in error_of(finished, 1)
    assert not Path("store/entities.csv").exists()


def test_the_version_is_shown():
    finished = dedup("--version")
    assert (finished.returncode, finished.stdout) == (0, f"dedup {version('dedup-pipeline')}\n")
