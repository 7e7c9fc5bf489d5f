"""The model gives a pair's log-odds as a sum, so that every score can be explained feature by feature."""

from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from dedup_core.base.arrays import Floats
from dedup_core.model.features import Evidence
from dedup_core.model.levels import LEVEL_COUNT, Level
from dedup_core.model.mixture import Mixture
from dedup_core.model.transliteration import Transliteration
from dedup_core.storage.artifacts import Artifact

NO_EVIDENCE = -20.0
"""The log-odds of two records that have no field in common, however many duplicates the table holds."""


@dataclass(frozen=True)
class Model:
    bias: float
    weights: Floats
    """The log-odds that each feature adds at each level."""
    mixture: Mixture | None = None
    """What tells people from their relatives. Beside it, `bias` and `weights` hold only what labels have taught."""
    by_rarity: Floats | None = None
    """What each feature adds when its values are equal, for each unit of the log of their rarity."""
    strictness: float = 0.0
    """How much of the bias was taken off because the table has few duplicates for its near misses."""
    transliteration: Transliteration | None = None
    """How the sources of a link in two scripts spell each other's names."""

    def log_odds(self, evidence: Evidence) -> Floats:
        """The log-odds that each pair is a match."""
        log_odds = np.full(evidence.levels.shape[1], self.bias)
        for feature in np.flatnonzero(self.weights.any(axis=1)).tolist():
            log_odds += self._added(evidence, feature)
        if self.mixture:
            log_odds += self.mixture.log_odds(evidence)
        return np.where(evidence.levels.any(axis=0), log_odds, NO_EVIDENCE).astype(np.float32)

    def shares(self, evidence: Evidence) -> tuple[Floats, Floats]:
        """Split each pair's log-odds into a share for each feature, and the rest, which is owed to the priors."""
        shares = np.reshape([self._added(evidence, at) for at in range(len(self.weights))], evidence.levels.shape)
        if self.mixture:
            shares = shares + self.mixture.shares(evidence)
        return shares, self.log_odds(evidence) - shares.sum(axis=0)

    def _added(self, evidence: Evidence, feature: int) -> Floats:
        added: Floats = self.weights[feature, evidence.levels[feature]]
        if self.by_rarity is not None and self.by_rarity[feature]:
            equal = evidence.levels[feature] == Level.EQUAL
            added[equal] += self.by_rarity[feature] * np.log(evidence.rarity[feature, equal])
        return added

    def save(self, out: Artifact) -> None:
        out.write_json("model.json", asdict(self, dict_factory=_with_lists))

    @staticmethod
    @lru_cache(maxsize=4)
    def load(artifact: Artifact) -> Model:
        stored = artifact.read_json("model.json")
        mixture = stored["mixture"] and Mixture(**_with_arrays(stored["mixture"]))
        by_rarity = np.array(stored["by_rarity"]) if stored.get("by_rarity") else None
        return Model(
            stored["bias"],
            np.array(stored["weights"]).reshape(-1, LEVEL_COUNT),
            mixture,
            by_rarity,
            stored.get("strictness", 0.0),
            Transliteration(**_with_arrays(stored["transliteration"])) if stored.get("transliteration") else None,
        )


def probability(log_odds: Floats) -> Floats:
    """The probability that these log-odds stand for."""
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def _with_lists(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in fields}


def _with_arrays(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value if name in ("kinds", "matching") else np.array(value) for name, value in fields.items()}
