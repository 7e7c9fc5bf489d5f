"""A user can learn how far to trust a result: from its cautions, from teaching it, and from a spot check."""

import json
from math import comb

import pandas as pd
import pytest
from typer.testing import CliRunner

from benchmarks.customers import generate
from benchmarks.sets import LabelledSet
from benchmarks.teaching import measure
from dedup_app.cli import app
from dedup_core import dedupe, link, open_result
from dedup_core.base.errors import InputError
from dedup_core.query.spot_sample import wilson
from dedup_core.store.decision_log import read_log
from tests.review.stores import CUSTOMERS, press, read, reviewing, run, shown_pair, words

PEOPLE = generate(800)
SURNAMES = PEOPLE["last_name"].str.strip().str.title().drop_duplicates().loc[lambda names: names.str.len() > 4]
KINDS = ("", " Group", " Fund", " International", " Trust")
NAMESAKES = pd.DataFrame(
    {
        "name": [
            f"{SURNAMES.iloc[at]} {SURNAMES.iloc[-at]} Co{kind}" for at in range(1, 80) for kind in KINDS[: 1 + at % 5]
        ]
    }
)


def dedup(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def answered(asked):
    truth = PEOPLE.set_index("id")["entity"]
    return asked.assign(match=asked["left_id"].map(truth) == asked["right_id"].map(truth))


@pytest.fixture(scope="module")
def doubtful(tmp_path_factory):
    """The folder of a list of distinct, similar names, and what its run printed."""
    folder = tmp_path_factory.mktemp("names")
    NAMESAKES.rename_axis("id").to_csv(folder / "in.csv")
    return folder, dedup("run", folder / "in.csv", "--out", folder / "store", "--direct")


def test_a_doubtful_result_says_so_everywhere_and_a_sound_one_does_not(doubtful):
    store, printed = doubtful[0] / "store", doubtful[1]
    caution = open_result(store).summary["cautions"][0]
    assert f"`dedup review {store}`" in caution
    assert f"Caution: {caution}" in printed
    assert "This result may be unreliable" in read(store, "report.html")
    with reviewing(str(store)) as client:
        assert caution in words(client.get("").text)
    assert dedupe(PEOPLE.drop(columns="entity")).summary["cautions"] == []


def test_a_link_that_finds_nothing_is_doubted():
    names = NAMESAKES[:120]
    cautions = link(names, names.map(lambda name: name.encode().hex())).summary["cautions"]
    assert "hardly overlap" in cautions[0]


def test_rows_that_might_be_about_another_column_say_how_to_choose_it():
    people = PEOPLE.drop_duplicates("entity")[:150].reset_index()
    table = pd.DataFrame(
        {"name": people["first_name"] + " " + people["last_name"], "company": SURNAMES.to_numpy()[:150] + " Ltd"}
    )[["company", "name"]]

    def outcome(**options):
        summary = dedupe(table, **options).summary
        return summary["matched"].split(",")[0], [each for each in summary["cautions"] if "might be about" in each]

    kind, [caution] = outcome()
    other, column = {"people": ("organisations", "company"), "organisations": ("people", "name")}[kind]
    assert f"might be about {column!r}" in caution
    assert f"`--kind {other}`" in caution
    assert outcome(kind=other) == (other, [])


def test_answers_that_are_all_no_undo_false_merges_beyond_their_own(doubtful):
    names = NAMESAKES.rename_axis("id")
    threshold = open_result(doubtful[0] / "store").questions(20)["score"].median()  # Whatever the model, some merge.
    before = dedupe(names, threshold=threshold)
    asked = before.questions(20)
    assert asked["score"].min() < threshold < asked["score"].max()
    after = dedupe(names, threshold=threshold, labels=asked.assign(match="no"))
    assert after.summary["duplicates"] < (before.summary["duplicates"] - (asked["score"] >= threshold).sum()) / 2


def test_the_next_question_follows_from_the_answers(tmp_path):
    store, asked = run(tmp_path, records=NAMESAKES.rename_axis("id").to_csv()).store, {}
    with reviewing(store) as client:
        for verdict in ("Same", "Different"):
            page = client.get("teach")
            for _ in range(4):
                asked.setdefault(verdict, []).append(shown_pair(page))
                page = press(client, page, verdict)
            for _ in range(4):
                client.post("undo")
    assert asked["Same"][0] == asked["Different"][0]
    assert asked["Same"] != asked["Different"]


def test_the_terminal_shows_real_merges_and_then_what_labels_changed(tmp_path):
    (tmp_path / "in.csv").write_text(CUSTOMERS)
    command = ["run", tmp_path / "in.csv", "--out", tmp_path / "store", "--direct"]
    printed, result = dedup(*command), open_result(tmp_path / "store")
    weakest = result.duplicates.sort_values("confidence", kind="stable").iloc[0]
    assert weakest["first_name"] in printed.partition("Weakest")[2]
    pair = result.duplicates.groupby("entity_id")["record_id"].agg(list).loc[lambda ids: ids.map(len) == 2].iloc[0]
    (tmp_path / "labels.csv").write_text("left_id,right_id,match\n{},{},no\n".format(*pair))
    printed = dedup(*command, "--labels", tmp_path / "labels.csv")
    assert "merges made" in printed
    assert "Undone" in printed


def test_a_spot_check_in_a_file_is_kept_with_its_version_and_teaches_nothing(tmp_path):
    records = PEOPLE.drop(columns=["entity", "email", "phone"])
    store, file = run(tmp_path, records=records.to_csv(index=False)).store, tmp_path / "check.csv"
    dedup("check", store, "--out", file)
    asked = pd.read_csv(file, dtype=str)
    assert 30 <= len(asked) <= 40
    assert "score" not in asked
    with pytest.raises(InputError, match="too few"):
        dedup("check", store, "--answers", file)
    answered(asked).to_csv(file, index=False)
    said = dedup("check", store, "--answers", file).splitlines()[0]
    assert said.startswith("Precision: about")
    assert said in read(store, "report.html")
    assert said in dedup("history", store)
    assert not read_log(store).entries

    with pytest.raises(InputError, match="no pair of the spot check"):
        open_result(store).grade(answered(asked.assign(left_id=asked["left_id"].to_numpy()[::-1])))
    run(tmp_path, records=records[1:].to_csv(index=False))
    with pytest.raises(InputError, match="drawn from version 1"):
        open_result(store).grade(file)
    assert "Precision: about" not in read(store, "report.html")
    assert [bool(entry["spot_check"]) for entry in json.loads(dedup("history", store, "--json"))] == [True, False]


def test_decided_pairs_are_left_out_of_the_spot_check():
    records = PEOPLE.drop(columns="entity")[:200]
    labels = answered(dedupe(records).spot_check())
    assert len(labels)
    assert not len(dedupe(records, labels=labels).spot_check().merge(labels, on=["left_id", "right_id"]))


@pytest.mark.parametrize("rows", [0, 1])
def test_a_table_without_pairs_has_nothing_to_check(rows):
    assert dedupe(PEOPLE[:rows]).spot_check().empty


def test_the_benchmark_finds_the_true_figures_within_the_intervals():
    names = PEOPLE[["id", "first_name", "last_name", "city"]]
    truth = PEOPLE.assign(source="records")[["source", "id", "entity"]]
    row = measure(LabelledSet("names", {"records": names}, truth), ["10x1"], wrong=0, checks=20)
    assert row["precision held"] >= 0.8
    assert row["10x1:10"] > row["F1"] - 0.03


@pytest.mark.parametrize("true", [0.02, 0.3, 0.5, 0.8, 0.95, 0.995])
def test_the_interval_holds_the_true_share_nine_times_in_ten(true):
    held = [right for right in range(25) if (own := wilson(right, 24, 10**6)).low <= true <= own.high]
    assert 0.9 <= sum(comb(24, right) * true**right * (1 - true) ** (24 - right) for right in held) < 1
