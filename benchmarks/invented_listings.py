"""Invent a market's listings: product lines whose members differ in a word or two, each worded by many sellers."""

import random
from collections.abc import Iterator

from faker import Faker

type Row = dict[str, str]

_CAPACITIES = (
    ["32GB", "64GB", "128GB", "256GB", "1TB"],
    ["30ml", "50ml", "100ml", "250ml", "1L"],
    ["400g", "2kg", "4kg", "12kg"],
    ["14in", "20in", "26in", "40in"],
    ["7", "8", "9", "10", "11"],
)
_COLOURS = ["Black", "White", "Red", "Blue", "Silver", "Green"]
_TIERS = ["", "", "Pro", "Plus", "Mini"]
_SPECS = ["USB3", "IP67", "4K", "HD720", "60Hz", "230V", "2 Year", "Class 1"]


class Market:
    """One table's words, and its sellers' habits."""

    def __init__(self, fake: Faker, chance: random.Random) -> None:
        self.fake, self.random, self.pick = fake, chance, chance.choice
        words = fake.words(260, unique=True)
        self.lines, self.features, self.patter = words[:120], words[120:150], words[150:210]
        self.nouns = [words[210:213], words[213:216], words[216:218]]
        self.brands = [fake.last_name() for _ in range(chance.randint(5, 14))]
        self.options = chance.sample([self.pick(_CAPACITIES), _COLOURS, words[220:225]], chance.randint(1, 2))
        self.coded, self.wordy = self.pick([0.1, 0.4, 0.6, 0.9]), chance.uniform(0.2, 0.6)

    def line(self) -> Iterator[Row]:
        """A product, and then others of its line."""
        brand, noun, stem = self.pick(self.brands), self.pick(self.nouns), self.fake.bothify("??%#").upper()
        series = self.pick(["", "%", "%#0", "X%#", "S%00"])
        features = " ".join(self.random.sample(self.features, 3)), *self.random.sample(_SPECS, 2)
        choices = [self.lines, [self.fake.numerify(series) for _ in range(4)], _TIERS, *self.options]
        parts, price = list(map(self.pick, choices)), self.random.uniform(20, 600)
        while True:
            code = f"{stem}{self.random.randint(10, 99)}{self.pick(['', '-'])}{self.fake.lexify('?').upper()}"
            name, options = " ".join(filter(None, parts[:3])), ",".join(parts[3:])
            yield {
                "product": f"{brand} {name} {noun[0]} {options.replace(',', ' ')}",
                "brand": brand,
                "mpn": "",
                "price": f"{price:.2f}",
                "parts": "|".join([name, options, code, ",".join(noun), ",".join(features)]),
            }
            changed = self.pick([*range(len(parts)), *range(3, len(parts))])
            parts[changed], price = self.pick(choices[changed]), price * self.random.uniform(0.85, 1.2)

    def listing(self, product: Row) -> Row:
        """As one seller words it. Beside the maker's code, the rest may go unsaid."""
        name, options, code, nouns, features = product["parts"].split("|")
        coded = self.random.random() < self.coded
        written = self.pick([code, code, code.replace("-", ""), code.replace("-", " ")])
        said = [option for option in options.split(",") if self._often(0.8 if coded else 0.97)]
        said += [feature for feature in features.replace(" ", ",", 2).split(",") if self._often(self.wordy / 2)]
        said += [self.pick(nouns.split(","))] * self._often(0.8) + [written] * coded
        self.random.shuffle(said)
        head = [product["brand"]] * self._often(0.85) + [name] * self._often(0.85 if coded else 1)
        words = head + said if self._often(0.85) else said[:1] + head + said[1:]
        while self._often(self.wordy):
            words.append(self.pick(self.patter[: self.random.randint(1, 60)]))
        return {
            "product": " ".join(words),
            "brand": product["brand"] * self._often(0.7),
            "mpn": code * self._often(0.3),
            "price": f"{float(product['price']) * self.random.uniform(0.8, 1.2):.2f}" * self._often(0.8),
        }

    def _often(self, share: float) -> bool:
        return self.random.random() < share
