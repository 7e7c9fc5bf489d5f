"""Rows of two sources that are plainly about one thing, and what they show about the sources' columns.

Headers and vocabularies only suggest which columns belong together. Rows that share their rare words, in whatever
columns, show it.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np

from dedup_core.base.arrays import Ints
from dedup_core.base.roles import Role
from dedup_core.records.profile.candidate import Candidate, Group
from dedup_core.records.profile.row_pairs import Texts, clear_pairs, likely_pairs

FEWEST_PAIRS, _COMPARED_PAIRS = 20, 300
_ENOUGH_PAIRS, _MOST_PAIRS = 120, 500
_UNRELATED = 0.08
_NEARER = 0.6
"""Counterparts' numbers lie nearer to each other than this share of the distance between strangers'."""
_FEWEST_USES, _MOST_CODES, _DETERMINED, _MOSTLY_DETERMINED = 2, 300, 0.8, 0.5


@dataclass
class Counterparts:
    """For the samples of any two sources, found when first asked for."""

    sources: Sequence[Sequence[Candidate]]
    find: Callable[[Texts, Texts], Ints] = clear_pairs
    surer: Counterparts | None = None
    """Their pairs are used instead, where there are enough."""
    _pairs: dict[tuple[str, str], Ints] = field(default_factory=dict)

    @cached_property
    def likely(self) -> Counterparts:
        """More, of which some are only siblings. They can show what belongs together, but hardly what does not."""
        return Counterparts(self.sources, likely_pairs, self)

    def of(self, source: str) -> list[Candidate]:
        return [own for candidates in self.sources for own in candidates if own.source == source]

    def between(self, first: str, second: str) -> Ints:
        """The rows of each pair, in these two sources' samples."""
        if self.surer and len(pairs := self.surer.between(first, second)) >= _ENOUGH_PAIRS:
            return pairs[:_MOST_PAIRS]
        if first > second:
            return self.between(second, first)[:, ::-1]
        if (first, second) not in self._pairs:
            sides = (dict.fromkeys(own.column for own in self.of(source)) for source in (first, second))
            self._pairs[first, second] = self.find(*([column.text for column in side] for side in sides))
        return self._pairs[first, second]

    def share_within(self, part: Candidate, whole: Candidate) -> float | None:
        """How much of one column's words the counterpart has in another, from 0 for chance to 1. None if unknown."""
        if len(pairs := self.filled(part, whole, _COMPARED_PAIRS)) < FEWEST_PAIRS:
            return None
        ours, theirs = ([set(values[side].split()) for values in pairs] for side in (0, 1))
        found, by_chance = (
            np.mean([len(own & other) / len(own) for own, other in zip(ours, others, strict=True)])
            for others in (theirs, theirs[1:] + theirs[:1])
        )
        return float((found - by_chance) / (1.01 - by_chance))

    def agreement(self, first: Candidate, second: Candidate) -> float | None:
        """How far two columns hold the same words, from 0 to 1."""
        forth, back = self.share_within(first, second), self.share_within(second, first)
        return None if forth is None or back is None else (forth + back) / 2

    def differ_in_size(self, first: Candidate, second: Candidate) -> bool:
        """Whether two columns of numbers are known to measure different things."""
        if len(pairs := self.filled(first, second, _COMPARED_PAIRS)) < FEWEST_PAIRS:
            return False
        ours, theirs = np.log(np.abs(np.array(pairs, float))).T
        return bool(np.median(np.abs(ours - theirs)) > _NEARER * np.median(np.abs(ours - np.roll(theirs, 1))))

    def is_unmatched(self, group: Group) -> bool:
        """Whether no other source has its column, or only one that looked like it."""
        if group.is_name or any(own.parts for own in group.members):
            return False
        if len(group.members) != 2:
            return len(group.members) == 1
        first, second = group.members
        if first.chosen or second.chosen:
            return False
        if first.role is second.role is Role.QUANTITY:
            return self.differ_in_size(first, second)
        if first.name == second.name and first.role is second.role:
            return False
        agreement = self.agreement(first, second)
        return agreement is not None and agreement < _UNRELATED

    def share_filled(self, first: Candidate, second: Candidate) -> float:
        return len(self.filled(first, second)) / max(1, len(self.between(first.source, second.source)))

    def recoding(self, codes: Candidate, words: Candidate) -> dict[str, str]:
        """What each value of one column stands for in the other, if they say one thing as "TX" and "Texas" do."""
        if max(codes.column.distinct, words.column.distinct) > _MOST_CODES:
            return {}
        pairs = self.filled(codes, words)
        (meanings, forth), (_, back) = _meanings(pairs), _meanings([(second, first) for first, second in pairs])
        return meanings if len(pairs) >= FEWEST_PAIRS and forth > _DETERMINED and back > _MOSTLY_DETERMINED else {}

    def filled(self, first: Candidate, second: Candidate, most: int | None = None) -> list[tuple[str, str]]:
        """The cleaned values of the pairs that have both."""
        ours, theirs = self.between(first.source, second.source).T.tolist()
        pairs = zip(map(first.cleaned.__getitem__, ours), map(second.cleaned.__getitem__, theirs), strict=True)
        return list(islice(filter(all, pairs), most))


def _meanings(pairs: list[tuple[str, str]]) -> tuple[dict[str, str], float]:
    """The usual partner of each first value, and how much better than the commonest of all they foretell the rest."""
    usual: dict[str, tuple[str, int]] = {}
    for (code, word), count in sorted(Counter(pairs).items(), key=lambda item: (-item[1], item[0])):
        usual.setdefault(code, (word, count))
    uses = Counter(code for code, _ in pairs)
    meanings = {
        code: word for code, (word, count) in sorted(usual.items()) if count >= _FEWEST_USES and 2 * count > uses[code]
    }
    # The first use of a value foretells itself, and is left out.
    repeats, right = len(pairs) - len(usual), sum(count - 1 for _, count in usual.values())
    by_chance = max(Counter(word for _, word in pairs).values(), default=0) / max(1, len(pairs))
    return meanings, (right / (repeats + 3) - by_chance) / (1.01 - by_chance)
