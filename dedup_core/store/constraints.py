"""Which decisions can hold, given a version's entities, its hard rules and the decisions that stand.

"Same" merges two whole entities, so a decision can contradict others that name none of its records.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from dedup_core.base.arrays import Flags, Hashes, Ints, column, find
from dedup_core.base.hashing import MISSING, combine
from dedup_core.inputs.rows import Rows
from dedup_core.records.clean.nodes import Nodes
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import CLEAN, IDENTIFY, READ, StageName
from dedup_core.store.decision_log import Contradiction, Decision, Log, Pair, Record, chains
from dedup_core.store.versions import Version


def rows_of_pairs(rows: Rows, pairs: Sequence[Pair]) -> Ints:
    """The two rows of each pair, with -1 for a record that is not there."""
    records = [record for pair in pairs for record in pair]
    return rows.find([record.source for record in records], [record.id for record in records]).reshape(-1, 2)


class Constraints:
    """A *unit* is what a decision moves: an entity, or one record of an entity that the decisions are about to split.

    A *group* is the units that "same" decisions join. Both are named by hashes.
    """

    def __init__(
        self, version: Version, log: Log, artifact: Callable[[StageName[Any]], Artifact] | None = None
    ) -> None:
        """`artifact` may stand in for the version's own, to remember what was read."""
        self._version, self._log, self._artifact = version, log, artifact or version.artifact
        self._rows = Rows(self._artifact(READ))
        self._same, self._same_rows = self._present(log.pairs("same"))
        self._different, self._different_rows = self._present(log.pairs("different"))

    def are_open(self, pairs: Ints) -> Flags:
        """Which pairs of rows could be the same, and are not about to be merged already."""
        units = self._units(pairs)
        groups = self._groups(units)
        apart = self._groups(self._units(self._different_rows))
        closed = np.isin(combine(*np.sort(groups).T), combine(*np.sort(apart).T))
        closed |= (groups[:, 0] == groups[:, 1]) & (units[:, 0] != units[:, 1])
        for _, broken in self._broken_rules(pairs):
            closed |= broken
        return ~closed

    def check(self, decisions: Sequence[Decision]) -> None:
        """Raise `Contradiction` if one of these decisions, which the log already holds, cannot hold."""
        new = {decision.pair for decision in decisions if decision.verdict != "forget"}
        records = [record for pair in (*self._same, *self._different) for record in pair]
        units = self._units(np.append(self._same_rows, self._different_rows))
        # Each record is linked to its unit, so a path may cross an entity.
        links: list[tuple[Record | int, Record | int]] = [*self._same, *zip(records, units.tolist(), strict=True)]
        apart: list[tuple[Record | int, Record | int]] = [*self._different]
        for path in chains(links, apart):
            chain = [step for step in path if isinstance(step, Record)]
            involved = [_ordered(*ends) for ends in pairwise([*chain, chain[0]])]
            if not new.isdisjoint(involved):
                raise self._contradiction(chain, [pair for pair in involved if pair not in new])
        groups = self._groups(self._units(self._same_rows))[:, 0]
        merges = np.flatnonzero([pair in new for pair in self._same])
        for rule, broken in self._broken_rules(self._same_rows[merges]):
            for at in merges[broken]:
                left, right = self._same[at]
                error = Contradiction(f"{left} and {right} cannot be the same, as their entity would hold {rule}")
                others = (self._same[other] for other in np.flatnonzero(groups == groups[at]))
                error.chain, error.decisions = [left, right], [pair for pair in others if pair not in new]
                raise error

    def _contradiction(self, chain: list[Record], earlier: list[Pair]) -> Contradiction:
        same = set(self._same)
        links = [
            f"{a} = {b}" if _ordered(a, b) in same else f"{a} is in one entity with {b}" for a, b in pairwise(chain)
        ]
        fix = "withdraw one of these" + ("" if all(" = " in link for link in links) else ", or split an entity first")
        error = Contradiction(f"{chain[0]} and {chain[-1]} cannot be different while {', '.join(links)}; {fix}")
        error.chain, error.decisions = chain, [pair for pair in earlier if pair in self._log.standing]
        return error

    def _broken_rules(self, pairs: Ints) -> Iterator[tuple[str, Flags]]:
        """For each hard rule: what it forbids, and the pairs of rows whose groups together would hold that."""
        rules = self._version.config.hard_rules
        if not len(pairs) or not (rules.must_agree or rules.one_per_source):
            return
        groups, ends = np.unique(self._groups(self._units(pairs)), return_inverse=True)
        rows = self._with_their_entities(np.append(pairs, self._same_rows))
        owners = find(groups, self._groups(self._units(rows)))
        rows, owners = rows[owners >= 0], owners[owners >= 0]
        if rules.must_agree:
            nodes = Nodes(self._artifact(CLEAN))
            columns = [f"must_agree{number}" for number in range(len(rules.must_agree))]
            table = nodes.take(nodes.of_rows(rows), columns)
            for name, values in zip(rules.must_agree, (column(table, own) for own in columns), strict=True):
                least, most = np.full(len(groups), ~MISSING), np.full(len(groups), MISSING)
                np.minimum.at(least, owners[values != MISSING], values[values != MISSING])
                np.maximum.at(most, owners, values)
                yield f"two values of {name}, which must agree", least[ends].min(axis=1) < most[ends].max(axis=1)
        if rules.one_per_source:
            sources = np.array([part.source for part in self._rows.parts])[self._rows.part_of(rows)]
            for number, source in enumerate(self._rows.sources):
                counts = np.bincount(owners[sources == number], minlength=len(groups))[ends]
                together = counts[:, 0] + counts[:, 1] * (ends[:, 0] != ends[:, 1])
                yield f"two records of {source.name}, where one is allowed", together > 1

    def _present(self, pairs: list[Pair]) -> tuple[list[Pair], Ints]:
        rows = rows_of_pairs(self._rows, pairs)
        present = np.flatnonzero((rows >= 0).all(axis=1))
        return [pairs[at] for at in present], rows[present]

    def _entities(self, rows: Ints) -> Hashes:
        entities: Hashes = self._rows.beside(self._artifact(IDENTIFY), "ids", "entity", rows.ravel()).to_numpy()
        return entities.reshape(rows.shape)

    def _with_their_entities(self, rows: Ints) -> Ints:
        ids, entities = self._artifact(IDENTIFY), np.unique(self._entities(rows))
        found = [
            part.first_row + np.flatnonzero(find(entities, column(ids.read(f"ids-{number}"), "entity")) >= 0)
            for number, part in enumerate(self._rows.parts)
        ]
        return np.concatenate(found)

    @cached_property
    def _splitting(self) -> Hashes:
        """The entities that hold a pair which is now decided to differ, or no longer to be the same."""
        published = Log(self._log.entries[: self._version.pin.decisions]).pairs("same")
        _, withdrawn = self._present(list(set(published) - set(self._same)))
        left, right = self._entities(np.vstack([self._different_rows, withdrawn])).T
        return np.unique(left[left == right])

    def _units(self, rows: Ints) -> Hashes:
        entities = self._entities(rows)
        alone = combine(entities.ravel(), rows.ravel().astype(np.uint64)).reshape(rows.shape)
        return np.where(np.isin(entities, self._splitting), alone, entities)

    @cached_property
    def _joined(self) -> tuple[Hashes, Hashes]:
        """The units that decisions join, in order, and the group of each."""
        import networkx as nx

        components = nx.connected_components(nx.Graph(self._units(self._same_rows).tolist()))
        groups = sorted((unit, least) for units in components for least in [min(units)] for unit in units)
        units, least = np.array(groups, np.uint64).reshape(-1, 2).T.copy()
        return units, least

    def _groups(self, units: Hashes) -> Hashes:
        joined, groups = self._joined
        found = find(joined, units.ravel()).reshape(units.shape)
        return np.where(found >= 0, np.append(groups, MISSING)[found], units)


def _ordered(left: Record, right: Record) -> Pair:
    return (left, right) if left < right else (right, left)
