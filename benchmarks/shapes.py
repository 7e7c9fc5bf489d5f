"""A labelled set as another user would have it. The truth stays, so the accuracy should too."""

import re
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
from faker import Faker

from benchmarks.sets import LabelledSet

_GIVEN, _FAMILY = re.compile("(?i)(first|given)_?name"), re.compile("(?i)(last|sur)_?name")
_BIRTH = "(?i)dob|birth_?da|of_birth"
_ROWS_PER_BATCH = 50


def ledger(table: pd.DataFrame) -> pd.DataFrame:
    """Each row is a payment, booked with others in a lot."""
    fake, random = _seeded(table)
    days = [fake.date_between(date(2020, 1, 1), date(2026, 1, 1)) for _ in range(2 + len(table) // _ROWS_PER_BATCH)]
    lots = pd.DataFrame(
        {"Lot": str(7000 + number), "Teller": fake.name(), "Opened": str(day), "Closed": str(day + timedelta(6))}
        for number, day in enumerate(days)
    )
    booked = lots.sample(len(table), replace=True, random_state=random).set_axis(table.index)
    return pd.concat([booked, table], axis=1).assign(
        Sum=[f"{cents / 100:.2f}" for cents in random.integers(500, 90_000, len(table))]
    )


def contact(table: pd.DataFrame) -> pd.DataFrame:
    """Each row names one of many people who looked after it."""
    fake, random = _seeded(table)
    people = np.array([(fake.first_name(), fake.last_name()) for _ in range(len(table) // 3 + 1)])
    given, family = random.choice(people, len(table)).T
    return table.assign(liaison_given_name=given, liaison_surname=family)


def prefixed(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=lambda name: name if name == "id" else f"stg_src_{name}")


def anonymous(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns={name: f"col{number}" for number, name in enumerate(table.columns.drop("id"), 1)})


def surname_first(table: pd.DataFrame) -> pd.DataFrame:
    given, family = (next(filter(pattern.search, table.columns), None) for pattern in (_GIVEN, _FAMILY))
    if not (given and family):
        return table
    return table.drop(columns=[given, family]).assign(name=(table[family] + " " + table[given]).str.upper())


def no_birth_date(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, ~table.columns.str.contains(_BIRTH)]


_OF_TABLES = {shape.__name__: shape for shape in (ledger, contact, prefixed, anonymous, surname_first, no_birth_date)}
_THINNINGS = {"distinct": 0, "sparse": 0.05}
SHAPES = ("plain", *_THINNINGS, *_OF_TABLES)


def reshaped(labelled: LabelledSet, shape: str) -> LabelledSet | None:
    """None if the set lacks the columns that this shape changes."""
    if shape not in _OF_TABLES:
        return labelled.thinned(_THINNINGS[shape]) if shape in _THINNINGS else labelled
    tables = {name: _OF_TABLES[shape](table) for name, table in labelled.tables.items()}
    changed = any(list(tables[name]) != list(table) for name, table in labelled.tables.items())
    return replace(labelled, tables=tables) if changed else None


def _seeded(table: pd.DataFrame) -> tuple[Faker, np.random.Generator]:
    fake = Faker("en_US")
    fake.seed_instance(len(table))
    return fake, np.random.default_rng(len(table))
