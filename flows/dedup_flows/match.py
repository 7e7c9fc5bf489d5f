"""The Prefect flow of a lookup."""

from typing import Annotated

from prefect import flow
from pydantic import Field

from dedup_flows.match_sequence import run
from dedup_tasks.match_request import MatchRequest
from dedup_tasks.progress import Summary, watchers
from dedup_tasks.stages import TaskStep


@flow(
    name="dedup-match",
    description="Find each query's best entities in a store.",
    persist_result=False,
    result_serializer="json",  # A pickled failure would hold the concealed error.
)
def match(
    queries: str,
    store: str,
    out: str,
    id_column: str = "",
    top: Annotated[int, Field(ge=1)] = 5,
    threshold: Annotated[float | None, Field(ge=0, le=1)] = None,
    scheduler: str = "",
) -> Summary:
    """Read the queries, look them up shard by shard, and write one file. The store is left as it is.

    Args:
        queries: A file, folder, glob, s3:// URL or database table. Never type a password here.
        store: The folder or s3:// prefix that a run wrote to.
        out: The file to write: .csv, .tsv, .parquet, .jsonl, .json or .xlsx.
        id_column: The column that identifies a query. If empty, one that is plainly an id, or else its position.
        top: The most entities to list for one query.
        threshold: List entities from this score up. If empty, the score at which the run merged.
        scheduler: The address of a Dask scheduler. If empty, the lookup uses the threads of its own process.
    """
    return run(MatchRequest(**locals()).without_secrets(), TaskStep(watchers.get(), scheduler))
