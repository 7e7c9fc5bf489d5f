"""Change some values of a text column, at little cost for the rest."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.hashing import hash_text
from dedup_core.base.text.letters import holds_any
from dedup_core.base.text.words import WordList


def without(text: pa.Array, unwanted: Sequence[str]) -> pa.Array:
    """Blank out these values."""
    if not unwanted:
        return text
    found = _listed(tuple(unwanted)).find(hash_text(text)) >= 0
    return pc.if_else(pa.array(found), "", text) if found.any() else text


def any_of(phrases: Iterable[str]) -> str:
    """A pattern for the longest of these that is there.

    >>> any_of(["s", "xs"])
    'xs|s'
    """
    return "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))


def matching(text: pa.Array, pattern: str, *, needs: str = "") -> pa.Array:
    """Which values match an RE2 pattern. It is tried only on those that hold one of the characters that it `needs`."""
    if not needs:
        return pc.match_substring_regex(text, pattern)
    if (found := holds_any(text, needs)).any():  # Else compiling the pattern would be all the work.
        found[found] = pc.match_substring_regex(text.filter(found), pattern).to_numpy(zero_copy_only=False)
    return pa.array(found)


def substitute(text: pa.Array, pattern: str, replacement: str, *, needs: str = "") -> pa.Array:
    """Replace the matches of an RE2 pattern. Finding them is several times quicker than replacing, so it goes first."""
    found = matching(text, pattern, needs=needs)
    if not found.true_count:
        return text
    return pc.replace_with_mask(text, found, pc.replace_substring_regex(text.filter(found), pattern, replacement))


def each_distinct(text: pa.Array, rewrite: Callable[[str], str], *, only: pa.Array | None = None) -> pa.Array:
    """Rewrite every value, or `only` some, with one call for each distinct one."""
    if only is not None:
        return pc.replace_with_mask(text, only, each_distinct(text.filter(only), rewrite).cast(text.type))
    distinct = text.dictionary_encode()
    return pa.array(map(rewrite, distinct.dictionary.to_pylist()), pa.large_string()).take(distinct.indices)


@lru_cache
def _listed(values: tuple[str, ...]) -> WordList:
    return WordList(hash_text(pa.array(values)))
