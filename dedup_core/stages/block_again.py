"""Only the current version keeps its block index. That of an earlier one is built again when it is asked for."""

from dataclasses import dataclass

from dedup_core.stages.block import block
from dedup_core.storage import integrity
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import BLOCK, CLEAN, LEARN, PROFILE, SEARCH_RULES, BlockFacts
from dedup_core.storage.journal import Content
from dedup_core.store.versions import Version, base_of


def restore_index(version: Version) -> None:
    """Build a version's index if it was deleted, unless the version was pruned."""
    if not version.key_of(BLOCK) or integrity.read_manifest((index := version.artifact(BLOCK)).url):
        return
    if all(artifact.is_complete() for artifact in _inputs(version)):
        block.fill(index, version.job(), *_inputs(version))


def index_of(version: Version) -> Artifact[BlockFacts]:
    """A version's index, which stays readable when a later version is published.

    That of a delta version is built now, as a cache.
    """
    if version.base:
        restore_index(full := base_of(version))
        return _Index(block(version.job(), *_inputs(version), full.artifact(BLOCK)).url, version)
    return _Index(version.artifact(BLOCK).url, version, checked=set())


def _inputs(version: Version) -> tuple[Artifact, Artifact, Artifact, Artifact]:
    return version.artifact(PROFILE), version.artifact(CLEAN), version.artifact(LEARN), version.artifact(SEARCH_RULES)


@dataclass(frozen=True, eq=False)
class _Index(Artifact[BlockFacts]):
    version: Version

    def beside(self, name: str) -> Artifact:
        """An index names only its nodes, which in a delta version are a view."""
        return self.version.artifact(CLEAN) if self.version.base else super().beside(name)

    def _current_manifest(self) -> Content | None:
        restore_index(self.version)
        return super()._current_manifest()
