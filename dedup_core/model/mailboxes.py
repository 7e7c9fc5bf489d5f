"""One mailbox at two domains is mostly one person's, but not if it is only "peter" or "info"."""

from functools import cache
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Hashes, Ints
from dedup_core.base.hashing import MISSING, hash_text
from dedup_core.base.roles import Role
from dedup_core.base.take import take_values
from dedup_core.base.text.letters import before, lengths_of
from dedup_core.base.text.rewrite import substitute
from dedup_core.model.levels import Level, Levels

_ANYONES = "info mail email contact kontakt office admin hello me post sales support service team root user noreply"


class PlainMailboxes(NamedTuple):
    emails: dict[int, pa.Array]
    """By field."""
    names: list[Hashes]

    @classmethod
    def among(cls, texts: list[pa.Array], hashes: list[Hashes], roles: list[Role]) -> Self:
        names = [own for own, role in zip(hashes, roles, strict=True) if role in (Role.GIVEN_NAME, Role.FAMILY_NAME)]
        return cls({field: texts[field] for field, role in enumerate(roles) if role is Role.EMAIL}, names)

    def mark(self, levels: Levels, left: Ints, right: Ints) -> None:
        """At another domain, such an address only resembles any other, however alike the two are spelled.

        Nor is another number a slip, or another initial at another domain: namesakes get "jlee14" and "jlee15".
        """
        for field, emails in self.emails.items():
            pairs = np.flatnonzero((levels[field] > Level.SIMILAR) & (levels[field] < Level.EQUAL))
            pairs = pairs[levels[field, pairs] != Level.SWAPPED]
            ends = left[pairs], right[pairs]
            addresses = [take_values(emails, end) for end in ends]
            mailboxes = np.array([hash_text(before(own, "@")) for own in addresses])
            plain: Flags = np.isin(mailboxes, _anyones())
            for name in self.names:
                plain |= (mailboxes == name[ends[0]]) | (mailboxes == name[ends[1]])
            slipped = np.isin(levels[field, pairs], (Level.ONE_EDIT, Level.TWO_EDITS))
            some = np.flatnonzero(plain.any(axis=0) | slipped)
            addresses = [own.take(some) for own in addresses]
            elsewhere, plain = _differ_without(addresses, "^[^@]*"), plain.any(axis=0)[some]
            renumbered = ~_differ_without(addresses, r"\d+")
            for name in self.names:  # Or the addresses differ because the names do.
                first, second = name[ends[0][some]], name[ends[1][some]]
                renumbered |= (first != second) & (first != MISSING) & (second != MISSING)
            same_length = np.equal(*(lengths_of(before(own, "@")) for own in addresses))
            levels[field, pairs[some[slipped[some] & (elsewhere & same_length | renumbered)]]] = Level.SIMILAR
            levels[field, pairs[some[plain & elsewhere]]] = Level.FAINT


def _differ_without(addresses: list[pa.Array], pattern: str) -> Flags:
    first, second = (hash_text(substitute(own, pattern, "")) for own in addresses)
    return np.not_equal(first, second)


@cache
def _anyones() -> Hashes:
    return hash_text(pa.array(_ANYONES.split()))
