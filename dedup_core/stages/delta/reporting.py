"""A delta version's report is made when it is first asked for, so an update without an export does not wait for it."""

from dataclasses import replace
from typing import Any

import numpy as np

from dedup_core.base.arrays import column
from dedup_core.publish.deltas.views import PairsView
from dedup_core.stages.block_again import restore_index
from dedup_core.stages.report import report
from dedup_core.stages.score import histogram_of
from dedup_core.storage import facts
from dedup_core.storage.artifacts import Artifact
from dedup_core.store import report_page
from dedup_core.store.leases import leased
from dedup_core.store.versions import Version, base_of

_STAGES: list[facts.StageName[Any]] = [
    facts.READ,
    facts.DECISIONS,
    facts.PROFILE,
    facts.CLEAN,
    facts.LEARN,
    facts.SEARCH_RULES,
    facts.BLOCK,
    facts.SCORE,
    facts.CLUSTER,
    facts.IDENTIFY,
    facts.TABULATE,
]


def report_of(version: Version) -> bytes:
    """The report of any version, as `report_page` gives that of a full one."""
    if not version.base:
        return report_page.report_page(version)
    restore_index(full := base_of(version))
    made: dict[str, Artifact] = {facts.BLOCK: full.artifact(facts.BLOCK), facts.SCORE: _with_every_score(version)}
    inputs = [made.get(stage) or version.artifact(stage) for stage in _STAGES]
    with leased(version.store):
        artifacts = version.artifacts | {facts.REPORT: report(version.job(), inputs).name}
        return report_page.report_page(version.model_copy(update={"artifacts": artifacts}))


def _with_every_score(version: Version) -> Artifact:
    view = version.artifact(facts.SCORE)
    assert isinstance(view, PairsView)
    pairs = (view.read(f"pairs-{part}") for part in range(len(view.splice.nodes.sizes)))
    histogram = np.sum([histogram_of(column(own, "log_odds")) for own in pairs], axis=0)
    return replace(view, summary={facts.SCORE: view.facts | {"histogram": histogram.tolist()}})
