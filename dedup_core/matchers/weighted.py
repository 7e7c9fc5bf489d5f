"""The weighted fuzzy match: in id order, each record joins its best match among those that have an entity."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Flags, Floats, Hashes, Ints, column, offsets_of, order_of
from dedup_core.base.hashing import MISSING, combine, hash_text
from dedup_core.blocking.rules import EVERY_PAIR, RuleCandidates, block_id
from dedup_core.blocking.search import count_pairs
from dedup_core.config.matchers import Weighted
from dedup_core.config.settings import Blocking, Config
from dedup_core.inputs.input_part import InputPart, id_order
from dedup_core.inputs.text import LIST_SEPARATOR, TEXT
from dedup_core.matchers.interfaces import Candidates, Clusterer, Clustering, Group, PairScorer, Prepared
from dedup_core.matchers.joining import join
from dedup_core.matchers.weighted_rules import search_weighted_rules
from dedup_core.matchers.weighted_scorer import WeightedScorer, above, members_of
from dedup_core.model.counts import count_sample
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.clean.values import clean_values
from dedup_core.records.profile.schema import Schema
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import LearnFacts, ProfileFacts, RuleFacts, SearchFacts

_EVERY_PAIR_UP_TO = 2000
_SAMPLE_NODES = 20_000
_ADOPTED = "always_match adopted"
"""Records that came with one entity id stay together, as under the hard rule."""


@dataclass(frozen=True)
class WeightedMatcher:
    options: Weighted
    profiled: Artifact[ProfileFacts]
    learns = False

    def prepare(self, part: InputPart) -> Prepared:
        hashes, columns = np.ones(len(part), np.uint64), {}
        for name in self.options.evidence:
            columns[f"members {name}"] = lists = _members(part, name)
            hashes = combine(hashes, hash_text(pc.binary_join(lists, pa.scalar(LIST_SEPARATOR, TEXT))))
        if self.options.entity_column:
            adopted = hash_text(adopted_numbers(part, self.options.entity_column))
            columns[_ADOPTED], hashes = pa.array(adopted), combine(hashes, adopted)
        table, matching = pa.table(columns), np.zeros(len(part), np.bool_)
        matching[_SharedValues(self.options.significant).block_ids(table, np.zeros(0, np.uint64))[0]] = True
        selves = WeightedScorer(table, self.options).score(*[np.arange(len(part))] * 2)
        return Prepared(columns, hashes, matching & above(selves, self.options.merge_above))

    def learn(self, out: Artifact, nodes: Nodes, labelled: pa.Table, *, link: bool) -> LearnFacts:
        """Count the words, which blocking a large table needs."""
        if not self.options.significant:
            count_sample(out, nodes, Schema.load(self.profiled))
        return {"nodes": nodes.count}

    def search_rules(
        self, out: Artifact, nodes: Nodes, learned: Artifact[LearnFacts], options: Blocking
    ) -> SearchFacts:
        small = nodes.count <= _EVERY_PAIR_UP_TO and options.rules is None and options.pair_budget is None
        if not (self.options.significant or small or options.rules == (EVERY_PAIR,)):
            return search_weighted_rules(out, nodes, Schema.load(self.profiled), learned, self.options, options)
        sample, rules = nodes.sample(_SAMPLE_NODES), list[RuleFacts]()
        for candidates in [_SharedValues((name,)) for name in self.options.significant] or [_SharedValues(())]:
            sizes = np.unique_counts(candidates.block_ids(sample, np.zeros(0, np.uint64))[1]).counts
            pairs = round(count_pairs(sizes) * (nodes.count / max(1, len(sample))) ** 2)
            rules.append({"rule": candidates.names[0], "pairs": pairs, "coverage": 1.0})
        return {"rules": rules, "neighbours": 0, "exhaustive": True}

    def candidates(self, learned: Artifact[LearnFacts], searched: Artifact[SearchFacts]) -> Candidates:
        if searched.facts["exhaustive"]:
            return _SharedValues(self.options.significant)
        return RuleCandidates.load(searched, Schema.load(self.profiled), learned)

    def scorer(self, nodes: pa.Table, learned: Artifact[LearnFacts]) -> PairScorer:
        return WeightedScorer(nodes, self.options)

    def clusterer(self, config: Config) -> Clusterer:
        return _InOrder(self.options, config.hard_rules.one_per_source)


@dataclass(frozen=True)
class _SharedValues:
    """A block for each value of each of some columns. With no columns, one block for all."""

    columns: tuple[str, ...]
    neighbours = 0
    exhaustive = True

    @property
    def names(self) -> list[str]:
        return [f"value({name})" for name in self.columns] or [EVERY_PAIR]

    def block_ids(self, nodes: pa.Table, splits: Hashes) -> tuple[Ints, Hashes]:
        if not self.columns:
            return np.arange(len(nodes)), block_id(np.ones(len(nodes), np.uint64), 0)
        positions, blocks = [], []
        for number, name in enumerate(self.columns):
            lists = members_of(nodes, name)
            owners, values = np.repeat(np.arange(len(lists)), lists.value_lengths()), hash_text(lists.flatten())
            _, once = np.unique(combine(values, owners.view(np.uint64)), return_index=True)
            positions.append(owners[once])
            blocks.append(block_id(values[once], number))
        return np.concatenate(positions), np.concatenate(blocks)


@dataclass(frozen=True)
class _InOrder:
    options: Weighted
    one_per_source: bool
    threshold = "what [weighted] asks for"

    def merges(self, scores: Floats) -> Flags:
        return above(scores, self.options.merge_above)

    def suggests(self, scores: Floats) -> Flags:
        return above(scores, self.options.floor)

    def shown(self, scores: Floats) -> Floats:
        return scores / self.options.out_of

    def strength(self, shown: Floats) -> Floats:
        return shown

    def cluster(self, group: Group) -> Clustering:
        nodes, pairs = group.nodes, group.pairs.filter(self.merges(column(group.pairs, "log_odds")))
        ranks = order_of(id_order(nodes))
        adopted = column(nodes, _ADOPTED) != MISSING if self.options.entity_column else np.zeros(len(nodes), np.bool_)
        turns = np.where(adopted, -1, ranks)
        left, right = column(pairs, "left"), column(pairs, "right")
        later = turns[left] > turns[right]
        joiners, joined = np.where(later, left, right), np.where(later, right, left)
        order = np.lexsort([ranks[joined], -column(pairs, "log_odds"), turns[joiners]])
        order = order[~adopted[joiners[order]]]
        joiners, joined = joiners[order], joined[order]
        clustering = join(group, joiners, joined, self.shown, once_each=True, one_per_source=self.one_per_source)
        apart = clustering.labels[joiners] != clustering.labels[joined]
        clustering.ambiguous[np.intersect1d(joiners[apart], joiners[~apart])] = True
        return clustering


def _members(part: InputPart, name: str) -> pa.Array:
    """A column as lists of trimmed text, none of it empty. If the config gives the column a role, that cleans it."""
    lists = pc.split_pattern(part.text(name), LIST_SEPARATOR)
    members = pc.utf8_trim_whitespace(lists.flatten())
    if role := part.config.roles.get(name):
        members = clean_values(members, role)
    filled = hash_text(members) != MISSING
    return pa.LargeListArray.from_arrays(offsets_of(filled)[np.asarray(lists.offsets)], members.filter(filled))


def adopted_numbers(part: InputPart, name: str) -> pa.Array:
    """The ids that a part came with, and null for none."""
    text = pc.utf8_trim_whitespace(part.text(name))
    if (wrong := ~np.asarray(pc.match_substring_regex(text, r"^(-?\d{1,18})?$"))).any():
        part.refuse(name, wrong, "a whole number of up to 18 digits, or nothing, to be the entity_column")
    return pc.if_else(pc.equal(text, ""), None, text).cast(pa.int64())
