"""Which given names can be one person's."""

from collections import defaultdict
from functools import cache
from itertools import chain, product

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags
from dedup_core.base.hashing import hash_text
from dedup_core.base.text import lexicon
from dedup_core.base.text.words import WordList


@cache
def _table() -> tuple[WordList, Flags]:
    nicknames: defaultdict[str, list[str]] = defaultdict(list)
    for name, nickname in lexicon.nickname_pairs():
        nicknames[name].append(nickname)
    pairs: list[tuple[str, ...]] = []
    for name, own in nicknames.items():
        # The list also leads from Bill to both William and Robert. A full name has more nicknames than a short one.
        family = [name, *(nickname for nickname in own if len(nicknames.get(nickname, ())) <= len(own))]
        pairs += [*product(family, family), *product(own, (name, name[0]))]  # Bob may sign as "R."
    hashes, codes = np.unique(hash_text(pa.array(list(chain.from_iterable(pairs)))), return_inverse=True)
    first, second = codes.reshape(-1, 2).T
    related = np.zeros((len(hashes) + 1, len(hashes) + 1), np.bool_)
    related[first, second] = related[second, first] = True
    return WordList(hashes), related


def known_names() -> WordList:
    """The names that have a nickname or are one, and their initials."""
    return _table()[0]


def related_names() -> Flags:
    """For any two places among those, whether they can be one name. Place -1 is for all other names."""
    return _table()[1]
