"""Run the whole pipeline on a few records, and read what it published."""

import csv
import json
import tomllib
from collections import defaultdict
from functools import partial
from pathlib import Path

import pyarrow as pa

from dedup_core.config.settings import parse_config
from dedup_core.inputs.sources import find_sources
from dedup_core.publish import tables
from dedup_core.stages.run import run as run_stages
from dedup_core.stages.stage import Step
from dedup_core.store.start import start

EXAMPLES = Path(__file__).parents[2] / "examples"
CUT_UP = {"part_rows": 70, "buckets": 3, "shards": 4}


def example(name):
    """An example's records and config."""
    [data] = [*EXAMPLES.glob(f"{name}/*.csv"), *EXAMPLES.glob(f"{name}/*.jsonl")]
    lines = data.read_text().splitlines()
    records = csv.DictReader(lines) if data.suffix == ".csv" else map(json.loads, lines)
    return list(records), tomllib.loads((EXAMPLES / name / "dedup.toml").read_text())


def resolve_inputs(folder, inputs, config, **options):
    store = str(folder / "store")
    return run_stages(
        partial(start, store, find_sources(inputs, store=store), parse_config({"id": "id"} | config), **options), Step()
    ).version


def as_file(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return str(path)


def resolve(folder, records, config, **options):
    return resolve_inputs(folder, [as_file(folder / "records.jsonl", records)], config, **options)


def table(version, name="entities"):
    return pa.concat_tables(tables.parts(version.artifact("tabulate"), name)).to_pylist()


def sets_of(labels):
    """The ids that share each label."""
    sets = defaultdict(set)
    for record_id, label in labels.items():
        sets[label].add(record_id)
    return set(map(frozenset, sets.values()))


def entities(version):
    return sets_of({row["id"]: row["entity_id"] for row in table(version)})


def spelled(version):
    """Entities of one-digit ids, as "12 3"."""
    return " ".join(sorted("".join(sorted(map(str, entity))) for entity in entities(version)))


def labels_file(folder, *decisions):
    path = folder / "labels.csv"
    path.write_text("\n".join(["left_id,right_id,match", *decisions]))
    return str(path)
