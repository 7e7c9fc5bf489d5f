import sqlite3

import pytest
import sqlalchemy as sql

from dedup_core.base.errors import InputError
from dedup_core.query.summary import summarise
from dedup_core.write_back.request import write_back
from tests.matchers.running import as_file, resolve_inputs, table
from tests.postgres import PASSWORD, postgres, postgres_server  # noqa: F401

TABLE, QUOTED = 'our "100%" :people', '"our ""100%"" :people"'
BY_NAME = {"columns": {"name": {"weight": 1, "scorer": "ratio"}}, "merge_above": 90}
NUMBERED = {"weighted": BY_NAME | {"entity_column": "Customer; id"}, "write_back": {"column": "Customer; id"}}


class Database:
    def __init__(self, url, folder):
        self.url, self.folder = url, folder
        self.engine = sql.create_engine(url, poolclass=sql.NullPool)

    def __call__(self, statement):
        with self.engine.begin() as connection:
            result = connection.exec_driver_sql(statement, execution_options={"no_parameters": True})
            return [tuple(row) for row in result] if result.returns_rows else None

    def run(self, config, target=TABLE):
        return resolve_inputs(self.folder, [f"{self.url}#{target}"], config)

    def cells(self, column):
        return [cell for (cell,) in self(f'SELECT "{column}" FROM {QUOTED} ORDER BY id')]

    def everything(self):
        names = sql.inspect(self.engine).get_table_names()
        return {name: sorted(self(f"SELECT * FROM {QUOTED if name == TABLE else name}"), key=str) for name in names}


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    sqlite3.connect(tmp_path / "crm.db").close()
    url = f"sqlite:///{tmp_path}/crm.db" if request.param == "sqlite" else request.getfixturevalue("postgres")
    database = Database(url, tmp_path)
    database(f"CREATE TABLE {QUOTED} (id INTEGER PRIMARY KEY, name TEXT, email TEXT, born DATE, owed NUMERIC(8, 2))")
    database(
        f"INSERT INTO {QUOTED} VALUES (9, 'Orla Venn', 'orla.venn@example.org', '1984-03-09', 1.5),"
        "(10, 'Tobin O''Quist', 'tq@example.net', '1971-11-23', NULL),"
        "(11, 'Orla Ven', 'orla.venn@example.org', '1984-03-09', 2.25)"
    )
    return database


def test_nothing_is_written_unless_asked_for(database):
    before = database.everything()
    database.run({"weighted": NUMBERED["weighted"]})
    assert database.everything() == before


def test_whole_number_ids_are_written_once_and_never_change(database):
    database.run(NUMBERED)
    assert database.cells("Customer; id") == [1, 2, 1]
    assert write_back(database.run(NUMBERED))[0].startswith("0 ids")
    database(f"INSERT INTO {QUOTED} (id, name) VALUES (1, 'Mirel Sandu'), (2, 'Tobin OQuist')")
    database(f"UPDATE {QUOTED} SET name = 'Ines Marlow' WHERE id = 11")
    database.run(NUMBERED)
    assert database.cells("Customer; id") == [3, 2, 1, 2, 1]
    stored = (path.read_bytes() for path in (database.folder / "store").rglob("*") if path.is_file())
    assert not any(PASSWORD.encode() in content for content in stored)


def test_the_learned_matcher_writes_ids_that_are_no_evidence_next_time(database):
    first = database.run({"write_back": {"column": "who"}})
    assert database.cells("who") == [row["entity_id"] for row in table(first)]
    assert len(set(database.cells("who"))) == 2
    for config in ({"write_back": {"column": "who"}}, {}):
        assert summarise(database.run(config))["fields"] == summarise(first)["fields"]


def test_our_own_ids_are_brought_up_to_date(database):
    config = {"weighted": BY_NAME, "write_back": {"column": "who"}}
    database.run(config)
    database(f"UPDATE {QUOTED} SET name = 'Orla Venn' WHERE id = 10")
    version = database.run(config)
    assert database.cells("who") == [table(version)[0]["entity_id"]] * 3


def test_tables_are_loaded_and_replaced(database):
    config = {"weighted": BY_NAME, "write_back": {"tables": True}}
    for change in ("SELECT 1", f"DELETE FROM {QUOTED} WHERE id = 10", f"ALTER TABLE {QUOTED} ADD COLUMN fax TEXT"):
        database(change)
        version = database.run(config, f"SELECT * FROM {QUOTED}")
        for name in ("entities", "golden", "changes"):
            assert sorted(database(f"SELECT * FROM dedup_{name}"), key=str) == sorted(
                (tuple(row.values()) for row in table(version, name)), key=str
            )


def test_only_the_rows_that_differ_are_written(database):
    config = {"weighted": BY_NAME, "write_back": {"tables": True}}
    database.run(config)
    place = "rowid" if "sqlite" in database.url else "xmin::text"
    untouched = f"SELECT {place} FROM dedup_entities WHERE record_id <> '10' ORDER BY record_id"
    before = database(untouched)
    for email in ("''", "NULL", "'TQ@example.net '"):
        database(f"UPDATE {QUOTED} SET email = {email} WHERE id = 10")
        version = database.run(config)
        assert database("SELECT email FROM dedup_entities WHERE record_id = '10'") == database(f"SELECT {email}")
    assert database(untouched) == before
    assert [phrase.split()[0] for phrase in write_back(version)] == ["0", "0", "0"]


@pytest.mark.parametrize(
    ("obstacle", "message"),
    [
        ("CREATE TABLE dedup_golden (mine TEXT)", "'dedup_golden' was not written by dedup"),
        ("CREATE TABLE dedup_ledger (mine TEXT)", "'dedup_ledger' was not written by dedup"),
        (f"ALTER TABLE {QUOTED} ADD COLUMN who TEXT DEFAULT 'e0000000000c0ffee'", "that this store did not write"),
        (f"ALTER TABLE {QUOTED} ADD COLUMN who TEXT CHECK (who IS NULL OR id < 11)", "the database says"),
    ],
)
def test_a_failure_halfway_leaves_the_database_as_it_was(database, obstacle, message):
    database(obstacle)
    before = database.everything()
    with pytest.raises(InputError, match=f"the database is as it was.*{message}"):
        database.run({"weighted": BY_NAME, "write_back": {"tables": True, "column": "who"}})
    assert database.everything() == before


def test_a_table_of_ours_that_was_edited_is_kept(database):
    version = database.run({"weighted": BY_NAME, "write_back": {"tables": True}})
    database("UPDATE dedup_golden SET name = 'corrected'")
    with pytest.raises(InputError, match="has been changed since"):
        write_back(version)
    assert database("SELECT DISTINCT name FROM dedup_golden") == [("corrected",)]


def test_a_column_needs_a_table_with_a_unique_key(database):
    database(f"CREATE TABLE keyless AS SELECT name, email FROM {QUOTED}")
    for config, target, message in (
        ({"id": None}, "keyless", "unique key"),
        ({}, f"SELECT * FROM {QUOTED}", "a query"),
    ):
        with pytest.raises(InputError, match=message):
            database.run(NUMBERED | config, target)
    with pytest.raises(InputError, match="exactly one database"):
        resolve_inputs(database.folder, [as_file(database.folder / "a.jsonl", [{"id": 1, "name": "a"}])], NUMBERED)
