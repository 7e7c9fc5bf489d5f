"""Feature vectors: how far the two records of a pair agree on each field, and on their words as a whole."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Floats, Hashes, Ints
from dedup_core.base.hashing import MISSING, buffers_of, hash_text, text_from
from dedup_core.base.roles import Measure, Role
from dedup_core.base.text.vectors import Vectors, cosines, vectorise
from dedup_core.model.counts import Counts
from dedup_core.model.levels import Level, Levels, graded, measure_of
from dedup_core.model.spelling import Spellings
from dedup_core.model.tokens import field_tokens, number_tokens, record_tokens
from dedup_core.records.profile.schema import Schema

WHOLE_RECORD, NUMBERS = "whole record", "numbers in text"


@dataclass(frozen=True)
class Feature:
    name: str
    role: Role | None
    """None for a feature that spans the fields."""

    @property
    def measure(self) -> Measure:
        return measure_of(self.role)


class Evidence(NamedTuple):
    """Feature vectors, with a row for each feature and a column for each pair."""

    levels: Levels
    rarity: Floats
    """How many times rarer than usual the commoner of the two values is."""

    def of(self, pairs: Ints) -> Evidence:
        return Evidence(self.levels.take(pairs, axis=1), self.rarity.take(pairs, axis=1))


def features_of(schema: Schema) -> list[Feature]:
    """One feature for each field, in order. Things are also compared as a whole; people only field by field."""
    features = [Feature(field.name, field.role) for field in schema.fields]
    if schema.of_people:
        return features
    has_text = any(field.role in (Role.TITLE, Role.TEXT) for field in schema.fields)
    return [*features, *[Feature(NUMBERS, None)] * has_text, Feature(WHOLE_RECORD, None)]


class Comparer:
    """Some nodes, prepared once for any number of comparisons among them."""

    def __init__(self, nodes: pa.Table, schema: Schema, counts: Counts) -> None:
        self.roles = [feature.role for feature in features_of(schema)]
        texts = [text_from(*buffers_of(text)) for text in nodes.columns[: len(schema.fields)]]
        self._hashes = [hash_text(text) for text in texts]
        self._rarity = [values.rarity(hashes) for values, hashes in zip(counts.values, self._hashes, strict=True)]
        self._swaps = {
            number: schema.position(field.swaps_with) for number, field in enumerate(schema.fields) if field.swaps_with
        }
        self._measures = [
            _measure(text, hashes, field.role, counts)
            for text, hashes, field in zip(texts, self._hashes, schema.fields, strict=True)
        ]
        for feature in features_of(schema)[len(schema.fields) :]:
            tokens = number_tokens if feature.name == NUMBERS else record_tokens
            self._measures.append(_by_words(vectorise(nodes, partial(tokens, schema=schema), counts.idf)))

    def compare(self, left: Ints, right: Ints) -> Evidence:
        """Compare pairs, given as positions among the nodes."""
        shape = (len(self._measures), len(left))
        levels, rarity = np.empty(shape, np.uint8), np.ones(shape, np.float32)
        for number, measure in enumerate(self._measures):
            levels[number] = measure(left, right)
        for number, own in enumerate(self._rarity):
            np.minimum(own[left], own[right], out=rarity[number])
        for number, other in self._swaps.items():
            unlike = np.flatnonzero(levels[number] < Level.VARIANT)
            values = self._hashes[number][left[unlike]]
            swapped = unlike[(values == self._hashes[other][right[unlike]]) & (values != MISSING)]
            swapped = swapped[self._hashes[number][left[swapped]] != self._hashes[other][left[swapped]]]
            levels[number, swapped] = Level.SWAPPED
            rarity[number, swapped] = self._rarity[number][left[swapped]]
        return Evidence(levels, rarity)


def _measure(text: pa.Array, hashes: Hashes, role: Role, counts: Counts) -> Callable[[Ints, Ints], Levels]:
    measure = measure_of(role)
    if measure is Measure.SPELLING:
        return Spellings(text, hashes, role).compare
    if measure is Measure.WORDS:
        grade = _by_words(vectorise(text, field_tokens, counts.mild_idf))
    else:
        grade = _by_size(pc.if_else(pc.equal(text, ""), "1", text).cast(pa.float64()).to_numpy(), measure)

    def compare(left: Ints, right: Ints) -> Levels:
        first, second, levels = hashes[left], hashes[right], grade(left, right)
        levels[first == second] = Level.EQUAL
        levels[(first == MISSING) | (second == MISSING)] = Level.MISSING
        return levels

    return compare


def _by_words(vectors: Vectors) -> Callable[[Ints, Ints], Levels]:
    filled = np.diff(vectors.offsets) > 0
    return lambda left, right: graded(cosines(vectors, left, right)) * (filled[left] & filled[right])


def _by_size(numbers: Floats, measure: Measure) -> Callable[[Ints, Ints], Levels]:
    """Grade by the gap's order of magnitude: from 100 degrees to 10 metres, or from double to one part in 1,000."""

    def compare(left: Ints, right: Ints) -> Levels:
        first, second = numbers[left], numbers[right]
        gap = np.abs(first - second) + 1e-12
        if measure is Measure.DISTANCE:
            return graded((2 - np.log10(gap)) / 6)
        return graded(-np.log10(gap / (np.maximum(np.abs(first), np.abs(second)) + 1e-12)) / 3)

    return compare
