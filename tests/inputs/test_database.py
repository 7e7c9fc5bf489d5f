import subprocess
import sys
import traceback
from datetime import date, timedelta
from decimal import Decimal

import pytest
import sqlalchemy as sql

from dedup_core.base.errors import InputError
from dedup_core.inputs import database
from dedup_core.inputs.sources import without_passwords
from dedup_core.stages.read import read
from tests.cli.command import dedup, ended, error_of, printed, spawn
from tests.postgres import PASSWORD, postgres, postgres_server  # noqa: F401

TABLE = 'Our "best" 100%; customers'
QUOTED = '"Our ""best"" 100%; customers"'


def execute(url, *statements):
    with sql.create_engine(url, poolclass=sql.NullPool).begin() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement, execution_options={"no_parameters": True})


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    url = f"sqlite:///{tmp_path}/crm.db" if request.param == "sqlite" else request.getfixturevalue("postgres")
    execute(
        url,
        f'CREATE TABLE {QUOTED} ("Row Id" bigint PRIMARY KEY, "select" text, age integer)',
        f"INSERT INTO {QUOTED} VALUES (9007199254740993, '02108', 40), (1, NULL, NULL), (2, 'a:b', NULL)",
    )
    return url


def test_a_table_with_awkward_names_is_read_in_chunks(desk, monkeypatch, url):
    monkeypatch.setattr(database, "BATCH_ROWS", 2)
    rows = desk.read(f"{url}#{TABLE}")
    assert rows.originals(0).to_pydict() == {
        "Row Id": [1, 2, 9007199254740993],
        "select": [None, "a:b", "02108"],
        "age": [None, None, 40],
    }
    assert rows.identity(0)["input_row"].to_pylist() == [1, 2, 3]
    assert (rows.sources[0].format, rows.sources[0].id_column) == ("database", "Row Id")


def test_a_query_runs_as_written(desk, url):
    assert desk.values(f"""{url}#SELECT "Row Id" AS n FROM {QUOTED} WHERE "select" LIKE '%:b'""") == [{"n": 2}]
    assert desk.read(f"{url}#select age from {QUOTED} where 1 = 0").sources[0].columns == ["age"]


def test_a_query_cannot_write(desk, url):
    desk.refusal(f"{url}#WITH x AS (SELECT 1) DELETE FROM {QUOTED} RETURNING age")
    assert desk.read(f"{url}#{TABLE}").count == 3


def test_only_an_unchanged_table_is_served_from_the_cache(desk, url):
    first = desk.read(f"{url}#{TABLE}")
    assert desk.read(f"{url}#{TABLE}").artifact == first.artifact
    execute(url, f"UPDATE {QUOTED} SET age = 41")
    assert {row["age"] for row in desk.values(f"{url}#{TABLE}")} == {41}


def test_mistakes_are_named(desk, url):
    assert "#TABLE" in desk.refusal(url)
    assert "did you mean" in desk.refusal(f"{url}#Our best 100% customers")
    assert "absent" in desk.refusal(f"{url}#SELECT absent FROM {QUOTED}")


def test_a_missing_database_is_not_made(desk):
    assert "no such database file" in desk.refusal(f"sqlite:///{desk.folder}/absent.db#t")
    assert not (desk.folder / "absent.db").exists()
    assert "no driver for sqlight" in desk.refusal("sqlight:///a.db#t")


def test_postgres_types_and_schemas(desk, postgres):  # noqa: F811
    execute(
        postgres,
        'CREATE SCHEMA "Crm"',
        """CREATE VIEW "Crm".people AS SELECT date '1984-03-09' AS born, 1.50 AS owed, ARRAY['a', 'b'] AS tags,
           '{"town": "York"}'::jsonb AS home, '00000000-0000-0000-0000-000000000001'::uuid AS id""",
    )
    assert desk.values(f"{postgres}#Crm.people") == [
        {
            "born": date(1984, 3, 9),
            "owed": Decimal("1.50"),
            "tags": ["a", "b"],
            "home": {"town": "York"},
            "id": "00000000-0000-0000-0000-000000000001",
        }
    ]


@pytest.mark.parametrize("place", ["url", "setting", "environment"])
def test_a_password_opens_the_database_and_goes_no_further(desk, monkeypatch, caplog, postgres, place):  # noqa: F811
    caplog.set_level("DEBUG")
    bare = postgres.replace(f":{PASSWORD}", "")
    if place == "environment":
        monkeypatch.setenv(database.PASSWORD_VARIABLE, PASSWORD)
    url = {"url": postgres, "setting": f"{bare}?password={PASSWORD}", "environment": bare}[place]
    inputs = without_passwords([f"crm={url}#SELECT 1 AS id"])
    job = desk.job(*inputs)
    assert read(job).facts["rows"] == 1
    stored = b"".join(path.read_bytes() for path in desk.folder.rglob("*") if path.is_file())
    assert PASSWORD not in f"{inputs} {job.model_dump_json()} {caplog.text} {stored}"


@pytest.mark.parametrize("wrong", ["hunter2", "hunter2@hunter2", "hunter2#hunter2", "hunter2/hunter2"])
def test_a_wrong_password_is_not_shown(desk, postgres, wrong):  # noqa: F811
    location = f"{postgres.replace(PASSWORD, wrong)}#t"
    with pytest.raises(InputError, match=database.PASSWORD_VARIABLE) as caught:
        desk.read(location)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_sqlite_opens_in_a_fresh_process(tmp_path):
    url = f"sqlite:///{tmp_path}/a.db"
    execute(url, "CREATE TABLE t (name text)", "INSERT INTO t VALUES ('Orla Venn'), ('Tobin Quist')")
    assert printed(ended(spawn("run", f"{url}#t", "--out", tmp_path / "out", "--direct", "--json")))["records"] == 2
    for entry in ("dedup_core", "dedup_flows.deduplicate", "dedup_flows.match"):  # As a worker imports a flow.
        subprocess.run([sys.executable, "-c", f"import {entry}, pandas, sqlite3"], check=True)


def test_a_driver_that_cannot_be_loaded_shows_why(tmp_path, monkeypatch):
    (tmp_path / "pymysql.py").write_text("raise ImportError('libssl.so.3: cannot open shared object file')")
    monkeypatch.syspath_prepend(tmp_path)
    failed = dedup("run", "mysql+pymysql://etl@127.0.0.1/crm#t", "--out", tmp_path / "out", "--direct")
    assert "cannot be loaded: libssl.so.3" in error_of(failed, 1)


@pytest.mark.parametrize("comment", ["-- nightly\n", "/* a\n b */ ", "/* a */ -- b\n"])
def test_a_query_may_start_with_a_comment(desk, comment):
    assert desk.values(f"sqlite:///{desk.save('a.db', '')}#{comment}SELECT 1 AS n") == [{"n": 1}]


def test_times_that_python_lacks_keep_the_servers_words(desk, postgres):  # noqa: F811
    query = """VALUES (interval '1 month', date 'infinity', timestamptz '-infinity', interval '2 days'),
        ('1 year 1 day', '1984-03-09', NULL, '1 hour')"""
    assert [list(row.values()) for row in desk.values(f"{postgres}#SELECT * FROM ({query}) AS t")] == [
        ["1 mon", "infinity", "-infinity", timedelta(days=2)],
        ["1 year 1 day", "1984-03-09", None, timedelta(hours=1)],
    ]


@pytest.mark.parametrize(
    "typo",
    [
        "postgresql:/etl:SECRET@127.0.0.1/crm#t",
        "crm=postgresql//etl:SECRET@127.0.0.1/crm#t",
        "postgresql:///etl:SECRET@127.0.0.1/crm#t",
        " postgresql://etl:SECRET@127.0.0.1/crm#t",
        "etl:SECRET@127.0.0.1",
        "host=127.0.0.1 password=SECRET",
        "password=SECRET host=127.0.0.1",
    ],
)
def test_a_mistyped_url_does_not_show_its_password(tmp_path, typo):
    failed = dedup("run", typo, "--out", tmp_path / "out", "--direct")
    assert "USER@HOST" in error_of(failed, 2)
    assert "SECRET" not in failed.stderr
