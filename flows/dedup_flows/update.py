"""The Prefect flow of an update."""

from prefect import flow

from dedup_flows.deduplicate import run_as_tasks
from dedup_tasks.progress import Summary
from dedup_tasks.update_request import UpdateRequest


@flow(
    name="dedup-update",
    description="Apply new, changed and deleted records to a store, and publish a version.",
    persist_result=False,
    result_serializer="json",  # A pickled failure would hold the concealed error.
)
def update(
    inputs: list[str],
    store: str,
    delete: str = "",
    dry_run: bool = False,
    allow_missing: bool = False,
    no_export: bool = False,
    scheduler: str = "",
) -> Summary:
    """Apply changes to the current version, under its settings and its model.

    Args:
        inputs: New and changed records, as NAME=INPUT if the store has several sources. Never type a password here.
        store: The folder or s3:// prefix that a run wrote to.
        delete: A table of the records to delete: the id column, and `source` if there are several.
        dry_run: Report what would change, and publish nothing.
        allow_missing: Publish even if a source loses many of its records or the values of a column.
        no_export: Publish the version, but leave the files at the top of the store for `dedup export`.
        scheduler: The address of a Dask scheduler. If empty, the update uses the threads of its own process.
    """
    return run_as_tasks(UpdateRequest(**locals()).without_secrets())
