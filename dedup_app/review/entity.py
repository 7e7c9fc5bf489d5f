"""One entity: its records, its golden values, and the links that hold it together."""

from dataclasses import dataclass

import networkx as nx
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Ints, column
from dedup_core.base.hashing import combine
from dedup_core.publish import trace
from dedup_core.publish.entity_ids import spell
from dedup_core.publish.trace import GoldenValue, trace_golden
from dedup_core.query.opened import OpenVersion
from dedup_core.report.records import Shown, show
from dedup_core.storage.facts import CLUSTER, IDENTIFY, READ

PAGE = 30
"""How many records of an entity are shown at once."""
_SURE = 0.9


@dataclass(frozen=True)
class Link:
    """Two records, by their positions among those shown."""

    left: int
    right: int
    score: float
    forced: bool
    """A decision or a hard rule made it."""
    weak: bool
    """It is one of the strongest links that span the entity, and yet doubtful, or all that joins two groups."""
    side: list[int]
    """If it is one of those that span the entity: the smaller group that it attaches. Else empty."""


@dataclass(frozen=True)
class Entity:
    id: str
    size: int
    first: int
    """The position of the first record shown, the weakest being 0."""
    records: list[Shown]
    confidences: list[float]
    golden: dict[str, GoldenValue]
    links: list[Link]
    """The weakest first."""
    places: list[tuple[float, float]]
    """Where to draw each record, on the unit circle."""


def entity_ids(opened: OpenVersion, rows: Ints) -> list[str]:
    """The id of each row's entity."""
    ids: list[str] = spell(opened.beside(IDENTIFY, "ids", "entity", rows).to_numpy()).to_pylist()
    return ids


def rows_of_entity(opened: OpenVersion, entity_id: str) -> Ints:
    """An entity's rows, the weakest first. There are none if no entity has that id now."""
    rows = trace.rows_of_entity(opened.rows, opened.artifact(IDENTIFY), entity_id)
    strength = opened.clusterer.strength(_confidences(opened, rows))
    ordered: Ints = rows[np.argsort(strength, kind="stable")]
    return ordered


def fingerprint(opened: OpenVersion, rows: Ints) -> str:
    """A hash of these records' ids and values, in any order, by which to tell later that they have not changed."""
    keys, content = (opened.beside(READ, "identity", name, rows).to_numpy() for name in ("key", "content"))
    return f"{np.bitwise_xor.reduce(combine(keys, content)):x}"


def describe_entity(opened: OpenVersion, entity_id: str, first: int = 0) -> Entity:
    """An entity, with a page of its records and the links among those."""
    rows = rows_of_entity(opened, entity_id)
    shown = rows[first : first + PAGE]
    graph = _graph(opened, shown)
    tree = nx.maximum_spanning_tree(graph)
    order = list(nx.dfs_preorder_nodes(tree))
    angles = np.pi + 2 * np.pi * np.argsort(order) / len(order)
    return Entity(
        id=entity_id,
        size=len(rows),
        first=first,
        records=show(opened.rows, opened.schema, shown),
        confidences=_confidences(opened, shown).tolist(),
        golden=trace_golden(opened.rows, opened.schema, opened.config.output, rows),
        links=_links(graph, tree, _SURE if opened.matcher.learns else -np.inf),
        places=list(zip(np.cos(angles).tolist(), np.sin(angles).tolist(), strict=True)),
    )


def _confidences(opened: OpenVersion, rows: Ints) -> np.ndarray:
    return np.asarray(opened.beside(CLUSTER, "members", "confidence", rows))


def _graph(opened: OpenVersion, rows: Ints) -> nx.Graph[int]:
    """Every pair of these rows that could be compared, with the score that the run used or would have used."""
    graph: nx.Graph[int] = nx.empty_graph(len(rows))
    if len(rows) == 1:
        return graph
    nodes, sources, (left, right) = opened.nodes.of_rows(rows), opened.sources_of(rows), np.triu_indices(len(rows), 1)
    lower, higher = np.sort([nodes[left], nodes[right]], axis=0)

    def among(pairs: pa.Table) -> Ints:
        """The position of each pair of rows among these pairs of nodes, or -1."""
        names = column(pairs, "left") * opened.nodes.count + column(pairs, "right")
        return np.asarray(pc.index_in(lower * opened.nodes.count + higher, pa.array(names)).fill_null(-1))

    weights = opened.weigh(lower, higher).log_odds.copy()
    kept, settled = opened.kept_pairs(nodes), opened.forced_pairs()
    found, forced = among(kept), among(settled.filter(column(settled, "match"))) >= 0
    weights[found >= 0] = column(kept, "log_odds")[found[found >= 0]]
    scores, merges = opened.clusterer.shown(weights), opened.clusterer.merges(weights)
    rivals = opened.config.link & (sources[left] == sources[right]) & (lower != higher)
    content = opened.beside(READ, "identity", "content", rows).to_numpy()
    identical = content[left] == content[right]
    # Identical records are joined first, though another may score as high with each, so that one cut parts it from all.
    ranks = np.argsort(np.lexsort((np.nan_to_num(weights, nan=-np.inf), forced, lower == higher, identical)))
    for at in np.flatnonzero(forced | ~rivals):
        facts = {"score": float(scores[at]), "merges": merges[at], "forced": bool(forced[at])}
        graph.add_edge(int(left[at]), int(right[at]), weight=int(ranks[at]), **facts)
    return graph


def _links(graph: nx.Graph[int], tree: nx.Graph[int], sure: float) -> list[Link]:
    """The links of the tree, and every other that is enough to merge."""
    good = nx.Graph([ends for ends in graph.edges if graph.edges[ends]["merges"] or tree.has_edge(*ends)])
    bridges = {frozenset(ends) for ends in nx.bridges(good)}
    links = []
    for ends in sorted(good.edges, key=lambda ends: graph.edges[ends]["weight"]):
        side: list[int] = []
        if tree.has_edge(*ends):
            cut = nx.restricted_view(tree, [], [ends])
            side = min((sorted(nx.node_connected_component(cut, end)) for end in ends), key=len)
        score, forced = graph.edges[ends]["score"], graph.edges[ends]["forced"]
        weak = bool(side) and not forced and (score < sure or (len(side) > 1 and frozenset(ends) in bridges))
        links.append(Link(min(ends), max(ends), score, forced, weak, side))
    return sorted(links, key=lambda link: not link.weak)
