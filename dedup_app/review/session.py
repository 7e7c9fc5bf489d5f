"""What one reviewer is working on: the current version, the decision log, and what can be undone."""

from asyncio import Lock
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from dedup_app.review.loaded import Loaded
from dedup_core.base.errors import InputError
from dedup_core.query.opened import OpenVersion
from dedup_core.store.commit import held
from dedup_core.store.constraints import Constraints
from dedup_core.store.decide import pair_of, with_traces
from dedup_core.store.decision_log import Decision, Entry, Log, Pair, Record, Verdict, append, new_entry, read_log
from dedup_core.store.export import is_exported
from dedup_core.store.versions import Version, read_version, version_numbers


class Notice(NamedTuple):
    """A message for the top of the next page."""

    text: str
    failed: bool = False
    decisions: Sequence[Pair] = ()
    """The standing decisions to link to."""


class Action(NamedTuple):
    """One entry that the reviewer added to the log. It is read from there, where its records have today's names."""

    position: int
    description: str
    page: str
    """Where it was taken."""


class ReviewSession:
    """The state that all requests share. Each holds `lock` while it runs, and begins with `refresh`."""

    def __init__(self, store: str) -> None:
        version = read_version(store)
        self.store, self.lock = version.store, Lock()
        self._loader = ThreadPoolExecutor(1)
        self.loaded, self.log = Loaded(version, self._loader), read_log(self.store)
        self.held: Version | None = None
        self.exported = False
        self.undoable: list[Action] = []
        self.skipped: list[list[int]] = []
        """The keys of each pair's records, which outlast their names."""
        self.notices: list[Notice] = []

    @property
    def opened(self) -> OpenVersion:
        return self.loaded.opened

    @property
    def published_log(self) -> Log:
        """The log as the current version applied it."""
        return Log(self.log.entries[: self.opened.version.pin.decisions])

    def refresh(self) -> None:
        """Take up the versions and decisions that were made elsewhere."""
        if version_numbers(self.store)[-1] != self.opened.version.number:
            self.loaded, self.exported = Loaded(read_version(self.store), self._loader, self.loaded), False
        self.log, self.held = read_log(self.store, known=self.log).named_by(self.opened.rows), held(self.store)
        self.exported = self.exported or is_exported(self.opened.version)

    def unpublished(self) -> int:
        """How many decisions the current version has not applied. All the pairs of one split count as one."""
        then, now = self.published_log, self.log
        later = list(enumerate(now.entries))[len(then.entries) :]
        last = {pair: pair if entry.labels else at for at, entry in later for pair, *_ in entry.decisions}
        return len({action for pair, action in last.items() if verdict_on(then, pair) != verdict_on(now, pair)})

    def decide(
        self,
        decisions: list[Decision],
        description: str,
        page: str,
        *,
        removed: Sequence[Record] = (),
        replacing: Verdict | None = None,
    ) -> None:
        """Save decisions as one action. `replacing` is the verdict that the reviewer saw standing on their pairs."""
        decisions = with_traces(decisions, self.opened.rows)
        changes: list[Decision] = []

        def propose(log: Log) -> Entry | None:
            changes[:] = [new for new in decisions if verdict_on(log, new.pair) != new.verdict]
            if replacing and any(verdict_on(log, new.pair) != replacing for new in changes):
                raise InputError("the decision on this pair was changed meanwhile, in another tab or by someone else")
            return self._entry(log, changes, removed)

        self.log = append(self.store, propose, known=self.log, rows=self.opened.rows)
        if changes:
            self.undoable.append(Action(len(self.log.entries) - 1, description, page))

    def undo(self) -> int:
        """Reverse the last action, but for the pairs that were decided again since. Returns how many it reversed."""
        position, restored = self.undoable[-1].position, list[Decision]()

        def propose(log: Log) -> Entry | None:
            before, made = Log(log.entries[:position]), log.entries[position].decisions
            restored[:] = [_decision_on(before, pair) for pair, verdict, *_ in made if verdict_on(log, pair) == verdict]
            pairs = {decision.pair for decision in restored}
            removed = {record for record, other in before.removals if pair_of(record, other) in pairs}
            return self._entry(log, restored, removed)

        self.log = append(self.store, propose, known=self.log, rows=self.opened.rows)
        self.undoable.pop()
        return len(restored)

    def close(self) -> None:
        self._loader.shutdown(cancel_futures=True)

    def _entry(self, log: Log, decisions: list[Decision], removed: Iterable[Record]) -> Entry | None:
        if not decisions:
            return None
        entry = new_entry(decisions, removed=removed)
        Constraints(self.opened.version, Log((*log.entries, entry)), self.opened.artifact).check(decisions)
        return entry


def verdict_on(log: Log, pair: Pair) -> Verdict:
    """The verdict that stands on a pair, or "forget" if none does."""
    return _decision_on(log, pair).verdict


def _decision_on(log: Log, pair: Pair) -> Decision:
    return log.standing[pair][0] if pair in log.standing else Decision(pair, "forget")
