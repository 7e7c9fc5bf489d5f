"""After a version is published, keep of the earlier ones only what differs, and delete the caches that none needs.

Each step leaves every version readable, so a kill loses nothing, and the next run does the rest. The last full
version and the current delta are always whole, as are the ids of the version before.
"""

from contextlib import suppress

from pydantic import BaseModel

from dedup_core.base.errors import Damaged
from dedup_core.publish.deltas.parts import DELTA
from dedup_core.storage import files
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.code_version import code_version
from dedup_core.storage.facts import BLOCK, COMPARE, DECISIONS, MOVES, PROFILE, READ, RECOGNISE, REPORT
from dedup_core.storage.journal import read_signed, sign
from dedup_core.storage.shrinking import make_whole, shrink
from dedup_core.store.commit import held
from dedup_core.store.leases import leased, running_jobs
from dedup_core.store.prune import artifacts_but, delete, needs
from dedup_core.store.versions import Version, base_of, read_version, version_numbers

_LONGEST_CHAIN = 50
"""Two of this many versions stay whole, so that reading an old one follows no more patches than that."""
_NEVER_PATCHED = (DECISIONS, PROFILE, MOVES, REPORT)
_PATCHED_IN_A_DELTA = ("rows", "cleaned", "clusters", "ids", "tables")


class _Progress(BaseModel):
    before: int = 1
    """The versions before this full one are compacted, and `needed` names what they need."""
    needed: set[str] = set()
    deltas_before: int = 0
    """Likewise for the delta versions on it."""
    needed_by_deltas: set[str] = set()


def compact(version: Version) -> None:
    """Compact the versions before the current one, unless a job is running. What fails waits for the next run."""
    with suppress(OSError, Damaged):
        progress = _Progress.model_validate(read_signed(_progress_url(version.store)) or {})
        if progress.before < version.number and not files.in_memory(version.store):
            with leased(version.store):
                _compact(version, progress)


def _compact(current: Version, progress: _Progress) -> None:
    store, waiting = current.store, held(current.store)

    def is_alone() -> bool:
        return not running_jobs(store, but_ours=True) and version_numbers(store)[-1] == current.number

    if not is_alone():
        return
    # The ids of the version before are among these. They stay whole, since damaged ids are made again from them.
    in_use = needs(current) | (needs(waiting) if waiting else set())
    # Under delta versions, their base stays as a current version does.
    full = base_of(current)
    first, needed = progress.before, progress.needed
    by_deltas, unseen = (progress.needed_by_deltas, progress.deltas_before) if first == full.number else (set(), 0)
    for number in range(max(full.number + 1, unseen), current.number):
        earlier = read_version(store, number)
        by_deltas |= {name for name in needs(earlier) if not _is_cache(name, earlier)}
        if number == current.number - 1 and earlier.base and _may_be_patched(number):
            _shrink_delta(earlier, current)
    in_use |= by_deltas
    for name in full.artifacts.values():  # After a rollback or a cache hit, they may be patches.
        make_whole(Artifact.named(store, name))
    bases = {name.partition("/")[0]: Artifact.named(store, name) for name in full.artifacts.values()}
    for number in (number for number in version_numbers(store) if first <= number < full.number):
        try:
            version = read_version(store, number)
        except Damaged:  # What it needs is not known, so nothing may be taken for unneeded.
            return
        needed |= (lasting := {name for name in needs(version) if not _is_cache(name, version)})
        for artifact in (Artifact.named(store, name) for name in sorted(lasting - in_use)):
            patched = artifact.stage not in _NEVER_PATCHED and _may_be_patched(number)
            if artifact.is_complete():
                shrink(artifact, bases.get(artifact.stage) if patched else None)
    # A run that repeats this one looks at its input's rows, before their keys were carried over, and profiles them.
    if full.key_of(RECOGNISE) and (name := full.facts(RECOGNISE)["read"]) not in in_use:
        in_use.add(name)
        if (as_read := Artifact.named(store, name)).is_complete():
            shrink(as_read, bases[READ])
    for artifact in (one for one in artifacts_but(store, needed | in_use) if one.stage != PROFILE):
        if not is_alone() or held(store) != waiting:
            return
        delete(artifact)
    done = _Progress(before=full.number, needed=needed, deltas_before=current.number, needed_by_deltas=by_deltas)
    files.write_bytes(_progress_url(store), sign(done.model_dump(mode="json")))


def _may_be_patched(number: int) -> bool:
    return number % _LONGEST_CHAIN < _LONGEST_CHAIN - 2


def _shrink_delta(earlier: Version, current: Version) -> None:
    """A working set holds nearly all of the one before it."""
    for key in (DELTA + name for name in _PATCHED_IN_A_DELTA):
        artifact, base = (Artifact.named(current.store, one.artifacts[key]) for one in (earlier, current))
        if artifact != base and artifact.is_complete():
            make_whole(base)
            shrink(artifact, base)


def _is_cache(name: str, version: Version) -> bool:
    """A copy of an input, the scores that spare the next run work, or an index that this release can make again."""
    stage = name.partition("/")[0]
    return stage in ("snapshot", COMPARE) or (stage == BLOCK and version.code == code_version())


def _progress_url(store: str) -> str:
    return f"{store}/versions/compacted.json"
