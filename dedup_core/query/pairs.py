"""Stream a version's scored pairs with their records, rule and feature vectors."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Floats, column, find, owners_of, runs_of
from dedup_core.base.errors import InputError
from dedup_core.config.output import TABLE_FORMATS
from dedup_core.inputs.formats import split_name
from dedup_core.inputs.text import TEXT
from dedup_core.model.levels import describe
from dedup_core.model.scorer import FLOOR
from dedup_core.publish.columns import free_names, values_of
from dedup_core.publish.review import in_order_of_sources
from dedup_core.publish.writers import guarding, write_table
from dedup_core.query.opened import IDENTICAL, OpenVersion, Weighed
from dedup_core.stages.compare import scored_pairs
from dedup_core.storage import files
from dedup_core.storage.facts import LEARN, PROFILE, SCORE
from dedup_core.storage.location import absolute
from dedup_core.store.export import exported_files
from dedup_core.store.versions import Version

_CHUNK_PAIRS = 65_536
_ROWS = {"left": "left_row", "right": "right_row"}
_VALUES = re.compile(r"(left|right)_(?!(id|source|copies)$)")


def stream_pairs(opened: OpenVersion, *, all: bool = False, values: bool = False) -> Iterator[pa.Table]:
    """The scored pairs, in one or more tables of one schema. `all` adds the hopeless, and `values` their records.

    One row stands for all that are identical to it, and is paired once with each of them under the rule `IDENTICAL`.
    So a thousand copies of a record make a thousand pairs and not half a million.
    """
    for pairs in _all_pairs(opened, dropped=all):
        if opened.features and not all:  # The run kept some that their rivals then pushed under the floor.
            pairs = pairs.filter(column(pairs, "log_odds") >= FLOOR)
        yield (_with_values(opened, pairs) if values else pairs).drop_columns(list(_ROWS.values()))


def _all_pairs(opened: OpenVersion, *, dropped: bool) -> Iterator[pa.Table]:
    scored = opened.artifact(SCORE)
    for part in opened.nodes.parts:
        yield from (_of_nodes(opened, pairs) for pairs in _chunks(scored.read(f"pairs-{part}")))
        yield from _identical(opened, part)
    if dropped:
        yield from (_of_nodes(opened, pairs) for table in _dropped(opened) for pairs in _chunks(table))


def _with_values(opened: OpenVersion, pairs: pa.Table) -> pa.Table:
    records = {side: values_of(opened.rows, column(pairs, name)) for side, name in _ROWS.items()}
    for name, shown in free_names(records["left"], ["id", "source", "copies", "row"]).items():
        for side, own in records.items():
            pairs = pairs.append_column(f"{side}_{shown}", own[name])
    return pairs


def output_format(url: str, version: Version) -> str:
    """The format that a file's name states, if that file may be written."""
    _, format, compression = split_name(url)
    if compression or format not in TABLE_FORMATS or url.lower().endswith((".xls", ".xlsb", ".xlsm", ".ods")):
        raise InputError(f"{url}: end the name in .csv, .tsv, .parquet, .jsonl, .json or .xlsx")
    inputs = [file.url for source in version.sources for file in source.files]
    if absolute(url) in map(absolute, [*inputs, *(f"{version.store}/{name}" for name in exported_files(version))]):
        raise InputError(f"{url}: this is an input or a table of the run; choose another name")
    return format


def write_pairs(version: Version, url: str, *, all: bool = False, values: bool = False) -> int:
    """Write `stream_pairs` to a file, in the format that its name states, and return how many there were."""
    format, sizes = output_format(url, version), []

    def counted(table: pa.Table) -> pa.Table:
        sizes.append(len(table))
        return guarding(table, filter(_VALUES.match, table.column_names), format)

    with files.replacing(url) as file:
        write_table(file, map(counted, stream_pairs(OpenVersion(version), all=all, values=values)), format)
    return sum(sizes)


def _chunks(table: pa.Table) -> Iterator[pa.Table]:
    return (table[start : start + _CHUNK_PAIRS] for start in range(0, len(table) or 1, _CHUNK_PAIRS))


def _dropped(opened: OpenVersion) -> Iterator[pa.Table]:
    """The store does not hold these, so they are emitted and scored again."""
    profiled, learned, index = opened.artifact(PROFILE), opened.artifact(LEARN), opened.index
    for bucket, slots in enumerate(index.facts["slots"]):
        for batch in scored_pairs((bucket, 0, slots), profiled, learned, index, opened.config.link) if slots else ():
            kept = opened.kept_pairs(np.append(column(batch, "left"), column(batch, "right")))
            codes = [column(pairs, "left") * opened.nodes.count + column(pairs, "right") for pairs in (kept, batch)]
            pairs = pa.table(batch).filter(find(*codes) < 0)
            yield pairs.append_column("rivalry", [np.zeros(len(pairs))])


def _of_nodes(opened: OpenVersion, pairs: pa.Table) -> pa.Table:
    nodes = [column(pairs, end) for end in ("left", "right")]
    left, right = (opened.nodes.take(end, ["row", "copies"]) for end in nodes)
    rules = pa.array(opened.rule_names, TEXT).take(pairs["rule"])
    weighed = opened.weigh(*nodes)._replace(log_odds=column(pairs, "log_odds"))
    return _table(opened, left, right, rules, weighed, column(pairs, "rivalry"))


def _identical(opened: OpenVersion, part: int) -> Iterator[pa.Table]:
    members = opened.nodes.members(part)
    rows, positions = column(members, "row"), column(members, "position")
    offsets = runs_of(positions)
    firsts = rows[offsets[owners_of(offsets)]]
    copies = pa.table({"node": opened.nodes.offsets[part] + positions, "first": firsts, "row": rows})
    for chunk in _chunks(copies.filter(firsts != rows)):
        nodes, ones = column(chunk, "node"), np.ones(len(chunk), np.int32)
        left, right = (pa.table({"row": chunk[name], "copies": ones}) for name in ("first", "row"))
        rules = pa.repeat(pa.scalar(IDENTICAL, TEXT), len(chunk))
        yield _table(opened, left, right, rules, opened.weigh(nodes, nodes), np.zeros(len(chunk)))


def _table(
    opened: OpenVersion, left: pa.Table, right: pa.Table, rules: pa.Array, weighed: Weighed, rivalry: Floats
) -> pa.Table:
    rows = dict(zip(_ROWS, in_order_of_sources(opened.rows, column(left, "row"), column(right, "row")), strict=True))
    swapped = rows["left"] != column(left, "row")
    columns: dict[str, Any] = {_ROWS[side]: own for side, own in rows.items()}
    for side, own in rows.items():
        columns[f"{side}_source"] = pa.array(opened.source_names, TEXT).take(opened.sources_of(own))
        columns[f"{side}_id"] = opened.record_ids(own)
    columns |= {
        "rule": rules,
        "score": opened.clusterer.shown(weighed.log_odds.astype(np.float64)).round(6),
        "same_entity": opened.clusters_of(rows["left"]) == opened.clusters_of(rows["right"]),
        "left_copies": np.where(swapped, right["copies"], left["copies"]),
        "right_copies": np.where(swapped, left["copies"], right["copies"]),
    }
    if opened.features:
        columns |= {
            "log_odds": _rounded(weighed.log_odds),
            "prior": _rounded(weighed.prior),
            "rivalry": _rounded(rivalry),
        }
    for feature, levels, shares in zip(opened.features, weighed.levels, weighed.shares, strict=True):
        seen, positions = np.unique(levels, return_inverse=True)
        words = pa.array([describe(level, feature.measure) for level in seen.tolist()], TEXT)
        columns |= {f"level_{feature.name}": words.take(positions), f"share_{feature.name}": _rounded(shares)}
    return pa.table(columns)


def _rounded(log_odds: Floats) -> Floats:
    return log_odds.astype(np.float64).round(4) + 0.0  # Adding zero turns -0.0 into 0.0.
