"""The added records that wait for the next version, as nodes and rows that follow those of the current one."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, Ints, order_of, spans, with_columns
from dedup_core.base.errors import InputError
from dedup_core.inputs.text import TEXT
from dedup_core.publish.entity_ids import parse
from dedup_core.publish.identify import resolve_id
from dedup_core.query.opened import OpenVersion
from dedup_core.stages.clean import cleaned_rows
from dedup_core.storage.facts import IDENTIFY
from dedup_core.store.additions import Addition

type BlockIds = Callable[[pa.Table], tuple[Ints, Hashes]]


@dataclass(frozen=True)
class Waiting:
    """It never changes, so a lookup sees the same records from start to end. Each record is a node of its own."""

    last: int
    """The number of the last entry of the journal that was read."""
    additions: tuple[Addition, ...]
    nodes: pa.Table
    """Like the version's, and with each one's `entity`."""
    blocks: Hashes
    """In order, and `members` are the positions of their nodes."""
    members: Ints

    @classmethod
    def none(cls, opened: OpenVersion) -> Self:
        nodes = with_columns(opened.nodes.sample(0), entity=np.zeros(0, np.uint64))
        return cls(opened.version.pin.additions[1], (), nodes, np.zeros(0, np.uint64), np.zeros(0, np.int64))

    def __len__(self) -> int:
        return len(self.additions)

    def extended(self, opened: OpenVersion, added: Sequence[Addition], last: int, block_ids: BlockIds) -> Self:
        if not (added := [one for one in added if one.source in opened.source_names]):
            return replace(self, last=last)
        tables = [as_nodes(opened, source, list(own)) for source, own in groupby(added, lambda one: one.source)]
        nodes = with_columns(
            pa.concat_tables(tables),
            row=opened.rows.count + len(self) + np.arange(len(added)),
            copies=np.ones(len(added), np.int32),
            entity=np.array([_current(opened, one.entity_id) for one in added], np.uint64),
        )
        positions, blocks = block_ids(nodes)
        members, blocks = np.append(self.members, len(self) + positions), np.append(self.blocks, blocks)
        order, nodes = order_of(blocks), pa.concat_tables([self.nodes, nodes]).combine_chunks()
        return type(self)(last, (*self.additions, *added), nodes, blocks[order], members[order])

    def in_blocks(self, blocks: Hashes) -> tuple[Ints, Ints]:
        """Positions among `blocks`, each with that of a node which is in that block."""
        starts = np.searchsorted(self.blocks, blocks)
        sizes = np.searchsorted(self.blocks, blocks, side="right") - starts
        return np.repeat(np.arange(len(blocks)), sizes), self.members[spans(starts, sizes)]


def as_nodes(opened: OpenVersion, source: str, added: Sequence[Addition]) -> pa.Table:
    """Records of one source, cleaned as a run would, with their `hash`."""
    facts = opened.rows.sources[opened.source_names.index(source)]
    names = [name for name in facts.columns if name != facts.id_column]
    text = pa.table({name: pa.array([one.values.get(name, "") for one in added], TEXT) for name in names})
    ids = pa.array([one.record_id for one in added], TEXT)
    nodes, hashes = cleaned_rows(opened.schema, opened.config, facts, text, ids)
    return nodes.append_column("hash", [hashes])


def _current(opened: OpenVersion, entity_id: str) -> np.uint64:
    """A version that came after the record was added may have merged its entity, or not know it yet."""
    with suppress(InputError):
        entity_id = resolve_id(opened.artifact(IDENTIFY), entity_id) or entity_id
    return parse(entity_id)
