"""Simulate a store's nights: `python -m benchmarks.nights [--nights 30] [--rows 2000] [--seeds 3]`.

Every night the customers grow, some are edited or deleted, the file may be sorted anew, and two pairs are decided. On
some nights the export changes for good, and on others a spoiled one comes before the right one. The store must publish
every right export and no spoiled one, keep ids and decisions with their people, and end as good as a fresh store.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import pandas as pd

from benchmarks.customers import FIELDS, generate
from dedup_core import open_result
from dedup_core.base.errors import InputError
from dedup_core.inputs.rows import Rows
from dedup_core.storage.facts import LEARN, READ
from dedup_core.store.commit import HeldBack
from dedup_core.store.decide import decide
from dedup_core.store.decision_log import Record, read_log
from dedup_core.store.versions import read_version
from dedup_flows import sequence
from dedup_tasks.request import Request
from dedup_tasks.steps import WatchedStep

type Ids = Literal["lasting", "row numbers", "none"]

CHANGES = ("time of export", "front desk", "second input", "new column")
ACCIDENTS = ("cut file", "empty columns", "no config", "shuffled columns", "blank id")
MOST_F1_LOST = 0.01


@dataclass
class Outcome:
    f1: float = 0
    fresh_f1: float = 0
    models: int = 0
    accidents: int = 0
    faults: list[str] = field(default_factory=list)


def simulate(folder: Path, ids: Ids, *, nights: int, rows: int, seed: int) -> Outcome:
    """Run the nights in `folder`. The changes and the accidents are spread evenly over them."""
    world, outcome, store = _World(folder, ids, rows, seed), Outcome(), str(folder / "store")
    watch, models = _Watch(store, outcome.faults), set()
    changes, accidents = (_spread(names, nights) for names in (CHANGES, ACCIDENTS))
    for night in range(nights):
        if night:
            world.pass_a_day(night, changes.get(night, []))
        for accident in accidents.get(night, []):
            if accident != "blank id" or ids != "none":
                outcome.accidents += 1
                if not _refusal(world.export(store, accident)):
                    outcome.faults.append(f"night {night}: {accident} was published")
        if refusal := _refusal(world.export(store)):
            outcome.faults.append(f"night {night}: {refusal}")
            return outcome
        published = world.published(store)
        watch.check(night, published)
        watch.decide(published, world.random)
        models.add(read_version(store).artifact(LEARN).name)
    sequence.run(world.export(str(folder / "fresh")), WatchedStep([]))
    outcome.f1, outcome.fresh_f1 = _f1(world.published(store)), _f1(world.published(str(folder / "fresh")))
    outcome.models = len(models)
    if outcome.f1 < outcome.fresh_f1 - MOST_F1_LOST:
        outcome.faults.append("the store fell behind a fresh one")
    return outcome


class _World:
    """The customers as they are. `record` and `entity` are the truth, which no export holds."""

    def __init__(self, folder: Path, ids: Ids, rows: int, seed: int) -> None:
        self.folder, self.ids, self.random = folder, ids, np.random.default_rng(seed)
        everyone = generate(2 * rows, seed).assign(record=np.arange(2 * rows), file="crm")
        self.records, self.waiting, self.columns = everyone[:rows].copy(), everyone[rows:], list(FIELDS)
        (folder / "dedup.toml").write_text("[thresholds]\nmerge = 0.6\n")

    def pass_a_day(self, night: int, changes: list[str]) -> None:
        gone, arrivals = self._some(0.005), self._arrivals(0.015)
        strangers = arrivals.index[~arrivals["entity"].isin(self.records["entity"])]
        arrivals.loc[strangers[:1], "id"] = self.records.loc[gone[0], "id"]  # An id is used again.
        self.records = pd.concat([self.records.drop(gone), arrivals])
        for name in self.random.choice(FIELDS, 2, replace=False):
            edited = self._some(0.005)
            self.records.loc[edited, name] = self.records.loc[edited, name].str[:-1]
        if self.random.random() < 0.4:
            self.records = self.records.sort_values(str(self.random.choice(["last_name", "email", "city"])))
        if "time of export" in changes:
            self.columns.append("exported_at")
        if "front desk" in changes:
            self.records.loc[self._some(0.1), ["phone", "email"]] = ["415-555-0142", "desk@example.com"]
        if "second input" in changes:
            self.records = pd.concat([self.records, self._arrivals(0.1).assign(file="shop")])
        if "new column" in changes:
            self.columns.append("sex")
        self.records["sex"] = np.where(self.records["entity"] % 2, "F", "M")
        self.records["exported_at"] = str(pd.Timestamp("2030-01-01 02:00") + pd.Timedelta(days=night))

    def export(self, store: str, accident: str = "") -> Request:
        """Write the files, and return the request that runs them."""
        paths = []
        for name, own in self.records.groupby("file"):
            table = own[["id", *self.columns]].reset_index(drop=True)
            if self.ids != "lasting":
                table = table.drop(columns="id") if self.ids == "none" else table.assign(id=table.index + 1)
            paths.append(str(self.folder / f"{name}.csv"))
            _SPOILERS.get(accident if name == "crm" else "", lambda table: table)(table).to_csv(paths[-1], index=False)
        return Request(paths, store, config_file="" if accident == "no config" else str(self.folder / "dedup.toml"))

    def published(self, store: str) -> pd.DataFrame:
        """The truth of each record, beside its `source`, `record_id` and `entity_id` in the store."""
        truth = self.records.sort_values("file", kind="stable").reset_index(drop=True)
        entities = open_result(store).entities
        if entities["email"].fillna("").tolist() != truth["email"].tolist():
            raise RuntimeError("the entities are not in the order of the input")
        return truth.join(entities[["source", "record_id", "entity_id"]])

    def _some(self, share: float) -> pd.Index:
        return self.records.sample(max(1, round(share * len(self.records))), random_state=self.random).index

    def _arrivals(self, share: float) -> pd.DataFrame:
        count = round(share * len(self.records))
        arrivals, self.waiting = self.waiting[:count].copy(), self.waiting[count:]
        return arrivals


def _shuffle_columns(table: pd.DataFrame) -> pd.DataFrame:
    names = ["first_name", "dob", "email"]
    return table.assign(**{name: np.roll(table[name], 37 * shift) for shift, name in enumerate(names, 1)})


_SPOILERS: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "cut file": lambda table: table[: round(0.7 * len(table))],
    "empty columns": lambda table: table.assign(first_name="", dob="", email=""),
    "shuffled columns": _shuffle_columns,
    "blank id": lambda table: table.assign(id=table["id"].astype(str).mask(table.index == 7, "")),
}


class _Watch:
    """Remembers whom each entity id and each decision was about."""

    def __init__(self, store: str, faults: list[str]) -> None:
        self.store, self.faults = store, faults
        self.people: dict[str, set[int]] = {}
        self.decided: list[set[int]] = []
        """The people of each decision. Identical rows of one person cannot be told apart, and need not be."""
        self.before = pd.DataFrame()

    def check(self, night: int, published: pd.DataFrame) -> None:
        people = {str(entity_id): set(own) for entity_id, own in published.groupby("entity_id")["entity"]}
        if passed := sum(own.isdisjoint(self.people.get(entity_id, own)) for entity_id, own in people.items()):
            self.faults.append(f"night {night}: {passed} entity ids passed to other people")
        self.people |= people
        unchanged = published.merge(self.before, on=["record", *FIELDS]) if night else None
        if unchanged is not None and (unchanged["entity_id_x"] != unchanged["entity_id_y"]).mean() > 0.05:
            self.faults.append(f"night {night}: many records that did not change have another entity id")
        self.before = published
        records = published.set_index(["source", "record_id"])["entity"]
        log = read_log(self.store).named_by(Rows(read_version(self.store).artifact(READ)))
        for entry, meant in zip(log.entries, self.decided, strict=True):
            if not {records[record] for record in entry.decisions[0].pair if record in records.index} <= meant:
                self.faults.append(f"night {night}: a decision passed to another person")

    def decide(self, published: pd.DataFrame, random: np.random.Generator) -> None:
        """Confirm a pair that is rightly merged, and part two people who are rightly apart."""
        free = published[~published["entity"].isin(set().union(*self.decided))]
        free = free.sample(frac=1, random_state=random)
        twice = free[free.duplicated(["entity", "entity_id"], keep=False)]
        same = twice[(twice["entity"] == twice["entity"].iloc[0]) & (twice["entity_id"] == twice["entity_id"].iloc[0])]
        different = (
            free[free["entity"] != same["entity"].iloc[0]].drop_duplicates("entity").drop_duplicates("entity_id")
        )
        for pair, is_same in ((same[:2], True), (different[:2], False)):
            left, right = map(Record, pair["source"], pair["record_id"], strict=True)
            decide(self.store, [(left, right, "same" if is_same else "different")])
            self.decided.append(set(pair["entity"]))


def _spread(names: tuple[str, ...], nights: int) -> dict[int, list[str]]:
    spread: dict[int, list[str]] = {}
    for position, name in enumerate(names):
        spread.setdefault(1 + position * (nights - 1) // len(names), []).append(name)
    return spread


def _refusal(request: Request) -> str | None:
    try:
        sequence.run(request, WatchedStep([]))
    except (HeldBack, InputError) as error:
        return str(error)
    return None


def _f1(published: pd.DataFrame) -> float:
    def pairs(*by: str) -> int:
        sizes = published.groupby(list(by)).size()
        return int((sizes * (sizes - 1) // 2).sum())

    return 2 * pairs("entity", "entity_id") / (pairs("entity") + pairs("entity_id"))


def main(nights: int, rows: int, seeds: int) -> int:
    print("| Ids | Seed | F1 | Fresh F1 | Models | Accidents | Faults |\n|---|--:|--:|--:|--:|--:|---|")
    faults = 0
    for ids in get_args(Ids.__value__):
        for seed in range(1, seeds + 1):
            with tempfile.TemporaryDirectory(prefix="dedup-nights-") as folder:
                outcome = simulate(Path(folder), ids, nights=nights, rows=rows, seed=seed)
            figures = f"{outcome.f1:.3f} | {outcome.fresh_f1:.3f} | {outcome.models} | {outcome.accidents}"
            print(f"| {ids} | {seed} | {figures} | {'; '.join(outcome.faults) or 'none'} |", flush=True)
            faults += len(outcome.faults)
    return min(faults, 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Simulate nightly runs, with changes and accidents.")
    parser.add_argument("--nights", type=int, default=30)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--seeds", type=int, default=3)
    sys.exit(main(**vars(parser.parse_args())))
