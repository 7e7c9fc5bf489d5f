"""A lookup from end to end. The flow and `--direct` differ only in the step that they pass."""

from functools import partial

from dedup_core.query.lookup.searcher import searchable_version, wanted_of
from dedup_core.query.lookup.stages import match_queries
from dedup_core.storage.code_version import code_version
from dedup_tasks.match_request import MatchRequest
from dedup_tasks.progress import Summary
from dedup_tasks.steps import WatchedStep


def run(request: MatchRequest, step: WatchedStep) -> Summary:
    """Match the queries against the version that is current now, and write the file whole or not at all."""
    version = searchable_version(request.store)
    wanted = wanted_of(version, request.top, request.threshold)
    with request.scratch() as scratch:
        job = step.uncached("pin", partial(request.pin, version, scratch), reads_records="://" in request.queries)
        with step.working_in(scratch):
            shards, summary = match_queries(job, step, version, wanted)
        step.uncached("export", partial(request.write, shards, version), reads_records=True)
    store = {"version": version.number, "same_release": version.code == code_version()}
    return summary | wanted._asdict() | store | {"file": request.out}
