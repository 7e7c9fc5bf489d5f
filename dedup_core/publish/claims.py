"""The rules by which entity ids pass from one version to the next.

A *claim* ties a record to an id. Every record has one on its entity's id, and one on each id that it held before a
merge retired it. An id goes to the cluster with the best claims, and a cluster keeps the oldest id that comes to it.
An id none of whose records is in the input keeps their claims, asleep, for the day that they return unchanged.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dedup_core.base.arrays import Hashes, Ints, column, find, order_of, owners_of, runs_of
from dedup_core.base.hashing import MISSING, combine

CLAIMS = pa.schema(
    {
        "key": pa.uint64(),
        "content": pa.uint64(),
        "entity": pa.uint64(),
        "successor": pa.uint64(),  # The id itself while it lives, and MISSING if it is gone.
        "founder": pa.uint64(),  # The key of the id's founding record.
        "born": pa.int32(),  # The generation that issued the id.
        "native": pa.bool_(),  # The record did not come to this id by a merge.
        "asleep": pa.bool_(),
    }
)


def meet(records: pa.Table, claims: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Join records and claims by key.

    Each record gains its `former` id and each claim its record's `cluster`, either being MISSING if there is none.
    """
    keys = column(records, "key")
    order, claims = order_of(keys), claims.take(order_of(column(claims, "key")))
    holders = look_up(order, find(keys[order], column(claims, "key")), -1)
    content = look_up(column(records, "content"), holders)
    # A record id that is used again with other values may be another person.
    holders[column(claims, "asleep") & (content != column(claims, "content"))] = -1
    held = holders >= 0
    former = np.zeros(len(records), np.uint64)
    living = held & lives(claims)
    former[holders[living]] = column(claims, "entity")[living]
    claims = _set(claims, content=np.where(held, content, column(claims, "content")))
    return _set(records, former=former), _set(claims, cluster=look_up(column(records, "cluster"), holders))


def award(claims: pa.Table) -> tuple[pa.Table, pa.Table, pa.Table]:
    """Give each id to one cluster: its founder's, else the one with most of its own records.

    Returns the claims that won, the claims that sleep, and for each id in order: `entity`, `successor`, `size` (0
    unless it lived) and `pieces`, the number of clusters that its records are now in.
    """
    claims = claims.take(_order_by(column(claims, "entity"), column(claims, "cluster")))
    keys, entities, clusters = (column(claims, name) for name in ("key", "entity", "cluster"))
    ids = runs_of(entities)
    pieces = runs_of(combine(entities, clusters))
    first = pieces[:-1]
    weights = (keys == column(claims, "founder")) * (1 << 62) + column(claims, "native") * (1 << 31) + 1
    present = clusters[first] != MISSING
    support = np.add.reduceat(weights, first) * present
    id_of_piece = owners_of(ids)[first]
    best = _first_by(id_of_piece, -support, np.minimum.reduceat(keys, first))
    winners = clusters[first[best]][owners_of(ids)]
    sleeping = claims.filter(winners == MISSING).drop_columns("cluster")
    successors = np.where(lives(sleeping), MISSING, column(sleeping, "successor"))
    before = {
        "entity": entities[ids[:-1]],
        "successor": column(claims, "successor")[ids[:-1]],
        "size": np.diff(ids) * lives(claims)[ids[:-1]],
        "pieces": np.bincount(id_of_piece[present], minlength=len(ids) - 1),
    }
    won = claims.filter((winners != MISSING) & (clusters == winners))
    return won, _set(sleeping, successor=successors, asleep=np.ones(len(sleeping), bool)), pa.table(before)


def settle(records: pa.Table, won: pa.Table, generation: int) -> tuple[pa.Table, pa.Table]:
    """Give each cluster the oldest id that it won, or a new one.

    Returns every claim that is awake, the first being the records' own, in order; and for each id that came to a
    cluster: `entity`, `successor`, `size` (0 if retired) and `origin`, a former id of its records.
    """
    clusters, keys, content = (column(records, name) for name in ("cluster", "key", "content"))
    order = order_of(clusters)
    runs = runs_of(clusters[order])
    labels = clusters[order[runs[:-1]]]
    cluster_of = np.empty(len(records), np.int64)
    cluster_of[order] = owners_of(runs)
    founders = np.minimum.reduceat(keys[order], runs[:-1])
    entities = np.empty(len(labels), np.uint64)
    founding = np.flatnonzero(keys == founders[cluster_of])
    # With the generation in it, a record that founds a second entity cannot issue its first id again.
    entities[cluster_of[founding]] = combine(combine(keys[founding], content[founding]), np.uint64(generation))
    born = np.full(len(labels), generation, np.int32)

    won = won.take(order_of(column(won, "cluster")))
    winners = find(labels, column(won, "cluster"))
    oldest = _first_by(winners, *(column(won, name) for name in ("asleep", "born", "entity")))
    for values, name in ((entities, "entity"), (founders, "founder"), (born, "born")):
        values[winners[oldest]] = column(won, name)[oldest]
    retired = _set(won, successor=entities[winners]).select(CLAIMS.names)
    retired = retired.filter(~lives(retired))
    # An id that woke to find its records in a living entity must not displace that entity's id in the next run.
    reborn = np.where(column(retired, "asleep"), np.int32(generation), column(retired, "born"))
    retired = _set(retired, born=reborn, asleep=np.zeros(len(retired), bool))

    own = entities[cluster_of]
    native = find(np.sort(column(retired, "key")), keys) < 0
    living = [keys, content, own, own, founders[cluster_of], born[cluster_of], native, np.zeros(len(keys), bool)]
    losers = retired.take(_first_by(column(retired, "entity")))
    nothing = np.zeros(len(losers), np.uint64)
    after = {
        "entity": np.concatenate([entities, column(losers, "entity")]),
        "successor": np.concatenate([entities, column(losers, "successor")]),
        "size": np.concatenate([np.diff(runs), nothing.view(np.int64)]),
        "origin": np.concatenate([np.maximum.reduceat(column(records, "former")[order], runs[:-1]), nothing]),
    }
    return pa.concat_tables([pa.table(living, schema=CLAIMS), retired]), pa.table(after)


def lives(table: pa.Table) -> NDArray[np.bool_]:
    """Whether each row's id is in use."""
    living: NDArray[np.bool_] = column(table, "entity") == column(table, "successor")
    return living


def look_up(values: NDArray[Any], positions: Ints, absent: int = 0) -> NDArray[Any]:
    """The values at these positions, and `absent` for the position -1."""
    return np.append(values, np.array(absent, values.dtype))[positions]


def _order_by(major: Hashes, minor: Hashes) -> Ints:
    order = order_of(minor)
    return order[order_of(major[order])]


def _first_by(groups: NDArray[Any], *ranks: NDArray[Any]) -> Ints:
    """For each group in ascending order, a position in it at which the ranks are least, the first deciding first."""
    left = order_of(groups)
    for rank in ranks:
        runs = runs_of(groups[left])
        left = left[rank[left] == np.repeat(np.minimum.reduceat(rank[left], runs[:-1]), np.diff(runs))]
    return left[runs_of(groups[left])[:-1]]


def _set(table: pa.Table, **columns: NDArray[Any]) -> pa.Table:
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | columns)
