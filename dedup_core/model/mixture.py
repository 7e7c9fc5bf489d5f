"""A Fellegi-Sunter mixture with several kinds of pair, of which the first few are matches.

Each kind has a prior and, for each feature and level, a likelihood ratio against strangers. A pair's odds are the sum
over the kinds that match, divided by the sum over strangers and the kinds that do not.
"""

from dataclasses import dataclass

import numpy as np

from dedup_core.base.arrays import Floats, frozen, kernel
from dedup_core.model.features import Evidence
from dedup_core.model.levels import Levels

_DEGREES = 16


@dataclass(frozen=True)
class Mixture:
    kinds: list[str]
    matching: int
    priors: Floats
    """The odds of each kind against strangers."""
    flat: Floats
    """By feature, level and kind: the part of the likelihood ratio that is the same for every value."""
    scaled: Floats
    """The part that grows with the rarity of the values."""
    powers: Floats
    """By feature and level: the power of the rarity that `scaled` is multiplied by, 1 or 1/2."""

    def likelihoods(self, evidence: Evidence) -> Floats:
        """For each pair, the relative weight of each kind, and last of strangers."""
        return _likelihoods(*map(frozen, (*evidence, self.priors, self.flat, self.scaled, self.powers)))

    def log_odds(self, evidence: Evidence) -> Floats:
        kinds = self.likelihoods(evidence).T
        log_odds: Floats = np.log((sum(kinds[: self.matching]) + 1e-150) / (sum(kinds[self.matching :]) + 1e-150))
        return log_odds

    def shares(self, evidence: Evidence) -> Floats:
        """What each feature says for the kinds that match, less what it says for the others.

        The evidence is turned up by degrees from nothing to its full strength, and each feature is credited with what
        it adds on the way (Aumann-Shapley values). So an address that relatives would share too is worth little.
        """
        features = range(len(evidence.levels))
        totals = sum((self._log_ratios(evidence, feature) for feature in features), np.zeros((1, 1)))
        blend = np.zeros((len(self.priors), evidence.levels.shape[1]))
        for strength in (np.arange(_DEGREES) + 0.5) / _DEGREES:
            kinds = np.exp(np.clip(np.log(self.priors + 1e-300)[:, None] + strength * totals, -600, 600))
            matching, others = np.split(kinds, [self.matching])
            blend += np.vstack([matching / matching.sum(axis=0), -others / (1 + others.sum(axis=0))]) / _DEGREES
        shares = [(self._log_ratios(evidence, feature) * blend).sum(axis=0) for feature in features]
        return np.reshape(shares, evidence.levels.shape)

    def _log_ratios(self, evidence: Evidence, feature: int) -> Floats:
        """By kind and pair."""
        levels, rarity = evidence.levels[feature], evidence.rarity[feature]
        flat, scaled = self.flat[feature].T[:, levels], self.scaled[feature].T[:, levels]
        ratios: Floats = np.log(flat + scaled * rarity ** self.powers[feature, levels])
        return ratios


@kernel
def _likelihoods(
    levels: Levels, rarity: Floats, priors: Floats, flat: Floats, scaled: Floats, powers: Floats
) -> Floats:
    kinds = len(priors)
    out = np.empty((levels.shape[1], kinds + 1))
    for pair in range(levels.shape[1]):
        for kind in range(kinds + 1):
            out[pair, kind] = priors[kind] if kind < kinds else 1
        for feature in range(levels.shape[0]):
            level = levels[feature, pair]
            boost = np.sqrt(rarity[feature, pair]) if powers[feature, level] < 1 else rarity[feature, pair]
            for kind in range(kinds):
                out[pair, kind] *= flat[feature, level, kind] + scaled[feature, level, kind] * boost
            if feature % 16 == 15:  # A wide table would overflow.
                largest = 0.0
                for kind in range(kinds + 1):
                    largest = max(largest, out[pair, kind])
                for kind in range(kinds + 1):
                    out[pair, kind] /= largest
    return out
