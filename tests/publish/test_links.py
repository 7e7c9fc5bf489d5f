"""What several sources give: links, one golden column for a field, and the first source on the left."""

import random
from collections import Counter
from itertools import combinations

import pytest

from dedup_core.base.roles import Role
from dedup_core.publish import links
from dedup_core.records.profile.schema import Field, Origin, Schema
from tests.publish.published import Published

SOURCES = {
    "a.csv": {"id": ["1", "2"], "beds": ["40", "75"], "title": ["Oxbow Hosp", "Tarn Clinic"]},
    "b.csv": {"id": ["7", "8"], "stars": ["3", "5"], "name": ["Kiln Ward", "Oxbow Hospital"]},
}
ONE_FIELD = Schema(
    fields=(Field(name="title", role=Role.TITLE, origins={"a": Origin(column="title"), "b": Origin(column="name")}),)
)


@pytest.mark.parametrize("names", ["ab", "abc"])
@pytest.mark.parametrize("part_rows", [7, 1000])
def test_links_are_every_pair_across_sources_and_every_other_record(tmp_path, names, part_rows):
    chance = random.Random(1)
    records = [(name, f"{name}{number}") for name in names for number in range(20)]
    entity = {record: chance.randrange(25) for record in records}
    sources = {f"{name}.csv": {"id": [id for own, id in records if own == name]} for name in names}
    published = Published(tmp_path, sources, list(entity.values()), part_rows=part_rows)
    pairs = [(a, b) for a, b in combinations(records, 2) if a[0] != b[0] and entity[a] == entity[b]]
    matched, nobody = {record for pair in pairs for record in pair}, (None, None)
    alone = [(own, nobody) if own[0] == "a" else (nobody, own) for own in records if own not in matched]
    rows = published.table("links").to_pylist()
    found = [((row["left_source"], row["left_id"]), (row["right_source"], row["right_id"])) for row in rows]
    assert (Counter(found[: len(pairs)]), Counter(found[len(pairs) :])) == (Counter(pairs), Counter(alone))
    assert [row["score"] for row in rows] == [0.9] * len(pairs) + [None] * len(alone)
    assert published.facts["linked"] == Counter(source for source, _ in matched)


def test_a_huge_entity_lists_each_record_but_not_each_pair(tmp_path, monkeypatch):
    monkeypatch.setattr(links, "_MOST_PAIRS", 8)
    table = Published(tmp_path, {f"{name}.csv": {"id": [1, 2, 3]} for name in "ab"}, ["x"] * 6).table("links")
    assert (len(table), len(table["left_id"].unique()), len(table["right_id"].unique())) == (5, 3, 3)


def test_columns_matched_as_one_field_are_neighbours_and_one_golden_column(tmp_path):
    published = Published(tmp_path, SOURCES, list("xyzx"), schema=ONE_FIELD, suggestions=[(2, 1, 0.3)])
    assert published.table("links").column_names[6:] == ["left_title", "right_name", "left_beds", "right_stars"]
    golden = published.golden()
    assert [golden[label]["title"] for label in "xyz"] == ["Oxbow Hospital", "Tarn Clinic", "Kiln Ward"]
    assert "name" not in golden["x"]
    assert published.trace("x")["name"].records == (("b", "8"),)
    [suggested] = published.table("review").to_pylist()
    assert (suggested["left_source"], suggested["left_title"]) == ("a", "Tarn Clinic")


def test_a_column_with_a_rule_of_its_own_stays_apart(tmp_path):
    golden = Published(tmp_path, SOURCES, list("xyzx"), schema=ONE_FIELD, golden={"name": "longest"}).golden()["x"]
    assert (golden["title"], golden["name"]) == ("Oxbow Hosp", "Oxbow Hospital")
