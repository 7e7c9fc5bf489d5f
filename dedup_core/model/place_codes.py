"""Which codes stand for which countries and states, by ISO 3166."""

from functools import cache
from itertools import permutations

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes
from dedup_core.base.hashing import combine, hash_text
from dedup_core.base.text.fold import fold
from dedup_core.base.text.words import WordList
from dedup_core.model.levels import Level, Levels

_FORMS = ("alpha_2", "alpha_3", "name", "common_name", "official_name")
_IN_COMMON_USE = {"GB": ("UK", "Great Britain"), "RU": ("Russia",), "TR": ("Turkey",), "AE": ("UAE",)}


def mark_one_place(levels: Levels, first: Hashes, second: Hashes) -> None:
    """Raise the levels of two ways to write one country or state. "CA" is both Canada and California."""
    levels[(levels < Level.VARIANT) & (_pairs().find(combine(first, second)) >= 0)] = Level.VARIANT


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
