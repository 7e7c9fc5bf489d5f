"""What one record has as a middle name, another may have as its family name or its given name.

Many people have two family names and often give only the first. Others go by their second given name.
"""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, Ints
from dedup_core.base.hashing import hash_text
from dedup_core.base.roles import Role
from dedup_core.base.text.words import Words
from dedup_core.model.levels import Level, Levels


class MiddleNames(NamedTuple):
    field: int
    """The given or the family name's."""
    names: Hashes
    beside: Hashes
    """The middle name that stands next to each."""

    @classmethod
    def among(cls, texts: list[pa.Array], roles: list[Role]) -> list[Self]:
        if Role.MIDDLE_NAME not in roles:
            return []
        middle = Words.of(texts[roles.index(Role.MIDDLE_NAME)])
        counts = np.diff(middle.offsets)
        return [
            cls(roles.index(role), hash_text(texts[roles.index(role)]), hash_text(middle.between(place, place + 1)))
            for role, place in ((Role.GIVEN_NAME, 0 * counts), (Role.FAMILY_NAME, counts - 1))
            if role in roles
        ]

    def mark(self, levels: Levels, left: Ints, right: Ints) -> None:
        """Where one record's name is the middle name beside the other's, it is a part of that name."""
        unlike = np.flatnonzero((levels[self.field] != Level.MISSING) & (levels[self.field] < Level.INITIAL))
        ours, theirs = left[unlike], right[unlike]
        shortened = (self.names[ours] == self.beside[theirs]) | (self.names[theirs] == self.beside[ours])
        levels[self.field, unlike[shortened]] = Level.PART
