"""What the stages ask of a matcher: candidates for `block`, a scorer for `compare` and a clusterer for `cluster`.

The stages do the shuffling, sharding and caching, so each of the three sees only some nodes, in memory. A *score* is
in the matcher's own units, and a higher one is a better match. The tables of pairs keep it in the column `log_odds`.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import pyarrow as pa

from dedup_core.base.arrays import Flags, Floats, Hashes, Ints
from dedup_core.config.settings import Blocking, Config
from dedup_core.inputs.input_part import InputPart
from dedup_core.records.clean.nodes import Nodes
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import LearnFacts, SearchFacts


class Candidates(Protocol):
    """Which pairs are compared: those that share a block."""

    @property
    def names(self) -> list[str]:
        """The rules, by the number that a block id holds."""

    @property
    def neighbours(self) -> int:
        """How many of its nearest neighbours each node is also paired with."""

    @property
    def exhaustive(self) -> bool:
        """Whether every pair of a block must be compared, however large the block."""

    def block_ids(self, nodes: pa.Table, splits: Hashes) -> tuple[Ints, Hashes]:
        """Positions of nodes, each with the id of a block that it is in. The sorted `splits` are too large."""


class PairScorer(Protocol):
    """Scores pairs among some nodes. `left` and `right` are positions, and `left` holds the lower nodes."""

    def score(self, left: Ints, right: Ints) -> Floats:
        """The score of every pair."""

    def plausible(self, left: Ints, right: Ints) -> tuple[Ints, Floats]:
        """The positions of the pairs that could merge or be suggested, and their scores."""


class Group(NamedTuple):
    """Some whole connected components. In both tables of pairs, `left` and `right` are positions among the nodes."""

    nodes: pa.Table
    """With their numbers in `node`, and the same `component` for those that belong together."""
    pairs: pa.Table
    """Those that the scorer kept, in order, with their `log_odds`."""
    forced: pa.Table
    """Those that are settled without a score, with `match`. Decisions come first."""
    score: Callable[[Ints, Ints], Floats]
    """Scores any other pairs."""
    learned: Artifact[LearnFacts]


class Clustering(NamedTuple):
    """A value for each node of a group."""

    labels: Ints
    """The lowest node of its cluster."""
    ambiguous: Flags
    """Whether it fits two entities, and so joins neither."""
    copies: Ints
    """How many of its rows are in that cluster: all, or the first alone."""
    confidence: Floats


class Clusterer(Protocol):
    """Decides what scores mean, and makes clusters of them under the decisions and the hard rules."""

    def merges(self, scores: Floats) -> Flags:
        """Which pairs could bring their nodes into one cluster."""

    def suggests(self, scores: Floats) -> Flags:
        """Which pairs deserve a review if they end up in two."""

    def shown(self, scores: Floats) -> Floats:
        """Scores as the published tables give them."""

    def strength(self, shown: Floats) -> Floats:
        """Published scores, turned so that a higher one is a better match."""

    @property
    def threshold(self) -> str:
        """What a pair must reach to merge, as a phrase."""

    def cluster(self, group: Group) -> Clustering: ...


class Prepared(NamedTuple):
    """What a configured matcher makes of a part's rows."""

    columns: dict[str, pa.Array]
    """To be added to the nodes."""
    hashes: Hashes
    """Equal for rows whose columns are."""
    match_their_copies: Flags
    """The rows for which one node can stand for all identical ones, with no change to the result."""


class Matcher(Protocol):
    """One way of matching, with a method for each stage. It is cheap to send to a worker."""

    @property
    def learns(self) -> bool:
        """Whether it has a model: one that later runs keep, labels teach, and whose scores are probabilities."""

    def prepare(self, part: InputPart) -> Prepared | None:
        """What it needs of some rows besides their cleaned fields."""

    def learn(self, out: Artifact, nodes: Nodes, labelled: pa.Table, *, link: bool) -> LearnFacts:
        """Store what must be counted or fitted over the whole table."""

    def search_rules(
        self, out: Artifact, nodes: Nodes, learned: Artifact[LearnFacts], options: Blocking
    ) -> SearchFacts:
        """Store what `candidates` needs."""

    def candidates(self, learned: Artifact[LearnFacts], searched: Artifact[SearchFacts]) -> Candidates: ...

    def scorer(self, nodes: pa.Table, learned: Artifact[LearnFacts]) -> PairScorer: ...

    def clusterer(self, config: Config) -> Clusterer: ...
