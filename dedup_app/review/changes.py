"""How a version that is not yet published regroups the records of the current one."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from operator import attrgetter
from typing import NamedTuple

import networkx as nx
import numpy as np

from dedup_core.base.arrays import Hashes, Ints, column, find, order_of, runs_of
from dedup_core.base.hashing import combine
from dedup_core.inputs.rows import Rows
from dedup_core.publish.entity_ids import spell
from dedup_core.storage.facts import IDENTIFY, READ
from dedup_core.store.constraints import rows_of_pairs
from dedup_core.store.decision_log import Log, Pair
from dedup_core.store.versions import Version


class Part(NamedTuple):
    """The records that share one entity id now, and one in the next version."""

    before: str
    after: str
    rows: Ints
    """In the next version."""


@dataclass(frozen=True)
class Change:
    """Some entities that exchange records only among themselves."""

    parts: list[Part]
    decided: bool
    """Whether the decisions spell it out: "same" joins all that merges, and each two records that part "differ"."""

    @property
    def title(self) -> str:
        before, after = len({part.before for part in self.parts}), len({part.after for part in self.parts})
        if before == 1:
            return "An entity changes its id" if after == 1 else f"An entity splits into {after:,}"
        return f"{before:,} entities merge" if after == 1 else "Records leave one entity and join another"


def changes_between(current: Version, proposed: Version, log: Log) -> list[Change]:
    """The changes among the records that both versions have. Those that no decision spells out come first."""
    parts = _changed_parts(current, proposed)
    part_of = {row: number for number, part in enumerate(parts) for row in part.rows.tolist()}
    rows = Rows(proposed.artifact(READ))

    def parts_at_ends(pairs: list[Pair]) -> list[tuple[int, int]]:
        ends = (sorted(part_of.get(row, -1) for row in pair) for pair in rows_of_pairs(rows, pairs).tolist())
        return [(left, right) for left, right in ends if 0 <= left < right]

    different, same = Counter(parts_at_ends(log.pairs("different"))), nx.Graph(parts_at_ends(log.pairs("same")))
    same.add_nodes_from(range(len(parts)))

    def is_decided(numbers: list[int]) -> bool:
        sources, targets = defaultdict(list), defaultdict(list)
        for number in numbers:
            sources[parts[number].before].append(number)
            targets[parts[number].after].append(number)
        return (
            len(numbers) > 1
            and all(nx.is_connected(same.subgraph(merging)) for merging in targets.values())
            and all(
                different[left, right] == len(parts[left].rows) * len(parts[right].rows)
                for parting in sources.values()
                for left, right in combinations(parting, 2)
            )
        )

    related: nx.utils.UnionFind[str] = nx.utils.UnionFind()
    for part in parts:
        related.union(part.before, part.after)
    together = defaultdict(list)
    for number, part in enumerate(parts):
        together[related[part.before]].append(number)
    changes = [Change([parts[number] for number in numbers], is_decided(numbers)) for numbers in together.values()]
    return sorted(changes, key=lambda change: (change.decided, -sum(len(part.rows) for part in change.parts)))


def merges_made(changes: list[Change]) -> list[tuple[int, int]]:
    """For each part that joins another, a row of either."""
    return _meetings(changes, attrgetter("after"))


def merges_undone(changes: list[Change]) -> list[tuple[int, int]]:
    """For each part that leaves another, a row of either."""
    return _meetings(changes, attrgetter("before"))


def _meetings(changes: list[Change], entity_of: Callable[[Part], str]) -> list[tuple[int, int]]:
    firsts: dict[str, int] = {}
    rows = [(entity_of(part), int(part.rows[0])) for change in changes for part in change.parts]
    return [(firsts[entity], row) for entity, row in rows if firsts.setdefault(entity, row) != row]


def _changed_parts(current: Version, proposed: Version) -> list[Part]:
    """Every part of each entity that loses or gains a record, or its id."""
    (old_keys, old_entities), (keys, entities) = _entities(current), _entities(proposed)
    order = order_of(old_keys)
    found = find(old_keys[order], keys)
    rows = np.flatnonzero(found >= 0)
    before, after = old_entities[order[found[rows]]], entities[rows]
    changed = np.union1d(before[before != after], after[before != after])
    kept = np.flatnonzero(np.isin(before, changed) | np.isin(after, changed))
    kept = kept[np.lexsort((before[kept], before[kept] != after[kept], after[kept]))]
    runs = runs_of(combine(before[kept], after[kept]))
    ids = (spell(side[kept[runs[:-1]]]).to_pylist() for side in (before, after))
    return list(map(Part, *ids, np.split(rows[kept], runs[1:])[:-1], strict=True))


def _entities(version: Version) -> tuple[Hashes, Hashes]:
    """The key and the entity of every row."""
    rows, ids = Rows(version.artifact(READ)), version.artifact(IDENTIFY)
    parts = range(len(rows.parts))
    keys = np.concatenate([column(rows.identity(part), "key") for part in parts])
    return keys, np.concatenate([column(ids.read(f"ids-{part}"), "entity") for part in parts])
