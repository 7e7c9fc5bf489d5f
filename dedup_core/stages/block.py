"""The block stage: index the nodes by block, and deal the blocks into buckets.

Three shuffles, none of which needs the whole table in one place: block ids meet in order to be counted; those that
two nodes share go back to their nodes; and each node goes, with all its shared ids, to every bucket that holds one.
"""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, Ints, column, distinct, offsets_of, owners_of, sorted_by_hash, spans
from dedup_core.base.errors import InputError
from dedup_core.base.hashing import buffers_of, combine, range_of
from dedup_core.base.parallel import fan_out
from dedup_core.base.roles import Measure
from dedup_core.blocking.buckets import fill_buckets, home_of, name_by_members
from dedup_core.blocking.rules import block_id, rule_of
from dedup_core.blocking.search import count_pairs
from dedup_core.blocking.stored import Shape, write_index
from dedup_core.matchers.choice import matcher_of
from dedup_core.matchers.interfaces import Candidates
from dedup_core.model.levels import measure_of
from dedup_core.model.neighbours import scan, visits_for
from dedup_core.model.sample import possible_pairs
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import BLOCK, BlockFacts, CleanFacts, LearnFacts, ProfileFacts, SearchFacts
from dedup_core.store.job import Job

_BUCKET_NODES = 500_000
"""A bucket is home to at most this many nodes, and holds fewer visitors."""
_BUCKET_BYTES = 400_000_000
_NODE_BITS = np.uint64((1 << 44) - 1)
_NEIGHBOUR_TASKS = 2
"""Each has to index the whole table, which is a small one."""
_LINK_NODES = 16
_SHARD_SLOTS = 8_000_000
_MOST_SHARDS = 32
_MOST_EXHAUSTIVE_PAIRS = 1_000_000_000


@dataclass(frozen=True)
class _Work:
    out: Artifact
    schema: Schema
    nodes: Nodes
    learned: Artifact[LearnFacts]
    candidates: Candidates
    max_block: int
    ranges: int
    """Into how many ranges block ids are cut for counting."""


class _Tally(NamedTuple):
    oversized: Hashes
    slots: int


@stage(
    BLOCK, "Building the block index", lambda job: (job.config.blocking.max_block, job.config.layout, job.config.link)
)
def block(
    out: Artifact,
    job: Job,
    profiled: Artifact[ProfileFacts],
    cleaned: Artifact[CleanFacts],
    learned: Artifact[LearnFacts],
    searched: Artifact[SearchFacts],
    whole: Artifact[BlockFacts] | None = None,
) -> BlockFacts:
    """If the nodes are only some of a table's, the blocks that were split in its `whole` index are split here too."""
    schema, nodes, layout, link = Schema.load(profiled), Nodes(cleaned), job.config.layout, job.config.link
    candidates = matcher_of(profiled).candidates(learned, searched)
    max_block = nodes.count if candidates.exhaustive else job.config.blocking.max_block
    work = _Work(out, schema, nodes, learned, candidates, max_block, len(nodes.parts))
    if candidates.neighbours:
        fan_out(_find_neighbours, range(_NEIGHBOUR_TASKS), work, link)
    splits, attempt = column(whole.read("splits"), "block") if whole else np.zeros(0, np.uint64), 0
    while True:
        fan_out(_send_ids, nodes.parts, work, splits, attempt)
        tallies = fan_out(_count_blocks, range(work.ranges), work, attempt)
        oversized = np.setdiff1d(np.concatenate([tally.oversized for tally in tallies]), splits)
        if not len(oversized):
            break
        splits, attempt = np.union1d(splits, oversized), attempt + 1
    if candidates.exhaustive:
        _check_pair_count(sum(tally.slots for tally in tallies), job.config.blocking.pair_budget)
    out.write("splits", pa.table({"block": splits}))
    buckets = layout.buckets or _bucket_count(_load(nodes, schema), candidates)
    sizes, ends = np.sum(
        fan_out(fill_buckets, nodes.parts, out, nodes, f"shared{attempt}", work.ranges, buckets), axis=0
    )
    slots = int(ends.sum()) // 2
    shards = min(_MOST_SHARDS, _even(slots / _SHARD_SLOTS)) if slots > 50_000 else 1
    refined = np.bincount(rule_of(splits), minlength=len(candidates.names))
    return {
        "rules": candidates.names,
        "refined_blocks": {name: int(count) for name, count in zip(candidates.names, refined, strict=True) if count},
        "possible_pairs": possible_pairs(cleaned.facts["by_source"], across_sources=link),
        "block_pairs": sum(tally.slots for tally in tallies),
        "slots": (ends // 2).tolist(),
        "bucket_nodes": sizes.tolist(),
        "parts": len(nodes.parts),
        "ranges": work.ranges,
        "max_block": max_block,
        "nodes": cleaned.name,
        "shards": layout.shards or shards,
    }


def _check_pair_count(pairs: int, budget: int | None) -> None:
    if pairs > (limit := max(budget or 0, _MOST_EXHAUSTIVE_PAIRS)):
        raise InputError(
            f"these settings compare every pair of a block, {pairs:,} in all, and the limit is {limit:,}; "
            "narrow them with blocking.rules or group_by, or raise blocking.pair_budget to allow it"
        )


def _load(nodes: Nodes, schema: Schema) -> float:
    """How many buckets the nodes would fill. A letter that is compared by tokens takes some thirty bytes."""
    sample = nodes.sample(1000)
    by_tokens = [measure_of(field.role) is Measure.WORDS or not schema.of_people for field in schema.fields]
    letters = [np.diff(buffers_of(text)[0]).sum() for text in sample.columns[: len(by_tokens)]]
    node_bytes = np.where(by_tokens, 30, 3) @ letters / max(1, len(sample)) + 50 * len(by_tokens)
    return float(nodes.count * max(node_bytes / _BUCKET_BYTES, 1 / _BUCKET_NODES))


def _bucket_count(load: float, candidates: Candidates) -> int:
    """Nearest neighbours tie all nodes together, so most would be in every bucket, and more buckets would not help."""
    return 1 if load <= 0.5 else 2 if candidates.neighbours else _even(load)


def _even(least: float) -> int:
    """Cores come in even numbers, so an odd piece of work would leave some idle."""
    return 2 * ceil(least / 2)


def _find_neighbours(task: int, work: _Work, link: bool) -> None:
    count = work.nodes.count
    anchors = range(count * task // _NEIGHBOUR_TASKS, count * (task + 1) // _NEIGHBOUR_TASKS)
    wanted, visits = work.candidates.neighbours, visits_for(count, work.nodes, work.schema, link)
    found = scan(range(count), anchors, wanted, visits, work.nodes, work.schema, work.learned, link)
    positions, others = found.pairs()
    left, right = np.minimum(anchors.start + positions, others), np.maximum(anchors.start + positions, others)
    work.out.write(f"neighbours-{task}", pa.table({"left": left, "right": right}))


def _neighbour_blocks(part: int, work: _Work) -> tuple[Ints, Hashes]:
    pairs = pa.concat_tables(work.out.read(f"neighbours-{task}") for task in range(_NEIGHBOUR_TASKS))
    codes = distinct(column(pairs, "left") * work.nodes.count + column(pairs, "right"))
    ends = np.concatenate(np.divmod(codes, work.nodes.count))
    ids = np.tile(block_id(combine(codes.view(np.uint64), np.uint64(0)), len(work.candidates.names) - 1), 2)
    own = work.nodes.part_of(ends) == part
    return ends[own], ids[own]


def _send_ids(part: int, work: _Work, splits: Hashes, attempt: int) -> None:
    table, first = work.nodes.read(part), work.nodes.offsets[part]
    positions, blocks = work.candidates.block_ids(table, splits)
    if work.candidates.neighbours:
        ends, ids = _neighbour_blocks(part, work)
        positions, blocks = np.append(positions, ends - first), np.append(blocks, ids)
    # A node's home rides in the spare bits of its number.
    members = home_of(column(table, "hash")) | np.arange(first, first + len(table), dtype=np.uint64)
    entries = pa.table({"block": blocks, "member": members[positions]})
    work.out.scatter(f"ids{attempt}", part, entries, range_of(blocks, work.ranges), work.ranges)


def _count_blocks(number: int, work: _Work, attempt: int) -> _Tally:
    entries = work.out.gather(f"ids{attempt}", number, len(work.nodes.parts))
    blocks, members = sorted_by_hash(column(entries, "block"), column(entries, "member"))
    starts, sizes = _repeats(blocks)
    oversized = blocks[starts[sizes > work.max_block]]
    starts, sizes = _as_chains(starts, sizes, work.max_block) if len(oversized) else (starts, sizes)
    nodes = (members & _NODE_BITS).view(np.int64)
    # The last attempt's index stays.
    write_index(work.out, number, blocks, nodes, Shape(work.ranges, work.nodes.count, work.max_block))
    nodes = nodes[spans(starts, sizes)]
    ids = name_by_members(blocks[starts], members[starts] & ~_NODE_BITS, offsets_of(sizes), nodes)
    back = pa.table({"block": np.repeat(ids, sizes), "size": np.repeat(sizes.astype(np.int32), sizes), "node": nodes})
    work.out.scatter(f"shared{attempt}", number, back, work.nodes.part_of(nodes), len(work.nodes.parts))
    return _Tally(oversized, count_pairs(sizes))


def _repeats(blocks: Hashes) -> tuple[Ints, Ints]:
    """The start and size of each run of two or more."""
    edges = np.flatnonzero(np.diff(blocks[1:] == blocks[:-1], prepend=False, append=False))
    return edges[::2], edges[1::2] - edges[::2] + 1


def _as_chains(starts: Ints, sizes: Ints, max_block: int) -> tuple[Ints, Ints]:
    """Cut each oversized run into short ones that overlap by half.

    A block that no further key splits is mostly one entity, and a chain through it is enough for linkage to join it.
    """
    width = np.where(sizes > max_block, min(_LINK_NODES, max_block), sizes)
    step = width // 2
    offsets = offsets_of(1 + (sizes - width + step - 1) // step)
    runs = owners_of(offsets)
    skipped = (np.arange(len(runs)) - offsets[runs]) * step[runs]
    return starts[runs] + skipped, np.minimum(width[runs], sizes[runs] - skipped)
