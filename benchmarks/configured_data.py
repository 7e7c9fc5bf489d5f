"""Generate albums, billing records and contacts, with duplicates. Run as a module, it writes the examples."""

import random
from pathlib import Path

import pandas as pd

from benchmarks import customers

GENRES = ("rock", "pop", "jazz", "folk", "blues", "soul", "classical", "country", "reggae", "electronic", "hip hop")
SYLLABLES = [start + vowel + end for start in "bdfghklmnprstvw" for vowel in "aeiou" for end in ("", "n", "r", "l")]


def albums(rows: int, seed: int = 1) -> pd.DataFrame:
    """`length` is in seconds. A fifth of the rows are another's album entered again, with slips."""
    draw = random.Random(seed)
    vocabulary = ["".join(draw.choices(SYLLABLES, k=draw.randint(1, 3))).title() for _ in range(5000)]

    def phrase(most: int) -> str:
        return " ".join(draw.choices(vocabulary, k=draw.randint(1, most)))

    artists = [draw.choice(["", "", "The "]) + phrase(2) for _ in range(rows // 4 + 1)]
    made: list[list[str]] = []
    while len(made) < rows:
        if made and draw.random() < 0.2:
            artist, title, genre, tracks, length = draw.choice(made)
            at = draw.randrange(len(title) + 1)
            title = draw.choice(
                [title, title.upper(), f"{title}!", f"{title} (Remastered)", title[:at] + title[at + 1 :]]
            )
            length = str(int(length) + draw.choice([0, 0, 0, 1, -1, 2, -3])) if length else ""
        else:
            count = max(1, round(draw.gauss(12, 4)))
            artist, title, genre, tracks = draw.choice(artists), phrase(4), draw.choice(GENRES), str(count)
            length = str(round(count * draw.gauss(230, 40)))
        made.append([artist, title, *("" if draw.random() < 0.005 else value for value in (genre, tracks, length))])
    draw.shuffle(made)
    frame = pd.DataFrame(made, columns=["artist", "title", "genre", "tracks", "length"])
    return frame.assign(id=[str(number) for number in range(1, rows + 1)])[["id", *frame.columns]]


def billing(rows: int, seed: int = 1) -> pd.DataFrame:
    people = customers.generate(rows, seed)
    names = (people["first_name"] + " " + people["last_name"]).str.strip()
    columns = {"name": names, "address": people["street"], "city": people["city"], "postcode": people["postcode"]}
    return pd.DataFrame({"id": range(1, rows + 1), **columns})


def contacts(rows: int, seed: int = 1) -> pd.DataFrame:
    draw, people = random.Random(seed), customers.generate(rows, seed)

    def some(*values: object) -> list[object]:
        return [value for value in values if value and draw.random() < 0.7]

    cards = [
        {
            "id": number,
            "name": f"{person.first_name} {person.last_name}".strip(),
            "phones": some(person.phone, f"555-{person.entity}"),
            "emails": some(person.email),
            "links": some(f"https://example.org/~{person.entity}"),
        }
        for number, person in enumerate(people.assign(entity=people["entity"].factorize()[0] + 1000).itertuples(), 1)
    ]
    return pd.DataFrame(cards)


if __name__ == "__main__":
    examples = Path(__file__).parents[1] / "examples"
    albums(300).to_csv(examples / "albums/albums.csv", index=False)
    billing(200).to_csv(examples / "billing/billing.csv", index=False)
    lines = contacts(150).to_json(orient="records", lines=True)
    (examples / "contacts/contacts.jsonl").write_text(lines.replace("\\/", "/"))
