"""Check where a link's threshold lies by counting false matches, without labels.

A record with a sure match is also a decoy: without that match it would have none, so whatever it would then be linked
to is wrong. How often decoys are linked says how often the records that truly have no match are (the target-decoy
method).
"""

import numpy as np

from dedup_core.base.arrays import Floats
from dedup_core.model.competition import messages_of
from dedup_core.model.sample import PairSample

_SHIFTS = np.arange(-6.0, 8)
_LENIENT = 2
"""The records that are not linked even at this shift tell how many have no match."""
_SURE, _HOPELESS = 1.0, -14.0
_COST = 2.3
"""Of a false link, where any link gains 1. At 2, a miss would be as bad."""
_SHIFT_COST, _NOISE = 0.002, 0.01
"""As shares of all links: of the square of a shift, and the gain that is too small to trust."""
_HANDICAP = 0.5
"""A decoy's words are in its true match too. So they look commoner, and count for less, than if it had none."""
_PRIOR_DECOYS = 30
_FREE_OF_DUPLICATES = 3.0
"""With less rivalry than this, the decoys' other candidates are often true matches too."""


def shift_by_decoys(log_odds: Floats, near: PairSample, sizes_by_source: list[int]) -> float:
    """What to add to the log-odds of a link's distinct near pairs."""
    if near.rivalry_limits.min() < _FREE_OF_DUPLICATES:
        return 0.0
    largest = int(np.argmax(sizes_by_source))
    records = np.unique(near.anchor[near.sources[0] != largest])
    near, log_odds = near.only(hopeful := np.flatnonzero(log_odds > _HOPELESS)), log_odds[hopeful].astype(np.float64)
    # The pairs of a record with a candidate in the largest source.
    ends = np.append(near.anchor, near.other)
    own = np.flatnonzero((np.append(*near.sources[::-1]) == largest) & np.isin(ends, records))
    pairs, owners = own % max(1, len(log_odds)), np.searchsorted(records, ends[own])

    def heard(shift: float) -> tuple[Floats, Floats]:
        """Each pair's log-odds after its candidate's other pairs, and after its own rivals too."""
        messages = messages_of(near.anchor, near.other, log_odds + shift, near.sources, near.rivalry_limits)
        wanted = log_odds[pairs] + shift + np.roll(messages, len(log_odds))[own]
        return wanted, wanted + messages[own]

    sure = heard(0)[1] > _SURE
    decoys, others = len(np.unique(owners[sure])), np.isin(owners, owners[sure]) & ~sure
    if not decoys:
        return 0.0
    linked, fooled = np.zeros((2, len(_SHIFTS)))
    for at, shift in enumerate(_SHIFTS):
        wanted, final = heard(shift)
        odds = np.exp(np.minimum(wanted[others] + _HANDICAP, 30))
        wins = 2 * odds > 1 + np.bincount(owners[others], odds)[owners[others]]
        linked[at], fooled[at] = len(np.unique(owners[final > 0])) / len(records), wins.sum() / decoys
    unmatched = min(1, (1 - linked[_SHIFTS == _LENIENT].sum()) / (1.01 - fooled[_SHIFTS == _LENIENT].sum()))
    gains = (linked - _COST * unmatched * fooled) / linked[_SHIFTS == 0] - _SHIFT_COST * _SHIFTS**2
    shift = np.average(_SHIFTS, weights=np.exp((gains - gains.max()) / _NOISE))
    return round(float(shift) * decoys / (decoys + _PRIOR_DECOYS), 2)
