"""Record what people decide about pairs of records."""

from collections.abc import Iterable, Sequence

from dedup_core.base.arrays import Ints
from dedup_core.base.errors import InputError
from dedup_core.inputs.rows import Rows
from dedup_core.storage.facts import READ
from dedup_core.store.constraints import Constraints
from dedup_core.store.decision_log import Decision, Entry, Log, Pair, Record, Verdict, append, new_entry
from dedup_core.store.traces import traces_of
from dedup_core.store.versions import read_version


def decide(store: str, verdicts: Iterable[tuple[Record, Record, Verdict]], *, who: str | None = None) -> Log:
    """Save verdicts on pairs of records, all or none. Each replaces the earlier one on its pair.

    Raises `Contradiction` if they cannot hold together with the decisions that stand, the entities and the hard rules.
    """
    version = read_version(store)
    rows = Rows(version.artifact(READ))
    decisions = [Decision(pair_of(left, right), verdict) for left, right, verdict in verdicts]
    # A decision can be withdrawn even when its records have left the input.
    records = [record for decision in decisions if decision.verdict != "forget" for record in decision.pair]
    for record, row in zip(records, rows_of(rows, records), strict=True):
        if row < 0:
            raise InputError(f"{store}: no record {record}; the entities table lists each source and record_id")
    decisions = with_traces(decisions, rows)

    def propose(log: Log) -> Entry | None:
        for (left, right), verdict, *_ in decisions:
            if verdict == "forget" and (left, right) not in log.standing:
                raise InputError(f"{store}: no decision stands on {left} and {right}, so there is none to forget")
        entry = new_entry(decisions, who=who)
        Constraints(version, Log((*log.entries, entry))).check(decisions)
        return entry if decisions else None

    return append(version.store, propose, rows=rows)


def parse_record(text: str, sources: Sequence[str]) -> Record:
    """The record that a user wrote as ID or SOURCE:ID, given the names of the sources.

    >>> parse_record("crm:7", ["crm", "shop"]).id, parse_record("urn:7", ["records"]).id
    ('7', 'urn:7')
    """
    source, colon, record_id = text.partition(":")
    if colon and source in sources:
        return Record(source, record_id)
    if len(sources) > 1:
        raise InputError(f"{text!r} names no source; write SOURCE:ID, where SOURCE is one of {', '.join(sources)}")
    return Record(sources[0], text)


def pair_of(left: Record, right: Record) -> Pair:
    """Two distinct records in order."""
    if left == right:
        raise InputError(f"{left} is given twice; a decision is about two records")
    return (left, right) if left < right else (right, left)


def rows_of(rows: Rows, records: Sequence[Record]) -> Ints:
    """The row of each record, or -1."""
    return rows.find([record.source for record in records], [record.id for record in records])


def with_traces(decisions: list[Decision], rows: Rows) -> list[Decision]:
    """The decisions, with traces on those that must outlast the edit of a record without an id."""
    idless = {source.name for source in rows.sources if source.id_column is None}
    records = [record for pair, verdict, *_ in decisions if verdict == "different" for record in pair]
    records = [record for record in records if record.source in idless]
    traces = dict(zip(records, traces_of(rows, rows_of(rows, records)), strict=True))
    return [
        one._replace(traces=(traces.get(one.pair[0], ()), traces.get(one.pair[1], ())))
        if one.verdict == "different"
        else one
        for one in decisions
    ]
