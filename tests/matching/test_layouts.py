"""Links between sources that lay the same facts out differently, of things that have no rare words."""

import random
from itertools import product

import pandas as pd
import pytest

from dedup_core import link, open_index
from tests.matching.tables import drawn, levels, merged, unused

BRANDS = drawn(lambda fake: fake.last_name(), 12)
SOUPS = ["Tomato", "Lentil", "Mushroom", "Leek", "Pumpkin", "Onion", "Carrot", "Spinach"]


def catalogue(**options):
    """Most combinations of a brand, a soup and these options."""
    rows = list(product(BRANDS, SOUPS, *options.values()))
    rows = random.Random(0).sample(rows, len(rows) * 2 // 3)
    return pd.DataFrame(rows, columns=["brand", "product", *options]).assign(id=lambda rows: rows.index)


def linked(left, right, **options):
    """Row `r` of both is one thing. Each source lacks a fifth, whose siblings the other has."""
    return link(left[left.index % 5 != 0], right[right.index % 5 != 1], id="id", **options)


def assert_right(result, rows):
    ids = result.entities.groupby("entity_id")["record_id"].agg(["size", "nunique"])
    right, wrong = ((ids["size"] > 1) & (ids["nunique"] == 1)).sum(), (ids["nunique"] > 1).sum()
    assert right >= 0.95 * (rows.index % 5 > 1).sum()
    assert wrong <= 0.03 * right


def titled(rows, ending):
    return rows[["id"]].assign(title=rows["brand"] + " " + rows["product"] + " Soup " + ending)


@pytest.mark.parametrize(
    ("header", "written"),
    [
        ("pack_size", {"400g": "400 g", "600g": "600 g", "1kg": "1000 g", "250g": "250 g"}),
        ("inhalt", {"0,25": "25cl", "0,5": "50cl", "0,75": "75cl", "1,5": "150cl"}),
        ("net", {"227": "8 oz", "340": "12 oz", "454": "16 oz", "680": "24 oz"}),
        ("txt", {"CRM": "Creamy", "CHK": "Chunky", "CLR": "Clear", "THK": "Thick"}),
        ("organic", {"Y": "Organic", "N": ""}),
        ("packed", {"2019-03-02": "2019", "2020-11-30": "2020", "2021-06-14": "2021", "2022-01-09": "2022"}),
    ],
)
def test_a_column_meets_what_the_other_source_writes_in_its_titles(header, written):
    rows = catalogue(**{header: list(written)})
    result = linked(rows, titled(rows, rows[header].map(written)))
    assert header in result.summary["matched"]
    assert_right(result, rows)
    assert set(result.golden[header].dropna()) == set(written)


def test_a_year_is_a_part_though_most_counterparts_are_only_siblings():
    estates = drawn(lambda fake: fake.last_name() + fake.word(), 300)
    rows = pd.DataFrame(product(range(300), range(3)), columns=["estate", "step"])
    wines = pd.DataFrame({"id": rows.index, "wine": rows["estate"].map(dict(enumerate(estates)))})
    wines["vintage"] = (1990 + rows["estate"] % 25 + rows["step"]).astype(str)
    titles = wines[["id"]].assign(product=wines["wine"] + " " + wines["vintage"], price=9.5)
    other_step = (rows["step"] == 1) != (rows["estate"] % 4 == 0)
    result = link(wines[rows["step"] == 0], titles[other_step & (rows["step"] < 2)], id="id")
    assert "vintage" in result.summary["matched"]
    assert result.entities.groupby("entity_id")["record_id"].nunique().max() == 1
    assert len(merged(result)) >= 70


def test_an_amount_keeps_the_unit_in_the_next_column():
    rows = catalogue(amount=["250", "500"], unit=["g", "ml"])
    assert_right(linked(rows, titled(rows, rows["amount"] + rows["unit"])), rows)


def test_numbers_that_a_title_runs_together_meet_their_columns():
    rows = catalogue(batch=["11", "12", "14"], line=["31", "35"])
    assert_right(linked(rows, titled(rows, "B" + rows["batch"] + "L" + rows["line"])), rows)


def test_a_column_that_the_titles_lack_stays_out():
    rows = catalogue(size=["400g", "600g", "250g"])
    draw = random.Random(1)
    rows["stock"], rows["aisle"] = draw.choices(range(9), k=len(rows)), draw.choices(["Front", "Back"], k=len(rows))
    matched = linked(rows, titled(rows, rows["size"])).summary["matched"]
    assert matched == "products, by brand, product and size"


def test_a_lookup_may_have_either_layout(tmp_path):
    rows = catalogue(litres=["0.25", "0.5", "0.75"])
    titles = titled(rows, rows["litres"].map({"0.25": "250ml", "0.5": "500ml", "0.75": "750ml"}))
    linked(rows, titles, store=tmp_path)
    for queries in (rows.rename(columns=str.upper).drop(columns="ID"), titles.drop(columns="id")):
        assert open_index(tmp_path).match(queries[2:5], top=1)["record_id"].tolist() == ["2", "3", "4"]


def test_the_words_that_one_source_adds_or_words_otherwise_make_no_difference():
    rows = catalogue(size=["400g", "600g", "250g"])
    ending = rows["size"] + " K" + (rows["id"] * 7 + 1000).astype(str)
    ours, theirs = titled(rows, ending + " Pantry Favourite"), titled(rows.replace({"Pumpkin": "Squash"}), ending)
    result = linked(ours, theirs)
    assert_right(result, rows)
    row = next(at for at in rows.index[rows["product"] == "Pumpkin"] if at % 5 > 1)
    assert levels(result, f"left:{row}", f"right:{row}")["title"] == "equal"


@pytest.mark.parametrize(("word", "twins"), [("Concentrate", 192), ("Concentrate", 4), ("Decaf", 0)])
def test_a_word_of_one_source_stays_if_it_may_tell_things_apart(word, twins):
    rows = catalogue(size=["400g", "600g", "250g"])
    ending = rows["size"] + " K" + (rows["id"] * 7 + 1000).astype(str)
    plain = titled(rows, ending)
    both = pd.concat([plain[:twins], titled(rows, f"{word} " + ending).assign(id=rows["id"] + 1000)])
    assert levels(link(both, plain, id="id"), "left:1003", "right:3")["title"] != "equal"


def test_a_source_of_ids_alone_links_to_nothing():
    assert (
        merged(link(pd.DataFrame({"id": range(20)}), pd.DataFrame({"id": range(3001), "name": range(3001)}), id="id"))
        == []
    )


def films():
    """Each has a remake."""
    titles = drawn(lambda fake: fake.catch_phrase(), 150)
    draw = random.Random(2)
    years = [year for _ in titles for year in draw.sample(range(1950, 2020), 2)]
    rows = pd.DataFrame({"title": [title for title in titles for _ in range(2)], "year": years})
    return rows.assign(id=rows.index)


def test_a_year_meets_a_date():
    rows = films()
    dated = rows[["id", "title"]].assign(
        premiere=[f"{at % 28 + 1}.{at % 12 + 1}.{rows['year'][at]}" for at in rows.index]
    )
    result = linked(rows, dated)
    assert levels(result, "left:2", "right:2")["year"] == "equal"
    assert result.golden["premiere"].dropna().str.count(r"\.").eq(2).all()


@pytest.mark.parametrize("header", ["footage", "reel_m"])
def test_an_amount_meets_the_same_in_another_unit(header, tmp_path):
    rows = films().drop(columns="year").assign(reel_m=[round(900 + 7.3 * at, 1) for at in range(300)])
    feet = rows[["id", "title"]].assign(**{header: (rows["reel_m"] * 3.28084).round(1), "vault": "A"})
    linked(rows, feet, store=tmp_path)
    found = open_index(tmp_path).match(feet.drop(columns="id")[2:5], top=1)
    assert found["record_id"].tolist() == ["2", "3", "4"]


def test_a_column_that_looked_like_another_partys_is_used_if_the_other_source_agrees_on_it():
    rows = films().assign(director=drawn(lambda fake: f"{fake.first_name()} {fake.last_name()}", 300))
    theirs = rows.drop(columns="director").assign(regie=rows["director"].str.split().str[1])
    assert "director" in linked(rows, theirs).summary["matched"]
    assert "director" in unused(linked(rows, theirs.drop(columns="regie")))


def test_large_sources_show_their_layout_though_their_samples_share_little():
    count, draw = 20_000, random.Random(3)
    codes = pd.Series([f"{draw.getrandbits(40):010x}" for _ in range(2 * count - 1000)])
    years = pd.Series(draw.choices(range(1950, 2020), k=len(codes)))
    ours = pd.DataFrame({"title": "Reel " + codes, "year": years})[:count]
    theirs = pd.DataFrame({"title": "Reel " + codes, "premiere": years.astype(str) + "-05-17"})[-count:]
    assert "year" in link(ours, theirs).summary["matched"]
