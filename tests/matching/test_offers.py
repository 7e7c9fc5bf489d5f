"""Offers of products, as shops word them."""

from itertools import product

import pandas as pd
import pytest

from dedup_core import dedupe, open_index
from tests.matching.tables import drawn, levels, merged, picked, unused

BRANDS = drawn(lambda fake: fake.last_name(), 40)


def kettles():
    return [f"{brand} Kettle K{310 + 17 * at}" for at, brand in enumerate(BRANDS)]


def resolved(titles, **columns):
    return dedupe(pd.DataFrame({"id": map(str, range(len(titles))), "product": titles, **columns}), id="id")


@pytest.mark.parametrize(
    "wording",
    [
        "Buy {} | Gadgetry Online Store",
        "gadgetry.example.com: {} - Free Delivery",
        "{} ab 24,99 € | Preisvergleich bei Sparhafen",
        "BRAND NEW {} BNIB",
    ],
)
def test_what_a_shop_adds_to_its_titles_makes_no_difference(wording):
    titles = kettles()
    result = resolved([*titles, *map(wording.format, titles)])
    assert merged(result) == [[row + 1, row + 1 + len(titles)] for row in range(len(titles))]
    assert levels(result, "0", str(len(titles)))["product"] == "equal"


@pytest.mark.parametrize(
    ("wording", "options"),
    [
        ("{} Jar Candle | {}", ["Cedar", "Sandalwood", "Fig"]),
        ("{} Gift Card - {}", ["Amazon", "eBay", "App Store"]),
        ("{} Sticker - {}", ["Node.js", "Vue.js"]),
        ("{} Sofa pas cher - {}", ["Cuir", "Tissu"]),
        ("{} Crystal Bead {}", ["AB 4.00", "AB 6.00"]),
        ("{1} {0} Oil Filter", ["New", "Used"]),
    ],
)
def test_what_tells_titles_apart_is_not_a_shops_text(wording, options):
    assert merged(resolved([wording.format(*parts) for parts in product(BRANDS, options)])) == []


def test_the_new_of_a_sequel_stays():
    titles = [*kettles(), "New Harbour Racer Deluxe", "Harbour Racer Deluxe"]
    assert levels(resolved(titles), "40", "41")["product"] != "equal"


def test_a_colour_is_the_same_in_another_language():
    titles = [*kettles(), "Oxbow Toaster T90 Black", "Oxbow Toaster T90 Schwarz", "Oxbow Toaster T90 Blanc"]
    assert merged(resolved(titles)) == [[41, 42]]


def test_a_tier_parts_two_models_whatever_else_differs():
    titles = ["Oxbow Nova 14 Pro smartphone unlocked dual sim boxed", "Oxbow Nova 14 smartphone"]
    result = resolved([*titles, *kettles()])
    assert merged(result) == []
    assert "sequel" in levels(result, "0", "1")["product: sole difference"]


def test_a_capacity_that_every_title_states_parts_two_offers_whatever_else_differs():
    cards = [f"{brand} Card C{310 + 17 * at} {16 << at % 4}GB" for at, brand in enumerate(BRANDS)]
    titles = ["Oxbow Swift Card X77 64GB for cameras and drones", "Oxbow Swift Card X77 128GB high speed waterproof"]
    assert levels(resolved([*titles, *cards]), "0", "1")["product: sole difference"] == "a contradiction"


def test_a_barcode_does_not_contradict_a_model_code():
    titles = ["Oxbow Harbour Toaster 5012345678900", "Oxbow Harbour Toaster TX90", *kettles()]
    assert levels(resolved(titles), "0", "1")["product: codes"] == "on one side only"


def test_a_size_that_one_offer_gives_in_its_title_meets_anothers_column():
    sizes = picked(["1 L", "2 L", "3 L"], len(BRANDS))
    titles = [*(f"{title} {size}" for title, size in zip(kettles(), sizes, strict=True)), "Oxbow Urn 2L", "Oxbow Urn"]
    result = resolved([*titles, *(f"{brand} Tray" for brand in BRANDS[:9])], size=[*sizes, "", "3 L", *[""] * 9])
    [size] = [field for field in result.explain("40", "41").fields if field.name == "size"]
    assert (size.level, size.left, size.right) == ("different", "2000ml", "3 L")
    assert merged(result) == []


def test_a_store_that_reads_sizes_off_titles_answers_lookups(tmp_path):
    sizes = picked(["1 L", "2 L", "3 L"], len(BRANDS))
    titles = [f"{title} {size}" for title, size in zip(kettles(), sizes, strict=True)]
    goods = pd.DataFrame({"id": kettles(), "product": titles, "size": [*sizes[:25], *[""] * 15]})
    dedupe(goods, id="id", store=tmp_path)
    assert [match.record_id for match in open_index(tmp_path).lookup({"product": titles[30]})] == [kettles()[30]]


def test_a_part_number_that_titles_repeat_is_kept():
    result = resolved(kettles(), mpn=[title.split()[-1] for title in kettles()])
    assert "mpn" not in unused(result)


def test_a_tidy_catalogue_of_common_words_keeps_its_siblings_apart():
    flavours = ["Garlic", "Honey", "Smoked", "Salted", "Spicy", "Ginger", "Classic", "Original", "Herb", "Mild"]
    foods = ["Rice", "Hummus", "Crackers", "Pasta Sauce", "Oat Milk", "Muesli", "Olives", "Peanut Butter", "Yoghurt"]
    every = product(BRANDS[:25], ["Farm", "Valley"], flavours, foods, ["250g", "500g", "750ml", "1L"])
    goods = list(dict.fromkeys(picked(every, 1300)))
    rows = [(" ".join(parts), " ".join(parts[:2]), f"{4 + at % 900 / 100:.2f}") for at, parts in enumerate(goods)]
    rows += [(f"{title[:-8]}{title[-7:]}", brand, price) for title, brand, price in rows[:100]]
    rows += [(title.upper(), "", price) for title, _, price in rows[100:200]]
    groups = merged(dedupe(pd.DataFrame(rows, columns=["product", "brand", "price"])))
    false = [group for group in groups if group != [group[0], group[0] + len(goods)]]
    assert len(false) < 5
    assert len(groups) > 170


def test_an_item_entered_twice_has_two_item_numbers():
    titles = [*kettles(), *(title.upper() for title in kettles()[:5])]
    result = resolved(
        titles, item_no=[str(104_729 + 7919 * at) for at in range(len(titles))], brand=[*BRANDS, *BRANDS[:5]]
    )
    [share] = [field.share for field in result.explain("0", "40").fields if field.name == "item_no"]
    assert -2 < share < 0
    assert len(merged(result)) == 5
