"""A request, run and summarised. The flow and `--direct` differ only in the step that they pass."""

from functools import partial

from dedup_core.stages import run as engine
from dedup_flows.outcome import describe
from dedup_tasks.progress import Summary
from dedup_tasks.request import Request
from dedup_tasks.steps import WatchedStep
from dedup_tasks.update_request import UpdateRequest

type AnyRequest = Request | UpdateRequest


def run(request: AnyRequest, step: WatchedStep) -> Summary:
    """Resolve the inputs into entities. Readers of the store see nothing new until the commit."""
    pin = partial(step.uncached, "pin", request.pin, reads_records=request.pin_reads_records)
    done = engine.run(pin, step, dry_run=request.dry_run, exports=not request.no_export)
    summary = describe(done.job, done.version, step.activities, dry_run=request.dry_run, set_aside=done.set_aside)
    summary |= {"whole_because": done.whole_because, "compacted": done.job.pin.on_delta and not done.version.base}
    summary |= {"files_behind": done.files_behind} | ({"files": {}} if done.files_behind else {})
    return summary if request.dry_run else summary | {"written_back": list(done.written_back)}
