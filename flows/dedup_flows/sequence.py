"""A request, run and summarised. The flow and `--direct` differ only in the step that they pass."""

from functools import partial

from dedup_core.stages import run as engine
from dedup_flows.outcome import describe
from dedup_tasks.progress import Summary
from dedup_tasks.request import Request
from dedup_tasks.steps import WatchedStep


def run(request: Request, step: WatchedStep) -> Summary:
    """Resolve the inputs into entities. Readers of the store see nothing new until the commit."""
    pin = partial(step.uncached, "pin", request.pin, reads_records=request.pin_reads_records)
    job, version, set_aside, written = engine.run(pin, step, dry_run=request.dry_run)
    summary = describe(job, version, step.activities, dry_run=request.dry_run, set_aside=set_aside)
    return summary if request.dry_run else summary | {"written_back": list(written)}
