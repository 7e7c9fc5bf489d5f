import re

import pytest

from tests.review.stores import MARKUP, PLAIN, entity_of, follow, reviewing, run, words

NAMES = [
    "José Muñoz",
    "Siobhán O’Brien",
    "أَحْمَد الخطيب",
    "Unit １２３４５",
    "Rene\u0301e Favre",
    "Stephen Jackson",
    "Desk 886-996-9077",
    "Office (415) 555 0188",
    "Ivan Novak",
    MARKUP,
]
RECORDS = "id,name\n" + "".join(f"r{number},{name}\n" for number, name in enumerate(NAMES))
MANY = "".join(f"m{number},Member {number}\n" for number in range(120))


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    settings = PLAIN | {"layout": {"part_rows": 50}}
    with reviewing(run(tmp_path_factory.mktemp("search"), settings=settings, records=RECORDS + MANY).store) as client:
        yield client


def hits(page):
    return re.findall(r'<td class="tight"><bdi[^>]*>(\w+)<', page.text)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("jose MUNOZ", ["r0"]),
        ("O'Brien", ["r1"]),
        ("احمد", ["r2"]),
        ("12345", ["r3"]),
        ("Renée", ["r4"]),
        ("Jackson, Stephen", ["r5"]),
        ("8869969077", ["r6"]),
        ("415-555-0188", ["r7"]),
        ("<script>", ["r9"]),
        ("ann", []),
        ("jose jackson", []),
        (".*", []),
        ("", []),
    ],
)
def test_search_folds_as_the_matcher_does_and_marks_what_it_found(client, query, found):
    page = client.get("search", params={"q": query})
    assert hits(page) == found
    assert ("<mark>" in page.text) == bool(found)


def test_search_counts_every_hit_and_pages_through_them(client):
    page, seen = client.get("search?q=member"), []
    assert "120 records with" in words(page.text)
    while ">Next<" in page.text:
        seen += hits(page)
        page = follow(client, page, "Next")
    assert sorted(seen + hits(page)) == sorted(f"m{number}" for number in range(120))


def test_the_id_of_an_entity_that_is_gone_is_not_taken_for_a_typo(tmp_path):
    settings = PLAIN | {"guards": {"allow_missing": True}}
    store = run(tmp_path, settings=settings, records=RECORDS).store
    gone = entity_of(store)["r8"]
    run(tmp_path, settings=settings, records=RECORDS.replace("r8,Ivan Novak\n", ""))
    with reviewing(store) as client:
        assert "This entity is gone" in client.get("search", params={"q": gone}).text
