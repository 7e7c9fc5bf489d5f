"""The SQL that Redshift's own dialect compiles, against the limits in its developer guide. No cluster is involved."""

import pyarrow as pa
import sqlalchemy as sql

from dedup_core.inputs.database import public_location, streaming
from dedup_core.write_back.loading import load
from dedup_core.write_back.tables import table_for

COLUMNS = pa.schema({"Merged_From": pa.large_string(), "owed": pa.decimal128(8, 2), "photo": pa.large_binary()})


def statements_of(action):
    sent = []
    engine = sql.create_mock_engine("redshift+redshift_connector://", lambda statement, *_: sent.append(statement))
    action(engine, table_for(COLUMNS, "dedup_golden", None, engine.dialect.name))
    return [statement.compile(dialect=engine.dialect) for statement in sent]


def test_a_table_keeps_fractions_and_long_text():
    [create] = statements_of(lambda engine, table: table.create(engine))
    assert " ".join(str(create).split()) == (
        "CREATE TABLE dedup_golden ( merged_from VARCHAR(65535), owed NUMERIC(38, 2), photo VARCHAR(65535) )"
    )


def test_rows_go_in_few_statements_and_come_in_small_fetches():
    inserts = statements_of(lambda engine, table: load(engine, table, [("a", "1.50", "00ff")] * 11_000))
    assert [len(insert.params) for insert in inserts] == [32_766, 234]
    assert streaming("redshift") == {"yield_per": 1000}


def test_the_short_url_uses_the_driver_of_the_extra():
    assert public_location("redshift://etl@127.0.0.1:5439/crm#t").startswith("redshift+redshift_connector://")
