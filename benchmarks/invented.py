"""Invent tables of things with their truth: copies with slips, beside near misses that differ in what matters.

Public sets hold few of the contradictions that any person sees at a glance, so the starting model learns them here.
"""

import random
import re
from collections.abc import Callable, Iterator
from functools import cached_property

import pandas as pd
from faker import Faker

from benchmarks.invented_listings import Market, Row

_TRADES = [
    "Plumbing",
    "Dental Care",
    "Logistics",
    "Insurance Agency",
    "Realty",
    "Motors",
    "Consulting Group",
    "Bakery",
    "Capital Partners",
    "Electric",
    "Medical Center",
    "Community College",
    "Savings Bank",
    "Engineering Services",
    "Family Foundation",
    "Travel",
    "Animal Hospital",
    "Technology Institute",
    "Manufacturing",
    "High School",
    "Research Association",
    "Hotel",
    "Print Works",
    "Credit Union",
]
_PREFIXES = [
    "North",
    "South",
    "East",
    "West",
    "First",
    "Second",
    "Pacific",
    "Atlantic",
    "United",
    "National",
    "Royal",
    "General",
]
_GOODS = [
    "Green Tea",
    "Ground Coffee",
    "Shampoo",
    "Body Lotion",
    "Laundry Liquid",
    "Granola",
    "Tomato Sauce",
    "Dog Food",
    "Floor Paint",
    "Mustard",
    "Rain Jacket",
    "Running Shoes",
    "Desk Lamp",
    "Frying Pan",
    "Wireless Mouse",
    "Memory Card",
    "Backpack",
    "Bath Towel",
    "Drill",
    "Monitor",
]
_STYLES = [
    "Classic",
    "Organic",
    "Lemon",
    "Vanilla",
    "Sport",
    "Mild",
    "Intense",
    "Compact",
    "Deluxe",
    "Mint",
    "Coconut",
    "Travel",
    "Spicy",
    "Soft",
]
_SIZES = ["100g", "200g", "750g", "2kg", "330ml", "750ml", "2L", "32GB", "64GB", "256GB", "12in", "16in", "4pk", "12pk"]
_OPTIONAL = ("zip", "phone", "website", "sku", "price", "volume", "pages", "doi")
_VARIANTS = {
    "colour": ["Black", "White", "Red", "Blue", "Olive", "Coral", "Slate", "Sand"],
    "size": ["S", "M", "L", "XL", "36", "37", "40", "42"],
}


class _Inventor:
    def __init__(self, seed: int) -> None:
        self.fake, self.random = Faker("en_US"), random.Random(seed)
        self.fake.seed_instance(seed)
        self.pick, self.sloppiness = self.random.choice, self.random.uniform(0.3, 1.2)
        self.brands = [self.fake.last_name() for _ in range(40)]
        self.towns = [(self.fake.city(), self.fake.numerify("%##")) for _ in range(30)]
        self.words = self.fake.words(700, unique=True)

    @cached_property
    def market(self) -> Market:
        return Market(self.fake, self.random)

    def sometimes(self, share: float) -> bool:
        return self.random.random() < share * self.sloppiness

    def misspelt(self, text: str, share: float = 0.25) -> str:
        if not (letters := [found.start() for found in re.finditer(r"(?<=[a-z]{2})[a-z](?=[a-z])", text)]):
            return text
        at = self.pick(letters)
        slip = self.pick([text[at + 1], text[at + 1] + text[at], self.pick("aeinrst") + text[at + 1]])
        return text[:at] + slip + text[at + 2 :] if self.sometimes(share) else text

    def shortened(self, text: str, share: float) -> str:
        *first, last = text.split()
        short = self.pick([last[:4], last[0] + re.sub("[aeiou]", "", last[1:])])
        return " ".join([*first, short]) if len(last) > 6 and last.isalpha() and self.sometimes(share) else text

    def thinned(self, row: Row) -> Row:
        """Originals have blanks as copies do, or a blank would be a sign of a match."""
        return row | {name: "" for name in _OPTIONAL if name in row and self.sometimes(0.15)}

    def site(self) -> Row:
        town, area = self.pick(self.towns)
        direction, way = self.pick(["", "", "North ", "West "]), self.pick(["Street", "Road", "Avenue"])
        street = f"{direction}{self.pick(self.brands)} {way}"
        address = (
            f"{self.random.randint(1, 2500)} {street}{self.pick(['', '', '', ' Suite ' + self.fake.numerify('%0#')])}"
        )
        address = self.fake.numerify("PO Box %###") if self.random.random() < 0.05 else address
        return {"address": address, "city": town, "zip": area + self.fake.numerify("0#")}

    def places(self) -> Iterator[Row]:
        yield (row := self.site())
        while True:
            changes = [
                (r"^\d+|\d+$", str(self.random.randint(1, 2500))),
                (r"\d(?= |$)", self.pick("123456789")),
                ("North|West", self.pick(["South", "East"])),
                (r"(?<= )\w+(?= (Street|Road|Avenue))", self.pick(self.brands)),
                (r"( Suite \d+)$", f" Suite {self.random.randint(1, 9)}{self.pick('ABC')}"),
            ]
            next_door = row | {"address": re.sub(*self.pick(changes), row["address"], count=1)}
            yield self.pick([next_door, next_door, self.site() | {"address": row["address"]}])

    def copy_of_place(self, row: Row) -> Row:
        address = self.misspelt(row["address"])
        if self.sometimes(0.15):
            address = re.sub(r" (Street|Road|Avenue)$", "", address)
        return row | {"address": address}

    def settlements(self) -> Iterator[Row]:
        """Namesakes, and near namesakes, that lie far apart."""
        name = self.fake.city()
        while True:
            north, east = self.random.uniform(30, 55), self.random.uniform(-10, 30)
            yield {"name": self.misspelt(name), "latitude": f"{north:.4f}", "longitude": f"{east:.4f}"}

    def copy_of_settlement(self, row: Row) -> Row:
        spread = self.pick([1e-4, 0.003, 0.02])
        moved = {name: f"{self.random.gauss(float(row[name]), spread):.4f}" for name in ("latitude", "longitude")}
        return moved | {"name": self.misspelt(row["name"])}

    def organisations(self) -> Iterator[Row]:
        def phone() -> str:
            return self.fake.numerify("%##-%##-####")

        prefix, own, trade = self.pick([*_PREFIXES, *[""] * 20]), self.fake.last_name(), self.pick(_TRADES)
        number = self.pick(["2", "IV", "12", *[""] * 20])
        row = self.site() | {"phone": phone(), "website": f"www.{own}{trade[:4]}.example".lower()}

        def named(*words: str) -> Row:
            return {"company": " ".join(filter(None, words))}

        yield row | named(prefix, own, trade, number)
        while True:
            elsewhere = self.site() | {"phone": phone()}
            stranger = elsewhere | {"website": f"www.{self.fake.domain_word()}.example"}
            options = [
                row | elsewhere | named(prefix, own, trade, number) | self.pick([{}, {"city": row["city"]}]),
                self.pick([row | {"phone": phone()}, row, stranger, stranger])
                | named(prefix, own, self.pick(_TRADES), number),
                stranger | named(prefix, self.fake.last_name(), trade) | {"city": row["city"]},
                row | {"phone": phone(), "website": ""} | named(self.fake.last_name(), self.pick(_TRADES)),
            ]
            options += (
                [stranger | named(self.pick(_PREFIXES), own, trade, number) | {"city": row["city"]}] * 2 * bool(prefix)
            )
            options += [row | named(prefix, own, trade, self.pick(["3", "V", "14"]))] * 6 * bool(number)
            yield self.pick(options)

    def copy_of_organisation(self, row: Row) -> Row:
        words = row["company"].split()
        name = self.shortened(self.misspelt(row["company"]), 0.2) + self.pick(["", " Inc", " LLC", " Ltd."])
        if self.sometimes(0.08) and words[-1].isalpha() and len(words[-1]) > 2:
            name = "".join(word[0] for word in words) if len(words) > 3 else " ".join(words[:-1])
        # A suburb may be given for its city.
        town = self.pick(self.towns)[0] if self.sometimes(0.04) else row["city"]
        return self.copy_of_place(row) | {"company": name, "city": town}

    def products(self) -> Iterator[Row]:
        def drawn() -> Row:
            model = self.fake.bothify("??-%##").upper() if coded else ""
            parts = {
                "brand": self.pick(self.brands),
                "style": self.pick(_STYLES),
                "model": model,
                "pack": self.pick(_SIZES),
            }
            return parts | {name: self.pick(values) for name, values in _VARIANTS.items()}

        coded, good, price = self.random.random() < 0.3, self.pick(_GOODS), self.random.uniform(3, 90)
        in_title = self.pick([["pack"], ["pack"], ["colour"], ["colour", "pack"]])
        parts, sku = drawn(), self.random.randint(100_000, 999_000)
        while True:
            title = [parts["brand"], parts["style"], good, parts["model"], *(parts[name] for name in in_title)]
            row = {
                "title": " ".join(filter(None, title)),
                "brand": parts["brand"],
                "sku": str(sku),
                "price": f"{price:.2f}",
            }
            yield row | {name: parts[name] for name in _VARIANTS}
            changed = self.pick(list(parts))
            value = drawn()[changed]
            if changed == "model" and self.random.random() < 0.6:
                value = parts["model"] + self.pick([" Pro", " Mini", " 2", *"XSK" * coded])
            parts, sku = parts | {changed: value}, sku + self.random.randint(1, 30)
            price *= 1 if changed in _VARIANTS else self.random.uniform(0.6, 1.6)

    def copy_of_product(self, row: Row) -> Row:
        title = self.misspelt(row["title"])
        title = title.partition(" ")[2] if self.sometimes(0.2) else title
        title += self.pick([" New", " - Free Delivery", " (Sale)"]) if self.sometimes(0.15) else ""
        price = f"{float(row['price']) * self.pick([1, self.random.uniform(0.85, 1.15)]):.2f}"
        return row | {"title": title, "price": price}

    def offers(self) -> Iterator[Row]:
        """Devices that little but a model code tells apart."""
        brand, good, series = self.pick(self.brands[:12]), self.pick(_GOODS[:3]), self.fake.lexify("?").upper()
        while True:
            yield {"title": f"{brand} {good} {series}{self.random.randint(10, 999)}"}

    def copy_of_offer(self, row: Row) -> Row:
        """As one of many sellers would word it."""
        brand, *good, code = row["title"].split()
        if self.sometimes(0.2):
            code = f"{code[0]}{self.pick('- ')}{code[1:]}"
        patter = self.random.choices(self.words, [1 / rank for rank in range(3, 703)], k=self.random.randint(0, 9))
        patter += self.random.sample([*_SIZES, *_VARIANTS["colour"]], self.random.randint(0, 2))
        return {"title": " ".join([brand, code, *good * self.sometimes(0.8), *dict.fromkeys(patter)])}

    def publications(self) -> Iterator[Row]:
        def phrase(count: int) -> str:
            return " ".join(self.random.sample(self.words, count))

        def authors() -> str:
            return "; ".join(
                f"{self.fake.last_name()}, {self.fake.first_name()[0]}." for _ in range(self.random.randint(1, 4))
            )

        def placed(year: int) -> Row:
            page, doi = self.random.randint(1, 1500), self.fake.numerify(f"10.4###/j.{year}.#####")
            return {"year": str(year), "volume": str(year - 1970), "pages": f"{page}-{page + 9}", "doi": doi}

        year, series = self.random.randint(1990, 2024), self.random.random() < 0.1
        title = (
            f"{phrase(2)} of {phrase(2)} in {phrase(2)}"
            if self.random.random() < 0.95
            else self.pick(["Preface", "Letters"])
        )
        row = {"authors": authors(), "journal": f"Journal of {self.pick(self.words[:15])}"} | placed(year)
        yield row | {"title": title + ", part 1" * series}
        while True:
            options = [
                row | placed(year) | {"title": self.pick(["Correction to: ", "Comment on ", "Reply: "]) + title},
                row | placed(year + self.random.randint(1, 6)) | {"title": title},
                row | placed(year) | {"title": f"{title.rpartition(' in ')[0]} in {phrase(2)}"},
                row | placed(year) | {"title": f"{phrase(1)} {title}", "authors": authors()},
                row | placed(year) | {"title": phrase(5), "doi": row["doi"]},
            ]
            yield row | placed(year) | {"title": f"{title}, part {self.pick('234')}"} if series else self.pick(options)

    def copy_of_publication(self, row: Row) -> Row:
        authors = row["authors"].partition(";")[0] + " et al" if self.sometimes(0.2) else row["authors"]
        journal = row["journal"].replace("Journal of", "J") if self.sometimes(0.4) else row["journal"]
        changed = {"title": self.misspelt(row["title"]), "authors": authors, "journal": journal}
        return row | changed

    def works(self) -> Iterator[Row]:
        """Films, games or albums, with their sequels and remakes."""
        title = self.pick(["", "The "]) + " ".join(self.random.sample(self.words, self.random.randint(1, 4))).title()
        year, genres = self.random.randint(1950, 2000), self.words[:12]
        yield (row := {"title": title, "year": str(year), "genre": self.pick(genres), "studio": self.pick(self.brands)})
        while True:
            sequel = title + self.pick([" 2", " II", " 3", f": {' '.join(self.random.sample(self.words, 2)).title()}"])
            remake = {"year": str(year + self.random.randint(6, 25)), "studio": self.pick(self.brands)}
            yield row | self.pick([remake, {"title": sequel, "year": str(year + self.random.randint(1, 4))}])

    def copy_of_work(self, row: Row) -> Row:
        title = self.misspelt(row["title"])
        title = title.removeprefix("The ") if self.sometimes(0.4) else title
        year = int(row["year"]) + self.pick([-1, 1]) * self.sometimes(0.15)
        return row | {"title": title, "year": str(year), "genre": self.pick([row["genre"]] * 30 + self.words[:12])}

    def people(self) -> Iterator[Row]:
        given, middle, family = self.fake.first_name(), self.pick([self.fake.first_name(), ""]), self.fake.last_name()
        suffix = self.pick([" Sr", *[""] * 15])
        yield {"name": " ".join(filter(None, (given, middle, family))) + suffix}
        while True:
            other = self.fake.first_name()
            options = [
                f"{other} {family}",
                given,
                f"{given} {self.fake.last_name()}",
                *[f"{given} {other} {family}"] * bool(middle),
            ]
            yield {"name": f"{given} {middle} {family} Jr" if suffix else self.pick(options)}

    def copy_of_person(self, row: Row) -> Row:
        words = row["name"].split()
        if len(words) == 3 and words[-1] not in ("Jr", "Sr") and self.sometimes(0.6):
            words[1] = self.pick(["", words[1][0]])
        name = self.misspelt(" ".join(filter(None, words)), 0.4)
        for spelling, other in (("i", "y"), ("c", "k"), ("ph", "f"), ("ll", "l"), ("sh", "sch"), ("u", "ou")):
            name = name.replace(spelling, other) if self.sometimes(0.15) else name
        return {"name": name}


type _Maker = tuple[Callable[[_Inventor], Iterator[Row]], Callable[[_Inventor, Row], Row], tuple[str, ...]]

MAKERS: dict[str, _Maker] = {
    "organisations": (
        _Inventor.organisations,
        _Inventor.copy_of_organisation,
        (
            "company address city zip phone website",
            "company city",
            "company",
            "company phone",
            "company website",
            "company address city",
        ),
    ),
    "places": (_Inventor.places, _Inventor.copy_of_place, ("address city zip", "address city", "address")),
    "settlements": (_Inventor.settlements, _Inventor.copy_of_settlement, ("name latitude longitude",)),
    "products": (
        _Inventor.products,
        _Inventor.copy_of_product,
        ("title brand price", "title brand colour size price sku", "title", "title colour size", "title sku price"),
    ),
    "publications": (
        _Inventor.publications,
        _Inventor.copy_of_publication,
        ("title authors journal year volume pages doi", "title authors year", "title authors journal year pages"),
    ),
    "offers": (_Inventor.offers, _Inventor.copy_of_offer, ("title",)),
    "listings": (
        lambda inventor: inventor.market.line(),
        lambda inventor, product: inventor.market.listing(product),
        ("product", "product price", "product brand price", "product brand mpn price") * 2,
    ),
    "works": (_Inventor.works, _Inventor.copy_of_work, ("title year", "title year genre studio")),
    "people": (_Inventor.people, _Inventor.copy_of_person, ("name",)),
}
"""For each kind: what makes a thing and then its near misses, what copies one, and the columns that tables have."""


def invent(kind: str, columns: str, *, things: int = 1000, seed: int = 0) -> pd.DataFrame:
    """A table with `id`, the `columns`, and the true `entity`. Things that these columns cannot tell apart are one."""
    inventor, (make, copy, _), names = _Inventor(seed), MAKERS[kind], columns.split()
    copied, similar = inventor.random.uniform(0.1, 0.4), inventor.random.uniform(0.2, 0.5)
    if kind == "offers":
        things, copied, similar = things // 6, 0.95, 0.8
    elif kind == "listings":
        things, copied, similar = things // 4, inventor.random.uniform(0.6, 0.85), 0.85
    incidental = ("price", "mpn", "sku", "phone", "website", "zip")
    telling = [name for name in names if name not in incidental]
    originals: dict[tuple[str, ...], Row] = {}
    while len(originals) < things:
        for row in make(inventor):
            originals.setdefault(tuple(row[name] for name in telling), row)
            if inventor.random.random() > similar:
                break
    rows = []
    for entity, row in enumerate(originals.values()):
        rows.append(inventor.thinned(row) | {"entity": str(entity)})
        while inventor.random.random() < copied:
            rows.append(inventor.thinned(copy(inventor, row)) | {"entity": str(entity)})
    table = pd.DataFrame(rows)[[*names, "entity"]]
    return table.assign(id=[f"r{number}" for number in range(len(table))])
