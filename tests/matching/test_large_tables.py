"""Tables of things that are too large for every record to meet its nearest neighbours."""

from benchmarks.titles import generate
from dedup_core import dedupe


def test_titles_alone_are_found_by_their_rare_words(monkeypatch):
    monkeypatch.setattr("dedup_core.blocking.learned_rules._NEIGHBOURS_UP_TO", 1000)
    listings = generate("products", 20_000)
    result = dedupe(listings.drop(columns="entity"), id="id", config={"blocking": {"pair_budget": 100_000}})
    assert result.evaluate(listings[["id", "entity"]]).pairwise.f1 > 0.95
