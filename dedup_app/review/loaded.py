"""A version with its queues and its search index. Each loads in the background, or when it is first needed."""

from collections.abc import Callable
from concurrent.futures import Executor
from functools import cache, partial
from threading import Lock

import numpy as np

from dedup_app.review.entity import describe_entity, entity_ids
from dedup_app.review.queue import suggestions
from dedup_app.review.search import Index
from dedup_core.inputs.rows import Rows
from dedup_core.query.opened import OpenVersion
from dedup_core.query.questions import Questions
from dedup_core.query.spot_sample import draw_sample
from dedup_core.storage.facts import CLUSTER, READ
from dedup_core.store.versions import Version


class Loaded:
    def __init__(self, version: Version, loader: Executor, previous: Loaded | None = None) -> None:
        self.opened = opened = OpenVersion(version)
        self.suggestions = _once(lambda: suggestions(opened))
        # These rows are read past the version's cache, which would keep all of their text.
        self.index: Callable[[], Index] = _once(lambda: Index(Rows(version.artifact(READ))))
        if previous and _has_the_rows_of(version, previous.opened.version):
            self.index = previous.index
        self.questions = _once(lambda: Questions(opened))
        self.spot_sample = _once(lambda: draw_sample(opened))
        for load in (self.suggestions, partial(_ask_one_of_each, opened), self.questions, self.index):
            loader.submit(load)  # A failure is not kept, so the page that needs this tries again and reports it.


def _has_the_rows_of(version: Version, other: Version) -> bool:
    only_decisions = version.pin.same_rows and not version.restores and version.pin.parent == other.number
    return (only_decisions and bool(version.base)) or version.artifact(READ) == other.artifact(READ)


def _once[Value](load: Callable[[], Value]) -> Callable[[], Value]:
    """As `cache`, but a second caller waits for the first."""
    lock, remembered = Lock(), cache(load)

    def loaded() -> Value:
        with lock:
            return remembered()

    return loaded


def _ask_one_of_each(opened: OpenVersion) -> None:
    """Spare the reviewer's first clicks the wait for compiled code and for downloads."""
    if opened.rows.count > 1:
        ends = np.array([0, opened.rows.count - 1])
        describe_entity(opened, entity_ids(opened, ends)[0])
        one_of_each_part = opened.nodes.offsets[:-1].clip(max=opened.nodes.count - 1)
        opened.kept_pairs(one_of_each_part)
        opened.nodes.take(one_of_each_part)
        opened.nodes.look_up(opened.artifact(CLUSTER), "labels", one_of_each_part)
        opened.rows_in(0)
