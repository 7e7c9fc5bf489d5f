"""Which codes stand for which countries and states, by ISO 3166."""

from functools import cache
from itertools import permutations

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Hashes
from dedup_core.base.hashing import combine, hash_text
from dedup_core.base.text.fold import fold
from dedup_core.base.text.words import WordList

LONGEST_CODE = 3
_FORMS = ("alpha_2", "alpha_3", "name", "common_name", "official_name")
_IN_COMMON_USE = {"GB": ("UK", "Great Britain"), "RU": ("Russia",), "TR": ("Turkey",), "AE": ("UAE",)}


def are_one_place(first: Hashes, second: Hashes) -> Flags:
    """Whether cleaned values are two ways to write one country or state. "CA" is both Canada and California."""
    found: Flags = _pairs().find(combine(first, second)) >= 0
    return found


@cache
def _pairs() -> WordList:
    import pycountry

    places = [
        [
            *(getattr(country, form) for form in _FORMS if form in dict(country)),
            *_IN_COMMON_USE.get(country.alpha_2, ()),
        ]
        for country in pycountry.countries
    ]
    places += [[state.code.partition("-")[2], state.name] for state in pycountry.subdivisions if not state.parent_code]
    firsts, seconds = zip(*(pair for forms in places for pair in permutations(forms, 2)), strict=True)
    return WordList(np.unique(combine(hash_text(fold(pa.array(firsts))), hash_text(fold(pa.array(seconds))))))
