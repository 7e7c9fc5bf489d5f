"""The decision log: numbered entries, each made by one conditional write. Only an erasure changes them."""

import getpass
import hashlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import to_json

from dedup_core.base.errors import InputError
from dedup_core.inputs.rows import Rows
from dedup_core.storage import files
from dedup_core.storage.journal import Content, Journal, read_signed, sign
from dedup_core.store import versions
from dedup_core.store.names import Record as Record
from dedup_core.store.names import first_keys, keys_in, names_in

type Verdict = Literal["same", "different", "forget"]

_CHECKPOINT_EVERY = 16


type Pair = tuple[Record, Record]
"""Two records, the lesser first."""


class Decision(NamedTuple):
    pair: Pair
    verdict: Verdict
    traces: tuple[tuple[int, ...], tuple[int, ...]] = ((), ())
    """For each record that has no id of its own, the hashes of its words, by which it is found after an edit."""
    keys: tuple[int, int] = (0, 0)
    """The records that it is about, whatever they are called later. 0 stands for the first record to have the name."""


class Entry(BaseModel):
    who: str
    when: datetime
    decisions: list[Decision]
    labels: str | None = None
    """The hash of the labels that this entry imported."""
    removed: list[Record] = []
    """The records that these decisions take out of their entity. In a tie, its id stays with the others."""


class Contradiction(InputError):
    """Decisions that cannot all hold."""

    chain: list[Record]
    """Records that are each the same as the next, of which the first and the last are different."""
    decisions: Sequence[Pair] = ()
    """The pairs whose standing decisions are in the way."""


@dataclass(frozen=True)
class Log:
    entries: tuple[Entry, ...]
    stored: tuple[Entry, ...] | None = field(default=None, compare=False)
    """The entries as they were written, if `entries` calls their records by later names."""

    @cached_property
    def keys(self) -> dict[Record, int]:
        """The key of each record that is named."""
        return dict(self._mentions)

    @cached_property
    def _mentions(self) -> list[tuple[Record, int]]:
        decisions = [decision for entry in self.entries for decision in entry.decisions]
        records = [record for decision in decisions for record in decision.pair]
        specified = (key for decision in decisions for key in decision.keys)
        return [
            (record, key or first) for record, key, first in zip(records, specified, first_keys(records), strict=True)
        ]

    def named_by(self, rows: Rows | None) -> Log:
        """This log with each record under one name, which is the one that it has among the rows if it is there."""
        last_names = {key: record for record, key in self._mentions}
        if not (rows and rows.rekeyed) and list(last_names) == first_keys(list(last_names.values())):
            rows = None  # They could only confirm these names.
        names = names_in(rows, last_names)
        if all(names[key] == record for record, key in self._mentions):
            return self
        keys = (key for _, key in self._mentions)
        return Log(tuple(_renamed(entry, keys, names) for entry in self.entries), self.stored or self.entries)

    @cached_property
    def standing(self) -> dict[Pair, tuple[Decision, Entry]]:
        """The last word on each pair, unless it was to forget, and the entry that holds it."""
        last = {decision.pair: (decision, entry) for entry in self.entries for decision in entry.decisions}
        return {pair: word for pair, word in last.items() if word[0].verdict != "forget"}

    @property
    def digest(self) -> str:
        """A hash of the standing decisions. If it is not a version's `pin.standing`, some are yet to be published."""
        log = self.named_by(None)
        words = sorted(
            (sorted(map(log.keys.__getitem__, pair)), decision.verdict, bool(entry.labels))
            for pair, (decision, entry) in log.standing.items()
        )
        removals = sorted((log.keys[record], log.keys[other]) for record, other in log.removals)
        return digest_of([*words, *removals]) if words else ""

    @property
    def removals(self) -> list[tuple[Record, Record]]:
        """Each record that a standing decision takes out of its entity, with the one that it leaves behind."""
        removed = {id(entry): set(entry.removed) for entry in self.entries}
        return sorted(
            (record, other)
            for pair, (decision, entry) in self.standing.items()
            if decision.verdict == "different"
            for record, other in (pair, pair[::-1])
            if record in removed[id(entry)] and other not in removed[id(entry)]
        )

    @property
    def imports(self) -> list[str]:
        """The hashes of the labels files that were imported."""
        return [entry.labels for entry in self.entries if entry.labels]

    def pairs(self, verdict: Verdict) -> list[Pair]:
        """The pairs on which this verdict stands."""
        return [pair for pair, (decision, _) in self.standing.items() if decision.verdict == verdict]

    def extended(self, entry: Entry, rows: Rows | None = None) -> Log:
        """This log with one more entry, named by the rows, unless that would be a contradiction."""
        log = Log((*(self.stored or self.entries), entry)).named_by(rows)
        for chain in chains(log.pairs("same"), log.pairs("different")):
            links = ", ".join(f"{left} = {right}" for left, right in pairwise(chain))
            error = Contradiction(
                f"{chain[0]} and {chain[-1]} cannot be different while {links}; withdraw one of these"
            )
            error.chain = chain
            raise error
        return log


_ENTRIES = TypeAdapter(list[Entry])


def chains[Node: Hashable](same: list[tuple[Node, Node]], pairs: list[tuple[Node, Node]]) -> Iterable[list[Node]]:
    """For each of `pairs` that the `same` pairs join, a shortest path between its records."""
    linked = {record for pair in same for record in pair}
    if suspects := [pair for pair in pairs if linked.issuperset(pair)]:
        import networkx as nx

        graph: nx.Graph[Node] = nx.Graph(same)
        groups = {record: number for number, group in enumerate(nx.connected_components(graph)) for record in group}
        yield from (nx.shortest_path(graph, left, right) for left, right in suspects if groups[left] == groups[right])


def _renamed(entry: Entry, keys: Iterator[int], names: Mapping[int, Record]) -> Entry:
    """An entry under other names. `keys` yields the key of each record that it mentions."""
    decisions = []
    called: dict[Record, Record] = {}
    for pair, verdict, traces, _ in entry.decisions:
        own = next(keys), next(keys)
        called |= {record: names[key] for record, key in zip(pair, own, strict=True)}
        left, right = sorted(zip((names[key] for key in own), traces, own, strict=True))
        decisions.append(Decision((left[0], right[0]), verdict, (left[1], right[1]), (left[2], right[2])))
    removed = sorted(called.get(record, record) for record in entry.removed)
    return entry.model_copy(update={"decisions": decisions, "removed": removed})


def with_keys(entry: Entry, rows: Rows | None, known: Mapping[Record, int] = {}) -> Entry:
    """The entry with the keys that it lacked: those of the records among the rows, or else `known` ones."""
    records = [record for decision in entry.decisions for record in decision.pair]
    keys = {**known, **(keys_in(rows, records) if rows else {})}
    decisions = [
        Decision((left, right), verdict, traces, (first or keys.get(left, 0), second or keys.get(right, 0)))
        for (left, right), verdict, traces, (first, second) in entry.decisions
    ]
    return entry.model_copy(update={"decisions": decisions})


def digest_of(content: object) -> str:
    """A short hash of plain values."""
    return hashlib.sha256(to_json(content)).hexdigest()[:24]


def new_entry(
    decisions: list[Decision], *, who: str | None = None, labels: str | None = None, removed: Iterable[Record] = ()
) -> Entry:
    """An entry made now, by `who` or else by the user of this process."""
    if who is None:
        try:
            who = getpass.getuser()
        except KeyError, OSError:  # A container's user may have no name.
            who = "unknown"
    return Entry(who=who, when=datetime.now(UTC), decisions=decisions, labels=labels, removed=sorted(removed))


def read_log(store: str, position: int | None = None, *, known: Log | None = None) -> Log:
    """The log of an open store, or its first `position` entries. Those of a `known` log are not read again."""
    entries = list(known.stored or known.entries) if known else _checkpoint(store) if position != 0 else []
    if position is None:
        current = None if known else versions.latest(store)  # It notices the loss of the last entries.
        position = max(len(entries), current.pin.decisions if current else 0, *_journal(store).numbers())
    entries += [_read(store, number) for number in range(len(entries) + 1, position + 1)]
    return Log(tuple(entries[:position]))


def append(
    store: str, propose: Callable[[Log], Entry | None], *, known: Log | None = None, rows: Rows | None = None
) -> Log:
    """Add the entry that `propose` makes of the log, if any. If another writer gets in first, it is asked again.

    The log that it is shown, its entry and the log that is returned call records as `rows` does.
    """
    while True:
        log = read_log(store, known=known).named_by(rows)
        if (entry := propose(log)) is None:
            return log
        entry = with_keys(entry, rows, log.keys)
        log = log.extended(entry, rows)
        if _journal(store).add(len(log.entries), _content(entry)):
            if len(log.entries) % _CHECKPOINT_EVERY == 0:
                _write_checkpoint(store, read_log(store).entries)  # A `known` log may hold what was since erased.
            return log


def rewrite(store: str, entries: Sequence[Entry]) -> None:
    """Put other entries in place of the first ones. Only an erasure does this."""
    for number, entry in enumerate(entries, 1):
        _journal(store).rewrite(number, _content(entry))
    _write_checkpoint(store, entries)


def mend(store: str) -> None:
    """Write the lost files of the log and of the list of versions again, from their copies."""
    _journal(store).mend()
    versions.journal(store).mend()


def _journal(store: str) -> Journal:
    return Journal(f"{store}/decisions", "restore it from a backup, or write {} in it to go on without its decisions")


def _read(store: str, number: int) -> Entry:
    content = _journal(store).read(number)
    try:
        return Entry.model_validate(content) if content else new_entry([], who="unknown")
    except ValidationError:
        raise _journal(store).damaged(number) from None


def _content(entry: Entry) -> Content:
    return entry.model_dump(mode="json")


def _checkpoint(store: str) -> list[Entry]:
    """The first entries, in one request."""
    with suppress(FileNotFoundError, ValidationError):
        if signed := read_signed(url := _checkpoint_url(store)):
            return _ENTRIES.validate_python(signed.get("entries"))
        return _ENTRIES.validate_json(files.read_bytes(url))  # As the first release wrote it.
    return []


def _write_checkpoint(store: str, entries: Sequence[Entry]) -> None:
    files.write_bytes(_checkpoint_url(store), sign({"entries": list(map(_content, entries))}))


def _checkpoint_url(store: str) -> str:
    return f"{store}/decisions/checkpoint.json"
