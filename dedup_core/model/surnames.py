"""Many people have two family names and often give only the first, which splitting takes for a middle name."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, Ints
from dedup_core.base.hashing import hash_text
from dedup_core.base.roles import Role
from dedup_core.base.text.words import Words
from dedup_core.model.levels import Level, Levels


class SecondSurnames(NamedTuple):
    field: int
    """The family name's."""
    family: Hashes
    before_family: Hashes

    @classmethod
    def among(cls, texts: list[pa.Array], roles: list[Role]) -> Self | None:
        if Role.FAMILY_NAME not in roles or Role.MIDDLE_NAME not in roles:
            return None
        field, middle = roles.index(Role.FAMILY_NAME), Words.of(texts[roles.index(Role.MIDDLE_NAME)])
        counts = np.diff(middle.offsets)
        return cls(field, hash_text(texts[field]), hash_text(middle.between(counts - 1, counts)))

    def mark(self, levels: Levels, left: Ints, right: Ints) -> None:
        """Where one record's family name is the other's last middle name, it is a part of that family name."""
        unlike = np.flatnonzero((levels[self.field] != Level.MISSING) & (levels[self.field] < Level.PART))
        ours, theirs = left[unlike], right[unlike]
        shortened = (self.family[ours] == self.before_family[theirs]) | (
            self.family[theirs] == self.before_family[ours]
        )
        levels[self.field, unlike[shortened]] = Level.PART
