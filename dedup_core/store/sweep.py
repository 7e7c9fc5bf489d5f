"""Delete all in a store that may hold an erased record: whatever the version that erased it does not need."""

import re
from typing import NamedTuple

from dedup_core.storage import files
from dedup_core.storage.facts import IDENTIFY
from dedup_core.storage.modes import MARKER
from dedup_core.store.export import exported_files
from dedup_core.store.prune import artifacts_but, delete, detach
from dedup_core.store.versions import Version

_SET_ASIDE = re.compile(r"\w+\.edited-[0-9a-f]{8}(-again)*\.\w+")
_DRAFTS = f".*.{'[0-9a-f]' * 32}.tmp"
_OWN = {MARKER, "erasure.json", "additions", "artifacts", "checks", "decisions", "exports", "runs", "versions"}


class Swept(NamedTuple):
    edited: list[str]
    """The names of the exports that a user had edited, now deleted."""
    foreign: list[str]
    """The names of files and folders that dedup did not write, which it leaves alone."""


def sweep(version: Version) -> Swept:
    store, exports = version.store, set(exported_files(version))
    base = version.facts(IDENTIFY)["lineage"]["base"]  # It holds no values, and the ids can be made again from it.
    detach(store, kept := {*version.artifacts.values(), *filter(None, [base])})
    for artifact in artifacts_but(store, kept):
        delete(artifact)
    receipts = {name.removesuffix(".json") for name in files.names_in(f"{store}/exports")}
    edited = [name for name in files.names_in(store) if _SET_ASIDE.fullmatch(name) or name in receipts - exports]
    stale_receipts = [f"exports/{name}.json" for name in receipts - exports]
    held = [f"versions/{name}" for name in files.names_in(f"{store}/versions") if name.startswith("held")]
    for name in (*edited, *stale_receipts, *held, "failures"):
        files.remove(f"{store}/{name}")
    if folder := files.local_path(store):  # A writer that was killed leaves its draft.
        for pattern in ("", "additions/**/", "decisions/**/", "versions/**/"):
            for draft in list(folder.glob(pattern + _DRAFTS)):
                draft.unlink()
    return Swept(edited, [name for name in files.names_in(store) if name not in _OWN | exports])
