"""Small tables whose answer anyone gives at a glance: which rows are one, among a few strangers."""

import random
from itertools import islice

import pandas as pd
import pytest

from benchmarks.invented import invent
from dedup_core import dedupe, link
from tests.matching.tables import levels, merged, table

PEOPLE = "first_name,last_name,dob,street,city,phone,email"
CONTACTS, SHOPS, GOODS = "name,phone,email", "company,address,city,phone,website", "product,brand,price"
PAPERS, HOMES = "title,authors,journal,year,pages,doi", "address,city,postcode"
WORKS, TOWNS, BORN = "title,year,genre", "name,latitude,longitude", "name,dob,street"
OFFERS, NAMES, CITED, PLACES = "product,supplier", "full name", "reference", "place name,state,population"
ADDRESSED, SERIALS, LINES = "salutation,first_name,last_name,street,phone", "title,issn", "address 1,address 2,city"
STRANGERS = {
    NAMES: "Ines Marlow / Thomas Quist / Karen Sandu",
    CITED: "Marlow I. Tidal mixing in shallow bays. Coastal Sci. 2003;4:11-19. / "
    "Sandu M. A census of urban foxes. Mammal Notes. 2015;31:402-410.",
    PLACES: "Brindle,Oregon,810 / Kessa,NV,15200 / Norlite,Maine,3300",
    ADDRESSED: "Ms,Ines,Marlow,7 Pier Road,305-771-2048 / Dr,Tobin,Quist,92 Kiln Lane,418-226-9930",
    SERIALS: "Coastal Science,1111-2408 / Mammal Notes,2650-7731 / Steel Review,3907-1184",
    LINES: "7 Pier Road,,Bath / 92 Kiln Lane,Flat 1,York / 15 Moor Street,,Hull",
    OFFERS: "Oat Biscuits 300g,Sandu Foods Ltd / Kessa Shower Gel 400ml,Quist & Co / Norlite Desk Lamp,Marlow Ltd",
    BORN: "Ines Marlow,1960-02-14,7 Pier Rd / Tobin Quist,1971-11-23,92 Kiln Lane / Karen Sandu,1990-06-17,15 Rye Way",
    WORKS: "Salt and Iron,1971,Western / A Quiet Orchard,1995,Comedy / Night Ferry,2012,Thriller",
    TOWNS: "Brindle,53.7130,-2.6100 / Kessa,36.2010,9.1120 / Norlite,61.0440,14.5320",
    PEOPLE: "Ines,Marlow,1960-02-14,7 Pier Road,Bath,305-771-2048,imarlow@example.org / "
    "Tobin,Quist,1971-11-23,92 Kiln Lane,York,418-226-9930,tq@example.net / "
    "Mirel,Sandu,1990-06-17,15 Moor Street,Hull,,mirel@example.com",
    CONTACTS: "Ines Marlow,305-771-2048,imarlow@example.org / Tobin Quist,418-226-9930, / Karen Sandu,,ks@example.com",
    SHOPS: "Oxbow Ferries Ltd,7 Pier Road,Bath,305-771-2048,oxbow.example / "
    "Brindle Kiln Inc,92 Kiln Lane,York,418-226-9930,brindle.example / Sandu Optics,15 Moor Street,Hull,,",
    GOODS: "Oxbow Oat Biscuits 300g,Oxbow,2.10 / Kessa Shower Gel 400ml,Kessa,3.75 / Norlite Desk Lamp,Norlite,24.00",
    PAPERS: "Tidal mixing in shallow bays,Marlow I; Quist T,Coastal Science,2003,11-19,10.7001/cs.2003.0411 / "
    "A census of urban foxes,Sandu M,Mammal Notes,2015,402-410,10.7002/mn.2015.9921 / "
    "Fatigue in welded joints,Venn O; Roe A,Steel Review,1999,77-90,",
    HOMES: "7 Pier Road,Bath,BA1 4QT / 92 Kiln Lane,York,YO3 7LP / 15 Moor Street,Hull,HU2 9AD",
}
STARS = ["Altair", "Deneb", "Rigel", "Sirius", "Mizar", "Castor", "Spica", "Antares", "Polaris", "Capella", "Electra"]
HOME, OFFICE = "3 Tarn Close,Leeds,512-660-1873", "40 Dock Street,Leeds,512-660-1873"

SAME = {
    "nickname": (CONTACTS, "Peggy Thornby,512-660-1873, / Margaret Thornby,512-660-1873,mt@example.org"),
    "initial of a nickname": (
        CONTACTS,
        "Bob Thornby,512-660-1873,rt@example.org / R. Thornby,512-660-1873,rt@example.org",
    ),
    "country code": (CONTACTS, "Sigrid Aalto,+47 912 34 865, / S. Aalto,91234865,"),
    "title and remark": (CONTACTS, "Dr. Paula Wick (work),512-660-1873, / Paula Wick PhD,512-660-1873,pw@example.org"),
    "dots and tags": (CONTACTS, "Lena Korr,,lena.korr+shop@gmail.com / L. Korr,512-660-1873,lenakorr@gmail.com"),
    "two phones": (CONTACTS, "Owen Treloar,702-118-4406 / O Treloar,512-660-1873 or 702-118-4406,ot@example.org"),
    "second surname": (CONTACTS, "Marta Ruiz Olmedo,512-660-1873, / Marta Ruiz,512-660-1873,"),
    "maiden name": (
        PEOPLE,
        f"Edith,Crane,1981-05-30,{HOME},ed81@example.org / Edith,Obi,1981-05-30,8 Rye Way,Ely,,ed81@example.org",
    ),
    "known by a middle name": (
        BORN,
        "Edith Nora Crane,1981-05-30,3 Tarn Close / Nora Crane,1981-05-30,3 Tarn Close",
    ),
    "names swapped": (PEOPLE, f"Kenji,Morita,1975-08-02,{HOME}, / Morita,Kenji,1975-08-02,,Leeds,512-660-1873,"),
    "cyrillic": (PEOPLE, f"Юлия,Шевчук,1983-01-19,{HOME}, / Yulia,Shevchuk,1983-01-19,{HOME},"),
    "greek": (PEOPLE, f"Γιώργος,Παπαδάκης,1983-01-19,{HOME}, / Giorgos,Papadakis,1983-01-19,{HOME},"),
    "arabic": (PEOPLE, f"خالد,منصور,1983-01-19,{HOME}, / Khaled,Mansour,1983-01-19,{HOME},"),
    "hebrew": (PEOPLE, f"דוד,לוין,1983-01-19,{HOME}, / David,Levin,1983-01-19,{HOME},"),
    "korean": (PEOPLE, f"민수,박,1983-01-19,{HOME}, / Minsu,Park,1983-01-19,{HOME},"),
    "acronym": (SHOPS, f"Leeds Guild of Master Weavers,{OFFICE}, / LGMW,{OFFICE},"),
    "abbreviations": (SHOPS, "Halden Engineering Works Ltd,,Leeds,, / HALDEN ENGRG WORKS,,Leeds,,"),
    "one website": (SHOPS, "Quorin Analytics Ltd,,,,http://www.quorin.example/ / Quorin,,,,quorin.example"),
    "legal form in another script": (SHOPS, "有限会社山川製作所,,Kobe,, / 山川製作所(有),,Kobe,,"),
    "unit": (GOODS, "Tamlin Apple Juice 1.5 Litres,Tamlin,2.20 / Tamlin Apple Juice 1500ml,Tamlin,2.25"),
    "brand in its own column": (GOODS, "Tamlin Brown Lentils 500g,Tamlin,1.90 / Brown Lentils 500 g,Tamlin,1.85"),
    "two suppliers": (OFFERS, "Halden HX-220 Kettle,Oxbow Trading Ltd / Halden HX-220 Kettle,Brindle Wholesale Ltd"),
    "model code": (GOODS, "Halden HX-220B Kettle,Halden,31.00 / Halden Kettle HX220B,Halden,29.50"),
    "doi": (
        PAPERS,
        "Moss on old roofs,Crane E,Urban Botany,2011,30-41,10.7/ub.55 / "
        "Moss on old roofs.,Edith Crane,Urban Bot,2011,30,doi:10.7/UB.55",
    ),
    "a note that an erratum exists": (
        PAPERS,
        "Moss on old roofs,Crane E,Urban Botany,2011,30-41, / "
        "Moss on old roofs.[Erratum appears in Urban Bot. 2011;9:310],Crane E,Urban Botany,2011,30-41,",
    ),
    "a padded number": (WORKS, "Harbour Lights Part 02,1988,Drama / Harbour Lights Part 2,1988,Drama"),
    "an article": (WORKS, "The Harbour Lights,1988,Drama / Harbour Lights,1988,Drama"),
    "one town": (TOWNS, "Alderney,49.7140,-2.1980 / ALDERNEY,49.7151,-2.2003"),
    "legal form first": (SHOPS, "JSC Volga Castings,,Samara,, / Volga Castings Joint Stock Company,,Samara,,"),
    "legal form in full": (SHOPS, "Общество с ограниченной ответственностью Вега Лес,,Tver,, / ООО Вега Лес,,Tver,,"),
    "a clerk's note": (SHOPS, "Halden Castings Ltd (DO NOT USE),,Leeds,, / Halden Castings Ltd,,Leeds,,"),
    "its own acronym": (SHOPS, "Leeds Guild of Weavers (LGW),,Leeds,, / Leeds Guild of Weavers,,Leeds,,"),
    "capitals in a length": (GOODS, "Halden Patch Lead 2m,Halden,4.00 / HALDEN PATCH LEAD 2M,Halden,4.00"),
    "an accessory that is included": (
        GOODS,
        "Halden Vireo Buds with Case,Halden,40.00 / Halden Vireo Buds,Halden,40.00",
    ),
    "two ways to write a pack": (
        GOODS,
        "Tamlin Tonic 8 x 150ml,Tamlin,4.00 / Tamlin Tonic 150ml Pack of 8,Tamlin,4.00",
    ),
    "dimensions": (GOODS, "Halden Wool Rug 80x150cm,Halden,40.00 / Halden Wool Rug 80 x 150 cm,Halden,40.00"),
    "a greek symbol": (
        PAPERS,
        "β-carotene in roof moss,Crane E,Urban Botany,2011,30-41, / Beta-carotene in roof moss,Crane E,,2011,30,",
    ),
    "two forms of an isbn": (
        PAPERS,
        "Roof Mosses,Crane E,,2011,,0-306-40615-2 / Roof Mosses: A Field Guide,Edith Crane,,2011,,978-0-306-40615-7",
    ),
    "a nickname abroad": (CONTACTS, "Pepe Olmedo,512-660-1873, / José Olmedo,512-660-1873,jo@example.org"),
    "an initial before the name in use": (
        BORN,
        "T. Nora Ellis Crane,1981-05-30,3 Tarn Close / Nora Ellis Crane,1981-05-30,3 Tarn Close",
    ),
    "ranks and letters": (CONTACTS, 'Lt Col Paula Wick,512-660-1873, / "Paula Wick, MD, FRCP",512-660-1873,'),
    "unit of a house": (HOMES, "61 West Fell Avenue Apartment 4B,Leeds,LS4 2EE / 61 W Fell Ave #4B,Leeds,LS4 2EE"),
    "a name in quotes": (BORN, '"""Owen Treloar""",, / Owen Treloar,,3 Tarn Close'),
    "a clerk's abbreviation": (PEOPLE, f"Wm,Treloar,1951-05-30,{HOME}, / William,Treloar,1951-05-30,{HOME},"),
    "a nickname of two names": (PEOPLE, f"Sasha,Volk,1983-01-19,{HOME}, / Aleksandra,Volk,1983-01-19,{HOME},"),
    "misread accents": (BORN, "Ã‰lÃ©onore Crane,,3 Tarn Close / Éléonore Crane,1990-03-08,3 Tarn Close"),
    "a state's code": (PLACES, "Tarnbrook,Kentucky,2140 / Tarnbrook,KY,2140"),
    "a romanised legal form": (
        SHOPS,
        "Obschestvo s ogranichennoj otvetstvennostju Velmar,,Omsk,, / Velmar OOO,,Omsk,,",
    ),
    "a code with and without its hyphen": (SERIALS, "Urban Botany Letters,4471-0952 / Urban Bot. Lett.,44710952"),
    "a code split in two": (GOODS, "Halden Scanner 2480 XL,Halden,90.00 / Halden Scanner 2480XL,Halden,90.00"),
    "a shortened range of pages": (
        CITED,
        "Crane E. Moss on old roofs. Urban Botany. 2011;8:230-41. / "
        '"Crane, E. (2011). Moss on old roofs. Urban Botany, 8, 230-241."',
    ),
    "lines of an address in another order": (LINES, "Flat 4,61 Fell Avenue,Leeds / 61 Fell Ave,Flat 4,Leeds"),
}
APART = {
    "a bottle and a case": (GOODS, "Tamlin Tonic Water 200ml,Tamlin,0.90 / Tamlin Tonic Water 12 x 200ml,Tamlin,9.50"),
    "a version's zero": (GOODS, "Halden Ledger 3.1,Halden,19 / Halden Ledger 3.10,Halden,19"),
    "decimals": (GOODS, "Halden Daily Lenses 1.25,Halden,19 / Halden Daily Lenses 2.50,Halden,19"),
    "twins": (PEOPLE, f"Nora,Eastwick,2011-04-03,{HOME}, / Phoebe,Eastwick,2011-04-03,{HOME},"),
    "twins who share a name": (
        BORN,
        "Anna Maria Crane,1981-05-30,3 Tarn Close / Maria Luisa Crane,1981-05-30,3 Tarn Close",
    ),
    "twins who share their first name": (
        PEOPLE,
        f"Ana Sofia,Eastwick,2011-04-03,{HOME}, / Ana Lucia,Eastwick,2011-04-03,{HOME},",
    ),
    "a feminine form": (PEOPLE, f"Gabriel,Eastwick,1971-04-03,{HOME}, / Gabriela,Eastwick,1974-10-19,{HOME},"),
    "neighbours of one given name": (
        PEOPLE,
        "Owen,Treloar,,3 Tarn Close Flat 2,Leeds,512-660-1873, / Owen,Aalto,,3 Tarn Close Flat 7,Leeds,702-118-4406,",
    ),
    "years of birth alone": (BORN, "Hal Wick,1962-01-01, / Hal Wick,1987-01-01,"),
    "numbered mailboxes": (CONTACTS, "Mark Wick,,mwick3@example.org / Maud Wick,,mwick4@example.org"),
    "generations spelled out": (CONTACTS, '"Carl Wick, Senior",512-660-1873, / "Carl Wick, Junior",512-660-1873,'),
    "anyone": (CONTACTS, "Cash Customer,512-660-1873, / Cash Customer,,lk@example.org"),
    "an acronym that fits both": (SHOPS, "Leeds Potters Guild (LPG),,Leeds,, / Leeds Printers Guild,,Leeds,,"),
    "sides of a station": (SHOPS, "青葉書店 渋谷北口店,,東京,, / 青葉書店 渋谷南口店,,東京,,"),
    "a negation": (GOODS, "Tamlin Sweetened Soy Drink,Tamlin,1.60 / Tamlin Unsweetened Soy Drink,Tamlin,1.60"),
    "batteries": (GOODS, "Halden Alkaline AA Cells,Halden,3.00 / Halden Alkaline AAA Cells,Halden,3.00"),
    "lengths": (GOODS, "Halden Garden Hose 2.5m,Halden,9.00 / Halden Garden Hose 25m,Halden,19.00"),
    "a plus": (GOODS, "Halden Vireo V9 Phone,Halden,300.00 / Halden Vireo V9+ Phone,Halden,320.00"),
    "an accessory": (GOODS, "Halden Vireo Phone,Halden,300.00 / Cover for Halden Vireo Phone,Halden,12.00"),
    "a year that the other has elsewhere": (
        PAPERS,
        "Moss survey of Leeds for 2010,Crane E,Urban Botany,2011,1-9, / "
        "Moss survey of Leeds for 2011,Crane E,Urban Botany,2012,1-8,",
    ),
    "one title of two authors": (PAPERS, "Selected Essays,Crane E,,2011,, / Selected Essays,Obi K,,2011,,"),
    "twins with their family's email": (
        PEOPLE,
        f"Nora,Eastwick,2011-04-03,{HOME},ew@example.org / Phoebe,Eastwick,2011-04-03,{HOME},ew@example.org",
    ),
    "a decimal point": (GOODS, "Halden Resistor 4.7K,Halden,0.10 / Halden Resistor 47K,Halden,0.10"),
    "two versions": (GOODS, "Halden Photo Editor 1.05,Halden,40.00 / Halden Photo Editor 1.5,Halden,40.00"),
    "unnamed twins": (PEOPLE, f"Twin 1,Eastwick,2025-04-03,{HOME}, / Twin 2,Eastwick,2025-04-03,{HOME},"),
    "mother and daughter": (PEOPLE, f"Ruth,Eastwick,1952-09-21,{HOME}, / Ruth,Eastwick,1984-02-06,{HOME},"),
    "suffixes": (PEOPLE, f"Carl,Eastwick Jr,,{HOME}, / Carl,Eastwick III,,{HOME},"),
    "suffixes in a full name": (CONTACTS, 'Carl Eastwick Sr.,512-660-1873, / "Eastwick, Carl, Jr.",512-660-1873,'),
    "suffixes spelled out": (CONTACTS, "Carl Eastwick Senior,512-660-1873, / Carl Eastwick Junior,512-660-1873,"),
    "one email for a family": (PEOPLE, f"Hal,Eastwick,,{HOME},ew@example.org / June,Eastwick,,{HOME},ew@example.org"),
    "namesakes": (CONTACTS, "John Baker,512-660-1873,jb@example.org / John Baker,702-118-4406,baker77@example.net"),
    "middle names": (CONTACTS, "Pavel Olegovich Drozdov,, / Pavel Yurievich Drozdov,,"),
    "no name": (CONTACTS, "Anonymous,512-660-1873, / Anonymous,,gift@example.org"),
    "a company and its founder": (CONTACTS, "Alma Thornby,, / Alma Holdings LLC,,"),
    "branches": (
        SHOPS,
        f"Fell Bakery,{OFFICE},fell.example / Fell Bakery,915 Mill Road,Leeds,702-118-4406,fell.example",
    ),
    "numbered funds": (
        SHOPS,
        f"Tarn Property Trust 4,{OFFICE},tarn.example / Tarn Property Trust 5,{OFFICE},tarn.example",
    ),
    "one name in two cities": (SHOPS, "Fell Bakery,,Leeds,, / Fell Bakery,,Truro,,"),
    "directions": (SHOPS, "Eastern Fell College,,Leeds,, / Western Fell College,,Leeds,,"),
    "extensions": (SHOPS, "Fell Hotel Spa,,,512-660-1873 x12, / Fell Hotel Garage,,,512-660-1873 x47,"),
    "capacities": (GOODS, "Halden Memory Stick 8 GB,Halden,6.00 / Halden Memory Stick 16 GB,Halden,6.00"),
    "colours": (GOODS, "Halden Trail Jacket Red,Halden,80.00 / Halden Trail Jacket Blue,Halden,80.00"),
    "flavours": (GOODS, "Tamlin Mango Yoghurt 450g,Tamlin,1.60 / Tamlin Cherry Yoghurt 450g,Tamlin,1.60"),
    "other brand": (GOODS, "Tamlin Brown Lentils 500g,Tamlin,1.90 / Dunmore Brown Lentils 500g,Dunmore,2.40"),
    "one title of two brands": (GOODS, "Brown Lentils 500g,Tamlin,1.90 / Brown Lentils 500g,Dunmore,2.40"),
    "other model": (GOODS, "Halden HX-220 Kettle,Halden,31.00 / Halden HX-240 Kettle,Halden,33.00"),
    "a longer code": (GOODS, "Halden HX-220 Kettle,Halden,31.00 / Halden HX-220T Kettle,Halden,31.00"),
    "the larger model": (GOODS, "Halden Vireo Phone,Halden,300.00 / Halden Vireo Phone Pro,Halden,320.00"),
    "a sequel": (WORKS, "Harbour Lights,1988,Drama / Harbour Lights II,1989,Drama"),
    "a remake": (WORKS, "Harbour Lights,1958,Drama / Harbour Lights,2004,Drama"),
    "distant namesakes": (TOWNS, "Alderney,49.7140,-2.1980 / Alderney,44.6640,-63.5700"),
    "a mailbox that is a given name": (CONTACTS, "Piet Aalto,,piet@example.org / Piet Wick,,piet@example.net"),
    "a given name and nearly that mailbox": (CONTACTS, "Piet Aalto,,piet@example.org / Piet Wick,,pietw@example.net"),
    "parts": (
        PAPERS,
        "Moss on old roofs: part I,Crane E,Urban Botany,2011,30-41, / "
        "Moss on old roofs: part II,Crane E,Urban Botany,2011,42-50,",
    ),
    "correction": (
        PAPERS,
        "Moss on old roofs,Crane E,Urban Botany,2011,30-41, / "
        "Corrigendum: Moss on old roofs,Crane E,Urban Botany,2011,310,",
    ),
    "generic title": (PAPERS, "Foreword,Crane E,Urban Botany,2011,1-2, / Foreword,Crane E,Urban Botany,2018,203,"),
    "one topic": (
        PAPERS,
        "Moss growth on old roofs,Crane E,Urban Botany,2011,30-41, / Moss on old roofs,Obi K,Urban Botany,2011,512,",
    ),
    "flats": (HOMES, "61 Fell Avenue Flat 4,Leeds,LS4 2EE / 61 Fell Avenue Flat 9,Leeds,LS4 2EE"),
    "house numbers": (HOMES, "61 Long Meadow Avenue,Leeds,LS4 2EE / 63 Long Meadow Avenue,Leeds,LS4 2EE"),
    "one address in two towns": (HOMES, "61 Fell Avenue,Leeds,LS4 2EE / 61 Fell Avenue,Truro,TR1 8QX"),
    "boxes": (HOMES, "PO Box 2210,Leeds,LS1 1AA / PO Box 2270,Leeds,LS1 1AA"),
    "sides of a street": (HOMES, "61 Fell Street East,Leeds, / 61 Fell Street West,Leeds,"),
    "flats in a second line": (LINES, "61 Fell Avenue,Flat 4,Leeds / 61 Fell Avenue,Flat 9,Leeds"),
    "full names that share a nickname": (NAMES, "William T Eastwick / Robert T Eastwick"),
    "a middle initial and a family name": (NAMES, "Owen E Treloar / Owen T Eastwick"),
    "numbered heirs": (NAMES, "Carl Eastwick II / Carl Eastwick III"),
    "a couple's titles": (
        CONTACTS,
        "Mr Francis Eastwick,512-660-1873, / Mrs Frances Eastwick,512-660-1873,",
    ),
    "titles in a column of their own": (
        ADDRESSED,
        "Mr,Francis,Eastwick,3 Tarn Close,512-660-1873 / Mrs,Frances,Eastwick,3 Tarn Close,512-660-1873",
    ),
    "states a letter apart": (PLACES, "Tarnbrook,MI, / Tarnbrook,MO,"),
    "a place beside another": (PLACES, "Tarnbrook Falls,Maine, / Tarnbrook Falls West,Maine,"),
    "a word that spells initials": (
        SHOPS,
        "Tap Advisory Partners,,Leeds,, / Tarn Advisory Partners,,Leeds,,",
    ),
    "with and without": (
        GOODS,
        "Tamlin Green Olives w/ Stones,Tamlin,2.10 / Tamlin Green Olives w/o Stones,Tamlin,2.10",
    ),
}


def among_strangers(header, rows):
    return table(f"{header} / {rows} / {STRANGERS[header]}")


@pytest.mark.parametrize("kind", SAME | APART)
def test_two_records(kind):
    assert merged(dedupe(among_strangers(*(SAME | APART)[kind]))) == ([[1, 2]] if kind in SAME else [])


def test_crossed_columns():
    rows = "Ada Korr,512-660-1873,702-118-4406 / A Korr,702-118-4406,512-660-1873 / Ines Marlow,305-771-2048,"
    assert merged(dedupe(table(f"name,home phone,mobile / {rows} / Tobin Quist,,418-226-9930"))) == [[1, 2]]


def test_variants_in_columns_of_their_own():
    rows = "Trail Jacket,M,Red,80 / Trail Jacket,L,Red,80 / Trail Jacket,L,Blue,80 / TRAIL JACKET,Large,blue,80"
    assert merged(dedupe(table(f"product,size,colour,price / {rows} / Wool Hat,S,Grey,15"))) == [[3, 4]]


def test_sizes_in_a_column_of_any_name():
    rows = "Oat Drink,Tamlin,250 ml / Oat Drink,Tamlin,750 ml / OAT DRINK,Tamlin,0.75 l / Plum Jam,Oxbow,340 g"
    assert merged(dedupe(table(f"product,brand,holds / {rows}"))) == [[2, 3]]


def test_parts_in_a_column_of_any_name():
    chips = ["Vireo K3 Dual", "Vireo K5 Quad"]
    rows = [(f"{name} Laptop", "Halden", chip) for name in STARS for chip in chips]
    assert merged(dedupe(pd.DataFrame([*rows, rows[0]], columns=["product", "brand", "chip"]))) == [[1, len(rows) + 1]]


def test_a_journals_regular_columns_are_no_copies():
    papers = invent("publications", "title authors", things=700, seed=52).drop_duplicates("entity")
    draw, rows = random.Random(0), iter(papers[["title", "authors"]].to_numpy().tolist())
    items = [
        (*item, year, year - 1990, issue, 100 * issue + draw.randrange(100))
        for year in range(2001, 2021)
        for issue in range(1, 5)
        for item in (("From the editor", "Crane E"), ("Calendar of coming events", "Crane E"), *islice(rows, 4))
    ]
    groups = merged(dedupe(pd.DataFrame(items, columns=["title", "author", "year", "volume", "number", "pages"])))
    assert [group for group in groups if items[group[0] - 1][1] == "Crane E"] == []


def test_agreement_never_counts_against_a_pair():
    shops = invent("organisations", "company city", things=200, seed=53).drop(columns="entity")
    shops = pd.concat([shops, shops[:1].assign(id="copy")]).assign(
        state=["Ohio"] * (len(shops) - 20) + ["Iowa"] * 20 + ["Ohio"]
    )
    explained = dedupe(shops, id="id").explain(shops["id"].iloc[0], "copy")
    assert [field.share > -0.1 for field in explained.fields if field.name == "state"] == [True]


def test_units_in_a_column_of_their_own():
    rows = "61 Fell Avenue,3,LS4 2EE / 61 Fell Avenue,8,LS4 2EE / 61 Fell Ave,3,LS4 2EE / 7 Pier Road,1,BA1 4QT"
    assert merged(dedupe(table(f"street,unit,postcode / {rows}"))) == [[1, 3]]


def test_house_numbers_in_a_column_of_their_own():
    rows = "61,Fell Avenue,LS4 2EE / 63,Fell Avenue,LS4 2EE / 61,Fell Ave,LS4 2EE / 7,Pier Road,BA1 4QT"
    assert merged(dedupe(table(f"primary,street,postcode / {rows}"))) == [[1, 3]]


def test_towns_of_one_name():
    rows = "Perth,Australia / Perth,Scotland / PERTH,Australia / Dundee,Scotland"
    assert merged(dedupe(table(f"city,country / {rows}"))) == [[1, 3]]


def test_a_vague_record_joins_no_two_that_contradict():
    rows = " / ".join(f"Halden Memory Stick {size},Halden,6.00" for size in ("8 GB", "16 GB", "", "new", "USB"))
    assert not any({1, 2} <= {*group} for group in merged(dedupe(among_strangers(GOODS, rows))))


def test_records_with_nothing_in_them_never_merge():
    assert merged(dedupe(table("id,name,email / 1,, / 2,, / 3,,"))) == []
    people = among_strangers(CONTACTS, " / ".join(["Tobin Quist,418-226-9930,"] * 30 + [",,"] * 30))
    assert all(row <= 30 or row > 60 for group in merged(dedupe(people)) for row in group)


@pytest.mark.parametrize(("kind", "columns"), [("products", "title brand price"), ("organisations", "company city")])
def test_a_table_of_near_misses_has_few_merges(kind, columns):
    distinct = invent(kind, columns, things=600, seed=50).drop_duplicates("entity").drop(columns="entity")
    assert dedupe(distinct).summary["duplicates"] <= 0.02 * len(distinct)


def test_an_explanation_adds_up_and_names_the_contradiction():
    frame = among_strangers(*APART["capacities"])
    explained = dedupe(frame.assign(id=list("abcde"))).explain("a", "b")
    assert explained.prior + sum(field.share for field in explained.fields) == pytest.approx(
        explained.log_odds, abs=1e-3
    )
    assert min(explained.fields, key=lambda field: field.share).level == "a contradiction"


@pytest.mark.parametrize(
    "written",
    [
        "민스크 / 보스턴 / 프랑크푸르트 / 카사블랑카 / 몬테비데오",
        "Μινσκ / Μπόστον / Φρανκφούρτη / Καζαμπλάνκα / Μοντεβιδέο",
        "ミンスク / ボストン / フランクフルト / カサブランカ / モンテビデオ",
    ],
)
def test_names_alone_link_between_scripts(written):
    latin = table("name / Minsk / Boston / Frankfurt / Casablanca / Montevideo")
    pairs = merged(link(latin, table(f"name / {written}")))
    assert len(pairs) >= 4
    assert all(second == first + 5 for first, second in pairs)


def test_a_link_goes_by_the_name_that_both_sources_use():
    firms = invent("organisations", "company", things=300, seed=7).drop_duplicates("entity")["company"].to_numpy()[:300]
    register = pd.DataFrame({"company name": [f"{name} Ltd" for name in firms[150:]], "brand": firms[:150]})
    assert link(register, pd.DataFrame({"name": firms[:150]})).summary["duplicates"] >= 140


def test_one_persons_own_records_do_not_make_their_name_common():
    people = invent("people", "name", things=300, seed=7).drop_duplicates("entity")["name"].tolist()
    rows = [(name, f"box{at}@example.org") for at, name in enumerate(people[:100])]
    rows += [(name, f"user{at}@{home}.example") for at, name in enumerate(people[100:160]) for home in ("one", "two")]
    rows += [("Ysolde Varnhagen", f"{box}@example.net") for box in ("yv", "kestrel", "mimi77", "ops", "qq", "zed")]
    assert [*range(221, 227)] in merged(dedupe(pd.DataFrame(rows, columns=["name", "email"])))


@pytest.mark.parametrize(
    ("kind", "field", "level"),
    [
        ("a sequel", "title: sole difference", "a sequel's number, a tier or a longer code"),
        ("a remake", "year", "different"),
    ],
)
def test_what_keeps_two_works_apart(kind, field, level):
    frame = among_strangers(*APART[kind]).assign(id=list("abcde"))
    assert levels(dedupe(frame), "a", "b")[field] == level
    assert levels(dedupe(frame.assign(year=["1999", "2001", *frame["year"][2:]])), "a", "b")["year"] == "similar"


def test_output_keeps_the_script():
    frame = among_strangers(*SAME["cyrillic"])
    pd.testing.assert_series_equal(dedupe(frame).entities["last_name"], frame["last_name"], check_dtype=False)


def test_a_record_without_a_name_starts_behind_however_lenient_its_table():
    offers = invent("offers", "title", seed=55).drop(columns="entity")
    offers["condition"] = random.Random(0).choices(["new", "used"], k=len(offers))
    nameless = offers[:1].assign(id="nameless", title="")
    assert dedupe(pd.concat([offers, nameless]), id="id").explain(offers["id"].iloc[0], "nameless").log_odds < -1
