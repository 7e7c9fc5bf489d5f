"""Generate one column of names with known truth: product titles as shops list them, and songs as players tag them.

The words are English ones from Faker's lists, and census surnames. A few are common and most are rare (Zipf's law).
"""

import random
import string
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, islice
from pathlib import Path

import names
import pandas as pd
from faker.providers.color.en_US import Provider as Colours
from faker.providers.lorem.en_US import Provider as English

_GOODS = (
    "laptop monitor camera headphones speaker printer router keyboard mouse tablet scanner microphone kettle blender "
    "toaster heater drill lamp chair backpack watch jacket tent charger projector"
)
_SIZES = [f"{size}{unit}" for unit in ("GB", "W", "mm", "ml") for size in (8, 16, 32, 64, 128, 250, 500)]
_SALES_TALK = ["New", "Free Shipping", "Genuine", "Sale", "with Warranty", "Retail Box"]
_SMALL_WORDS = ["the", "you", "love", "of", "me", "in", "my", "a", "to", "night", "on", "and", "it", "heart", "time"]
_COPIES = {1: 0.6, 2: 0.22, 3: 0.1, 4: 0.05, 6: 0.03}

type Draw = Callable[[], str]


def products(draw: random.Random) -> Iterator[list[str]]:
    """The listings of each product. Those of one range differ only in their model number, size and colour."""
    brand, word = _zipf(draw, _surnames()[500:1500]), _zipf(draw, _words(draw))
    goods, colour = _zipf(draw, _GOODS.split()), _zipf(draw, list(Colours.safe_colors))
    while True:
        maker, line, kind = brand(), word().title(), goods().title()
        letters, features = "".join(draw.choices(string.ascii_uppercase, k=2)), [word().title() for _ in range(4)]
        for number in draw.sample(range(100, 10_000), draw.choice([1, 1, 2, 3, 5])):
            details = [*features[: draw.randint(1, 4)], draw.choice(_SIZES), colour().title()]
            listings = []
            for _ in range(_copies(draw)):
                code = f"{letters}{draw.choice(['', '', '-'])}{number}"
                head = [maker, line, code, kind] if draw.random() < 0.7 else [maker, line, kind, code]
                tail = [detail for detail in details if draw.random() < 0.85]
                listings.append(" ".join(head + tail + draw.sample(_SALES_TALK, draw.random() < 0.25)))
            yield listings


def songs(draw: random.Random) -> Iterator[list[str]]:
    """The tags of each song. A few artists have hundreds of songs, and many titles are used by several artists."""
    word, surnames = _zipf(draw, _SMALL_WORDS + _words(draw)), _surnames()
    solo = [f"{draw.choice(surnames[:800])} {surname}" for surname in draw.sample(surnames, 9000)]
    bands = [f"The {word().title()} {surname}s" for surname in draw.sample(surnames, 3000)]
    artist, seen = _zipf(draw, draw.sample(solo + bands, 12_000)), set()
    while True:
        by, title = artist(), " ".join(word() for _ in range(draw.choice([1, 2, 2, 3, 3, 4, 5]))).title()
        if (by, title) not in seen:
            seen.add((by, title))
            forms = [f"{by} - {title}", f"{title} - {by}", f"{by.removeprefix('The ')}: {title}"]
            forms += [f"{by} - {title} (Album Version)", f"{draw.randint(1, 14):02} {by} - {title}"]
            yield draw.choices(forms, [12, 3, 2, 1, 1], k=_copies(draw))


KINDS = {"products": products, "songs": songs}


def generate(kind: str, rows: int, seed: int = 1) -> pd.DataFrame:
    """Exactly `rows` records in random order: `id`, `name` and the true `entity`."""
    draw = random.Random(seed)
    listed = ((_mistyped(draw, name), entity) for entity, own in enumerate(KINDS[kind](draw)) for name in own)
    records = draw.sample(list(islice(listed, rows)), rows)
    return pd.DataFrame(records, columns=["name", "entity"]).rename_axis("id").reset_index()


def write(kind: str, rows: int, folder: Path) -> None:
    """Write `records.csv`, and `truth.csv` as `dedup evaluate` reads it."""
    table = generate(kind, rows)
    table[["id", "name"]].to_csv(folder / "records.csv", index=False)
    table.assign(source="records")[["source", "id", "entity"]].to_csv(folder / "truth.csv", index=False)


def _zipf(draw: random.Random, values: Sequence[str]) -> Draw:
    weights = list(accumulate(1 / (rank + 3) for rank in range(len(values))))
    return lambda: draw.choices(values, cum_weights=weights)[0]


def _words(draw: random.Random) -> list[str]:
    """Everyday words first, then rarer ones."""
    common = sorted(set(English.word_list))
    rare = sorted({word for words in English.parts_of_speech.values() for word in words} - set(common))
    return draw.sample(common, len(common)) + draw.sample(rare, len(rare))


def _surnames() -> list[str]:
    return [line.split()[0].title() for line in Path(names.FILES["last"]).read_text().splitlines()[:20_000]]


def _copies(draw: random.Random) -> int:
    return draw.choices(list(_COPIES), list(_COPIES.values()))[0]


def _mistyped(draw: random.Random, name: str) -> str:
    if draw.random() < 0.15 and name[(at := draw.randrange(len(name) - 1)) : at + 2].isalpha():
        name = name[:at] + draw.choice([name[at + 1], name[at + 1] + name[at]]) + name[at + 2 :]
    return draw.choices([name, name.lower(), name.upper()], [8, 1, 1])[0]
