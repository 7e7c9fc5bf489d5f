"""Find the words that only one of two sources puts in its names.

Some stand for a word of the other's, as "chkn" does for "chicken". Others say nothing, as a "Dry Food" on every bag.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

import pyarrow as pa

from dedup_core.base.arrays import Ints
from dedup_core.base.roles import Kind
from dedup_core.records.profile.row_pairs import likely_pairs
from dedup_core.records.profile.schema import Field

type Words = frozenset[str]

_FEWEST_NAMES, _FEWEST_USES, _FEWEST_PAIRS = 20, 8, 4
_SOME_NAMES, _EVERY_NAME = 0.05, 0.8
_ONE_SIDED, _STANDS_FOR, _TELLS_APART = 0.05, 0.4, 0.15
_MOST_COMPARED = 20


class _Side(NamedTuple):
    in_order: list[list[str]]
    names: list[Words]
    rows: list[Words]
    sampled: float
    """The share of its source's rows that these are."""


def in_common_words(
    name: Field, fields: list[Field], samples: dict[str, pa.Table], sizes: dict[str, int], kind: Kind | None
) -> Field:
    """The field that names the things, told what to write for the words that one of its two sources lacks."""
    if len(name.origins) != 2 or name.two_scripts:
        return name
    cleaned = {source: [field.clean(source, samples[source]) for field in fields] for source in name.origins}
    pairs = likely_pairs(*cleaned.values(), role=None)
    wordy = kind is Kind.PRODUCTS or any(len(origin.columns) > 1 for origin in name.origins.values())

    def side(source: str) -> _Side:
        in_order = [value.split() for value in name.clean(source, samples[source]).to_pylist()]
        names = list(map(frozenset, in_order))
        others = (
            values.to_pylist() for field, values in zip(fields, cleaned[source], strict=True) if field.name != name.name
        )
        rows = [own.union(*map(str.split, values)) for own, *values in zip(names, *others, strict=True)]
        return _Side(in_order, names, rows, min(1, max(len(names), 1) / max(1, sizes[source])))

    for step in (1, -1) if len(pairs) >= _FEWEST_NAMES else ():
        ours, theirs = map(side, list(name.origins)[::step])
        found = _replacements(ours, theirs, pairs[:, ::step], _SOME_NAMES if wordy else _EVERY_NAME)
        found = {word: meant for word, meant in found.items() if word not in " ".join(name.respelled.values()).split()}
        name = name.model_copy(update={"respelled": found | name.respelled})
    return name


def _replacements(ours: _Side, theirs: _Side, pairs: Ints, idle_share: float) -> dict[str, str]:
    """What to write for each word that is only ours. One that says nothing is in `idle_share` of our names, or more."""
    uses, their_uses = (Counter(word for words in side for word in words) for side in (ours.names, theirs.rows))
    own = frozenset(
        word
        for word, count in uses.items()
        if word.isalpha() and count >= _FEWEST_USES
        if their_uses[word] / len(theirs.rows) < _ONE_SIDED * count / len(ours.names)
    )
    # A small sample of a large source holds few of the names that differ in one word.
    least = min(_EVERY_NAME * len(ours.names), max(_FEWEST_USES / ours.sampled, idle_share * len(ours.names)))
    telling = _telling(ours.names, own)
    idle = [word for word in own if uses[word] >= least and telling[word] < _TELLS_APART * ours.sampled * uses[word]]
    lacking = [
        (ours.names[row] & own, [word for word in dict.fromkeys(theirs.in_order[other]) if word not in ours.names[row]])
        for row, other in pairs.tolist()
    ]
    return dict.fromkeys(sorted(idle), "") | _meanings(lacking)


def _meanings(pairs: list[tuple[Words, list[str]]]) -> dict[str, str]:
    """Each pair has a name's own words, and the words that only its counterpart has."""
    extra, beside = Counter(word for _, words in pairs for word in words), defaultdict(list)
    for own, words in pairs:
        for word in own:
            beside[word].append(words)
    meanings = {}
    for word, rows in sorted(beside.items()):
        counts, others = Counter(other for words in rows for other in words), len(pairs) - len(rows)
        meant = [
            other
            for other, count in counts.items()
            if count >= _FEWEST_PAIRS and other.isalpha()
            if count / len(rows) - (extra[other] - count + 1) / (others + 1) > _STANDS_FOR
        ]
        if meant:
            meanings[word] = " ".join(meant)
    return meanings


def _telling(names: list[Words], own: Words) -> Counter[str]:
    """For each own word, how many names have it where another has none, or another word, and is otherwise the same."""
    near = defaultdict(list)
    for name in dict.fromkeys(names) if own else ():
        for word in ("", *name - own):
            near[name - own - {word}].append(name)
    return Counter(
        word
        for name in dict.fromkeys(names)
        for word in name & own
        if any(word not in other for other in near[name - own][:_MOST_COMPARED])
    )
