"""One mailbox at two domains is mostly one person's, but not if it is only "peter" or "info"."""

from functools import cache
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Hashes, Ints
from dedup_core.base.hashing import hash_text
from dedup_core.base.roles import Role
from dedup_core.base.text.letters import before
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
        """Such addresses only resemble each other."""
        for field, emails in self.emails.items():
            pairs = np.flatnonzero(levels[field] == Level.VARIANT)
            mailboxes = hash_text(before(emails.take(left[pairs]), "@"))
            plain: Flags = np.isin(mailboxes, _anyones())
            for name in self.names:
                plain |= (mailboxes == name[left[pairs]]) | (mailboxes == name[right[pairs]])
            levels[field, pairs[plain]] = Level.FAINT


@cache
def _anyones() -> Hashes:
    return hash_text(pa.array(_ANYONES.split()))
