"""Read a table that is stored as a patch on the tables of another artifact, its base.

A patch is two tables. `NAME.kept` has a row for each of the table's, with the columns that are not shared and the
address of an equal row in the base. `NAME.own` has the shared columns of the rows that the base lacks. The base may be
patched in turn.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Ints, column

if TYPE_CHECKING:
    from dedup_core.storage.artifacts import Artifact

_ROW_BITS = 32
_STEP, _IS_OWN = "dedup.step", "dedup.is_own"


def address(table: int, rows: Ints) -> Ints:
    """Where some rows are, given the position of their table among those that the manifest lists for the base."""
    return (table << _ROW_BITS) + rows


def split(table: pa.Table, shared: Sequence[str], addresses: Ints) -> tuple[pa.Table, pa.Table]:
    """The `kept` and `own` tables of a patch. A row that the base lacks has the address -1."""
    is_own, steps = addresses < 0, np.ones(len(table), np.int64)
    steps[~is_own] = np.diff(addresses[~is_own], prepend=0)  # Nearly all are 1, which takes no space.
    kept = table.drop_columns(shared).append_column(_STEP, [steps]).append_column(_IS_OWN, [is_own])
    return kept, table.select(shared).filter(is_own)


def restore(artifact: Artifact, name: str, columns: Sequence[str] | None) -> pa.Table:
    """A patched table, or some of its columns."""
    kept = artifact.table_file(name, whole=True).read()
    wanted = list(artifact.manifest["patched"][name] if columns is None else columns)
    if shared := [own for own in wanted if own not in kept.column_names]:
        found = _shared_values(artifact, name, len(kept), shared)
        for field, values in zip(found.schema, found.columns, strict=True):
            kept = kept.append_column(field, values)
    return kept.select(wanted)


def _shared_values(artifact: Artifact, name: str, count: int, columns: list[str]) -> pa.Table:
    """Follow each row from base to base until one holds its values. Only numbers are moved on the way."""
    names, addresses, places = [name], np.arange(count), np.arange(count)
    pieces, destinations = [], []
    while True:
        tables, rows = addresses >> _ROW_BITS, addresses & ((1 << _ROW_BITS) - 1)
        onward = np.zeros(len(rows), bool)
        for number in np.flatnonzero(np.bincount(tables)).tolist():
            name, at = names[number], np.flatnonzero(tables == number)
            if artifact.manifest.get("patched", {}).get(name):
                is_own, targets = _targets(artifact, name, rows[at])
                addresses[at], onward[at] = targets, ~is_own
                name, held, at = f"{name}.own", targets[is_own], at[is_own]
            else:
                held = rows[at]
            pieces.append(artifact.read(name, columns).take(held))
            destinations.append(places[at])
        if not onward.any():
            break
        names, artifact = artifact.manifest["base"]["tables"], artifact.base
        addresses, places = addresses[onward], places[onward]
    order = np.empty(count, np.int64)
    order[np.concatenate(destinations)] = np.arange(count)
    return pa.concat_tables(pieces).combine_chunks().take(order)


def _targets(artifact: Artifact, name: str, rows: Ints) -> tuple[Flags, Ints]:
    """For some rows of a patched table: whether each is its own, and its row among those or else its address."""
    kept = artifact.table_file(name, whole=False).read([_STEP, _IS_OWN])
    is_own = column(kept, _IS_OWN)
    targets = np.where(is_own, np.cumsum(is_own) - 1, np.cumsum(column(kept, _STEP) * ~is_own))
    return is_own[rows], targets[rows]
