"""What a table's numbers say about its records: much if the entity carries them, and little if a system gave them."""

import numpy as np
import pandas as pd

from benchmarks.invented import invent
from dedup_core import dedupe
from tests.matching.tables import levels, merged, table, unused


def pairs_within(*labels):
    sizes = pd.concat(labels, axis=1).value_counts()
    return (sizes * (sizes - 1) // 2).sum()


def recall(result, entities, among):
    found = result.entities["entity_id"].reset_index(drop=True)
    return pairs_within(found[among], entities[among]) / pairs_within(entities[among])


def distinct_goods(count):
    return (
        invent("products", "title brand", things=count, seed=3)
        .drop_duplicates("entity")
        .drop(columns="id")
        .reset_index(drop=True)
    )


def test_two_barcodes_that_both_check_out_are_no_slip_for_each_other():
    frame = pd.DataFrame(
        {"product": ["Harlow Ground Coffee"] * 3, "ean": ["5012345678900", "5012345678917", "5012345678950"]}
    )
    result = dedupe(frame.assign(id=["a", "b", "slip"]), id="id")
    assert [levels(result, "a", other)["ean"] for other in ("b", "slip")] == ["different", "one edit"]


def test_barcodes_teach_that_two_records_without_one_match():
    goods = distinct_goods(400)
    # A few are sold again by a shop that gives no brand, and pads its titles.
    resold = goods[:60].assign(title="Genuine boxed " + goods["title"] + " with fast delivery", brand="")
    goods.loc[:59, "title"] += " retail stock"
    offers = pd.concat([goods, goods[300:].assign(title=goods["title"] + " new"), resold], ignore_index=True)
    entities, offers = offers["entity"], offers.drop(columns="entity")
    number = pd.factorize(entities)[0]
    barcodes = np.where(number % 3 > 0, (4_006_381_000_000 + 7919 * number).astype(str), "")
    unlabelled = (barcodes == "") & entities.isin(resold["entity"])
    before, after = dedupe(offers), dedupe(offers.assign(gtin=barcodes))
    assert recall(before, entities, unlabelled) < 0.5
    assert recall(after, entities, unlabelled) > 0.8


def test_the_number_of_a_style_teaches_nothing_about_its_sizes():
    styles = distinct_goods(150).drop(columns="entity").assign(mpn=[f"ST-{4021 + 37 * at}" for at in range(150)])
    sizes = pd.concat([styles.assign(size=size) for size in "SML"], ignore_index=True)
    copies = sizes[:40].assign(title=sizes["title"][:40] + " new")
    groups = merged(dedupe(pd.concat([sizes, copies])))
    assert len(groups) > 30
    assert all(len(group) == 2 and group[1] - group[0] == len(sizes) for group in groups)


def test_each_shops_own_numbers_and_pages_do_not_part_its_offers():
    goods = distinct_goods(200)
    offers = pd.concat([goods, goods[:80]], ignore_index=True)
    entities, numbers = offers.pop("entity"), np.random.default_rng(0).integers(10**6, 10**7, len(offers))
    offers = offers.assign(sku=numbers.astype(str), url=[f"https://shop.example/p/{3 * at}" for at in numbers])
    assert recall(dedupe(offers), entities, entities.notna()) > 0.9


def test_a_supplier_that_was_entered_twice_has_two_numbers():
    rows = "V204,Fell Bakery Ltd,40 Dock Street / V977,FELL BAKERY,40 Dock St / V204,Fell Bakery Ltd,40 Dock St"
    assert merged(dedupe(table(f"vendor no,vendor name,address / {rows} / V512,Sandu Optics,7 Pier Road"))) == [
        [1, 2, 3]
    ]


def test_the_number_of_a_joint_work_does_not_join_its_authors():
    people = invent("people", "name", things=120, seed=4).drop_duplicates("entity")["name"][:120].tolist()
    filings = pd.DataFrame({"name": people, "filing_id": [str(70_113_000 + 613 * (at // 3)) for at in range(120)]})
    assert unused(dedupe(filings.assign(city="Leeds")))["filing_id"] == "describes another party"


def test_a_placeholder_does_not_make_a_number_another_partys():
    people = invent("people", "name", things=120, seed=4).drop_duplicates("entity")["name"][:120].tolist()
    numbers = [str(70_113_000 + 613 * at) if at % 2 else "00000000" for at in range(120)]
    assert "passport" not in unused(dedupe(pd.DataFrame({"name": people, "passport": numbers})))
