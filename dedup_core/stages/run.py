"""A run from end to end. The flow, the command, the Python API and the review page differ only in their step."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from dedup_core.base.errors import Damaged
from dedup_core.stages.block_again import restore_index
from dedup_core.stages.delta.fill import filled_in
from dedup_core.stages.delta.limits import NotLocal
from dedup_core.stages.delta.publish import delta_version
from dedup_core.stages.delta.reporting import report_of
from dedup_core.stages.pipeline import resolve
from dedup_core.stages.stage import Step
from dedup_core.storage import files
from dedup_core.store.commit import commit, propose, restorable, rollback, wrongly_merged
from dedup_core.store.compaction import compact
from dedup_core.store.erasure import refuse_while_erasing
from dedup_core.store.export import export, leave_behind
from dedup_core.store.guards import reasons_to_hold
from dedup_core.store.job import Job
from dedup_core.store.leases import finish
from dedup_core.store.start import start_again
from dedup_core.store.versions import Superseded, Version, append, read_version
from dedup_core.write_back.request import write_back


class Run(NamedTuple):
    job: Job
    version: Version
    set_aside: Sequence[str] = ()
    """Where files that the user had edited were moved to."""
    written_back: Sequence[str] = ()
    files_behind: bool = False
    """Whether the files at the top of the store were left as an earlier version had them."""
    whole_because: str | None = None
    """Why a large table was resolved whole, though it has a version to stand on."""


def run(
    start: Callable[[], Job], step: Step, *, dry_run: bool = False, exports: bool = True, writes_back: bool = True
) -> Run:
    """Resolve the job that `start` makes, commit a version, export its files and write it back, in that order.

    If another run commits first, this one starts again from that version, to carry its ids over.
    """
    while True:
        job = start()
        try:
            refuse_while_erasing(job.store)
            done = _publish(job, step, dry_run=dry_run, exports=exports)
        except Superseded:
            continue
        finally:
            finish(job)
        version = done.version
        if dry_run:
            return done
        if not exports:
            done = done._replace(files_behind=step.uncached("export", partial(leave_behind, job.store)))
        elif not files.in_memory(job.store):
            done = done._replace(
                set_aside=step.uncached("export", partial(export_current, job.store), reads_records=True)
            )
        if writes_back and job.config.write_back.wanted:
            written = step.uncached("write_back", partial(write_back, version), reads_records=True)
            done = done._replace(written_back=written)
        if version.number > 1:
            step.uncached("compact", partial(compact, version), reads_records=True)
        return done


def _publish(job: Job, step: Step, *, dry_run: bool, exports: bool) -> Run:
    """Make a delta version if that is possible, and else a full one."""
    delta = reason = None
    with step.working_in(job.store):
        try:
            delta = delta_version(job, step, exports=exports) if job.pin.parent else None
        except NotLocal as refusal:
            reason = str(refusal)
        artifacts = {} if delta else resolve(job, step)
    if delta:
        is_new = not dry_run and delta.number != job.pin.parent
        return Run(job, step.uncached("commit", partial(append, delta)) if is_new else delta)
    if dry_run:
        return Run(job, _rehearse(propose(job, artifacts)), whole_because=reason)
    return Run(job, step.uncached("commit", partial(commit, job, artifacts)), whole_because=reason)


def export_current(store: str) -> list[str]:
    """As `export`, whether the current version is a full or a delta one."""
    return export(store, report_of)


class Rollback(NamedTuple):
    version: Version
    parted: int
    """How many of its pairs were since decided different. If any were, today's decisions were applied to it."""
    set_aside: Sequence[str]


def roll_back(store: str, number: int) -> Rollback:
    """Publish and export an earlier version again, but no pair of it that was since decided different."""
    restore_index(earlier := filled_in(read_version(store, number)))
    if not (pairs := wrongly_merged(restorable(earlier))):
        version = rollback(earlier)
        set_aside = export_current(store)
        compact(version)
        return Rollback(version, 0, set_aside)
    try:
        read_version(store)
    except Damaged:  # A run needs a parent that it can read.
        rollback(earlier)
    done = run(partial(start_again, store, restores=earlier), Step(), writes_back=False)
    return Rollback(done.version, len(pairs), done.set_aside)


def _rehearse(version: Version) -> Version:
    """A dry run's version, with what the guards would say of it."""
    reasons = reasons_to_hold(version, read_version(version.store, version.pin.parent)) if version.pin.parent else []
    return version.model_copy(update={"held_for": tuple(reasons)})
