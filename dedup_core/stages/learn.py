"""The learn stage: what the matcher must count or fit over the whole table."""

from dedup_core.base.arrays import column
from dedup_core.cluster.forced import decided_nodes
from dedup_core.matchers.choice import matcher_of
from dedup_core.records.clean.nodes import Nodes
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import LEARN, CleanFacts, DecisionFacts, LearnFacts, ProfileFacts
from dedup_core.store.job import Job


@stage(LEARN, "Learning the model", lambda job: job.config.link)
def learn(
    out: Artifact,
    job: Job,
    profiled: Artifact[ProfileFacts],
    cleaned: Artifact[CleanFacts],
    decided: Artifact[DecisionFacts],
) -> LearnFacts:
    """Fit the model to the nodes, and to the pairs that were decided or labelled."""
    nodes = Nodes(cleaned)
    labelled = decided_nodes(decided, nodes)
    labelled = labelled.filter(~column(labelled, "doubted")).sort_by([("left", "ascending"), ("right", "ascending")])
    return matcher_of(profiled).learn(out, nodes, labelled, link=job.config.link)
