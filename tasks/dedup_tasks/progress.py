"""How a run tells those who watch it what it is doing. Nothing heavy is imported here."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

type Summary = dict[str, Any]
"""The outcome of a run as plain JSON values, none of them from a record."""


@dataclass
class Activity:
    """A stage, or a step such as the commit, while it runs and afterwards."""

    name: str
    doing: str
    shards: int = 1
    done: int = 0
    computed: int = 0
    """How many of the shards that are done were not in the cache."""
    seconds: float = 0.0

    @property
    def finished(self) -> bool:
        return self.done == self.shards


class Watcher:
    """Is told of a run's progress, by one thread at a time."""

    def advanced(self, activity: Activity) -> None:
        """An activity began, or one of its shards is done."""

    def notified(self, news: str) -> None:
        """Something holds the run up. This call may come from another thread."""

    def finished(self, summary: Summary) -> None:
        """The run succeeded."""


watchers: ContextVar[tuple[Watcher, ...]] = ContextVar("watchers", default=())
"""Who watches the flows that this process calls. A flow's parameters must be JSON, so they cannot say."""


@contextmanager
def watched_by(*audience: Watcher) -> Iterator[None]:
    token = watchers.set(audience)
    try:
        yield
    finally:
        watchers.reset(token)
