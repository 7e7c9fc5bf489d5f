"""`dedup run`."""

from contextlib import nullcontext
from dataclasses import asdict
from importlib import import_module
from threading import Thread
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from dedup_app.commands.options import AllowMissing, AsJson, Direct, DryRun, IdColumn, Inputs, NoExport, Scheduler
from dedup_app.orchestrator import prefect_server
from dedup_app.process import importing, start_numba
from dedup_app.progress import terminal_progress
from dedup_app.terminal import print_json
from dedup_core.base.errors import DedupError
from dedup_tasks.progress import Summary, Watcher, watched_by

if TYPE_CHECKING:
    from dedup_flows.sequence import AnyRequest


def _share(help: str, metavar: str = "P") -> Any:
    return Option(min=0, max=1, metavar=metavar, help=help)


def run(
    inputs: Inputs,
    out: Annotated[str, Option(metavar="STORE", help="The folder or s3:// prefix for the results.")],
    id_column: IdColumn = "",
    link: Annotated[
        bool, Option("--link", help="Match across inputs that are each mostly free of duplicates.")
    ] = False,
    index_only: Annotated[
        bool, Option("--index-only", help="Index distinct records for `dedup match`, and merge none.")
    ] = False,
    columns: Annotated[str, Option(metavar="A,B", help="Only these columns are evidence.")] = "",
    kind: Annotated[
        str, Option("--kind", metavar="NAME", help="people, organisations, places, products or publications.")
    ] = "",
    config: Annotated[str, Option(metavar="FILE", help="Settings in TOML; `dedup init` prints a start.")] = "",
    labels: Annotated[
        str, Option(metavar="FILE", help="Known pairs (left_id, right_id, match), such as a filled-in review.")
    ] = "",
    format: Annotated[
        str, Option("--format", metavar="NAME", help="csv, tsv, xlsx, jsonl, json, parquet, ris, bib or vcf.")
    ] = "",
    threshold: Annotated[float | None, _share("Merge at or above this score; by default 0.5.")] = None,
    review_threshold: Annotated[float | None, _share("Suggest pairs from this score up; by default 0.2.")] = None,
    retrain: Annotated[bool, Option("--retrain", help="Learn the model again, in place of the stored one.")] = False,
    dry_run: DryRun = False,
    allow_missing: AllowMissing = False,
    max_changed: Annotated[
        float | None, _share("Wait for `dedup approve` if more of the entities would merge, split or go.", "SHARE")
    ] = None,
    no_export: NoExport = False,
    scheduler: Scheduler = "",
    direct: Direct = False,
    as_json: AsJson = False,
) -> None:
    """Find the duplicates in the inputs, and publish the entities."""
    with terminal_progress() as progress, nullcontext(False) if direct else prefect_server() as has_ui:
        start_numba()
        with importing():
            from dedup_tasks.request import Request
        request = Request(
            inputs=inputs,
            store=out,
            id_column=id_column,
            link=link,
            index_only=index_only,
            columns=columns,
            kind=kind,
            config_file=config,
            labels_file=labels,
            format=format,
            threshold=threshold,
            review_threshold=review_threshold,
            retrain=retrain,
            dry_run=dry_run,
            allow_missing=allow_missing,
            max_changed=max_changed,
            no_export=no_export,
            scheduler=scheduler,
        ).without_secrets()
        summary = carry_out(request, progress, direct=direct, has_ui=has_ui)
    conclude(summary, as_json=as_json)


def carry_out(request: AnyRequest, progress: Watcher, *, direct: bool, has_ui: bool) -> Summary:
    if not request.no_export:  # Else a delta version would have no use for them.
        Thread(target=_warm_up).start()
    return _run_directly(request, progress) if direct else _run_flow(request, progress, has_ui)


def conclude(summary: Summary, *, as_json: bool) -> None:
    """Print the summary. A dry run then fails as the real one would."""
    from dedup_app.summary import print_summary

    (print_json if as_json else print_summary)(summary)
    if reasons := summary["held_for"]:
        raise DedupError(f"{summary['store']}: this run would be held back, as {'; and '.join(reasons)}")


def _warm_up() -> None:
    """Load the report's libraries and template, while reading the input leaves Python idle."""
    with importing():
        from dedup_core.report.markup import environment
        from dedup_core.store.report_page import REPORT_FILE

        import_module("dedup_core.report.charts")
        environment().get_template(REPORT_FILE)


def _run_directly(request: AnyRequest, progress: Watcher) -> Summary:
    from dedup_flows import sequence
    from dedup_tasks.steps import WatchedStep

    return sequence.run(request, WatchedStep([progress], request.scheduler))


def _run_flow(request: AnyRequest, progress: Watcher, has_ui: bool) -> Summary:
    with importing():
        from dedup_flows.artifacts import PrefectArtifacts
        from dedup_flows.deduplicate import deduplicate
        from dedup_flows.update import update
        from dedup_tasks.failures import Concealed
        from dedup_tasks.request import Request
    flow = deduplicate if isinstance(request, Request) else update
    try:
        with watched_by(progress, *([PrefectArtifacts()] if has_ui else [])):
            summary: Summary = flow(**asdict(request))
    except Concealed as failure:
        raise failure.error from None
    return summary
