"""Choose blocking rules by greedy set cover: each time, the rule with the most new matches for each new pair."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from dedup_core.base.arrays import Flags, Floats, Hashes, Ints, frozen, kernel
from dedup_core.base.hashing import MISSING
from dedup_core.blocking.keys import Key, KeyMaker
from dedup_core.blocking.rules import Rule
from dedup_core.model.counts import Counts
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema
from dedup_core.storage.facts import RuleFacts

_MOST_LEARNED_RULES = 24
_MOST_SPECIFIC_RULES = 3
_MOST_KEYS = 48
"""Conjunctions of three grow as the cube of this."""
_MOST_PAIRS_PER_MATCH = 1000
"""Beyond this price a rule is not worth having, even within the budget."""
_RULE_COST = 0.4
"""Indexing a node under one more key costs about this much of comparing a pair."""


@dataclass(frozen=True)
class Targets:
    """The pairs that the rules should cover."""

    agreement: dict[Key, Flags]
    """Whether each pair shares a hash of each key."""
    weights: Floats
    """How many of the table's matches each stands for."""

    def covered_by(self, rule: Rule) -> Flags:
        covered = np.ones(len(self.weights), np.bool_)
        for key in rule.keys:
            covered &= self.agreement[key]
        return covered

    def only(self, pairs: Ints | Flags) -> Targets:
        return Targets({key: agrees[pairs] for key, agrees in self.agreement.items()}, self.weights[pairs])


def shares_hash(first: Hashes, second: Hashes) -> Flags:
    """Whether each row of `first` has a hash that the same row of `second` has."""
    shared: Flags = ((first[:, :, None] == second[:, None, :]) & (first != MISSING)[:, :, None]).any(axis=(1, 2))
    return shared


class PairCounter:
    """Estimates how many pairs a rule makes in the whole table, from a random sample of nodes."""

    def __init__(self, sample: KeyMaker, node_count: int) -> None:
        self.sample, self.node_count = sample, node_count
        self._scale = (node_count / max(1, len(sample.nodes))) ** 2
        self._counted: dict[tuple[Key, ...], float] = {}

    @classmethod
    def of(cls, nodes: Nodes, schema: Schema, counts: Counts) -> Self:
        """The sample grows as the root of the table, so that one of its pairs stands for a fixed number per node."""
        return cls(KeyMaker(nodes.sample(max(5000, int(20 * nodes.count**0.5))), schema, counts), nodes.count)

    def __call__(self, keys: tuple[Key, ...]) -> float:
        if keys not in self._counted:
            self._counted[keys] = _equal_pairs(frozen(Rule(keys).hashes(self.sample).ravel())) * self._scale
        return self._counted[keys]

    def chance(self, key: Key) -> float:
        """The share of all pairs that agree on a key."""
        return 2 * self((key,)) / max(1, self.node_count) ** 2


def count_pairs(block_sizes: Ints) -> int:
    """Count the pairs that these blocks hold, without making them.

    >>> count_pairs(np.array([1, 2, 4]))
    7
    """
    return int((block_sizes * (block_sizes - 1) // 2).sum())


class _Candidates:
    """Every rule of up to three of some keys, by number."""

    def __init__(self, keys: list[Key], targets: Targets) -> None:
        self._keys, self._targets, self._conjunctions = keys, targets, list(_conjunctions(keys))
        # The last row stands for no key, so that every conjunction is of three.
        self._agreement = np.array([*map(targets.agreement.get, keys), np.ones(len(targets.weights))], np.float32)
        self._members = np.array([[*own, -1, -1][:3] for own in self._conjunctions], np.int64).reshape(-1, 3).T

    def __len__(self) -> int:
        return len(self._conjunctions)

    def __getitem__(self, number: int) -> Rule:
        return Rule(tuple(self._keys[member] for member in self._conjunctions[number]))

    def products(self, of_key: Callable[[Key], float]) -> Floats:
        products: Floats = np.array([*map(of_key, self._keys), 1.0])[self._members].prod(axis=0)
        return products

    def gains(self, pairs: Ints) -> Floats:
        """The weight of those of these targets that each rule covers."""
        agreement = self._agreement[:, pairs]
        weighted = agreement * self._targets.weights[pairs].astype(np.float32)
        covered = np.array([(weighted * third) @ agreement.T for third in agreement], np.float64)
        gains: Floats = covered.round(3)[*self._members]
        return gains


def choose_rules(targets: Targets, pairs_of: PairCounter, budget: float) -> list[Rule]:
    """Rules that cover the targets at the least cost, within a budget of pairs."""
    if not (candidates := _Candidates(_best_keys(targets, pairs_of), targets)):
        return []
    widths = candidates.products(lambda key: pairs_of.sample(key).shape[1])
    # Without a floor, a small table would spend nothing and get narrow rules that fit only the sample.
    overheads = np.maximum(_RULE_COST * pairs_of.node_count * widths, min(budget / 30, 10_000))
    by_chance = candidates.products(pairs_of.chance) * pairs_of.node_count**2 / 2
    rules: list[Rule] = []
    totals = candidates.gains(uncovered := np.arange(len(targets.weights)))
    gains, pairs, counted = totals, by_chance / 2, np.zeros(len(candidates), np.bool_)
    while len(rules) < _MOST_LEARNED_RULES:
        # Matches that earlier rules cover are repeats, which cost nothing. Pairs are counted only for a rule that
        # would win if its keys were independent, which is the best case.
        while True:
            new_pairs = np.maximum(pairs - (totals - gains), gains)
            gain_per_pair = np.where(new_pairs <= budget, gains / (new_pairs + overheads), 0)
            best = int(gain_per_pair.argmax())
            if counted[best] or not gain_per_pair[best]:
                break
            pairs[best], counted[best] = pairs_of(candidates[best].keys), True
        if gain_per_pair[best] * max(_MOST_PAIRS_PER_MATCH, budget / 2 if budget < 1e6 else 0) < 1:
            break
        rules.append(candidates[best])
        budget -= new_pairs[best]
        uncovered = uncovered[~targets.covered_by(rules[-1])[uncovered]]
        gains = candidates.gains(uncovered)
    return rules


def specific_rules(targets: Targets, pairs_of: PairCounter) -> list[Rule]:
    """A few rules that cover most of the targets, whatever they cost, each as specific as that allows."""
    candidates = _Candidates([key for key in _best_keys(targets, pairs_of) if not key.gives_several], targets)
    rules: list[Rule] = []
    uncovered = np.arange(len(targets.weights))
    while len(rules) < _MOST_SPECIFIC_RULES and 10 * len(uncovered) > len(targets.weights):
        if not (gains := candidates.gains(uncovered)).any():
            break
        chances = np.where(gains >= 0.9 * gains.max(), candidates.products(pairs_of.chance), np.inf)
        rules.append(candidates[int(chances.argmin())])
        uncovered = uncovered[~targets.covered_by(rules[-1])[uncovered]]
    return rules


def with_refiners(rule: Rule, targets: Targets, pairs_of: PairCounter) -> Rule:
    """Give a rule the keys, on other fields, that best split its large blocks and keep its matches together."""
    weights = targets.weights * targets.covered_by(rule)

    def merit(key: Key) -> float:
        kept = (weights @ targets.agreement[key] + 1) / (weights.sum() + 2)
        return float(min(4, -np.log(pairs_of.chance(key) + 1e-9)) / (1.05 - kept))

    refiners: list[Key] = []
    for key in sorted((key for key in targets.agreement if not key.gives_several), key=merit, reverse=True):
        if key.field not in {other.field for other in (*rule.keys, *refiners)}:
            refiners.append(key)
    whole_values = [Key("value", key.field) for key in rule.keys if key.recipe != "value"]
    return Rule(rule.keys, (*refiners[:3], *whole_values[:1]))


def measure_rules(rules: list[Rule], targets: Targets, pairs_of: PairCounter) -> tuple[list[RuleFacts], Flags]:
    """Each rule's pairs, with the share of the targets covered so far; and which targets any rule covers."""
    covered, reports, weights = np.zeros(len(targets.weights), np.bool_), list[RuleFacts](), targets.weights
    for rule in rules:
        covered |= targets.covered_by(rule)
        coverage = float(weights @ covered / weights.sum()) if weights.sum() else 1.0
        reports.append({"rule": str(rule), "pairs": round(pairs_of(rule.keys)), "coverage": coverage})
    return reports, covered


def _best_keys(targets: Targets, pairs_of: PairCounter) -> list[Key]:
    def merit(key: Key) -> float:
        return float(targets.weights @ targets.agreement[key] * min(8, -np.log(pairs_of.chance(key) + 1e-9)))

    useful = sorted((key for key in targets.agreement if merit(key) > 0), key=merit, reverse=True)[:_MOST_KEYS]
    return [key for key in targets.agreement if key in useful]


def _conjunctions(keys: list[Key]) -> Iterator[tuple[int, ...]]:
    """Up to three keys, on different fields. Simpler ones come first, and so win ties."""
    fields, several = [key.field for key in keys], [key.gives_several for key in keys]
    yield from ((first,) for first in range(len(keys)))
    yield from ((a, b) for a, b in combinations(range(len(keys)), 2) if fields[a] != fields[b])
    for a, b, c in combinations(range(len(keys)), 3):
        if fields[a] != fields[b] != fields[c] and several[a] + several[b] + several[c] < 2:
            yield a, b, c


@kernel
def _equal_pairs(hashes: Hashes) -> int:
    """How many pairs of these hashes are equal and present. An open-addressed table counts them, without a sort."""
    size = 3 * len(hashes) + 1
    held, counts, pairs = np.zeros(size, np.uint64), np.zeros(size, np.int32), 0
    for key in hashes:
        slot = np.int64((key >> np.uint64(32)) * np.uint64(size) >> np.uint64(32))
        while held[slot] != key and counts[slot]:
            slot = (slot + 1) % size
        if key != MISSING:
            pairs += counts[slot]
            held[slot], counts[slot] = key, counts[slot] + 1
    return pairs
