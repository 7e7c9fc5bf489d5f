"""What a `Result` hands on: links, pairs with their values, and its report."""

import pandas as pd
import pytest

import dedup_core
from tests.cli.command import EXAMPLE


@pytest.fixture(scope="module")
def customers():
    return pd.read_csv(EXAMPLE, dtype=str)[:400]


@pytest.fixture(scope="module")
def linked(customers):
    return dedup_core.link(customers[:200], customers[200:], id="id")


def test_the_first_source_is_always_on_the_left(linked):
    for table in (pd.concat(linked.pairs(all=True)), linked.links.dropna(subset="score"), linked.review):
        assert not ((table["left_source"] == "right") & (table["right_source"] == "left")).any()
    assert linked.summary["linked"]["left"] == linked.links.dropna(subset="score")["left_id"].nunique() > 0


def test_pairs_have_their_records_values_and_none_is_under_the_floor(linked, customers):
    pairs, names = pd.concat(linked.pairs(values=True)), customers.set_index("id")["last_name"].fillna("")
    for side in ("left", "right"):
        assert pairs[f"{side}_last_name"].tolist() == names[pairs[f"{side}_id"]].tolist()
    assert pairs["score"].min() > 0.0066


def test_a_threshold_overrules_the_configs(customers):
    result = dedup_core.dedupe(customers[:20], threshold=0.9, config={"thresholds": {"merge": 0.6, "review": 0.4}})
    assert result.version.config.thresholds.model_dump() == {"merge": 0.9, "review": 0.4}


def test_a_result_shows_its_summary_and_gives_its_report(linked, tmp_path):
    assert "<th>Records</th><td>400</td>" in linked._repr_html_()
    assert "</h1>" in linked.report(tmp_path / "report.html") == (tmp_path / "report.html").read_bytes().decode()
