"""`dedup match`."""

from contextlib import nullcontext
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from dedup_app.commands.options import AsJson, Direct, Scheduler
from dedup_app.orchestrator import prefect_server
from dedup_app.process import importing
from dedup_app.progress import terminal_progress
from dedup_app.terminal import print_fields, print_json
from dedup_tasks.progress import Summary, Watcher, watched_by

if TYPE_CHECKING:
    from dedup_tasks.match_request import MatchRequest


def match(
    queries: Annotated[str, Argument(metavar="QUERIES", help="A file, folder, glob, s3:// URL or database table.")],
    against: Annotated[str, Option(metavar="STORE", help="The folder or s3:// prefix that a run wrote to.")],
    out: Annotated[str, Option(metavar="FILE", help="A .csv, .tsv, .parquet, .jsonl, .json or .xlsx file.")],
    id_column: Annotated[str, Option("--id", metavar="COLUMN", help="The column that identifies a query.")] = "",
    top: Annotated[int, Option(min=1, metavar="K", help="The most entities to list for one query.")] = 5,
    threshold: Annotated[
        float | None, Option(min=0, max=1, metavar="P", help="The lowest score to list; by default the run's.")
    ] = None,
    scheduler: Scheduler = "",
    direct: Direct = False,
    as_json: AsJson = False,
) -> None:
    """Find each query's best entities in a store, and leave the store as it is."""
    with terminal_progress() as progress, nullcontext() if direct else prefect_server():
        with importing():
            from dedup_tasks.match_request import MatchRequest
        request = MatchRequest(queries, against, out, id_column, top, threshold, scheduler).without_secrets()
        summary = (_match_directly if direct else _match_in_flow)(request, progress)
    (print_json if as_json else _print_summary)(summary)


def _match_directly(request: MatchRequest, progress: Watcher) -> Summary:
    from dedup_flows import match_sequence
    from dedup_tasks.steps import WatchedStep

    return match_sequence.run(request, WatchedStep([progress], request.scheduler))


def _match_in_flow(request: MatchRequest, progress: Watcher) -> Summary:
    with importing():
        from dedup_flows.match import match as flow
        from dedup_tasks.failures import Concealed
    try:
        with watched_by(progress):
            summary: Summary = flow(**asdict(request))
    except Concealed as failure:
        raise failure.error from None
    return summary


def _print_summary(summary: Summary) -> None:
    fields, by_words = summary["fields"], summary["searched_by_words"]
    used = [field if field == column else f"{column} as {field}" for field, column in fields.items() if column]
    lines = {
        "Queries": f"{summary['queries']:,}, identified by {summary['id_column'] or 'their position'}",
        "Matched": f"{summary['matched']:,} at a score of {summary['threshold']:g} or more",
        "No match": f"{summary['unmatched']:,}",
        "Compared on": ", ".join(used),
        "Lacking": ", ".join(field for field, column in fields.items() if not column),
        "Not used": ", ".join(summary["unused_columns"]),
        "By words": by_words and f"{by_words:,} queries, for which the blocking rules were not enough",
        "Caution": not summary["same_release"] and "another release made this store; run again, or matches may be lost",
        "Written to": summary["file"],
    }
    print_fields((name, value) for name, value in lines.items() if value)
