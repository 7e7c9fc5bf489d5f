"""Print pairwise accuracy, with no config and no labels, on each set in a folder.

    python -m benchmarks.accuracy --data DIR... [--left-out] [--shapes SHAPE ...]

`benchmarks/sets.py` says what a set is.
"""

import argparse
from pathlib import Path
from unittest import mock

import pandas as pd

from benchmarks.fit import examples_in, models_without_each_family
from benchmarks.scoring import score
from benchmarks.sets import LabelledSet, sets_in
from benchmarks.shapes import SHAPES, reshaped
from dedup_core.model.starting_model import StartingModel
from dedup_core.query.api import Result

_NEAR = (0.85, 0.95)
_COUNTS = ("records", "near 0.9", "of them true")


def evaluate(labelled: LabelledSet, model: StartingModel) -> dict[str, float]:
    """One set's row of the table."""
    with mock.patch.object(StartingModel, "shipped", return_value=model):
        result = labelled.resolve()
    found = result.entities[["source", "record_id", "entity_id"]].set_axis(labelled.truth.columns, axis="columns")
    if labelled.truth["entity"].is_unique:
        return {"records": len(found), "merged away": found["entity"].duplicated().mean()}
    return {"records": len(found), **score(labelled.truth, found)._asdict(), **_calibration(result, labelled.truth)}


def _calibration(result: Result, truth: pd.DataFrame) -> dict[str, float]:
    """How many pairs score about 0.9, and how many of them are true."""
    pairs = pd.concat(some[some["score"].between(*_NEAR)] for some in result.pairs())
    for side in ("left", "right"):
        pairs = pairs.merge(truth.set_axis([f"{side}_source", f"{side}_id", f"true_{side}"], axis="columns"))
    return {"near 0.9": len(pairs), "of them true": (pairs["true_left"] == pairs["true_right"]).sum()}


def _print_row(name: str, figures: dict[str, float]) -> None:
    cells = (f"{column} {figure:{',.0f' if column in _COUNTS else '.3f'}}" for column, figure in figures.items())
    print(f"{name:<40}", *cells, sep="  ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, nargs="+", required=True, metavar="DIR")
    parser.add_argument("--sets", nargs="+", metavar="SET", help="only these sets")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=SHAPES, help="only these shapes")
    parser.add_argument("--left-out", action="store_true", help="fit the starting model without each set's family")
    parser.add_argument("--without", nargs="+", default=[], metavar="SET", help="sets that no such fit may learn from")
    options = parser.parse_args()
    folders = {path.name: path for path in sets_in(*options.data)}
    if not folders or set(options.sets or ()) - folders.keys():
        parser.error(f"the sets are: {', '.join(folders) or 'none (no NAME/truth.csv)'}")
    sets, models = [LabelledSet.read(folders[name]) for name in options.sets or folders], {}
    if options.left_out:
        examples = examples_in(path for name, path in folders.items() if name not in options.without)
        models = models_without_each_family(examples, {labelled.family for labelled in sets})
    for shape in options.shapes:
        rows = []
        for labelled in sets:
            if shaped := reshaped(labelled, shape):
                rows.append(evaluate(shaped, models.get(labelled.family) or StartingModel.shipped()))
                _print_row(f"{labelled.name}, {shape}", rows[-1])
        _print_row(
            f"mean of {len(rows)}, {shape}", {str(name): mean for name, mean in pd.DataFrame(rows).mean().items()}
        )


if __name__ == "__main__":
    main()
