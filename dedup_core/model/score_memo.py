"""Scores that the parent version worked out already.

Under one model a pair's score depends on its two nodes alone, so every shard keeps its scores by the nodes' hashes.
The next run emits all its pairs as usual and compares only those that it has not seen. Its result is therefore that
of a full run, and a memo that is lost costs only time.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Floats, Hashes, Ints, column
from dedup_core.base.hashing import ranges_meeting
from dedup_core.base.text.words import WordList
from dedup_core.storage.artifacts import Artifact

MEMO = pa.schema({"pair": pa.uint64(), "score": pa.float32()})
"""The score is NaN for a pair that was dropped."""


class Memo(NamedTuple):
    pairs: WordList
    scores: Floats

    @classmethod
    def of_bucket(cls, bucket: int, bucket_count: int, shards: Sequence[Artifact]) -> Self:
        """What earlier shards know of a bucket. They may have had another number of buckets."""
        tables = [
            shard.read(f"memo-{number}")
            for shard in shards
            for number, (earlier, earlier_count) in enumerate(shard.facts["buckets"])
            if earlier in ranges_meeting(bucket, bucket_count, earlier_count)
        ]
        known = pa.concat_tables([MEMO.empty_table(), *tables])
        return cls(WordList(column(known, "pair")), np.append(column(known, "score"), np.float32("nan")))

    def recall(self, pairs: Hashes) -> tuple[Floats, Ints]:
        """The pairs' scores, and the positions of those that are not known."""
        found = self.pairs.find(pairs)
        return self.scores[found], np.flatnonzero(found < 0)
