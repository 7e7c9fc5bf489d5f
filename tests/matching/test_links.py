"""What a link learns from the records that its sources plainly share."""

import random

import numpy as np
import pandas as pd
import pytest

from benchmarks.invented import invent
from dedup_core import link, open_index
from tests.matching.tables import levels, merged

STATES = {"Texas": "48", "Ohio": "39", "Maine": "23", "Utah": "49", "Iowa": "19"}


def invented_words(count, seed):
    draw = random.Random(seed)
    syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
    return list(dict.fromkeys("".join(draw.choices(syllables, k=draw.randint(3, 5))) for _ in range(count)))


def in_cyrillic(word):
    """By a convention of its own: no "e" or "u" is written, and three letters stand for unrelated ones."""
    return word.translate(str.maketrans("abdfgiklmnoprstvz", "абджгиклмнопхстцз", "eu"))


def names(values):
    return pd.DataFrame({"id": range(len(values)), "name": values})


def right_and_wrong(result, offset):
    """Of the links, if row `r` of the first source is row `r + offset` of all."""
    links = merged(result)
    right = sum(group == [group[0], group[0] + offset] for group in links)
    return right, len(links) - right


def test_a_link_learns_how_one_script_spells_the_other(tmp_path):
    latin = invented_words(1500, seed=1)
    result = link(names(latin), names([*map(in_cyrillic, latin[:1000])]), store=tmp_path)
    right, wrong = right_and_wrong(result, len(latin))
    assert right >= 900
    assert wrong <= 30
    explained = result.explain("left:5", "right:5")
    assert max(explained.fields, key=lambda field: field.share).name == "transliteration"
    shares = sum(field.share for field in explained.fields)
    assert explained.prior + shares + explained.rivalry == pytest.approx(explained.log_odds, abs=1e-3)
    found = open_index(tmp_path).match(names([*map(in_cyrillic, latin[1200:1300])])[["name"]], top=1)
    assert (found["record_id"] == [*map(str, range(1200, 1300))]).sum() >= 80


def test_a_learned_spelling_does_not_outweigh_another_number():
    words = invented_words(600, seed=9)
    latin = [f"{word} {at % 7}" if at % 3 == 0 else word for at, word in enumerate(words)]
    other = [*latin[:500], *(f"{word} {at % 7 + 1}" for at, word in enumerate(words) if at >= 500 and at % 3 == 0)]
    right, wrong = right_and_wrong(link(names(latin), names([*map(in_cyrillic, other)])), len(latin))
    assert right >= 450
    assert wrong <= 2


def test_two_scripts_with_nothing_in_common_teach_no_links():
    words = invented_words(2000, seed=2)
    assert len(merged(link(names(words[:1000]), names([*map(in_cyrillic, words[1000:])])))) <= 20


def test_a_link_is_stricter_where_sure_matches_have_near_namesakes():
    stems, draw = [word.title() for word in invented_words(1500, seed=3)], random.Random(3)
    ends = [" Falls", " Junction", " Mills", " Harbour"]
    register = [*stems[:800], *(stem + draw.choice(ends) for stem in stems[:400:3])]
    namesakes = [stem + draw.choice(ends) for stem in stems[500:560]]
    result = link(names(register), names([*register[:200], *namesakes, *stems[800:1200]]))
    right, wrong = right_and_wrong(result, len(register))
    assert right >= 195
    assert wrong <= 10


def test_an_acronym_finds_its_name():
    words = [word.title() for word in invented_words(1600, seed=4)]
    full = [" ".join(words[at : at + 4]) for at in range(0, 1560, 4)]
    short = ["".join(word[0] for word in name.split()) for name in full[:40]]
    assert right_and_wrong(link(names(full), names([*short, *full[40:100]])), len(full))[0] >= 90


def test_a_whole_citation_meets_its_parts():
    papers = invent("publications", "title authors year", things=300, seed=5).drop_duplicates("entity")[:300]
    parts = papers.drop(columns="entity").astype(str)
    whole = pd.DataFrame({"reference": parts["authors"] + " (" + parts["year"] + "). " + parts["title"]})
    result = link(parts, whole[:200])
    assert "authors" in result.summary["matched"]
    assert right_and_wrong(result, len(parts))[0] >= 190
    assert set(result.golden["title"].dropna()) <= set(parts["title"])


def test_codes_are_read_as_the_words_that_they_stand_for(tmp_path):
    towns = [word.title() for word in invented_words(200, seed=6)]
    atlas = pd.DataFrame({"name": [*towns, *towns[:30]], "state": ([*STATES] * 47)[:200] + ([*STATES] * 7)[1:31]})
    coded = pd.DataFrame({"name": atlas["name"], "fips": atlas["state"].map(STATES)})
    assert right_and_wrong(link(atlas.assign(id=range(230)), coded, store=tmp_path), len(atlas)) == (230, 0)
    found = open_index(tmp_path).match(coded, top=1)["entity_id"].tolist()
    assert set(found[200:]).isdisjoint(found[:30])


def test_codes_may_have_leading_zeros():
    towns, counties = ([word.title() for word in invented_words(count, seed=count)] for count in (200, 40))
    atlas = names(towns).assign(county=counties * 5)
    result = link(atlas, names(towns).assign(nr=[f"{number + 1:03}" for number in range(40)] * 5))
    assert levels(result, "left:3", "right:3")["county"] == "equal"


def test_codes_that_were_not_learned_still_differ():
    towns = [word.title() for word in invented_words(200, seed=6)]
    atlas = pd.DataFrame({"name": [*towns, "Salem"], "state": [*STATES] * 40 + ["Ohio"]})
    coded = pd.DataFrame({"name": [*towns, "Salem"], "state": [*STATES.values()] * 40 + ["41"]})
    result = link(atlas.assign(id=range(201)), coded.assign(id=range(201)))
    assert [levels(result, f"left:{row}", f"right:{row}")["state"] for row in (0, 200)] == ["equal", "different"]


def test_the_names_are_the_columns_that_agree():
    words = [word.title() for word in invented_words(900, seed=7)]
    games = [f"{first} {second}" for first, second in zip(words[:300], words[300:], strict=False)]
    catalogue = pd.DataFrame({"description": games, "alt_title": words[600:700] + [""] * 200})
    assert right_and_wrong(link(catalogue, pd.DataFrame({"name": games[:200]})), 300) == (200, 0)


@pytest.mark.parametrize("form", ["{0:.4f}, {1:.4f}", "({0:.4f} {1:.4f})", "POINT ({1:.4f} {0:.4f})"])
def test_one_cell_may_hold_both_coordinates(form):
    points = np.random.default_rng(8).uniform(-60, 60, (120, 2)).round(4)
    apart = names(invented_words(70, seed=8)[:60] * 2).assign(lat=points[:, 0], lon=points[:, 1])
    result = link(apart, apart[["id", "name"]].assign(location=[form.format(*point) for point in points]))
    assert right_and_wrong(result, 120) == (120, 0)
    assert [levels(result, "left:3", "right:3")[field] for field in ("lat", "lon")] == ["equal"] * 2
    assert {"lat", "lon", "location"} <= set(result.golden)
