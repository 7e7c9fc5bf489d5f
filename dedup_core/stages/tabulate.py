"""The stage that makes the tables which users read. `tables.parts` reads them back."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Hashes, Ints, column, order_of, runs_of
from dedup_core.base.parallel import each_column, fan_out
from dedup_core.base.take import take, take_values
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.text import ENTRY
from dedup_core.publish.columns import Columns
from dedup_core.publish.entity_ids import spell
from dedup_core.publish.formats import check_format, check_workbook_cells, entry_format, table_format
from dedup_core.publish.golden import survivors
from dedup_core.publish.links import SECTIONS, links_of
from dedup_core.publish.members import Members
from dedup_core.publish.plan import GoldenColumn, plan_golden
from dedup_core.publish.ranges import cut_points, sample_keys
from dedup_core.publish.review import write_review
from dedup_core.publish.tables import overlap_table, resolved_records
from dedup_core.records.profile.schema import Schema
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import TABULATE, ClusterFacts, IdentifyFacts, ProfileFacts, ReadFacts, TableFacts
from dedup_core.store.job import Job

_MERGED_FROM_CHARACTERS = 32_000
"""A longer list of ids would fit no spreadsheet cell. The entities table always has them all."""


@dataclass(frozen=True)
class _Work:
    out: Artifact
    profiled: Artifact[ProfileFacts]
    clusters: Artifact[ClusterFacts]
    ids: Artifact[IdentifyFacts]
    columns: Columns
    plan: list[GoldenColumn]
    cuts: Hashes
    format: str
    entry_format: str | None


@dataclass
class _Tally:
    sizes: Counter[int] = field(default_factory=Counter)
    overlap: Counter[tuple[int, ...]] = field(default_factory=Counter)
    linked: Counter[int] = field(default_factory=Counter)
    unreadable: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: _Tally) -> _Tally:
        return _Tally(**{name: counts + getattr(other, name) for name, counts in vars(self).items()})


def check_output(job: Job, rows: Rows) -> None:
    """Refuse what could never be published, before any time is spent on matching."""
    options, weighted = job.config.output, job.config.weighted
    check_format(rows, options)
    later = {weighted.entity_column} - {None} if weighted else set()  # The `number` stage may yet add this column.
    rules = {name: rule for name, rule in options.golden.items() if later.isdisjoint([name, rule.of, rule.by])}
    plan_golden(Columns.of(rows), Schema(fields=()), options.model_copy(update={"golden": rules}))


@stage(TABULATE, "Making the tables", lambda job: [job.config.output, job.config.layout.part_rows])
def tabulate(
    out: Artifact,
    job: Job,
    rows: Artifact[ReadFacts],
    profiled: Artifact[ProfileFacts],
    clusters: Artifact[ClusterFacts],
    ids: Artifact[IdentifyFacts],
) -> TableFacts:
    """Bring each entity's records together, in order of entity id, and make every published table."""
    columns, group_rows = Columns.of(Rows(rows)), job.config.layout.part_rows
    options, parts = job.config.output, range(len(columns.rows.parts))
    plan = plan_golden(columns, Schema.load(profiled), options)
    formats = table_format(columns.rows, options), entry_format(columns.rows, options)
    cuts = cut_points(fan_out(_sample_entities, parts, ids, group_rows), group_rows)
    work, groups = _Work(out, profiled, clusters, ids, columns, plan, cuts, *formats), len(cuts) + 1
    fan_out(_send_members, parts, work)
    tally = sum(fan_out(_merge_group, range(groups), work), _Tally())
    review = write_review(out, columns, clusters, group_rows)

    counts = {"entities": len(parts), "duplicates": groups, "golden": groups, "review": len(review)}
    counts["changes"] = ids.facts["groups"]
    overlap = [([columns.source_names[s] for s in sources], count) for sources, count in sorted(tally.overlap.items())]
    if len(columns.source_names) > 1:
        out.write("overlap-0", overlap_table(overlap))
        counts |= {"links": SECTIONS * groups, "overlap": 1}
    return {
        "format": work.format,
        "entries": work.entry_format,
        "linked": {name: tally.linked[at] for at, name in enumerate(columns.source_names) if "links" in counts},
        "parts": counts,
        "rows": {
            "entities": columns.rows.count,
            "duplicates": columns.rows.count - tally.sizes[1],
            "golden": tally.sizes.total(),
            "review": sum(review),
        },
        "entity_sizes": sorted(tally.sizes.items()),
        "overlap": overlap,
        "renamed": {own.name: own.published for own in columns.own if own.name != own.published},
        "unreadable": dict(sorted(tally.unreadable.items())),
        "views_of": {"rows": rows.name, "clusters": clusters.name, "ids": ids.name},
    }


def _sample_entities(part: int, ids: Artifact[IdentifyFacts], group_rows: int) -> Hashes:
    return sample_keys(column(ids.read(f"ids-{part}"), "entity"), group_rows)


def _send_members(part: int, work: _Work) -> None:
    records = resolved_records(work.columns, work.clusters, work.ids, part)
    if work.entry_format:
        records = records.append_column(ENTRY, work.columns.rows.originals(part)[ENTRY])
    records = take(records, order_of(column(records, "entity_id")))  # Every later take then runs along the table.
    groups = np.searchsorted(work.cuts, column(records, "entity_id"))
    work.out.scatter("members", part, records, groups, len(work.cuts) + 1)


def _merge_group(group: int, work: _Work) -> _Tally:
    table = work.out.gather("members", group, len(work.columns.rows.parts)).combine_chunks()
    members = Members(table, work.columns, Schema.load(work.profiled))
    sizes = np.diff(members.offsets)
    tally = _Tally(Counter(dict(np.transpose(np.unique(sizes, return_counts=True)).tolist())), _overlap(members))
    golden = {
        "entity_id": spell(column(table, "entity_id")[members.order[members.offsets[:-1]]]),
        "record_count": sizes,
        "merged_from": _merged_from(members),
    }
    for planned, made in zip(work.plan, each_column(partial(survivors, members), work.plan, len(table)), strict=True):
        golden[planned.published], tally.unreadable[planned.name] = made.values, made.unreadable
    merged = pa.table(golden)
    if work.format == "xlsx":  # A list of all an entity's values may be longer than any cell of the input.
        check_workbook_cells(merged, merged["entity_id"], "golden record")
    work.out.write(f"golden-{group}", merged)
    # Side by side, the records of an entity compress to little more than one.
    published = table.select([name for name in table.column_names if name != ENTRY])
    work.out.write(f"duplicates-{group}", take(published, members.order[members.in_company]))
    if len(work.columns.source_names) > 1:
        sections, tally.linked = links_of(members)
        for number, section in enumerate(sections):
            work.out.write(f"links-{number * (len(work.cuts) + 1) + group}", section)
    if work.entry_format:
        from dedup_core.publish.entries import merge_entries  # Its parsers are slow to import.

        entries = pa.LargeListArray.from_arrays(members.offsets, table[ENTRY].combine_chunks().take(members.ranked))
        work.out.write(f"entries-{group}", merge_entries(entries.to_pylist(), work.entry_format))
    return tally


def _merged_from(members: Members) -> pa.Array:
    records = take_values(members.table["record_id"].combine_chunks(), members.order)
    if len(members.columns.source_names) > 1:
        sources = members.columns.name_sources(members.source[members.order])
        records = pc.binary_join_element_wise(sources, records, pa.scalar(":", records.type))
    joined = pc.binary_join(pa.LargeListArray.from_arrays(members.offsets, records), pa.scalar("; ", records.type))
    too_long = pc.greater(pc.binary_length(joined), _MERGED_FROM_CHARACTERS)
    heads = pc.binary_slice(joined.filter(too_long).cast(pa.large_binary()), 0, _MERGED_FROM_CHARACTERS).to_pylist()
    cut = [head.rpartition(b"; ")[0].decode() + "; …" for head in heads]
    return pc.replace_with_mask(joined, too_long, pa.array(cut, joined.type)) if cut else joined


def _overlap(members: Members) -> Counter[tuple[int, ...]]:
    """How many entities have records from each combination of sources."""
    source_count = len(members.columns.source_names)
    if source_count == 1:
        return Counter({(0,): len(members.offsets) - 1})
    pairs: Ints = (members.owner * source_count + members.source)[members.order]
    owners, sources = np.divmod(pairs[runs_of(pairs)[:-1]], source_count)
    lists = pa.LargeListArray.from_arrays(runs_of(owners), pa.array(sources).cast(pa.string()))
    counts = pc.value_counts(pc.binary_join(lists, " ")).to_pylist()
    return Counter({tuple(map(int, count["values"].split())): count["counts"] for count in counts})
