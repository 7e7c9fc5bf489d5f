"""The first stage: copy every source into parts, and give each row its identity."""

from collections.abc import Mapping
from typing import Any

from dedup_core.base.parallel import fan_out
from dedup_core.config.sources import SourceOptions
from dedup_core.inputs.alignment import align
from dedup_core.inputs.batch import blaming
from dedup_core.inputs.pieces import copy_portion, portions_of
from dedup_core.inputs.record_ids import StoredPart, write_identities
from dedup_core.inputs.rows import SourceFacts
from dedup_core.inputs.sources import Source
from dedup_core.inputs.text import ENTRY
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import READ, ReadFacts
from dedup_core.store.job import Job


def _options(job: Job, source: Source) -> SourceOptions:
    """All that reading a source depends on. Renaming comes later, so changing it does not read again."""
    options = job.config.sources.get(source.name, SourceOptions())
    return options.model_copy(
        update={"id": options.id or job.config.id, "sheet": source.sheet or options.sheet, "rename": {}}
    )


def _settings(job: Job) -> Any:
    sources = [(source.name, source.content, _options(job, source)) for source in job.sources]
    return sources, job.config.layout.part_rows


@stage(READ, "Reading records", _settings)
def read(out: Artifact, job: Job, kept_ids: Mapping[str, str] = {}) -> ReadFacts:
    """Read the sources in order. `Rows` is the view of the result.

    `kept_ids` are, by source, the id columns that an earlier version chose.
    """
    portions = [
        portion
        for number, source in enumerate(job.sources)
        for portion in portions_of(number, source, _options(job, source))
    ]
    copied = list(zip(portions, fan_out(copy_portion, portions, out, job.config.layout.part_rows), strict=True))
    sources: list[SourceFacts] = []
    parts: list[tuple[int, int, int]] = []
    tables: list[str] = []
    row_count = 0
    for number, source in enumerate(job.sources):
        pieces = [piece for portion, own in copied if portion.source.name == source.name for piece in own]
        with blaming(source.location):
            schema, aligned = align(out, {piece.name: piece.schema for piece in pieces}, all_text=source.is_delimited)
        stored = [
            StoredPart(len(parts) + position, position, aligned[position], f"{piece.name}-origins")
            for position, piece in enumerate(pieces)
        ]
        specified = _options(job, source).id
        id_column = write_identities(out, source, schema.names, stored, specified, kept_ids.get(source.name))
        sources.append(
            SourceFacts(
                name=source.name,
                columns=[name for name in schema.names if name != ENTRY],
                id_column=id_column,
                format=source.format,
                rows=sum(piece.size for piece in pieces),
                id_inferred=specified is None and id_column is not None,
                notes=list(dict.fromkeys(note for piece in pieces for note in piece.notes)),
            )
        )
        tables += aligned
        for piece in pieces:
            parts.append((number, row_count, piece.size))
            row_count += piece.size
    return {"rows": row_count, "sources": [source.stored() for source in sources], "parts": parts, "tables": tables}
