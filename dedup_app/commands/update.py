"""`dedup update`."""

import os
from contextlib import nullcontext
from typing import Annotated

from typer import Argument, Option

from dedup_app.commands.options import AllowMissing, AsJson, Direct, DryRun, NoExport, Scheduler
from dedup_app.commands.run import carry_out, conclude
from dedup_app.orchestrator import prefect_server
from dedup_app.process import importing, start_numba
from dedup_app.progress import terminal_progress


def update(
    out: Annotated[str, Option(metavar="STORE", help="The folder or s3:// prefix that a run wrote to.")],
    inputs: Annotated[
        list[str] | None,
        Argument(metavar="[INPUT]...", help="New and changed records; NAME=INPUT if the store has several sources."),
    ] = None,
    delete: Annotated[
        str, Option(metavar="FILE", help="Records to delete: the id column, and `source` if there are several.")
    ] = "",
    dry_run: DryRun = False,
    allow_missing: AllowMissing = False,
    no_export: NoExport = False,
    scheduler: Scheduler = "",
    direct: Direct = False,
    as_json: AsJson = False,
) -> None:
    """Apply new, changed and deleted records to a store, without the rest of the input."""
    # A private server would take longer to start than most updates take, and on one disk it has little to retry.
    direct = direct or not (os.environ.get("PREFECT_API_URL") or scheduler or "://" in out)
    with terminal_progress() as progress, nullcontext(False) if direct else prefect_server() as has_ui:
        start_numba()
        with importing():
            from dedup_tasks.update_request import UpdateRequest
        request = UpdateRequest(inputs or [], out, delete, dry_run, allow_missing, no_export, scheduler)
        summary = carry_out(request.without_secrets(), progress, direct=direct, has_ui=has_ui)
    conclude(summary, as_json=as_json)
