"""`dedup pairs`."""

from typing import Annotated

from typer import Option

from dedup_app.commands.options import Store
from dedup_app.process import importing
from dedup_app.terminal import say


def pairs(
    store: Store,
    out: Annotated[str, Option(metavar="FILE", help="A .csv, .tsv, .parquet, .jsonl, .json or .xlsx file.")],
    all: Annotated[bool, Option("--all", help="Also the pairs that the run dropped as hopeless.")] = False,
    values: Annotated[bool, Option("--values", help="Also the columns of both records.")] = False,
) -> None:
    """Write the scored pairs, with their rule and feature vectors."""
    with importing():
        from dedup_core.query.pairs import write_pairs
        from dedup_core.store.versions import read_version

    say(f"Wrote {write_pairs(read_version(store), out, all=all, values=values):,} pairs to {out}")
