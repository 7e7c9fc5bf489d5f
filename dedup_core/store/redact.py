"""Take records out of the decision log, and keep what their decisions said of other records."""

from collections.abc import Collection
from itertools import compress

from dedup_core.inputs.rows import Rows
from dedup_core.store.decision_log import Decision, Entry, Log, append, new_entry, rewrite
from dedup_core.store.names import Record


def redact(store: str, keys: Collection[int], rows: Rows) -> int:
    """Return how many standing decisions were removed. After a kill it can be called again."""

    def erased_in(log: Log) -> set[Record]:
        return {record for record, key in log.keys.items() if key in keys}

    log = append(store, lambda log: _implied(log, erased_in(log)), rows=rows)
    erased = erased_in(log)
    entries = zip(log.stored or log.entries, log.entries, strict=True)
    rewrite(store, [_without(stored, named, erased) for stored, named in entries])
    return sum(not erased.isdisjoint(pair) for pair in log.standing)


def _without(stored: Entry, named: Entry, erased: set[Record]) -> Entry:
    """`named` is the stored entry under today's names, by which the erased records are known."""
    kept = list(compress(stored.decisions, (erased.isdisjoint(decision.pair) for decision in named.decisions)))
    mentioned = {record for decision in kept for record in decision.pair}
    return stored.model_copy(update={"decisions": kept, "removed": sorted(mentioned.intersection(stored.removed))})


def _implied(log: Log, erased: set[Record]) -> Entry | None:
    """If A = X = B and X differs from C, then without X it still holds that A = B and that A differs from C."""
    import networkx as nx

    stand_ins: dict[Record, Record] = {}
    for group in nx.connected_components(nx.Graph(log.pairs("same"))):
        if others := group.difference(erased):
            stand_ins |= dict.fromkeys(group - others, min(others))
    implied = {}
    for pair, (decision, _) in log.standing.items():
        left, right = sorted(stand_ins.get(record, record) for record in pair)
        if left != right and (left, right) not in log.standing and left not in erased and right not in erased:
            implied[left, right] = Decision((left, right), decision.verdict)
    return new_entry(list(implied.values())) if implied else None
