"""When resolving a working set gives what resolving the whole table would, and is worth it."""

import operator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import column, order_of
from dedup_core.base.parallel import map_ahead
from dedup_core.base.take import take
from dedup_core.base.text.words import WordList
from dedup_core.inputs.rows import Rows
from dedup_core.model.drift import may_show_drift, values_changed
from dedup_core.publish.deltas.parts import Base, WorkingSet
from dedup_core.publish.deltas.splice import Splice, sources_of
from dedup_core.publish.plan import measures_values
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema
from dedup_core.stages.delta.reach import unmatched
from dedup_core.storage import facts
from dedup_core.storage.artifacts import Artifact
from dedup_core.store.job import Job
from dedup_core.store.versions import Version

FEWEST_RECORDS = 50_000
"""A smaller table is resolved whole about as quickly."""
MOST_TAKEN = 0.25
"""The share of the base that a working set may hold."""
MOST_CHANGED = 0.04
"""The share of a source that one update may change, and of the entities that it may disturb. No guard objects to it."""
_MOST_ROWS = 1_000_000


class NotLocal(Exception):
    """The whole table has to be resolved. The message says why, to follow the word "as"."""


@dataclass(frozen=True)
class _Sampled(Nodes):
    """The count and the first nodes of the whole table, without numbering the rest as a view would."""

    splice: Splice

    @property
    def count(self) -> int:
        return super().count + sum(self.splice.working.cleaned.facts["sizes"]) - len(self.splice.hidden_nodes)

    def sample(self, size: int) -> pa.Table:
        hidden, own = self.splice.hidden_nodes, Nodes(self.splice.working.cleaned)
        kept = np.setdiff1d(np.arange(min(size + len(hidden), super().count)), hidden, assume_unique=True)[:size]
        both = pa.concat_tables([self.take(kept), own.sample(size)])
        return take(both, order_of(column(both, "hash"))[:size])


def is_large(version: Version) -> bool:
    return version.facts(facts.READ)["rows"] >= FEWEST_RECORDS


def check_settings(job: Job, parent: Version, full: Version) -> None:
    config, has_ids = job.config, all(source["id_column"] for source in full.facts(facts.READ)["sources"])
    same_settings = config.model_dump(exclude={"guards"}) == parent.config.model_dump(exclude={"guards"})
    _refuse(config.matcher != "learned", f"[{config.matcher}] takes no deltas")
    _refuse(bool(job.pin.restores), "it is a rollback")
    _refuse(not job.pin.learned or job.pin.trial_labels, "the model is learned again")
    _refuse("regrouped" in full.facts(facts.CLUSTER), "an erasure or a rollback had kept earlier entities")
    _refuse(not same_settings, "the settings have changed")
    _refuse(bool(full.facts(facts.SEARCH_RULES)["neighbours"]), "any record may be among another's nearest neighbours")
    _refuse(bool(job.pin.decisions) and not has_ids, "a decision on a record without an id may pass to any other")
    # These may refuse a table, and that has to be known before its version is published.
    _refuse(full.facts(facts.TABULATE)["format"] == "xlsx", "the output is a workbook")
    _refuse(measures_values(config.output), "a golden rule reads numbers or dates")


def intact_base(parent: Version, full: Version, *, exports: bool) -> Base:
    """Hashing all of a large base would take longer than the update. So what is only searched is checked by its dates.

    What is copied from, into the working set or into the exported files, is hashed.
    """
    base = Base.of(full)
    copied: list[Artifact] = [base.rows, base.register, base.ids, *([base.tables, base.clusters] if exports else [])]
    checks = [one.is_complete if one in copied else one.seems_complete for one in base]
    checks += [one.is_complete for one in (*WorkingSet.of(parent), parent.artifact(facts.MOVES))] if parent.base else []
    _refuse(not all(map_ahead(operator.call, checks)), "a part of the store has to be made again")
    return Base._make(Artifact(one.url) for one in base)


def check_count(changed: int, parent: Version) -> None:
    """Spares the search for a working set that `check_changes` would refuse."""
    _check_share(changed, parent.facts(facts.READ)["rows"])


def check_reach(reached: Artifact[facts.ReachFacts], base: Rows) -> None:
    _refuse(not reached.facts["closed"], "the changes reach records that no scored pair leads to")
    most = min(MOST_TAKEN * base.count, _MOST_ROWS)
    _refuse(reached.facts["taken"] > most, "the changes since the last full version reach much of it")


def check_changes(before: Rows, after: Rows, parent: Version) -> None:
    """Given the working set before and after them."""
    added_or_edited = unmatched(after, before)
    deleted = WordList(after.all_names()).find(before.all_names()) < 0
    owners = np.append(sources_of(after)[added_or_edited], sources_of(before)[deleted])
    for number, source in enumerate(parent.facts(facts.READ)["sources"]):
        _check_share(int((owners == number).sum()), source["rows"])
    _refuse(any(after.schema(part) != before.schema(part.source) for part in after.parts), "the columns have changed")


def check_outcome(job: Job, splice: Splice, parent: Version) -> None:
    """What the guards might object to is left to them, and drift to a run that can learn again."""
    base, working, limit = splice.base, splice.working, job.config.guards.max_changed
    most = min(MOST_CHANGED, MOST_CHANGED if limit is None else limit) * parent.facts(facts.IDENTIFY)["entities"]
    _refuse(working.ids.facts["disturbed"] + working.ids.facts["changes"]["gone"] > most, "many entities change")
    if may_show_drift(max(working.reached.facts["taken"], working.rows.facts["rows"]), base.rows.facts["rows"]):
        schema, nodes = Schema.load(base.profiled), _Sampled(base.cleaned, splice)
        _refuse(values_changed(base.learned, nodes, schema, schema), "the records have drifted")


def _check_share(changed: int, records: int) -> None:
    _refuse(changed > MOST_CHANGED * records, f"over {MOST_CHANGED:.0%} of a source has changed")


def _refuse(holds: bool, reason: str) -> None:
    if holds:
        raise NotLocal(reason)
