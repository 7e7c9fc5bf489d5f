import shutil
from pathlib import Path

import pandas as pd
import pytest
from distributed import LocalCluster

from dedup_core.storage import files
from tests.cli.command import dedup, ended, error_of, printed, run_directly, spawn
from tests.s3 import s3, s3_endpoint  # noqa: F401

EXAMPLES = Path(__file__).parents[2] / "examples"
CLUSTER = {"n_workers": 2, "processes": False, "host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, queries):
    queries.to_csv(tmp_path / "queries.csv", index=False)
    monkeypatch.chdir(tmp_path)


def match(store, *options, queries="queries.csv", out="matches.csv"):
    return dedup("match", queries, "--against", store, "--out", out, "--direct", "--json", *options)


def state_of(folder):
    return {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}


def test_the_file_is_what_python_gives_and_the_store_is_untouched(store, index, queries):
    before = state_of(store)
    summary = printed(match(store, "--top", 2, "--threshold", 0.001))
    expected = index.match(queries, id="id", top=2, threshold=0.001)
    pd.testing.assert_frame_equal(pd.read_csv("matches.csv").iloc[:, :6], expected.iloc[:, :6], check_dtype=False)
    assert (summary["queries"], summary["unmatched"]) == (len(queries), expected["rank"].isna().sum())
    assert state_of(store) == before


def test_queries_in_many_shards_keep_their_order_and_are_numbered_if_they_have_no_ids(store, index, queries):
    many = pd.concat([queries.drop(columns="id")] * 5).set_axis(range(1, 5 * len(queries) + 1))
    many.to_csv("many.csv", index=False)
    printed(match(store, queries="many.csv", out="matches.parquet"))
    pd.testing.assert_frame_equal(pd.read_parquet("matches.parquet"), index.match(many), check_dtype=False)


def test_the_flow_and_a_cluster_write_the_same_file(store):
    printed(match(store))
    printed(ended(spawn("match", "queries.csv", "--against", store, "--out", "flow.csv", "--json")))
    with LocalCluster(**CLUSTER) as cluster:
        printed(match(store, "--scheduler", cluster.scheduler_address, out="new/cluster.csv"))
    assert Path("flow.csv").read_bytes() == Path("new/cluster.csv").read_bytes() == Path("matches.csv").read_bytes()
    assert [path.name for path in Path("new").iterdir()] == ["cluster.csv"]


def test_the_store_and_the_output_may_be_on_s3(store, s3):  # noqa: F811
    filesystem, bucket = files.locate(s3)
    filesystem.put(str(store), f"{bucket}/store", recursive=True)
    printed(match(store))
    with LocalCluster(**CLUSTER) as cluster:
        printed(match(f"{s3}/store", "--scheduler", cluster.scheduler_address, out=f"{s3}/out/matches.csv"))
    assert files.read_bytes(f"{s3}/out/matches.csv") == Path("matches.csv").read_bytes()
    assert filesystem.find(f"{bucket}/out") == [f"{bucket}/out/matches.csv"]


def test_no_queries_give_a_header(store):
    Path("none.csv").write_text("first_name,last_name\n")
    printed(match(store, queries="none.csv"))
    [header] = Path("matches.csv").read_text().replace('"', "").splitlines()
    assert header.startswith("query_id,rank,entity_id,source,record_id,score,query_first_name,query_last_name,match_")


def test_values_stay_text_in_a_spreadsheet_and_ids_stay_as_they_are(store):
    Path("odd.csv").write_text("id,first_name\n-a,=1+1\n")
    printed(match(store, queries="odd.csv"))
    assert pd.read_csv("matches.csv").loc[0, ["query_id", "query_first_name"]].tolist() == ["-a", "'=1+1"]


def test_mistakes_are_refused_and_nothing_is_overwritten(store):
    Path("colours.csv").write_text("colour\nred\n")
    kept = Path("queries.csv").read_bytes()
    assert "holds queries" in error_of(match(store, out="queries.csv"), 2)
    assert "a table of the run" in error_of(match(store, out=store / "entities.parquet"), 2)
    assert "end the name in" in error_of(match(store, out="matches"), 2)
    assert "no store is there" in error_of(match("nowhere"), 2)
    assert "no id column 'key'" in error_of(match(store, "--id", "key"), 2)
    assert "colours.csv: no column fits" in error_of(match(store, queries="colours.csv"), 2)
    assert Path("queries.csv").read_bytes() == kept
    assert not Path("matches.csv").exists()


def test_a_store_of_a_stated_matcher_is_refused():
    run_directly(EXAMPLES / "albums/albums.csv", "--config", EXAMPLES / "albums/dedup.toml", "--out", "albums")
    assert "--index-only" in error_of(match("albums"), 2)


@pytest.mark.parametrize("options", [[], ["--index-only"]])
def test_the_example_runs_on_a_store_that_was_moved(options):
    summary = run_directly(EXAMPLES / "customers.csv", "--out", "made", *options)
    assert (summary["entities"] == summary["records"]) == bool(options)
    shutil.move("made", "store")
    finished = dedup("match", EXAMPLES / "match/callers.csv", "--against", "store", "--out", "m.csv", "--direct")
    assert "Mobile as phone" in finished.stdout, finished.stderr
    first = pd.read_csv("m.csv").drop_duplicates("query_id")["record_id"].fillna("none")
    names = pd.read_csv(EXAMPLES / "customers.csv").set_index("id")["last_name"].str.title()
    assert [names.get(record) for record in first] == ["Militante", "Worrell", "Guerra", None]
