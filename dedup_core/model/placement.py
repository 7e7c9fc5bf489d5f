"""Find, without labels, where a table's matches begin.

The starting model ranks the pairs of a new table well, but its scores are off by some amount: a dirty table's matches
score low, and a table of near namesakes has near misses that score high. The scores of near misses thin out steadily,
and matches make a second mode above them. So both are fitted to the histogram, and the threshold goes where the second
overtakes the first, as for a local false discovery rate (Efron 2004).
"""

import numpy as np

from dedup_core.base.arrays import Flags, Floats
from dedup_core.model.model import probability

_EDGES = np.arange(-14.0, 17.0)
_LOWEST, _HIGHEST, _WITHOUT_MODE = -7.0, 4.0, 1.5
"""How far the threshold may move. Where no second mode shows, it is a little strict."""
_FEWEST_MATCHES = 0.02
"""A second mode holds at least this many pairs for each node."""
_MISFIT = 0.25
"""How far, as a log, a count may stray from the fit besides its sampling noise."""
_SURE, _SURE_PER_NODE, _STRICTEST, _LENIENCY = 1.0, 0.04, 1.7, 4.5
_SURE_PER_EQUAL = 4
"""Among true copies some are clean. At most this many sure pairs count for each that is."""
_WITHIN_BIN = 1.0
"""The crossing is found as the first whole bin past it, and linkage drops some pairs just above it."""
_TRUST = 0.87
"""The further a crossing is from the starting model's, the likelier it is a misfit. It moves by this share."""
_NEGLIGIBLE, _LEEWAY = 0.02, 1.0
_PRIOR_NODES, _UNSEEN = 30, 0.4
"""A table of fewer nodes shows little, and gets about this threshold."""
# Every candidate fit: the decay and bend of the near misses, and the middle, width and share of the matches.
_DECAY, _BEND, _MIDDLE, _WIDTH, _SHARE = (
    axis.reshape(-1, 1)
    for axis in np.meshgrid(
        [0.25, 0.35, 0.5, 0.7, 1.0],
        [0, 0.02, 0.05],
        np.arange(-5, 11, 1.5),
        [1.7, 2.7, 4],
        probability(np.arange(-9, 3, 0.7)),
    )
)


def threshold_of(
    log_odds: Floats, clean: Flags, pairs_per_node: float, node_count: int, field_count: int
) -> tuple[float, float]:
    """The log-odds at which a pair is as likely a match as not, given those of a sample of near neighbours.

    Then the lowest that they may be moved to, given how few sure matches there are.

    Each pair of the sample stands for `pairs_per_node` of the table's pairs for each node. The `clean` pairs have
    the same name, and no other size, page or place.
    """
    counts = np.histogram(np.minimum(log_odds, _EDGES[-1]), _EDGES)[0]
    # Below their own mode, pairs are missing only because they are nobody's nearest.
    start = int(np.convolve(counts, [1, 2, 1], "same")[:9].argmax()) + 2
    counts, edges = counts[start:], _EDGES[start:-1]
    steps = edges - edges[0]
    misses = (1 - _SHARE) * _shares(np.exp(-_DECAY * steps - _BEND * steps**2))
    matches = _SHARE * _shares(np.exp(-0.5 * ((edges + 0.5 - _MIDDLE) / _WIDTH) ** 2))
    crossing = np.where(matches > misses, edges, edges[-1]).min(axis=1, keepdims=True)
    errors = np.log1p((misses + matches) * counts.sum()) - np.log1p(counts)
    misfit = (errors**2 / (_MISFIT**2 + 1 / (counts + 1))).sum(axis=1, keepdims=True)
    per_node = pairs_per_node * node_count / (node_count + 3 * _PRIOR_NODES)
    likely, equal = (log_odds > 0).sum() * per_node, (clean & (log_odds > -1)).sum() * per_node
    sure = min((log_odds > _SURE).sum() * per_node + equal / 4, _SURE_PER_EQUAL * equal)
    misfit += sum(((value - usual) / spread) ** 2 for value, usual, spread in _priors(crossing, likely))
    found = (matches * (edges >= crossing)).sum(axis=1, keepdims=True) * counts.sum() * pairs_per_node
    crossing = np.clip(crossing, _LOWEST, np.where(found < _FEWEST_MATCHES, _WITHOUT_MODE, _HIGHEST))
    fitted = _TRUST * np.average(crossing, weights=np.exp((misfit.min() - misfit) / 2)) - _WITHIN_BIN
    if fitted < 0 and (log_odds > fitted).any():
        # Within an empty gap, the side nearer to the starting model's own verdict is the safer.
        fitted = min(0, np.quantile(log_odds[log_odds > fitted], _NEGLIGIBLE))
    # A catalogue's sizes and flavours make a mode too. Only sure matches show that a low one is of dirty copies.
    # And the more fields there are, the more of them a near miss agrees on.
    least = _STRICTEST + np.log(field_count) - _LENIENCY * np.log1p(sure / _SURE_PER_NODE)
    seen = node_count / (node_count + _PRIOR_NODES)
    return seen * max(fitted, least) + (1 - seen) * _UNSEEN, seen * least + (1 - seen) * _LOWEST - _LEEWAY


def _priors(crossing: Floats, likely: float) -> list[tuple[Floats, float, float]]:
    """Some numbers of each candidate fit, with their usual value and its standard deviation.

    The more likely matches each node has, the more of its doubtful pairs are matches too.
    """
    return [
        (_MIDDLE, 4, 4),
        (np.log(_DECAY + 8 * _BEND), np.log(0.6), 0.3),
        (_BEND, 0, 0.03),
        (np.minimum(crossing, 5), -1.5 * np.log1p(likely / 0.2), 1.5),
    ]


def _shares(heights: Floats) -> Floats:
    shares: Floats = heights / heights.sum(axis=1, keepdims=True)
    return shares
