"""Delete the artifacts that no kept version needs."""

import re
from dataclasses import dataclass

from dedup_core.base.errors import InputError
from dedup_core.storage import files
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import IDENTIFY
from dedup_core.storage.integrity import MANIFEST, read_manifest
from dedup_core.storage.location import open_store
from dedup_core.storage.shrinking import make_whole
from dedup_core.store.commit import held
from dedup_core.store.leases import running_jobs
from dedup_core.store.versions import Version, base_of, read_version, version_numbers

_NAME = re.compile(r"\w+/[0-9a-f]{24}")


@dataclass(frozen=True)
class Pruned:
    artifacts: int
    bytes: int
    stopped: bool
    """Whether a job was running. It may use any cached artifact, so the rest stay until the next prune."""


def prune(store: str, *, keep: int = 3) -> Pruned:
    """Keep the last `keep` versions and one that is held back. Decisions and the list of versions always stay."""
    if keep < 1:
        raise InputError(f"cannot keep {keep} versions; the current one always stays, so give 1 or more")
    store = open_store(store)
    numbers, waiting = version_numbers(store), held(store)
    kept = [read_version(store, number) for number in numbers[-keep:]] + ([waiting] if waiting else [])
    needed = {name for version in kept for name in needs(version)}
    count = size = 0
    for artifact in artifacts_but(store, needed):
        if running_jobs(store) or version_numbers(store) != numbers or held(store) != waiting:
            return Pruned(count, size, stopped=True)
        if not count:
            detach(store, needed)
        filesystem, path = files.locate(artifact.url)
        count, size = count + 1, size + filesystem.du(path)
        delete(artifact)
    return Pruned(count, size, stopped=False)


def artifacts_but(store: str, needed: set[str]) -> list[Artifact]:
    """Every other artifact in a store, whether or not it is complete."""
    stages = files.names_in(f"{store}/artifacts")
    names = [f"{stage}/{digest}" for stage in stages for digest in files.names_in(f"{store}/artifacts/{stage}")]
    return [Artifact.named(store, name) for name in names if name not in needed and _NAME.fullmatch(name)]


def detach(store: str, kept: set[str]) -> None:
    """Make whole each of these artifacts that is a patch on one which is not among them."""
    for artifact in (Artifact.named(store, name) for name in sorted(kept)):
        base = (read_manifest(artifact.url) or {}).get("base")
        if base and base["name"] not in kept and artifact.is_complete():
            make_whole(artifact)


def delete(artifact: Artifact) -> None:
    files.remove_file(f"{artifact.url}/{MANIFEST}")  # First, so that a half-deleted artifact is no cache hit.
    files.remove(artifact.url)


def needs(version: Version) -> set[str]:
    """A version's artifacts, and those from which its rows and ids could be made again."""
    copied_inputs = [file.url for source in version.sources for file in source.files]
    return {
        *(needs(base_of(version)) if version.base else ()),
        *version.artifacts.values(),
        *version.pin.learned.values(),
        *(name for name in version.facts(IDENTIFY)["lineage"].values() if isinstance(name, str) and not version.base),
        *(Artifact(url.rpartition("/")[0]).name for url in copied_inputs),
    }
