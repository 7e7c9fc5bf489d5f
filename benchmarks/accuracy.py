"""Print pairwise accuracy, with no config and no labels, on each set in a folder.

    python -m benchmarks.accuracy --data DIR

A set is a subfolder with `truth.csv` (source, id, entity) and either `records.csv`, or `a.csv` and `b.csv` to link.
Every table has a column `id`.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import fmean

import pandas as pd

from benchmarks.processes import DEDUP, measure
from benchmarks.scoring import read_entities, score
from dedup_core.query.api import Result, open_result


def evaluate(folder: Path, *, anonymous: bool = False, distinct: bool = False, labels: int = 0) -> dict[str, float]:
    """Run dedup on one set, in a store of its own, and return that set's row of the table."""
    truth = read_entities(folder / "truth.csv")
    if distinct:
        # At random, or a set of two tables would lose all its matched records from the second.
        truth = truth.sample(frac=1, random_state=0).drop_duplicates("entity")
    names = ["records.csv"] if (folder / "records.csv").exists() else ["a.csv", "b.csv"]
    with tempfile.TemporaryDirectory() as temporary:
        scratch, inputs = Path(temporary), [folder.resolve() / name for name in names]
        if anonymous or distinct:
            inputs = [_altered(path, scratch, anonymous, truth if distinct else None) for path in inputs]
        link = ["--link"] if len(inputs) > 1 else []
        command: list[str | Path] = [DEDUP, "run", *inputs, "--out", "store", "--direct", "--id", "id", *link]
        run = measure(command, scratch)
        found = read_entities(scratch / "store" / "entities.csv")
        if distinct:
            figures = {"share merged": found["entity"].duplicated(keep=False).mean()}
        elif labels:
            _answered(open_result(scratch / "store").questions(labels), truth).to_csv(
                scratch / "labels.csv", index=False
            )
            measure([*command, "--labels", "labels.csv"], scratch)
            # This scoring leaves the labelled pairs out.
            labelled = open_result(scratch / "store").evaluate(folder / "truth.csv").pairwise
            figures = {"f1 before": score(truth, found).f1, "f1 labelled": labelled.f1}
        else:
            figures = score(truth, found)._asdict() | _calibration(open_result(scratch / "store"), truth)
    return {"records": len(found), **figures, "seconds": run.seconds}


def _answered(pairs: pd.DataFrame, truth: pd.DataFrame) -> pd.DataFrame:
    """Those pairs of which the truth knows both records, with `match` filled in."""
    for side in ("left", "right"):
        pairs = pairs.merge(truth.set_axis([f"{side}_source", f"{side}_id", f"true_{side}"], axis="columns"))
    return pairs.assign(match=pairs["true_left"] == pairs["true_right"]).drop(columns=["true_left", "true_right"])


def _calibration(result: Result, truth: pd.DataFrame) -> dict[str, float]:
    """How many pairs score from 0.85 to 0.95, and how many of them are true."""
    columns = ["left_source", "left_id", "right_source", "right_id"]
    near = pd.concat(pairs.loc[pairs["score"].between(0.85, 0.95), columns] for pairs in result.pairs())
    answers = _answered(near, truth)["match"]
    return {"near 0.9": len(answers), "of them true": answers.sum()}


def _altered(path: Path, scratch: Path, anonymous: bool, kept: pd.DataFrame | None) -> Path:
    table = pd.read_csv(path, dtype=str, na_filter=False)
    if kept is not None:
        table = table[table["id"].isin(kept.loc[kept["source"] == path.stem, "id"])]
    if anonymous:
        table = table.rename(columns={name: f"col{n}" for n, name in enumerate(table.columns.drop("id"), 1)})
    table.to_csv(scratch / path.name, index=False)
    return scratch / path.name


def _print_row(name: str, figures: dict[str, float]) -> None:
    styles = {"records": ",.0f", "near 0.9": ",.0f", "of them true": ",.0f", "seconds": ".1f"}
    cells = [format(figure, styles.get(column, ".4f")) for column, figure in figures.items()]
    print(f"| {name:<20} |", *(f"{cell:>12} |" for cell in cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    parser.add_argument("--sets", nargs="+", metavar="NAME", help="only these sets")
    parser.add_argument("--anonymous", action="store_true", help="replace the headers with col1, col2, ...")
    parser.add_argument(
        "--distinct",
        action="store_true",
        help="keep one record of each true entity, and report the share of records that are merged with another",
    )
    parser.add_argument(
        "--labels", type=int, default=0, metavar="N", help="answer N of dedup's questions from the truth"
    )
    options = parser.parse_args()
    available = sorted(path.parent.name for path in options.data.glob("*/truth.csv"))
    if not available or set(options.sets or ()) - set(available):
        parser.error(f"the sets in {options.data} are: {', '.join(available) or 'none (no NAME/truth.csv)'}")

    rows, failed = [], []
    for name in options.sets or available:
        try:
            variant = {key: getattr(options, key) for key in ("anonymous", "distinct", "labels")}
            rows.append(evaluate(options.data / name, **variant))
        except ChildProcessError as error:
            print(f"{name}: {error}", file=sys.stderr)
            failed.append(name)
            continue
        if len(rows) == 1:
            print(f"| {'set':<20} |", *(f"{column:>12} |" for column in rows[0]))
            print("|" + "-" * 22 + "|" + ("-" * 13 + ":|") * len(rows[0]))
        _print_row(name, rows[-1])
    if failed:
        sys.exit(f"no mean, because these sets failed: {', '.join(failed)}")
    _print_row(f"mean of {len(rows)}", {column: fmean(row[column] for row in rows) for column in rows[0]})


if __name__ == "__main__":
    main()
