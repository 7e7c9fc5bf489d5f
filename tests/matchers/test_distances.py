import random
from typing import get_args

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dedup_core.base.errors import InputError
from dedup_core.config.matchers import Distance
from tests.matchers.brute_force import OF_NUMBERS, near_records
from tests.matchers.running import (
    CUT_UP,
    as_file,
    entities,
    example,
    labels_file,
    resolve,
    resolve_inputs,
    spelled,
    table,
)

RADII = {"levenshtein": 4, "dot_product": 0.2, "transformed_dot_product": 0.005} | dict.fromkeys(OF_NUMBERS, 2)


def along_a_line(*places, **options):
    records = [{"id": number, "x": x} for number, x in enumerate(places, 1)]
    return records, {"distances": {"components": [{"columns": ["x"], "distance": "euclidean"}], **options}}


def crowded_records():
    """Few distinct values, so there are copies, ties, gaps and distances of exactly the radius."""
    draw = random.Random(3)
    words = [
        "",
        "ab",
        "Blue  Train",
        "blue train!",
        "blue rain",
        "Zoë's café",
        "zoës cafe",
        "林美月的歌",
        "la la la la",
    ]
    fields = {"g": ["", *"abcdefghij"], "x": ["", *"013478", "2.5", "-1"], "y": ["", *"0259"], "a": words, "b": words}
    records = [{name: draw.choice(values) for name, values in fields.items()} for _ in range(90)]
    return [record | {"id": str(number)} for number, record in enumerate(records + records[:25])]


@pytest.mark.parametrize("layout", [{}, CUT_UP])
def test_albums_agree_with_brute_force(tmp_path, layout):
    records, config = example("albums")
    expected = near_records(records, **config["distances"])
    assert len(expected) < 0.9 * len(records)
    assert entities(resolve(tmp_path, records[::-1], config | {"layout": layout})) == expected


@pytest.mark.parametrize("distance", get_args(Distance.__value__))
def test_every_distance_agrees_with_brute_force(tmp_path, distance):
    component = {"columns": ["x", "y"] if distance in OF_NUMBERS else ["a", "b"], "distance": distance, "weight": 0.5}
    options = {"components": [component], "group_by": ["g"], "radius": RADII.get(distance, 0.4) / 2}
    records = crowded_records()
    expected = near_records(records, **options)
    assert 30 < len(expected) < 100
    assert entities(resolve(tmp_path, records, {"distances": options})) == expected


@pytest.mark.parametrize("bounds", [{"k": 2}, {"k": 3, "radius": 3}, {"k": 500}])
def test_nearest_neighbours_agree_with_brute_force(tmp_path, bounds):
    components = [{"columns": ["x"], "distance": "manhattan"}, {"columns": ["a"], "distance": "jaccard", "weight": 3}]
    options, records = {"components": components, "group_by": ["g"], **bounds}, crowded_records()
    found = entities(resolve(tmp_path, records, {"distances": options, "layout": CUT_UP}))
    assert found == near_records(records, **options)


@pytest.mark.parametrize(
    ("distance", "expected"),
    {
        "euclidean": 8.774964,
        "manhattan": 13,
        "cosine": 0.132278,
        "jaccard": 0.666667,
        "weighted_jaccard": 0.764706,
    }.items(),
)
def test_distances_between_objects(tmp_path, distance, expected):
    records = [{"id": 1, "v": {"a": 2, "c": 4}}, {"id": 2, "v": {"b": 3, "c": 12}}]
    for radius, found in ((expected - 1e-6, "1 2"), (expected + 1e-6, "12")):
        options = {"components": [{"columns": ["v"], "distance": distance}], "radius": radius}
        assert spelled(resolve(tmp_path, records, {"distances": options})) == found


@pytest.mark.parametrize(
    "vectors",
    [
        pa.array([[1.0, 0], [2, 0], [0, 1], None]),
        pa.array([{"a": 1}, {"a": 2}, {"b": 1}, None], pa.map_(pa.string(), pa.int64())),
        pa.array(["1", "2", "-1", "0"]),
    ],
)
def test_cosine_reads_lists_maps_and_numbers(tmp_path, vectors):
    pq.write_table(pa.table({"id": [1, 2, 3, 4], "v": vectors}), tmp_path / "v.parquet")
    config = {"distances": {"components": [{"columns": ["v"], "distance": "cosine"}], "radius": 0}}
    assert spelled(resolve_inputs(tmp_path, [str(tmp_path / "v.parquet")], config)) == "12 3 4"


def test_decisions_bind(tmp_path):
    labels = labels_file(tmp_path, "1,3,no", "4,5,yes")
    assert spelled(resolve(tmp_path, *along_a_line(0, 1, 3, 50, 90, radius=2), labels=labels)) == "12 3 45"


def test_sources_are_kept_and_hard_rules_bind(tmp_path):
    records, config = along_a_line(0, 0, 1, radius=2)
    inputs = [as_file(tmp_path / "old.jsonl", records[:2]), as_file(tmp_path / "new.jsonl", [{"id": 3, "y": 1}])]
    config |= {"sources": {"new": {"rename": {"y": "x"}}}}
    version = resolve_inputs(tmp_path, inputs, config)
    assert (spelled(version), [row["source"] for row in table(version)]) == ("123", ["old", "old", "new"])
    assert spelled(resolve_inputs(tmp_path, inputs, config | {"hard_rules": {"one_per_source": True}})) in (
        "13 2",
        "1 23",
    )


def test_copies_are_not_compared_with_each_other(tmp_path):
    version = resolve(tmp_path, *along_a_line(*[7] * 2000, radius=1))
    assert (version.facts("cluster")["entities"], version.facts("score")["compared"]) == (1, 0)


@pytest.mark.parametrize("name", ["albums", "billing", "contacts"])
def test_a_table_without_records_has_no_entities(tmp_path, name):
    records, config = example(name)
    (tmp_path / "empty.csv").write_text(",".join(records[0]) + "\n")
    assert table(resolve_inputs(tmp_path, [str(tmp_path / "empty.csv")], config)) == []


@pytest.mark.parametrize(
    ("places", "options", "more", "message"),
    [
        (["1", "N/A", "1,5"], {"radius": 1}, {}, "row 3: column 'x' must hold a plain number"),
        ([1], {}, {}, "set radius, k or both"),
        ([1], {"k": 2, "group_by": ["xx"]}, {}, "no input has a column 'xx'; did you mean 'x'"),
        ([1], {"k": 2}, {"thresholds": {"merge": 0.9}}, "thresholds does not go with"),
    ],
)
def test_mistakes_are_named(tmp_path, places, options, more, message):
    records, config = along_a_line(*places, **options)
    with pytest.raises(InputError, match=message):
        resolve(tmp_path, records, config | more)
