"""Mean scores between sets of nodes. A pair that was dropped or never compared is scored when it is needed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from dedup_core.base.arrays import Floats, Ints, find, offsets_of, order_of, owners_of
from dedup_core.model.model import probability

CONTRADICTION = -1.0
"""The vote of a pair that contradicts. It cancels a sure match, so a vague record cannot join two that conflict."""
_MOST_PAIRS = 64
"""Between two large sets a sample this large stands for all pairs. Nodes are in hash order, so it is a fair one."""
_MOST_FELLOWS = 24
"""In a larger cluster, a node's confidence is its mean score with a sample of this many."""


class Sets(NamedTuple):
    """Set `s` is `members[starts[s]:starts[s] + sizes[s]]`."""

    members: Ints
    starts: Ints
    sizes: Ints

    @classmethod
    def of_clusters(cls, labels: Ints) -> Self:
        """A set for each label."""
        sizes = np.bincount(labels, minlength=len(labels))
        return cls(order_of(labels), offsets_of(sizes)[:-1], sizes)

    @classmethod
    def of_nodes(cls, nodes: Ints) -> Self:
        return cls(nodes, np.arange(len(nodes)), np.ones(len(nodes), np.int64))

    def only(self, chosen: Ints) -> Sets:
        return Sets(self.members, self.starts[chosen], self.sizes[chosen])


class Drawn(NamedTuple):
    """Pairs drawn between sets: `owner` is the number of the two sets that each was drawn from."""

    owner: Ints
    first: Ints
    second: Ints


def draw_pairs(first: Sets, second: Sets, most: int = _MOST_PAIRS) -> Drawn:
    """All the pairs between each two sets, or `most` of them, spread evenly over the members of both."""
    offsets = offsets_of(np.minimum(first.sizes * second.sizes, most))
    owner = owners_of(offsets)
    turn = np.arange(len(owner)) - offsets[owner]
    laps = turn // np.lcm(first.sizes, second.sizes)[owner]
    ones = first.members[first.starts[owner] + turn % first.sizes[owner]]
    others = second.members[second.starts[owner] + (turn + laps) % second.sizes[owner]]
    return Drawn(owner, ones, others)


@dataclass(frozen=True)
class Scores:
    """The scores among the nodes of some components."""

    left: Ints
    right: Ints
    log_odds: Floats
    """The known pairs, in order."""
    sides: Ints
    """Two nodes of the same side are no pair."""
    score: Callable[[Ints, Ints], Floats]
    vote: Callable[[Ints, Ints, Floats], Floats]
    """Given pairs and their log-odds, what they count for when other pairs connect their clusters."""

    @cached_property
    def _codes(self) -> Ints:
        return self.left * len(self.sides) + self.right

    def of(self, first: Ints, second: Ints) -> Floats:
        """The log-odds of any pairs."""
        left, right = np.minimum(first, second), np.maximum(first, second)
        found = find(self._codes, left * len(self.sides) + right)
        log_odds = np.append(self.log_odds, np.float32(0))[found]
        if len(absent := np.flatnonzero(found < 0)):
            log_odds[absent] = self.score(left[absent], right[absent])
        return log_odds

    def between(self, first: Sets, second: Sets) -> tuple[Floats, Floats]:
        """The mean vote and the mean log-odds between each two sets."""
        drawn = draw_pairs(first, second)
        apart = self.sides[drawn.first] != self.sides[drawn.second]
        owner, ones, others = (values[apart] for values in drawn)
        log_odds, count = self.of(ones, others), len(first.sizes)
        counted = self.vote(np.minimum(ones, others), np.maximum(ones, others), log_odds)
        pairs = np.maximum(np.bincount(owner, minlength=count), 1)
        return np.bincount(owner, counted, count) / pairs, np.bincount(owner, log_odds, count) / pairs


def votes(log_odds: Floats) -> Floats:
    """Scores as linkage averages them. A trace of the log-odds orders the sure pairs, which would all round to 1."""
    wide = log_odds.astype(np.float64)
    return probability(wide) + 1e-9 * np.maximum(wide, 0)


def confidence(labels: Ints, copies: Ints, score: Callable[[Ints, Ints], Floats]) -> Floats:
    """Each node's mean score with the other rows of its cluster, or NaN if it has none."""
    drawn = draw_pairs(Sets.of_nodes(np.arange(len(labels))), Sets.of_clusters(labels).only(labels), most=_MOST_FELLOWS)
    rows = copies[drawn.second] - (drawn.first == drawn.second)
    owner, first, second, rows = (values[rows > 0] for values in (*drawn, rows))
    scores = score(np.minimum(first, second), np.maximum(first, second))
    with np.errstate(invalid="ignore"):
        return np.bincount(owner, scores * rows, len(labels)) / np.bincount(owner, rows, len(labels))
