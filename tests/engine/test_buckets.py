"""A table in many buckets, on workers that share only S3, gives the one-bucket result, and no task holds much."""

import os
from pathlib import Path

import pytest

from dedup_core.base.parallel import on_cluster
from dedup_core.config.settings import parse_config
from dedup_core.inputs.sources import find_sources
from dedup_core.query.api import Result, dedupe
from dedup_core.stages.pipeline import STAGES, Step, resolve
from dedup_core.storage import files
from dedup_core.storage.location import open_store
from dedup_core.store.commit import commit
from dedup_core.store.start import start
from deployments.stack import Services
from tests.cli.command import environment
from tests.engine.held import Held, WatchedClient
from tests.engine.outcomes import assert_same_result, customers
from tests.production.rig import FULL, free_ports
from tests.s3 import s3, s3_endpoint  # noqa: F401

ROWS, PARTS, BUCKETS = (100_000, 16, 16) if FULL else (4000, 4, 8)
SAMPLING = () if FULL else ("profile", "learn", "search_rules")
"""These stages hold samples of a fixed size, which is more than a third of a small table."""


class Watched(Step):
    """Notes the most records that each stage held, here and in each kind of task."""

    def __init__(self, client):
        self.client, self.peaks = client, {}

    def __call__(self, stage, job, *inputs):
        with on_cluster(self.client), Held() as held:
            out = stage(job, *inputs)
        for task, peak in (self.client.peaks | {"the stage itself": held.peak}).items():
            self.peaks[stage.name, task] = max(peak, self.peaks.get((stage.name, task), 0))
        self.client.peaks.clear()
        return out

    def each(self, stage, job, shards):
        return [self(stage, job, *inputs) for inputs in shards]


@pytest.fixture
def client(tmp_path, s3_endpoint):  # noqa: F811
    [port] = free_ports(1)
    with Services(tmp_path, environment(PYTHONPATH=str(Path(__file__).parents[2]))) as services:
        services.start_dask(port, workers=2)
        with WatchedClient(f"tcp://127.0.0.1:{port}") as client:
            client.wait_for_workers(2, timeout=120)
            yield client


def test_many_buckets_on_separate_workers(client, s3):  # noqa: F811
    frame, store, step = customers(ROWS), open_store(f"{s3}/store", create=True), Watched(client)
    config = parse_config({"layout": {"buckets": BUCKETS, "shards": 3, "part_rows": ROWS // PARTS}})
    for first in range(0, ROWS, ROWS // BUCKETS):
        files.write_bytes(f"{s3}/in/{first:06}.parquet", frame[first : first + ROWS // BUCKETS].to_parquet(index=False))
    job = start(store, find_sources([f"{s3}/in"], store=store), config)
    result = Result(commit(job, resolve(job, step)))
    whole = dedupe(frame, config={"layout": {"buckets": 1}})

    assert len(client.workers - {os.getpid()}) == 2
    assert sum(map(bool, result.version.facts("block")["slots"])) == BUCKETS
    assert_same_result(result, Result(whole.version))
    assert {stage for stage, _ in step.peaks} == {stage.name for stage in STAGES} - {"number"}
    seen_holding = {stage for (stage, _), peak in step.peaks.items() if peak > ROWS / 50}
    assert seen_holding >= {"read", "profile", "clean", "learn", "block", "compare", "cluster", "tabulate"}
    most = ROWS / PARTS + max(result.version.facts("block")["bucket_nodes"])  # A bucket is filled a part at a time.
    assert {at: peak for at, peak in step.peaks.items() if peak > most and at[0] not in SAMPLING} == {}
