"""Fit the curves of the starting model: a logistic regression in which no curve falls as likeness rises.

Each table has a free intercept, so the curves learn what tells its matches from its near misses, and not how many
matches it has. Each kind of thing has its own curves, held near those of the other kinds.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from benchmarks.labelled_pairs import LabelledPairs
from benchmarks.sets import INVENTED
from dedup_core.base.arrays import Floats, Ints
from dedup_core.base.roles import Kind, Role
from dedup_core.model.aspects import Aspect
from dedup_core.model.levels import STEPS, Level
from dedup_core.model.model import probability
from dedup_core.model.starting_model import (
    ALONE,
    BIAS,
    CURVE_SIZE,
    KNOTS,
    NAME,
    OTHER_THINGS,
    biases_of,
    curve_names,
)

KINDS = [*map(str, Kind), OTHER_THINGS]
_CURVES, _BIASES = [*map(str, curve_names())], [BIAS, ALONE]
_WIDTH = len(_CURVES) * CURVE_SIZE + len(_BIASES)
_ALL_OR_NOTHING = (
    Role.ID_NUMBER,
    Role.VARIANT,
    Role.WEBSITE,
    Role.PHONE,
    Role.PAGES,
    Role.CODE,
    Role.YEAR,
    Role.CATEGORY,
    Role.POSTCODE,
)
_IDENTIFIERS = (Role.ID_NUMBER, Role.WEBSITE, Role.PHONE)
_CAN_CONFLICT = (Aspect.NUMBERS, Aspect.SIZES, Aspect.CODES, Aspect.QUALIFIERS, Aspect.SOLE_DIFFERENCE)
_CONFLICTS = [f"{name}: {aspect}" for name in (NAME, Role.ADDRESS) for aspect in _CAN_CONFLICT]
SPREAD = {"step": 0.5, "kind": 0.15, "table": 0.2, "bias": 0.3}
"""The priors' standard deviations: of a rise, of a kind about the others, and of a table's and a kind's intercept."""
_USUAL_RISE = 0.15
_MATCHES_PER_FAMILY = 400
_SAME_IDENTIFIER = 2.0
_PENALTIES = {
    f"{NAME}: {Aspect.SOLE_DIFFERENCE}": (-5, -3.7, -1.6),
    f"{Role.ADDRESS}: {Aspect.SHORTER}": (-0.8, -0.4),
    Role.PLACE: (-1.4,),
}
"""Added to the lowest points of what is fitted: for a contradiction, a sequel and one word for another, and for
another address or town.

Some truths take a pack of two for a pack of ten, or a chain's branches for one, but a false merge costs a user more.
"""
_PENALTIES_BY_KIND: dict[str, dict[str, tuple[float, ...]]] = {
    str(Kind.PRODUCTS): {
        Role.ORGANISATION: (-3.2,),
        f"{NAME}: {Aspect.SOLE_DIFFERENCE}": (-5, -3.7, -2.2),
        f"{NAME}: {Aspect.CODES}": (-1.2,),
        # Sellers' patter flattens this in the fit, and a product would then score little above its siblings.
        f"{NAME}: {Aspect.LONGER}": (-1.75, -1.1, -0.5, 0, 0.4, 0.75, 0.75),
    },
    str(Kind.PUBLICATIONS): {Role.LIST: (-2.5,)},
    OTHER_THINGS: {Role.LIST: (-3.5,)},
}
"""For another brand, flavour, model, author or performer. Makers share model numbers, and authors their titles."""
_INVENTED_WEIGHT = 3
_MOST_PAIRS = 4000
"""Of each label, from one table."""
_NEAR_BOUND, _SETTLED = 0.01, 0.2


class Examples(NamedTuple):
    """Some pairs of one table, as rows over those of a kind's numbers that it uses, and its intercept."""

    family: str
    kind: int
    columns: Ints
    matrix: Floats
    matches: Floats
    weights: Floats


def examples_of(pairs: LabelledPairs) -> Examples:
    """All or a sample of the matches, and a sample of the rest that favours those whose names are alike."""
    levels, true = pairs.sample.evidence.levels, pairs.matches > 0.5
    alike = levels[[term.curve for term in pairs.terms].index(f"{NAME}: {Aspect.SHORTER}")] / STEPS
    interest = np.where(true, 1, 0.02 + alike**4)
    chance = np.minimum(1, _MOST_PAIRS * interest / np.bincount(true, interest, 2)[true.astype(int)])
    chosen = np.flatnonzero(np.random.default_rng(0).random(len(chance)) < chance)
    matrix, evidence = np.zeros((len(chosen), _WIDTH)), pairs.sample.evidence.of(chosen)
    for term, own, rarity in zip(pairs.terms, *evidence, strict=True):
        rows = term.basis[own]
        rows[:, -1] += term.rarity * np.log(rarity) * (own == Level.EQUAL)
        start = _CURVES.index(term.curve) * CURVE_SIZE
        matrix[:, start : start + CURVE_SIZE] += rows @ _steps_to_curve(term.curve)
    matrix[:, -len(_BIASES) :] = np.isin(_BIASES, biases_of(pairs.schema))
    columns, kind = np.flatnonzero(matrix.any(axis=0)), KINDS.index(pairs.schema.kind or OTHER_THINGS)
    # An entity of a hundred records is not ten thousand lessons, nor is a large table worth more than a small one.
    weights = _MATCHES_PER_FAMILY / chance[chosen] / max(_MATCHES_PER_FAMILY, pairs.matches.sum())
    weights *= _INVENTED_WEIGHT if pairs.family == INVENTED else 1
    family = pairs.family + (f" {pairs.schema.kind}" if pairs.family == INVENTED else "")
    matrix = np.column_stack([matrix[:, columns], np.ones(len(chosen))])
    return Examples(family, kind, columns, matrix, pairs.matches[chosen], weights)


def fit_numbers(tables: list[Examples], *, without: str | None = None, start: Floats | None = None) -> Floats:
    """By Newton's method under bounds. A fit `without` one family is quick if it `start`s from the fit of all."""
    prior, precision, lowest = _prior(len(tables))
    sizes, numbers = Counter(table.family for table in tables), prior if start is None else start
    used = [
        (np.append(table.kind * _WIDTH + table.columns, len(KINDS) * _WIDTH + position), table)
        for position, table in enumerate(tables)
        if table.family != without
    ]

    def loss(numbers: Floats) -> float:
        total = (numbers - prior) @ precision @ (numbers - prior) / 2
        for own, table in used:
            log_odds = table.matrix @ numbers[own]
            total += (
                table.weights @ (np.logaddexp(0, log_odds) - table.matches * log_odds) / np.sqrt(sizes[table.family])
            )
        return float(total)

    while True:
        gradient, curvature = precision @ (numbers - prior), precision.copy()
        for own, table in used:
            scores, weights = probability(table.matrix @ numbers[own]), table.weights / np.sqrt(sizes[table.family])
            gradient[own] += (weights * (scores - table.matches)) @ table.matrix
            scaled = table.matrix * np.sqrt(weights * scores * (1 - scores))[:, None]
            curvature[np.ix_(own, own)] += scaled.T @ scaled
        free, step = np.flatnonzero((numbers > lowest + _NEAR_BOUND) | (gradient < 0)), np.zeros(len(numbers))
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], -gradient[free])
        before = loss(numbers)
        while (after := loss(tried := np.maximum(numbers + step, lowest))) > before + 1e-6:
            step /= 2
        numbers = tried
        if before - after < _SETTLED:
            return numbers


def curves_of(numbers: Floats) -> dict[str, dict[str, list[float]]]:
    """Fitted numbers as `StartingModel` holds them."""
    curves = {}
    for kind, own in zip(KINDS, numbers[: len(KINDS) * _WIDTH].reshape(len(KINDS), _WIDTH), strict=True):
        steps = own[: -len(_BIASES)].reshape(-1, CURVE_SIZE)
        values = np.array([_steps_to_curve(name) @ rises for name, rises in zip(_CURVES, steps, strict=True)])
        for name, penalties in (_PENALTIES | _PENALTIES_BY_KIND.get(kind, {})).items():
            values[_CURVES.index(name), : len(penalties)] += penalties
        lists = [*own[-len(_BIASES) :, None].round(2).tolist(), *values.round(2).tolist()]
        curves[kind] = dict(zip([*_BIASES, *_CURVES], lists, strict=True))
    return curves


def _steps_to_curve(name: str) -> Floats:
    """A curve is fitted as its rises, none negative, and its value at a likeness that should say nothing either way.

    So agreement is never worth less than a blank, nor disagreement more.
    """
    neutral = len(KNOTS) - 1 if name in _ALL_OR_NOTHING else KNOTS.index(0.7)
    matrix = np.tril(np.ones((CURVE_SIZE, CURVE_SIZE)))
    matrix[-1, :-1] = 0
    matrix[:-1, 1 : neutral + 1] -= 1
    return matrix


def _prior(table_count: int) -> tuple[Floats, Floats, Floats]:
    """The mean, the precision and the lower bound of all the numbers: each kind's, then each table's intercept."""

    def spelled(first: float, rise: float, rarity: float, biases: list[float]) -> Floats:
        return np.append(np.tile([first, *[rise] * (CURVE_SIZE - 2), rarity], len(_CURVES)), biases)

    step, kind = SPREAD["step"], SPREAD["kind"]
    shared, own = (
        spelled(0.02, step, step / 5, [5, 2]),
        spelled(0.01, kind, kind / 5, [SPREAD["bias"]] * len(_BIASES)),
    )
    usual = spelled(0, _USUAL_RISE, 0, [-4, 0])
    # Real tables hold few conflicts that decide, so their weight is left freer, and expected to be large.
    conflicts: Ints = np.flatnonzero(np.isin(_CURVES, _CONFLICTS))[:, None] * CURVE_SIZE + np.array([1, 2])
    usual[conflicts], shared[conflicts], own[conflicts] = 1, 2 * step, 4 * kind
    # Between scripts, sound is nearly all the evidence.
    sound = _CURVES.index(f"{NAME}: {Aspect.SOUND}") * CURVE_SIZE + np.arange(1, len(KNOTS))
    usual[sound], shared[sound] = 1, 4 * step
    # Places that lie far apart are two, whatever their names.
    coordinates = _CURVES.index(Role.LATITUDE) * CURVE_SIZE + np.array([1, 2])
    usual[coordinates], shared[coordinates] = 1.2, step / 2
    # Few sets have these at all.
    identifiers = np.flatnonzero(np.isin(_CURVES, _IDENTIFIERS)) * CURVE_SIZE + len(KNOTS)
    usual[identifiers], shared[identifiers] = _SAME_IDENTIFIER, step / 4
    size = len(KINDS) * _WIDTH
    precision = np.eye(size + table_count) / SPREAD["table"] ** 2
    for number in range(_WIDTH):
        covariance = shared[number] ** 2 + np.eye(len(KINDS)) * own[number] ** 2
        precision[number:size:_WIDTH, number:size:_WIDTH] = np.linalg.inv(covariance)
    mean = np.tile(usual, len(KINDS))
    lowest = np.tile(spelled(-np.inf, 0, 0, [-np.inf] * len(_BIASES)), len(KINDS))
    return np.append(mean, np.zeros(table_count)), precision, np.append(lowest, np.full(table_count, -np.inf))
