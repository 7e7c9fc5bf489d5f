"""Fit the starting model of things, and write it into the package.

    python -m benchmarks.fit --data DIR... [--without SET ...]

It learns from the sets of things in DIR, from each link also as one table, and from some invented tables.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path

from benchmarks.curves import Examples, curves_of, examples_of, fit_numbers
from benchmarks.labelled_pairs import labelled_pairs
from benchmarks.sets import LabelledSet, invented_sets, sets_in
from dedup_core.model.starting_model import FILE, KNOTS, StartingModel

_HEADING = """\
# Written by `python -m benchmarks.fit`. docs/accuracy.md credits the sets that it was fitted on.
# A curve gives the log-odds at likenesses of {knots}, then for equal values, then for each unit of their log rarity.
"""


def examples_in(folders: Iterable[Path]) -> list[Examples]:
    """What the fit learns from. Sets of people who are compared part by part give nothing."""
    sets = list(invented_sets())
    for labelled in map(LabelledSet.read, folders):
        sets += [labelled, labelled.stacked()] if labelled.is_link else [labelled]
    return [examples_of(pairs) for pairs in map(labelled_pairs, sets) if pairs]


def models_without_each_family(examples: list[Examples], families: Iterable[str]) -> dict[str, StartingModel]:
    """For each family, the model that is fitted to all the others."""
    whole, fitted = fit_numbers(examples), {table.family for table in examples}
    numbers = {name: fit_numbers(examples, without=name, start=whole) if name in fitted else whole for name in families}
    return {name: StartingModel(curves_of(own)) for name, own in numbers.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, nargs="+", required=True, metavar="DIR")
    parser.add_argument("--without", nargs="+", default=[], metavar="SET", help="sets that may not be learned from")
    options = parser.parse_args()
    curves = curves_of(
        fit_numbers(examples_in(path for path in sets_in(*options.data) if path.name not in options.without))
    )
    text = _HEADING.format(knots=", ".join(f"{knot:g}" for knot in KNOTS))
    for kind, own in curves.items():
        text += f'\n["{kind}"]\n' + "".join(f'"{name}" = {values}\n' for name, values in own.items())
    FILE.write_text(text)
    print(f"wrote {FILE}")


if __name__ == "__main__":
    main()
