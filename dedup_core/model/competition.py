"""When sources are mostly free of duplicates, a record's candidates in one source compete for it.

Each end of a pair tells the other how free it is: one over one plus the odds of its other candidates there, each
discounted by how free that candidate is in turn. This is belief propagation for a matching, and the log-odds of a pair
are its own plus the two messages. A source that turns out to hold duplicates competes only that much more weakly.
"""

import numpy as np

from dedup_core.base.arrays import Floats, Ints, order_of, owners_of, runs_of

ROUNDS = 5
"""Odd rounds underestimate and even ones overestimate, so this errs on the side of not matching."""
MOST_RIVALRY = 9.0
"""A source may hold a few duplicates, so a pair that is sure enough survives any rival."""


def rivalry(left: Ints, right: Ints, log_odds: Floats, sources: tuple[Ints, Ints], limits: Floats) -> Floats:
    """The sum of the two messages for each of some distinct pairs held in memory."""
    both = messages_of(left, right, log_odds, sources, limits)
    return both[: len(left)] + both[len(left) :]


def messages_of(left: Ints, right: Ints, log_odds: Floats, sources: tuple[Ints, Ints], limits: Floats) -> Floats:
    """How free the left end of each pair is, then the right end, given their sources.

    `limits[a, b]` is the most that a pair loses because its record of source `a` has other candidates in `b`.
    """
    contests = np.append(left << 16 | sources[1], right << 16 | sources[0])
    order, messages = order_of(contests), np.zeros(len(contests))
    offsets, most = runs_of(contests[order]), np.append(limits[sources], limits[sources[::-1]])[order]
    for _ in range(ROUNDS):
        messages[order] = freedom(offsets, (np.tile(log_odds, 2) + np.roll(messages, len(left)))[order], most)
    return messages


def freedom(offsets: Ints, log_odds: Floats, most: Floats) -> Floats:
    """For each candidate, minus the log of one plus the odds of the others in its run, down to minus `most`."""
    if not len(log_odds):
        return log_odds
    starts, owners = offsets[:-1], owners_of(offsets)
    odds = np.exp(np.clip(log_odds, -300, 300), dtype=np.float64)
    best = odds == np.maximum.reduceat(odds, starts)[owners]
    best &= (np.add.reduceat(best, starts, dtype=np.int64) == 1)[owners]
    # The best is summed apart, since subtracting it from the total would round its rivals away.
    top, rest = (np.add.reduceat(odds * chosen, starts)[owners] for chosen in (best, ~best))
    return -np.minimum(np.log1p(np.where(best, rest, top + np.maximum(rest - odds, 0))), most)
