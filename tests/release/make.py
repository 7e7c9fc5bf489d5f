"""How the stores in this folder were made. They stand for users' stores, so never make them again with later code.

    python tests/release/make.py DEDUP    # The `dedup` command of release 0.1.0, commit 505fd3f.

Each archive holds a `store` of three versions, the last inputs, and under `expected` what that release printed and
published. All records are invented.
"""

import csv
import json
import os
import random
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from faker import Faker

HERE = Path(__file__).resolve().parent
WEIGHTED = """\
[weighted]
out_of = 1
merge_above = 0.8
suggest_above = 0.5
columns = { name = { weight = 0.5, scorer = "ratio" }, email = { weight = 0.5 } }

[output.golden]
name = "longest"
"""
DISTANCES = """\
[distances]
radius = 2
components = [{ columns = ["name", "email"], distance = "levenshtein", weight = 1 }]
"""


def person(fake):
    name = f"{fake.first_name()} {fake.last_name()}"
    email = f"{name.lower().replace(' ', '.')}@example.org"
    return {"name": name, "email": email, "phone": fake.numerify("212-555-01##"), "street": fake.street_address()}


def product(fake):
    brand, thing = fake.last_name(), fake.random_element(["kettle", "drill", "lamp", "router", "scale", "toaster"])
    title = f"{brand} {fake.bothify('??-####').upper()} {fake.color_name()} {thing}"
    return {"title": title, "brand": brand, "price": fake.numerify("%#.99")}


def invented(kind):
    """Records 1 to 120 are distinct. 201 to 240 repeat 1 to 40, with a letter lost from the first column."""
    Faker.seed(1)
    fake, chance = Faker("en_US"), random.Random(1)
    records = {number: kind(fake) for number in range(1, 121)}
    for number in range(1, 41):
        column, text = next(iter(records[number].items()))
        at = chance.randrange(len(text) - 3, len(text))
        records[200 + number] = records[number] | {column: text[:at] + text[at + 1 :]}
    return records


def write(path, rows):
    with Path(path).open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def dedup(*arguments):
    environment = os.environ | {"LOGNAME": "steward"}
    return subprocess.run([sys.argv[1], *arguments], env=environment, check=True, stdout=subprocess.PIPE).stdout


def make(name, kind, *, config="", link=False, ids=True):
    folder, records = Path(tempfile.mkdtemp()).resolve(), invented(kind)
    (folder / "expected").mkdir()
    os.chdir(folder)
    Path("dedup.toml").write_text(config)
    inputs = {"crm.csv": range(200), "shop.csv": range(200, 300)} if link else {"records.csv": range(300)}
    options = [*inputs, "--config", "dedup.toml", *(["--link"] if link else [])]
    known = {}

    def night(version, absent, *more):
        numbers = [number for number in records if number not in absent]
        for file, own in inputs.items():
            write(file, [({"id": n} if ids else {}) | records[n] for n in numbers if n in own])
        dedup("run", *options, "--out", "store", "--direct", *more)
        shutil.copytree("store", f"expected/{version}", ignore=lambda _, names: [n for n in names if ".csv" not in n])
        with Path("store/entities.csv").open() as file:
            known.update(zip(numbers, [(row["source"], row["record_id"]) for row in csv.DictReader(file)], strict=True))

    def record(number):
        return ":".join(known[number])

    night(1, absent=range(116, 121))
    dedup("decide", "store", record(50), record(51), "--same")  # This retires an id.
    dedup("decide", "store", record(1), record(201), "--different")
    columns = ("left_source", "left_id", "right_source", "right_id", "match")
    labels = [(*known[2], *known[202], "yes"), (*known[3], *known[204], "no")]
    write("labels.csv", [dict(zip(columns, label, strict=True)) for label in labels])
    night(2, range(116, 121), "--labels", "labels.csv")
    night(3, absent=[60])
    dedup("pairs", "store", "--out", "expected/pairs.csv")
    Path("expected/history.json").write_bytes(dedup("history", "store", "--json"))
    Path("expected/run.json").write_text(json.dumps({"arguments": options, "records": {n: record(n) for n in known}}))
    write("queries.csv", [{"id": number} | records[number] for number in (5, 70, 118)])
    for manifest in folder.glob("store/versions/*.json"):  # They name their inputs by absolute path.
        manifest.write_text(manifest.read_text().replace(str(folder), "/data"))
    with tarfile.open(HERE / f"{name}.tar.xz", "w:xz") as archive:
        archive.add(folder, ".", filter=anonymous)
    shutil.rmtree(folder)


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


if __name__ == "__main__":
    make("people", person)
    make("linked", person, link=True)
    make("products", product, ids=False)
    make("weighted", person, config=WEIGHTED)
    make("distances", person, config=DISTANCES)
