"""What became of each entity id between two versions."""

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import column, find, order_of
from dedup_core.base.hashing import MISSING
from dedup_core.publish.claims import lives, look_up
from dedup_core.publish.entity_ids import spell

KINDS = ("gone", "merged", "split", "new", "grown")
"""An id that did several of these is listed under the first."""


def compare_ids(before: pa.Table, after: pa.Table) -> tuple[pa.Table, pa.Table, dict[str, int]]:
    """From the id tables of `award` and `settle`: the register of every id ever issued, the changes, and their counts.

    Beside each kind, the counts hold `disturbed`: the former entities that merged or split.
    """
    after = after.take(order_of(column(after, "entity")))
    sleeping = before.filter(find(column(after, "entity"), column(before, "entity")) < 0)
    if len(sleeping):
        successors = np.where(lives(sleeping), MISSING, column(sleeping, "successor"))
        nothing = np.zeros(len(sleeping), np.uint64)
        gone = pa.table([sleeping["entity"], successors, nothing.view(np.int64), nothing], after.column_names)
        after = pa.concat_tables([after, gone])
        after = after.take(order_of(column(after, "entity")))
    entity, successor, size, origin = (column(after, name) for name in ("entity", "successor", "size", "origin"))
    known = find(column(before, "entity"), entity)
    former_size, pieces = (look_up(column(before, name), known) for name in ("size", "pieces"))
    lived, living = former_size > 0, size > 0
    merged, parted = lived & ~living & (successor != MISSING), lived & (pieces > 1)
    offshoot = ~lived & living & (origin != MISSING)
    tests = [lived & (successor == MISSING), merged, parted | offshoot, ~lived & living, size > former_size]
    kinds = np.select(tests, np.arange(len(KINDS), dtype=np.int8), np.int8(-1))
    changed = np.flatnonzero(kinds >= 0)
    changes = {
        "entity_id": spell(entity[changed]),
        "change": pa.array(KINDS, pa.large_string()).take(kinds[changed]),
        "successor_id": spell((successor * merged)[changed]),
        "split_from": spell((origin * offshoot)[changed]),
        "records_before": former_size[changed],
        "records_after": size[changed],
    }
    counts = dict(zip(KINDS, np.bincount(kinds[changed], minlength=len(KINDS)).tolist(), strict=True))
    return (
        after.select(["entity", "successor"]),
        pa.table(changes),
        counts | {"disturbed": int((merged | parted).sum())},
    )
