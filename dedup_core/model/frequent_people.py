"""Find the people who have very many different records, before any model can.

Counted record by record, one such person makes their own values look common and strangers look alike, which spoils
everyone's scores. So learning sees only the first few records of each.
"""

from functools import reduce
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Floats, Hashes, Ints, column, find, order_of, owners_of, runs_of
from dedup_core.base.hashing import MISSING, combine
from dedup_core.base.roles import Role
from dedup_core.storage.artifacts import Artifact

_MOST_RECORDS = 20
_OWN_RECORDS, _MORE_THAN_EXPECTED = 2, 10
"""Given and family names go together by origin, so a name has more bearers than its parts alone would give it."""
_CONTACTS = (Role.EMAIL, Role.PHONE, Role.ID_NUMBER, Role.ADDRESS)
"""A date will not do: the unidentified victims of one event may all have one name."""


class FrequentPeople(NamedTuple):
    """The first nodes of the table that are such a person's, by person and then in order."""

    nodes: Ints
    people: Hashes

    @classmethod
    def among(cls, values: list[Hashes], roles: list[Role]) -> Self:
        """Find names that come many times with one contact. All records with that contact count as theirs."""
        fields = list(zip(values, roles, strict=True))
        if not (parts := [hashes for hashes, role in fields if role in (Role.GIVEN_NAME, Role.FAMILY_NAME)]):
            return cls(np.zeros(0, np.int64), np.zeros(0, np.uint64))
        names, named = reduce(combine, parts), np.any(parts, axis=0)
        people = np.full(len(names), MISSING)
        for contacts in (hashes for hashes, role in fields if role in _CONTACTS):
            filled = np.flatnonzero(named & (contacts != MISSING))
            both = combine(names[filled], contacts[filled])
            runs = runs_of(both[order := order_of(both)])
            examples = filled[order[runs[:-1][np.diff(runs) > _MOST_RECORDS]]]
            examples = examples[order_of(contacts[examples])]
            found = find(contacts[examples], contacts)
            people[found >= 0] = names[examples[found[found >= 0]]]
        nodes = np.flatnonzero(people)
        nodes = nodes[order_of(people[nodes])]
        return cls(nodes, people[nodes])

    def save(self, out: Artifact) -> None:
        out.write("regulars", pa.table(self._asdict()))

    @classmethod
    def load(cls, counted: Artifact) -> Self:
        table = counted.read("regulars")
        return cls(*(column(table, name) for name in cls._fields))

    def surplus(self) -> Ints:
        """The nodes that learning leaves out."""
        return self.nodes[np.arange(len(self.nodes)) - self._firsts() >= _MOST_RECORDS]

    def surplus_pairs(self) -> tuple[Ints, Ints]:
        """Each of those with each of its person's nodes that are not left out."""
        firsts = self._firsts()
        firsts = firsts[np.arange(len(self.nodes)) - firsts >= _MOST_RECORDS]
        return np.repeat(self.surplus(), _MOST_RECORDS), self.nodes[firsts[:, None] + np.arange(_MOST_RECORDS)].ravel()

    def one_of_each(self) -> Ints:
        return self.nodes[runs_of(self.people)[:-1]]

    def are_one(self, first: Ints, second: Ints) -> Flags:
        """Which pairs of nodes are of one such person."""
        people = np.full(1 + max(ends.max(initial=0) for ends in (self.nodes, first, second)), MISSING)
        people[self.nodes] = self.people
        same: Flags = (people[first] == people[second]) & (people[first] != MISSING)
        return same

    def _firsts(self) -> Ints:
        runs = runs_of(self.people)
        return runs[owners_of(runs)]


class RepeatedNames(NamedTuple):
    """The nodes whose whole name is commoner than its parts explain, which are then mostly one person's."""

    nodes: Ints
    names: Hashes
    most: Floats
    """How many nodes of each one's name may count."""

    @classmethod
    def among(cls, values: list[Hashes], roles: list[Role]) -> Self:
        if Role.GIVEN_NAME not in roles or Role.FAMILY_NAME not in roles:
            return cls(np.zeros(0, np.int64), np.zeros(0, np.uint64), np.zeros(0))
        given, family = values[roles.index(Role.GIVEN_NAME)], values[roles.index(Role.FAMILY_NAME)]
        nodes = np.flatnonzero((given != MISSING) & (family != MISSING))
        names = np.unique_all(combine(given[nodes], family[nodes]))
        namesakes = np.full(len(names.values), 1 / max(1, len(names.values)))
        for part in (given, family):
            _, which, bearers = np.unique(part[nodes[names.indices]], return_inverse=True, return_counts=True)
            namesakes *= bearers[which]
        most = (_OWN_RECORDS + _MORE_THAN_EXPECTED * namesakes)[names.inverse_indices]
        repeated = names.counts[names.inverse_indices] > most
        return cls(nodes[repeated], names.values[names.inverse_indices[repeated]], most[repeated])

    def surplus(self, values: Hashes) -> Ints:
        """The nodes whose value in this field is only a further copy, which does not make it any commoner."""
        order = order_of(both := combine(self.names, values[self.nodes]))
        runs = runs_of(both[order])
        return self.nodes[order[np.arange(1, len(order) + 1) - runs[owners_of(runs)] > self.most[order]]]
