"""The artifacts of a base, and of a working set."""

from typing import NamedTuple, Protocol, Self

import pyarrow as pa

from dedup_core.base.arrays import Ints, column
from dedup_core.storage import facts
from dedup_core.storage.artifacts import Artifact

DELTA = "delta:"
"""The keys of a working set's artifacts start so. They do not stand for their stages."""


class Version(Protocol):
    """What is needed here of a store's version."""

    def artifact[F](self, stage: facts.StageName[F]) -> Artifact[F]: ...


class Base(NamedTuple):
    rows: Artifact[facts.ReadFacts]
    register: Artifact[facts.RecogniseFacts]
    decided: Artifact[facts.DecisionFacts]
    profiled: Artifact[facts.ProfileFacts]
    cleaned: Artifact[facts.CleanFacts]
    learned: Artifact[facts.LearnFacts]
    searched: Artifact[facts.SearchFacts]
    blocks: Artifact[facts.BlockFacts]
    scored: Artifact[facts.ScoreFacts]
    clusters: Artifact[facts.ClusterFacts]
    ids: Artifact[facts.IdentifyFacts]
    tables: Artifact[facts.TableFacts]

    @classmethod
    def of(cls, version: Version) -> Self:
        return cls(
            rows=version.artifact(facts.READ),
            register=version.artifact(facts.RECOGNISE),
            decided=version.artifact(facts.DECISIONS),
            profiled=version.artifact(facts.PROFILE),
            cleaned=version.artifact(facts.CLEAN),
            learned=version.artifact(facts.LEARN),
            searched=version.artifact(facts.SEARCH_RULES),
            blocks=version.artifact(facts.BLOCK),
            scored=version.artifact(facts.SCORE),
            clusters=version.artifact(facts.CLUSTER),
            ids=version.artifact(facts.IDENTIFY),
            tables=version.artifact(facts.TABULATE),
        )


class WorkingSet(NamedTuple):
    """Its register and its ids also have all the store's absent records and sleeping claims, since any may return."""

    reached: Artifact[facts.ReachFacts]
    """Its `taken` are the rows of the base that the set stands for, be they changed, deleted or as they were."""
    placed: Artifact[facts.PlaceFacts]
    rows: Artifact[facts.ReadFacts]
    """In the order that they have in the whole table."""
    register: Artifact[facts.RecogniseFacts]
    decided: Artifact[facts.DecisionFacts]
    cleaned: Artifact[facts.CleanFacts]
    scored: Artifact[facts.ScoreFacts]
    clusters: Artifact[facts.ClusterFacts]
    ids: Artifact[facts.IdentifyFacts]
    tables: Artifact[facts.TableFacts]

    @classmethod
    def of(cls, version: Version) -> Self:
        return cls._make(version.artifact(facts.StageName(DELTA + name)) for name in cls._fields)

    def named(self) -> dict[str, str]:
        """The artifacts, as a manifest lists them."""
        return {DELTA + name: artifact.name for name, artifact in self._asdict().items()}


def rows_in(reached: Artifact[facts.ReachFacts], table: str = "taken") -> Ints:
    return column(reached.read(table), "row")


def whole(artifact: Artifact, name: str, count: int, columns: list[str] | None = None) -> pa.Table:
    """All the parts of a table."""
    return pa.concat_tables(artifact.read(f"{name}-{number}", columns) for number in range(count))
