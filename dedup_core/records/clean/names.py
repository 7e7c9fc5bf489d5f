"""People's names: without honorifics, in one order, and split into parts."""

from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.text import lexicon
from dedup_core.base.text.fold import fold
from dedup_core.base.text.words import Words
from dedup_core.records.clean.rewrite import substitute, without

type NamePart = Literal["given", "middle", "family"]

_HONORIFICS = f"^(({'|'.join(sorted(lexicon.HONORIFICS))})( |$))+"
_SYLLABLE = "[ᄀ-ᄒ][ᅡ-ᅵ][ᆨ-ᇂ]?"
_FAMILY_FIRST = (
    r"^(\p{Han})(\p{Han}{1,2})$",
    r"^(\p{Han}{2})(\p{Han}{2,3})$",
    rf"^({_SYLLABLE})((?:{_SYLLABLE}){{1,2}})$",
    r"^(\S+) (\S+ \S+(?:вич|вна|ична|илич))$",  # A patronymic follows the given name.
    r"^(\p{Cyrillic}{2,}) (\p{Cyrillic}(?: \p{Cyrillic})?)$",
)


def without_honorifics(names: pa.Array) -> pa.Array:
    """Folded names without any leading "mr" or "sir"."""
    return substitute(names, _HONORIFICS, "")


def given_first(text: pa.Array) -> pa.Array:
    """Full names, folded, with the given name first and the family name last.

    >>> given_first(pa.array(["Venn, Dr Orla", "Al Roe, Jr.", "林美月", "Лесков Иван Петрович"])).to_pylist()
    ['orla venn', 'al jr roe', '美月 林', 'иван петрович лесков']
    """
    text = substitute(text, r"(?i),\s*(jr|sr|ii|iii)\b", r" \1")
    text = substitute(text, r"(?i),\s*(ph\.?d|m\.?d|esq)\.?\s*$", "")
    names = without_honorifics(without(fold(substitute(text, r"^([^,]+),(.+)$", r"\2 \1")), lexicon.BLANKS))
    if pc.string_is_ascii(names).false_count:
        for pattern in _FAMILY_FIRST:
            names = substitute(names, pattern, r"\2 \1")
    return substitute(names, r"^(.+) (\S+) (jr|sr|ii|iii)$", r"\1 \3 \2")


def part_of_names(text: pa.Array, part: NamePart) -> pa.Array:
    """The given, middle or family names within full names. A lone word is taken for a family name."""
    words = Words.of(given_first(text))
    counts = np.diff(words.offsets)
    given_end, family_start = np.minimum(1, counts - 1), counts - 1
    bounds = {"given": (0 * counts, given_end), "middle": (given_end, family_start), "family": (family_start, counts)}
    return words.between(*bounds[part])
