"""A name that recurs is many things' in a catalogue, and one thing's in a ledger."""

import random
from itertools import product

import pandas as pd
import pytest

from dedup_core import dedupe
from tests.matching.tables import drawn, levels, merged, picked, unused

WORDS = drawn(lambda fake: fake.city().split()[-1], 600)
NAMES = [f"{first} {second}" for first, second in zip(WORDS[:40], WORDS[40:80], strict=True)]
PEOPLE = drawn(lambda fake: f"{fake.first_name()} {fake.last_name()}", 400)
DAYS = pd.date_range("2021-01-01", periods=900).strftime("%Y-%m-%d").tolist()


def numbers(low, high, count, seed):
    return picked(map(str, range(low, high)), count, seed)


def each_once(values, per_name):
    """Rows of a name and a value, of which no two are the same."""
    draw = random.Random(1)
    return [(name, value) for name in NAMES for value in draw.sample(values, per_name)]


def cautions(result):
    return " ".join(map(str, result.summary["cautions"]))


@pytest.mark.parametrize("values", [WORDS[100:250], [str(number) for number in range(100, 250)]], ids=["word", "code"])
def test_a_column_of_many_values_tells_namesakes_apart_beside_a_date(values):
    frame = pd.DataFrame(each_once(values, 14), columns=["title", "kq"])
    result = dedupe(frame.assign(when=picked(DAYS, len(frame)), amount=numbers(5, 9, len(frame), 2)))
    assert "kq" not in unused(result)
    assert merged(result) == []


def test_two_columns_tell_namesakes_apart_together():
    draw, grid = random.Random(2), list(product("ABCDEFG", ["oak", "ash", "elm", "pine", "teak", "yew", "fir"]))
    rows = [(name, *cell) for name in NAMES for cell in draw.sample(grid, 45)]
    assert merged(dedupe(pd.DataFrame(rows, columns=["title", "kq", "zr"]))) == []


def test_copies_among_namesakes_show_which_columns_are_the_things_and_which_the_entrys():
    things = pd.DataFrame({"title": NAMES * 12, "kq": picked(WORDS[100:], 480), "zr": numbers(100, 900, 480, 3)})
    frame = pd.concat([things, things[:60]], ignore_index=True)
    result = dedupe(frame.assign(vx=random.Random(4).sample(DAYS, len(frame))))
    assert unused(result) == {"vx": "describes a transaction"}
    assert merged(result) == [[row, 480 + row] for row in range(1, 61)]


def test_works_of_one_title_by_other_artists_are_no_ledger():
    works = pd.DataFrame({"title": NAMES * 10, "artist": PEOPLE, "checked": picked(DAYS, 400)})
    result = dedupe(works.assign(accession=[f"{random.Random(row).getrandbits(40):010X}" for row in range(400)]))
    assert "artist" not in unused(result)
    assert merged(result) == []


def test_a_few_names_are_those_of_sorts_of_things():
    assets = pd.DataFrame({"asset name": NAMES[:8] * 40, "cost": [str(100 * row) for row in range(1, 9)] * 40})
    serials = [f"{random.Random(row).getrandbits(40):010X}" for row in range(320)]
    assert merged(dedupe(assets.assign(**{"serial number": serials}))) == []


def test_a_stock_list_is_not_about_the_few_clerks_who_count_it():
    rows = [
        (name, size) for name in ("Hereke", "Kilim", "Sumak", "Usak", "Milas", "Gabbeh") for size in range(60, 260, 4)
    ]
    stock = pd.DataFrame(rows, columns=["kq", "zr"]).astype(str)
    result = dedupe(
        stock.assign(clerk=picked(PEOPLE[:4], 300), brand=picked(WORDS[:3], 300), counted=picked(DAYS, 300))
    )
    assert not result.summary["matched"].startswith("people")
    assert merged(result) == []


def test_an_id_that_goes_with_the_name_shows_a_ledger_of_a_few_things():
    ships = pd.DataFrame({"kq": NAMES, "zr": [str(9_000_000 + 21_317 * row) for row in range(40)]})
    log = ships.iloc[[*range(40), *picked(range(40), 100), *picked(range(5), 260)]]
    assert dedupe(log.assign(date=picked(DAYS, 400))).summary["entities"] == 40


def test_a_product_is_one_whoever_carries_it():
    deliveries = pd.DataFrame({"product": NAMES * 6, "carrier": picked(["CoolRun", "Haulway", "Fleetline"], 240)})
    assert dedupe(deliveries.assign(date=picked(DAYS, 240), amount=numbers(10, 900, 240, 6))).summary["entities"] == 40


def test_a_list_of_teachers_is_not_about_their_schools():
    staff = pd.DataFrame({"teacher": PEOPLE[:200], "school": picked([f"{name} School" for name in NAMES], 200)})
    assert dedupe(staff).summary["matched"].startswith("people")


def test_people_whose_names_recur_beyond_chance_are_the_subject_of_a_log():
    shifts = pd.DataFrame({"day worked": picked(DAYS, 600), "name": PEOPLE[:100] * 6})
    result = dedupe(shifts.rename(columns={"day worked": "date"}).assign(miles=numbers(20, 400, 600, 5)))
    assert 95 <= result.summary["entities"] <= 100


def test_the_summary_says_when_rows_of_one_name_were_merged_without_a_sign_and_how_to_part_them():
    frame = pd.DataFrame({"title": NAMES * 10, "kq": picked(["A1", "B2", "C3", "D4", "E5", "F6"], 400)})
    frame["updated at"] = DAYS[:400]
    assert "Rows with one 'title' were mostly merged, though they differ in 'kq'" in cautions(dedupe(frame))
    parted = dedupe(frame, config={"hard_rules": {"must_agree": ["kq"]}})
    assert parted.summary["entities"] == len(frame.drop_duplicates(["title", "kq"]))


def test_the_summary_says_when_dates_kept_rows_of_one_name_apart_and_how_to_merge_them():
    frame = pd.DataFrame({"title": NAMES * 10, "taken": picked(DAYS, 400)})
    assert "were mostly kept apart, as they differ in 'taken'" in cautions(dedupe(frame))
    assert dedupe(frame, columns=["title"]).summary["entities"] == 40


def test_a_variant_may_have_a_slip_in_a_long_word_but_not_in_its_letter():
    colours = ["Turquoise", "Turquise", "Shade A", "Shade B"]
    frame = pd.DataFrame({"product": ["Harlow Linen Cushion"] * 2 + ["Tamsin Face Powder"] * 2, "colour": colours})
    assert merged(dedupe(frame)) == [[1, 2]]


def test_the_next_volume_is_no_slip():
    result = dedupe(pd.DataFrame({"id": ["a", "b"], "title": NAMES[:1] * 2, "volume": ["22", "23"]}), id="id")
    assert levels(result, "a", "b")["volume"] == "different"


def test_a_near_copy_of_the_name_stays_if_its_exceptions_tell_rows_apart():
    names = [f"{first} {second} Lamp" for first, second in zip(WORDS[:300], WORDS[300:], strict=True)]
    labels = [*names, *(f"{name} 40 W" for name in names[:5]), *(f"{name} 60 W" for name in names[:5])]
    result = dedupe(pd.DataFrame({"product": [*names, *names[:5] * 2], "label": labels}))
    assert "label" not in unused(result)
