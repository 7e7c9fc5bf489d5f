"""One thin, cached, retried Prefect task per stage: references in, a reference out."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cache
from typing import Any, cast

from prefect import State, Task
from prefect.cache_policies import NO_CACHE
from prefect.utilities.annotations import quote

from dedup_core.stages.stage import AnyStage
from dedup_core.storage.artifacts import Artifact
from dedup_core.store.job import Job
from dedup_tasks.cache import ArtifactResults
from dedup_tasks.failures import concealing, may_pass
from dedup_tasks.steps import WatchedStep

_RETRIES: dict[str, Any] = {
    "retries": 3,
    "retry_delay_seconds": [1, 5, 15],
    "retry_condition_fn": lambda task, run, state: may_pass(state.data),
}


class TaskStep(WatchedStep):
    """Runs each stage, and each shard of one, as a task run of its own."""

    def run_stage(self, stage: AnyStage, label: str, job: Job, inputs: Sequence[Any]) -> tuple[Artifact, bool]:
        # `quote` saves Prefect a search for futures through every input file of the job.
        state = stage_task(stage)(label, quote(job), inputs, stage.name in self.stale, return_state=True)
        return cast(State[Artifact], state).result(), state.name != "Cached"

    def run_action[Outcome](self, name: str, action: Callable[[], Outcome], reads_records: bool) -> Outcome:
        def act() -> Outcome:
            with concealing(name) if reads_records else nullcontext():
                return action()

        return Task(act, name=name, task_run_name=name, cache_policy=NO_CACHE, persist_result=False, **_RETRIES)()


@cache
def stage_task(stage: AnyStage) -> Task[..., Artifact]:
    def build(label: str, job: Job, inputs: Sequence[Any], refresh: bool) -> Artifact:
        with concealing(label):
            return stage.compute(job, *inputs)  # Prefect has just looked for it in the store.

    def cache_key(context: object, given: dict[str, Any]) -> str | None:
        return None if given["refresh"] else stage.locate(given["job"], *given["inputs"]).url

    task = Task(
        build,
        name=stage.name,
        description=stage.build.__doc__,
        task_run_name="{label}",
        cache_key_fn=cache_key,
        persist_result=True,
        result_serializer="json",
        **_RETRIES,
    )
    task.result_storage = ArtifactResults()  # The constructor takes only blocks that a server has saved.
    return task
