"""A stored model is kept while it suits the data, and no longer."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.customers import generate
from dedup_core.store.decide import decide
from dedup_core.store.decision_log import Record
from dedup_core.store.versions import read_version
from tests.cli.command import run_directly

PEOPLE = generate(700, seed=3)
ALONE = PEOPLE.drop_duplicates("entity")


def model_after(frame):
    frame.drop(columns="entity").to_csv("crm.csv", index=False)
    run_directly("crm.csv", "--out", "store")
    return read_version("store").artifact("learn").name


def with_every(step, **values):
    frame = PEOPLE.copy()
    frame.loc[::step, list(values)] = list(values.values())
    return frame


def with_near_copies():
    copies = ALONE[:40].assign(id="copy" + ALONE["id"], street=ALONE["street"] + "x")
    return pd.concat([ALONE, copies])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        pytest.param(PEOPLE, with_every(10, phone="415-555-0142", email="desk@example.com"), id="a front desk"),
        pytest.param(PEOPLE, with_every(100, phone="999-999-9999"), id="a new placeholder"),
        pytest.param(ALONE, with_near_copies(), id="the first duplicates"),
        pytest.param(PEOPLE[:290], PEOPLE[:400], id="growth"),
    ],
)
def test_a_model_that_no_longer_suits_the_data_is_learned_again(first, second):
    assert model_after(first) != model_after(second)


def test_neither_an_ordinary_night_nor_decisions_on_most_records_learn_again():
    model = model_after(PEOPLE[:670])
    pairs = np.array(PEOPLE["id"][:600]).reshape(-1, 2).tolist()
    decide("store", [(Record("records", left), Record("records", right), "different") for left, right in pairs])
    assert model_after(PEOPLE[:670]) == model
    assert model_after(PEOPLE[10:].sample(frac=1, random_state=1)) == model
