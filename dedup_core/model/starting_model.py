"""The model of things before a table is seen: for each kind of thing, a curve of log-odds for each feature.

`starting_model.toml` holds the curves. `python -m benchmarks.fit` fits them over many tables and writes it.
"""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dedup_core.base.arrays import Floats
from dedup_core.base.roles import NAMES, Role
from dedup_core.model.aspects import CONFLICT, OF_ADDRESSES, Aspect
from dedup_core.model.counts import Counts
from dedup_core.model.features import CODES, NUMBERS, TRANSLITERATION, WHOLE_RECORD, Feature, features_of
from dedup_core.model.levels import LEVEL_COUNT, Level, likeness_of_levels
from dedup_core.model.model import Model
from dedup_core.records.profile.schema import Schema

KNOTS = (0.0, 0.25, 0.5, 0.7, 0.85, 1.0)
"""A curve has the log-odds at each of these likenesses, then those of equal values, then a slope on their rarity."""
CURVE_SIZE = len(KNOTS) + 2
FILE = Path(__file__).with_suffix(".toml")
OTHER_THINGS = "other things"
NAME, ALONE, BIAS = "name", "name alone", "bias"
_OUTWEIGHED, _BY_VARIANT = 0.4, 0.6
"""A contradiction in the name, or in a size's column, costs this share more of all that the other fields could add."""
_OF_SYSTEM_KEY = 0.25
"""The share of an identifier's penalty that holds for a system's own key, which every duplicate has its own of."""
_TELLING = (Role.TITLE, Role.ORGANISATION, Role.ADDRESS, Role.TEXT, Role.LIST, Role.PHONE, Role.WEBSITE, Role.EMAIL)
"""The curves of these reward likeness as if values were seldom shared. A column of few values gets a part of that."""
_USUAL_INFORMATION = 6
"""Minus the log of the chance that strangers agree, for a value of no special rarity."""


class Term(NamedTuple):
    """How one feature of a table reads the curve of this name."""

    curve: str
    basis: Floats
    """For each level, how much of each number of the curve it adds."""
    rarity: float
    """How much of the curve's last number it adds for each unit of the log of an equal value's rarity."""


@dataclass(frozen=True)
class StartingModel:
    curves: dict[str, dict[str, list[float]]]
    """By kind and name. A bias is a curve of one number."""

    @staticmethod
    @cache
    def shipped() -> StartingModel:
        return StartingModel(tomllib.loads(FILE.read_text()))

    def for_table(self, schema: Schema, terms: list[Term]) -> Model:
        curves = self.curves[schema.kind or OTHER_THINGS]
        own = [np.array(curves[term.curve]) for term in terms]
        weights = np.array([term.basis @ curve for term, curve in zip(terms, own, strict=True)])
        by_rarity = np.array([term.rarity * curve[-1] for term, curve in zip(terms, own, strict=True)])
        features = features_of(schema)
        # The more fields there are, the more of them two variants agree on. A contradiction must outweigh them too.
        beside = [row for row, feature in enumerate(features) if feature.name != schema.name and not feature.aspect]
        sole = [row for row, feature in enumerate(features) if feature.aspect is Aspect.SOLE_DIFFERENCE]
        added = weights[beside].max(axis=1).sum()
        weights[sole, CONFLICT] -= _OUTWEIGHED * added
        variants = [feature.role is Role.VARIANT for feature in features]
        weights[variants, Level.DIFFERENT : Level.PART] -= _BY_VARIANT * added
        return Model(sum(curves[name][0] for name in biases_of(schema)), weights, by_rarity=by_rarity)


def biases_of(schema: Schema) -> list[str]:
    return [BIAS, *[ALONE] * (len(schema.fields) == 1)]


def terms_of(schema: Schema, counts: Counts) -> list[Term]:
    """A term for each feature."""
    features = features_of(schema)
    names = [_curve_of(feature, schema) for feature in features]
    terms = []
    for feature, name in zip(features, names, strict=True):
        likeness, basis = likeness_of_levels(feature.measure, feature.role), np.zeros((LEVEL_COUNT, CURVE_SIZE))
        for knot, peak in enumerate(np.eye(len(KNOTS))):
            basis[1:-1, knot] = np.interp(likeness[1:-1], KNOTS, peak)
        basis[Level.EQUAL, len(KNOTS)], scale, rarity = 1, float(feature is not TRANSLITERATION), 0.0
        information = 0.0 if feature.field is None else -np.log(counts.values[feature.field].chance)
        if feature.field is not None and not feature.aspect:
            # Columns of one role say much the same, and one that is seldom filled is seldom what its header says.
            scale = min(1, 0.3 + 2 * schema.fields[feature.field].completeness) / np.sqrt(names.count(name))
            basis[Level.EQUAL, -1], rarity = information, scale
            if feature.role is Role.VARIANT:  # A size and a colour each decide by themselves.
                basis[: Level.EQUAL] *= np.sqrt(names.count(name))
            if schema.fields[feature.field].system_key:
                basis[: Level.EQUAL] *= _OF_SYSTEM_KEY
        if feature.field is not None and feature.role in _TELLING and schema.fields[feature.field].name != schema.name:
            basis[likeness > 0.7] *= min(1, information / _USUAL_INFORMATION)
        terms.append(Term(name, scale * basis, rarity))
    return terms


def curve_names() -> list[str]:
    """Every curve that a table may ask for."""
    aspects = [f"{NAME}: {aspect}" for aspect in Aspect] + [f"{Role.ADDRESS}: {aspect}" for aspect in OF_ADDRESSES]
    return [NAME, *aspects, WHOLE_RECORD, NUMBERS, CODES, *dict.fromkeys(_SAME_CURVE.get(role, role) for role in Role)]


_SAME_CURVE = dict.fromkeys((*NAMES, Role.NAME_SUFFIX), Role.LIST) | {
    Role.SEX: Role.CATEGORY,
    Role.MONTH: Role.CATEGORY,
    Role.DAY: Role.CATEGORY,
    Role.DATE: Role.YEAR,
    Role.LONGITUDE: Role.LATITUDE,
    Role.EMAIL: Role.WEBSITE,
}


def _curve_of(feature: Feature, schema: Schema) -> str:
    if feature.field is None:
        return WHOLE_RECORD if feature is TRANSLITERATION else feature.name
    field = schema.fields[feature.field]
    name = NAME if field.name == schema.name else _SAME_CURVE.get(field.role, field.role)
    return f"{name}: {feature.aspect}" if feature.aspect else str(name)
