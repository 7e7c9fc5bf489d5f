"""Blocking rules, and the block ids that they give a node."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import reduce
from typing import Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, Ints, find
from dedup_core.base.errors import InputError
from dedup_core.base.hashing import MISSING, combine
from dedup_core.blocking.keys import Key, KeyMaker
from dedup_core.model.counts import Counts
from dedup_core.records.profile.schema import Schema
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import LearnFacts, SearchFacts

_MOST_RULES = 63
RULE_BITS = np.uint64(63)
"""The low bits of a block id hold the number of its rule."""

NEIGHBOURS = "nearest neighbours"
"""The rule that pairs each node with those nearest by TF-IDF cosine. Its blocks have two nodes each."""
EVERY_PAIR = "every pair"


@dataclass(frozen=True)
class Rule:
    """Records that agree on all of these keys share a block."""

    keys: tuple[Key, ...]
    refiners: tuple[Key, ...] = ()
    """Further keys, tried in turn to split a block that is too large."""

    def __str__(self) -> str:
        return " & ".join(map(str, self.keys)) or EVERY_PAIR

    @classmethod
    def parse(cls, text: str, schema: Schema) -> Self:
        """A field's name may hold brackets and `&`, so a key ends after the longest name that fits."""
        if text == EVERY_PAIR:
            return cls(())
        names = "|".join(map(re.escape, sorted((field.name for field in schema.fields), key=len, reverse=True)))
        key = rf"(?:^|&)(\s*\w+\((?:{names})\)|.*?\)|.*)\s*(?=&|\Z)"
        return cls(tuple(Key.parse(written, schema) for written in re.findall(key, text, re.DOTALL)))

    def hashes(self, maker: KeyMaker) -> Hashes:
        """A row for each node and a column for each block that it is in, with `MISSING` for none."""
        keyless = np.ones((len(maker.nodes), 1), np.uint64)
        return reduce(_conjoin, map(maker, self.keys[1:]), maker(self.keys[0])) if self.keys else keyless


@dataclass(frozen=True)
class Blocker:
    """The source of candidate pairs: some rules and, in a table of text, perhaps the nearest neighbours."""

    rules: tuple[Rule, ...]
    neighbours: int = 0
    """How many of its nearest neighbours each node is paired with."""

    @property
    def names(self) -> list[str]:
        """By the number that a block id holds."""
        return [*map(str, self.rules), NEIGHBOURS][: len(self.rules) + bool(self.neighbours)]

    def block_ids(self, maker: KeyMaker, splits: Hashes) -> tuple[Ints, Hashes]:
        """Positions of nodes, each with the id of a block that it is in. `splits` are the sorted ids of large blocks.

        The nodes of a split block move to smaller ones by their rule's next refiner, and stay if there is none.
        """
        positions, blocks = [np.zeros(0, np.int64)], [np.zeros(0, np.uint64)]
        for number, rule in enumerate(self.rules):
            hashes = rule.hashes(maker)
            if hashes.shape[1] > 1:
                hashes = np.sort(hashes, axis=1)
                hashes[:, 1:] *= hashes[:, 1:] != hashes[:, :-1]
            present = np.flatnonzero(hashes != MISSING)
            nodes, ids = present // hashes.shape[1], block_id(hashes.take(present), number)
            for refiner in rule.refiners:
                split = np.flatnonzero(find(splits, ids) >= 0) if len(splits) else nodes[:0]
                if not len(split):
                    break
                ids[split] = block_id(combine(ids[split], maker(refiner)[nodes[split], 0]), number)
            positions.append(nodes)
            blocks.append(ids)
        return np.concatenate(positions), np.concatenate(blocks)

    def save(self, out: Artifact) -> None:
        out.write_json("rules.json", asdict(self))

    @classmethod
    def load(cls, artifact: Artifact) -> Self:
        stored = artifact.read_json("rules.json")
        rules = [
            Rule(**{name: tuple(Key(**key) for key in keys) for name, keys in rule.items()}) for rule in stored["rules"]
        ]
        return cls(tuple(rules), stored["neighbours"])


@dataclass(frozen=True)
class RuleCandidates:
    """A stored blocker with what its keys are made from."""

    blocker: Blocker
    schema: Schema
    learned: Artifact[LearnFacts]

    @classmethod
    def load(cls, searched: Artifact[SearchFacts], schema: Schema, learned: Artifact[LearnFacts]) -> Self:
        return cls(Blocker.load(searched), schema, learned)

    @property
    def names(self) -> list[str]:
        return self.blocker.names

    @property
    def exhaustive(self) -> bool:
        return any(not rule.keys for rule in self.blocker.rules)

    @property
    def neighbours(self) -> int:
        return self.blocker.neighbours

    def block_ids(self, nodes: pa.Table, splits: Hashes) -> tuple[Ints, Hashes]:
        return self.blocker.block_ids(KeyMaker(nodes, self.schema, Counts.load(self.learned)), splits)


def given_rules(texts: Sequence[str] | None, schema: Schema) -> list[Rule] | None:
    """The rules that the config names, if it does."""
    if texts and len(texts) > _MOST_RULES:
        raise InputError(f"config: blocking.rules: {len(texts)} rules are too many; keep at most {_MOST_RULES}")
    return None if texts is None else [Rule.parse(text, schema) for text in texts]


def block_id(hashes: Hashes, rule: int) -> Hashes:
    ids = combine(hashes, np.uint64(rule))
    ids &= ~RULE_BITS
    ids |= np.uint64(rule)
    return ids


def rule_of(blocks: Hashes) -> Ints:
    return (blocks & RULE_BITS).view(np.int64)


def _conjoin(first: Hashes, second: Hashes) -> Hashes:
    left, right = first.repeat(second.shape[1], axis=1).ravel(), np.tile(second, first.shape[1]).ravel()
    both = combine(left, right)
    both *= (left != MISSING) & (right != MISSING)
    return both.reshape(len(first), first.shape[1] * second.shape[1])
