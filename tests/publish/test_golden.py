"""Golden rules against a plain version of each, which looks at one entity at a time."""

import datetime as dt
import random
from collections import Counter
from decimal import Decimal

import pytest

from dedup_core.base.errors import InputError
from dedup_core.base.roles import Role
from dedup_core.records.profile.schema import Field, Origin, Schema, Unused
from tests.publish.published import Published

NAMES = ["Ines", "INES", "ines", " Ines", "I", "Inés", "INÉS", "Ines Marlow", "Ines  Marlow", "Ivo", "N/A", "", ""]
AMOUNTS = ["9", "10", "-2.5", "0", "0.1", "0.2", "1e3", "N/A", ""]
DATES = ["2020-01-02", "2021-11-30", "2021-11-30T08:00", "1999-12-31", ""]
RULES = {
    "most_frequent": ("name", {}),
    "fullest_record": ("name", {}),
    "longest": ("name", {}),
    "shortest": ("name", {}),
    "first": ("name", {}),
    "last": ("name", {}),
    "most_recent": ("name", {"by": "seen"}),
    "source_priority": ("name", {"sources": ["web", "crm"]}),
    "least": ("name", {"by": "amount"}),
    "greatest": ("name", {"by": "amount"}),
    "count": ("name", {}),
    "all": ("name", {}),
    "distinct": ("name", {}),
    "min": ("amount", {}),
    "max": ("amount", {}),
    "sum": ("amount", {}),
    "mean": ("amount", {}),
}


def is_real(value):
    return value not in ("", "N/A")


def folded(value):
    return "".join(value.lower().split())


def plain_vote(values):
    votes = Counter(map(folded, values))
    tied = [value for value in votes if votes[value] == max(votes.values())]

    def spells_out_the_first(value):
        letters = iter(value)
        return all(letter in letters for letter in tied[0])

    winner = max(filter(spells_out_the_first, tied), key=lambda value: len(value.encode()))
    spellings = [value for value in values if folded(value) == winner]
    return max(spellings, key=lambda s: (values.count(s), s == " ".join(s.split()), not s.isupper(), not s.islower()))


def plain_rule(rule, column, records):
    records = sorted(records, key=lambda record: (["crm", "shop", "web"].index(record["source"]), record["id"]))
    real = [record[column] for record in records if is_real(record[column])]
    match rule:
        case "count":
            return len(real)
        case "all":
            return real
        case "distinct":
            return [value for at, value in enumerate(real) if folded(value) not in map(folded, real[:at])]
        case "sum" | "mean":
            total = sum(map(Decimal, real))
            return pytest.approx(float(total if rule == "sum" else total / len(real))) if real else None
    records.sort(key=lambda record: [record[name] for name in ("name", "amount", "seen")].count(""))
    records = [r for r in records if is_real(r[column])] or [r for r in records if r[column]] or records
    if rule == "most_frequent":
        return plain_vote([record[column] for record in records])

    def amount(record, sign):
        return sign * float(record["amount"]) if is_real(record["amount"]) else float("-inf")

    merit = {
        "fullest_record": lambda record: 0,
        "longest": lambda record: len(record[column].strip()),
        "shortest": lambda record: -len(record[column].strip()),
        "first": lambda record: -record["row"],
        "last": lambda record: record["row"],
        "most_recent": lambda record: dt.datetime.fromisoformat(record["seen"] or "0001-01-01"),
        "source_priority": lambda record: ["shop", "crm", "web"].index(record["source"]),
    }
    sign = -1 if rule in ("min", "least") else 1
    return max(records, key=merit.get(rule, lambda record: amount(record, sign)))[column]


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_agrees_with_its_plain_version_and_its_trace(tmp_path, rule):
    draw, (column, options) = random.Random(rule), RULES[rule]
    records = [
        {"source": source, "id": number, "entity": f"e{int(draw.expovariate(1 / 90))}"}
        | {"name": draw.choice(NAMES), "amount": draw.choice(AMOUNTS), "seen": draw.choice(DATES)}
        for source in ("crm", "shop", "web")
        for number in draw.sample(range(300), 300)
    ]
    records = [record | {"row": row} for row, record in enumerate(records)]
    sources = {
        f"{source}.csv": {
            name: [r[name] for r in records if r["source"] == source] for name in ("id", "name", "amount", "seen")
        }
        for source in ("crm", "shop", "web")
    }
    golden_rules = {column: {"rule": rule, **options}}
    published = Published(tmp_path, sources, [r["entity"] for r in records], part_rows=250, golden=golden_rules)

    golden = published.golden()
    for entity, record in golden.items():
        assert record[column] == plain_rule(rule, column, [r for r in records if r["entity"] == entity]), entity
    value_of = {(record["source"], str(record["id"])): record[column] for record in records}
    for entity in list(golden)[:8]:
        traced = published.trace(entity)[column]
        assert (traced.value, traced.rule) == (golden[entity][column], rule)
        origins = [value_of[record] for record in traced.records]
        if rule == "count":
            assert len(origins) == traced.value
        elif rule not in ("sum", "mean"):
            assert origins == (traced.value if rule in ("all", "distinct") else [traced.value])


def one_entity(folder, columns, name="in.csv", **options):
    size = len(next(iter(columns.values())))
    return Published(folder, {name: {"id": range(size), **columns}}, ["a"] * size, **options)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["ORLA VENN", "Tobin", "orla  venn", "Tobin", "Orla Venn"], "Orla Venn"),
        (["N/A", "n/a", "Orla", ""], "Orla"),
        (["12 Mill St", "12 Mill Street"], "12 Mill Street"),
        (["R. García", "Robert García"], "Robert García"),
        (["12 Mill St.", "12 Mill Street"], "12 Mill Street"),
        (["1.5", "1250"], "1.5"),
        (["NY", "Ny", "NY"], "NY"),
        (["", "NA"], "NA"),
    ],
)
def test_the_default_keeps_the_best_real_spelling(tmp_path, values, expected):
    assert one_entity(tmp_path, {"value": values}).golden()["a"]["value"] == expected


def test_a_tie_keeps_the_parts_of_an_address_together(tmp_path):
    columns = {"street": ["1 Longmeadow Avenue", "9 Mill Rd"], "city": ["Ayr", "Inverness"], "phone": ["", "555-0141"]}
    golden = one_entity(tmp_path, columns).golden()["a"]
    assert (golden["street"], golden["city"]) == ("9 Mill Rd", "Inverness")


def test_placeholders_of_the_schema_are_skipped_but_a_zero_amount_is_not(tmp_path):
    fields = (
        Field(name="city", role=Role.CATEGORY, origins={"records": Origin(column="city")}, placeholders=("anytown",)),
        Field(name="spent", role=Role.QUANTITY, origins={"records": Origin(column="spent")}),
    )
    columns = {"city": ["Anytown", "Anytown", "Ayr"], "spent": ["0", "", "10"]}
    golden = one_entity(tmp_path, columns, schema=Schema(fields=fields), golden={"spent": "mean"}).golden()["a"]
    assert (golden["city"], golden["spent"]) == ("Ayr", 5)


def test_lists_merge_by_union(tmp_path):
    published = one_entity(
        tmp_path, {"emails": [["a@x.org", "b@x.org"], None, ["B@X.org", "", "c@x.org"]]}, "in.parquet"
    )
    assert published.golden()["a"]["emails"] == ["a@x.org", "b@x.org", "c@x.org"]
    assert published.trace("a")["emails"].records == (("records", "0"), ("records", "2"))


def test_sums_and_extremes_of_typed_columns_are_exact(tmp_path):
    columns = {"big": [2**60, 1], "cash": [Decimal("0.10"), Decimal("0.20")], "text": ["0.1", "0.2"]}
    columns |= {"serial": [2**60, 2**60 + 1], "day": [dt.date(2020, 1, 2), dt.date(1890, 1, 1)], "word": ["b", "a"]}
    rules = {"*": "sum", "id": "max", "serial": "max", "day": "min", "word": "min"}
    golden = one_entity(tmp_path, columns, "in.parquet", golden=rules).golden()["a"]
    expected = [2**60 + 1, Decimal("0.30"), 0.3, 2**60 + 1, dt.date(1890, 1, 1), "a"]
    assert [golden[name] for name in columns] == expected


@pytest.mark.parametrize("rule", ["sum", "mean"])
@pytest.mark.parametrize("wrong", ["$5k", "10 to 20", "1.2.2020", "1,2,3"])
def test_a_total_never_leaves_a_value_out(tmp_path, rule, wrong):
    with pytest.raises(InputError, match="column 'spent' cannot be read, the first in row 3"):
        one_entity(tmp_path, {"spent": ["10", wrong, "5"]}, golden={"spent": rule})


@pytest.mark.parametrize("part_rows", [1, 10])
@pytest.mark.parametrize(
    ("amounts", "total", "largest"),
    [
        (["950.00", "1,250.00", "$50", "(20.00)", "-$5", "N/A"], 2225, "1,250.00"),
        (["950,50 €", "1.250 €", "1\u202f000,00\xa0€"], 3200.5, "1.250 €"),
        (["USD 1,00,000", "$0.125"], 100000.125, "USD 1,00,000"),
        (["100.10", "100-"], 0.1, "100.10"),
    ],
)
def test_amounts_are_read_as_people_write_them(tmp_path, part_rows, amounts, total, largest):
    rules = {"spent": "max", "total": {"rule": "sum", "of": "spent"}}
    golden = one_entity(tmp_path, {"spent": amounts}, golden=rules, part_rows=part_rows).golden()["a"]
    assert (golden["total"], golden["spent"]) == (total, largest)


def test_two_currencies_are_not_added(tmp_path):
    with pytest.raises(InputError, match=r"\$ in row 2 and € in row 4"):
        one_entity(tmp_path, {"spent": ["$10", "7", "€5"]}, golden={"spent": "sum"})


def test_a_column_about_something_else_is_not_voted_on(tmp_path):
    schema = Schema(fields=(), unused=(Unused(source="records", column="to", reason="a party", about_entity=False),))
    sources = {"in.csv": {"to": ["Choir", "Choir", "Library", "Choir", "CHOIR", "N/A"]}}
    golden = Published(tmp_path, sources, list("aaabbb"), schema=schema).golden()
    assert (golden["a"]["to"], golden["b"]["to"]) == (None, "Choir")


def test_dates_in_another_format_are_refused_until_it_is_named(tmp_path):
    columns = {"city": ["Ayr", "Oban", "Wick"], "seen": ["02/03/2020", "01/04/2020", "soon"]}
    newest = {"rule": "most_recent", "by": "seen"}
    with pytest.raises(InputError, match=r"column 'seen' cannot be read.*date_format"):
        one_entity(tmp_path / "unnamed", columns, golden={"city": newest})
    published = one_entity(tmp_path / "named", columns, golden={"city": newest | {"date_format": "%d/%m/%Y"}})
    assert (published.golden()["a"]["city"], published.facts["unreadable"]) == ("Oban", {"city": 1})


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"cty": "longest"}, "no column 'cty'; did you mean 'city'"),
        ({"city": "longst"}, "did you mean 'longest'"),
        ({"city": "most_recent"}, "needs 'by'"),
        ({"city": {"rule": "first", "by": "id"}}, "takes no 'by'"),
        ({"city": {"rule": "first", "bye": "id"}}, "did you mean 'by'"),
        ({"city": {"rule": "max", "date_format": "%Q"}}, "date_format"),
        ({"city": {"rule": "source_priority", "sources": ["crm"]}}, "no source 'crm'"),
        ({"city": "sum"}, "needs amounts"),
        ({"City": {"rule": "count", "of": "city"}}, "give it a new name"),
    ],
)
def test_a_wrong_rule_is_refused_with_its_fix(tmp_path, rules, message):
    with pytest.raises(InputError, match=message):
        one_entity(tmp_path, {"city": ["Ayr"]}, golden=rules)
