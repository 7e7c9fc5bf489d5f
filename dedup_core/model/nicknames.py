"""Which given names can be one person's."""

from functools import cache

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags
from dedup_core.base.hashing import hash_text
from dedup_core.base.text import lexicon
from dedup_core.base.text.words import WordList


@cache
def _table() -> tuple[WordList, Flags]:
    words = [(name, nickname, name[0]) for name, nickname in lexicon.nickname_pairs()]
    hashes, codes = np.unique(hash_text(pa.array(np.ravel(words))), return_inverse=True)
    names, nicknames, initials = codes.reshape(-1, 3).T
    related = np.zeros((len(hashes) + 1, len(hashes) + 1), np.bool_)
    related[names, nicknames] = related[nicknames, names] = True
    # The list also leads from Bill to both William and Robert. A full name has more nicknames than a short one.
    counts = np.bincount(names, minlength=len(hashes))
    for name in np.unique(names):
        family = np.append(nicknames[(names == name) & (counts[nicknames] <= counts[name])], name)
        related[np.ix_(family, family)] = True
    related[nicknames, initials] = related[initials, nicknames] = True  # Bob may sign as "R."
    return WordList(hashes), related


def known_names() -> WordList:
    """The names that have a nickname or are one, and their initials."""
    return _table()[0]


def related_names() -> Flags:
    """For any two places among those, whether they can be one name. Place -1 is for all other names."""
    return _table()[1]
