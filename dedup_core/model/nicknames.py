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
    hashes, codes = np.unique(hash_text(pa.array(np.ravel(lexicon.nickname_pairs()))), return_inverse=True)
    names, nicknames = codes.reshape(-1, 2).T
    related = np.zeros((len(hashes) + 1, len(hashes) + 1), np.bool_)
    for name in np.unique(names):
        family = np.append(nicknames[names == name], name)
        related[np.ix_(family, family)] = True
    return WordList(hashes), related


def known_names() -> WordList:
    """The names that have a nickname or are one."""
    return _table()[0]


def related_names() -> Flags:
    """For any two places among those, whether they can be one name. Place -1 is for all other names."""
    return _table()[1]
