"""Small tables written inline, and the entities that they resolve to."""

import io
import random

import pandas as pd
from faker import Faker

from tests.cli.command import BASE

AS_BASE = [[1, 2], [3], [4]]


def table(text):
    """A frame of text from CSV, whose lines may be separated by " / "."""
    return pd.read_csv(io.StringIO(text.replace(" / ", "\n")), dtype=str, keep_default_na=False)


def base(*more_rows, **more_columns):
    """Four records, of which the first two are one person."""
    return table(BASE + "\n".join(more_rows)).assign(**more_columns)


def groups(result):
    """The entities, each as its row numbers from 1."""
    entities = result.entities.reset_index(drop=True)
    return sorted([row + 1 for row in rows] for rows in entities.groupby("entity_id").groups.values())


def merged(result):
    return [group for group in groups(result) if len(group) > 1]


def unused(result):
    return {own["column"]: own["reason"] for own in result.summary["unused_columns"]}


def levels(result, left, right):
    """How two records agree on each field, in words."""
    return {field.name: field.level for field in result.explain(left, right).fields}


def drawn(make, count, seed=0):
    """So many distinct values of Faker's."""
    fake = Faker("en_US")
    fake.seed_instance(seed)
    return list(dict.fromkeys(make(fake) for _ in range(4 * count)))[:count]


def picked(values, count, seed=0):
    return random.Random(seed).choices(list(values), k=count)
