import random
from itertools import combinations

import numpy as np
import pytest
from rapidfuzz import fuzz, process

from benchmarks import configured_data
from dedup_core.base.errors import InputError
from dedup_core.query.summary import summarise
from tests.matchers.brute_force import are_candidates, assigned_in_order, weighted_score
from tests.matchers.running import CUT_UP, entities, example, labels_file, resolve, sets_of, spelled, table


def numbers(version):
    return {row["id"]: row["customer_id"] for row in table(version)}


def by_name(*names, scorer="ratio", adopted=(), **options):
    records = [{"id": n, "name": name, "customer_id": dict(adopted).get(n)} for n, name in enumerate(names, 1)]
    columns = {"name": {"weight": 1, "scorer": scorer}}
    return records, {"weighted": {"columns": columns, "merge_above": 90, "entity_column": "customer_id"} | options}


@pytest.mark.parametrize("layout", [{}, CUT_UP])
def test_billing_agrees_with_brute_force(tmp_path, layout):
    records, config = example("billing")
    expected = assigned_in_order(records, **config["weighted"])
    version = resolve(tmp_path, records[::-1], config | {"layout": layout})
    assert max(expected.values()) < 0.95 * len(records)
    assert (numbers(version), entities(version)) == (expected, sets_of(expected))
    assert summarise(version)["blocked"] is None


@pytest.mark.parametrize("seed", range(3))
def test_ties_copies_and_adopted_ids_agree_with_brute_force(tmp_path, seed):
    draw = random.Random(seed)
    names = ["".join(draw.choices("abcde", k=draw.choice([0, 3, 4, 5, 6]))) for _ in range(60)]
    adopted = {draw.randint(1, 120): draw.randint(-1, 9) for _ in range(15)}
    records, config = by_name(*draw.choices(names, k=120), scorer="partial_ratio", adopted=adopted, merge_above=80)
    expected = assigned_in_order(records, **config["weighted"])
    version = resolve(tmp_path, records, config | {"layout": CUT_UP})
    assert (numbers(version), entities(version)) == (expected, sets_of(expected))


@pytest.mark.parametrize(("threshold", "expected"), [(90.95, "12 3 4"), (91, "1 2 3 4")])
def test_scores_are_rounded_the_threshold_is_strict_and_gaps_never_agree(tmp_path, threshold, expected):
    names = ("Cody Johnson", "Cody Jonson", "", "")
    assert spelled(resolve(tmp_path, *by_name(*names, scorer="partial_ratio", merge_above=threshold))) == expected


def test_decisions_bind_new_records(tmp_path):
    records, config = by_name("Orla Vennard", "Orla Venard", "Orla Vennard", "Tobin", "Mirel")
    version = resolve(tmp_path, records, config, labels=labels_file(tmp_path, "1,2,no", "1,3,no", "4,5,yes"))
    assert numbers(version) == {1: 1, 2: 2, 3: 2, 4: 3, 5: 3}


def test_decisions_outrank_adopted_ids_but_do_not_change_them(tmp_path):
    adopted = {1: 7, 2: 7, 3: 8, 4: 9}
    records, config = by_name("Orla", "Orla", "Tobin", "Mirel", adopted=adopted)
    version = resolve(tmp_path, records, config, labels=labels_file(tmp_path, "1,2,no", "3,4,yes"))
    assert (spelled(version), numbers(version)) == ("1 2 34", adopted)


def test_a_large_table_is_blocked_and_its_recall_is_estimated(tmp_path):
    _, config = example("billing")
    frame = configured_data.billing(2500).drop_duplicates(list(config["weighted"]["columns"]))
    for column in config["weighted"]["columns"].values():
        column["scorer"] = "ratio"
    version = resolve(tmp_path, frame.to_dict("records"), config)
    scores = np.zeros((len(frame), len(frame)))
    for name, column in config["weighted"]["columns"].items():
        values = frame[name].to_numpy()
        scores += (
            column["weight"] * np.rint(process.cdist(values, values, scorer=fuzz.ratio, dtype=float)) * (values != "")
        )
    later, earlier = np.nonzero(np.tril(scores.round(6) > 90, -1))
    joiners = len(set(later))
    summary = summarise(version)
    assert summary["pairs_compared"] < summary["possible_pairs"] / 10
    assert 0.97 * joiners <= summary["duplicates"] <= joiners
    assert summary["blocked"]["estimated_recall"] > 0.97

    narrow = resolve(tmp_path, frame.to_dict("records"), config | {"blocking": {"rules": ["value(name)"]}})
    names = frame["name"].str.lower().to_numpy()
    recall = np.mean(names[later] == names[earlier])
    assert recall < 0.5
    assert summarise(narrow)["blocked"]["estimated_recall"] == pytest.approx(recall, abs=0.05)


@pytest.mark.parametrize("layout", [{}, CUT_UP])
def test_contacts_agree_with_brute_force(tmp_path, layout):
    records, config = example("contacts")
    options = config["weighted"]
    version = resolve(tmp_path, records, {"weighted": options, "layout": layout})
    entity = assigned_in_order(records, **options)
    assert entities(version) == sets_of(entity)

    doubtful = {
        frozenset([entity[a["id"]], entity[b["id"]]])
        for a, b in combinations(records, 2)
        if entity[a["id"]] != entity[b["id"]]
        and are_candidates(a, b, **options)
        and weighted_score(a, b, **options) > 0.8
    }
    suggested = [
        frozenset(entity[int(row[end])] for end in ("left_id", "right_id")) for row in table(version, "review")
    ]
    assert doubtful
    assert (len(suggested), set(suggested)) == (len(doubtful), doubtful)


def test_lists_match_on_any_member_and_merge_by_union(tmp_path):
    cards = [
        {"id": 1, "name": "Orla Venn", "phones": ["555 0111", "+44 20 7946 0018"], "emails": [], "links": None},
        {"id": 2, "name": "Venn Orla", "phones": ["020 7946 0018"], "emails": ["o@example.org"], "links": []},
        {"id": 3, "name": "Orla Venn", "phones": ["555 0199"], "emails": [], "links": []},
    ]
    version = resolve(tmp_path, cards, example("contacts")[1])
    [merged] = [row for row in table(version, "golden") if row["record_count"] == 2]
    assert (merged["phones"], merged["emails"]) == ([*cards[0]["phones"], "020 7946 0018"], ["o@example.org"])
    assert [({row["left_id"], row["right_id"]}, row["score"]) for row in table(version, "review")] == [
        ({"1", "3"}, 0.85)
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"merge_above": 100}, "no score is above 100"),
        ({"merge_above": 0.9}, "set out_of = 1"),
        ({"suggest_above": 95}, "must not be above merge_above"),
        ({"entity_column": "name"}, "cannot be evidence"),
        ({"entity_column": "id"}, "is taken as the record id"),
        ({"adopted": {1: "C-7"}}, "row 1: column 'customer_id' must hold a whole number"),
    ],
)
def test_mistakes_are_named(tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        resolve(tmp_path, *by_name("Orla", **options))
