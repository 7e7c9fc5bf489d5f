"""The samples by which a source is profiled. They are chosen by hash, so row order cannot change them."""

from functools import reduce

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, column, order_of, places_in, runs_of
from dedup_core.base.hashing import MISSING, combine, hash_text
from dedup_core.base.parallel import fan_out
from dedup_core.base.roles import Role
from dedup_core.inputs.rows import Rows
from dedup_core.records.clean.values import clean_values
from dedup_core.records.profile.row_pairs import nearest_rows

_SAMPLE_ROWS, _SEARCHED_ROWS, _COUNTERPARTS = 3000, 60_000, 300
_NAMESAKE_ROWS = 20_000
_ROWS_PER_NAME = 48


def sample_sources(rows: Rows) -> list[pa.Table]:
    """A sample of each source.

    Samples of large sources have few things in common. So they also get the rows that are most like some of the
    smallest source's sample.
    """
    smallest = int(np.argmin([source.rows for source in rows.sources]))
    first, samples = _sample_rows(rows, smallest, _SAMPLE_ROWS), []
    for source in range(len(rows.sources)):
        sample = first if source == smallest else _sample_rows(rows, source, _SEARCHED_ROWS)
        if len(sample) > _SAMPLE_ROWS:
            nearest = nearest_rows(first.columns, sample.columns, _COUNTERPARTS) if first.columns else range(0)
            sample = sample.take(sorted({*range(_SAMPLE_ROWS), *nearest}))
        samples.append(sample)
    return samples


def _sample_rows(rows: Rows, source: int, count: int) -> pa.Table:
    """The distinct rows of the lowest content hashes, in their order."""
    parts = _parts_of(rows, source)
    # Parts hold about even shares of them. If one holds far more, the limit is only higher than need be.
    of_each = min(count, _SAMPLE_ROWS + 4 * count // max(1, len(parts)))
    lowest = _lowest(np.concatenate(fan_out(_low_hashes, parts, rows, of_each)), count)
    limit = lowest[-1] if len(lowest) == count else ~np.uint64(0)
    tables, hashes = zip(*fan_out(_draw, parts, rows, limit), strict=True)
    return _distinct_up_to(limit, pa.concat_tables(tables), np.concatenate(hashes))[0][:count]


def distinct_rows(sample: pa.Table) -> pa.Table:
    """Copies that differ only in columns since dropped would make their values look like placeholders."""
    return sample.take(np.sort(np.unique(_folded_hashes(sample), return_index=True)[1]))


def sample_namesakes(rows: Rows, source: int, names: list[str]) -> tuple[pa.Table, Hashes]:
    """Distinct rows of some of the names in these columns, with a hash of each. A sample of rows has few namesakes."""
    limit = np.uint64(min(2**64 - 1, 2**64 * _NAMESAKE_ROWS // max(1, rows.sources[source].rows)))
    tables, keys, contents = zip(*fan_out(_draw_named, _parts_of(rows, source), rows, names, limit), strict=True)
    return _few_of_each(pa.concat_tables(tables), np.concatenate(keys), np.concatenate(contents))[:2]


def _parts_of(rows: Rows, source: int) -> list[int]:
    return [position for position, part in enumerate(rows.parts) if part.source == source]


def _low_hashes(part: int, rows: Rows, count: int) -> Hashes:
    return _lowest(column(rows.identity(part), "content"), count)


def _lowest(content: Hashes, count: int) -> Hashes:
    ordered = np.sort(content)
    return ordered[runs_of(ordered)[:-1][:count]]


def _draw(part: int, rows: Rows, limit: np.uint64) -> tuple[pa.Table, Hashes]:
    return _distinct_up_to(limit, rows.text(part), column(rows.identity(part), "content"))


def _distinct_up_to(limit: np.uint64, text: pa.Table, content: Hashes) -> tuple[pa.Table, Hashes]:
    low = np.flatnonzero(content <= limit)
    hashes, firsts = np.unique(content[low], return_index=True)
    return text.take(low[firsts]), hashes


def _folded_hashes(text: pa.Table) -> Hashes:
    hashes = (hash_text(clean_values(values, Role.CATEGORY)) for values in text.columns)
    return reduce(combine, hashes, np.zeros(len(text), np.uint64))


def _draw_named(part: int, rows: Rows, names: list[str], limit: np.uint64) -> tuple[pa.Table, Hashes, Hashes]:
    text = rows.text(part)
    keys = _folded_hashes(text.select(names))
    blank = reduce(combine, [MISSING] * len(names), np.zeros(1, np.uint64))
    low = np.flatnonzero((keys <= limit) & (keys != blank))
    return _few_of_each(text.take(low), keys[low], column(rows.identity(part), "content")[low])


def _few_of_each(text: pa.Table, keys: Hashes, content: Hashes) -> tuple[pa.Table, Hashes, Hashes]:
    """The first few distinct rows of each key, in the order of the keys."""
    order = np.unique(content, return_index=True)[1]
    order = order[order_of(keys[order])]
    order = order[places_in(keys[order]) < _ROWS_PER_NAME]
    return text.take(order), keys[order], content[order]
