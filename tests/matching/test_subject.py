"""What the rows are about, whatever else a table mentions."""

import random

import pandas as pd
import pytest

from benchmarks import shapes
from benchmarks.customers import generate
from benchmarks.invented import invent
from dedup_core import InputError, dedupe, link, open_index
from tests.matching.tables import groups, levels, merged, table, unused

PEOPLE = generate(600).drop(columns="entity")
SHOPS = invent("organisations", "company address city phone", things=300, seed=51).drop(columns="entity")
UNLIKE_NAMES = SHOPS["company"][~SHOPS["company"].str.split().str[0].duplicated()].tolist()
GIFTS = table(
    "Appeal,Fundraiser Name,Giver Name,Postal Address,Received Date,Amount / "
    "A7,Ruth Crane,Owen Baker,3 Tarn Close,2024-03-01,$20 / A7,Ruth Crane,Nora Finch,9 Mill Road,2024-03-02,$35 / "
    "A7,Ruth Crane,Carl Webb,40 Dock Street,2024-03-02,$20 / B2,Alan Moss,Owen Baker,3 Tarn Close,2024-09-11,$50 / "
    "B2,Alan Moss,June Hale,8 Rye Way,2024-09-12,$10 / B2,Alan Moss,Edith Shaw,61 Fell Avenue,2024-09-12,$15 / "
    "B2,Alan Moss,Paul Dunn,2 Pier Road,2024-09-14,$15"
)


@pytest.mark.parametrize(
    ("frame", "shape"),
    [
        (PEOPLE, shapes.ledger),
        (PEOPLE, shapes.prefixed),
        (SHOPS, shapes.ledger),
        (SHOPS, shapes.contact),
        (SHOPS, shapes.prefixed),
    ],
)
def test_further_columns_and_longer_headers_change_no_entity(frame, shape):
    assert groups(dedupe(shape(frame))) == groups(dedupe(frame))


def test_the_family_name_may_come_first():
    plain, turned = (
        {tuple(group) for group in merged(dedupe(frame))} for frame in (PEOPLE, shapes.surname_first(PEOPLE))
    )
    assert len(plain & turned) > 0.9 * len(plain | turned)


def test_a_ledger_is_about_those_who_vary_and_the_summary_says_so():
    result = dedupe(GIFTS)
    assert merged(result) == [[1, 4]]
    assert result.summary["matched"] == "people, by Giver Name and Postal Address"
    assert unused(result) == dict.fromkeys(
        ["Appeal", "Fundraiser Name", "Received Date", "Amount"], "describes a transaction"
    )


def test_columns_and_kind_overrule_the_choice():
    assert merged(dedupe(GIFTS, columns=["Fundraiser Name"])) == [[1, 2, 3], [4, 5, 6, 7]]
    staff = PEOPLE[:200].assign(company=["Oxbow Ferries Ltd", "Brindle Kiln Inc"] * 100)[
        ["first_name", "last_name", "company"]
    ]
    assert dedupe(staff).summary["entities"] > 100
    result = dedupe(staff, kind="organisations")
    assert (result.summary["entities"], result.summary["matched"]) == (2, "organisations, by company")


def test_a_very_wide_table_is_matched_by_its_telling_columns():
    numbers = pd.DataFrame({f"m{column}": (PEOPLE.index * (column + 7) % 97).astype(str) for column in range(400)})
    result = dedupe(pd.concat([numbers, PEOPLE], axis=1)[:150])
    assert {"first_name", "last_name", "dob", "email"} <= result.summary["fields"].keys()


def test_screening_a_list_of_people_and_companies(tmp_path):
    listed = [
        "KOVAL, Yuri Petrovich",
        "AL-RASHEED, Khalid",
        "NG, Peter",
        "ORTIZ, Maria",
        "ALMA TRADING LLC",
        "NORA LTD",
    ]
    dedupe(pd.DataFrame({"id": listed, "name": listed}), id="id", store=tmp_path, config={"index_only": True})
    asked = {
        "Юрий Коваль": listed[0],
        "Khaled el-Rashid": listed[1],
        "Peter Wu": "",
        "Nora Li": "",
        "Fell Trading LLC": "",
    }
    index = open_index(tmp_path)
    assert index.match(pd.DataFrame({"name": list(asked)}), top=1)["record_id"].fillna("").tolist() == [*asked.values()]
    assert [match.record_id for match in index.lookup({"surname": "Ortiz", "first name": "Maria"})] == [listed[3]]


def test_every_pair_means_every_pair_and_billions_are_refused():
    config = {"blocking": {"rules": ["every pair"], "max_block": 20}}
    summary = dedupe(PEOPLE[~PEOPLE["dob"].duplicated()], config=config).summary
    assert summary["pairs_compared"] == summary["records"] * (summary["records"] - 1) // 2
    many = pd.DataFrame({"title": [f"item {number}" for number in range(50_000)]})
    components = [{"columns": ["title"], "distance": "jaccard"}]
    with pytest.raises(InputError, match="1,249,975,000 in all"):
        dedupe(many, config={"distances": {"radius": 0.2, "components": components}})


def test_minhash_bands_find_the_copies_that_share_no_word():
    titles = invent("publications", "title", things=1500, seed=52).drop_duplicates("entity")["title"]
    titles = titles[titles.str.count(" ") == 7].tolist()
    frame = pd.DataFrame({"title": [*titles, *(title.replace(" ", "") for title in titles[:100])]})
    result = dedupe(frame, config={"blocking": {"rules": ["minhash(title)"]}})
    found = {(row + 1, len(titles) + row + 1) for row in range(100)} & {tuple(group) for group in merged(result)}
    assert len(found) > 90
    assert result.summary["pairs_compared"] < 0.02 * len(frame) ** 2 / 2


def test_a_name_with_its_email_in_one_cell_is_both():
    cells = "Owen Treloar <ot@example.org> / O. Treloar (work) <ot@example.org> / Nora Finch <nf@example.org>"
    result = dedupe(
        table(f"uid / {cells} / Carl Webb <carl@example.net> / June Hale <jh@example.com>").assign(id=list("abcde"))
    )
    assert result.summary["matched"] == "people, by uid"
    assert merged(result) == [[1, 2]]


def test_things_may_have_a_full_name():
    funds = [
        f"Tarn Index Fund {region} Small Companies {year}" for region in ("Asia", "Europe") for year in (2030, 2040)
    ]
    result = dedupe(pd.DataFrame({"full_name": [*funds, funds[0].upper()], "currency": ["EUR", "USD", *["EUR"] * 3]}))
    assert not result.summary["matched"].startswith("people")
    assert merged(result) == [[1, 5]]


def test_a_model_names_a_product_that_has_only_a_make_beside_it():
    models = pd.DataFrame({"make": ["Halden", "Kessa", "Oxbow"] * 20, "model": [f"LP-{n * 37}C" for n in range(9, 69)]})
    listed = pd.DataFrame({"product": (models["make"] + " " + models["model"] + " printer")[:40]})
    assert merged(link(models, listed)) == [[row, row + 60] for row in range(1, 41)]


def test_a_whole_citation_is_the_subject_beside_the_file_that_cites_it():
    papers = invent("publications", "authors title journal year pages", things=80, seed=52).drop(columns="id")
    cited = papers.drop(columns="entity").agg(". ".join, axis="columns") + ". Online edition, with two appendices"
    frame = pd.DataFrame(
        {"module": [f"part {chr(97 + row % 26)}{row % 2} of guide" for row in papers.index], "ref": cited}
    )
    result = dedupe(frame)
    assert result.summary["fields"]["ref"] == "title"  # The name's role: other long text is "text".
    assert len(merged(result)) >= papers["entity"].value_counts().gt(1).sum() * 0.8


def test_a_date_of_birth_is_not_paired_with_the_date_of_a_visit():
    people = PEOPLE.drop_duplicates(["first_name", "last_name"])[["first_name", "last_name", "dob", "city"]][:200]
    visits = people.drop(columns="dob").assign(date=pd.date_range("2025-01-01", periods=200).astype(str))
    result = link(people, visits)
    assert {"dob", "date"} <= unused(result).keys()
    assert len(merged(result)) >= 180


def test_a_source_with_initials_and_codes_links_to_one_with_names_and_words():
    people = generate(1500).drop_duplicates("entity")[["first_name", "last_name"]].dropna()[:800]
    full = people.assign(team=["Northern", "Southern"] * 400, pay=1)
    brief = people.assign(first_name=people["first_name"].str.strip().str[0], team=["N", "S"] * 400)
    result = link(full[:700], brief[100:])
    assert sum(group[-1] == group[0] + 600 for group in merged(result)) >= 450


def test_a_row_for_each_year_is_of_one_organisation():
    names = UNLIKE_NAMES[:60]
    panel = pd.DataFrame(
        {"institution": name, "year": str(year), "staff": str(year * len(name) * (at + 1) % 797)}
        for at, name in enumerate(names)
        for year in range(2015, 2021)
    )
    assert merged(dedupe(panel)) == [[*range(first, first + 6)] for first in range(1, 361, 6)]


def test_people_who_share_an_event_and_a_given_name_stay_apart():
    chance, people = random.Random(0), generate(3000)[["first_name", "last_name"]].dropna()
    people = people[~people["last_name"].str.strip().str.lower().str[:4].duplicated()]
    at_once, common = [row % 3 == 0 for row in range(len(people))], ["John", "Paul", "Mark", "Ruth", "Anna", "Carl"]
    days = pd.date_range("1990-01-01", "2020-01-01").astype(str)
    details = {
        f"{name} type": [f"{name} {0 if same else chance.randint(1, 9)}" for same in at_once]
        for name in ("cause", "duty", "site", "activity", "rank", "unit")
    }
    frame = people.assign(
        first_name=[chance.choice([chance.choice(common), own]) for own in people["first_name"]],
        date_of_death=["2004-05-06" if same else chance.choice(days) for same in at_once],
        **details,
    )
    assert merged(dedupe(frame)) == []


def test_an_author_with_an_email_is_not_the_subject():
    rows = "Ann Lee <al@example.org>,Moss on old roofs,2011 / Ann Lee <al@example.org>,A census of urban foxes,2015"
    assert merged(dedupe(table(f"author,title,year / {rows} / Tom Roe <tr@example.org>,Tidal mixing,2003"))) == []


def test_a_lookup_reads_an_email_beside_a_name_or_apart_from_it(tmp_path):
    cells = ["Owen Treloar <ot@example.org>", "Nora Finch <nf@example.org>", "Carl Webb <cw@example.net>"]
    parts = {"name": [cell.split(" <")[0] for cell in cells], "email": [cell.split("<")[1][:-1] for cell in cells]}
    for number, (stored, asked) in enumerate([({"name": cells}, parts), (parts, {"name": cells})]):
        dedupe(pd.DataFrame(stored), store=tmp_path / str(number))
        found = open_index(tmp_path / str(number)).match(pd.DataFrame(asked))
        assert found["agreed"].str.contains("email").all()


def test_chosen_columns_are_compared_however_they_are_written():
    people = PEOPLE[["first_name", "last_name"]][:100]
    sources = people[:60].assign(state=["New York", "Ohio"] * 30), people[40:].assign(state=["NY"] * 30 + ["OH"] * 30)
    assert unused(link(*sources))["state"] == "written differently in each source"
    assert "state" not in unused(link(*sources, columns=["first_name", "last_name", "state"]))


def test_a_number_that_each_row_has_to_itself_does_not_part_an_organisation():
    names = UNLIKE_NAMES[:40]
    draw = random.Random(3)
    filings = pd.DataFrame({"Company": names * 3, "Docket": [f"{draw.getrandbits(40):010X}" for _ in range(120)]})
    result = dedupe(filings)
    assert unused(result)["Docket"] == "describes a transaction"
    assert result.summary["entities"] == 40


def test_the_summary_offers_a_recurring_person_where_few_things_match():
    authors = invent("people", "name", things=60, seed=8).drop_duplicates("entity")["name"][:60].tolist()
    papers = invent("publications", "title", things=300, seed=8).drop_duplicates("entity")["title"][:240]
    log = pd.DataFrame({"author": authors * 4, "title": papers})
    assert any("--kind people --columns author" in str(caution) for caution in dedupe(log).summary["cautions"])
    assert dedupe(log, kind="people", columns=["author"]).summary["entities"] <= 60


def test_two_family_names_may_come_first():
    families = ["Garcia Olmedo", "Lopez Urrutia", "Perez Zabala", "Gomez Arriaga", "Torres Ibarrola"]
    names = [f"{family} {given}" for family in families for given in ("Maria", "Carlos", "Pedro")]
    names += ["Ruiz Elizondo Xochitl", "Ruiz Elizondo Itzayana"]
    register = pd.DataFrame({"name": names, "address": [f"{at // 3 + 1} Tarn Road" for at in range(17)]})
    assert levels(result := dedupe(register.assign(id=range(17))), "15", "16")["name (given)"] == "different"
    assert merged(result) == []


def test_a_payers_id_does_not_part_its_payees():
    payees, draw = UNLIKE_NAMES[:60], random.Random(5)
    payments = pd.DataFrame(
        {"payer id": [str(7_000_000 + 991 * draw.randrange(50)) for _ in range(600)], "payee name": payees * 10}
    )
    result = dedupe(payments)
    assert unused(result)["payer id"] == "describes another party"
    assert result.summary["entities"] == 60


def test_given_names_with_initials_show_that_rows_are_about_people():
    people = PEOPLE[["last_name", "first_name"]].dropna()[:200].set_axis(["NML", "NMF"], axis="columns")
    roster = people.assign(NMF=people["NMF"] + " R.", FIRM_NAME=SHOPS["company"][:20].tolist() * 10)
    assert dedupe(roster).summary["matched"].startswith("people")


def test_a_model_number_tells_products_of_one_name_apart():
    goods = invent("products", "title", things=80, seed=9).drop_duplicates("entity")["title"][:80].tolist()
    catalogue = pd.DataFrame({"product": [*goods, goods[0]], "modelno": [f"TK-{313 * at + 1000}" for at in range(81)]})
    assert merged(dedupe(catalogue)) == []


def test_a_ledger_without_dates_is_known_by_figures_that_never_hold_steady():
    names, draw = UNLIKE_NAMES[:90], random.Random(6)
    payees = [*range(90), *range(45)]
    bills = pd.DataFrame(
        {
            "LINE_ITEM": [str(draw.randint(1, 60)) for _ in payees],
            "REF_ID": [f"PAY{draw.randint(1, 90)}{payee}" for payee in payees],
            "PAYEE_NAME": [f"{names[payee]} Ltd" for payee in payees],
            "PAYEE_ZIP": [f"9581{payee % 6}" for payee in payees],
            "BAL": [f"{draw.uniform(10, 9000):.2f}" for _ in payees],
        }
    ).pipe(lambda rows: pd.concat([rows, rows[:1].assign(BAL="5.00")], ignore_index=True))
    result = dedupe(bills)
    assert result.summary["matched"] == "organisations, by PAYEE_NAME and PAYEE_ZIP"
    assert result.summary["entities"] == 90


def test_a_row_for_each_season_is_of_one_team():
    teams, draw = [name.split()[0] for name in SHOPS["company"]], random.Random(7)
    teams = list(dict.fromkeys(teams))[:40]
    seasons = [
        (team, str(year), str(draw.randint(1, 99))) for team in teams for year in draw.sample(range(1980, 2020), 5)
    ]
    assert dedupe(pd.DataFrame(seasons, columns=["team", "year", "points"])).summary["entities"] == 40


def with_unnamed_transactions(frame, seed):
    draw = random.Random(seed)
    days = pd.date_range("2019-01-01", "2024-01-01").strftime("%Y-%m-%d")
    return frame.assign(
        SEQ=[str(draw.randint(1, 90)) for _ in frame.index],
        REF=[f"TX{number}" for number in draw.sample(range(10**5, 10**7), len(frame))],
        VAL=[f"{draw.uniform(5, 5000):.2f}" for _ in frame.index],
        DT=draw.choices(days, k=len(frame)),
    )


def test_a_transaction_needs_no_telling_header():
    names = SHOPS[["company"]]
    assert groups(dedupe(with_unnamed_transactions(names, seed=1))) == groups(dedupe(names))


def test_each_source_may_have_references_of_its_own():
    goods = invent("products", "title", things=200, seed=9).drop_duplicates("entity")[["title"]][:200]
    result = link(with_unnamed_transactions(goods, seed=1), with_unnamed_transactions(goods, seed=2))
    assert sum(group == [group[0], group[0] + 200] for group in merged(result)) >= 190


def test_authors_are_the_subject_only_if_they_outnumber_their_works():
    authors = "Ines Marlow,Tidal mixing in bays / Tobin Quist,Tidal mixing in bays / Karen Sandu,A census of foxes"
    assert dedupe(table(f"author,title / {authors}")).summary["matched"].startswith("people")
    works = "Ines Marlow,Tidal mixing in bays / Ines Marlow,Salt marsh soils / Karen Sandu,A census of foxes"
    assert dedupe(table(f"author,title / {works}")).summary["matched"].startswith("publications")
    respelled = f"{works} / K. Sandu,A census of foxes / I. Marlow,Salt marsh soils"
    assert dedupe(table(f"author,title / {respelled}")).summary["matched"].startswith("publications")


def test_an_author_beside_coauthors_is_the_subject():
    rows = (
        "Ines Marlow,Quist T; Roe A,Tidal mixing in bays / Ines Marlow,Quist T,Salt marsh soils / "
        "Karen Sandu,Venn O; Obi E,A census of foxes"
    )
    assert dedupe(table(f"author,co-authors,title / {rows}")).summary["matched"].startswith("people")


def test_a_person_with_an_email_of_their_own_is_the_subject_of_orders():
    rows = (
        "Ines Marlow,im@example.org,Oak shelf / Tobin Quist,tq@example.net,Oak shelf / "
        "Ines Marlow,im@example.org,Tin kettle / Karen Sandu,ks@example.com,Tin kettle"
    )
    assert merged(dedupe(table(f"purchaser,purchaser email,item / {rows}"))) == [[1, 3]]


def test_homes_that_are_named_after_people_are_no_people():
    sorts = ["House", "Lodge", "Residence", "Cottages", "Apartments"]
    given = PEOPLE["first_name"][PEOPLE["first_name"] != ""].drop_duplicates()[:120]
    homes = (
        SHOPS[: len(given)].drop(columns="company").assign(name=[f"{name} {sorts[len(name) % 5]}" for name in given])
    )
    assert dedupe(homes).summary["matched"].startswith("organisations")


def test_a_place_of_work_does_not_part_an_employer():
    employers = SHOPS.drop_duplicates("phone").drop_duplicates("company")[:60].drop(columns="id")
    draw = random.Random(0)
    jobs = pd.concat([employers] * 4).rename(columns={"company": "name"}).add_prefix("employer_")
    jobs["start_date"] = [f"2024-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}" for _ in range(len(jobs))]
    jobs["worksite_city"] = draw.choices(["Truro", "Leeds", "Bath", "York", "Hull", "Derby"], k=len(jobs))
    jobs["wage"] = [draw.randint(30, 90) * 1000 for _ in range(len(jobs))]
    result = dedupe(jobs.reset_index(drop=True))
    assert unused(result)["worksite_city"] == "describes a transaction"
    assert all(len(group) >= 4 for group in groups(result))


def test_the_address_of_a_grants_holder_is_not_the_grants():
    titles = invent("publications", "title", things=80, seed=52).drop_duplicates("entity")["title"].tolist()
    holders = SHOPS.drop_duplicates("company")[:5].sample(len(titles), replace=True, random_state=0)
    holders = holders[["company", "address", "phone"]].set_axis(["agency", "agency street", "agency phone"], axis=1)
    result = dedupe(pd.DataFrame({"title": titles}).join(holders.reset_index(drop=True)))
    assert unused(result)["agency phone"] == "describes another party"


def test_a_later_date_makes_another_edition_of_a_work():
    works = invent("publications", "title authors", things=600, seed=54).drop_duplicates("entity")[["title", "authors"]]
    works = works.drop_duplicates("title").reset_index(drop=True)
    dated = works.assign(date=[f"{1990 + row % 20}-{1 + row % 12:02}-{1 + row % 28:02}" for row in works.index])
    revised = dated[:20].assign(date="2021-06-30")
    assert "date" not in unused(dedupe(pd.concat([dated, revised], ignore_index=True)))


def test_sources_with_the_same_columns_are_named_by_the_same_one():
    names = UNLIKE_NAMES[:60]
    left = pd.DataFrame({"name": names, "short name": [" ".join(name.split()[:2]) for name in names]})
    right = left[["short name", "name"]].copy()
    left.loc[::4, "short name"] = right.loc[::8, "name"] = ""
    result = link(left.assign(id=left.index), right.assign(id=right.index), id="id")
    fields = result.explain(("left", "1"), ("right", "1")).fields
    assert "name: first words" in [field.name for field in fields]
    assert [field.level for field in fields if field.name in ("name", "short name")] == ["equal", "equal"]
