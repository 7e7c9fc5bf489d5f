"""A stage is a function from artifacts to an artifact, which is named by all that decides its content."""

import hashlib
import json
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Concatenate

from pydantic_core import to_jsonable_python

from dedup_core.base.parallel import fan_out
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.code_version import code_version
from dedup_core.storage.facts import StageName
from dedup_core.storage.scratch import scratch_folder
from dedup_core.store.job import Job

type Build[**Inputs, F] = Callable[Concatenate[Artifact, Job, Inputs], F]
"""`build(out, job, *inputs)` fills `out`, and returns its facts."""


@dataclass(frozen=True)
class Stage[**Inputs, F]:
    """A step of the pipeline. Its inputs are artifacts, and plain JSON values such as a shard number."""

    name: StageName[F]
    doing: str
    """What a progress display calls it."""
    build: Build[Inputs, F]
    settings: Callable[[Job], Any]
    """The part of the job that `build` depends on."""

    def locate(self, job: Job, *inputs: Any) -> Artifact[F]:
        """Where the output belongs, whether or not it has been built."""
        recipe = to_jsonable_python([code_version(), self.settings(job), _names(inputs)])
        digest = hashlib.sha256(json.dumps(recipe).encode()).hexdigest()[:24]
        return Artifact(f"{job.store}/artifacts/{self.name}/{digest}")

    def __call__(self, job: Job, *inputs: Inputs.args, **named: Inputs.kwargs) -> Artifact[F]:
        """The output, built now unless the store already holds it."""
        out = self.locate(job, *inputs)
        return out if out.is_complete() else self.compute(job, *inputs, **named)

    def compute(self, job: Job, *inputs: Inputs.args, **named: Inputs.kwargs) -> Artifact[F]:
        """The output, built now."""
        self.fill(out := self.locate(job, *inputs), job, *inputs, **named)
        return out

    def fill(self, out: Artifact[F], job: Job, *inputs: Inputs.args, **named: Inputs.kwargs) -> None:
        """Build the output under a given name, as when an earlier version's is made again."""
        started = time.perf_counter()
        with scratch_folder(job.store) as scratch:
            building = Artifact[F](out.url, scratch=scratch)
            facts = self.build(building, job, *inputs, **named)
            building.seal(to_jsonable_python(facts), time.perf_counter() - started)


type AnyStage = Stage[..., Any]


def stage[**Inputs, F](
    name: StageName[F], doing: str, settings: Callable[[Job], Any] = lambda job: None
) -> Callable[[Build[Inputs, F]], Stage[Inputs, F]]:
    """Make a stage of a function. Whatever it reads from the job must be among its `settings`."""
    return lambda build: Stage(name, doing, build, settings)


class Step:
    """Runs stages, here and now. An orchestrator or a progress display overrides how."""

    def __call__[**Inputs, F](
        self, stage: Stage[Inputs, F], job: Job, *inputs: Inputs.args, **named: Inputs.kwargs
    ) -> Artifact[F]:
        return stage(job, *inputs, **named)

    def each[*Inputs, F](
        self, stage: Callable[[Job, *Inputs], Artifact[F]], job: Job, shards: Sequence[tuple[*Inputs]]
    ) -> list[Artifact[F]]:
        """Run a stage on each of several inputs, side by side."""
        return fan_out(lambda inputs: stage(job, *inputs), shards)

    def uncached[Outcome](self, name: str, action: Callable[[], Outcome], *, reads_records: bool = False) -> Outcome:
        """Run a step that looks at or changes the state of the store."""
        return action()

    def working_in(self, store: str) -> AbstractContextManager[None]:
        """The block within which stages run."""
        return nullcontext()


def _names(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_names, value))
    return value.name if isinstance(value, Artifact) else value
