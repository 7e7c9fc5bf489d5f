import re
import subprocess
import sys
from pathlib import Path

import dask.dataframe
import pandas as pd
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import dedup_core
from dedup_core.stages import run
from dedup_core.store.prune import prune


def groups(result):
    return sorted(sorted(ids) for _, ids in result.entities.groupby("entity_id")["record_id"])


def test_every_table_comes_back_as_a_frame(base):
    result = dedup_core.dedupe(base)
    assert groups(result) == [["1", "2"], ["3"], ["4"]]
    assert sorted(result.golden["record_count"]) == [1, 1, 2]
    assert result.duplicates["id"].tolist() == [1, 2]
    assert result.changes["change"].tolist() == ["new"] * 3
    assert result.review.columns[:3].tolist() == ["left_id", "right_id", "match"]
    assert repr(result).startswith("<Result: 4 records, 3 entities")


def test_entities_keep_the_index_and_the_dtypes_and_the_frame_is_untouched(base):
    frame = base.assign(
        tier=pd.Categorical(["b", "a", None, "a"], ["b", "a"], ordered=True),
        visits=pd.array([1, None, 2**60 + 1, 4], "Int64"),
        seen=pd.to_datetime(["2020-01-01"] * 4).tz_localize("Asia/Tokyo"),
        mixed=[1, "two", None, 4.5],
    ).set_axis([7, 7, 5, 3])
    before = frame.copy()
    entities = dedup_core.dedupe(frame).entities
    pd.testing.assert_frame_equal(entities[frame.columns.tolist()], before)
    entities.iloc[0, entities.columns.get_loc("name")] = "changed"
    pd.testing.assert_frame_equal(frame, before)


def test_a_named_index_can_be_the_id_and_stays_the_index(base):
    result = dedup_core.dedupe(base.set_index("id"))
    assert groups(result) == [["1", "2"], ["3"], ["4"]]
    assert result.entities.reset_index()["id"].tolist() == [1, 2, 3, 4]


def test_columns_named_like_ours_or_by_numbers_are_kept(base):
    entities = dedup_core.dedupe(base.rename(columns={"born": 0}).assign(source="web")).entities
    assert entities["source_input"].tolist() == ["web"] * 4
    assert entities["0"].tolist() == base["born"].tolist()


def test_link_matches_across_frames_and_rounds_no_number(base):
    result = dedup_core.link(base.iloc[[0, 2]].assign(points=[2**60 + 1, 5]), base.iloc[[1, 3]])
    assert groups(result) == [["1", "2"], ["3"], ["4"]]
    assert result.entities["source"].tolist() == ["left", "left", "right", "right"]
    assert result.entities.index.tolist() == [0, 2, 1, 3]
    assert result.entities["points"].tolist() == [2**60 + 1, 5, pd.NA, pd.NA]


def test_a_dask_frame_gives_the_entities_of_a_pandas_frame(people):
    records = people.drop(columns="entity")
    lazy = dedup_core.dedupe(dask.dataframe.from_pandas(records, npartitions=3))
    assert lazy.entities["entity_id"].tolist() == dedup_core.dedupe(records).entities["entity_id"].tolist()


def test_an_empty_frame_has_no_entities_and_no_pairs(base):
    result = dedup_core.dedupe(base[:0])
    assert len(result.entities) == len(result.golden) == len(pd.concat(result.pairs(all=True))) == 0


def test_labels_may_be_a_frame(base):
    labels = pd.DataFrame({"left_id": [1, 3], "right_id": [2, 4], "match": [False, True]})
    assert groups(dedup_core.dedupe(base, labels=labels)) == [["1"], ["2"], ["3", "4"]]
    with pytest.raises(dedup_core.InputError, match=r"^labels: no column 'match'"):
        dedup_core.dedupe(base, labels=labels.drop(columns="match"))


def test_config_may_be_a_file_and_arguments_override_it(base, tmp_path):
    (tmp_path / "dedup.toml").write_text('id = "name"\nignore = ["born"]')
    summary = dedup_core.dedupe(base, id="id", config=tmp_path / "dedup.toml").summary
    assert summary["sources"][0]["id_column"] == "id"
    assert "born" not in summary["fields"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"treshold": {}}, "did you mean 'thresholds'"),
        ({"sources": {"record": {"id": "id"}}}, "did you mean 'records'"),
    ],
)
def test_a_wrong_key_is_refused_with_the_right_one(base, config, message):
    with pytest.raises(dedup_core.InputError, match=message):
        dedup_core.dedupe(base, config=config)


def test_memory_is_freed_with_the_result_and_after_a_failure(base):
    before = set(MemoryFileSystem.store)
    pairs = dedup_core.dedupe(base).pairs()
    assert len(pd.concat(pairs)) > 0
    del pairs
    with pytest.raises(dedup_core.InputError):
        dedup_core.dedupe(base, id="missing")
    assert set(MemoryFileSystem.store) <= before


def test_a_store_keeps_ids_and_versions_and_exports_its_tables(base, tmp_path):
    first = dedup_core.dedupe(base[1:], store=tmp_path)
    second = dedup_core.dedupe(base, store=tmp_path)
    assert second.entities["entity_id"][1:].tolist() == first.entities["entity_id"].tolist()
    assert pd.read_parquet(tmp_path / "entities.parquet")["entity_id"].tolist() == second.entities["entity_id"].tolist()
    assert [len(dedup_core.open_result(tmp_path, version).entities) for version in (1, None)] == [3, 4]
    prune(str(tmp_path), keep=1)
    with pytest.raises(dedup_core.InputError, match="pruned"):
        dedup_core.open_result(tmp_path, 1)


def test_a_run_that_loses_a_race_starts_again_from_the_winner(base, tmp_path, monkeypatch):
    def resolve_while_another_run_commits(job, step):
        monkeypatch.undo()
        dedup_core.dedupe(base[1:], store=tmp_path)
        return run.resolve(job, step)

    monkeypatch.setattr(run, "resolve", resolve_while_another_run_commits)
    result = dedup_core.dedupe(base, store=tmp_path)
    assert result.summary["version"] == 2
    assert (
        result.entities["entity_id"][1:].tolist() == dedup_core.open_result(tmp_path, 1).entities["entity_id"].tolist()
    )


def test_the_manual_runs_without_prefect_and_the_import_is_light():
    root = Path(__file__).parents[2]
    examples = re.findall(r"```python\n(.*?)```", (root / "docs/python.md").read_text("utf-8"), re.DOTALL)
    script = [
        "import sys, dedup_core",
        "assert not {'numpy', 'pyarrow', 'pandas', 'pydantic'} & set(sys.modules)",
        *examples,
        "assert len(result.golden) < len(customers) and 'prefect' not in sys.modules",
    ]
    subprocess.run([sys.executable, "-c", "\n".join(script)], cwd=root, check=True)


def test_an_old_entity_id_leads_to_the_golden_record_and_its_origins(base, tmp_path):
    before = dedup_core.dedupe(base, store=tmp_path).entities["entity_id"]
    labels = pd.DataFrame({"left_id": [2], "right_id": [3], "match": ["yes"]})
    config = {"output": {"golden": {"name": "longest"}}, "guards": {"allow_missing": True}}
    result = dedup_core.dedupe(base[:3], store=tmp_path, labels=labels, config=config)
    assert result.resolve_id(before[0]) == result.resolve_id(before[2]) == result.entities["entity_id"][2]
    assert result.resolve_id(before[3]) is None
    name = result.trace(before[2])["name"]
    assert (name.value, name.rule, name.records) == ("Tobin Quist", "longest", (("records", "3"),))
    with pytest.raises(dedup_core.InputError, match="are gone"):
        result.trace(before[3])


def test_overlap_counts_the_entities_of_each_combination_of_sources(base):
    overlap = dedup_core.link(base.iloc[[0, 2]], base.iloc[[1, 3]]).overlap
    assert dict(overlap.values) == {"left": 1, "left + right": 1, "right": 1}
    with pytest.raises(dedup_core.InputError, match="several sources"):
        _ = dedup_core.dedupe(base).overlap
