"""Run the tasks of a stage on Dask: as futures on a cluster if one is in use, else on Dask's local threads."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from math import ceil
from typing import TYPE_CHECKING, Any

import dask.threaded

if TYPE_CHECKING:
    from distributed import Client


_AHEAD = 4
_FEWEST_ROWS_FOR_THREADS = 20_000
_cluster: ContextVar[Client | None] = ContextVar("cluster", default=None)
_thread = threading.local()


@contextmanager
def on_cluster(client: Client) -> Iterator[None]:
    """Send the work of every stage run inside this block to a Dask cluster."""
    token = _cluster.set(client)
    try:
        yield
    finally:
        _cluster.reset(token)


def is_on_cluster() -> bool:
    """Whether tasks may run in other processes."""
    return _cluster.get() is not None


def fan_out[Outcome](task: Callable[..., Outcome], items: Iterable[Any], *shared: Any) -> list[Outcome]:
    """Call `task(item, *shared)` for each item, and return the outcomes in order.

    A task may run twice, so its writes must be repeatable. On a cluster it must be a module-level function, and
    its arguments and outcome should be small: tables travel through artifacts.
    """
    calls = [partial(task, item, *shared) for item in items]
    if getattr(_thread, "in_task", False):
        return [call() for call in calls]
    if client := _cluster.get():
        name = task.__name__.strip("_")
        outcomes: list[Outcome] = client.gather(client.map(_call, calls, key=name, pure=False) if calls else [])
        return outcomes
    return _on_threads(calls)


def even_spans(count: int, *, fewest: int, most: int) -> list[range]:
    """Cut so many items into equal tasks of at most `most`: one for a few, else an even number, as cores come.

    >>> even_spans(3, fewest=4, most=4), even_spans(10, fewest=4, most=4)
    ([range(0, 3)], [range(0, 2), range(2, 5), range(5, 7), range(7, 10)])
    """
    tasks = 1 if count < fewest else 2 * ceil(count / most / 2)
    return [range(count * task // tasks, count * (task + 1) // tasks) for task in range(tasks)]


def each_column[Item, Outcome](task: Callable[[Item], Outcome], columns: Iterable[Item], rows: int) -> list[Outcome]:
    """`map` in this process, over columns of so many rows. A table of one part gets the idle cores this way."""
    if rows < _FEWEST_ROWS_FOR_THREADS or getattr(_thread, "in_task", False):
        return list(map(task, columns))
    return _on_threads([partial(task, column) for column in columns])


def map_ahead[Item, Outcome](task: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
    """`map` over a stream, with the next few items worked on by threads of this process."""
    pool, waiting = ThreadPoolExecutor(_AHEAD), deque[Future[Outcome]]()
    try:
        for item in items:
            waiting.append(pool.submit(task, item))
            if len(waiting) > _AHEAD:
                yield waiting[0].result()
                waiting.popleft()
        yield from (outcome.result() for outcome in waiting)
    except Exception:
        for earlier in waiting:  # The fault to report is the first of the stream.
            earlier.result()
        raise
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C does not wait.


def _on_threads[Outcome](calls: Sequence[Callable[[], Outcome]]) -> list[Outcome]:
    if len(calls) <= 1:
        return [call() for call in calls]
    graph = {f"task-{number}": (partial(_call, call),) for number, call in enumerate(calls)}
    return list(dask.threaded.get(graph, list(graph)))


def _call[Outcome](call: Callable[[], Outcome]) -> Outcome:
    _thread.in_task = True
    try:
        return call()
    finally:
        _thread.in_task = False
