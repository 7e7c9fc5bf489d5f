"""Which matcher a run uses. Its `profile` artifact says, so every later artifact is named by the choice."""

from dedup_core.config.matchers import Distances, Weighted
from dedup_core.matchers.distances import DistanceMatcher
from dedup_core.matchers.interfaces import Matcher
from dedup_core.matchers.learned import LearnedMatcher
from dedup_core.matchers.weighted import WeightedMatcher
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import ProfileFacts


def matcher_of(profiled: Artifact[ProfileFacts]) -> Matcher:
    facts = profiled.facts
    if "distances" in facts:
        return DistanceMatcher(Distances.model_validate(facts["distances"]), facts["kinds"])
    if "weighted" in facts:
        return WeightedMatcher(Weighted.model_validate(facts["weighted"]), profiled)
    return LearnedMatcher(profiled)
