"""Resolve an update on its working set."""

from datetime import UTC, datetime
from functools import partial

from dedup_core.inputs.changes import Changes
from dedup_core.inputs.rows import Rows
from dedup_core.publish.deltas.parts import Base, WorkingSet
from dedup_core.publish.deltas.splice import Splice
from dedup_core.stages.block import block
from dedup_core.stages.changes import read_changes
from dedup_core.stages.clean import clean
from dedup_core.stages.decisions import decisions
from dedup_core.stages.delta import limits
from dedup_core.stages.delta.differences import differences, has_same_order
from dedup_core.stages.delta.limits import NotLocal
from dedup_core.stages.delta.place import in_order, place_as_before, place_as_listed
from dedup_core.stages.delta.reach import chained, reach
from dedup_core.stages.delta.summary import spliced, whole_facts
from dedup_core.stages.delta.take import Taken, register_for, take_ids, take_rows
from dedup_core.stages.identify import identify
from dedup_core.stages.pipeline import Trained, find_entities, known_rows, read_input, updated_rows
from dedup_core.stages.stage import Step
from dedup_core.stages.tabulate import tabulate
from dedup_core.stages.unlisted import has_unlisted
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.code_version import code_version
from dedup_core.storage.facts import BLOCK, MOVES, READ, RECOGNISE, SPLICE, ReachFacts, ReadFacts
from dedup_core.store.job import Job
from dedup_core.store.moves import moves_between
from dedup_core.store.pin import Lineage, Update
from dedup_core.store.versions import Version, base_of, read_version
from dedup_core.write_back.request import check_write_back


def delta_version(job: Job, step: Step, *, exports: bool) -> Version | None:
    """The job's version, which is a delta parent if nothing changes. Raises `NotLocal` if there can be none.

    It is None where a run of the whole table costs no more: the table is small, or a full parent has it all cached.
    """
    parent = read_version(job.store, job.pin.parent)
    if not limits.is_large(full := base_of(parent)):
        return None
    limits.check_settings(job, parent, full)
    earlier = WorkingSet.of(parent) if parent.base else None
    base = limits.intact_base(parent, full, exports=exports)
    given = None if job.pin.update or job.pin.same_rows else read_input(job, step)
    same_decisions = job.pin.standing == parent.pin.standing
    if given and same_decisions and not earlier and given.name == full.facts(RECOGNISE)["read"]:
        return None
    changes = job.pin.update.changes if job.pin.update else Changes()
    if given:
        check_write_back(job, Rows(given))
        find = partial(differences, job, Rows(given), base, earlier, parent)
        if isinstance(found := step.uncached("differences", find, reads_records=True), NotLocal):
            raise found
        changes = found
    job = job.pinning(update=Update(rows=base.rows.name, changes=changes))

    reached = _reached(job, step, parent, base, earlier, whole_input=bool(given))
    before = step(take_rows, job, base, earlier, reached)
    after = updated_rows(job, step, before, changes)
    if after == before and same_decisions and (not given or has_same_order(Rows(given), Rows(parent.artifact(READ)))):
        return parent if earlier else None
    limits.check_changes(Rows(before), Rows(after), parent)
    if given:
        placed = step(place_as_listed, job, base, reached, after, given)
    else:
        placed = step(place_as_before, job, base, earlier, reached, (before, after))
    register = step(register_for, job, earlier.register if earlier else base.register, before)
    taken = Taken(reached, placed, before, register, step(take_ids, job, base, earlier, before))
    return _resolve(job, step, parent, base, taken, given)


def _reached(
    job: Job, step: Step, parent: Version, base: Base, earlier: WorkingSet | None, *, whole_input: bool
) -> Artifact[ReachFacts]:
    assert job.pin.update
    changed, edit = step(read_changes, job, base.rows, job.pin.update.changes), None
    # Of these differences from the base, some may be the earlier working set's.
    former = earlier.reached.facts["taken"] + earlier.rows.facts["rows"] if earlier else 0
    limits.check_count(changed.facts["added"] + changed.facts["changed"] + changed.facts["deleted"] - former, parent)
    if earlier or has_unlisted(job):  # Then the base lacks some records, or has them as they no longer are.
        others = earlier.rows if earlier else step(take_rows, job, base, None, None)
        edit = others, updated_rows(job, step, others, job.pin.update.changes)
    reached = step(reach, job, base, earlier, changed, edit, whole_input)
    limits.check_reach(reached, Rows(base.rows))
    return reached


def _resolve(
    job: Job, step: Step, parent: Version, base: Base, before: Taken, given: Artifact[ReadFacts] | None
) -> Version:
    """Run the usual stages as if the parent had held the taken records and no others."""
    assert job.pin.known and job.pin.update
    known = {"rows": before.rows.name, "recognised": before.register.name, "is_working_set": True}
    own = job.pinning(
        known=job.pin.known.model_copy(update=known),
        update=Update(rows=before.rows.name, changes=job.pin.update.changes),
        lineage=Lineage(ids=before.ids.name, rows="", clusters="", base=None),
        compared=(),
    )
    rows, register = known_rows(own, step)
    rows = step(in_order, own, rows, before.placed)
    decided = step(decisions, own, rows)
    cleaned = step(clean, own, rows, base.profiled, decided)
    if base.blocks.facts["refined_blocks"] and step(chained, own, base, (before.rows, rows), cleaned).facts["nodes"]:
        raise NotLocal("a change reaches a block that no key could split")
    trained = Trained(base.profiled, cleaned, base.learned, base.searched)
    index = step(block, own, *trained, base.blocks)
    _, scored, clusters = find_entities(own, step, rows, decided, trained, index)
    ids = step(identify, own, rows, clusters)
    tables = step(tabulate, own, rows, base.profiled, clusters, ids)
    after = WorkingSet(before.reached, before.placed, rows, register, decided, cleaned, scored, clusters, ids, tables)
    limits.check_outcome(job, splice := Splice(base, after), parent)
    moves = moves_between(job.store, (rows, ids), (before.rows, before.ids))
    blocked = index.facts | {"possible_pairs": parent.facts(BLOCK)["possible_pairs"]}
    summary = whole_facts(parent, splice, before, given)
    named = after.named() | {MOVES: moves.name, SPLICE: step(spliced, job, base, after, summary).name}
    return Version(
        store=job.store,
        number=parent.number + 1,
        base=parent.base or parent.number,
        created=datetime.now(UTC),
        code=code_version(),
        sources=job.sources,
        config=job.config,
        pin=job.pin,
        artifacts=job.pin.learned | named,
        summary=summary | {BLOCK: blocked, MOVES: moves.facts},
    )
