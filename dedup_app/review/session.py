"""What one reviewer is working on: the current version, the decision log, and what can be undone."""

from asyncio import Lock
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from dedup_app.review.loaded import Loaded
from dedup_core.query.opened import OpenVersion
from dedup_core.stages.run import run
from dedup_core.stages.stage import Step
from dedup_core.store.decide import with_traces
from dedup_core.store.decision_log import Decision, Entry, Log, append, new_entry, read_log
from dedup_core.store.start import start_again
from dedup_core.store.versions import read_version, version_numbers


class Notice(NamedTuple):
    text: str
    failed: bool = False


class Undo(NamedTuple):
    decisions: list[Decision]
    """Those that put things back."""
    page: str
    """Where the reviewer was."""


class ReviewSession:
    """Requests take turns by `lock`, and begin with `refresh`."""

    def __init__(self, store: str) -> None:
        version = read_version(store)
        self.store, self.lock = version.store, Lock()
        self._loader = ThreadPoolExecutor(1)
        self.loaded, self.log = Loaded(version, self._loader), read_log(self.store)
        self.undoable: list[Undo] = []
        self.notice: Notice | None = None

    @property
    def opened(self) -> OpenVersion:
        return self.loaded.opened

    def refresh(self) -> None:
        """Take up the versions and decisions that were made elsewhere."""
        if version_numbers(self.store)[-1] != self.opened.version.number:
            self.loaded = Loaded(read_version(self.store), self._loader)
        self.log = read_log(self.store, known=self.log)

    def unpublished(self) -> int:
        """On how many pairs the log's verdict is not the one that the current version applied."""
        logs = (Log(self.log.entries[: self.opened.version.pin.decisions]), self.log)
        then, now = ({(pair, word.verdict) for pair, (word, _) in log.standing.items()} for log in logs)
        return len({pair for pair, _ in then ^ now})

    def standing_by_entry(self) -> dict[int, list[Decision]]:
        """The decisions that stand, by the position in the log of the entry that made them."""
        positions, grouped = {id(entry): at for at, entry in enumerate(self.log.entries)}, defaultdict(list)
        for decision, entry in self.log.standing.values():
            grouped[positions[id(entry)]].append(decision)
        return grouped

    def decide(self, decisions: list[Decision], page: str) -> None:
        """Save decisions as one entry, which one `undo` reverses."""
        if reverse := self._save(with_traces(decisions, self.opened.rows)):
            self.undoable.append(Undo(reverse, page))

    def undo(self) -> str:
        """Reverse the last action, and return the page on which it was taken."""
        last = self.undoable.pop()
        self._save(last.decisions)
        return last.page

    def publish(self, *, retrain: bool) -> Sequence[str]:
        """Resolve the current version's records under the decisions that stand. Returns the files set aside."""
        return run(partial(start_again, self.store, retrain=retrain), Step(), writes_back=False).set_aside

    def close(self) -> None:
        self._loader.shutdown(cancel_futures=True)

    def _save(self, decisions: Sequence[Decision]) -> list[Decision]:
        """Log those of the decisions that change anything, and return what they replaced."""
        replaced: list[Decision] = []

        def propose(log: Log) -> Entry | None:
            former = [
                log.standing[d.pair][0] if d.pair in log.standing else Decision(d.pair, "forget") for d in decisions
            ]
            changes = [(old, new) for old, new in zip(former, decisions, strict=True) if old.verdict != new.verdict]
            replaced[:] = [old for old, _ in changes]
            return new_entry([new for _, new in changes]) if changes else None

        self.log = append(self.store, propose, known=self.log)
        return replaced
