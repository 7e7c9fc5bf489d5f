"""The report stage: one offline page on a run."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version

import numpy as np

from dedup_core.base.arrays import column
from dedup_core.inputs.rows import Rows
from dedup_core.matchers.choice import matcher_of
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema
from dedup_core.report.examples import notable_entities
from dedup_core.report.field_weights import field_weights
from dedup_core.report.filled import filled_shares
from dedup_core.report.placeholders import as_written
from dedup_core.report.records import Shown, show
from dedup_core.stages.search_rules import search_rules
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import (
    CLEAN,
    CLUSTER,
    IDENTIFY,
    LEARN,
    PROFILE,
    READ,
    REPORT,
    SEARCH_RULES,
    ReportFacts,
)
from dedup_core.store.job import Job
from dedup_core.store.report_page import REPORT_FILE

_MISSED_PAIRS = 5


@cache
def _look() -> str:
    """A hash of what shapes the page besides the code."""
    from dedup_core.report.markup import TEMPLATES

    templates = b"".join(path.read_bytes() for path in sorted(TEMPLATES.iterdir()))
    return hashlib.sha256(version("pygal").encode() + templates).hexdigest()


@stage(REPORT, "Making the report", lambda job: (job.config.thresholds, _look()))
def report(out: Artifact, job: Job, made: Sequence[Artifact]) -> ReportFacts:
    """Write `report.html` from the artifacts of every earlier stage, in order."""
    from dedup_core.report import charts
    from dedup_core.report.cautions import cautions
    from dedup_core.report.markup import environment

    by_stage, seconds = {}, Counter[str]()
    for artifact in made:
        by_stage[artifact.stage] = artifact
        seconds[artifact.stage] += artifact.manifest["seconds"]
    facts = {name: artifact.facts for name, artifact in by_stage.items()}
    rows, schema, nodes = Rows(by_stage[READ]), Schema.load(by_stage[PROFILE]), Nodes(by_stage[CLEAN])
    matcher = matcher_of(by_stage[PROFILE])
    learned, strength = matcher.learns, matcher.clusterer(job.config).strength
    largest, weakest = notable_entities(rows, schema, by_stage[CLUSTER], by_stage[IDENTIFY], strength)
    found = list(cautions(facts, link=job.config.link)) if learned and not job.config.index_only else []
    page = (
        environment()
        .get_template(REPORT_FILE)
        .render(
            facts=facts,
            rows=rows,
            schema=schema,
            thresholds=job.config.thresholds,
            cautions=found,
            filled=filled_shares(nodes, schema) if learned else [],
            written=as_written(rows, schema),
            missed=_missed_pairs(job, by_stage, rows, schema) if learned else None,
            field_weights=field_weights(nodes, by_stage[PROFILE], by_stage[LEARN]) if learned else [],
            learned=learned,
            largest=largest,
            weakest=weakest,
            seconds=seconds,
            charts=charts,
        )
    )
    out.write_once(REPORT_FILE, page.encode())
    return {"cautions": [caution._asdict() for caution in found]}


def _missed_pairs(job: Job, made: dict[str, Artifact], rows: Rows, schema: Schema) -> list[list[Shown]] | None:
    """The likeliest sampled matches that no rule covers, or None if the sample was of an earlier version's nodes."""
    if search_rules.locate(job, made[PROFILE], made[CLEAN], made[LEARN]) != made[SEARCH_RULES]:
        return None
    missed = made[SEARCH_RULES].read("uncovered").sort_by([("score", "descending")])[: 2 * _MISSED_PAIRS]
    ends = np.sort([column(missed, "anchor"), column(missed, "other")], axis=0)
    ends = np.unique(ends.T, axis=0)[:_MISSED_PAIRS]  # Either record of a pair may have been the anchor.
    records = show(rows, schema, column(Nodes(made[CLEAN]).take(ends.ravel(), ["row"]), "row"))
    return [records[at : at + 2] for at in range(0, len(records), 2)]
