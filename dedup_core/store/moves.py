"""The moves table: what turns the entity ids of the version before into those of this one.

It compares the two by source and record id, as a system downstream holds them. So it is made when a version is
published, whether by a run or by a rollback, and not by a stage.
"""

import hashlib
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import column, find, order_of
from dedup_core.base.hashing import MISSING, range_of
from dedup_core.base.parallel import fan_out
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.text import TEXT
from dedup_core.publish.claims import look_up
from dedup_core.publish.entity_ids import spell
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.code_version import code_version
from dedup_core.storage.facts import IDENTIFY, MOVES, READ, MovesFacts
from dedup_core.storage.scratch import scratch_folder
from dedup_core.store.versions import Version

_STORED = pa.schema({"source": TEXT, "record_id": TEXT, "entity_before": pa.uint64(), "entity_after": pa.uint64()})

type _Side = tuple[Artifact, Artifact]


@dataclass(frozen=True)
class _Piece:
    """A part of the rows of one of the two versions."""

    rows: Rows
    ids: Artifact
    part: int
    is_former: bool


def with_moves(version: Version, before: Version | None) -> Version:
    """The version with its moves. It has none if the records or the ids of the one before are damaged."""
    if before and not all(artifact.is_complete() for artifact in _origins(before)):
        return without_moves(version)
    out = moves_between(version.store, _origins(version), _origins(before) if before else None)
    added = {"artifacts": version.artifacts | {MOVES: out.name}, "summary": version.summary | {MOVES: out.facts}}
    return version.model_copy(update=added)


def moves_between(store: str, after: _Side, before: _Side | None) -> Artifact[MovesFacts]:
    """The moves from some rows and their ids to others."""
    sides = [] if before == after else [after, before] if before else [after]
    recipe = " ".join([code_version(), *(artifact.name for side in sides for artifact in side)])
    out = Artifact[MovesFacts].named(store, f"{MOVES}/{hashlib.sha256(recipe.encode()).hexdigest()[:24]}")
    if not out.is_complete():
        started = time.perf_counter()
        with scratch_folder(store) as scratch:
            building = Artifact(out.url, scratch=scratch)
            building.seal(_build(building, sides), time.perf_counter() - started)
    return out


def without_moves(version: Version) -> Version:
    fields = {name: dict(getattr(version, name)) for name in ("artifacts", "summary")}
    for by_key in fields.values():
        by_key.pop(MOVES, None)
    return version.model_copy(update=fields)


def parts(moves: Artifact[MovesFacts]) -> Iterator[pa.Table]:
    """The table in parts: the version's records in input order, and then those that it lost."""
    for table in (moves.read(f"moves-{number}") for number in range(moves.facts["parts"])):
        entities = [spell(column(table, name)) for name in _STORED.names[2:]]
        yield pa.table([*table.columns[:2], *entities], _STORED.names)


def _origins(version: Version) -> _Side:
    return version.artifact(READ), version.artifact(IDENTIFY)


def _build(out: Artifact, sides: list[_Side]) -> MovesFacts:
    pieces = [
        _Piece(Rows(rows), ids, part, bool(number))
        for number, (rows, ids) in enumerate(sides)
        for part in range(len(rows.facts["parts"]))
    ]
    if not pieces:
        out.write("moves-0", _STORED.empty_table())
    groups = len(pieces) // 2 if len(sides) == 2 else 0
    if groups:
        fan_out(_send, enumerate(pieces), out, groups)
        fan_out(_compare, range(groups), out, np.array([piece.is_former for piece in pieces]))
    return {"parts": max(1, len(pieces)), "rows": sum(fan_out(_write, enumerate(pieces), out, groups))}


def _send(numbered: tuple[int, _Piece], out: Artifact, groups: int) -> None:
    sender, piece = numbered
    names = piece.rows.names(piece.part)
    records = {
        "name": names,
        "entity": piece.ids.read(f"ids-{piece.part}")["entity"],
        "piece": np.full(len(names), sender, np.int32),
        "position": np.arange(len(names), dtype=np.int32),
    }
    out.scatter("records", sender, pa.table(records), range_of(names, groups), groups)


def _compare(group: int, out: Artifact, is_former: np.ndarray) -> None:
    """Tell each piece which of its records moved, and from where."""
    records = out.gather("records", group, len(is_former))
    names, entities, pieces, positions = (column(records, name) for name in records.column_names)
    order = order_of(names)
    old, new = order[is_former[pieces[order]]], order[~is_former[pieces[order]]]
    found = find(names[old], names[new])
    before = entities.copy()
    before[new] = look_up(entities[old], found)
    moved = np.concatenate([new[before[new] != entities[new]], np.delete(old, found[found >= 0])])
    answers = pa.table({"position": positions[moved], "before": before[moved]})
    out.scatter("moved", group, answers, pieces[moved].astype(np.int64), len(is_former))


def _write(numbered: tuple[int, _Piece], out: Artifact, groups: int) -> int:
    number, piece = numbered
    records = piece.rows.artifact.read(f"identity-{piece.part}", ["record_id"])
    after = column(piece.ids.read(f"ids-{piece.part}"), "entity")
    before = np.full(len(after), MISSING)
    if groups:
        moved = out.gather("moved", number, groups).sort_by("position")
        positions, before = column(moved, "position"), column(moved, "before")
        records, after = records.take(positions), after[positions] * (not piece.is_former)
    source = pa.scalar(piece.rows.sources[piece.rows.parts[piece.part].source].name, TEXT)
    out.write(f"moves-{number}", pa.table([pa.repeat(source, len(after)), records[0], before, after], schema=_STORED))
    return len(after)
