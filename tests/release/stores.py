"""The stores that the first release wrote, unpacked."""

import csv
import json
import tarfile
from collections import defaultdict
from pathlib import Path

NAMES = ["people", "linked", "products", "weighted", "distances"]


def unpack(name, folder):
    """Returns the arguments of the store's nightly run, and each record as SOURCE:ID by its number in `make.py`."""
    with tarfile.open(Path(__file__).with_name(f"{name}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    run = json.loads((folder / "expected/run.json").read_text())
    return run["arguments"], {int(number): record for number, record in run["records"].items()}


def rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def entity_ids(folder):
    """The entity id of each record, from the entities table in a folder."""
    return {f"{row['source']}:{row['record_id']}": row["entity_id"] for row in rows(f"{folder}/entities.csv")}


def entities(folder):
    """The id of each set of records."""
    members = defaultdict(set)
    for record, entity in entity_ids(folder).items():
        members[entity].add(record)
    return {frozenset(records): entity for entity, records in members.items()}
