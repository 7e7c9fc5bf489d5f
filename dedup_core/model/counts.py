"""How common each value and token is, counted on a sample of the nodes and frozen with the model."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dedup_core.base.arrays import Floats, Hashes, Ints, column, runs_of
from dedup_core.base.hashing import MISSING, hash_text
from dedup_core.base.parallel import even_spans, fan_out
from dedup_core.base.text.vectors import SLOTS, slots_of
from dedup_core.base.text.words import WordList
from dedup_core.model.frequent_people import FrequentPeople, RepeatedNames
from dedup_core.model.tokens import record_vectors
from dedup_core.model.word_classes import defining_classes
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.schema import Schema
from dedup_core.storage.artifacts import Artifact

_SAMPLE_NODES, _SAMPLE_NAMES = 100_000, 2000
_RARE_TOKENS_TELL, _RARE_TOKENS_MISLEAD = 1.25, 0.4
"""Powers of a token's rarity. Between scripts, a rare token is mostly one that the other spelling lacks."""
_PRIOR_NODES = 50
"""What a role's usual frequencies are worth against a table's own, in nodes."""


@dataclass(frozen=True)
class ValueCounts:
    """The values of one field that the sample holds more than once."""

    hashes: Hashes
    counts: Ints
    filled: int
    """How many sampled nodes have a value."""
    usual: float
    """The chance that two strangers are equal in a field of this role."""
    own_copies: float
    """How many of a value's occurrences a matching pair is expected to have made itself."""

    @cached_property
    def chance(self) -> float:
        """The chance that two strangers have the same value."""
        return float(self.counts @ self._frequencies[:-1] + (self.filled - self.counts.sum() + 1) * self._rare) / (
            self.filled + 1
        )

    def rarity(self, hashes: Hashes) -> Floats:
        """How many times rarer than usual agreement on each of these values is."""
        return self._rarities[self._list.find(hashes)]

    @cached_property
    def _rarities(self) -> Floats:
        return (self.chance / self._frequencies).astype(np.float32)

    @cached_property
    def _rare(self) -> float:
        return 1 / (4 * self.filled + 1 / self.usual)

    @cached_property
    def _frequencies(self) -> Floats:
        others = np.append(np.maximum(self.counts - self.own_copies, 0), 0)
        frequencies: Floats = np.minimum(1, self._rare + others / (self.filled + _PRIOR_NODES))
        return frequencies

    @cached_property
    def _list(self) -> WordList:
        return WordList(self.hashes)


@dataclass(frozen=True)
class Counts:
    values: list[ValueCounts]
    tokens: NDArray[np.int32]
    """For each token slot, how many sampled nodes hold it."""
    sampled: int
    rarity_power: float = _RARE_TOKENS_TELL
    defining: int = 0
    """The `defining_classes` of the names."""

    @cached_property
    def idf(self) -> Floats:
        """Token weights by slot, for whole records, where the rare tokens tell the most."""
        return self._idf(self.rarity_power)

    @cached_property
    def mild_idf(self) -> Floats:
        """For single fields, where the rarest tokens are mostly typing slips."""
        return self._idf(0.3)

    def _idf(self, power: float) -> Floats:
        by_count = (1 + np.log((self.sampled + 10) / (np.arange(self.tokens.max() + 1) + 1))) ** power
        idf: Floats = by_count.astype(np.float32)[self.tokens]
        return idf

    @staticmethod
    @lru_cache(maxsize=4)
    def load(artifact: Artifact) -> Counts:
        totals = artifact.read_json("counts.json")
        tables = [artifact.read_batch("values-0", number) for number in range(len(totals["fields"]))]
        values = [
            ValueCounts(np.array(table["hash"]), np.array(table["count"]), **facts)
            for table, facts in zip(tables, totals["fields"], strict=True)
        ]
        stored, tokens = artifact.read("tokens"), np.zeros(SLOTS, np.int32)
        tokens[column(stored, "slot")] = column(stored, "count")
        power = totals.get("rarity_power", _RARE_TOKENS_TELL)
        return Counts(values, tokens, totals["sampled"], power, totals.get("defining", 0))


def count_sample(out: Artifact, nodes: Nodes, schema: Schema) -> Counts:
    """Count, store the counts in `out`, and return them."""
    sampled = min(nodes.count, _SAMPLE_NODES)
    counted = fan_out(_count, even_spans(sampled, fewest=10_000, most=25_000), nodes, schema)
    values = [np.concatenate(pieces) for pieces in zip(*(values for values, _ in counted), strict=True)]
    frequent = FrequentPeople.among(values, [field.role for field in schema.fields])
    frequent.save(out)
    repeated, facts, surplus = [], [], frequent.surplus()
    names = RepeatedNames.among(values, [field.role for field in schema.fields])
    for field, own in zip(schema.fields, values, strict=True):
        own[np.append(surplus, names.surplus(own))] = MISSING
        hashes = np.sort(own[own != MISSING])
        offsets = runs_of(hashes)
        counts = np.diff(offsets)
        repeated.append(pa.table({"hash": hashes[offsets[:-1]], "count": counts}).filter(counts > 1))
        own_copies = 1 + sampled / max(1, nodes.count)
        facts.append({"filled": len(hashes), "usual": field.role.handling.chance, "own_copies": own_copies})
    if repeated:
        fields = np.repeat(np.arange(len(repeated)), [len(table) for table in repeated])
        out.scatter("values", 0, pa.concat_tables(repeated), fields, len(repeated), lasting=True)
    tokens = np.zeros(SLOTS, np.int32)
    for _, (slots, counts) in counted:
        tokens[slots] += counts
    slots = np.flatnonzero(tokens).astype(np.int32)
    out.write("tokens", pa.table({"slot": slots, "count": tokens[slots]}))
    power = _RARE_TOKENS_MISLEAD if schema.two_scripts else _RARE_TOKENS_TELL
    defining = defining_classes(nodes.sample(_SAMPLE_NAMES)[schema.name_position]) if schema.name else 0
    out.write_json("counts.json", {"sampled": sampled, "fields": facts, "rarity_power": power, "defining": defining})
    return Counts.load(out)


def _count(span: range, nodes: Nodes, schema: Schema) -> tuple[list[Hashes], tuple[Ints, Ints]]:
    sample = nodes.between(span.start, span.stop)
    values = [hash_text(text) for text in sample.columns[: len(schema.fields)]]
    tokens = np.bincount(slots_of(record_vectors(sample, schema, np.ones(SLOTS, np.float32)).ids))
    slots = np.flatnonzero(tokens)
    return values, (slots, tokens[slots])
