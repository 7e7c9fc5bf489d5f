"""The artifacts of a base, and of a working set."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, Ints, column
from dedup_core.inputs.rows import Rows
from dedup_core.storage import facts
from dedup_core.storage.artifacts import Artifact
from dedup_core.store.versions import DELTA, Version


class Base(NamedTuple):
    rows: Artifact[facts.ReadFacts]
    register: Artifact[facts.RecogniseFacts]
    ids: Artifact[facts.IdentifyFacts]
    profiled: Artifact[facts.ProfileFacts]
    cleaned: Artifact[facts.CleanFacts]
    learned: Artifact[facts.LearnFacts]
    searched: Artifact[facts.SearchFacts]
    blocks: Artifact[facts.BlockFacts]
    scored: Artifact[facts.ScoreFacts]
    clusters: Artifact[facts.ClusterFacts]

    @classmethod
    def of(cls, version: Version) -> Self:
        return cls(
            *(version.artifact(facts.READ), version.artifact(facts.RECOGNISE), version.artifact(facts.IDENTIFY)),
            *(version.artifact(facts.PROFILE), version.artifact(facts.CLEAN), version.artifact(facts.LEARN)),
            *(version.artifact(facts.SEARCH_RULES), version.artifact(facts.BLOCK), version.artifact(facts.SCORE)),
            version.artifact(facts.CLUSTER),
        )


class WorkingSet(NamedTuple):
    """Its register and its ids also have all the store's absent records and sleeping claims, since any may return."""

    reached: Artifact[facts.ReachFacts]
    """Its `taken` are the rows of the base that the set stands for, be they changed, deleted or as they were."""
    rows: Artifact[facts.ReadFacts]
    register: Artifact[facts.RecogniseFacts]
    ids: Artifact[facts.IdentifyFacts]
    decided: Artifact[facts.DecisionFacts]

    @classmethod
    def of(cls, version: Version) -> Self:
        return cls(*(version.artifact(facts.StageName(DELTA + name)) for name in cls._fields))

    def named(self) -> dict[str, str]:
        """The artifacts, as a manifest lists them."""
        return {DELTA + name: artifact.name for name, artifact in self._asdict().items()}


def rows_in(reached: Artifact[facts.ReachFacts], table: str = "taken") -> Ints:
    return column(reached.read(table), "row")


def keys_of(rows: Artifact[facts.ReadFacts], wanted: Ints) -> Hashes:
    """The keys of some rows, sorted."""
    keys: Hashes = Rows(rows).beside(rows, "identity", "key", wanted).to_numpy()
    return np.sort(keys)


def whole(artifact: Artifact, name: str, count: int) -> pa.Table:
    """All the parts of a working set's table."""
    return pa.concat_tables(artifact.read(f"{name}-{number}") for number in range(count))
