"""Look up a table of queries of any size, in stages that work in a scratch store and only read the real one."""

from collections import Counter
from collections.abc import Iterator
from math import ceil
from typing import Any, TypedDict

import pyarrow as pa
from dask.system import CPU_COUNT

from dedup_core.base.arrays import column
from dedup_core.base.parallel import fan_out
from dedup_core.inputs.batch import blaming
from dedup_core.inputs.rows import Rows
from dedup_core.publish.writers import guarding
from dedup_core.query.lookup.columns import QUERIES, sample_of
from dedup_core.query.lookup.searcher import Searcher, Wanted
from dedup_core.records.profile.schema import Schema
from dedup_core.stages.read import read
from dedup_core.stages.stage import Step, stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import ReadFacts, StageName
from dedup_core.store.job import Job
from dedup_core.store.versions import Version, read_version

_FEWEST_AT_ONCE, _MOST_AT_ONCE = 5000, 125_000
_MOST_SHARDS = 32

_Piece = tuple[int, int, int]
"""A part of the queries, and where in it to start and stop."""


class AlignmentFacts(TypedDict):
    id_column: str | None
    fields: dict[str, str | None]
    unused_columns: list[str]


def match_queries(job: Job, step: Step, version: Version, wanted: Wanted) -> tuple[list[Artifact], dict[str, Any]]:
    """The shards that hold the matches of the job's one source, and a summary."""
    queries = step(read, job)
    base = (version.store, version.number)
    aligned = step(align_queries, job, queries, *base)
    pieces = _pieces(Rows(queries))
    size = ceil(len(pieces) / _MOST_SHARDS)
    work = [(queries, aligned, *base, *wanted, pieces[at : at + size]) for at in range(0, len(pieces), size)]
    shards = step.each(look_up, job, work)
    totals = {name: sum(shard.facts[name] for shard in shards) for name in ("matched", "searched_by_words")}
    count = Rows(queries).count
    return shards, {"queries": count, "unmatched": count - totals["matched"]} | totals | dict(aligned.facts)


def matches_in(shards: list[Artifact], format: str) -> Iterator[pa.Table]:
    """The finished table in parts, in the order of the queries, to be written in this format."""
    for table in (shard.read(f"matches-{number}") for shard in shards for number in range(shard.facts["pieces"])):
        yield guarding(table, table.column_names[table.column_names.index("score") + 1 :], format)


@stage(StageName[AlignmentFacts]("align_queries"), "Recognising columns")
def align_queries(out: Artifact, job: Job, queries: Artifact[ReadFacts], store: str, version: int) -> AlignmentFacts:
    """Decide which column of the queries holds each of the store's fields."""
    rows = Rows(queries)
    sample = sample_of(pa.concat_tables(fan_out(_sample_part, range(len(rows.parts)), rows)))
    with blaming(job.sources[0].location):
        aligned = Searcher(read_version(store, version)).aligner.align(sample)
    out.write_json("schema.json", aligned.model_dump(mode="json"))
    fields = {field.name: field.origins[QUERIES].column if field.origins else None for field in aligned.fields}
    unused = [name for name in sample.column_names if name not in fields.values()]
    return {"id_column": rows.sources[0].id_column, "fields": fields, "unused_columns": unused}


@stage(StageName[dict[str, int]]("look_up"), "Looking up queries")
def look_up(
    out: Artifact,
    job: Job,
    queries: Artifact[ReadFacts],
    aligned: Artifact,
    store: str,
    version: int,
    top: int,
    threshold: float,
    pieces: list[_Piece],
) -> dict[str, int]:
    """Find the best entities for one shard of the queries."""
    shared = (out, Rows(queries), Schema.load(aligned), store, version, Wanted(top, threshold))
    totals = Counter(pieces=len(pieces))
    for counts in fan_out(_look_up_piece, enumerate(pieces), *shared):
        totals.update(counts)
    return dict(totals)


def _pieces(rows: Rows) -> list[_Piece]:
    size = min(_MOST_AT_ONCE, max(_FEWEST_AT_ONCE, ceil(rows.count / CPU_COUNT)))
    return [
        (number, start, min(start + size, part.size))
        for number, part in enumerate(rows.parts)
        for start in range(0, part.size or 1, size)
    ]


def _sample_part(part: int, rows: Rows) -> pa.Table:
    return sample_of(rows.text(part))


def _look_up_piece(
    numbered: tuple[int, _Piece], out: Artifact, rows: Rows, aligned: Schema, store: str, version: int, wanted: Wanted
) -> dict[str, int]:
    number, (part, start, stop) = numbered
    table, by_words = Searcher(read_version(store, version)).search(rows.text(part)[start:stop], aligned, wanted)
    positions = start + column(table, "query")
    if rows.sources[0].id_column is None:  # A generated id would lead the user back to no row.
        ids = pa.array(rows.parts[part].first_row + positions + 1)
    else:
        ids = rows.identity(part)["record_id"].take(positions)
    out.write(f"matches-{number}", table.set_column(0, "query_id", ids))
    return {"matched": stop - start - table["rank"].null_count, "searched_by_words": by_words}
