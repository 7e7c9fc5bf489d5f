"""The stages in their order. However a run is started, this is the code that it runs."""

from functools import partial
from typing import NamedTuple

from dedup_core.inputs.changes import Changes
from dedup_core.inputs.rows import Rows
from dedup_core.matchers.choice import matcher_of
from dedup_core.model.drift import schema_changed, values_changed
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema
from dedup_core.stages.apply import with_changes
from dedup_core.stages.block import block
from dedup_core.stages.clean import clean
from dedup_core.stages.cluster import cluster
from dedup_core.stages.compare import compare
from dedup_core.stages.decisions import decisions
from dedup_core.stages.delta.merge import going_on_from_delta
from dedup_core.stages.identify import identify
from dedup_core.stages.learn import learn
from dedup_core.stages.number import entity_column, number
from dedup_core.stages.profile import profile
from dedup_core.stages.read import read
from dedup_core.stages.recognise import carry_keys, recognise
from dedup_core.stages.report import report
from dedup_core.stages.score import score
from dedup_core.stages.search_rules import search_rules
from dedup_core.stages.stage import AnyStage, Step
from dedup_core.stages.tabulate import check_output, tabulate
from dedup_core.stages.unlisted import has_unlisted, unlisted_records
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import (
    COMPARE,
    BlockFacts,
    CleanFacts,
    ClusterFacts,
    CompareFacts,
    DecisionFacts,
    LearnFacts,
    ProfileFacts,
    ReadFacts,
    RecogniseFacts,
    ScoreFacts,
    SearchFacts,
)
from dedup_core.store.job import Job
from dedup_core.store.pin import Update
from dedup_core.store.start import LEARNING_STAGES
from dedup_core.store.versions import read_version
from dedup_core.write_back.request import check_write_back

STAGES: tuple[AnyStage, ...] = (
    read,
    recognise,
    decisions,
    profile,
    clean,
    learn,
    search_rules,
    block,
    compare,
    score,
    cluster,
    identify,
    number,
    tabulate,
    report,
)


class Trained(NamedTuple):
    """The schema, the nodes, the model and the blocking rules."""

    profiled: Artifact[ProfileFacts]
    cleaned: Artifact[CleanFacts]
    learned: Artifact[LearnFacts]
    searched: Artifact[SearchFacts]


def resolve(job: Job, step: Step) -> dict[str, Artifact]:
    """Run every stage, and return the artifacts for `commit`. Until then, readers of the store see nothing new."""
    if job.pin.on_delta:
        job = going_on_from_delta(job, step, read_version(job.store, job.pin.parent))
    rows, recognised = known_rows(job, step)
    check_output(job, Rows(rows))
    check_write_back(job, Rows(rows))
    decided = step(decisions, job, rows)
    trained = kept_model(job, step, rows, decided) or new_model(job, step, rows, decided)
    profiled, cleaned, learned, searched = trained
    index = step(block, job, profiled, cleaned, learned, searched)
    shards, scored, clusters = find_entities(job, step, rows, decided, trained, index)
    ids = step(identify, job, rows, clusters)
    published = step(number, job, rows, clusters) if entity_column(job) else rows
    tables = step(tabulate, job, published, profiled, clusters, ids)
    made: list[Artifact] = [rows, recognised, decided, profiled, cleaned, learned, searched]
    made += [index, *shards, scored, clusters, ids]
    page = step(report, job, [*made, tables])
    by_stage = {artifact.stage: artifact for artifact in (*made, published, tables, page) if artifact not in shards}
    return by_stage | {f"{COMPARE}-{position}": shard for position, shard in enumerate(shards)}


def find_entities(
    job: Job,
    step: Step,
    rows: Artifact[ReadFacts],
    decided: Artifact[DecisionFacts],
    trained: Trained,
    index: Artifact[BlockFacts],
) -> tuple[list[Artifact[CompareFacts]], Artifact[ScoreFacts], Artifact[ClusterFacts]]:
    """From the block index to the clusters."""
    profiled, cleaned, learned, _ = trained
    work = [(profiled, learned, index, shard) for shard in range(index.facts["shards"])]
    shards = [] if job.config.index_only else step.each(compare, job, work)
    scored = step(score, job, cleaned, learned, shards)
    return shards, scored, step(cluster, job, rows, profiled, learned, cleaned, decided, scored)


def known_rows(job: Job, step: Step) -> tuple[Artifact[ReadFacts], Artifact[RecogniseFacts]]:
    """The rows under their lasting keys, and the register that the next run knows them by."""
    known = job.pin.known
    own = Artifact[ReadFacts].named(job.store, known.rows) if known else None
    if own and job.pin.update:
        rows = _updated(job, step, job.pin.update) or own
    elif own and job.pin.same_rows and own.is_complete():
        rows = own
    else:
        rows = _with_unlisted(job, step, read_input(job, step))
    recognised = Artifact[RecogniseFacts].named(job.store, known.recognised) if known and known.recognised else None
    # The parent's rows would be recognised as the parent did it, so a run that repeats it makes nothing new.
    if not (recognised and recognised.is_complete() and (rows is own or recognised.facts["read"] == rows.name)):
        recognised = step(recognise, job, rows, known)
    carried = recognised.facts["rekeyed"] and recognised.facts["read"] == rows.name
    return (step(carry_keys, job, rows, recognised) if carried else rows), recognised


def _updated(job: Job, step: Step, update: Update) -> Artifact[ReadFacts] | None:
    """The parent's rows with the changes, unless these change nothing."""
    before = Artifact[ReadFacts].named(job.store, update.rows)
    before.require_complete()
    after = updated_rows(job, step, before, update.changes)
    return None if after == before else after


def updated_rows(job: Job, step: Step, rows: Artifact[ReadFacts], changes: Changes) -> Artifact[ReadFacts]:
    """The rows with the added records that wait, and then with the changes."""
    return with_changes(job, step, _with_unlisted(job, step, rows), changes)


def _with_unlisted(job: Job, step: Step, rows: Artifact[ReadFacts]) -> Artifact[ReadFacts]:
    if not has_unlisted(job):
        return rows
    additions = step.uncached("additions", partial(unlisted_records, job, Rows(rows)), reads_records=True)
    return with_changes(job, step, rows, additions)


def read_input(job: Job, step: Step) -> Artifact[ReadFacts]:
    """The input. A column that was taken for the id stays the id for as long as it is there."""
    rows, known = step(read, job), job.pin.known.sources if job.pin.known else {}
    kept_ids = {
        source.name: former
        for source in Rows(rows).sources
        if source.name in known and (former := known[source.name].inferred_id) in source.columns
        if former and former != source.id_column and (source.id_inferred or source.id_column is None)
    }
    return step(read, job, kept_ids) if kept_ids else rows


def new_model(job: Job, step: Step, rows: Artifact[ReadFacts], decided: Artifact[DecisionFacts]) -> Trained:
    """Learn everything from these rows."""
    profiled = step(profile, job, rows)
    cleaned = step(clean, job, rows, profiled, decided)
    learned = step(learn, job, profiled, cleaned, decided)
    return Trained(profiled, cleaned, learned, step(search_rules, job, profiled, cleaned, learned))


def kept_model(job: Job, step: Step, rows: Artifact[ReadFacts], decided: Artifact[DecisionFacts]) -> Trained | None:
    """The parent version's schema, model and rules, if they still suit the data."""
    try:
        profiled, learned, searched = (Artifact.named(job.store, job.pin.learned[name]) for name in LEARNING_STAGES)
    except KeyError:
        return None
    if not matcher_of(profiled).learns:
        return None
    old, new = Schema.load(profiled), Schema.load(step(profile, job, rows))
    # The parent's own rows have passed these checks, so publishing decisions never learns again.
    unseen = not job.pin.lineage or job.pin.lineage.rows != rows.name
    if unseen and schema_changed(old, new):
        return None
    cleaned = step(clean, job, rows, profiled, decided)
    if unseen and values_changed(learned, Nodes(cleaned), old, new):
        return None
    return Trained(profiled, cleaned, learned, searched)
