"""The artifacts that a full version would have, put together from a base and a working set as they are read."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Ints, column, find, offsets_of, order_of, with_columns
from dedup_core.base.errors import Damaged
from dedup_core.base.hashing import range_of
from dedup_core.base.text.words import WordList
from dedup_core.inputs.rows import Rows
from dedup_core.publish.deltas.interleaving import Interleaving
from dedup_core.publish.deltas.parts import whole
from dedup_core.publish.deltas.splice import Splice
from dedup_core.records.clean.nodes import Nodes
from dedup_core.storage import facts
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.journal import Content

type Columns = Sequence[str] | None

_NODE_ENDS, _ROW_ENDS = ("left", "right"), ("left_row", "right_row")


@dataclass(frozen=True)
class View[F](Artifact[F]):
    """No folder has its name, which is a hash of the working set's names."""

    splice: Splice = field(compare=False, repr=False)
    summary: dict[str, Any] = field(compare=False, repr=False)
    """The version's, which has the facts of the whole table."""
    of: ClassVar[str]
    """What `Base` and `WorkingSet` call the two artifacts."""

    @classmethod
    def on[Kind: View[Any]](cls: type[Kind], splice: Splice, summary: dict[str, Any]) -> Kind:
        digest = hashlib.sha256(" ".join(splice.working.named().values()).encode()).hexdigest()[:24]
        return cls(f"{getattr(splice.working, cls.of).url.rpartition('/')[0]}/{digest}", splice, summary)

    @property
    def stored(self) -> Artifact[F]:
        artifact: Artifact[F] = getattr(self.splice.base, self.of)
        return artifact

    @property
    def own(self) -> Artifact[F]:
        artifact: Artifact[F] = getattr(self.splice.working, self.of)
        return artifact

    @cached_property
    def manifest(self) -> Content:
        return {"facts": self._facts(), "seconds": self.own.manifest["seconds"]}

    def read(self, name: str, columns: Columns = None) -> pa.Table:
        kind, _, number = name.partition("-")
        table = self._table(kind, int(number or 0), columns)
        return table if columns is None else table.select(columns)

    def _facts(self) -> object:
        return self.summary[self.stage]

    def _table(self, kind: str, part: int, columns: Columns) -> pa.Table:
        """A table with at least these columns."""
        raise NotImplementedError

    def _damage(self) -> Damaged | None:
        needed: list[Artifact] = [self.stored, self.own, self.splice.working.reached, self.splice.working.placed]
        return next(filter(None, map(Artifact._damage, needed)), None)


class RowsView(View[facts.ReadFacts]):
    of = "rows"

    def schema(self, name: str) -> pa.Schema:
        return Rows(self.stored).schema(self.facts["tables"].index(name))

    def take(self, name: str, rows: Ints, columns: Columns = None) -> pa.Table:
        kind, _, part = name.partition("-")
        return self._table(kind, int(part), columns, rows)

    def _table(self, kind: str, part: int, columns: Columns, rows: Ints | None = None) -> pa.Table:
        name = self.stored.facts["tables"][part] if kind == "rows" else f"{kind}-{part}"
        table = self.splice.by_row(part, self.stored.read(name, columns), self.own, kind, rows)
        if kind != "identity" or "input_row" not in table.column_names:
            return table
        placed = self.splice.working.placed
        base = placed.read(f"listed-{part}") if placed.facts["listed"] else self.stored.read(name, ["input_row"])
        input_rows = self.splice.rows.merge(part, base, placed.read("own", ["input_row"]), rows=rows)
        return with_columns(table, input_row=input_rows["input_row"])


class DecisionsView(View[facts.DecisionFacts]):
    of = "decided"

    def _table(self, kind: str, part: int, columns: Columns) -> pa.Table:
        """A working set has every record that a decision names."""
        return _renumbered(self.own.read(kind), _ROW_ENDS, self.splice.rows.of_own)


class NodesView(View[facts.CleanFacts]):
    of = "cleaned"

    def _facts(self) -> facts.CleanFacts:
        gone = column(Nodes(self.stored).take(self.splice.nodes.removed, ["source"]), "source")
        counts = np.add(self.stored.facts["by_source"], self.own.facts["by_source"])
        return {
            "rows": int(self.splice.rows.sizes.sum()),
            "sizes": self.splice.nodes.sizes.tolist(),
            "by_source": (counts - np.bincount(gone, minlength=len(counts))).tolist(),
        }

    def _table(self, kind: str, part: int, columns: Columns) -> pa.Table:
        if kind == "members":
            return self._members(part)
        rows, base = self.splice.rows, self.stored.read(f"nodes-{part}", columns)
        own = self.splice.own_by_node(self.own, kind, base.column_names)
        if "row" in base.column_names:
            base, own = _renumbered(base, ["row"], rows.of_base), _renumbered(own, ["row"], rows.of_own)
        return self.splice.nodes.merge(part, base, own)

    def _members(self, part: int) -> pa.Table:
        def by_node(nodes: Nodes, part: int) -> pa.Table:
            members = nodes.members(part)
            return with_columns(members, position=nodes.offsets[part] + column(members, "position"))

        rows, nodes, own_nodes = self.splice.rows, self.splice.nodes, Nodes(self.own)
        base, own = by_node(Nodes(self.stored), part), pa.concat_tables(by_node(own_nodes, p) for p in own_nodes.parts)
        own = own.filter(nodes.is_in(part, column(own, "position")))
        base, own = _renumbered(base, ["row"], rows.of_base), _renumbered(own, ["row"], rows.of_own)
        members = _both(nodes, ["position"], base, own)
        positions = column(members, "position") - Nodes(self).offsets[part]
        return with_columns(members, position=positions).take(order_of(positions))


class PairsView(View[facts.ScoreFacts]):
    of = "scored"

    def _table(self, kind: str, part: int, columns: Columns) -> pa.Table:
        nodes = self.splice.nodes
        own = _renumbered(self.splice.own_by_node(self.own, kind), _NODE_ENDS, nodes.of_own)
        # A pair with one end in the working set is a weak one, and that end has not changed unless it is gone.
        base = self.stored.read(f"{kind}-{part}")
        base = base.filter(np.maximum(*(nodes.of_base(column(base, end)) for end in _NODE_ENDS)) >= 0)
        pairs = pa.concat_tables([_renumbered(base, _NODE_ENDS, self.splice.nodes_now), own])
        left, right, offsets = column(pairs, "left"), column(pairs, "right"), offsets_of(nodes.sizes)
        kept = np.flatnonzero((left >= offsets[part]) & (left < offsets[part + 1]) & (right >= 0))
        return pairs.take(kept[order_of(left[kept] * offsets[-1] + right[kept])])


class ClustersView(View[facts.ClusterFacts]):
    of = "clusters"

    def _table(self, kind: str, part: int, columns: Columns) -> pa.Table:
        splice, name = self.splice, f"{kind}-{part}"
        if kind == "members":  # The two sides number their clusters alike, but not their entities.
            members = splice.by_row(part, self.stored.read(name), self.own, kind)
            entities = column(IdsView.on(splice, self.summary).read(f"ids-{part}"), "entity")
            return with_columns(members, cluster=entities.view(np.int64))
        if kind == "labels":
            own = splice.own_by_node(self.own, kind, ["torn"])
            return splice.nodes.merge(part, self.stored.read(name, ["torn"]), own)
        own = whole(self.own, kind, self.own.facts["forced" if kind == "forced" else "groups"])
        numbering = (splice.nodes, _NODE_ENDS) if kind == "forced" else (splice.rows, _ROW_ENDS)
        return _both(*numbering, self.stored.read(name), own[:0] if part else own)


class IdsView(View[facts.IdentifyFacts]):
    of = "ids"

    def _table(self, kind: str, part: int, columns: Columns) -> pa.Table:
        name = f"{kind}-{part}"
        if kind == "ids":
            return self.splice.by_row(part, self.stored.read(name), self.own, kind)
        own = whole(self.own, kind, self.own.facts["groups"])
        if kind == "changes":
            return own[:0] if part else own
        own = own.filter(range_of(column(own, "entity"), self.facts["groups"]) == part)
        if kind == "asleep":
            return own
        base = self.stored.read(name)
        if kind == "awake":  # A claim's successor is the id of its record's entity.
            stale = WordList(self.splice.taken_entities).find(column(base, "successor"))
        else:
            stale = find(column(own, "entity"), column(base, "entity"))
        both = pa.concat_tables([base.filter(stale < 0), own])
        return both.take(order_of(column(both, "entity")))


def _renumbered(table: pa.Table, names: Sequence[str], number_of: Callable[[Ints], Ints]) -> pa.Table:
    return with_columns(table, **{name: number_of(column(table, name)) for name in names})


def _both(numbering: Interleaving, names: Sequence[str], base: pa.Table, own: pa.Table) -> pa.Table:
    """Two tables that refer to rows or nodes, as one. No row of the base's refers to a kept and a removed one."""
    base = base.filter(numbering.of_base(column(base, names[0])) >= 0)
    return pa.concat_tables([_renumbered(base, names, numbering.of_base), _renumbered(own, names, numbering.of_own)])
