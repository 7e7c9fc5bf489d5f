"""One mailbox at two domains is mostly one person's, but not if it is only "peter" or "info"."""

from functools import cache
from string import digits
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Hashes, Ints
from dedup_core.base.hashing import MISSING, hash_text
from dedup_core.base.roles import Role
from dedup_core.base.take import take_values
from dedup_core.base.text.letters import before, lengths_of, onward_from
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
        """Lower the level of addresses that are spelled alike, and yet are likely two people's."""
        for field, emails in self.emails.items():
            pairs = np.flatnonzero((levels[field] > Level.SIMILAR) & (levels[field] < Level.EQUAL))
            pairs = pairs[levels[field, pairs] != Level.SWAPPED]
            slipped = pairs[np.isin(levels[field, pairs], (Level.ONE_EDIT, Level.TWO_EDITS))]
            levels[field, slipped[self._chosen_apart(emails, left[slipped], right[slipped])]] = Level.SIMILAR
            levels[field, pairs[self._plain_elsewhere(emails, left[pairs], right[pairs])]] = Level.FAINT

    def _chosen_apart(self, emails: pa.Array, left: Ints, right: Ints) -> Flags:
        """Which near addresses differ in a number, in an initial and their domain, or beside names that differ."""
        addresses = [take_values(emails, end) for end in (left, right)]
        same_length = np.equal(*(lengths_of(before(own, "@")) for own in addresses))
        same_letters = np.equal(*(hash_text(substitute(own, r"\d+", "", needs=digits)) for own in addresses))
        apart: Flags = same_letters | same_length & _at_two_domains(addresses)
        for name in self.names:
            apart |= (name[left] != name[right]) & (name[left] != MISSING) & (name[right] != MISSING)
        return apart

    def _plain_elsewhere(self, emails: pa.Array, left: Ints, right: Ints) -> Ints:
        """The positions of the pairs at two domains, of which one mailbox could be anyone's."""
        addresses = [take_values(emails, end) for end in (left, right)]
        mailboxes = np.array([hash_text(before(own, "@")) for own in addresses])
        plain: Flags = np.isin(mailboxes, _anyones())
        for name in self.names:
            plain |= (mailboxes == name[left]) | (mailboxes == name[right])
        some = np.flatnonzero(plain.any(axis=0))
        return some[_at_two_domains([own.take(some) for own in addresses])]


def _at_two_domains(addresses: list[pa.Array]) -> Flags:
    first, second = (hash_text(onward_from(own, "@")) for own in addresses)
    return np.not_equal(first, second)


@cache
def _anyones() -> Hashes:
    return hash_text(pa.array(_ANYONES.split()))
