"""Fit the mixture to a table of people, by expectation-maximisation on a weighted sample of its pairs."""

from functools import partial

import numpy as np

from dedup_core.base.arrays import Flags, Floats, Ints, frozen, kernel, order_of, runs_of
from dedup_core.base.hashing import combine
from dedup_core.base.parallel import map_ahead
from dedup_core.base.roles import NAMES, Measure, Role
from dedup_core.model.counts import Counts
from dedup_core.model.features import Evidence
from dedup_core.model.kinds import EVENT, HOME, KINDS, MATCHING, MOST_OFTEN, NAMESAKES
from dedup_core.model.levels import LEVEL_COUNT, STEPS, Level, Levels, measure_of
from dedup_core.model.mixture import Mixture
from dedup_core.model.priors import levels_by_chance, levels_when_copied
from dedup_core.model.sample import PairSample

_ROUNDS = 20
_PIECES = 2
"""For threads to share. The number is fixed, so that sums round alike on every machine."""
_PRIOR_PAIRS = 20
"""What a kind's beliefs are worth, in sampled pairs."""
_PRIOR_STRANGERS = 2000
_MATCHES_WITHOUT_RELATIVES = 500
_DISCOUNTED_PAIRS = 3
"""So many sampled pairs at each level of disagreement teach nothing. Both ends may have drawn one pair."""
_SAME_INITIAL = 0.06
"""How often two strangers have the same initial."""
_PRIOR_NAMED = 200
"""So many pairs of strangers are taken to have given their names in full."""
_MATCHES_NAMED_ALIKE = 0.8
"""True matches resemble each other at least this often in the given name, and in the family name."""
_FEWEST_NAMESAKES, _CORROBORATED, _MOSTLY = 100, 0.3, 0.6
_RESEMBLING = [Level.FAINT, Level.SIMILAR, Level.PART]


def fit_people(sample: PairSample, roles: list[Role], counts: Counts) -> Mixture:
    estimator = _Estimator(sample, roles, counts)
    labelled, distant = np.flatnonzero(~np.isnan(sample.labels)), np.flatnonzero(~sample.near)
    allowed = np.ones((len(sample.weight), len(KINDS) + 1), np.bool_)
    allowed[labelled] = sample.labels[labelled, None] == (np.arange(len(KINDS) + 1) < MATCHING)
    # One random pair stands for so many that it could, by itself, define a kind that learns from every field.
    allowed[np.ix_(distant, np.flatnonzero([kind.otherwise.learns for kind in KINDS]))] = False
    strangers = np.zeros(allowed.shape)
    strangers[distant, -1] = 1
    per_record = np.array([kind.per_record for kind in KINDS])
    priors = per_record * min(1, sample.node_count / (sample.weight.sum() + 1))
    tally, _ = _tally(frozen(sample.evidence.levels), strangers, strangers > 0, sample.weight)
    mixture = estimator.mixture(tally, priors)
    examples, weights = _patterns(sample, allowed, estimator.by_rarity[:, :, 0])
    pieces = [
        (sample.evidence.of(examples[some]), allowed[examples[some]], weights[some])
        for some in np.array_split(np.arange(len(examples)), _PIECES)
    ]
    for _ in range(_ROUNDS):
        tallies = zip(*map_ahead(partial(_expect, mixture), pieces), strict=True)
        tally, pairs = (np.sum(counts, axis=0) for counts in tallies)
        pairs[:MATCHING] *= estimator.credibility(tally)
        bounded = _bounded(pairs[:-1] + 10 * per_record, float(estimator.near_weight), estimator.many_namesakes)
        mixture = estimator.mixture(tally, bounded / (pairs[-1] + 50))
    return mixture


def _patterns(sample: PairSample, allowed: Flags, by_rarity: Flags) -> tuple[Ints, Floats]:
    """One pair of each pattern that the mixture can tell apart, with the weight of all that have it."""
    hashes = allowed.astype(np.uint64) @ 2 ** np.arange(allowed.shape[1], dtype=np.uint64)
    for levels, rarity, counts in zip(*sample.evidence, by_rarity, strict=True):
        told = rarity.view(np.uint32) * (counts[levels] | (levels == Level.SWAPPED))
        hashes = combine(hashes, told.astype(np.uint64) << np.uint64(8) | levels)
    order = order_of(hashes)
    firsts = runs_of(hashes[order])[:-1]
    return order[firsts], np.add.reduceat(sample.weight[order], firsts)


def _expect(mixture: Mixture, piece: tuple[Evidence, Flags, Floats]) -> tuple[Floats, Floats]:
    evidence, allowed, weights = piece
    return _tally(frozen(evidence.levels), mixture.likelihoods(evidence), allowed, weights)


class _Estimator:
    """The maximisation step. Its arrays are by feature, level and kind."""

    def __init__(self, sample: PairSample, roles: list[Role], counts: Counts) -> None:
        self.equal = np.array([values.chance for values in counts.values])
        self.by_chance = np.array(
            [levels_by_chance(role, equal) for role, equal in zip(roles, self.equal, strict=True)]
        )
        self.when_copied = np.array([levels_when_copied(role) for role in roles])[:, :, None]
        beliefs = np.array([[kind.about(role) for kind in KINDS] for role in roles])[:, None]
        self.copied, self.learns, self.no_rarer = beliefs[..., 0], beliefs[..., 1] > 0, beliefs[..., 2] > 0
        # Of many dates or numbers, most describe an event. If a match had to copy them all, there would be none.
        trust = np.array([1 if roles.count(role) < 3 else 1 / roles.count(role) for role in roles])[:, None, None]
        self.copied = np.where(self.learns, trust * self.copied, self.copied)
        self.dates = np.flatnonzero([role is Role.DATE for role in roles])
        self.graded = np.array([measure_of(role) is not Measure.SPELLING for role in roles])
        self.at_home = np.array([role in HOME for role in roles])
        self.names = np.array([role in (Role.GIVEN_NAME, Role.FAMILY_NAME) for role in roles])
        self.many_namesakes = self._namesakes_share_nothing(sample.evidence.levels[:, sample.near], roles)
        if self.many_namesakes:  # Whole names recur then, however rare their parts, and are spelled as a match's are.
            named = np.flatnonzero([role in NAMES for role in roles])
            self.copied[named, :, NAMESAKES], self.no_rarer[named, :, NAMESAKES] = self.copied[named, :, 0], False
            self.learns[self.graded, :, NAMESAKES] = self.learns[named, :, NAMESAKES] = True
        self.most_often = np.ones((len(roles), LEVEL_COUNT, 1))
        for limits, role in zip(self.most_often, roles, strict=True):
            for level, share in MOST_OFTEN.get(role, {}).items():
                limits[level] = share
        for given in np.flatnonzero([role is Role.GIVEN_NAME for role in roles]).tolist():
            self._expect_initials(given, sample.evidence.levels[given, ~sample.near])
        self.near_weight, self.distant_weight = (
            sample.weight[side].max(initial=1) for side in (sample.near, ~sample.near)
        )
        self.powers = np.full((len(roles), LEVEL_COUNT), 0.5)
        self.powers[:, [Level.EQUAL, Level.SWAPPED, Level.PART]] = 1
        self.by_rarity = np.zeros((len(roles), LEVEL_COUNT, 1), np.bool_)
        self.by_rarity[~self.graded, Level.PART : Level.ONE_EDIT + 1] = self.by_rarity[:, Level.EQUAL] = True
        self.contacts = np.flatnonzero([role in (Role.EMAIL, Role.PHONE) for role in roles])
        self.emails = np.flatnonzero([role is Role.EMAIL for role in roles])
        self.share_a_name = np.array([kind.about(Role.FAMILY_NAME).copied > 0.5 for kind in KINDS])
        self.by_rarity[self.emails, Level.PART] = False
        steps = np.arange(STEPS)
        self.blur = np.exp(-0.5 * ((steps[:, None] - steps) / 3) ** 2)
        self.blur /= self.blur.sum(axis=0)

    def _expect_initials(self, given: int, of_strangers: Levels) -> None:
        """A source may give only initials. Strangers then agree on one often, and matches can do no better."""
        agreeing = (of_strangers == Level.INITIAL).sum() / ((of_strangers != Level.MISSING).sum() + _PRIOR_NAMED)
        if (share := min(0.95, agreeing / _SAME_INITIAL)) > self.most_often[given, Level.INITIAL, 0] * 2:
            self.when_copied[given] *= 1 - share
            self.when_copied[given, Level.INITIAL] += share
            self.most_often[given, Level.INITIAL] = 1

    def _namesakes_share_nothing(self, levels: Levels, roles: list[Role]) -> bool:
        """Whether records of one name seldom agree on anything else, as in a town of few family names."""
        of_namesakes = levels[:, (levels[self.names] == Level.EQUAL).all(axis=0)]
        filled = (of_namesakes != Level.MISSING).sum(axis=1)
        alike = np.where(self.graded[:, None], of_namesakes > _MOSTLY * STEPS, of_namesakes >= Level.PART).sum(axis=1)
        witnesses = np.array([role not in (*NAMES, Role.NAME_SUFFIX, Role.EMAIL) for role in roles])
        judged = witnesses & (filled >= _FEWEST_NAMESAKES) & (self.equal < _CORROBORATED)
        beyond_chance = (alike / (filled + 1) - self.equal)[judged]
        return bool(self.names.any() and judged.any() and beyond_chance.max() < _CORROBORATED)

    def credibility(self, tally: Floats) -> float:
        """Less than 1 if too many supposed matches have unlike names, as companions in a list without duplicates do."""
        levels = tally[self.names, :, :MATCHING].sum(axis=2)
        unlike = levels[:, Level.DIFFERENT : Level.SIMILAR].sum(axis=1) / (levels[:, 1:].sum(axis=1) + 1)
        return float(min(1, (1 - unlike.max(initial=0)) / _MATCHES_NAMED_ALIKE)) ** 2

    def mixture(self, tally: Floats, priors: Floats) -> Mixture:
        tally[:, Level.MISSING] = 0
        tally[self.graded, 1:-1] = self.blur @ tally[self.graded, 1:-1]
        # Someone who moved is written down as carefully as anyone.
        tally[~self.at_home, :, :MATCHING] = tally[~self.at_home, :, :MATCHING].sum(axis=2, keepdims=True)
        # Or a lone pair of twins would teach that matches differ as they do, and so become one.
        unlike = tally[:, Level.DIFFERENT : Level.TWO_EDITS, :MATCHING]
        unlike[~self.graded] = np.maximum(unlike[~self.graded] - _DISCOUNTED_PAIRS * self.near_weight, 0)
        chance = _shares(tally[:, :, -1:] / self.distant_weight + _PRIOR_STRANGERS * self.by_chance[:, :, None])
        believed = self.copied * self.when_copied + (1 - self.copied) * chance
        shares = np.where(self.learns, _shares(tally[:, :, :-1] / self.near_weight + _PRIOR_PAIRS * believed), believed)
        self._limit_disagreement(shares[:, :, :MATCHING], priors)
        # Addresses that are made from one name resemble each other, whoever has them.
        for email in self.emails:
            resemblance = shares[email, _RESEMBLING, :1]
            shares[email, _RESEMBLING] = np.maximum(shares[email, _RESEMBLING], resemblance * self.share_a_name)
            # But namesakes never have the very same one.
            apart = self.no_rarer[email, 0]
            shares[email, Level.EQUAL, apart] = believed[email, Level.EQUAL, apart]
        beyond_chance = np.maximum(shares - chance, 0) * (self.by_rarity & ~self.no_rarer)
        flat, scaled = (shares - beyond_chance + 1e-12) / (chance + 1e-12), beyond_chance / (chance + 1e-12)
        scaled[:, Level.EQUAL] = beyond_chance[:, Level.EQUAL] / self.equal[:, None]
        for table in (flat, scaled):  # It is the same number, whichever column it is in.
            table[self.contacts, Level.SWAPPED] = table[self.contacts, Level.EQUAL]
        return Mixture([kind.name for kind in KINDS], MATCHING, priors, flat, scaled, self.powers)

    def _limit_disagreement(self, shares: Floats, priors: Floats) -> None:
        most_often = self.most_often.copy()
        # One date at most is of birth: the one that matches agree on most.
        most_often[self.dates[np.argsort(shares[self.dates, Level.EQUAL, 0], kind="stable")[:-1]]] = 1
        # Where many share a date and a place, only names identify anyone, so nothing can show that they change.
        events_per_match = priors[EVENT] / (10 * priors[:MATCHING].sum())
        most_often[self.names, Level.DIFFERENT : Level.SIMILAR] /= np.clip(events_per_match, 1, 10)
        limited = np.minimum(shares, most_often)
        limited[:, Level.EQUAL] += 1 - limited.sum(axis=1)
        shares[:] = limited


def _bounded(pairs: Floats, near_weight: float, many_namesakes: bool) -> Floats:
    by_name = {kind.name: count for kind, count in zip(KINDS, pairs, strict=True)}
    most = [
        np.inf if kind.at_most is None else sum(share * by_name[name] for name, share in kind.at_most.items())
        for kind in KINDS
    ]
    if many_namesakes:
        most[NAMESAKES] = np.inf
    # The more matches the sample holds, the more it says if it shows no such pairs.
    matches = 1 / (1 / pairs[:MATCHING].sum() + 1 / (_MATCHES_WITHOUT_RELATIVES * near_weight))
    return np.maximum(np.minimum(pairs, most), [kind.at_least * matches for kind in KINDS])


def _shares(tally: Floats) -> Floats:
    shares: Floats = tally / tally.sum(axis=1, keepdims=True)
    return shares


@kernel
def _tally(levels: Levels, likelihoods: Floats, allowed: Flags, weights: Floats) -> tuple[Floats, Floats]:
    """How many of the table's pairs are of each kind: at each level of each feature, and in all."""
    kinds = likelihoods.shape[1]
    tally, pairs, mass = np.zeros((levels.shape[0], LEVEL_COUNT, kinds)), np.zeros(kinds), np.empty(kinds)
    for pair in range(levels.shape[1]):
        total = 1e-300
        for kind in range(kinds):
            mass[kind] = (likelihoods[pair, kind] + 1e-280) * allowed[pair, kind]
            total += mass[kind]
        for kind in range(kinds):
            mass[kind] = mass[kind] / total * weights[pair]
            pairs[kind] += mass[kind]
        for feature in range(levels.shape[0]):
            for kind in range(kinds):
                tally[feature, levels[feature, pair], kind] += mass[kind]
    return tally, pairs
