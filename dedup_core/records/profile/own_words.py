"""Find the words that only one of two sources puts in its names.

Some stand for a word of the other's, as "chkn" does for "chicken". Others say nothing, as a "Dry Food" on every bag.
"""

from collections import Counter, defaultdict
from functools import cache
from typing import NamedTuple

import pyarrow as pa

from dedup_core.base.arrays import Ints
from dedup_core.base.roles import Kind, Role
from dedup_core.base.text import qualifiers
from dedup_core.base.text.letters import first_letters
from dedup_core.records.clean.values import clean_values
from dedup_core.records.clean.wording import joined, numbers_apart
from dedup_core.records.profile.counterparts import FEWEST_PAIRS
from dedup_core.records.profile.row_pairs import likely_pairs
from dedup_core.records.profile.schema import Field

type Words = frozenset[str]

_FEWEST_USES, _FEWEST_SEEN, _FEW_COLLISIONS = 8, 4, 2
_SOME_NAMES, _EVERY_NAME = 0.05, 0.8
"""A word that says nothing is dropped if it is in this share of the products' titles, or of other names."""
_ONE_SIDED, _STANDS_FOR, _TELLS_APART = 0.05, 0.4, 0.15
_MOST_COMPARED, _SHORTEST_START, _LONGEST_TEXT = 20, 3, 200


class _Side(NamedTuple):
    names: list[list[str]]
    uses: Counter[str]
    """How many rows hold each word, in any column."""
    sampled: float
    """The share of its source's rows that these are."""


def in_common_words(
    name: Field, fields: list[Field], samples: dict[str, pa.Table], sizes: dict[str, int], kind: Kind | None
) -> Field:
    """The field that names the things, told what to write for the words that one of its two sources lacks."""
    if len(name.origins) != 2 or name.two_scripts:
        return name
    if min(len(samples[source]) for source in name.origins) < FEWEST_PAIRS:
        return name

    @cache
    def pairs() -> Ints:
        first, second = ([field.clean(source, samples[source]) for field in fields] for source in name.origins)
        return likely_pairs(first, second)

    wordy = kind is Kind.PRODUCTS or any(len(origin.columns) > 1 for origin in name.origins.values())
    rows = {source: _words_of_rows(samples[source]) for source in name.origins}

    def side(source: str) -> _Side:
        names = [value.split() for value in name.clean(source, samples[source]).to_pylist()]
        uses = Counter(word for own, row in zip(names, rows[source], strict=True) for word in {*own, *row})
        return _Side(names, uses, min(1, len(names) / sizes[source]))

    for step in (1, -1):
        ours, theirs = map(side, list(name.origins)[::step])
        if not (own := _own_words(ours, theirs)):
            continue
        found = dict.fromkeys(_idle(own, ours, _SOME_NAMES if wordy else _EVERY_NAME), "")
        found |= _meanings(own, [(ours.names[row], theirs.names[other]) for row, other in pairs()[:, ::step].tolist()])
        kept = " ".join(name.respelled.values()).split()
        found = _keeping_apart(ours.names, {word: meant for word, meant in found.items() if word not in kept})
        name = name.model_copy(update={"respelled": found | name.respelled})
    return name


def _words_of_rows(sample: pa.Table) -> list[list[str]]:
    rows = joined([first_letters(text, _LONGEST_TEXT) for text in sample.columns])
    return [row.split() for row in clean_values(numbers_apart(rows), Role.CATEGORY).to_pylist()]


def _own_words(ours: _Side, theirs: _Side) -> Words:
    uses = Counter(word for name in ours.names for word in set(name) if word not in qualifiers.ALL)
    common = {word for word, count in theirs.uses.items() if count >= _FEWEST_SEEN}
    starts = {start for word in common for start in _starts(word)}
    return frozenset(
        word
        for word, count in uses.items()
        if count >= _FEWEST_USES and theirs.uses[word] / len(theirs.names) < _ONE_SIDED * count / len(ours.names)
        # A word cut short may stand for several, and the alignment explains it anyway.
        if count > _EVERY_NAME * len(ours.names)
        or (word.isalpha() and word not in starts and common.isdisjoint(_starts(word)))
    )


def _idle(own: Words, ours: _Side, least_share: float) -> list[str]:
    """Those own words that so many of the names have, and that tell none apart."""
    names = list(map(frozenset, ours.names))
    uses = Counter(word for name in names for word in name & own)
    # A small sample of a large source holds few of the names that differ in one word.
    least = min(_EVERY_NAME * len(names), max(_FEWEST_USES / ours.sampled, least_share * len(names)))
    if not (common := sorted(word for word in own if uses[word] >= least)):
        return []
    telling = _telling(names, own)
    return [word for word in common if telling[word] < _TELLS_APART * ours.sampled * uses[word]]


def _keeping_apart(names: list[list[str]], replacements: dict[str, str]) -> dict[str, str]:
    """Without those replacements that would make several of a source's names equal to others of its own."""
    alike = defaultdict(set)
    for name in map(frozenset, names):
        alike[frozenset(new for word in name for new in replacements.get(word, word).split())].add(name)
    differing = (frozenset.union(*own) - frozenset.intersection(*own) for own in alike.values())
    collisions = Counter(word for words in differing for word in words)
    return {word: meant for word, meant in replacements.items() if collisions[word] < _FEW_COLLISIONS}


def _lacking(words: list[str], name: Words) -> list[str]:
    """Those words that the name has neither whole nor cut short."""
    held = name.union(*map(_starts, name))
    return [word for word in dict.fromkeys(words) if word not in held and name.isdisjoint(_starts(word))]


def _starts(word: str) -> list[str]:
    return [word[:length] for length in range(_SHORTEST_START, len(word))]


def _meanings(own: Words, pairs: list[tuple[list[str], list[str]]]) -> dict[str, str]:
    """For each own word, those that the counterparts of its names have in its place, if any."""
    extra, beside = Counter[str](), defaultdict(list)
    for name, counterpart in pairs:
        extra.update(lacking := _lacking(counterpart, frozenset(name)))
        for word in own.intersection(name):
            beside[word].append(lacking)
    meanings = {}
    for word, rows in sorted(beside.items()):
        counts, others = Counter(other for words in rows for other in words), len(pairs) - len(rows)
        meant = [
            other
            for other, count in counts.items()
            if count >= max(_FEWEST_SEEN, _STANDS_FOR / 2 * extra[other]) and other.isalpha()
            if count / len(rows) - (extra[other] - count + 1) / (others + 1) > _STANDS_FOR
        ]
        if meant:
            meanings[word] = " ".join(meant)
    return meanings


def _telling(names: list[Words], own: Words) -> Counter[str]:
    """For each own word, how many names have it where another has none, or another word, and is otherwise the same."""
    near = defaultdict(list)
    for name in dict.fromkeys(names):
        for word in ("", *name - own):
            near[name - own - {word}].append(name)
    return Counter(
        word
        for name in dict.fromkeys(names)
        for word in name & own
        if any(word not in other for other in near[name - own][:_MOST_COMPARED])
    )
