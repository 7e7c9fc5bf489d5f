"""Let the truth answer dedup's own questions and spot checks, on each set in a folder.

    python -m benchmarks.teaching --data DIR... [--plans 10x5 50x1] [--wrong 0.1] [--checks 20] [--shapes SHAPE ...]

A plan of 10x5 is five rounds of ten answers, with a run after each. F1 is over all pairs, the answered ones too.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.scoring import Score, score
from benchmarks.sets import LabelledSet, sets_in
from benchmarks.shapes import SHAPES, reshaped
from dedup_core.query.api import Result
from dedup_core.query.opened import OpenVersion
from dedup_core.query.spot_sample import draw_sample

_POOR, _GOOD = 0.7, 0.9


def measure(labelled: LabelledSet, plans: list[str], wrong: float, checks: int) -> dict[str, float]:
    """One set's row of the table."""
    first = labelled.resolve()
    true = _score(labelled, first)
    row = {"F1": true.f1, "cautioned": float(bool(first.summary["cautions"]))}
    if checks:
        row |= _coverage(labelled, first, true, checks)
    for plan in plans:
        count, rounds = map(int, plan.split("x"))
        row |= {f"{plan}:{given}": f1 for given, f1 in _teach(labelled, first, count, rounds, wrong)}
    return row


def _teach(labelled: LabelledSet, result: Result, count: int, rounds: int, wrong: float) -> Iterator[tuple[int, float]]:
    entity_of, random, answers = labelled.truth.set_index(["source", "id"])["entity"], np.random.default_rng(0), []
    with tempfile.TemporaryDirectory() as store:
        for done in range(1, rounds + 1):
            asked = result.questions(count)
            left, right = (
                entity_of.reindex(pd.MultiIndex.from_frame(asked[[f"{side}_source", f"{side}_id"]])).to_numpy()
                for side in ("left", "right")
            )
            same = (left == right) ^ (random.random(len(asked)) < wrong)
            answers.append(asked.assign(match=np.where(pd.isna(left) | pd.isna(right), "", same.astype(str))))
            result = labelled.resolve(labels=pd.concat(answers), store=store)
            yield done * count, _score(labelled, result).f1


def _coverage(labelled: LabelledSet, result: Result, true: Score, checks: int) -> dict[str, float]:
    """How often the intervals hold the true figures. A user gets one sample, so the others are drawn directly."""
    entities = _found(labelled, result).drop(columns="entity").merge(labelled.truth, "left")["entity"].to_numpy()
    opened, held = OpenVersion(result.version), []
    for seed in range(checks):
        sample = draw_sample(opened, seed)
        known = [pair for pair in sample.pairs if pd.notna(entities[list(pair)]).all()]
        check = sample.graded({(left, right): bool(entities[left] == entities[right]) for left, right in known})
        estimates = {"precision held": (check.precision, true.precision), "recall held": (check.recall, true.recall)}
        held.append({name: own.low <= round(real, 4) <= own.high for name, (own, real) in estimates.items() if own})
    return {str(name): share for name, share in pd.DataFrame(held, dtype=float).mean().items()}


def _found(labelled: LabelledSet, result: Result) -> pd.DataFrame:
    return result.entities[["source", "record_id", "entity_id"]].set_axis(labelled.truth.columns, axis="columns")


def _score(labelled: LabelledSet, result: Result) -> Score:
    return score(labelled.truth, _found(labelled, result))


def _print_row(name: str, figures: pd.Series) -> None:
    print(f"{name:<36}", *(f"{column} {figure:.3f}" for column, figure in figures.items()), sep="  ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, nargs="+", required=True, metavar="DIR")
    parser.add_argument("--sets", nargs="+", metavar="SET", help="only these sets")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=["plain"])
    parser.add_argument("--plans", nargs="*", default=["10x5", "50x1"], metavar="COUNTxROUNDS")
    parser.add_argument("--wrong", type=float, default=0, metavar="SHARE", help="of the answers to questions")
    parser.add_argument("--checks", type=int, default=20, metavar="N", help="spot checks of each set")
    options = parser.parse_args()
    rows = []
    for folder in (path for path in sets_in(*options.data) if not options.sets or path.name in options.sets):
        for shape in options.shapes:
            if shaped := reshaped(LabelledSet.read(folder), shape):
                rows.append(pd.Series(measure(shaped, options.plans, options.wrong, options.checks)))
                _print_row(f"{folder.name}, {shape}", rows[-1])
    table = pd.DataFrame(rows)
    _print_row(f"mean of {len(table)}", table.mean())
    for name, some in ((f"under {_POOR}", table["F1"] < _POOR), (f"over {_GOOD}", table["F1"] > _GOOD)):
        print(f"F1 {name}: {table['cautioned'][some].sum():.0f} of {some.sum()} cautioned")


if __name__ == "__main__":
    main()
