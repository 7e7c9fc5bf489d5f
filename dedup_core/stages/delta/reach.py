"""Which rows of the base an update has to take into its working set."""

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Hashes, Ints, column, find
from dedup_core.base.hashing import combine
from dedup_core.blocking.stored import StoredBlocks
from dedup_core.cluster.linkage import Components
from dedup_core.inputs.rows import Rows
from dedup_core.matchers.choice import matcher_of
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema
from dedup_core.stages.clean import cleaned_rows
from dedup_core.stages.delta.parts import Base, WorkingSet, rows_in, whole
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import REACH, ChangeFacts, ReachFacts, ReadFacts
from dedup_core.store.additions import read_additions
from dedup_core.store.decide import rows_of
from dedup_core.store.decision_log import read_log
from dedup_core.store.job import Job


@stage(REACH, "Finding the changed records", lambda job: (job.pin.standing, job.pin.additions))
def named_rows(
    out: Artifact, job: Job, base: Base, earlier: WorkingSet | None, changed: Artifact[ChangeFacts]
) -> ReachFacts:
    """The rows that the changes, the added records or any decision name."""
    rows, log = Rows(base.rows), read_log(job.store, job.pin.decisions)
    decided = np.array([log.keys[record] for pair in log.standing for record in pair], np.uint64)
    added = [one.record for one in read_additions(job.store, *job.pin.additions)]
    named = np.concatenate([column(changed.read("named"), "row"), rows.find_keys(decided), rows_of(rows, added)])
    return _write(out, named[named >= 0], earlier, closed=True)


@stage(REACH, "Finding what they touch")
def reached_rows(
    out: Artifact,
    job: Job,
    base: Base,
    earlier: WorkingSet | None,
    named: Artifact[ReachFacts],
    before: Artifact[ReadFacts],
    after: Artifact[ReadFacts],
) -> ReachFacts:
    """The `named` rows, those that a record which is new in `after` may match, and all that are tied to these.

    It holds a few numbers for each row of the base.
    """
    nodes, new = Nodes(base.cleaned), _new_nodes(job, base, Rows(before), Rows(after))
    node_of, components = nodes.by_row(), _components(base)
    touched = np.zeros(nodes.count, np.bool_)
    touched[components[np.append(node_of[rows_in(named)], _matched(base, new))]] = True
    taken = touched[components[node_of]]
    taken[rows_in(earlier.reached) if earlier else []] = True
    closed = _has_whole_entities(base, taken) and not _in_a_chain(base, new, np.unique(node_of[taken]))
    # A stranger under the former id of a record that has another now would be given that record's key.
    keys = np.concatenate([column(Rows(after).identity(part), "key") for part in Rows(after).parts])
    holders = Rows(base.rows).find_keys(keys if Rows(base.rows).rekeyed else keys[:0])
    return _write(out, np.flatnonzero(taken), earlier, closed=closed and bool(taken[holders[holders >= 0]].all()))


def _write(out: Artifact, rows: Ints, earlier: WorkingSet | None, *, closed: bool) -> ReachFacts:
    former = rows_in(earlier.reached) if earlier else rows[:0]
    out.write("taken", pa.table({"row": (taken := np.union1d(rows, former))}))
    out.write("new", pa.table({"row": np.setdiff1d(taken, former, assume_unique=True)}))
    return {"taken": len(taken), "closed": closed}


def _new_nodes(job: Job, base: Base, before: Rows, after: Rows) -> pa.Table:
    def versions(rows: Rows, part: int) -> Hashes:
        return combine(rows.names(part), column(rows.identity(part), "content"))

    schema, tables = Schema.load(base.profiled), []
    known = np.sort(np.concatenate([versions(before, part) for part in range(len(before.parts))]))
    for number, part in enumerate(after.parts):
        new = np.flatnonzero(find(known, versions(after, number)) < 0)
        text, ids = after.text(number).take(new), after.identity(number)["record_id"].take(new)
        table, hashes = cleaned_rows(schema, job.config, after.sources[part.source], text, ids)
        tables.append(table.append_column("hash", [hashes]))
    return pa.concat_tables(tables).combine_chunks()


def _block_ids(base: Base, nodes: pa.Table) -> tuple[Ints, Hashes]:
    candidates = matcher_of(base.profiled).candidates(base.learned, base.searched)
    return candidates.block_ids(nodes, column(base.blocks.read("splits"), "block"))


def _matched(base: Base, new: pa.Table) -> Ints:
    """The nodes of the base with which a new one makes a pair that a run would keep, or of which it is a copy."""
    positions, blocks = _block_ids(base, new)
    entries, members = StoredBlocks(base.blocks, Nodes(base.cleaned).count).members(blocks)
    members, positions = np.divmod(np.unique(members * len(new) + positions[entries]), max(1, len(new)))
    needed, places = np.unique(members, return_inverse=True)
    table = pa.concat_tables([new, Nodes(base.cleaned).take(needed, new.column_names)]).combine_chunks()
    hashes, others = column(table, "hash"), len(new) + places
    lower = np.where(hashes[positions] < hashes[others], positions, others)
    kept, _ = matcher_of(base.profiled).scorer(table, base.learned).plausible(lower, positions + others - lower)
    nodes = Nodes(base.cleaned)
    stored = np.concatenate([column(nodes.read(part, ["hash"]), "hash") for part in nodes.parts])
    copies = find(stored, column(new, "hash"))
    return np.append(members[kept], copies[copies >= 0])


def _components(base: Base) -> Ints:
    """Every kept pair counts, since one that does not merge may still be a rival or a suggestion."""
    components = Components((nodes := Nodes(base.cleaned)).count)
    forced = whole(base.clusters, "forced", base.clusters.facts["forced"])
    components.join(column(forced, "left"), column(forced, "right"))
    for pairs in (base.scored.read(f"pairs-{part}", ["left", "right"]) for part in nodes.parts):
        components.join(column(pairs, "left"), column(pairs, "right"))
    return components.labels()


def _has_whole_entities(base: Base, taken: Flags) -> bool:
    """After an erasure, an entity may hold records that no pair ties together."""
    entities = column(whole(base.ids, "ids", len(base.rows.facts["parts"])), "entity")
    return bool((find(np.unique(entities[taken]), entities[~taken]) < 0).all())


def _in_a_chain(base: Base, new: pa.Table, taken: Ints) -> bool:
    """In a block that no key could split, which pairs are compared depends on all its members."""
    if not len(splits := column(base.blocks.read("splits"), "block")):
        return False
    nodes = pa.concat_tables([new, Nodes(base.cleaned).take(taken, new.column_names)]).combine_chunks()
    return bool((find(splits, _block_ids(base, nodes)[1]) >= 0).any())
