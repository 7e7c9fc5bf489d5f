"""Run stages with no orchestrator, keeping account of them. `stages.TaskStep` runs the same ones as Prefect tasks."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, nullcontext
from contextvars import copy_context
from typing import TYPE_CHECKING, Any

import dask.config
from dask.system import CPU_COUNT

from dedup_core.base.parallel import on_cluster
from dedup_core.stages.read import read
from dedup_core.stages.stage import AnyStage, Step
from dedup_core.storage import files
from dedup_core.storage.artifacts import Artifact
from dedup_core.store.job import Job
from dedup_tasks.progress import Activity, Watcher
from dedup_tasks.scheduler import connect, workers_see

if TYPE_CHECKING:
    from distributed import Client


_MOST_SHARDS_AT_ONCE = 32
_ACTIONS = {
    "pin": "Checking the inputs and the store",
    "additions": "Gathering the added records",
    "differences": "Finding the differences",
    "commit": "Committing",
    "compact": "Compacting earlier versions",
    "export": "Writing files",
    "write_back": "Writing back to the input",
}


class WatchedStep(Step):
    def __init__(self, audience: Sequence[Watcher], scheduler: str = "", stale: Sequence[str] = ()) -> None:
        """`stale` names the stages that must not come from the cache."""
        self.audience, self.scheduler, self.stale = audience, scheduler, stale
        self.activities: list[Activity] = []
        self._client: Client | None = None

    def __call__(self, stage: AnyStage, job: Job, *inputs: Any, **named: Any) -> Artifact:
        with self._placed(stage, job):
            advance = self._begin(stage.name, stage.doing, 1)
            artifact, computed = self.run_stage(stage, stage.name, job, inputs)
        advance(computed)
        return artifact

    def each(self, stage: Any, job: Job, shards: Sequence[Any]) -> list[Artifact]:
        """If one shard fails the others still finish, so that a retry has only that one to do."""
        advance = self._begin(stage.name, stage.doing, len(shards))
        pool = ThreadPoolExecutor(_MOST_SHARDS_AT_ONCE if self._client else CPU_COUNT)
        try:
            with self._placed(stage, job):
                running = [
                    pool.submit(copy_context().run, self.run_stage, stage, f"{stage.name} {n} of {len(shards)}", job, x)
                    for n, x in enumerate(shards, 1)
                ]
            for shard in as_completed(running):
                if not shard.exception():
                    advance(shard.result()[1])
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C does not wait for the rest.
        return [shard.result()[0] for shard in running]

    def uncached[Outcome](self, name: str, action: Callable[[], Outcome], *, reads_records: bool = False) -> Outcome:
        advance = self._begin(name, _ACTIONS[name], 1)
        outcome = self.run_action(name, action, reads_records)
        advance(True)
        return outcome

    @contextmanager
    def working_in(self, store: str) -> Iterator[None]:
        """Send the stages' work to a cluster or, without one, to Dask's threads in this process."""
        if not self.scheduler:
            # Shards share one pool. Each would otherwise start a thread per core, and take memory to match.
            pool = ThreadPoolExecutor(CPU_COUNT)
            try:
                with dask.config.set(pool=pool):
                    yield
            finally:
                pool.shutdown(wait=False, cancel_futures=True)
            return
        try:
            with connect(self.scheduler, store, self._notify) as self._client:
                yield
        finally:
            self._client = None

    def run_stage(self, stage: AnyStage, label: str, job: Job, inputs: Sequence[Any]) -> tuple[Artifact, bool]:
        """The artifact, and whether it had to be computed."""
        if stage.name not in self.stale and (artifact := stage.locate(job, *inputs)).is_complete():
            return artifact, False
        return stage.compute(job, *inputs), True

    def run_action[Outcome](self, name: str, action: Callable[[], Outcome], reads_records: bool) -> Outcome:
        return action()

    @contextmanager
    def _placed(self, stage: AnyStage, job: Job) -> Iterator[None]:
        """Input files that only this machine has are read here. All else goes to the cluster, if there is one."""
        client = self._client
        if client and stage is read:
            local = (file.url for source in job.sources for file in source.files if files.local_path(file.url))
            client = client if all(workers_see(client, url) for url in local) else None
        with on_cluster(client) if client else nullcontext():
            yield

    def _notify(self, news: str) -> None:
        for watcher in self.audience:
            watcher.notified(news)

    def _begin(self, name: str, doing: str, shards: int) -> Callable[[bool], None]:
        """Announce an activity, and return what to call when a shard of it is done."""
        activity, started = Activity(name, doing, shards), time.perf_counter()
        self.activities.append(activity)

        def announce() -> None:
            for watcher in self.audience:
                watcher.advanced(activity)

        def advance(computed: bool) -> None:
            activity.done += 1
            activity.computed += computed
            activity.seconds = time.perf_counter() - started
            announce()

        announce()
        return advance
