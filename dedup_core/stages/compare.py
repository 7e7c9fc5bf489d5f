"""The compare stage: one shard's pairs go from emission to scores in chunks, and the hopeless are dropped."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Floats, Ints, column
from dedup_core.base.hashing import combine
from dedup_core.base.parallel import fan_out
from dedup_core.blocking.buckets import read_bucket
from dedup_core.blocking.emit import Pairs, slot_ranges
from dedup_core.blocking.rules import rule_of
from dedup_core.matchers.choice import matcher_of
from dedup_core.model.score_memo import MEMO, Memo
from dedup_core.records.clean.nodes import among
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import COMPARE, BlockFacts, CompareFacts, LearnFacts, ProfileFacts
from dedup_core.store.job import Job

PAIRS = pa.schema({"left": pa.int64(), "right": pa.int64(), "rule": pa.uint8(), "log_odds": pa.float32()})
_SOURCES = pa.schema({"left": pa.int32(), "right": pa.int32()})


@dataclass(frozen=True)
class _Work:
    out: Artifact
    profiled: Artifact[ProfileFacts]
    learned: Artifact[LearnFacts]
    index: Artifact[BlockFacts]
    link: bool
    earlier: list[Artifact] | None
    """The parent version's shards under this model, or None if scores are not worth remembering."""


@stage(COMPARE, "Comparing pairs", lambda job: job.config.link)
def compare(
    out: Artifact,
    job: Job,
    profiled: Artifact[ProfileFacts],
    learned: Artifact[LearnFacts],
    index: Artifact[BlockFacts],
    shard: int,
) -> CompareFacts:
    """Write each piece's `pairs`, their `sources` if linking, and its `memo`. The parent's memos only save time."""
    pieces = slot_ranges(index.facts["slots"], shard, index.facts["shards"])
    earlier = None
    if matcher_of(profiled).learns:
        parents = (Artifact[CompareFacts].named(job.store, name) for name in job.pin.compared)
        earlier = [shard for shard in parents if shard.is_complete() and shard.facts["model"] == learned.name]
    counts = fan_out(_compare_piece, enumerate(pieces), _Work(out, profiled, learned, index, job.config.link, earlier))
    return {
        "model": learned.name,
        "buckets": [(bucket, len(index.facts["slots"])) for bucket, _, _ in pieces],
        "slots": sum(stop - start for _, start, stop in pieces),
        "emitted": sum(emitted for emitted, _ in counts),
        "compared": sum(compared for _, compared in counts),
    }


def scored_pairs(
    piece: tuple[int, int, int],
    profiled: Artifact[ProfileFacts],
    learned: Artifact[LearnFacts],
    index: Artifact[BlockFacts],
    link: bool,
) -> Iterator[pa.RecordBatch]:
    """Every pair of one (bucket, start, stop), as `PAIRS`."""
    nodes, chunks = _open_piece(piece, index, link)
    scorer = matcher_of(profiled).scorer(nodes, learned)
    for pairs in chunks:
        yield _batch(pairs, column(nodes, "node"), scorer.score(pairs.left, pairs.right))


def _open_piece(
    piece: tuple[int, int, int], index: Artifact[BlockFacts], link: bool
) -> tuple[pa.Table, Iterator[Pairs]]:
    """The nodes that a piece visits, and its pairs as positions among them, the lower node on the left."""
    bucket, start, stop = piece
    nodes, blocks = read_bucket(index, bucket)
    numbers = column(nodes, "node")
    sides = column(nodes, "source").astype(np.int64) if link else numbers
    visited = blocks.visited(start, stop)
    positions = np.cumsum(visited) - 1

    def placed(pairs: Pairs) -> Pairs:
        left = np.where(numbers[pairs.left] < numbers[pairs.right], pairs.left, pairs.right)
        return Pairs(positions[left], positions[pairs.left + pairs.right - left], pairs.block)

    nodes = nodes if visited.all() else nodes.filter(visited)
    return nodes.combine_chunks(), map(placed, blocks.emit(start, stop, sides))


def _batch(pairs: Pairs, numbers: Ints, scores: Floats) -> pa.RecordBatch:
    rules = rule_of(pairs.block).astype(np.uint8)
    return pa.record_batch([numbers[pairs.left], numbers[pairs.right], rules, scores.astype(np.float32)], schema=PAIRS)


def _compare_piece(numbered: tuple[int, tuple[int, int, int]], work: _Work) -> tuple[int, int]:
    """How many pairs the piece emitted, and how many of them it had to compare."""
    number, piece = numbered
    nodes, chunks = _open_piece(piece, work.index, work.link)
    matcher, numbers, hashes = matcher_of(work.profiled), column(nodes, "node"), column(nodes, "hash")
    memo = Memo.of_bucket(piece[0], len(work.index.facts["slots"]), work.earlier or ())

    def plausible_of_few(left: Ints, right: Ints) -> tuple[Ints, Floats]:
        few, *ends = among(nodes, left, right)
        return matcher.scorer(few, work.learned).plausible(*ends)

    plausible = plausible_of_few if work.earlier else matcher.scorer(nodes, work.learned).plausible
    kept, sources, remembered, emitted, compared, source_of = [], [], [], 0, 0, column(nodes, "source")
    for left, right, block in chunks:
        emitted += len(left)
        if work.earlier is None:
            unseen, (worthy, scores) = left, plausible(left, right)
        else:
            names = combine(hashes[left], hashes[right])
            known, unseen = memo.recall(names)
            found, scores = plausible(left[unseen], right[unseen])
            known[unseen[found]] = scores
            remembered.append(pa.record_batch([names, known], schema=MEMO))
            worthy = np.flatnonzero(~np.isnan(known))
            scores = known[worthy]
        compared += len(unseen)
        kept.append(_batch(Pairs(left[worthy], right[worthy], block[worthy]), numbers, scores))
        if work.link:
            sources.append(pa.record_batch([source_of[left[worthy]], source_of[right[worthy]]], schema=_SOURCES))
    work.out.write(f"pairs-{number}", pa.Table.from_batches(kept, PAIRS))
    if work.link:
        work.out.write(f"sources-{number}", pa.Table.from_batches(sources, _SOURCES))
    work.out.write(f"memo-{number}", pa.Table.from_batches(remembered, MEMO))
    return emitted, compared
