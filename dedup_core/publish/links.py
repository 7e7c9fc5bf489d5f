"""The links table: the records of several sources that matched, side by side, and then those that matched nothing."""

from collections import Counter
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Ints, column, spans
from dedup_core.publish.columns import Column, free_names
from dedup_core.publish.entity_ids import spell
from dedup_core.publish.members import Members

SECTIONS = 3
"""The matched pairs, the first source's unmatched records, and the other sources'."""
_MOST_PAIRS = 10_000
"""For one entity and two sources. Beyond it each record is paired only with the other source's first."""


def links_of(members: Members) -> tuple[list[pa.Table], Counter[int]]:
    """These entities' rows in each section, and by source how many records matched."""
    by_source = [members.order[members.source[members.order] == at] for at in range(len(members.columns.source_names))]
    pairs = [_pairs(members, *sides) for sides in combinations(by_source, 2)]
    left, right = (np.concatenate(side) for side in zip(*pairs, strict=True))
    by_entity = np.argsort(members.owner[left], kind="stable")
    matched = np.zeros(len(members.table), np.bool_)
    matched[left] = matched[right] = True
    alone = members.order[~matched[members.order]]
    firsts, others = alone[members.source[alone] == 0], alone[members.source[alone] > 0]
    sections = [
        (left[by_entity], right[by_entity]),
        (firsts, np.full(len(firsts), -1)),
        (np.full(len(others), -1), others),
    ]
    counts = Counter(dict(enumerate(np.bincount(members.source[matched]).tolist())))
    return [_table(members, *section) for section in sections], counts


def _pairs(members: Members, left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Pair up the rows of two sources, each in order of entity, within their entities."""
    owners = members.owner[left]
    starts, stops = (np.searchsorted(members.owner[right], owners, side) for side in ("left", "right"))
    sizes, is_first = stops - starts, np.diff(owners, prepend=-1) > 0
    sizes[(np.bincount(owners)[owners] * sizes > _MOST_PAIRS) & ~is_first] = 1
    return np.repeat(left, sizes), right[spans(starts, sizes)]


def _table(members: Members, left: Ints, right: Ints) -> pa.Table:
    rows = {"left": pa.array(left, mask=left < 0), "right": pa.array(right, mask=right < 0)}
    confidences = (members.table["confidence"].take(own) for own in rows.values())
    links = {
        "entity_id": spell(column(members.table, "entity_id")[np.maximum(left, right)]),
        "score": pc.min_element_wise(*confidences, skip_nulls=False),
    }
    for side, own in rows.items():
        links[f"{side}_source"] = members.columns.name_sources(members.table["source"].take(own))
        links[f"{side}_id"] = members.table["record_id"].take(own)
    shown = free_names([own.published for own in members.columns.own], ["id"])
    for side, own in _side_by_side(members):
        links[f"{side}_{shown[own.published]}"] = members.values(own).take(rows[side])
    return pa.table(links)


def _side_by_side(members: Members) -> list[tuple[str, Column]]:
    """Each side's columns. Those that were matched as one field are neighbours, whatever they are called."""
    columns, last = members.columns, len(members.columns.source_names) - 1
    held = [(source, own) for holders in columns.of_fields(members.schema) for source, own in holders.items()]
    shared = [(source, own) for own in columns.own if len(own.sources) > 1 for source in own.sources]
    rest = [(source, own) for own in columns.own for source in own.sources]
    placed = [
        (side, own)
        for source, own in held + shared + rest
        for side, fits in (("left", source < last), ("right", source > 0))
        if fits
    ]
    return list(dict.fromkeys(placed))
