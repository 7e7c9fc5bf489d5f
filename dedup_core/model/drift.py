"""Whether a stored model still suits the data.

A *sketch* sums up a sample of the nodes. One is kept with the model, and every later table is held against it. It is
made of cleaned values alone, so neither decisions nor a change of matcher can move it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Hashes, Ints, column, find, sorted_by_hash
from dedup_core.base.hashing import MISSING, combine, hash_text
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Field, Schema
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import LearnFacts

_SAMPLE_NODES = 50_000
_MOST_GROWTH = 1.25
"""By how much the table may grow or shrink."""
_LEAST_OVERLAP = 2 / 3
"""Of the records that either table has, the share that both must have."""
_MOST_BLANKS_MOVED = 0.1
"""By how much the share of blanks in a field may move."""
_SURGE = 3
"""A value that has become this many times as common is not what the model took it for."""
_LEAST_SURGE = 5
"""By how many records, at least. A value that fades does less harm, and must lose twice as many."""
_STRAY = 0.001
"""The share of records up to which a placeholder may go unnoticed."""
_WIDELY_SHARED = 10
"""In a field such as the town, a record's value is on average shared by this many others."""
_NOISE = 3
"""Counts that differ by fewer standard deviations do not differ."""


@dataclass(frozen=True)
class _Sketch:
    size: float
    """The distinct records of the whole table."""
    records: Hashes
    """Those of the sample, sorted."""
    values: Hashes
    """The values that repeat within a field, sorted."""
    counts: Ints
    blanks: list[float]
    """By field, the share of records with no value."""
    near_copies: int
    """The records that differ from another in one field only: a count of duplicates that owes nothing to a model."""
    strays: Flags | bool = False
    """Which `values` are as rare as strays, in a field whose values are widely shared. It is not saved."""

    @classmethod
    def of(cls, nodes: Nodes) -> Self:
        sample = nodes.sample(_SAMPLE_NODES)
        fields = [hash_text(sample[name]) for name in sample.column_names if name.startswith("field")]
        plain = np.array(fields, np.uint64).reshape(len(fields), len(sample))
        tagged = np.array([_tagged(values, at) for at, values in enumerate(plain)], np.uint64)
        tagged = tagged.reshape(plain.shape)
        # A record that a decision names is a node apart from its copies, and must not count as another record.
        sums = tagged.sum(axis=0) + column(sample, "source").astype(np.uint64)
        records, firsts = np.unique(sums, return_index=True)
        tagged, filled = tagged[:, firsts], plain[:, firsts] != MISSING
        values, places, counts = np.unique(tagged[filled], return_index=True, return_counts=True)
        owners = np.nonzero(filled)[0][places]
        shared = np.bincount(owners, counts * (counts - 1)) > _WIDELY_SHARED * np.bincount(owners, counts)
        rests = (tagged.sum(axis=0) - tagged).ravel().view(np.uint64)
        rests, holders = sorted_by_hash(rests, np.arange(tagged.size) % len(records))
        repeats = np.flatnonzero(rests[1:] == rests[:-1])
        return cls(
            size=nodes.count * len(records) / max(1, len(sample)),
            records=records.view(np.uint64),
            values=values[counts > 1],
            counts=counts[counts > 1],
            blanks=((~filled).sum(axis=1) / max(1, len(records))).tolist(),
            strays=(shared[owners] & (counts <= _STRAY * len(records)))[counts > 1],
            near_copies=len(np.union1d(holders[repeats], holders[repeats + 1])),
        )

    @classmethod
    def load(cls, learned: Artifact) -> Self:
        repeated = learned.read("sketch-values")
        return cls(
            records=column(learned.read("sketch"), "hash"),
            values=column(repeated, "hash"),
            counts=column(repeated, "count"),
            **learned.read_json("sketch.json"),
        )

    def save(self, out: Artifact) -> None:
        out.write("sketch", pa.table({"hash": self.records}))
        out.write("sketch-values", pa.table({"hash": self.values, "count": self.counts}))
        out.write_json("sketch.json", {"size": self.size, "blanks": self.blanks, "near_copies": self.near_copies})

    def count(self, values: Hashes) -> Ints:
        """How many sampled records have each value. One that does not repeat is taken to occur once."""
        counts: Ints = np.append(self.counts, 1)[find(self.values, values)]
        return counts


def write_sketch(out: Artifact, nodes: Nodes) -> None:
    """Keep a sketch of the table that a model is learned from."""
    _Sketch.of(nodes).save(out)


def values_changed(learned: Artifact[LearnFacts], nodes: Nodes, old: Schema, new: Schema) -> bool:
    """Whether a table, cleaned by the model's `old` schema, is unlike the one that the model was learned from.

    `new` is the schema that the table would be given today, with the same fields.
    """
    then, now = _Sketch.load(learned), _Sketch.of(nodes)
    if max(then.size, now.size) > _MOST_GROWTH * min(then.size, now.size):
        return True
    # Two samples of a table that grew cover different shares of it, and so overlap less than the tables do.
    covered = [len(sketch.records) / max(1, sketch.size) for sketch in (then, now)]
    common = len(np.intersect1d(then.records, now.records, assume_unique=True)) / (min(covered) or 1)
    return (
        common < _LEAST_OVERLAP * (then.size + now.size - common)
        or any(abs(old - new) > _MOST_BLANKS_MOVED for old, new in zip(then.blanks, now.blanks, strict=True))
        or _surged(then, now, _LEAST_SURGE)
        or _surged(now, then, 2 * _LEAST_SURGE)
        or _duplicates_changed(then, now)
        or _holds_placeholders(now, old, new)
    )


def may_show_drift(changed: int, records: int) -> bool:
    """Whether a sketch is likely to hold enough of so many changed records to tell anything."""
    return changed * min(1, _SAMPLE_NODES / max(1, records)) > 3 * _LEAST_SURGE


def _surged(before: _Sketch, after: _Sketch, least: int) -> bool:
    """Whether a value has become far more common, as a front desk's phone does when it is entered for customers.

    The first few customers of a new town are no reason to learn again.
    """
    former = before.count(after.values)
    surged = (after.counts >= _SURGE * former) & (after.counts - former >= least * np.sqrt(former))
    return bool((surged & np.logical_not(after.strays)).any())


def _duplicates_changed(then: _Sketch, now: _Sketch) -> bool:
    expected = then.near_copies * len(now.records) / max(1, len(then.records))
    fewer, more = sorted([expected, now.near_copies])
    return bool(more > _MOST_GROWTH * fewer and more - fewer > _NOISE * np.sqrt(more + fewer))


def _holds_placeholders(now: _Sketch, old: Schema, new: Schema) -> bool:
    """Whether values that the old schema takes for real are now known to be made up, and are more than strays."""
    for field in new.fields:
        values = _tagged(hash_text(pa.array(field.placeholders, pa.string())), old.position(field.name))
        if (now.count(values) > max(1, _STRAY * len(now.records))).any():
            return True
    return False


def _tagged(values: Hashes, field: int) -> Hashes:
    return combine(values, np.uint64(field))


def schema_changed(old: Schema, new: Schema) -> bool:
    """Whether other columns are now evidence, or one of them is read in another way."""
    then, now = ({field.name: (field.role, _readings(field)) for field in one.fields} for one in (old, new))
    return then != now


def _readings(field: Field) -> dict[str, object]:
    """Without what was learned from another source, which differs a little with each sample."""
    return {
        source: origin.model_dump(exclude={"recoded", "wordings", "factor"}) for source, origin in field.origins.items()
    }
