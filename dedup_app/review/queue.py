"""Pairs that wait for an answer."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Ints, column
from dedup_core.query.opened import OpenVersion
from dedup_core.query.questions import pair_keys
from dedup_core.storage.facts import CLUSTER

QUEUE_PAGES = ("", "teach")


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
        return np.isin(pair_keys(self.rows), pair_keys(pairs))


def suggestions(opened: OpenVersion) -> Queue:
    """The suggested merges, most likely first."""
    clusters = opened.artifact(CLUSTER)
    pairs = pa.concat_tables(clusters.read(f"suggestions-{group}") for group in range(clusters.facts["groups"]))
    return Queue.of(pairs.sort_by([("score", "descending"), ("left_row", "ascending"), ("right_row", "ascending")]))
