"""Check where the threshold of one table lies, by how the number of matches changes with it.

Where a small move adds or drops many matches, the threshold cuts through a mode of the scores. The best one is mostly
where that number changes least.
"""

import numpy as np

from dedup_core.base.arrays import Floats
from dedup_core.model.limits import limits_of
from dedup_core.model.model import Model, probability
from dedup_core.model.neighbours import nearest
from dedup_core.model.sample import PairSample, compare_nodes
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema
from dedup_core.storage.artifacts import Artifact

_SHIFTS = np.arange(-5.0, 6)
_SPAN, _SHARPNESS, _PRIOR_PAIRS = 2, 1.5, 3
"""Matches are counted this far to either side, each by its score made so much sharper, and so many are added."""
_STEADINESS, _LEVEL_ENOUGH = 6, 0.03
_USUAL, _SPREAD, _STRICTEST = -0.5, 1.6, 2.5
_FEW_PER_NODE, _FOR_FEW, _MOST_FOR_FEW = 0.05, 1.5, 2.0
"""With fewer matches for each node, most doubtful pairs are none: so much is expected for each unit of their log."""
_WORTH_A_RISK, _MOST_GROWTH = 0.03, 3
_TOO_STEEP = (0.2, 0.4)
"""Where the log of the number of matches grows this fast, easing lets in a product's siblings, and is taken back."""
_PRIOR_NODES = 90
_MANY_CROWDED = 0.1
_FAR_ANCHORS, _FAR_NEIGHBOURS, _FAR_SEARCHED = 400, 200, 200_000


def steadiest_shift(
    model: Model, near: PairSample, nodes: Nodes, schema: Schema, counted: Artifact, *, least: float
) -> float:
    """How much to take off the log-odds, from `least` up. `near` holds distinct near pairs."""
    near = near.only(np.flatnonzero(near.anchor != near.other))
    log_odds, reach = model.log_odds(near.evidence), near.reach
    per_node = (reach * (log_odds > 0).sum() + _PRIOR_PAIRS) / max(1, nodes.count)
    if _is_crowded(near, log_odds):
        log_odds, reach = _farther_pairs(model, nodes, schema, counted)

    def matches(thresholds: Floats) -> Floats:
        counts: Floats = reach * probability(_SHARPNESS * (log_odds - thresholds[:, None])).sum(axis=1) + _PRIOR_PAIRS
        return counts

    counts = matches(np.arange(_SHIFTS[0] - _SPAN, _SHIFTS[-1] + _SPAN + 1))
    slopes, at_shifts = np.log(counts[: -2 * _SPAN] / counts[2 * _SPAN :]) / (2 * _SPAN), counts[_SPAN:-_SPAN]
    [now] = at_shifts[_SHIFTS == 0]
    expected = _USUAL + np.clip(_FOR_FEW * np.log(_FEW_PER_NODE / per_node), 0, _MOST_FOR_FEW)
    merit = -_STEADINESS * np.log(slopes + _LEVEL_ENOUGH) - ((_SHIFTS - expected) / _SPREAD) ** 2 / 2
    # Beyond a large mode of near misses the number is steady too, and the mean of two steady places is neither.
    merit[at_shifts > _MOST_GROWTH * now] = -np.inf
    weights = np.exp(merit - merit.max()) * (np.abs(_SHIFTS - _SHIFTS[merit.argmax()]) <= _SPAN)
    shift = np.average(_SHIFTS, weights=weights) * nodes.count / (nodes.count + _PRIOR_NODES)
    if shift < 0:  # Within an empty gap, the stricter side is the safer.
        [gained] = matches(np.array([shift]))
        shift *= min(1, (gained / now - 1) / _WORTH_A_RISK)
    shift = min(max(float(shift), least), _STRICTEST)
    if not limits_of(schema.kind).eased_where_steep:
        eased = max(0, -model.strictness - shift)
        shift += eased * float(np.interp(np.interp(shift, _SHIFTS, slopes), _TOO_STEEP, [0, 1]))
    return round(shift, 2)


def _is_crowded(near: PairSample, log_odds: Floats) -> bool:
    """Whether entities are so large that their records' nearest neighbours hold few of the near misses."""
    anchors, owners = np.unique(near.anchor, return_inverse=True)
    crowded = 2 * np.bincount(owners, log_odds > 0) > np.bincount(owners)
    return near.node_count > _FAR_ANCHORS and bool(crowded.sum() > _MANY_CROWDED * len(anchors))


def _farther_pairs(model: Model, nodes: Nodes, schema: Schema, counted: Artifact) -> tuple[Floats, float]:
    """The log-odds of a few nodes with many neighbours each, and how many of the table's pairs each stands for."""
    searched = min(nodes.count, _FAR_SEARCHED)
    anchors = range(_FAR_ANCHORS)
    pairs = nearest(anchors, _FAR_NEIGHBOURS, nodes, schema, counted, across_sources=False, among=searched)
    log_odds = model.log_odds(compare_nodes(*pairs, nodes, schema, counted))
    return log_odds, nodes.count**2 / (2 * _FAR_ANCHORS * searched)
