"""The rule search stage: which pairs the matcher wants compared."""

from dedup_core.matchers.choice import matcher_of
from dedup_core.records.clean.nodes import Nodes
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import SEARCH_RULES, CleanFacts, LearnFacts, ProfileFacts, SearchFacts
from dedup_core.store.job import Job


@stage(SEARCH_RULES, "Choosing blocking rules", lambda job: job.config.blocking)
def search_rules(
    out: Artifact,
    job: Job,
    profiled: Artifact[ProfileFacts],
    cleaned: Artifact[CleanFacts],
    learned: Artifact[LearnFacts],
) -> SearchFacts:
    """Choose the blocking rules, unless the config names them."""
    return matcher_of(profiled).search_rules(out, Nodes(cleaned), learned, job.config.blocking)
