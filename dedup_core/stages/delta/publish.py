"""Resolve an update on its working set, where that gives what resolving the whole table would."""

from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple

from dedup_core.base.arrays import column, find
from dedup_core.inputs.rows import Rows
from dedup_core.publish.plan import measures_values
from dedup_core.stages.block import block
from dedup_core.stages.changes import read_changes
from dedup_core.stages.clean import clean
from dedup_core.stages.decisions import decisions
from dedup_core.stages.delta.differences import differences
from dedup_core.stages.delta.parts import Base, WorkingSet, rows_in, whole
from dedup_core.stages.delta.reach import named_rows, reached_rows
from dedup_core.stages.delta.take import register_for, take_ids, take_rows
from dedup_core.stages.identify import identify
from dedup_core.stages.pipeline import Trained, find_entities, known_rows, read_input, updated_rows
from dedup_core.stages.stage import Step
from dedup_core.storage import facts
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.code_version import code_version
from dedup_core.store.job import Job
from dedup_core.store.moves import moves_between
from dedup_core.store.pin import Lineage, Update
from dedup_core.store.versions import Version, base_of, read_version

FEWEST_RECORDS = 50_000
"""A smaller table is resolved whole about as quickly."""
MOST_TAKEN = 0.25
"""The share of the base that a working set may hold."""
MOST_CHANGED = 0.04
"""The share of a source that one update may change, and of the entities that it may disturb. No guard objects to it."""
_MOST_ROWS = 1_000_000


class _Before(NamedTuple):
    """A working set as the parent version had its records."""

    reached: Artifact[facts.ReachFacts]
    rows: Artifact[facts.ReadFacts]
    register: Artifact[facts.RecogniseFacts]
    ids: Artifact[facts.IdentifyFacts]


def delta_version(job: Job, step: Step) -> Version | None:
    """The job's version, which is a delta parent if nothing changes; or None if it takes the whole table."""
    parent = read_version(job.store, job.pin.parent)
    full = base_of(parent)
    if not _may_stand_on(full, job):
        return None
    base, earlier = Base.of(full), WorkingSet.of(parent) if parent.base else None
    if earlier and not all(artifact.is_complete() for artifact in earlier):
        return None
    if not (update := job.pin.update or _as_update(job, step, parent, base, earlier)):
        return None
    job = job.pinning(update=update)
    # The named rows alone show what the changed records will be. Those then lead to the rest.
    named = step(named_rows, job, base, earlier, step(read_changes, job, base.rows, update.changes))
    before = step(take_rows, job, base, earlier, named)
    after = updated_rows(job, step, before, update.changes)
    if after == before and job.pin.standing == parent.pin.standing:
        return parent if parent.base else None
    if not _is_small(Rows(before), Rows(after), parent):
        return None
    reached = step(reached_rows, job, base, earlier, named, before, after)
    if not reached.facts["closed"] or reached.facts["taken"] > min(MOST_TAKEN * Rows(base.rows).count, _MOST_ROWS):
        return None
    rows = step(take_rows, job, base, earlier, reached)
    register = step(register_for, job, earlier.register if earlier else base.register, rows)
    ids = step(take_ids, job, base, earlier, reached, rows)
    return _resolve(job, step, parent, base, _Before(reached, rows, register, ids))


def _as_update(job: Job, step: Step, parent: Version, base: Base, earlier: WorkingSet | None) -> Update | None:
    """A run of the parent's own settings on an input that differs little."""
    if job.pin.same_rows or job.pin.trial_labels or job.config != parent.config:
        return None
    given, most = Rows(read_input(job, step)), MOST_CHANGED * parent.facts(facts.READ)["rows"]
    changes = step.uncached("differences", partial(differences, job, given, base, earlier, most), reads_records=True)
    return Update(rows=base.rows.name, changes=changes) if changes else None


def _may_stand_on(full: Version, job: Job) -> bool:
    """Nearest neighbours, values that always match and decisions on records without ids reach across the table.

    A workbook or a golden rule may refuse a table, and that has to be known before its version is published.
    """
    config, read = job.config, full.facts(facts.READ)
    return (
        read["rows"] >= FEWEST_RECORDS
        and bool(job.pin.learned)
        and config.matcher == "learned"
        and not (full.drifted or config.write_back.wanted or config.hard_rules.always_match)
        and not full.facts(facts.SEARCH_RULES)["neighbours"]
        and (not job.pin.decisions or all(source["id_column"] for source in read["sources"]))
        and full.facts(facts.TABULATE)["format"] != "xlsx"
        and not measures_values(config.output)
        and all(artifact.is_complete() for artifact in Base.of(full))
    )


def _is_small(before: Rows, after: Rows, parent: Version) -> bool:
    """Whether few records changed, and no column came or changed its type."""
    applied = after.artifact.facts.get("applied", {"changed": 0, "deleted": 0})
    count = applied["changed"] + 2 * applied["deleted"] + after.count - before.count
    smallest = min(source["rows"] for source in parent.facts(facts.READ)["sources"])
    same_columns = all(after.schema(part) == before.schema(part.source) for part in after.parts)
    return same_columns and count <= MOST_CHANGED * smallest


def _resolve(job: Job, step: Step, parent: Version, base: Base, before: _Before) -> Version | None:
    assert job.pin.known and job.pin.update
    own = job.pinning(
        known=job.pin.known.model_copy(update={"rows": before.rows.name, "recognised": before.register.name}),
        update=job.pin.update.model_copy(update={"rows": before.rows.name}),
        lineage=Lineage(ids=before.ids.name, rows="", clusters="", base=None),
        compared=(),
    )
    rows, register = known_rows(own, step)
    decided = step(decisions, own, rows)
    trained = Trained(base.profiled, step(clean, own, rows, base.profiled, decided), base.learned, base.searched)
    index = step(block, own, *trained, base.blocks)
    _, scored, clusters = find_entities(own, step, rows, decided, trained, index)
    after = WorkingSet(before.reached, rows, register, step(identify, own, rows, clusters), decided)

    changes, limit = after.ids.facts, job.config.guards.max_changed
    most = min(MOST_CHANGED, MOST_CHANGED if limit is None else limit) * parent.facts(facts.IDENTIFY)["entities"]
    if changes["disturbed"] + changes["changes"]["gone"] > most:
        return None
    moves = moves_between(job.store, (after.rows, after.ids), (before.rows, before.ids))
    made: dict[str, Artifact] = {own.stage: own for own in (decided, scored, clusters, index, moves)}
    return Version(
        store=job.store,
        number=parent.number + 1,
        base=parent.base or parent.number,
        created=datetime.now(UTC),
        code=code_version(),
        sources=job.sources,
        config=job.config,
        pin=job.pin,
        artifacts=job.pin.learned | after.named() | {facts.MOVES: moves.name},
        summary=_summary(parent, base, before, after, {name: one.facts for name, one in made.items()}),
    )


def _summary(parent: Version, base: Base, before: _Before, after: WorkingSet, made: dict[str, Any]) -> dict[str, Any]:
    """The facts of the whole table: the parent's, moved by as much as the working set's have."""
    sources = [
        source | {"rows": source["rows"] + now["rows"] - then["rows"], "notes": []}
        for source, then, now in zip(
            parent.facts(facts.READ)["sources"], before.rows.facts["sources"], after.rows.facts["sources"], strict=True
        )
    ]
    records = {source["name"]: source["rows"] for source in sources}
    kept = {
        name: count - after.ids.facts["records"][name] + after.ids.facts["kept"].get(name, 0)
        for name, count in records.items()
    }
    entities = parent.facts(facts.IDENTIFY)["entities"] + after.ids.facts["entities"] - before.ids.facts["entities"]
    suggestions = made[facts.CLUSTER]["suggestions"] + _suggestions_outside(base, after)
    lasting = (facts.PROFILE, facts.LEARN, facts.SEARCH_RULES, facts.REPORT)
    return (
        made
        | {name: parent.facts(name) for name in lasting}
        | {
            facts.READ: after.rows.facts | {"rows": sum(records.values()), "sources": sources},
            facts.BLOCK: made[facts.BLOCK] | {"possible_pairs": parent.facts(facts.BLOCK)["possible_pairs"]},
            facts.CLUSTER: made[facts.CLUSTER] | {"entities": entities, "suggestions": suggestions},
            facts.IDENTIFY: after.ids.facts | {"entities": entities, "records": records, "kept": kept},
            facts.TABULATE: {name: parent.facts(facts.TABULATE)[name] for name in ("format", "renamed")},
        }
    )


def _suggestions_outside(base: Base, working: WorkingSet) -> int:
    suggested = whole(base.clusters, "suggestions", base.clusters.facts["groups"])
    return int((find(rows_in(working.reached), column(suggested, "left_row")) < 0).sum())
