"""Pairs that wait for an answer."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Ints, column
from dedup_core.base.errors import InputError
from dedup_core.base.hashing import combine
from dedup_core.query.opened import OpenVersion
from dedup_core.query.questions import questions
from dedup_core.storage.facts import CLUSTER

QUEUE_PAGES = ("", "teach")

_QUESTIONS = 50


@dataclass(frozen=True)
class Queue:
    """A version's pairs in the order in which they are asked."""

    rows: Ints
    """Two for each pair, the lower first."""
    reasons: pa.ChunkedArray | None

    @classmethod
    def of(cls, pairs: pa.Table) -> Self:
        rows = np.column_stack([column(pairs, "left_row"), column(pairs, "right_row")])
        rows.sort(axis=1)  # Each source then keeps its side of the page.
        return cls(rows, pairs["reason"] if "reason" in pairs.column_names else None)

    def among(self, pairs: Ints) -> Flags:
        """Which of the queue's pairs are among these pairs of rows."""
        ours, theirs = (combine(*np.sort(some).astype(np.uint64).T) for some in (self.rows, pairs))
        return np.isin(ours, theirs)


def suggestions(opened: OpenVersion) -> Queue:
    """The suggested merges, most likely first."""
    clusters = opened.artifact(CLUSTER)
    pairs = pa.concat_tables(clusters.read(f"suggestions-{group}") for group in range(clusters.facts["groups"]))
    return Queue.of(pairs.sort_by([("score", "descending"), ("left_row", "ascending"), ("right_row", "ascending")]))


def questions_to_teach(opened: OpenVersion) -> Queue:
    """The pairs whose labels would teach the model most."""
    if not opened.matcher.learns:
        raise InputError(
            f"this store is matched by its [{opened.config.matcher}] config, so there is no model to teach"
        )
    return Queue.of(questions(opened.version, _QUESTIONS))
