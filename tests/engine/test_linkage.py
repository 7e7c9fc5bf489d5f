"""Linkage and the weighing of rivals, against naive implementations on random graphs."""

from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest

from dedup_core.cluster.clusterer import Clusterer, Forced
from dedup_core.cluster.linkage import Components, Traits, average_linkage
from dedup_core.cluster.means import Scores, Sets, draw_pairs
from dedup_core.config.settings import parse_config
from dedup_core.model.competition import rivalry


def partition(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in labels}


def naive_linkage(scores, threshold, allowed=lambda members: True, counts=lambda a, b: True):
    """Merge the two clusters with the best mean, until none reaches the threshold."""
    clusters = {frozenset([node]) for node in range(len(scores))}
    while True:
        means = {
            (one, other): np.mean([scores[pair] for pair in product(one, other) if counts(*pair)] or [0])
            for one, other in combinations(clusters, 2)
            if allowed(one | other)
        }
        if max(means.values(), default=0) < threshold:
            return clusters
        best = max(means, key=means.get)
        clusters = clusters - set(best) | {best[0] | best[1]}


def random_scores(random, count):
    """A symmetric matrix, with high scores mostly within a few hidden groups."""
    groups = random.integers(count // 4, size=count)
    scores = random.random((count, count)) ** np.where(groups[:, None] == groups, 0.4, 3)
    return np.triu(scores, 1) + np.triu(scores, 1).T


@pytest.mark.parametrize("rule", ["none", "must agree", "one per source", "apart", "across sources"])
def test_average_linkage_is_that_of_the_textbook(rule):
    for seed in range(25):
        random, count = np.random.default_rng(seed), 16
        sources = random.integers(4, size=count) * (rule in ("one per source", "across sources"))
        tenants = random.integers(3, size=(count, 2)).astype(np.uint64) * (rule == "must agree")
        apart = {tuple(random.choice(count, 2, replace=False)) for _ in range(12 * (rule == "apart"))}

        def counts(a, b, sources=sources):
            return rule != "across sources" or sources[a] != sources[b]

        def allowed(members, sources=sources, tenants=tenants, apart=apart):
            return (
                all(len(set(values) - {0}) < 2 for values in tenants[list(members)].T)
                and not any(members >= set(pair) for pair in apart)
                and (rule != "one per source" or len(set(sources[list(members)])) == len(members))
            )

        scores, threshold = random_scores(random, count), random.choice([0.2, 0.5, 0.7])
        scores[scores < 0.1] = 0
        edges = [(*pair, scores[pair]) for pair in combinations(range(count), 2) if scores[pair] and counts(*pair)]
        left, right, totals = map(np.array, zip(*edges, *((*pair, -np.inf) for pair in apart), strict=True))
        traits = Traits(np.eye(4, dtype=np.int64)[sources], tenants)
        options = {"across_sources": rule == "across sources", "one_each": rule == "one per source"}
        labels = average_linkage(left, right, totals, traits, threshold, **options)
        assert partition(labels) == naive_linkage(scores, threshold, allowed, counts), seed


def test_components_are_those_of_the_graph_however_its_edges_are_batched():
    edges, components = np.random.default_rng(0).integers(300, size=(2, 200)), Components(300)
    for batch in np.array_split(edges, 7, axis=1):
        components.join(*batch)
    graph = nx.empty_graph(300)
    graph.add_edges_from(edges.T.tolist())
    assert components.labels().tolist() == [min(nx.node_connected_component(graph, node)) for node in graph]


def clusters_of(log_odds, known, forced=(), **settings):
    """Cluster one component, of whose pairs only the `known` were compared."""
    left, right, nodes = *np.nonzero(np.triu(known, 1)), np.arange(len(log_odds))
    log_odds = log_odds.astype(np.float32)
    scores = Scores(left, right, log_odds[left, right], nodes, lambda *pair: log_odds[pair], lambda a, b, own: own)
    first, second, match = np.array(forced, np.int64).reshape(-1, 3).T
    no_rules = np.zeros((len(nodes), 0), np.uint64)
    decided = Forced(first, second, match.astype(bool))
    return Clusterer(scores, decided, 0 * nodes, 0 * nodes, no_rules, parse_config(settings)).run()


def test_pairs_that_blocking_missed_do_not_break_a_large_entity_up():
    nodes = np.arange(200)
    neighbours = np.abs(nodes[:, None] - nodes) <= 2
    log_odds = np.where((nodes[:, None] < 120) == (nodes < 120), 8.0, -8.0)
    log_odds[119, 120] = log_odds[120, 119] = 1
    assert partition(clusters_of(log_odds, neighbours).labels) == {frozenset(range(120)), frozenset(range(120, 200))}


def test_any_consistent_decisions_hold_whatever_the_scores():
    for seed in range(200):
        random = np.random.default_rng(seed)
        scores, truth = random_scores(random, 16).clip(1e-6, 1 - 1e-6), random.integers(4, size=16)
        pairs = [sorted(random.choice(16, 2, replace=False)) for _ in range(random.integers(1, 20))]
        forced = [(a, b, truth[a] == truth[b]) for a, b in pairs]
        labels = clusters_of(np.log(scores / (1 - scores)), scores > 0.3, forced).labels
        assert [(a, b, labels[a] == labels[b]) for a, b in pairs] == forced, seed


def test_pairs_drawn_between_two_sets_are_distinct_and_all_of_them_if_few():
    for sizes in product(range(1, 14), repeat=2):
        first, second = (Sets(np.arange(size), np.array([0]), np.array([size])) for size in sizes)
        drawn = draw_pairs(first, second, most=64)
        assert len(set(zip(drawn.first, drawn.second, strict=True))) == len(drawn.owner) == min(64, np.prod(sizes))


@pytest.mark.parametrize("seed", range(5))
def test_rivalry_gives_the_exact_chances_of_a_one_to_one_matching_on_a_short_tree(seed):
    edges = np.array([(0, 10), (0, 11), (1, 11), (2, 11), (2, 12), (3, 13)])
    log_odds = np.random.default_rng(seed).uniform(-3, 5, len(edges))
    choices = np.array(list(product([False, True], repeat=len(edges))))
    matchings = np.array([chosen for chosen in choices if len(np.unique(edges[chosen])) == 2 * chosen.sum()])
    weights = np.exp(matchings @ log_odds)
    sources = (np.zeros(len(edges), np.int64), np.ones(len(edges), np.int64))
    expected = np.log(weights @ matchings / (weights @ ~matchings))
    assert log_odds + rivalry(*edges.T, log_odds, sources, np.full((2, 2), np.inf)) == pytest.approx(expected)
