"""Arguments and options that several commands share."""

from typing import Annotated

from typer import Argument, Option

Inputs = Annotated[
    list[str],
    Argument(metavar="INPUT", help="A file, FILE#SHEET, folder, glob, s3:// URL or database table; or NAME=INPUT."),
]
Store = Annotated[str, Argument(metavar="STORE", help="The folder or s3:// prefix that a run wrote to.")]
IdColumn = Annotated[str, Option("--id", metavar="COLUMN", help="The column that identifies a record.")]
Scheduler = Annotated[str, Option(metavar="ADDRESS", help="Work on this Dask cluster, not on local threads.")]
Direct = Annotated[bool, Option("--direct", help="Run the same stages without Prefect.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON, for scripts.")]
LeftRecord = Annotated[str, Argument(metavar="RECORD", help="ID, or SOURCE:ID if the run had several inputs.")]
RightRecord = Annotated[str, Argument(metavar="RECORD", help="The other record.")]
NoExport = Annotated[bool, Option("--no-export", help="Publish, but leave the files for `dedup export`.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would change, and publish nothing.")]
AllowMissing = Annotated[bool, Option("--allow-missing", help="Accept lost records and emptied columns.")]
Port = Annotated[int, Option(min=0, max=65535, help="Listen on this port, not on a free one.", show_default=False)]
