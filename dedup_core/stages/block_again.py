"""Only the current version keeps its block index. That of an earlier one is built again when it is asked for."""

from dataclasses import dataclass

from dedup_core.stages.block import block
from dedup_core.storage import integrity
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import BLOCK, CLEAN, LEARN, PROFILE, SEARCH_RULES, BlockFacts
from dedup_core.storage.journal import Content
from dedup_core.store.job import Job
from dedup_core.store.versions import Version


def restore_index(version: Version) -> None:
    """Build a version's index if it was deleted, unless the version was pruned."""
    if not version.key_of(BLOCK) or integrity.read_manifest((index := version.artifact(BLOCK)).url):
        return
    inputs = version.artifact(PROFILE), version.artifact(CLEAN), version.artifact(LEARN), version.artifact(SEARCH_RULES)
    if all(artifact.is_complete() for artifact in inputs):
        job = Job(store=version.store, sources=version.sources, config=version.config, pin=version.pin)
        block.fill(index, job, *inputs)


def index_of(version: Version) -> Artifact[BlockFacts]:
    """A version's index, which stays readable when a later version is published."""
    return _Index(version.artifact(BLOCK).url, version, checked=set())


@dataclass(frozen=True, eq=False)
class _Index(Artifact[BlockFacts]):
    version: Version

    def _current_manifest(self) -> Content | None:
        restore_index(self.version)
        return super()._current_manifest()
