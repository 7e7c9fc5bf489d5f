"""Read the published tables from the `tabulate` artifact.

A table whose values the store already holds is put together here, as it is read, and not stored again.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Floats, column
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.text import ENTRY, unmixed
from dedup_core.publish.columns import Columns
from dedup_core.publish.entity_ids import spell
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import SPLICE, ClusterFacts, IdentifyFacts, TableFacts

FOR_SPREADSHEETS = ("duplicates", "review", "links")
"""The tables that are made for people, and are written `spreadsheet_safe`."""


def names(tables: Artifact[TableFacts]) -> list[str]:
    """The tables that a run published. `links` and `overlap` are among them only if it had several sources."""
    return list(_whole(tables).facts["parts"])


def parts(tables: Artifact[TableFacts], name: str) -> Iterator[pa.Table]:
    """A table in order, as one or more parts of one schema."""
    for part in workbook_parts(tables, name):
        yield pa.table(list(map(unmixed, part.columns)), part.column_names)


def workbook_parts(tables: Artifact[TableFacts], name: str) -> Iterator[pa.Table]:
    """As `parts`, but each cell of a column that mixes types still has its own."""
    numbers = range((tables := _whole(tables)).facts["parts"][name])
    rows, clusters, ids = (tables.beside(tables.facts["views_of"][kind]) for kind in ("rows", "clusters", "ids"))
    if name == "entities":
        columns = Columns.of(Rows(rows))
        for part in numbers:
            yield _spelled(resolved_records(columns, clusters, ids, part).drop_columns("input_row"), columns)
    elif name == "duplicates":
        columns = Columns.of(Rows(rows))
        for group in numbers:
            if (records := tables.read(f"duplicates-{group}")).column_names == ["member"]:  # Format 1.
                members = tables.gather("members", group, len(columns.rows.parts)).take(records["member"])
                records = members.select([name for name in members.column_names if name != ENTRY])
            yield _spelled(records, columns)
    else:
        yield from ((ids if name == "changes" else tables).read(f"{name}-{number}") for number in numbers)


def entry_file(tables: Artifact[TableFacts]) -> Iterator[bytes]:
    """The content of the file of merged references or cards, for a run whose facts have `entries`."""
    from dedup_core.publish.entries import file_of

    groups = range(tables.facts["parts"]["golden"])
    return file_of((tables.read(f"entries-{group}") for group in groups), tables.facts["entries"] or "")


def resolved_records(
    columns: Columns, clusters: Artifact[ClusterFacts], ids: Artifact[IdentifyFacts], part: int
) -> pa.Table:
    """A part's records with their `entity_id` (as a number) and `confidence`."""
    confidence = rounded(column(clusters.read(f"members-{part}"), "confidence"))
    records = columns.records(part).add_column(3, "confidence", confidence)
    return records.add_column(0, "entity_id", ids.read(f"ids-{part}")["entity"])


def overlap_table(overlap: list[tuple[list[str], int]]) -> pa.Table:
    """From the fact of that name."""
    combinations = pa.array([" + ".join(names) for names, _ in overlap], pa.string())
    return pa.table({"sources": combinations, "entities": pa.array([count for _, count in overlap], pa.int64())})


def rounded(scores: Floats) -> pa.Array:
    """Scores as users see them: to four places, and null for NaN."""
    return pa.array(scores.astype(np.float64).round(4), mask=np.isnan(scores))


def _whole(tables: Artifact) -> Artifact[TableFacts]:
    """The artifact that a delta version's summary names only says what its tables are spliced from."""
    from dedup_core.publish.deltas.reading import tables_of  # It builds on this module.

    return tables_of(tables) if tables.stage == SPLICE else tables


def _spelled(records: pa.Table, columns: Columns) -> pa.Table:
    records = records.set_column(0, "entity_id", spell(column(records, "entity_id")))
    return records.set_column(1, "source", columns.name_sources(records["source"]))
