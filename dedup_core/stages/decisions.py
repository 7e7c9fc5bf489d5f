"""The decisions stage: the decisions that stood when the run began, as pairs of rows."""

from itertools import product

import pyarrow as pa

from dedup_core.inputs.rows import Rows
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import DECISIONS, DecisionFacts, ReadFacts
from dedup_core.store.decide import rows_of
from dedup_core.store.decision_log import Decision, Record, chains
from dedup_core.store.job import Job
from dedup_core.store.labels import pinned_log
from dedup_core.store.traces import Lost, find_heirs

_PAIRS = pa.schema(
    {
        "left_row": pa.int64(),
        "right_row": pa.int64(),
        "match": pa.bool_(),
        "imported": pa.bool_(),
        "doubted": pa.bool_(),
    }
)


@stage(DECISIONS, "Applying decisions", lambda job: job.pin.standing)
def decisions(out: Artifact, job: Job, rows: Artifact[ReadFacts]) -> DecisionFacts:
    """Write `pairs`. A decision on a record that is not in the input rests until the record returns.

    A record without an id becomes another when it is edited. Its "different" decisions then pass, as `doubted`, to
    the rows most like it, which are to be kept apart and suggested for review.
    """
    view = Rows(rows)
    standing = pinned_log(job, view).standing
    records = list({record for pair in standing for record in pair})
    row_of = dict(zip(records, rows_of(view, records).tolist(), strict=True))
    pairs, absent = [], []
    for (left, right), (decision, entry) in sorted(standing.items()):
        if min(row_of[left], row_of[right]) >= 0:
            pairs.append((row_of[left], row_of[right], decision.verdict == "same", bool(entry.labels), False))
        else:
            absent.append(decision)
    same = [(left, right) for left, right, match, *_ in pairs if match]
    doubts = _inherited(view, absent, row_of) - {_ordered(left, right) for left, right, *_ in pairs}
    doubts -= {(chain[0], chain[-1]) for chain in chains(same, list(doubts))}
    facts: DecisionFacts = {
        "same": len(same),
        "different": len(pairs) - len(same),
        "doubted": len(doubts),
        "absent": len(absent),
    }
    pairs += [(left, right, False, False, True) for left, right in sorted(doubts)]
    out.write("pairs", pa.table(list(zip(*pairs, strict=True)), schema=_PAIRS) if pairs else _PAIRS.empty_table())
    return facts


def _inherited(rows: Rows, absent: list[Decision], row_of: dict[Record, int]) -> set[tuple[int, int]]:
    """The pairs of rows that decisions on edited records may now be about."""
    traced = [
        (pair, traces)
        for pair, _, traces, _ in absent
        if all(row_of[record] >= 0 or trace for record, trace in zip(pair, traces, strict=True))
    ]
    lost = [
        Lost(record.source, trace, _content(rows, row_of[other]))
        for pair, traces in traced
        for record, other, trace in zip(pair, pair[::-1], traces, strict=True)
        if row_of[record] < 0
    ]
    heirs = iter(find_heirs(rows, lost))
    sides = [[[row_of[record]] if row_of[record] >= 0 else next(heirs) for record in pair] for pair, _ in traced]
    return {_ordered(left, right) for side in sides for left, right in product(*side) if left != right}


def _content(rows: Rows, row: int) -> int:
    if row < 0:
        return 0
    part = next(part for part in rows.parts if row < part.first_row + part.size)
    return int(rows.identity(part)["content"][row - part.first_row].as_py())


def _ordered(left: int, right: int) -> tuple[int, int]:
    return min(left, right), max(left, right)
