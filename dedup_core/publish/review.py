"""The review table: suggested merges with both records side by side, most likely first.

Each suggestion asks the parts that hold its two records for them, and they send both to the group of its score.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Floats, Ints, column
from dedup_core.base.parallel import fan_out
from dedup_core.inputs.rows import Rows
from dedup_core.publish.columns import Columns, free_names
from dedup_core.publish.ranges import cut_points, sample_keys
from dedup_core.publish.tables import rounded
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import ClusterFacts

_SIDES = ("left", "right")
_ASKED = pa.schema({"left_row": pa.int64(), "right_row": pa.int64(), "score": pa.float64(), "reason": pa.string()})


@dataclass(frozen=True)
class _Work:
    out: Artifact
    clusters: Artifact[ClusterFacts]
    columns: Columns
    senders: int
    cuts: Floats


def write_review(out: Artifact, columns: Columns, clusters: Artifact[ClusterFacts], group_rows: int) -> list[int]:
    """Write `review-{n}`, and return the size of each."""
    senders = range(max(1, clusters.facts["groups"]))
    cuts = cut_points(fan_out(_sample_scores, senders, clusters, group_rows), group_rows)
    work = _Work(out, clusters, columns, len(senders), cuts)
    fan_out(_ask_for_records, senders, work)
    fan_out(_send_records, range(len(columns.rows.parts)), work)
    return fan_out(_pair_up, range(len(cuts) + 1), work)


def in_order_of_sources(rows: Rows, left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Pairs of rows, each with the record of the earlier source on the left."""
    sources = np.array([part.source for part in rows.parts])
    swapped = sources[rows.part_of(left)] > sources[rows.part_of(right)]
    return np.where(swapped, right, left), np.where(swapped, left, right)


def in_review_order(review: pa.Table) -> pa.Table:
    """The likeliest first, and then by the columns that name the records."""
    names = [name for name in review.column_names[: review.column_names.index("score")] if name != "match"]
    return review.sort_by([("score", "descending"), *((name, "ascending") for name in names)])


def _suggestions(clusters: Artifact[ClusterFacts], number: int) -> pa.Table:
    if not clusters.facts["groups"]:
        return _ASKED.empty_table()
    table = clusters.read(f"suggestions-{number}", _ASKED.names)
    return table.set_column(2, "score", rounded(column(table, "score")))


def _sample_scores(number: int, clusters: Artifact[ClusterFacts], group_rows: int) -> Floats:
    return sample_keys(-column(_suggestions(clusters, number), "score"), group_rows)


def _ask_for_records(number: int, work: _Work) -> None:
    suggestions, rows = _suggestions(work.clusters, number), work.columns.rows
    sides = in_order_of_sources(rows, *(column(suggestions, f"{side}_row") for side in _SIDES))
    suggestions = suggestions.set_column(0, "left_row", [sides[0]]).set_column(1, "right_row", [sides[1]])
    both = pa.concat_tables(suggestions.append_column("row", suggestions[f"{side}_row"]) for side in _SIDES)
    work.out.scatter("asked", number, both, rows.part_of(column(both, "row")), len(rows.parts))


def _send_records(part: int, work: _Work) -> None:
    asked = work.out.gather("asked", part, work.senders)
    records = work.columns.records(part).take(column(asked, "row") - work.columns.rows.parts[part].first_row)
    answers = asked.append_column("record", records.to_struct_array())  # A struct keeps the user's names apart.
    work.out.scatter("answers", part, answers, np.searchsorted(work.cuts, -column(asked, "score")), len(work.cuts) + 1)


def _pair_up(group: int, work: _Work) -> int:
    columns = work.columns
    answers = work.out.gather("answers", group, len(columns.rows.parts))
    answers = answers.sort_by([("left_row", "ascending"), ("right_row", "ascending")])
    left, right = (answers.filter(pc.equal(answers["row"], answers[f"{side}_row"])) for side in _SIDES)
    records = {"left": pa.Table.from_struct_array(left["record"]), "right": pa.Table.from_struct_array(right["record"])}

    review = {f"{side}_id": records[side]["record_id"] for side in _SIDES}
    review["match"] = pa.nulls(len(left), pa.string())
    if len(columns.source_names) > 1:
        review |= {f"{side}_source": columns.name_sources(records[side]["source"]) for side in _SIDES}
    review |= {"score": left["score"], "reason": left["reason"]}
    for name, shown in free_names([own.published for own in columns.own if own.sources], ["id"]).items():
        review |= {f"{side}_{shown}": records[side][name] for side in _SIDES}
    work.out.write(f"review-{group}", in_review_order(pa.table(review)))
    return len(left)
