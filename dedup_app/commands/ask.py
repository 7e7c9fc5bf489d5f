"""`dedup ask`."""

from typing import Annotated

from typer import Option

from dedup_app.commands.options import Store
from dedup_app.process import importing
from dedup_app.terminal import say


def ask(
    store: Store,
    out: Annotated[str, Option(metavar="FILE", help="A new .csv, .tsv, .parquet, .jsonl, .json or .xlsx file.")],
    count: Annotated[int, Option(min=1, metavar="N", help="How many pairs.")] = 200,
) -> None:
    """Write the pairs whose labels would teach the model most. Fill in `match`, and pass the file to --labels."""
    with importing():
        from dedup_core.query.ask import question_table, write_to_fill_in
        from dedup_core.query.opened import OpenVersion
        from dedup_core.store.versions import read_version

    version = read_version(store)
    table = question_table(OpenVersion(version), count)
    write_to_fill_in(table, out, version)
    say(f"Wrote {len(table):,} pairs to {out}")
