"""The recognise stage: which record of the store each row is. Entity ids and decisions hang on a record's key.

A record's first key is a hash of its source and id. It keeps that key when the source is renamed, the rows are numbered
anew, or a column changes its generated id; and a stranger who is given its id gets another key.

Rows and the records of the register are paired off in rounds, each a shuffle of what the round before left over. The
artifact holds the records that have left as `register-{group}`, and `keys-{part}` for `carry_keys`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Hashes, Ints, column, order_of, with_columns
from dedup_core.base.hashing import combine, range_of
from dedup_core.base.parallel import fan_out
from dedup_core.inputs.rows import Rows
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import READ, RECOGNISE, ReadFacts, RecogniseFacts
from dedup_core.store.job import Job
from dedup_core.store.lineup import Fill, Lineup, Piece
from dedup_core.store.pin import Known
from dedup_core.store.register import Columns, pair_off, unused_keys

type _By = Literal["name", "key"] | Flags
"""What records are paired or grouped by: their name, their key, or their cells under a mask."""
_NO_RECORDS = pa.schema({"key": pa.uint64(), "source": pa.int64(), "name": pa.uint64(), "absent": pa.bool_()})


@dataclass(frozen=True)
class _Round:
    by: _By
    accepts: Callable[[Columns, pa.Table, pa.Table], Flags] | None = None
    sources: Flags | None = None
    """The sources whose pairs `accepts` is asked about. Those of the others are left over."""


@dataclass(frozen=True)
class _Work:
    out: Artifact
    rows: Rows
    columns: Columns
    groups: int

    def hashes(self, records: pa.Table, by: _By) -> Hashes:
        if not isinstance(by, str):
            return self.columns.fingerprints(records, by)
        if by == "name":
            return combine(column(records, "name"), column(records, "source").astype(np.uint64))
        return column(records, "key")

    def send(self, name: str, sender: int, records: pa.Table, by: _By) -> None:
        self.out.scatter(name, sender, records, range_of(self.hashes(records, by), self.groups), self.groups)

    def count(self, records: pa.Table, counted: Flags) -> Ints:
        """How many of the flagged records each source has."""
        return np.bincount(column(records, "source")[counted], minlength=len(self.columns.shared))


@stage(RECOGNISE, "Recognising records")
def recognise(out: Artifact, job: Job, read: Artifact[ReadFacts], known: Known | None) -> RecogniseFacts:
    """Give every row its lasting key, and count for the guards what became of each source."""
    lineup = Lineup.of(job.store, Rows(read), known)
    groups = range(max(1, -(-lineup.size // job.config.layout.part_rows)))
    if not lineup.formers:
        return _first_register(out, lineup)
    columns, sources = lineup.compare(fan_out(_send, enumerate(lineup.pieces), lineup, out, len(groups)))
    work = _Work(out, Rows(read), columns, len(groups))
    named, disputed = np.sum(fan_out(_pair_unchanged, groups, work, len(lineup.pieces)), axis=0)
    moved = sum(fan_out(_count_moved, groups, work))
    # Neighbours in a sorted file are often alike, so where ids have shifted, an id is the last thing to go by.
    renumbered = np.asarray((moved >= 2) & (10 * moved >= disputed))
    mostly_new = 2 * named < np.array([source["before"] for source in sources])
    by_values = renumbered | (mostly_new & (not (known and known.is_working_set)))
    rounds = [
        _Round("name", Columns.maybe_edited, ~renumbered),
        _Round(columns.shared),
        _Round(columns.evidence),
        *(_Round(mask, Columns.nearly_identical, by_values) for mask in columns.all_but_one(by_values)),
    ]
    for number, (round, following) in enumerate(pairwise([*rounds, _Round("key")]), 1):
        fan_out(_pair, groups, work, number, round, following.by)
    counts = np.sum(fan_out(_enter, groups, work, len(rounds) + 1, lineup.lasting_cells), axis=0)
    rekeyed = fan_out(_collect, range(len(work.rows.parts)), work)
    for source, (size, kept, edited, displaced) in zip(sources, counts.T.tolist(), strict=True):
        source.update({"registered": size, "kept": kept, "edited": edited, "displaced": displaced})
    return {"read": read.name, "groups": len(groups), "rekeyed": any(rekeyed), "sources": sources}


@stage(READ, "Carrying the records' keys over")
def carry_keys(out: Artifact, job: Job, read: Artifact[ReadFacts], recognised: Artifact[RecogniseFacts]) -> ReadFacts:
    """Write the rows again with their lasting keys. Only a table in which some key is not its id's hash needs this."""
    tables = fan_out(_write_part, range(len(read.facts["parts"])), out, Rows(read), recognised)
    return read.facts | {"tables": tables, "rekeyed": True}


def _first_register(out: Artifact, lineup: Lineup) -> RecogniseFacts:
    """With no earlier records there is nothing to pair off, and every row keeps the key that it came with."""
    _, sources = lineup.compare(fan_out(_fill, lineup.pieces, lineup))
    for source in sources:
        source["registered"] = source["rows"]
    out.write("register-0", _NO_RECORDS.empty_table())
    return {"read": lineup.rows.artifact.name, "groups": 1, "rekeyed": False, "sources": sources}


def _fill(piece: Piece, lineup: Lineup) -> Fill:
    return lineup.fill(piece, lineup.records(piece))


def _send(numbered: tuple[int, Piece], lineup: Lineup, out: Artifact, groups: int) -> Fill:
    sender, piece = numbered
    records = lineup.records(piece)
    out.scatter("left-0", sender, records, range_of(column(records, "name"), groups), groups)
    return lineup.fill(piece, records)


def _pair_unchanged(group: int, work: _Work, senders: int) -> list[Ints]:
    """Pair the rows that have their old id and values. Count those with a known id, and those that dispute it."""
    records = work.out.gather("left-0", group, senders)
    old, new = pair_off(records, work.hashes(records, "name"))
    same = work.columns.identical(records.take(old), records.take(new))
    disputed = np.zeros(len(records), bool)  # The row has the id of a present record, but other values.
    disputed[new[~same & ~column(records, "absent")[old]]] = True
    records = records.append_column("disputed", [disputed])
    work.send("probed", group, _settle(group, work, 0, records, old[same], new[same]), work.columns.evidence)
    return [work.count(records.take(new), np.ones(len(new), bool)), work.count(records, disputed)]


def _count_moved(group: int, work: _Work) -> Ints:
    """How many rows have the id of one record and the values of another."""
    records = work.out.gather("probed", group, work.groups)
    work.send("left-1", group, records, "name")
    moved = records.take(pair_off(records, work.hashes(records, work.columns.evidence))[1])
    return work.count(moved, column(moved, "disputed"))


def _pair(group: int, work: _Work, number: int, round: _Round, then_by: _By) -> None:
    records = work.out.gather(f"left-{number}", group, work.groups)
    old, new = pair_off(records, work.hashes(records, round.by))
    if round.accepts and round.sources is not None:
        accepted = round.accepts(work.columns, records.take(old), records.take(new))
        accepted &= round.sources[column(records, "source")[new]]
        old, new = old[accepted], new[accepted]
    work.send(f"left-{number + 1}", group, _settle(group, work, number, records, old, new), then_by)


def _settle(group: int, work: _Work, number: int, records: pa.Table, old: Ints, new: Ints) -> pa.Table:
    """Give paired rows the keys of their records, and return the rows and records that are left."""
    before, rows = records.take(old), records.take(new)
    kept = ~column(before, "absent")
    outcome = {
        "kept": kept,
        "edited": kept & ~work.columns.identical(before, rows) if number else np.zeros_like(kept),
        "displaced": column(rows, "disputed") & (column(before, "name") != column(rows, "name")),
    }
    work.send(f"paired-{number}", group, with_columns(rows, key=column(before, "key"), **outcome), "key")
    left = np.ones(len(records), bool)
    left[old] = left[new] = False
    return records.filter(left)


def _enter(group: int, work: _Work, rounds: int, cells: list[str]) -> list[Ints]:
    """Give the new rows their keys, and write a group of the register: the records that no row is."""
    paired = pa.concat_tables(work.out.gather(f"paired-{number}", group, work.groups) for number in range(rounds))
    left = work.out.gather(f"left-{rounds}", group, work.groups)
    new, keys, never = column(left, "row") >= 0, column(left, "key").copy(), np.zeros(len(left), bool)
    keys[new] = unused_keys(keys[new], np.concatenate([column(paired, "key"), keys[~new]]))
    left = with_columns(left, key=keys, absent=~new, kept=never, edited=never, displaced=column(left, "disputed"))
    records = pa.concat_tables([paired, left])
    work.out.write(f"register-{group}", left.select(["key", "source", "name", "absent", *cells]).filter(~new))
    rows = records.select(["row", "key"]).filter(column(records, "row") >= 0)
    work.out.scatter("keys", group, rows, work.rows.part_of(column(rows, "row")), len(work.rows.parts))
    counted = [np.ones(len(records), bool), *(column(records, name) for name in ("kept", "edited", "displaced"))]
    return [work.count(records, flags) for flags in counted]


def _collect(part: int, work: _Work) -> bool:
    """Put a part's keys in row order, and say whether any is not the one that it came with."""
    answers = work.out.gather("keys", part, work.groups)
    keys = column(answers, "key")[order_of(column(answers, "row"))]
    differences = keys ^ column(work.rows.identity(part), "key")  # Mostly zeros, which take no space.
    work.out.write(f"keys-{part}", pa.table({"difference": differences}))
    return bool(differences.any())


def _write_part(part: int, out: Artifact, rows: Rows, recognised: Artifact[RecogniseFacts]) -> str:
    keys = column(recognised.read(f"keys-{part}"), "difference") ^ column(rows.identity(part), "key")
    out.write(f"identity-{part}", with_columns(rows.identity(part), key=keys))
    out.write(f"rows-{part}", rows.artifact.read(rows.artifact.facts["tables"][part]))
    return f"rows-{part}"
