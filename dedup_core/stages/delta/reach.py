"""Which rows of the base an update has to take into its working set."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Hashes, Ints, column, find, spans
from dedup_core.base.hashing import MISSING, combine
from dedup_core.base.parallel import fan_out, map_ahead
from dedup_core.base.text.words import WordList
from dedup_core.blocking.stored import StoredBlocks
from dedup_core.cluster.forced import hard_rule_names
from dedup_core.cluster.linkage import Components
from dedup_core.inputs.rows import UNLISTED, Rows, text_of
from dedup_core.matchers.choice import matcher_of
from dedup_core.publish.deltas.parts import Base, WorkingSet, rows_in, whole
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema
from dedup_core.stages.clean import cleaned_rows
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import CHAINS, REACH, ChainFacts, ChangeFacts, CleanFacts, ReachFacts, ReadFacts
from dedup_core.store.additions import read_additions
from dedup_core.store.decide import rows_of
from dedup_core.store.decision_log import read_log
from dedup_core.store.job import Job

type Edit = tuple[Artifact[ReadFacts], Artifact[ReadFacts]]
"""Some rows before and after the changes."""

type _Records = tuple[int, pa.Table, pa.Table]
"""The number of a source, and the values and identities of some of its records."""

_LOG_ODDS = np.arange(-20, 20, 0.01, dtype=np.float32)
"""Asking of these which merge or are suggested is quicker than asking it of every pair."""


@stage(REACH, "Finding what the changes touch", lambda job: (job.pin.standing, job.pin.additions))
def reach(
    out: Artifact,
    job: Job,
    base: Base,
    earlier: WorkingSet | None,
    changed: Artifact[ChangeFacts],
    edit: Edit | None,
    whole_input: bool,
) -> ReachFacts:
    """The rows that are named, those that a named or a new record has a kept pair with, and all that are tied to these.

    So the only kept pairs that lead out of the working set are weak ones between nodes that are as they were.
    `changed` are the changes to the base, and `edit` those to the records that it lacks. This holds a few numbers for
    each row of the base.
    """
    rows, nodes = Rows(base.rows), Nodes(base.cleaned)
    records = [(at, changed.read(f"values-{at}"), changed.read(f"identity-{at}")) for at in range(len(rows.sources))]
    records += _only_in(Rows(edit[1]), Rows(edit[0])) if edit else []
    new, named = _as_nodes(job, base, records), _named(job, base, changed, whole_input=whole_input)
    with ThreadPoolExecutor(1) as pool:  # Each search has steps that keep only one core busy.
        matched = pool.submit(_matched, base, new)
        components, touched = _ties(job, base, named)
        touched[np.concatenate([*fan_out(_alike, nodes.parts, nodes, new), matched.result()])] = True
    touched[components[touched]] = True  # A component goes by the number of its first node.
    if earlier:
        touched[components[column(earlier.reached.read("hidden"), "node")]] = True
    hidden = np.flatnonzero(touched[components])
    taken = np.sort(np.concatenate(fan_out(_rows_of, nodes.parts, nodes, hidden)))
    out.write("hidden", pa.table({"node": hidden}))
    out.write("taken", pa.table({"row": taken}))
    out.write("new", pa.table({"row": np.setdiff1d(taken, rows_in(earlier.reached)) if earlier else taken}))
    # A stranger under the former id of a record that has another now would be given that record's key.
    keys = np.concatenate([column(identity, "key") for *_, identity in records])
    holders = rows.find_keys(keys if rows.rekeyed else keys[:0])
    return {"taken": len(taken), "closed": bool(np.isin(holders[holders >= 0], taken).all())}


@stage(CHAINS, "Checking the largest blocks")
def chained(out: Artifact, job: Job, base: Base, edit: Edit, cleaned: Artifact[CleanFacts]) -> ChainFacts:
    """Count the nodes in blocks that no key could split. There, which pairs are compared depends on every member."""
    splits, nodes = column(base.blocks.read("splits"), "block"), Nodes(cleaned)
    gone = _as_nodes(job, base, list(_only_in(Rows(edit[0]), Rows(edit[1]))))
    tables = [gone, *map(nodes.read, nodes.parts)]
    return {"nodes": sum(int((find(splits, _block_ids(base, table)[1]) >= 0).sum()) for table in tables)}


def _named(job: Job, base: Base, changed: Artifact[ChangeFacts], *, whole_input: bool) -> Ints:
    """The rows of the changes, of the added records, and of any decision that stands or that the base applied.

    Those that are in no input are among them if they have to move behind the records of a `whole_input`.
    """
    rows, log, applied = Rows(base.rows), read_log(job.store, job.pin.decisions), base.decided.read("pairs")
    decided = np.array([log.keys[record] for pair in log.standing for record in pair], np.uint64)
    added = [one.record for one in read_additions(job.store, *job.pin.additions)]
    found = [column(changed.read("named"), "row"), rows.find_keys(decided), rows_of(rows, added)]
    found += [column(applied, "left_row"), column(applied, "right_row")]
    if whole_input and base.rows.facts.get("unlisted"):
        found.append(np.flatnonzero(rows.input_rows() == UNLISTED))
    named = np.concatenate(found)
    return named[named >= 0]


def unmatched(rows: Rows, others: Rows) -> Flags:
    """Which records the others lack, or have with other values."""

    def states(of: Rows) -> Hashes:
        return combine(of.all_names(), column(whole(of.artifact, "identity", len(of.parts), ["content"]), "content"))

    return WordList(states(others)).find(states(rows)) < 0


def _only_in(rows: Rows, others: Rows) -> Iterator[_Records]:
    lacking = unmatched(rows, others)
    for part in rows.parts:
        own = np.flatnonzero(lacking[part.first_row :][: part.size])
        yield part.source, rows.originals(part).take(own), rows.identity(part).take(own)


def _as_nodes(job: Job, base: Base, records: list[_Records]) -> pa.Table:
    schema, sources, tables = Schema.load(base.profiled), Rows(base.rows).sources, []
    for number, values, identity in records:
        source = sources[number]
        table, hashes = cleaned_rows(schema, job.config, source, text_of(values, source), identity["record_id"])
        tables.append(table.append_column("hash", [hashes]))
    nodes = pa.concat_tables(tables)
    return nodes.take(np.unique(column(nodes, "hash"), return_index=True)[1]).combine_chunks()


def _block_ids(base: Base, nodes: pa.Table) -> tuple[Ints, Hashes]:
    candidates = matcher_of(base.profiled).candidates(base.learned, base.searched)
    return candidates.block_ids(nodes, column(base.blocks.read("splits"), "block"))


def _matched(base: Base, new: pa.Table) -> Ints:
    """The nodes of the base with which a new one makes a pair that a run would keep."""
    nodes, (positions, blocks) = Nodes(base.cleaned), _block_ids(base, new)
    entries, members = StoredBlocks(base.blocks, nodes.count).members(blocks)
    if not len(members):
        return members
    members, positions = np.divmod(np.unique(members * len(new) + positions[entries]), len(new))
    needed, places = np.unique(members, return_inverse=True)
    stored = fan_out(_take_nodes, nodes.parts, nodes, needed, new.column_names)
    table = pa.concat_tables([new, *stored]).combine_chunks()
    hashes, others = column(table, "hash"), len(new) + places
    lower = np.where(hashes[positions] < hashes[others], positions, others)
    kept, _ = matcher_of(base.profiled).scorer(table, base.learned).plausible(lower, positions + others - lower)
    return members[kept]


def _take_nodes(part: int, nodes: Nodes, wanted: Ints, columns: list[str]) -> pa.Table:
    return nodes.artifact.take_once(f"nodes-{part}", _positions(part, nodes, wanted), columns)


def _rows_of(part: int, nodes: Nodes, wanted: Ints) -> Ints:
    members, positions = nodes.members(part), _positions(part, nodes, wanted)
    starts, stops = (np.searchsorted(column(members, "position"), positions + end) for end in (0, 1))
    return column(members, "row")[spans(starts, stops - starts)]


def _positions(part: int, nodes: Nodes, wanted: Ints) -> Ints:
    """Within a part, of those of some ascending nodes that it has."""
    start, stop = np.searchsorted(wanted, nodes.offsets[part : part + 2])
    return wanted[start:stop] - int(nodes.offsets[part])


def _alike(part: int, nodes: Nodes, new: pa.Table) -> Ints:
    """The nodes of a part of which a new one is a copy, or with which it shares a value that always matches."""
    names = ["hash", *hard_rule_names(new, "always_match")]
    stored = nodes.read(part, names)
    found = [WordList(np.setdiff1d(column(new, name), [MISSING])).find(column(stored, name)) >= 0 for name in names]
    return int(nodes.offsets[part]) + np.flatnonzero(np.any(found, axis=0))


def _ties(job: Job, base: Base, rows: Ints) -> tuple[Ints, Flags]:
    """Each node's component, and whether it holds one of these rows or has a kept pair with one that does.

    A pair ties its nodes if it may merge them or be suggested, and in a link always, as any may be a rival. Were the
    weaker ones to count, a large table would be mostly one component.
    """
    nodes, clusterer = Nodes(base.cleaned), matcher_of(base.profiled).clusterer(job.config)
    components, named = Components(nodes.count), np.zeros(nodes.count, np.bool_)
    named[nodes.of_rows(rows)] = True
    loose = _LOG_ODDS[~(clusterer.merges(_LOG_ODDS) | clusterer.suggests(_LOG_ODDS))]
    touched, weakest = named.copy(), -np.inf if job.config.link else loose.max(initial=-np.inf)
    forced = whole(base.clusters, "forced", base.clusters.facts["forced"])
    components.join(column(forced, "left"), column(forced, "right"))

    def pairs_of(part: int) -> tuple[Ints, Ints, Ints]:
        pairs = base.scored.read(f"pairs-{part}", ["left", "right", "log_odds"])
        left, right, log_odds = (column(pairs, name) for name in pairs.column_names)
        tied = np.flatnonzero(log_odds >= weakest)
        return left.take(tied), right.take(tied), np.append(right[named[left]], left[named[right]])

    for left, right, others in map_ahead(pairs_of, nodes.parts):
        components.join(left, right)
        touched[others] = True
    return components.labels(), touched
