"""Time the block index and the emission of pairs alone, on generated customers under nine broad, overlapping rules.

python -m benchmarks.emission
"""

import tempfile
import time
from pathlib import Path

from benchmarks import customers
from dedup_app.process import tune_libraries
from dedup_core.base.arrays import column
from dedup_core.base.parallel import fan_out
from dedup_core.blocking.buckets import read_bucket
from dedup_core.blocking.emit import slot_ranges
from dedup_core.config.settings import parse_config
from dedup_core.inputs.sources import find_sources
from dedup_core.stages.block import block
from dedup_core.stages.decisions import decisions
from dedup_core.stages.pipeline import new_model
from dedup_core.stages.read import read
from dedup_core.stages.stage import Step
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import BlockFacts
from dedup_core.store.start import start

ROWS = 360_000
RULES = [
    "prefix1(first_name) & value(city)",
    "prefix1(first_name) & value(postcode)",
    "prefix1(first_name) & value(last_name)",
    "value(first_name) & year(dob)",
    "value(last_name) & prefix1(city)",
    "value(dob)",
    "value(street)",
    "value(phone)",
    "value(email)",
]


def emit(shard: int, index: Artifact[BlockFacts]) -> int:
    """Make every pair of a shard, and count them."""
    count = 0
    for bucket, first, stop in slot_ranges(index.facts["slots"], shard, index.facts["shards"]):
        nodes, blocks = read_bucket(index, bucket)
        count += sum(len(pairs.left) for pairs in blocks.emit(first, stop, column(nodes, "node")))
    return count


def main() -> None:
    tune_libraries()
    with tempfile.TemporaryDirectory() as folder:
        customers.write(ROWS, Path(folder))
        store, config = f"{folder}/store", parse_config({"blocking": {"rules": RULES, "max_block": ROWS}})
        job = start(store, find_sources([f"{folder}/records.csv"], store=store), config)
        rows = read(job)
        learned = new_model(job, Step(), rows, decisions(job, rows))
        for _ in range(2):  # The first round loads the kernels.
            started = time.perf_counter()
            index = block.compute(job, *learned)
            indexed = time.perf_counter()
            pairs = sum(fan_out(emit, range(index.facts["shards"]), index))
            emitted = time.perf_counter()
    print(f"{pairs:,} distinct pairs, of {index.facts['block_pairs']:,} in the blocks")
    print(f"index {indexed - started:.2f} s, emission {emitted - indexed:.2f} s")


if __name__ == "__main__":
    main()
