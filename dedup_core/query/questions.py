"""The pairs most worth labelling next, for the review page, `dedup ask` and Python alike."""

from itertools import chain, islice

import numpy as np

from dedup_core.base.arrays import Floats, Hashes, Ints, column
from dedup_core.base.errors import InputError
from dedup_core.base.hashing import combine
from dedup_core.model.labels import SLIPS, most_instructive, spread_for
from dedup_core.model.model import Model, probability
from dedup_core.model.regression import regress, terms_of_correction
from dedup_core.model.sample import compare_nodes
from dedup_core.query.opened import OpenVersion
from dedup_core.storage.facts import DECISIONS, LEARN, SCORE
from dedup_core.store.constraints import Constraints, rows_of_pairs
from dedup_core.store.decision_log import Log

_WEIGHED = 1000
"""So many candidates are weighed against each other. A longer list goes on with the rest, as they were drawn."""
_MOST_CHOSEN, _MOST_DECIDED = 100, 300
_REACH = 3
"""A pair is `e` times less likely to be a candidate for each so many log-odds from even."""


class Questions:
    """A version's candidates for questions: a random sample of its pairs, merged or not, most of them doubtful."""

    def __init__(self, opened: OpenVersion, most: int = _MOST_CHOSEN) -> None:
        if not opened.matcher.learns:
            matcher = opened.config.matcher
            raise InputError(f"{opened.version.store}: a [{matcher}] matcher learns nothing from labels")
        self._opened, nodes, learned = opened, opened.nodes, opened.artifact(LEARN)
        decided = opened.artifact(DECISIONS).read("pairs")
        self._decided = np.column_stack([column(decided, "left_row"), column(decided, "right_row")])
        pairs = opened.artifact(SCORE).read("pairs-0")  # Nodes are in random order, so any part is a fair sample.
        ends = np.column_stack([column(pairs, "left"), column(pairs, "right")]).astype(np.int64)
        order = _drawn(ends, column(pairs, "log_odds"))[: _WEIGHED + 20 * most + 10 * len(decided)]
        rows = np.sort(column(nodes.take(ends[order].ravel(), ["row"]), "row").reshape(-1, 2))
        fresh = ~np.isin(pair_keys(rows), pair_keys(self._decided))
        order, self._rows = order[fresh], rows[fresh]
        self._log_odds = column(pairs, "log_odds")[order].astype(np.float64)

        # What the model was taught already is weighed too, after the candidates, so that its like is not asked again.
        taught = nodes.of_rows(self._decided[:_MOST_DECIDED].ravel()).reshape(-1, 2)
        weighed, model = np.vstack([ends[order[:_WEIGHED]], taught]), Model.load(learned)
        self._precisions = spread_for(model).precisions(len(opened.features))
        if len(order):  # Else nothing is ever chosen.
            evidence = compare_nodes(weighed[:, 0], weighed[:, 1], nodes, opened.schema, learned, model.transliteration)
            self._terms = terms_of_correction(model, opened.features, evidence)
            self._taught = model.log_odds(evidence)[len(weighed) - len(taught) :]

    def choose(self, log: Log, count: int) -> tuple[Ints, Floats]:
        """Up to `count` pairs of rows, the most instructive first, and their scores. No record comes twice.

        They follow from the answers in the log, whether or not the model has been retrained on them.
        """
        opened, rows = self._opened, self._rows
        if not len(rows):
            return rows, np.zeros(0)
        same, different = (rows_of_pairs(opened.rows, log.pairs(verdict)) for verdict in ("same", "different"))
        askable = Constraints(opened.version, log, opened.artifact).are_open(rows)
        askable &= ~np.isin(rows, np.vstack([same, different])).any(axis=1)
        keys, padding = pair_keys(rows[:_WEIGHED]), (0, len(self._taught))
        matches = np.isin(keys, pair_keys(same))
        new = np.flatnonzero(matches | np.isin(keys, pair_keys(different)))
        log_odds = np.append(self._log_odds[:_WEIGHED], self._taught)
        correction = regress(self._terms[new], 1.0 * matches[new], log_odds[new], self._precisions, slips=SLIPS)
        best = most_instructive(
            self._terms,
            log_odds + self._terms @ correction,
            self._precisions,
            answered=np.pad(np.isin(np.arange(len(keys)), new), padding, constant_values=True),
            askable=np.pad(askable[:_WEIGHED], padding),
            ends=np.pad(rows[:_WEIGHED], (padding, (0, 0)), constant_values=-1),
        )
        chosen, asked = list[int](), set[int]()
        for position in chain(islice(best, _MOST_CHOSEN), np.flatnonzero(askable).tolist()):
            if asked.isdisjoint(pair := rows[position].tolist()):
                chosen.append(position)
                asked.update(pair)
            if len(chosen) >= count:
                break
        return rows[chosen[:count]], probability(self._log_odds[chosen[:count]])


def _drawn(ends: Ints, log_odds: Floats) -> Ints:
    """A random order of pairs, the doubtful ones early. Near misses far outnumber matches, but take only half of it."""
    chances, above = np.exp(-np.abs(log_odds, dtype=np.float64) / _REACH), (log_odds > 0).astype(np.int64)
    chances /= 1 + np.bincount(above, chances)[above]
    uniform = ((pair_keys(ends) >> np.uint64(11)) + 1) / 2**53
    return np.argsort(-np.log(uniform) / (chances + 1e-300), kind="stable")


def pair_keys(pairs: Ints) -> Hashes:
    """A hash of each pair of numbers, whichever comes first."""
    return combine(*np.sort(pairs).astype(np.uint64).T)
