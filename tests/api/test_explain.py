from itertools import combinations, pairwise

import pandas as pd
import pytest

import dedup_core
from dedup_core.storage import files


def labels(*rows):
    return pd.DataFrame(rows, columns=["left_id", "right_id", "match"])


@pytest.fixture
def chain(base):
    """Two more records of the person in 1 and 2."""
    more = [(5, "Orla Venn", "ov84@example.com", "1984-03-09"), (6, "Orla Venn", "ov84@example.com", "")]
    return pd.concat([base, pd.DataFrame(more, columns=base.columns)], ignore_index=True)


def test_every_kept_pair_and_some_dropped_ones_are_explained_with_the_score_of_the_run(result, all_pairs):
    pairs = pd.concat([*result.pairs(), all_pairs[-40:]])
    for pair in pairs.itertuples():
        explanation = result.explain((pair.right_source, pair.right_id), (pair.left_source, pair.left_id))
        total = sum(field.share for field in explanation.fields) + explanation.prior + explanation.rivalry
        assert total == pytest.approx(pair.log_odds, abs=1e-3)
        assert explanation.score == pytest.approx(pair.score, abs=1e-4)
        assert (explanation.compared, explanation.rule) == (True, pair.rule)
        assert explanation.same_entity == pair.same_entity


def test_a_suggestion_has_the_score_and_the_reason_of_the_review_table(result):
    source_of = result.entities.set_index("record_id")["source"]
    assert len(result.review)
    for suggestion in result.review[:40].itertuples():
        explanation = result.explain(*((source_of[id], id) for id in (suggestion.left_id, suggestion.right_id)))
        assert explanation.score == pytest.approx(suggestion.score, abs=1e-4)
        assert not explanation.same_entity
        if suggestion.score > 0.5:
            assert suggestion.reason.startswith(explanation.reason)


def test_paths_lead_through_scored_pairs_of_the_entity(result, all_pairs):
    entities = [
        list(zip(rows["source"], rows["record_id"], strict=True)) for _, rows in result.duplicates.groupby("entity_id")
    ]
    good = all_pairs[all_pairs["score"] >= 0.5]
    direct = {frozenset(pair) for pair in zip(good["left_id"], good["right_id"], strict=True)}
    indirect = [(a, b, e) for e in entities for a, b in combinations(e, 2) if frozenset([a[1], b[1]]) not in direct]
    explained = [(result.explain(a, b), entity) for a, b, entity in indirect[:25]]
    joined = [(explanation, entity) for explanation, entity in explained if explanation.reason != "high score"]
    assert joined
    for explanation, entity in joined:
        path = explanation.path
        assert (path[0].left, path[-1].right) == (explanation.left, explanation.right)
        assert len(path) > 1 and all(first.right == second.left for first, second in pairwise(path))
        for link in path:
            assert link.right in entity
            assert link.score == pytest.approx(result.explain(link.left, link.right).score)


def test_values_and_levels_are_shown_in_the_order_asked(base):
    explanation = dedup_core.dedupe(base).explain(3, "records:1")
    [email] = [field for field in explanation.fields if field.name == "email"]
    assert (email.left, email.right) == ("tq@example.net", "orla.venn@example.org")
    assert email.share < 0
    assert (explanation.same_entity, explanation.compared, explanation.reason) == (False, True, "low score")


def test_a_pair_that_no_rule_makes_gets_the_score_that_it_would_have_had(base):
    explanation = dedup_core.dedupe(base, config={"blocking": {"rules": []}}).explain(1, 2)
    assert (explanation.reason, explanation.compared, explanation.rule) == ("never compared", False, None)
    assert explanation.score > 0.5


def test_decisions_are_named_and_can_be_links_of_a_path(base):
    result = dedup_core.dedupe(base, labels=labels((1, 2, "no"), (2, 3, "yes"), (3, 4, "yes")))
    assert [result.explain(*pair).reason for pair in [(2, 1), (3, 2)]] == ["decision", "decision"]
    assert [(link.right.id, link.score) for link in result.explain(2, 4).path] == [("3", None), ("4", None)]


def test_a_decision_about_other_records_of_the_entities_is_named(chain):
    explanation = dedup_core.dedupe(chain, labels=labels((1, 2, "no"), (1, 5, "yes"))).explain(5, 2)
    assert explanation.reason == "decision"
    assert "records:1 and records:2" in explanation.because


@pytest.mark.parametrize(
    ("rules", "pair", "together", "words"),
    [
        ({"must_agree": ["tenant"]}, (1, 2), False, "differ in tenant"),
        ({"always_match": ["tenant"]}, (3, 4), True, "same tenant"),
        ({"one_per_source": True}, (1, 2), False, "two records of records"),
    ],
)
def test_hard_rules_are_named(base, rules, pair, together, words):
    result = dedup_core.dedupe(base.assign(tenant=["a", "b", "c", "c"]), config={"hard_rules": rules})
    explanation = result.explain(*pair)
    assert (explanation.same_entity, explanation.reason) == (together, "hard rule")
    assert words in explanation.because


def test_a_pair_that_loses_to_its_rivals_is_told_so(base):
    triplets = base.iloc[[0, 0, 0, 3]].assign(id=[5, 6, 7, 4], branch=list("abcd"))
    config = {"hard_rules": {"must_agree": ["branch"]}, "ignore": ["branch"]}
    explanation = dedup_core.link(base.iloc[[0, 2]], triplets, config=config).explain("left:1", "right:5")
    assert (explanation.same_entity, explanation.reason) == (False, "fits two entities")
    assert explanation.log_odds < 0 < explanation.log_odds - explanation.rivalry


def test_without_an_id_column_records_are_named_by_the_index(base):
    frame = base.drop(columns="id").set_axis(list("abcd"))
    result = dedup_core.dedupe(frame)
    assert result.explain("a", "b") == result.explain(*result.entities["record_id"][:2])
    assert dedup_core.link(frame[::2], frame[1::2]).explain(("left", "a"), ("right", "b")).same_entity


@pytest.mark.parametrize(("pair", "message"), [((1, 9), "no record records:9"), ((1, 1), "given twice")])
def test_a_wrong_record_is_refused(base, pair, message):
    with pytest.raises(dedup_core.InputError, match=message):
        dedup_core.dedupe(base).explain(*pair)


def test_an_open_result_does_not_fetch_a_table_twice(base, tmp_path):
    store = f"memory://{tmp_path.name}"
    result = dedup_core.dedupe(base, store=store)
    explanation = result.explain(1, 2)
    files.remove(store)
    assert result.explain(1, 2) == explanation
