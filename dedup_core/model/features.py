"""Feature vectors: how far the two records of a pair agree on each field, and on their words as a whole."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Floats, Hashes, Ints
from dedup_core.base.hashing import MISSING, buffers_of, hash_text, text_from
from dedup_core.base.roles import Kind, Measure, Role
from dedup_core.base.text.letters import lengths_of
from dedup_core.base.text.vectors import Vectors, cosines, vectorise
from dedup_core.model.alignment import align_words
from dedup_core.model.aspects import OF_ADDRESSES, Aspect, describe_aspect, levels_of
from dedup_core.model.counts import Counts
from dedup_core.model.levels import Level, Levels, describe, graded, measure_of
from dedup_core.model.mailboxes import PlainMailboxes
from dedup_core.model.middle_names import MiddleNames
from dedup_core.model.phrases import Phrases
from dedup_core.model.place_codes import mark_one_place
from dedup_core.model.spelling import Spellings
from dedup_core.model.tokens import code_tokens, field_tokens, number_tokens, record_vectors
from dedup_core.model.transliteration import Names, Transliteration, describe_evidence, levels_of_evidence
from dedup_core.records.profile.schema import Schema

WHOLE_RECORD, NUMBERS, CODES = "whole record", "numbers in text", "codes in any field"
_ALIGNED = (Role.TITLE, Role.ORGANISATION, Role.LIST)


@dataclass(frozen=True)
class Feature:
    name: str
    role: Role | None
    """None for a feature that spans the fields."""
    field: int | None = None
    aspect: Aspect | None = None
    """Set if it is one of the things that aligning the field's words tells."""

    @property
    def measure(self) -> Measure:
        return Measure.WORDS if self.aspect else measure_of(self.role)

    def describe(self, level: int) -> str:
        """A level in words."""
        if self is TRANSLITERATION and level:
            return describe_evidence(level)
        return describe_aspect(self.aspect, level) if self.aspect and level else describe(level, self.measure)


TRANSLITERATION = Feature("transliteration", None)
"""It has no curve, and is missing unless a link has learned how its sources spell."""


class Evidence(NamedTuple):
    """Feature vectors, with a row for each feature and a column for each pair."""

    levels: Levels
    rarity: Floats
    """How many times rarer than usual the commoner of the two values is."""

    def of(self, pairs: Ints) -> Evidence:
        return Evidence(self.levels.take(pairs, axis=1), self.rarity.take(pairs, axis=1))


def features_of(schema: Schema) -> list[Feature]:
    """One feature for each field, in order. Things are also compared as a whole, and by aligning their words."""
    features = [Feature(field.name, field.role, number) for number, field in enumerate(schema.fields)]
    if schema.of_people:
        return features
    has_text = any(field.role in (Role.TITLE, Role.TEXT) for field in schema.fields)
    spanning = [*[NUMBERS] * has_text, WHOLE_RECORD]
    if schema.name is None:
        return [*features, *(Feature(name, None) for name in spanning)]
    named = features[schema.name_position]
    addresses = [feature for feature in features if feature.role is Role.ADDRESS and feature is not named]
    aspects = [(named, aspect) for aspect in Aspect if aspect is not Aspect.SOUND or schema.two_scripts]
    aspects += [(one, aspect) for one in addresses[:1] for aspect in OF_ADDRESSES]
    spanning = [*spanning, *[CODES] * (schema.kind is Kind.PRODUCTS)] if len(features) > 1 else []
    features += [replace(feature, name=f"{feature.name}: {aspect}", aspect=aspect) for feature, aspect in aspects]
    return [*features, *(Feature(name, None) for name in spanning), *[TRANSLITERATION] * schema.two_scripts]


class Comparer:
    """Some nodes, prepared once for any number of comparisons among them."""

    def __init__(
        self, nodes: pa.Table, schema: Schema, counts: Counts, transliteration: Transliteration | None = None
    ) -> None:
        self.features, self._fields = features_of(schema), schema.fields
        texts = [text_from(*buffers_of(text)) for text in nodes.columns[: len(schema.fields)]]
        self._hashes = [hash_text(text) for text in texts]
        self._rarity = [values.rarity(hashes) for values, hashes in zip(counts.values, self._hashes, strict=True)]
        self._swaps = {
            number: schema.position(field.swaps_with) for number, field in enumerate(schema.fields) if field.swaps_with
        }
        self._measures = {
            number: _measure(text, hashes, field.role, counts, of_people=schema.of_people)
            for number, (text, hashes, field) in enumerate(zip(texts, self._hashes, schema.fields, strict=True))
        }
        self._middle_names = MiddleNames.among(texts, [field.role for field in schema.fields])
        self._mailboxes = PlainMailboxes.among(texts, self._hashes, [field.role for field in schema.fields])
        self._phrases: dict[int, Phrases] = {}
        self._defining = counts.defining
        if schema.of_people:
            return
        self._records = record_vectors(nodes, schema, counts.idf)
        for number, feature in enumerate(self.features):
            if feature is TRANSLITERATION:
                self._measures[number] = _by_transliteration(texts[schema.name_position], counts, transliteration)
            elif feature.field is None:
                tokens = {NUMBERS: number_tokens, CODES: code_tokens}.get(feature.name)
                vectors = vectorise(nodes, partial(tokens, schema=schema), counts.idf) if tokens else self._records
                self._measures[number] = _by_words(vectors)
        aligned = {feature.field for feature in self.features if feature.aspect or feature.role in _ALIGNED}
        self._phrases = {
            number: Phrases.of(
                text,
                counts,
                of_people=schema.fields[number].role is Role.FULL_NAME,
                of_products=schema.kind is Kind.PRODUCTS,
            )
            for number, text in enumerate(texts)
            if schema.name and number in aligned
        }

    def compare(self, left: Ints, right: Ints) -> Evidence:
        """Compare pairs, given as positions among the nodes."""
        shape = (len(self.features), len(left))
        levels, rarity = np.empty(shape, np.uint8), np.ones(shape, np.float32)
        for number, measure in self._measures.items():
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
        for number, field in enumerate(self._fields):
            if field.place_codes:
                mark_one_place(levels[number], self._hashes[number][left], self._hashes[number][right])
        for names in self._middle_names:
            names.mark(levels, left, right)
        self._mailboxes.mark(levels, left, right)
        for number in self._phrases:
            self._align(number, left, right, levels)
        return Evidence(levels, rarity)

    def _align(self, number: int, left: Ints, right: Ints, levels: Levels) -> None:
        """Fill in the aspects of a field. One that has none is graded by its cosine and its alignment together."""
        field, filled = self._fields[number], levels[number] != Level.MISSING
        found = align_words(self._phrases[number], self._records, left, right, field)
        rows = {row: own.aspect for row, own in enumerate(self.features) if own.aspect and own.field == number}
        for row, aspect in rows.items():
            levels[row] = (
                levels_of(aspect, found, of_address=field.role is Role.ADDRESS, defining=self._defining) * filled
            )
        if not rows:
            unequal = filled & (levels[number] != Level.EQUAL)
            levels[number, unequal] = (levels[number] + levels_of(Aspect.SHORTER, found))[unequal] // 2


def _measure(
    text: pa.Array, hashes: Hashes, role: Role, counts: Counts, *, of_people: bool
) -> Callable[[Ints, Ints], Levels]:
    measure = measure_of(role)
    if role is Role.YEAR and not of_people:
        return _by_years(pc.if_else(pc.equal(text, ""), None, text).cast(pa.float32()).to_numpy(zero_copy_only=False))
    if role is Role.CODE and not of_people:
        return _by_codes(text, hashes)
    if measure is Measure.SPELLING:
        return Spellings(text, hashes, role).compare
    if measure is Measure.WORDS:
        grade = _by_words(vectorise(text, partial(field_tokens, role=role), counts.mild_idf))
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


def _by_transliteration(
    names: pa.Array, counts: Counts, learned: Transliteration | None
) -> Callable[[Ints, Ints], Levels]:
    if not learned:
        return lambda left, _: np.zeros(len(left), np.uint8)
    filled, weigh = hash_text(names) != MISSING, partial(learned.evidence, Names.of(names, counts))
    return lambda left, right: levels_of_evidence(weigh(left, right)) * (filled[left] & filled[right])


def _by_years(years: Floats) -> Callable[[Ints, Ints], Levels]:
    """A year of birth is mistyped, but that of a thing is off by the time between its editions. NaN sorts last."""
    levels = np.array(
        [Level.EQUAL, Level.VARIANT, Level.SIMILAR, Level.FAINT, Level.DIFFERENT, Level.MISSING], np.uint8
    )
    return lambda left, right: levels[np.searchsorted([0, 1, 3, 8, np.inf], np.abs(years[left] - years[right]))]


def _by_codes(text: pa.Array, hashes: Hashes) -> Callable[[Ints, Ints], Levels]:
    """Volume 23 is no slip for volume 22. A model of people learns for itself how often short codes slip."""
    spellings, short = Spellings(text, hashes, Role.CODE), lengths_of(text) <= len("22")

    def compare(left: Ints, right: Ints) -> Levels:
        levels = spellings.compare(left, right)
        levels[short[left] & short[right] & (levels == Level.ONE_EDIT)] = Level.DIFFERENT
        return levels

    return compare


def _by_size(numbers: Floats, measure: Measure) -> Callable[[Ints, Ints], Levels]:
    """Grade by the gap's order of magnitude: from 100 degrees to 10 metres, or from double to one part in 1,000."""

    def compare(left: Ints, right: Ints) -> Levels:
        first, second = numbers[left], numbers[right]
        gap = np.abs(first - second) + 1e-12
        if measure is Measure.DISTANCE:
            return graded((2 - np.log10(gap)) / 6)
        return graded(-np.log10(gap / (np.maximum(np.abs(first), np.abs(second)) + 1e-12)) / 3)

    return compare
