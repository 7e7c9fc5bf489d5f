"""Entity ids and decisions stay with their records, whatever becomes of the records' ids."""

from pathlib import Path

import pandas as pd
import pytest

from benchmarks.customers import FIELDS, generate
from benchmarks.nights import simulate
from tests.cli.command import dedup, error_of, printed
from tests.cli.nights import PEOPLE, decide, merged_pair, night, published

DISTINCT = PEOPLE[~PEOPLE[list(FIELDS)].apply(lambda values: values.str.lower()).duplicated()]
WITHOUT_IDS = DISTINCT.drop(columns="id")
STRANGERS = DISTINCT.drop_duplicates("entity", keep=False).index[[0, 50]].tolist()


def numbered(frame):
    return frame.assign(id=range(1, len(frame) + 1))


def exported(frame, day):
    return frame.assign(exported_at=f"2030-01-{day:02} 02:00:00")


def with_decisions(frame, *options):
    """Publish a frame with two strangers joined and a merged pair parted. Returns the entities."""
    first = published(frame, *options)
    decide(first, STRANGERS, "--same")
    decide(first, merged_pair(first), "--different")
    return published(frame, *options)


def same_entities(after, before):
    return after["entity_id"].sort_index().equals(before["entity_id"].sort_index())


@pytest.mark.parametrize(
    "exports",
    [
        pytest.param(
            [numbered(DISTINCT), numbered(DISTINCT.sort_values("last_name")), numbered(DISTINCT[::-1])],
            id="row numbers",
        ),
        pytest.param([WITHOUT_IDS, exported(WITHOUT_IDS, 2), exported(WITHOUT_IDS, 3)], id="a time of export"),
        pytest.param([exported(WITHOUT_IDS, 1), exported(WITHOUT_IDS, 2), WITHOUT_IDS], id="a column that goes"),
        pytest.param([WITHOUT_IDS, DISTINCT, WITHOUT_IDS], id="an id column that comes and goes"),
    ],
)
def test_entities_and_decisions_outlast_a_change_of_ids(exports):
    before = with_decisions(exports[0])
    for frame in exports[1:]:
        after = published(frame)
        assert same_entities(after, before)
    assert printed(night(exports[-1]))["computed"] == []
    decide(after, STRANGERS, "--forget")
    assert published(exports[-1])["entity_id"][STRANGERS].nunique() == 2


def test_the_layout_does_not_change_whom_a_row_is_taken_for():
    Path("dedup.toml").write_text("[layout]\npart_rows = 90\n")
    before = with_decisions(numbered(DISTINCT), "--config", "dedup.toml")
    Path("dedup.toml").write_text("[layout]\npart_rows = 150\n")
    assert same_entities(published(numbered(DISTINCT.sort_values("dob")), "--config", "dedup.toml"), before)


def test_a_stated_id_that_names_other_records_is_held_and_moves_no_entity_once_approved():
    before = with_decisions(numbered(DISTINCT), "--id", "id")
    resorted = numbered(DISTINCT.sort_values("last_name"))
    assert "now name other records" in error_of(night(resorted, "--id", "id"), 1)
    assert dedup("approve", "store").returncode == 0
    assert same_entities(published(resorted, "--id", "id"), before)


@pytest.mark.parametrize("absent_for_a_night", [False, True])
def test_a_stranger_who_is_given_an_old_id_gets_neither_its_entity_nor_its_decisions(absent_for_a_night):
    before, (gone, other) = with_decisions(DISTINCT), STRANGERS
    if absent_for_a_night:
        published(DISTINCT.drop(gone))
    replaced = DISTINCT.copy()
    replaced.loc[gone, list(FIELDS)] = generate(1, seed=9).loc[0, list(FIELDS)]
    after = published(replaced)
    assert after["entity_id"][gone] not in set(before["entity_id"])
    assert after["entity_id"][other] == before["entity_id"][other]


def test_an_edited_record_keeps_its_decisions():
    before, edited = with_decisions(DISTINCT), DISTINCT.copy()
    edited.loc[STRANGERS[0], ["last_name", "street", "phone", "email"]] = [
        "Venn",
        "1 Oak",
        "415-555-0101",
        "v@x.org",
    ]
    assert same_entities(published(edited), before)


def test_a_record_that_is_edited_and_renumbered_on_one_night_keeps_its_decisions():
    before, edited = with_decisions(numbered(DISTINCT)), DISTINCT.copy()
    edited.loc[STRANGERS, "street"] = ["1 Oak Road", "2 Elm Lane"]
    assert same_entities(published(numbered(edited[::-1])), before)


def test_a_column_in_a_new_format_leaves_records_without_ids_their_entities_and_decisions():
    before = with_decisions(WITHOUT_IDS)
    after = published(WITHOUT_IDS.assign(dob=WITHOUT_IDS["dob"].str.replace("-", "/")))
    assert (after["entity_id"] == before["entity_id"]).mean() > 0.97  # Some dates may now be cleaned otherwise.
    assert after["entity_id"][STRANGERS].nunique() == 1


def test_records_that_return_with_a_later_time_of_export_get_their_entity_ids_back():
    before = published(exported(WITHOUT_IDS, 1))
    assert printed(night(exported(WITHOUT_IDS[30:], 2)))["changes"]["gone"]
    assert same_entities(published(exported(WITHOUT_IDS, 3)), before)


def test_a_blank_id_stops_the_run_and_no_other_column_becomes_the_id():
    frame = DISTINCT.assign(uuid="u" + DISTINCT["id"])
    published(frame)
    assert "'id' is empty in row 9" in error_of(night(frame.assign(id=frame["id"].mask(frame.index == 7))), 2)


@pytest.mark.parametrize("frame", [DISTINCT, WITHOUT_IDS], ids=["ids", "no ids"])
def test_a_second_input_leaves_the_first_its_entities_and_decisions(frame):
    before = with_decisions(frame)
    generate(60, seed=8).drop(columns="entity").to_csv("shop.csv", index=False)
    assert printed(night(frame, "shop.csv"))["renamed_sources"] == {"records": "crm"}
    after = pd.read_csv("store/entities.csv", dtype=str)[: len(frame)].set_axis(frame.index)
    assert (after["entity_id"] == before["entity_id"]).mean() > 0.97
    assert after["entity_id"][STRANGERS].tolist() == before["entity_id"][STRANGERS].tolist()


def test_nights_of_growth_changes_and_accidents(folder):
    outcome = simulate(folder, "row numbers", nights=6, rows=500, seed=1)
    assert (outcome.faults, outcome.accidents) == ([], 5)
