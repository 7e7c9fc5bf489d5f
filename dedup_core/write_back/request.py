"""Write-back happens only when the config asks for it. This module imports no database library unless it does."""

from dedup_core.base.errors import DedupError, InputError
from dedup_core.inputs.rows import Rows
from dedup_core.store.job import Job
from dedup_core.store.versions import Version


def check_write_back(job: Job, rows: Rows) -> None:
    """Refuse what could never be written, before any time is spent on matching."""
    options = job.config.write_back
    if not options.wanted:
        return
    from dedup_core.inputs.database import is_query
    from dedup_core.write_back.names import check_names

    sources = [pair for pair in zip(job.sources, rows.sources, strict=True) if pair[0].format == "database"]
    if len({source.location.partition("#")[0] for source, _ in sources}) != 1:
        raise InputError("config: write_back: the inputs must include tables or queries of exactly one database")
    check_names(options, rows, sources[0][0].location)
    for source, read in sources if options.column else ():
        if is_query(source.location):
            raise InputError(
                f"config: write_back.column: {source.name!r} is a query; give a table, or set tables = true"
            )
        if read.id_column in (None, options.column):
            raise InputError(
                f"config: write_back.column: {source.name!r} needs another column as its unique key; give --id"
            )


def write_back(version: Version) -> list[str]:
    """Write a committed version into its database, if its config asks. Returns what was written, as phrases."""
    if not version.config.write_back.wanted:
        return []
    from dedup_core.write_back.transaction import write_version

    try:
        return write_version(version)
    except DedupError as error:
        error.args = (f"version {version.number} is published, but the database is as it was: {error}",)
        raise
