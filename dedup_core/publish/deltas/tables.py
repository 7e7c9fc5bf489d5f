"""The published tables of a delta version: the base's, with the working set's entities in place of the taken ones."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dedup_core.base.arrays import Hashes, Ints, column, with_columns
from dedup_core.base.hashing import hash_text
from dedup_core.base.text.words import WordList
from dedup_core.inputs.rows import Rows, record_keys
from dedup_core.inputs.text import TEXT
from dedup_core.publish.deltas.interleaving import Interleaving
from dedup_core.publish.deltas.views import ClustersView, Columns, IdsView, RowsView, View
from dedup_core.publish.entity_ids import parse_all
from dedup_core.publish.links import SECTIONS
from dedup_core.publish.review import in_review_order
from dedup_core.publish.tables import overlap_table
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import TableFacts


class TablesView(View[TableFacts]):
    of = "tables"

    def beside(self, name: str) -> Artifact:
        """The view in place of an artifact that the base's tables are views of."""
        views = (kind.on(self.splice, self.summary) for kind in (RowsView, ClustersView, IdsView))
        return next(view for view in views if view.stage == name.partition("/")[0])

    def _table(self, kind: str, part: int, columns: Columns) -> pa.Table:
        if kind == "overlap":
            return overlap_table(self.facts["overlap"])
        ordered_as = "golden" if kind == "entries" else kind
        count = _parts(self.stored, ordered_as)
        section, place = divmod(part, count)
        if (key := (ordered_as, section)) not in self._interleavings:
            self._interleavings[key] = self._interleave(*key)
        own = pa.concat_tables(_section(self.own, kind, section, _parts(self.own, ordered_as)))
        table = self._interleavings[key].merge(place, self.stored.read(f"{kind}-{part}"), own)
        if kind == "duplicates":
            names, input_rows = self._input_rows
            own_names = record_keys(self._source_hashes[column(table, "source")], table["record_id"])
            return with_columns(table, input_row=input_rows[names.find(own_names)])
        return in_review_order(table) if kind == "review" else table

    def _interleave(self, kind: str, section: int) -> Interleaving:
        key_of: Callable[[pa.Table], NDArray[Any]]
        columns, key_of = (None, _falling_scores) if kind == "review" else (["entity_id"], _entities)
        base, own = (_section(one, kind, section, _parts(one, kind), columns) for one in (self.stored, self.own))
        keys = list(map(key_of, base))
        if kind == "review":
            taken = self._taken_names.find(self._left_names(pa.concat_tables(base)))
        else:
            taken = WordList(self.splice.taken_entities).find(np.concatenate(keys))
        return Interleaving.by_key(keys, np.flatnonzero(taken >= 0), key_of(pa.concat_tables(own)))

    def _left_names(self, review: pa.Table) -> Hashes:
        several = len(self._source_hashes) > 1
        return record_keys(hash_text(review["left_source"]) if several else self._source_hashes[0], review["left_id"])

    @cached_property
    def _interleavings(self) -> dict[tuple[str, int], Interleaving]:
        return {}

    @cached_property
    def _source_hashes(self) -> Hashes:
        return hash_text(pa.array([source.name for source in Rows(self.splice.base.rows).sources], TEXT))

    @cached_property
    def _taken_names(self) -> WordList:
        return WordList(Rows(self.splice.base.rows).all_names()[self.splice.rows.removed])

    @cached_property
    def _input_rows(self) -> tuple[WordList, Ints]:
        """A record's row in the input shifts with each one that comes or goes before it."""
        rows = Rows(RowsView.on(self.splice, self.summary))
        return WordList(rows.all_names()), rows.input_rows()


def _parts(tables: Artifact[TableFacts], kind: str) -> int:
    """How many parts a section of a table has. Each section is in order by itself."""
    return tables.facts["parts"][kind] // (SECTIONS if kind == "links" else 1)


def _section(
    tables: Artifact[TableFacts], kind: str, section: int, count: int, columns: Columns = None
) -> list[pa.Table]:
    return [tables.read(f"{kind}-{section * count + part}", columns) for part in range(count)]


def _entities(table: pa.Table) -> Hashes:
    ids = table["entity_id"]
    return column(table, "entity_id") if ids.type == pa.uint64() else parse_all(ids)


def _falling_scores(review: pa.Table) -> NDArray[np.float64]:
    return -column(review, "score")
