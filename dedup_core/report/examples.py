"""The entities that are worth a look: the largest, and those that hold their records most loosely."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Floats, Hashes, Ints, column
from dedup_core.base.parallel import fan_out
from dedup_core.inputs.rows import Rows
from dedup_core.publish.entity_ids import spell
from dedup_core.records.profile.schema import Schema
from dedup_core.report.records import Shown, show
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import ClusterFacts, IdentifyFacts

_ENTITIES = 5
_RECORDS = 6
_WEAKEST_FIRST = [("strength", "ascending"), ("key", "ascending")]


@dataclass(frozen=True)
class Example:
    entity_id: str
    size: int
    records: list[Shown]
    """Its weakest few."""
    confidences: list[float]


def notable_entities(
    rows: Rows,
    schema: Schema,
    clusters: Artifact[ClusterFacts],
    ids: Artifact[IdentifyFacts],
    strength_of: Callable[[Floats], Floats],
) -> tuple[list[Example], list[Example]]:
    """The largest entities and the weakest, among those of several records."""
    parts, company = range(len(rows.parts)), partial(_in_company, rows, clusters, ids, strength_of)
    largest, weakest = _leaders(pa.concat_tables(fan_out(_candidates, parts, company)))
    chosen = np.union1d(column(largest, "entity"), column(weakest, "entity"))
    members = _few_of_each(pa.concat_tables(fan_out(_members_of, parts, company, chosen)))
    records = show(rows, schema, column(members, "row"))
    examples = {}
    for entity, entity_id in zip(chosen, spell(chosen).to_pylist(), strict=True):
        own = np.flatnonzero(column(members, "entity") == entity)
        size, confidences = int(column(members, "size")[own[0]]), column(members, "confidence")[own].tolist()
        examples[entity] = Example(entity_id, size, [records[at] for at in own], confidences)
    return [examples[e] for e in column(largest, "entity")], [examples[e] for e in column(weakest, "entity")]


def _in_company(
    rows: Rows,
    clusters: Artifact[ClusterFacts],
    ids: Artifact[IdentifyFacts],
    strength_of: Callable[[Floats], Floats],
    part: int,
) -> pa.Table:
    members = clusters.read(f"members-{part}", ["size", "confidence"])
    members = members.append_column("entity", ids.read(f"ids-{part}")["entity"])
    members = members.append_column("key", rows.artifact.read(f"identity-{part}", ["key"])["key"])
    members = members.append_column("row", [rows.parts[part].first_row + np.arange(len(members))])
    members = members.filter(column(members, "size") > 1)
    strength = np.nan_to_num(strength_of(column(members, "confidence")), nan=np.inf)
    return members.append_column("strength", [strength])


def _candidates(part: int, company: Callable[[int], pa.Table]) -> pa.Table:
    return pa.concat_tables(_leaders(company(part)))


def _leaders(members: pa.Table) -> tuple[pa.Table, pa.Table]:
    """One record of each of the largest entities, and the weakest record of each of the weakest."""
    entities = column(members, "entity")

    def lowest(ranks: np.ndarray) -> Ints:
        left, found = np.ones(len(ranks), np.bool_), list[int]()
        while len(found) < _ENTITIES and left.any():
            tied = np.flatnonzero(left & (ranks == ranks[left].min()))
            found.append(tied[entities[tied].argmin()])
            left &= entities != entities[found[-1]]
        return np.array(found, np.int64)

    return members.take(lowest(-column(members, "size"))), members.take(lowest(column(members, "strength")))


def _members_of(part: int, company: Callable[[int], pa.Table], entities: Hashes) -> pa.Table:
    members = company(part)
    return _few_of_each(members.filter(np.isin(column(members, "entity"), entities)))


def _few_of_each(members: pa.Table) -> pa.Table:
    members = members.sort_by([("entity", "ascending"), *_WEAKEST_FIRST])
    entities = column(members, "entity")
    return members.filter(np.arange(len(entities)) - np.searchsorted(entities, entities) < _RECORDS)
