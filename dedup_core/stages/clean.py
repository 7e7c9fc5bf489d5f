"""The clean stage: rows become nodes."""

from math import ceil

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, Ints, column, order_of, owners_of, runs_of
from dedup_core.base.hashing import MISSING, combine, hash_one, hash_text, range_of
from dedup_core.base.parallel import fan_out
from dedup_core.base.take import take
from dedup_core.base.text.fold import PUNCTUATED, fold
from dedup_core.config.settings import Config
from dedup_core.inputs.input_part import InputPart, id_order, own_name
from dedup_core.inputs.rows import Rows, SourceFacts
from dedup_core.matchers.choice import matcher_of
from dedup_core.records.profile.schema import Schema
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import CLEAN, CleanFacts, DecisionFacts, ProfileFacts, ReadFacts
from dedup_core.store.job import Job

_ROWS_FOR_TWO_CORES = 20_000
"""From this size up, nodes are in two parts at least, so that blocking and clustering have two tasks."""


@stage(CLEAN, "Cleaning values", lambda job: (job.config.hard_rules, job.config.layout.part_rows))
def clean(
    out: Artifact,
    job: Job,
    read: Artifact[ReadFacts],
    profiled: Artifact[ProfileFacts],
    decided: Artifact[DecisionFacts],
) -> CleanFacts:
    """Clean every field, and shuffle the rows into hash order, where copies lie side by side and collapse."""
    rows, pairs = Rows(read), decided.read("pairs")
    part_count = max(1 + (rows.count >= _ROWS_FOR_TWO_CORES), ceil(rows.count / job.config.layout.part_rows))
    singled_out = np.union1d(column(pairs, "left_row"), column(pairs, "right_row"))
    shared = (out, rows, profiled, job.config, singled_out, part_count)
    fan_out(_clean_part, range(len(rows.parts)), *shared)
    counts = np.array(fan_out(_collapse_copies, range(part_count), out, len(rows.parts), len(rows.sources)))
    return {"rows": rows.count, "sizes": counts.sum(axis=1).tolist(), "by_source": counts.sum(axis=0).tolist()}


def _clean_part(
    part: int,
    out: Artifact,
    rows: Rows,
    profiled: Artifact[ProfileFacts],
    config: Config,
    singled_out: Ints,
    part_count: int,
) -> None:
    given, identity = InputPart(rows, part, config), rows.identity(part)
    record_ids = identity["record_id"]
    table, hashes = cleaned_rows(Schema.load(profiled), config, given.source, rows.text(part), record_ids)
    numbers, keys = rows.parts[part].first_row + np.arange(len(table)), column(identity, "key")
    # A decision is about one record, so that record gets a node to itself.
    alone = np.isin(numbers, singled_out)
    if prepared := matcher_of(profiled).prepare(given):
        for name, added in (prepared.columns | {"record_id": record_ids}).items():
            table = table.append_column(name, added)
        hashes = combine(hashes, prepared.hashes)
        alone |= ~prepared.match_their_copies | config.hard_rules.one_per_source
    hashes[alone] = combine(hashes[alone], keys[alone])
    table = table.append_column("hash", [hashes]).append_column("row", [numbers]).append_column("key", [keys])
    out.scatter("cleaned", part, table, range_of(hashes, part_count), part_count)


def cleaned_rows(
    schema: Schema, config: Config, source: SourceFacts, text: pa.Table, record_ids: pa.Array | pa.ChunkedArray
) -> tuple[pa.Table, Hashes]:
    """Rows of one source with their cleaned fields and hard rules' columns, and a hash of each."""
    table = schema.clean(source.name, text)
    hashes = np.full(len(table), hash_one(source.name))
    for values in table.columns[: len(schema.fields)]:
        hashes = combine(hashes, hash_text(values))
    for rule in ("must_agree", "always_match"):
        for number, name in enumerate(getattr(config.hard_rules, rule)):
            name = own_name(config, source.name, name)
            values = (
                hash_text(record_ids) if name == source.id_column else _hard_rule_values(schema, source, text, name)
            )
            table, hashes = table.append_column(f"{rule}{number}", [values]), combine(hashes, values)
    return table, hashes


def _hard_rule_values(schema: Schema, source: SourceFacts, text: pa.Table, name: str) -> Hashes:
    if name not in text.column_names:
        return np.full(len(text), MISSING)
    return np.where(schema.is_blank(source.name, name, text[name]), MISSING, hash_text(fold(text[name], PUNCTUATED)))


def _collapse_copies(part: int, out: Artifact, sender_count: int, source_count: int) -> list[int]:
    table = out.gather("cleaned", part, sender_count)
    # Configured matchers go by id order, so their nodes keep the lowest id among the copies.
    by_key = id_order(table) if "record_id" in table.column_names else order_of(column(table, "key"))
    order = by_key[order_of(column(table, "hash")[by_key])]
    offsets = runs_of(column(table, "hash")[order])
    nodes = take(table.drop_columns("key"), order[offsets[:-1]])
    out.write(f"nodes-{part}", nodes.append_column("copies", [np.diff(offsets).astype(np.int32)]))
    out.write(f"members-{part}", pa.table({"row": column(table, "row")[order], "position": owners_of(offsets)}))
    return [int(count) for count in np.bincount(column(nodes, "source"), minlength=source_count)]
