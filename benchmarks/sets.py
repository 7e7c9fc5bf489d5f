"""Labelled sets, as the benchmarks of accuracy and the fit of the starting model read them.

A set is a folder with `truth.csv` (source, id, entity) and either `records.csv`, or `a.csv` and `b.csv` to link.
Every table has a column `id`. Sets whose names start with the same word are a family, from one origin.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd

from benchmarks.invented import MAKERS, invent
from dedup_core.query.api import Result, dedupe, link

INVENTED = "invented"


@dataclass(frozen=True)
class LabelledSet:
    name: str
    tables: dict[str, pd.DataFrame]
    truth: pd.DataFrame

    @classmethod
    def read(cls, folder: Path) -> Self:
        names = {"records": "records"} if (folder / "records.csv").exists() else {"a": "left", "b": "right"}
        *tables, truth = (pd.read_csv(folder / f"{name}.csv", dtype=str, na_filter=False) for name in (*names, "truth"))
        truth = truth[["source", "id", "entity"]].replace({"source": names})
        return cls(folder.name, dict(zip(names.values(), tables, strict=True)), truth)

    @property
    def family(self) -> str:
        return re.split(r"[_+\d]", self.name)[0]

    @property
    def is_link(self) -> bool:
        return len(self.tables) > 1

    def resolve(self, **options: Any) -> Result:
        """Run dedup with its defaults, and any further `options` of `dedupe`."""
        if self.is_link:
            return link(self.tables["left"], self.tables["right"], id="id", **options)
        return dedupe(self.tables["records"], id="id", **options)

    def thinned(self, share: float) -> LabelledSet:
        """The set in which only this share of the entities keep their duplicates."""
        truth = self.truth.sample(frac=1, random_state=0)
        whole = truth["entity"].drop_duplicates().sample(frac=share, random_state=0)
        truth = truth[truth["entity"].isin(whole) | ~truth["entity"].duplicated()]
        kept = {name: table["id"].isin(truth.loc[truth["source"] == name, "id"]) for name, table in self.tables.items()}
        tables = {name: table[kept[name]] for name, table in self.tables.items()}
        return LabelledSet(f"{self.name}+{'sparse' if share else 'distinct'}", tables, truth)

    def stacked(self) -> LabelledSet:
        """The two tables of a link as one table with duplicates, in the columns that they share by position."""
        first, second = self.tables.values()
        renamed = dict(
            zip(second.columns.difference(first.columns), first.columns.difference(second.columns), strict=False)
        )
        table = pd.concat([first, second.rename(columns=renamed)], join="inner", ignore_index=True)
        return LabelledSet(f"{self.name}+stacked", {"records": table}, self.truth.assign(source="records"))


def sets_in(*folders: Path) -> list[Path]:
    return [path.parent for folder in folders for path in sorted(folder.glob("*/truth.csv"))]


def invented_sets() -> Iterator[LabelledSet]:
    for kind, (_, _, layouts) in MAKERS.items():
        for seed, columns in enumerate(layouts):
            table = invent(kind, columns, seed=seed)
            truth = table.assign(source="records")[["source", "id", "entity"]]
            yield LabelledSet(f"{INVENTED}_{kind}_{seed}", {"records": table.drop(columns="entity")}, truth)
