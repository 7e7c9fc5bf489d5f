"""The Prefect flow. Its parameters are flat and described, because they are also the form in Prefect's UI."""

import traceback
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, get_args

from prefect import flow
from prefect.runtime import deployment, flow_run
from pydantic import Field

from dedup_core.base.errors import DedupError
from dedup_core.base.roles import Kind
from dedup_core.config.output import Format
from dedup_core.storage import files
from dedup_core.storage.location import open_store
from dedup_flows.artifacts import PrefectArtifacts
from dedup_flows.sequence import AnyRequest, run
from dedup_tasks.failures import Concealed
from dedup_tasks.progress import Summary, watchers
from dedup_tasks.request import NOTHING, STAGE_NAMES, Request
from dedup_tasks.stages import TaskStep

_Share = Annotated[float | None, Field(ge=0, le=1)]


@flow(
    name="dedup",
    description="Resolve records into entities, and publish a version.",
    persist_result=False,
    result_serializer="json",  # A failure is saved even so, and a pickle of it would hold the concealed error.
)
def deduplicate(
    inputs: list[str],
    store: str,
    id_column: str = "",
    link: bool = False,
    index_only: bool = False,
    config_file: str = "",
    labels_file: str = "",
    format: Annotated[str, Field(json_schema_extra={"enum": ["", *get_args(Format.__value__)]})] = "",
    threshold: _Share = None,
    review_threshold: _Share = None,
    retrain: bool = False,
    recompute_from: Annotated[str, Field(json_schema_extra={"enum": [NOTHING, *STAGE_NAMES]})] = NOTHING,
    dry_run: bool = False,
    allow_missing: bool = False,
    max_changed: _Share = None,
    scheduler: str = "",
    columns: str = "",
    kind: Annotated[str, Field(json_schema_extra={"enum": ["", *map(str, Kind)]})] = "",
    no_export: bool = False,
) -> Summary:
    """Pin the store's state, run the stages, commit a version and export its files.

    Args:
        inputs: Files, folders, globs, s3:// URLs or database tables, one per source. Never type a password here.
        store: The folder or s3:// prefix that holds the results.
        id_column: The column that identifies a record. If empty, one that is plainly an id is used.
        link: Match across sources, each being mostly free of duplicates.
        index_only: Index records that are already distinct, for lookups, and merge none.
        config_file: A TOML file of further settings.
        labels_file: A table of known matches and non-matches: left_id, right_id, match.
        format: The format of the published tables. If empty, that of the input.
        threshold: Records merge at or above this score, from 0 to 1.
        review_threshold: Pairs from this score up that did not merge are suggested for review.
        retrain: Learn the model again, in place of the stored one.
        recompute_from: Compute this stage and all that follow, even if their results are cached.
        dry_run: Report what would change, and publish nothing.
        allow_missing: Publish even if a source is gone, or has lost many of its records or the values of a column.
        max_changed: Hold the version back if more than this share of the entities would merge, split or go.
        scheduler: The address of a Dask scheduler. If empty, the run uses the threads of its own process.
        columns: The only columns that are evidence, between commas. If empty, those that describe the entity.
        kind: What the rows describe. If empty, it is inferred.
        no_export: Publish the version, but leave the files at the top of the store for `dedup export`.
    """
    request = Request(**locals()).without_secrets()
    return run_as_tasks(request, request.stale_stages)


def run_as_tasks(request: AnyRequest, stale_stages: Sequence[str] = ()) -> Summary:
    """The body of a flow that publishes a version."""
    audience = watchers.get() or (PrefectArtifacts(),)
    try:
        summary = run(request, TaskStep(audience, request.scheduler, stale_stages))
    except Concealed as failure:
        if deployment.id:
            _leave_details(failure, request.store)
        raise
    for watcher in audience:
        watcher.finished(summary)
    return summary


def _leave_details(failure: Concealed, store: str) -> None:
    """A deployed run has no terminal, so the whole error goes where the records are."""
    with suppress(OSError, DedupError):
        url = f"{open_store(store, create=True)}/failures/{flow_run.id}.txt"
        files.write_bytes(url, "".join(traceback.format_exception(failure.error)).encode())
        failure.args = (f"{failure}. The whole error may quote records, so it is in {url}",)
