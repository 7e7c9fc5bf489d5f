"""Find a record that has no id of its own after it was edited, by the words that it had.

A `different` decision saves the hashes of such a record's words. When the record is gone, the decision passes to the
records of its source that share most of them, and at least half; up to three, if they tie.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Hashes, Ints, column, find, order_of, spans
from dedup_core.base.hashing import MISSING, hash_text
from dedup_core.base.parallel import fan_out
from dedup_core.inputs.rows import Rows

_MOST_HEIRS = 3


class Lost(NamedTuple):
    source: str
    trace: tuple[int, ...]
    rival: int
    """The content hash of the record that it was said to differ from, which it cannot have become."""


def traces_of(rows: Rows, positions: Ints) -> list[tuple[int, ...]]:
    """For each row, the hashes of its distinct words; none if its source has ids or its position is -1."""
    traces: list[tuple[int, ...]] = [()] * len(positions)
    parts = np.where(positions >= 0, rows.part_of(positions), -1)
    for number in np.unique(parts[parts >= 0]).tolist():
        part, wanted = rows.parts[number], np.flatnonzero(parts == number)
        if rows.sources[part.source].id_column is None:
            words, owners = _words(rows.text(number).take(positions[wanted] - part.first_row))
            order = order_of(owners)
            each = np.split(words[order], np.searchsorted(owners[order], np.arange(1, len(wanted))))
            for at, own in zip(wanted, each, strict=True):
                traces[at] = tuple(np.unique(own).tolist())
    return traces


def find_heirs(rows: Rows, lost: Sequence[Lost]) -> list[list[int]]:
    """For each lost record, the rows of its source that share most of its words, if they share at least half."""
    sources = {record.source for record in lost}
    parts = [number for number, part in enumerate(rows.parts) if rows.sources[part.source].name in sources]
    found = fan_out(_search, parts, rows, lost)
    heirs = []
    for number in range(len(lost)):
        best = sorted(heir for part in found for heir in part[number])[:_MOST_HEIRS]
        heirs.append([row for rank, _, row in best if rank == best[0][0]])
    return heirs


def _search(part: int, rows: Rows, lost: Sequence[Lost]) -> list[list[tuple[int, int, int]]]:
    """For each lost record, this part's best rows as (minus the shared words, key, row)."""
    place, identity = rows.parts[part], rows.identity(part)
    keys, content = column(identity, "key"), column(identity, "content")
    vocabulary = np.unique(np.array([word for record in lost for word in record.trace], np.uint64))
    words, owners = _words(rows.text(part))
    terms = find(vocabulary, words)
    terms, owners = np.divmod(np.unique((terms * place.size + owners)[terms >= 0]), max(place.size, 1))
    offsets = np.searchsorted(terms, np.arange(len(vocabulary) + 1))
    found = []
    for source, trace, rival in lost:
        own = find(vocabulary, np.array(trace if source == rows.sources[place.source].name else (), np.uint64))
        shared = np.bincount(owners[spans(offsets[own], offsets[own + 1] - offsets[own])], minlength=place.size)
        close = np.flatnonzero((2 * shared >= len(trace)) & (content != np.uint64(rival)))
        best = close[np.lexsort((keys[close], -shared[close]))[:_MOST_HEIRS]]
        found.append([(-int(shared[at]), int(keys[at]), place.first_row + int(at)) for at in best])
    return found


def _words(text: pa.Table) -> tuple[Hashes, Ints]:
    """The hash of every word in a table, and its row."""
    lists = [pc.utf8_split_whitespace(pc.utf8_lower(values.combine_chunks())) for values in text.columns]
    words = np.concatenate([hash_text(values.flatten()) for values in lists])
    owners = np.concatenate([pc.list_parent_indices(values).to_numpy() for values in lists])
    return words[words != MISSING], owners[words != MISSING]
