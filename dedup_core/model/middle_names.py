"""What one record has as a middle name, another may have as its family name or its given name.

Many people have two family names and often give only the first. Others go by their second given name.
"""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Hashes, Ints
from dedup_core.base.hashing import hash_text
from dedup_core.base.roles import Role
from dedup_core.base.text.letters import lengths_of
from dedup_core.base.text.words import Words
from dedup_core.model.levels import Level, Levels


class MiddleNames(NamedTuple):
    field: int
    """The given or the family name's."""
    names: Hashes
    beside: Hashes
    """The middle name that stands next to each."""
    may_be_short: Flags
    """Anna Maria may go by Maria, but not by Maria Luisa. Someone with one family name may have any middle name."""
    initial: Flags
    """Whoever gives only an initial before a name goes by that name."""

    @classmethod
    def among(cls, texts: list[pa.Array], roles: list[Role]) -> list[Self]:
        if Role.MIDDLE_NAME not in roles:
            return []
        middle = Words.of(texts[roles.index(Role.MIDDLE_NAME)])
        counts = np.diff(middle.offsets)
        return [
            cls(
                roles.index(role),
                hash_text(texts[roles.index(role)]),
                hash_text(middle.between(place, place + 1)),
                short,
                lengths_of(texts[roles.index(role)]) == 1,
            )
            for role, place, short in (
                (Role.GIVEN_NAME, 0 * counts, counts == 0),
                (Role.FAMILY_NAME, counts - 1, counts >= 0),
            )
            if role in roles
        ]

    def mark(self, levels: Levels, left: Ints, right: Ints) -> None:
        """Where one record's name is the middle name beside the other's, it is a part of that name."""
        unlike = np.flatnonzero((levels[self.field] != Level.MISSING) & (levels[self.field] < Level.INITIAL))
        for ours, theirs in ((left[unlike], right[unlike]), (right[unlike], left[unlike])):
            found = self.names[ours] == self.beside[theirs]
            levels[self.field, unlike[found & (self.may_be_short[ours] | self.initial[theirs])]] = Level.PART
