"""Learn to match things: products, publications, organisations, places.

Their near misses (another edition, colour or branch) shade into their matches, and a mixture settles wherever the
many near misses pull it. So learning starts from what each role is usually worth, and lets the table move the
boundary only to a gap of its own.
"""

import numpy as np

from dedup_core.base.arrays import Flags, Floats
from dedup_core.base.roles import Role
from dedup_core.model.counts import Counts
from dedup_core.model.features import NUMBERS, WHOLE_RECORD, features_of
from dedup_core.model.model import Model, probability
from dedup_core.model.regression import Design, regress
from dedup_core.model.sample import PairSample
from dedup_core.records.profile.headers import Hint, hint_of
from dedup_core.records.profile.schema import Schema

# The log-odds between no likeness and full likeness, and the likeness that says nothing either way.
_WORTH = {
    Role.TITLE: (2, 0.5),
    Role.ORGANISATION: (1.5, 0.5),
    Role.TEXT: (2, 0.4),
    Role.LIST: (2, 0.3),
    Role.ADDRESS: (7, 0.5),
    Role.PHONE: (4, 0.4),
    Role.EMAIL: (4, 0.3),
    Role.ID_NUMBER: (4, 0.4),
    Role.POSTCODE: (2, 0.7),
    Role.YEAR: (4, 0.8),
    Role.DATE: (3, 0.6),
    Role.CODE: (2, 0.5),
    Role.QUANTITY: (2, 0.4),
    Role.LATITUDE: (7, 0.5),
    Role.LONGITUDE: (7, 0.5),
}
_OTHER_WORTH, _NAME_WORTH = (0.5, 0.7), (6, 0.6)
_SPANNING_WORTH = {NUMBERS: (3, 0.4), WHOLE_RECORD: (8, 0.6)}
_LONE_NAME_WORTH, _ECHO_WORTH = (12, 0.5), (2, 0.5)
"""If nothing but the name describes the thing, the whole record only echoes it, with noise."""
_DESCRIPTIVE = (Role.TITLE, Role.ORGANISATION, Role.TEXT, Role.ADDRESS, Role.YEAR, Role.DATE)
_WHEREABOUTS = (Role.LATITUDE, Role.LONGITUDE, Role.ADDRESS, Role.PHONE)

_ROUNDS = 8
_MOST_LENIENCY = 6
"""How far below even log-odds a pair may win, between sources that overlap widely."""


def usual_model(schema: Schema, counts: Counts) -> Model:
    """What the roles are usually worth, before any pair is seen."""
    slopes, centres = _usual_worth(schema, counts)
    return Model(*Design(features_of(schema), centres).tabulate(np.append(slopes, np.zeros(len(slopes) + 1))))


def fit_things(sample: PairSample, schema: Schema, counts: Counts, sizes_by_source: list[int], link: bool) -> Model:
    slopes, centres = _usual_worth(schema, counts)
    design = Design(features_of(schema), centres)
    prior = np.concatenate([slopes, np.zeros(len(slopes) + 1)])
    firmness = np.concatenate([3 / slopes, np.full(len(slopes), 3), [0.3]])
    matrix = design.matrix(sample.evidence.levels)
    if link:
        coefficients = _learn_from_winners(sample, matrix, prior, firmness, sizes_by_source)
    else:
        coefficients = _settle_in_gap(sample, matrix, prior, firmness)
    return Model(*design.tabulate(coefficients))


def _usual_worth(schema: Schema, counts: Counts) -> tuple[Floats, Floats]:
    worth: list[tuple[float, float]] = []
    for field, values in zip(schema.fields, counts.values, strict=True):
        slope, centre = _WORTH.get(field.role, _OTHER_WORTH)
        # A field that is seldom filled, or a place where strangers often are, is worth less than its role.
        telling = np.clip(-np.log(values.chance) / 6, 0.3, 1) ** 2 if field.role in _WHEREABOUTS else 1
        worth.append((slope * telling * min(1, 0.3 + 2 * field.completeness), centre))
    worth += [_SPANNING_WORTH[feature.name] for feature in features_of(schema)[len(worth) :]]
    if (name := _name_field(schema, counts)) is not None:
        alone = sum(field.role in _DESCRIPTIVE for field in schema.fields) == 1
        worth[name], worth[-1] = (_LONE_NAME_WORTH, _ECHO_WORTH) if alone else (_NAME_WORTH, worth[-1])
    slopes, centres = np.array(worth).T
    return slopes, centres


def _name_field(schema: Schema, counts: Counts) -> int | None:
    """The field that names the thing: the fullest and most varied title, above all one whose header says so."""

    def claim(number: int) -> float:
        field, values = schema.fields[number], counts.values[number]
        variety = 1 - values.counts.sum() / max(1, values.filled) / 2
        return float(field.completeness * variety * (3 if hint_of(field.name) in (Hint.NAME, Role.TITLE) else 1))

    titles = [number for number, field in enumerate(schema.fields) if field.role in (Role.TITLE, Role.ORGANISATION)]
    return max(titles, key=claim, default=None)


def _settle_in_gap(sample: PairSample, matrix: Floats, prior: Floats, firmness: Floats) -> Floats:
    """Refit to the model's own verdicts, sharpened. That moves the boundary to where few pairs lie."""
    coefficients, weights = prior, sample.weight / sample.weight[sample.near].max(initial=1)
    for _ in range(_ROUNDS):
        log_odds = matrix @ coefficients
        verdicts = np.where(np.isnan(sample.labels), probability(2 * log_odds), sample.labels)
        close = log_odds > -9
        scale = 1000 / max(1000, float(verdicts @ weights))
        coefficients = regress(matrix[close], verdicts[close], scale * weights[close], prior, firmness)
    # Where matches are few, more of the pairs at the boundary are near misses.
    matches = float(probability(matrix @ coefficients) @ sample.weight)
    coefficients[-1] += 0.3 * np.log(min(1, (matches + 3) / (0.3 * sample.node_count + 3)))
    return coefficients


def _learn_from_winners(
    sample: PairSample, matrix: Floats, prior: Floats, firmness: Floats, sizes_by_source: list[int]
) -> Floats:
    """Between sources, a pair that beats its rivals is likely a match, however low it scores, and they are not.

    That holds as far as the sources overlap, which the pairs that win clearly tell.
    """
    pairs = sample.distinct_near_pairs()
    matrix, anchor, other = matrix[pairs], sample.anchor[pairs], sample.other[pairs]
    sizes = np.array([sum(sizes_by_source) - max(sizes_by_source), max(sizes_by_source)])

    def winners(leniency: float, margin: float) -> Flags:
        log_odds = matrix @ prior + leniency
        return log_odds + sample.rivalry(pairs, log_odds) > margin

    overlap = sample.reach * winners(leniency=4, margin=2).sum() / max(1, sizes.min())
    # Where a record may match several, winning proves less, and rivalry rules out less.
    strictness = 1 - np.exp(-sample.rivalry_limits.min())
    won = winners(_MOST_LENIENCY * min(1, overlap / 0.4) * strictness, margin=-0.5)
    taken = np.append(anchor[won], other[won])
    contested = np.isin(anchor, taken) | np.isin(other, taken)
    coefficients = regress(matrix[contested], 1.0 * won[contested], np.ones(contested.sum()), prior, firmness)
    # The fit gives the odds among the candidates of a record that has a match, taken ones included. But not every
    # record has one, and rivalry will rule out those that are taken.
    matched = (sample.reach * won.sum() + 1) / (sizes + 2)
    coefficients[-1] += np.log(min(1, matched.max())) - strictness * np.log(np.clip(1 - matched, 0.08, 1)).sum()
    return coefficients
