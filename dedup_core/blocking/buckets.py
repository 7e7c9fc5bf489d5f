"""Deal the blocks that hold pairs into buckets, each small enough for one worker and holding only its own nodes.

A block is renamed after its members for this. The leading bits of the new id come from its first node, so blocks that
overlap mostly land in one bucket, and few nodes are stored twice. The next bits come from all its members, so of the
blocks that several rules make of the same nodes only one is kept. The last bits still hold the rule.
"""

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, Ints, column, frozen, kernel, offsets_of, owners_of, runs_of, sorted_by_hash
from dedup_core.base.hashing import combine, range_of
from dedup_core.base.take import take
from dedup_core.blocking.emit import BlockIndex
from dedup_core.blocking.rules import RULE_BITS
from dedup_core.records.clean.nodes import Nodes
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import BlockFacts

_HOME_BITS = np.uint64(0xFFFFF << 44)
_MOST_PARTS_REREAD = 8
"""With up to this many parts of nodes, a bucket takes its nodes' values from them. With more, it holds a copy."""


def home_of(node_hashes: Hashes) -> Hashes:
    """The leading bits of the blocks that these nodes come first in. They last while the table changes."""
    return node_hashes << np.uint64(44)


def name_by_members(ids: Hashes, homes: Hashes, offsets: Ints, members: Ints) -> Hashes:
    """New ids for some blocks, given the home of each one's first member."""
    if not len(ids):
        return ids
    company = np.add.reduceat(combine(members.view(np.uint64), np.uint64(0)), offsets[:-1])
    renamed: Hashes = homes | company & ~(_HOME_BITS | RULE_BITS) | ids & RULE_BITS
    return renamed


def fill_buckets(part: int, out: Artifact, nodes: Nodes, shuffle: str, senders: int, buckets: int) -> Ints:
    """Send each node of a part, with all its block ids, to every bucket that holds one of them.

    Returns, for each bucket, how many nodes it was sent and how many ends of its pairs they make.
    """
    table, first = nodes.read(part), nodes.offsets[part]
    entries = out.gather(shuffle, part, senders)
    positions = column(entries, "node") - first
    offsets, blocks, sizes = _by_node(
        positions,
        offsets_of(np.bincount(positions, minlength=len(table))),
        *map(frozen, (column(entries, name) for name in ("block", "size"))),
    )
    table = table.append_column("node", [first + np.arange(len(table))])
    table = table.append_column("blocks", pa.LargeListArray.from_arrays(offsets, blocks))
    homes = range_of(blocks, buckets)
    visits = owners_of(offsets) * buckets + homes
    firsts = runs_of(visits)[:-1]
    # In order of their blocks, the two nodes of most pairs lie close in memory.
    visitors, receivers = np.divmod(sorted_by_hash(blocks[firsts], visits[firsts])[1], buckets)
    table = table.select(["node", "blocks"]) if len(nodes.parts) <= _MOST_PARTS_REREAD else table
    out.scatter("bucket", part, take(table, visitors), receivers, buckets, lasting=True)
    return np.array([np.bincount(receivers, minlength=buckets), np.bincount(homes, sizes - 1, buckets)], np.int64)


def read_bucket(index: Artifact[BlockFacts], bucket: int) -> tuple[pa.Table, BlockIndex]:
    """A bucket's nodes, with their numbers in `node`, and its blocks."""
    nodes = index.gather("bucket", bucket, index.facts["parts"])
    lists = nodes["blocks"].combine_chunks()
    blocks = lists.flatten().to_numpy()
    offsets = offsets_of(lists.value_lengths().to_numpy())
    if nodes.column_names == ["node", "blocks"]:
        values = Nodes(index.beside(index.facts["nodes"])).take(column(nodes, "node"))
        nodes = values.append_column("node", nodes["node"]).append_column("blocks", nodes["blocks"])
    return nodes.drop_columns("blocks"), BlockIndex.of(
        offsets, blocks, range_of(blocks, len(index.facts["slots"])) == bucket
    )


@kernel
def _by_node(positions: Ints, offsets: Ints, ids: Hashes, sizes: Ints) -> tuple[Ints, Hashes, Ints]:
    """Sort entries by node and then by block, keeping the first of the blocks that have the same members."""
    ordered, ordered_sizes, ends = np.empty_like(ids), np.empty_like(sizes), offsets[:-1].copy()
    for entry in range(len(ids)):
        at = ends[positions[entry]]
        ordered[at], ordered_sizes[at] = ids[entry], sizes[entry]
        ends[positions[entry]] += 1
    kept_offsets, kept = np.zeros_like(offsets), 0
    for node in range(len(ends)):
        for last in range(offsets[node] + 1, offsets[node + 1]):
            at, block, size = last, ordered[last], ordered_sizes[last]
            while at > offsets[node] and ordered[at - 1] > block:
                ordered[at], ordered_sizes[at] = ordered[at - 1], ordered_sizes[at - 1]
                at -= 1
            ordered[at], ordered_sizes[at] = block, size
        for at in range(offsets[node], offsets[node + 1]):
            if kept == kept_offsets[node] or (ordered[kept - 1] ^ ordered[at]) > RULE_BITS:
                ordered[kept], ordered_sizes[kept] = ordered[at], ordered_sizes[at]
                kept += 1
        kept_offsets[node + 1] = kept
    return kept_offsets, ordered[:kept], ordered_sizes[:kept]
