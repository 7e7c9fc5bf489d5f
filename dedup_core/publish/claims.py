"""The rules by which entity ids pass from one version to the next.

A *claim* ties a record to an id. Every record has one on its entity's id, and one on each id that it held before a
merge retired it. An id goes to the cluster with most claims, and a cluster keeps the oldest id that comes to it.
An id none of whose records is in the input keeps their claims, asleep, for the day that they return.
"""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dedup_core.base.arrays import Flags, Hashes, Ints, column, find, order_of, owners_of, runs_of, with_columns
from dedup_core.base.hashing import MISSING, combine

CLAIMS = pa.schema(
    {
        "key": pa.uint64(),
        "content": pa.uint64(),
        "entity": pa.uint64(),
        "successor": pa.uint64(),  # The id itself while it lives, and MISSING if it is gone.
        "founder": pa.uint64(),  # The key of the record that the id was made from.
        "born": pa.int32(),  # The generation that issued the id. It is negative in a promise.
        "native": pa.bool_(),  # The record did not come to this id by a merge.
        "asleep": pa.bool_(),
    }
)

APART = pa.schema({"key": pa.uint64(), "other": pa.uint64(), "removed": pa.bool_()})
"""The keys of two records that were decided to be different, and whether the first was taken out of their entity."""


def promises(keys: Hashes, entities: Hashes, generation: int) -> pa.Table:
    """Claims on ids that records were told of before any version had them. An id's first record is its founder.

    They sleep, so that their entities count as new. An id that is in use displaces them, and no other that sleeps.
    """
    _, firsts, owners = np.unique(entities, return_index=True, return_inverse=True)
    nothing, born, yes = np.zeros_like(keys), np.full(len(keys), -generation, np.int32), np.ones(len(keys), bool)
    return pa.table([keys, nothing, entities, nothing, keys[firsts[owners]], born, yes, yes], schema=CLAIMS)


def meet(records: pa.Table, claims: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Join records and claims by key.

    Each record gains its `former` id and each claim its record's `cluster`, either being MISSING if there is none.
    """
    keys = column(records, "key")
    order, claims = order_of(keys), claims.take(order_of(column(claims, "key")))
    holders = look_up(order, find(keys[order], column(claims, "key")), -1)
    content = look_up(column(records, "content"), holders)
    # The first release gave a stranger with an old id the old key, so the claims that it put to sleep go by content.
    remembered = column(claims, "content")
    holders[column(claims, "asleep") & (remembered != MISSING) & (content != remembered)] = -1
    held = holders >= 0
    former = np.zeros(len(records), np.uint64)
    living = held & lives(claims)
    former[holders[living]] = column(claims, "entity")[living]
    claims = with_columns(claims, content=np.where(held, content, column(claims, "content")))
    return with_columns(records, former=former), with_columns(
        claims, cluster=look_up(column(records, "cluster"), holders)
    )


def award(claims: pa.Table, apart: pa.Table) -> tuple[pa.Table, pa.Table, pa.Table]:
    """Give each id to the cluster that has most of its records; in a tie, not to one that was removed.

    Where a merge comes undone and no decision parts its records, the id stays with those that had it before, as the
    others have an id of their own to return to.

    Returns the claims that won, the claims that sleep, and for each id in order: `entity`, `successor`, `size` (0
    unless it lived) and `pieces`, the number of clusters that its records are now in.
    """
    claims = claims.take(_order_by(column(claims, "entity"), column(claims, "cluster")))
    keys, entities, clusters = (column(claims, name) for name in ("key", "entity", "cluster"))
    ids = runs_of(entities)
    pieces = runs_of(combine(entities, clusters))
    first = pieces[:-1]
    present, id_of_piece = clusters[first] != MISSING, owners_of(ids)[first]
    has_native, has_founder, has_parted, has_removed = (
        np.logical_or.reduceat(flags, first)
        for flags in (column(claims, "native"), keys == column(claims, "founder"), *_parted(claims, apart))
    )
    eligible = has_native | np.isin(id_of_piece, id_of_piece[has_parted])
    ties = (has_removed, ~has_native, ~has_founder, np.minimum.reduceat(keys, first))
    best = _first_by(id_of_piece, ~present, ~eligible, -np.diff(pieces), *ties)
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
    content = column(sleeping, "content") * column(sleeping, "asleep")
    return (
        won,
        with_columns(sleeping, successor=successors, content=content, asleep=np.ones(len(sleeping), bool)),
        pa.table(before),
    )


def settle(records: pa.Table, won: pa.Table, generation: int) -> tuple[pa.Table, pa.Table]:
    """Give each cluster the oldest id that it won, or a new one. An id in use goes before a retired one.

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
    ids = runs_of(column(won, "entity"))
    claimants = np.diff(ids)[owners_of(ids)]
    oldest = _first_by(
        winners, column(won, "asleep"), ~lives(won), column(won, "born"), -claimants, column(won, "entity")
    )
    for values, name in ((entities, "entity"), (founders, "founder"), (born, "born")):
        values[winners[oldest]] = column(won, name)[oldest]
    born = np.abs(born)
    retired = with_columns(won, successor=entities[winners]).select(CLAIMS.names)
    retired = retired.filter(~lives(retired))
    # An id that woke to find its records in a living entity counts as new, so it displaces none that was in use.
    reborn = np.where(column(retired, "asleep"), np.int32(generation), column(retired, "born"))
    retired = with_columns(retired, born=reborn, asleep=np.zeros(len(retired), bool))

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


def _parted(claims: pa.Table, apart: pa.Table) -> tuple[Flags, Flags]:
    """The claims of records that were decided to differ from another claimant of their id, and those removed so."""
    keys = np.union1d(column(apart, "key"), column(apart, "other"))
    positions = np.flatnonzero(find(keys, column(claims, "key")) >= 0)
    named = claims.select(["entity", "key"]).take(positions)
    found = named.append_column("position", [positions]).join(apart, "key", join_type="inner")
    found = found.join(named, ["entity", "other"], ["entity", "key"], join_type="left semi")
    parted, removed = np.zeros((2, len(claims)), np.bool_)
    parted[column(found, "position")] = True
    removed[column(found.filter(found["removed"]), "position")] = True
    return parted, removed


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
