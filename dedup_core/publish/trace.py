"""Say where the values of one golden record came from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Ints, column
from dedup_core.config.output import OutputOptions
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.text import LIST_SEPARATOR, as_text, is_list, unmixed
from dedup_core.publish.cells import as_cells, python_values
from dedup_core.publish.columns import Columns
from dedup_core.publish.entity_ids import parse
from dedup_core.publish.golden import survivors
from dedup_core.publish.members import Members
from dedup_core.publish.plan import plan_golden
from dedup_core.records.profile.schema import Schema
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import IdentifyFacts


@dataclass(frozen=True)
class GoldenValue:
    value: Any
    rule: str
    records: tuple[tuple[str, str], ...]
    """The source and id of the record that it came from. Sums, means, counts and lists may have several, or none."""
    text: str
    """The value for a reader: a list's members between semicolons, and an object as JSON."""


def rows_of_entity(rows: Rows, ids: Artifact[IdentifyFacts], entity_id: str) -> Ints:
    """An entity's rows, in order. There are none if no entity has that id now."""
    entity = parse(entity_id)
    found = [
        part.first_row + np.flatnonzero(column(ids.read(f"ids-{number}"), "entity") == entity)
        for number, part in enumerate(rows.parts)
    ]
    return np.concatenate(found)


def trace_golden(rows: Rows, schema: Schema, options: OutputOptions, entity_rows: Ints) -> dict[str, GoldenValue]:
    """The golden record that these rows make as one entity, by input column, through the code that publishes it."""
    columns, wanted = Columns.of(rows), np.unique(entity_rows)
    parts = rows.part_of(wanted)
    pieces = [columns.records(p).take(wanted[parts == p] - rows.parts[p].first_row) for p in np.unique(parts).tolist()]
    table = pa.concat_tables(pieces).append_column("entity_id", pa.array(np.zeros(len(wanted), np.uint64)))
    members = Members(table.combine_chunks(), columns, schema)
    records = list(zip(columns.name_sources(members.source).to_pylist(), table["record_id"].to_pylist(), strict=True))

    traced: dict[str, GoldenValue] = {}
    for planned in plan_golden(columns, schema, options):
        golden = survivors(members, planned)
        origins = tuple(dict.fromkeys(records[row] for row in golden.origins))
        value = GoldenValue(python_values(unmixed(golden.values))[0], planned.rule.rule, origins, _text(golden.values))
        also = [] if planned.rule.of else [own.name for own in planned.column.parts]
        traced |= dict.fromkeys([planned.name, *also], value)
    return traced


def _text(value: pa.Array) -> str:
    flat_list = is_list(value.type) and not pa.types.is_nested(value.type.value_type)
    text: str = (as_text if flat_list else as_cells)(value)[0].as_py() or ""
    return text.replace(LIST_SEPARATOR, "; ")
