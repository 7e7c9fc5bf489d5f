"""Whatever a small table holds, a run finishes, loses nothing, and keeps identical records together."""

import pandas as pd
import pyarrow as pa
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from dedup_core import dedupe, link
from dedup_core.base.roles import Role
from dedup_core.records.clean.values import clean_values

HEADERS = (
    "name|full_name|first|last|email|phone|born|year|month|day|price|lat|lon|company|title|notes|zip|address|sex|"
    "authors|sku|whole record|numbers in text|name (given)|a\nb|x) & value(y|score|rule|field0|hash|row|姓名|="
)
VALUES = (
    "| |N/A|0|-1|1e99|1,2.3|nan|inf|12|1984|1984-03-09|31/31/31|99999999|Orla Venn|Venn, Orla|,|Dr|林美月|عبد الله|"
    "a@example.org|@|555-0141|Oxbow Ltd|Ltd|51.5012|a;b|&amp;|\x1f|\x00|²|፩፩|\u0301"
)
headers = st.sampled_from(HEADERS.split("|")) | st.text(min_size=1, max_size=6).map(lambda text: f"c{text}c")
cells = st.sampled_from(VALUES.split("|")) | st.text(max_size=12)


def seeded(examples):
    return settings(
        max_examples=examples, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
    )


@st.composite
def tables(draw):
    """Each column draws on a few values, so that rows resemble each other."""
    size = draw(st.integers(0, 8))
    columns = {"id": [f"r{row}" for row in range(size)]}
    for header in draw(st.lists(headers, max_size=6, unique_by=str.casefold)):
        values = st.sampled_from(draw(st.lists(cells, min_size=1, max_size=5)))
        columns[header] = draw(st.lists(values, min_size=size, max_size=size))
    return pd.DataFrame(columns, dtype=str)


def assert_unchanged(entities, frame):
    assert entities[list(frame)].to_numpy().tolist() == frame.to_numpy().tolist()


@seeded(25)
@given(tables())
@example(pd.DataFrame({"id": ["a", "b"]}))
@example(pd.DataFrame({"id": ["a", "b"], "whole record": ["x y", "x z"], "numbers in text": ["a 1", "a 2"]}))
@example(pd.DataFrame({"id": ["a", "b"], "name": ["Orla Venn", "Ivo Roe"], "name (given)": ["x", "y"]}))
def test_every_row_comes_out_once_and_unchanged(frame):
    result = dedupe(frame, id="id")
    assert_unchanged(result.entities, frame)
    assert result.golden["record_count"].sum() == len(frame)
    assert sum(map(len, result.pairs(all=True))) <= len(frame) * (len(frame) - 1) / 2
    if len(frame) > 1:
        first, second = result.entities["entity_id"][:2]
        assert result.explain(*frame["id"][:2]).same_entity == (first == second)


@seeded(10)
@given(tables(), tables())
def test_any_two_tables_can_be_linked(left, right):
    entities = link(left, right, id="id").entities
    assert entities["record_id"].tolist() == [*left["id"], *right["id"]]
    assert_unchanged(entities[: len(left)], left)


@seeded(15)
@given(tables().filter(len), st.integers(1, 3))
def test_identical_rows_with_real_evidence_are_one_entity(frame, copies):
    evidence = {"customer": "Orla Venn", "e-mail": "orla.venn@example.org", "mobile": "020 7946 0018"}
    twin = frame[:1].assign(**evidence)
    frame = pd.concat([twin.assign(id=f"t{copy}") for copy in range(copies + 1)] + [frame]).fillna("")
    assert dedupe(frame, id="id").entities["entity_id"][: copies + 1].nunique() == 1


@seeded(100)
@given(st.lists(cells | st.text("0123456789-/.,:e' "), max_size=8))
def test_any_text_can_be_cleaned_in_any_role_whatever_its_neighbours(values):
    for role in Role:
        together = clean_values(pa.array(values, pa.string()), role).to_pylist()
        assert together[-1:] == clean_values(pa.array(values[-1:], pa.string()), role).to_pylist()
