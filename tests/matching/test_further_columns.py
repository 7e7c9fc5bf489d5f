"""Columns that say nothing of the subject change no entity, and those that tell namesakes apart do so."""

import random

import pandas as pd
import pytest

from benchmarks.customers import generate
from dedup_core import dedupe, link
from tests.matching.tables import drawn, groups, merged, picked, unused

WORDS = drawn(lambda fake: fake.city().split()[-1], 600)
FIRMS = [f"{first} {second} Ltd" for first, second in zip(WORDS[:300], WORDS[300:], strict=True)]
CLIENTS = pd.DataFrame({"client": [*FIRMS, *(name.upper() + "." for name in FIRMS[:80])]})
TWICE = [[row, 300 + row] for row in range(1, 81)]
STAFF = pd.DataFrame(
    {
        "Betreuer": drawn(lambda fake: f"{fake.first_name()} {fake.last_name()}", 12),
        "Durchwahl": drawn(lambda fake: fake.numerify("(512) 4##-####"), 12),
    }
)


def links(result):
    return sorted(map(sorted, result.entities.groupby("entity_id")["record_id"].agg(list)))


@pytest.mark.parametrize(
    "made",
    [
        lambda name: name.lower().replace(" ", "-"),
        lambda name: name.upper().replace(" ", ""),
        lambda name: "https://example.org/find?q=" + name.replace(" ", "%20"),
        lambda name: name[:9],
    ],
    ids=["slug", "key", "link", "cut"],
)
def test_a_column_that_is_made_from_the_name_is_left_out(made):
    result = dedupe(pd.DataFrame({"x": CLIENTS["client"].map(made), "client": CLIENTS["client"]}))
    assert unused(result) == {"x": "repeats other columns"}
    assert merged(result) == TWICE


def test_an_agent_is_known_by_a_phone_that_comes_with_their_name():
    frame = pd.concat([STAFF.iloc[picked(range(12), len(CLIENTS))].reset_index(drop=True), CLIENTS], axis=1)
    result = dedupe(frame)
    assert unused(result) == dict.fromkeys(STAFF, "describes another party")
    assert merged(result) == TWICE


def test_a_customer_with_many_orders_is_no_agent():
    orders = STAFF.iloc[picked(range(12), 300)].set_axis(["customer name", "phone"], axis=1).assign(product=FIRMS)
    assert "describes another party" not in unused(dedupe(orders)).values()


def test_noise_does_not_part_names_that_were_typed_twice():
    noise = {"minutes": picked(range(40, 400), len(CLIENTS)), "room": picked(range(100, 160), len(CLIENTS), 1)}
    result = dedupe(CLIENTS.assign(**noise).astype(str))
    assert unused(result).keys() == noise.keys()
    assert merged(result) == TWICE


@pytest.mark.parametrize("typed", [str, lambda name: random.choice([str.upper, str.lower, str])(name)])
def test_a_column_on_which_namesakes_never_agree_tells_them_apart(typed):
    random.seed(0)
    woods = ["oak", "ash", "pine", "walnut", "teak", "birch", "maple"]
    rows = [(typed(f"{word} Sideboard"), wood) for word in WORDS[:120] for wood in random.sample(woods, 4)]
    frame = pd.DataFrame([*rows, ("  " + rows[0][0].swapcase(), rows[0][1])], columns=["article", "made of"])
    assert merged(dedupe(frame)) == merged(dedupe(frame, columns=list(frame))) == [[1, len(frame)]]


def test_the_lists_that_were_pooled_do_not_tell_namesakes_apart():
    streets = drawn(lambda fake: fake.street_address(), 120)
    rows = [
        (name, street, f"list {'abcdef'[(row + step) % 6]}")
        for row, (name, street) in enumerate(zip(FIRMS, streets, strict=False))
        for step in range(4)
    ]
    result = dedupe(pd.DataFrame(rows, columns=["company", "address", "found in"]))
    assert groups(result) == [list(range(first, first + 4)) for first in range(1, 480, 4)]


@pytest.mark.parametrize("titles", [200, 600])
def test_songs_that_share_only_their_title_or_their_performer_stay_apart(titles):
    names = picked(drawn(lambda fake: " ".join(fake.words(2)).title(), titles), 600)
    singers, labels = drawn(lambda fake: fake.name(), 200), drawn(lambda fake: fake.company(), 200, 1)
    rows = list(dict.fromkeys((name, singers[row // 3], labels[row // 3]) for row, name in enumerate(names)))
    copies = [(name.upper(), *rest) for name, *rest in rows[::5]]
    result = dedupe(pd.DataFrame([*rows, *copies], columns=["title", "performed by", "label"]))
    assert 0.99 * len(rows) < len(groups(result)) <= len(rows)


def test_many_people_of_one_name_who_share_nothing_else_stay_apart():
    people = generate(900).drop_duplicates("entity")[:600].drop(columns=["entity", "email", "id"], errors="ignore")
    names = people[["first_name", "last_name"]].iloc[picked(range(60), len(people))].to_numpy()
    frame = people.assign(first_name=names[:, 0], last_name=names[:, 1])[["first_name", "last_name", "dob", "city"]]
    assert len(groups(dedupe(frame))) > 0.97 * len(frame)


def test_words_that_one_source_adds_to_every_name_count_for_nothing():
    ours = pd.DataFrame({"id": [f"a{row}" for row in range(300)], "company": FIRMS})
    theirs = pd.DataFrame({"id": [f"b{row}" for row in range(60)], "company": FIRMS[:60]})
    wrapped = theirs.assign(company="Profile page: <b>" + theirs["company"].str.removesuffix(" Ltd") + "</b>")
    result = link(ours, wrapped, id="id")
    assert links(result) == links(link(ours, theirs, id="id"))
    assert result.explain("left:a0", "right:b0").fields[0].level == "equal"
