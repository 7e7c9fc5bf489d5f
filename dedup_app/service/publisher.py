"""Put the added records into a version once many wait, since each makes the index slower to open."""

from functools import partial
from threading import Lock, Thread

from dedup_app.terminal import complain, say
from dedup_core.base.errors import DedupError
from dedup_core.inputs.changes import Changes
from dedup_core.query.lookup.index import Index
from dedup_core.stages.run import run
from dedup_core.stages.stage import Step
from dedup_core.store.commit import held
from dedup_core.store.start import start_update

MOST_WAITING = 1000


class Publisher:
    def __init__(self, index: Index) -> None:
        self._index, self._busy, self._due = index, Lock(), MOST_WAITING

    def consider(self) -> None:
        """Start to publish in the background, if it is time."""
        if self._index.waiting < MOST_WAITING:
            self._due = MOST_WAITING
        elif self._index.waiting >= self._due and self._busy.acquire(blocking=False):
            self._due = self._index.waiting + MOST_WAITING // 10  # A failure is not tried again with every record.
            Thread(target=self._publish, daemon=True).start()

    def _publish(self) -> None:
        store = self._index.version.store
        try:
            if not held(store):  # A new version would discard the one that waits for approval.
                done = run(partial(start_update, store, Changes()), Step(), writes_back=False)
                say(f"Published version {done.version.number}, with the added records.")
        except (DedupError, OSError) as error:
            complain(f"the added records are safe, but wait for a version: {error}")
        finally:
            self._busy.release()
