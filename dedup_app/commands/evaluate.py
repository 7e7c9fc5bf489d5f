"""`dedup evaluate`."""

from dataclasses import asdict, astuple
from typing import TYPE_CHECKING, Annotated

from rich.table import Table
from typer import Option

from dedup_app.commands.options import AsJson, Store
from dedup_app.process import importing
from dedup_app.terminal import out, print_fields, print_json, say

if TYPE_CHECKING:
    from dedup_core.query.evaluate import Evaluation


def evaluate(
    store: Store,
    truth: Annotated[str, Option(metavar="FILE", help="source, id and entity, for some or all of the records.")],
    as_json: AsJson = False,
) -> None:
    """Measure the entities against known truth, and show where pairs were missed."""
    with importing():
        from dedup_core.query.evaluate import evaluate
        from dedup_core.query.opened import OpenVersion
        from dedup_core.store.versions import read_version

    evaluation = evaluate(OpenVersion(read_version(store)), truth)
    if as_json:
        print_json(asdict(evaluation))
    else:
        _print(evaluation)


def _print(evaluation: Evaluation) -> None:
    table, missed = Table(box=None, pad_edge=False, header_style="cyan"), evaluation.missed
    table.add_column(style="cyan")
    for name in ("Precision", "Recall", "F1"):
        table.add_column(name, justify="right")
    for name, figures in (("Pairwise", evaluation.pairwise), ("B-cubed", evaluation.b_cubed)):
        table.add_row(name, *(f"{figure:.4f}" for figure in astuple(figures)))
    out.print(table, "")
    print_fields(
        [
            ("Records", f"{evaluation.records:,} with a known entity"),
            ("True pairs", f"{evaluation.true_pairs:,}" + " across the two sources" * evaluation.across_sources),
            ("Found pairs", f"{evaluation.found_pairs:,}, of which {evaluation.wrong_pairs:,} wrong"),
            ("Missed pairs", f"{sum(astuple(missed)):,}"),
            ("  in blocking", f"{missed.blocking:,} never compared"),
            ("  in scoring", f"{missed.scoring:,} below the merge threshold"),
            ("  in clustering", f"{missed.clustering:,} scored enough, but kept apart"),
        ]
    )
    if evaluation.labelled_pairs:
        say(f"Labelled or decided pairs, left out of the figures: {evaluation.labelled_pairs:,}", "dim")
    if evaluation.absent:
        say(f"Lines of the truth that name no record of this run: {evaluation.absent:,}", "yellow")
