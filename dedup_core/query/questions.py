"""The pairs most worth labelling next."""

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import column
from dedup_core.base.hashing import combine
from dedup_core.inputs.rows import Rows
from dedup_core.model.model import probability
from dedup_core.records.clean.nodes import Nodes
from dedup_core.storage.facts import CLEAN, DECISIONS, READ, SCORE
from dedup_core.store.constraints import Constraints
from dedup_core.store.decision_log import read_log
from dedup_core.store.versions import Version


def questions(version: Version, count: int) -> pa.Table:
    """Up to `count` pairs that could be the same, as `left_row`, `right_row` and `score`, the most instructive first.

    Pairs are drawn at random in proportion to the model's doubt, and no record is asked about twice. Taking only the
    most doubtful would ask the same question many times over.
    """
    nodes, decided = Nodes(version.artifact(CLEAN)), version.artifact(DECISIONS).read("pairs")
    pairs = version.artifact(SCORE).read("pairs-0")  # Nodes are in random order, so any part is a fair sample.
    left, right, log_odds = (column(pairs, name) for name in ("left", "right", "log_odds"))
    uniform = (combine(left.view(np.uint64), right.view(np.uint64)) >> np.uint64(11)) / 2**53
    merit = -np.abs(log_odds) / 1.5 - np.log(-np.log(uniform + 1e-18))
    order = np.argsort(-merit, kind="stable")[: 50 * count + 10 * len(decided)]
    rows = [column(nodes.take(ends[order], ["row"]), "row") for ends in (left, right)]
    log = read_log(version.store, version.pin.decisions).named_by(Rows(version.artifact(READ)))
    allowed = Constraints(version, log).are_open(np.column_stack(rows))
    order, rows = order[allowed], list(np.sort(rows, axis=0)[:, allowed])  # The earlier source goes on the left.
    asked = {*column(decided, "left_row").tolist(), *column(decided, "right_row").tolist()}
    chosen: list[int] = []
    for position, pair in enumerate(zip(*(ends.tolist() for ends in rows), strict=True)):
        if len(chosen) < count and asked.isdisjoint(pair):
            chosen.append(position)
            asked.update(pair)
    scores = probability(log_odds[order[chosen]])
    return pa.table({"left_row": rows[0][chosen], "right_row": rows[1][chosen], "score": scores})
