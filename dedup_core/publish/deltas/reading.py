"""Find the view that stands for an artifact."""

from collections.abc import Callable
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached

from dedup_core.publish.deltas.parts import Base, WorkingSet
from dedup_core.publish.deltas.splice import Splice
from dedup_core.publish.deltas.tables import TablesView
from dedup_core.publish.deltas.views import ClustersView, DecisionsView, IdsView, NodesView, PairsView, RowsView, View
from dedup_core.storage import facts
from dedup_core.storage.artifacts import Artifact

VIEWS: dict[str, type[View[Any]]] = {
    facts.READ: RowsView,
    facts.DECISIONS: DecisionsView,
    facts.CLEAN: NodesView,
    facts.SCORE: PairsView,
    facts.CLUSTER: ClustersView,
    facts.IDENTIFY: IdsView,
    facts.TABULATE: TablesView,
}


@cached(LRUCache(4), key=lambda working, base: working, lock=Lock())
def splice_of(working: WorkingSet, base: Callable[[], Base]) -> Splice:
    """Views share their numbering. The names of a working set's artifacts are hashes of its base's too."""
    return Splice(base(), working)


def tables_of(spliced: Artifact[facts.SpliceFacts]) -> TablesView:
    """For a reader who has an artifact's URL, and no version."""
    base, working = (list(map(spliced.beside, names)) for names in (spliced.facts["base"], spliced.facts["working"]))
    return TablesView.on(splice_of(WorkingSet._make(working), lambda: Base._make(base)), spliced.facts["summary"])
