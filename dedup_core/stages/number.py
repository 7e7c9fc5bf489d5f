"""The number stage: fill the weighted match's column of whole-number entity ids. No id that is there ever changes."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Ints, column, offsets_of
from dedup_core.base.parallel import fan_out
from dedup_core.inputs.input_part import InputPart, id_order
from dedup_core.inputs.rows import Rows
from dedup_core.matchers.weighted import adopted_numbers
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import NUMBER, ClusterFacts, ReadFacts
from dedup_core.store.job import Job

_NONE = np.iinfo(np.int64).max


def entity_column(job: Job) -> str | None:
    return job.config.weighted.entity_column if job.config.weighted else None


@stage(NUMBER, "Numbering entities", lambda job: (entity_column(job), job.config.sources))
def number(out: Artifact, job: Job, read: Artifact[ReadFacts], clusters: Artifact[ClusterFacts]) -> ReadFacts:
    """Write the rows again with that column complete, for `Rows` to view and `tabulate` to publish.

    New ids are handed out in id order over the whole table, so this holds every record's id, and no more of it.
    """
    rows, name = Rows(read), entity_column(job) or ""
    parts = list(InputPart.all_of(rows, job.config))
    numbers = _complete(pa.concat_tables(_records(part, name, clusters) for part in parts))
    pieces = np.split(numbers, offsets_of(np.array([len(part) for part in parts]))[1:-1])
    tables = fan_out(_write_part, zip(parts, pieces, strict=True), out, name)
    sources = {
        part.source.name: replace(part.source, columns=list(dict.fromkeys([*part.source.columns, part.own_name(name)])))
        for part in parts
    }
    return read.facts | {"sources": [source.stored() for source in sources.values()], "tables": tables}


def _records(part: InputPart, name: str, clusters: Artifact[ClusterFacts]) -> pa.Table:
    records = {
        "source": np.full(len(part), part.rows.parts[part.number].source),
        "record_id": part.rows.identity(part.number)["record_id"],
        "cluster": clusters.read(f"members-{part.number}")["cluster"],
        "adopted": adopted_numbers(part, name).fill_null(_NONE),
    }
    return pa.table(records)


def _complete(records: pa.Table) -> Ints:
    """A record's own id, else the lowest in its cluster, else the next that is free."""
    order, adopted = id_order(records), column(records, "adopted")
    labels, firsts = np.unique(column(records, "cluster")[order], return_index=True)
    owners = np.searchsorted(labels, column(records, "cluster"))
    numbers = np.full(len(labels), _NONE)
    np.minimum.at(numbers, owners, adopted)
    new = np.flatnonzero(numbers == _NONE)
    numbers[new[np.argsort(firsts[new])]] = adopted[adopted != _NONE].max(initial=0) + 1 + np.arange(len(new))
    return np.where(adopted != _NONE, adopted, numbers[owners])


def _write_part(numbered: tuple[InputPart, Ints], out: Artifact, name: str) -> str:
    part, numbers = numbered
    originals = part.rows.originals(part.number)
    columns = dict(zip(originals.column_names, originals.columns, strict=True)) | {part.own_name(name): numbers}
    out.write(f"identity-{part.number}", part.rows.identity(part.number))
    out.write(f"rows-{part.number}", pa.table(columns))
    return f"rows-{part.number}"
