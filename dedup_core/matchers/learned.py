"""The default matcher: learned blocking rules, the model's log-odds, and average linkage."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Flags, Floats, Ints, column
from dedup_core.base.hashing import MISSING
from dedup_core.blocking.learned_rules import learn_rules
from dedup_core.blocking.rules import RuleCandidates
from dedup_core.cluster import clusterer
from dedup_core.cluster.forced import hard_rule_values
from dedup_core.cluster.means import CONTRADICTION, Scores, confidence, votes
from dedup_core.config.settings import Blocking, Config
from dedup_core.inputs.input_part import InputPart
from dedup_core.matchers.interfaces import Candidates, Clusterer, Clustering, Group, PairScorer
from dedup_core.model.fit import fit_model
from dedup_core.model.model import probability
from dedup_core.model.scorer import Scorer
from dedup_core.records.clean.nodes import Nodes, among
from dedup_core.records.profile.schema import Schema
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import LearnFacts, ProfileFacts, SearchFacts

_THIN_DISCOUNT_OF_PEOPLE, _THIN_DISCOUNT_OF_THINGS = 8, 2


@dataclass(frozen=True)
class LearnedMatcher:
    profiled: Artifact[ProfileFacts]
    learns = True

    def prepare(self, part: InputPart) -> None:
        return None

    def learn(self, out: Artifact, nodes: Nodes, labelled: pa.Table, *, link: bool) -> LearnFacts:
        return fit_model(out, nodes, Schema.load(self.profiled), labelled, link=link)

    def search_rules(
        self, out: Artifact, nodes: Nodes, learned: Artifact[LearnFacts], options: Blocking
    ) -> SearchFacts:
        return learn_rules(out, nodes, Schema.load(self.profiled), learned, options)

    def candidates(self, learned: Artifact[LearnFacts], searched: Artifact[SearchFacts]) -> Candidates:
        return RuleCandidates.load(searched, Schema.load(self.profiled), learned)

    def scorer(self, nodes: pa.Table, learned: Artifact[LearnFacts]) -> PairScorer:
        return Scorer.of(nodes, self.profiled, learned)

    def clusterer(self, config: Config) -> Clusterer:
        return _AverageLinkage(config, self.profiled)


@dataclass(frozen=True)
class _AverageLinkage:
    config: Config
    profiled: Artifact[ProfileFacts]

    def merges(self, scores: Floats) -> Flags:
        return votes(scores) >= self.config.thresholds.merge

    def suggests(self, scores: Floats) -> Flags:
        return probability(scores) >= self.config.thresholds.review

    def shown(self, scores: Floats) -> Floats:
        return probability(scores)

    def strength(self, shown: Floats) -> Floats:
        return shown

    @property
    def threshold(self) -> str:
        return f"the merge threshold of {self.config.thresholds.merge:g}"

    def cluster(self, group: Group) -> Clustering:
        nodes, config = group.nodes, self.config
        sources = column(nodes, "source").astype(np.int64)
        left, right, log_odds = (column(group.pairs, name) for name in ("left", "right", "log_odds"))
        sides = sources if config.link else column(nodes, "node")
        scores = Scores(left, right, log_odds, sides, group.score, partial(self._votes, group))
        forced = clusterer.Forced(*(column(group.forced, name) for name in ("left", "right", "match")))
        must_agree = hard_rule_values(nodes, "must_agree")
        linkage = clusterer.Clusterer(scores, forced, column(nodes, "component"), sources, must_agree, config)
        labels, ambiguous = linkage.run()
        copies = self._copies_that_merge(nodes, scores)
        return Clustering(
            labels, ambiguous, copies, confidence(labels, copies, lambda *ends: probability(scores.of(*ends)))
        )

    def _votes(self, group: Group, left: Ints, right: Ints, log_odds: Floats) -> Floats:
        """A pair that scores low for a contradiction counts double, and one that only lacks evidence for little."""
        low, counted = np.flatnonzero(~self.merges(log_odds)), votes(log_odds)
        if self.config.link or not len(low):
            return counted
        few, *ends = among(group.nodes, left[low], right[low])
        contradiction = Scorer.of(few, self.profiled, group.learned).contradiction(*ends)
        merge = min(self.config.thresholds.merge, 1 - 1e-9)
        threshold = np.log(merge / (1 - merge))
        discount = _THIN_DISCOUNT_OF_PEOPLE if Schema.load(self.profiled).of_people else _THIN_DISCOUNT_OF_THINGS
        excused = votes(threshold - (threshold - log_odds[low]) / discount)
        against = counted[low] + CONTRADICTION * (1 - counted[low] / merge)
        counted[low] = contradiction * against + (1 - contradiction) * excused
        return counted

    def _copies_that_merge(self, nodes: pa.Table, scores: Scores) -> Ints:
        """Identical rows are one entity only if what they hold is enough to identify one."""
        copies = column(nodes, "copies").astype(np.int64)
        repeated = np.flatnonzero(copies > 1)
        identified = self.merges(scores.of(repeated, repeated)) & (not self.config.index_only)
        identified |= (hard_rule_values(nodes, "always_match")[repeated] != MISSING).any(axis=1)
        copies[repeated[~identified | self.config.hard_rules.one_per_source]] = 1
        return copies
