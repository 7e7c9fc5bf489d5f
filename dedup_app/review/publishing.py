"""Publish in two steps: work out the next version, and then commit exactly that."""

from collections.abc import Sequence
from typing import NamedTuple

from dedup_core.base.errors import InputError
from dedup_core.stages.run import run
from dedup_core.stages.stage import Step
from dedup_core.store.commit import held
from dedup_core.store.decision_log import digest_of
from dedup_core.store.job import Job
from dedup_core.store.leases import finish
from dedup_core.store.start import start_again
from dedup_core.store.versions import Version


class Outdated(InputError):
    """The store is no longer as the reviewer saw it."""


class Plan(NamedTuple):
    version: Version
    state: str
    """A hash of what it was worked out from."""


def plan(store: str, *, retrain: bool) -> Plan:
    """The version that publishing would make. Its stages stay in the cache, so `publish` does not run them again."""
    states = []

    def start() -> Job:
        states.append(_state(job := start_again(store, retrain=retrain)))
        return job

    return Plan(run(start, Step(), dry_run=True).version, states[-1])


def publish(store: str, state: str, *, retrain: bool) -> Sequence[str]:
    """Publish the plan that had this state. Returns where files that the user had edited were moved to."""

    def start() -> Job:
        job = start_again(store, retrain=retrain)
        if _state(job) != state:
            finish(job)
            raise Outdated("a version or a decision came meanwhile; check these changes again")
        return job

    return run(start, Step(), writes_back=False).set_aside


def _state(job: Job) -> str:
    waiting = held(job.store)
    return digest_of([job.pin.parent, job.pin.standing, waiting and waiting.created])
