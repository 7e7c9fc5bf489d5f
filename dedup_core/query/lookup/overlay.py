"""The records that no stored index has: a delta version's working set, and the added ones that wait for a version."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, Ints, column, order_of, spans, with_columns
from dedup_core.base.hashing import hash_one
from dedup_core.base.text.token_index import TokenIndex
from dedup_core.inputs.rows import SourceFacts, record_keys
from dedup_core.inputs.text import TEXT
from dedup_core.model.counts import Counts
from dedup_core.model.tokens import record_vectors
from dedup_core.publish.columns import readable, values_of
from dedup_core.query.opened import OpenVersion
from dedup_core.stages.clean import cleaned_rows
from dedup_core.storage.facts import LEARN

type BlockIds = Callable[[pa.Table], tuple[Ints, Hashes]]


@dataclass(frozen=True)
class Overlay:
    """It never changes, so a lookup sees the same records from start to end. Each is a row and a node of its own."""

    opened: OpenVersion
    """The full version under it."""
    nodes: pa.Table
    """Like the version's, and with each one's `entity`, `record_id`, `source_name` and the hash of those as `name`."""
    values: pa.Table
    """As text for people to read."""
    blocks: Hashes
    """In order, and `members` are the positions of their nodes."""
    members: Ints

    @classmethod
    def empty(cls, opened: OpenVersion) -> Self:
        hashes, rows, text = np.zeros(0, np.uint64), np.zeros(0, np.int64), pa.array([], TEXT)
        nodes = with_columns(opened.nodes.sample(0), entity=hashes, name=hashes, record_id=text, source_name=text)
        return cls(opened, nodes, pa.table(values_of(opened.rows, rows)), hashes, rows)

    def __len__(self) -> int:
        return len(self.nodes)

    def extended(
        self, source: SourceFacts, text: pa.Table, record_ids: pa.Array, entities: Hashes, block_ids: BlockIds
    ) -> Self:
        """With more records of one source."""
        nodes = with_columns(
            as_nodes(self.opened, source, text, record_ids),
            row=self.opened.rows.count + len(self) + np.arange(len(text)),
            copies=np.ones(len(text), np.int32),
            entity=entities,
            name=record_keys(hash_one(source.name), record_ids),
            record_id=record_ids,
            source_name=pa.repeat(pa.scalar(source.name, TEXT), len(text)),
        )
        given = dict(zip(text.column_names, text.columns, strict=True)) | {source.id_column: record_ids}
        blank = pa.repeat(pa.scalar("", TEXT), len(text))
        values = pa.table({name: readable(given.get(name, blank)) for name in self.values.column_names})
        positions, blocks = block_ids(nodes)
        order = order_of(blocks)
        places = np.searchsorted(self.blocks, blocks[order], side="right")
        return type(self)(
            self.opened,
            pa.concat_tables([self.nodes, nodes]).combine_chunks(),
            pa.concat_tables([self.values, values]).combine_chunks(),
            np.insert(self.blocks, places, blocks[order]),
            np.insert(self.members, places, len(self) + positions[order]),
        )

    def in_blocks(self, blocks: Hashes) -> tuple[Ints, Ints]:
        """Positions among `blocks`, each with that of a node which is in that block. Of an oversized one, only some."""
        starts = np.searchsorted(self.blocks, blocks)
        sizes = np.searchsorted(self.blocks, blocks, side="right") - starts
        sizes = np.minimum(sizes, self.opened.config.blocking.max_block)
        return np.repeat(np.arange(len(blocks)), sizes), self.members[spans(starts, sizes)]

    def positions_of(self, name: str, wanted: Hashes) -> Ints:
        """The records that have one of some values in a column of `nodes`."""
        return np.flatnonzero(np.isin(column(self.nodes, name), wanted))

    @cached_property
    def words(self) -> TokenIndex:
        counts = Counts.load(self.opened.artifact(LEARN))
        return TokenIndex.of(record_vectors(self.nodes, self.opened.schema, counts.idf))


def as_nodes(opened: OpenVersion, source: SourceFacts, text: pa.Table, record_ids: pa.Array) -> pa.Table:
    """Records of one source, cleaned as a run would, with their `hash`."""
    nodes, hashes = cleaned_rows(opened.schema, opened.config, source, text, record_ids)
    return nodes.append_column("hash", [hashes])


def as_text(source: SourceFacts, records: Sequence[dict[str, str]]) -> pa.Table:
    names = [name for name in source.columns if name != source.id_column]
    return pa.table({name: pa.array([values.get(name, "") for values in records], TEXT) for name in names})
