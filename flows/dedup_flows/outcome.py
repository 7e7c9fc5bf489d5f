"""The summary of a run: what it found, what it had to compute, and where the results are."""

from collections import Counter
from collections.abc import Sequence

from dedup_core.publish import tables
from dedup_core.query.summary import summarise
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import IDENTIFY, LEARN, READ, SPLICE, TABULATE, ChangeFacts
from dedup_core.store.export import exported_files
from dedup_core.store.guards import changed_sources
from dedup_core.store.job import Job
from dedup_core.store.versions import Version, read_version
from dedup_tasks.progress import Activity, Summary
from dedup_tasks.request import STAGE_NAMES


def describe(
    job: Job, version: Version, activities: Sequence[Activity], *, dry_run: bool = False, set_aside: Sequence[str] = ()
) -> Summary:
    """What `--json` prints. `changes` is empty unless the version differs from one before it."""
    parent = read_version(job.store, job.pin.parent) if job.pin.parent else None
    same_ids = parent is None or _ids_of(parent) == _ids_of(version)
    sources = changed_sources(version, parent) if parent else []
    seconds, computed = dict.fromkeys((activity.name for activity in activities), 0.0), Counter[str]()
    for activity in activities:
        seconds[activity.name] += activity.seconds
        computed[activity.name] += activity.computed
    stages = [name for name in seconds if name in STAGE_NAMES]
    tabulated: Artifact = version.artifact(SPLICE) if version.base else version.artifact(TABULATE)
    return summarise(version) | {
        "store": job.store,
        "dry_run": dry_run,
        "new_version": not dry_run and version.number != job.pin.parent,
        "changes": {} if same_ids else version.facts(IDENTIFY)["changes"],
        "applied": _applied(version, parent) if version.pin.update else None,
        "learned_again": _learned_again(version, parent),
        "held_for": list(version.held_for) if dry_run else [],
        "renamed_sources": {
            one["formerly"]: one["name"] for one in sources if one["formerly"] not in (None, one["name"])
        },
        "ids_moved": sum(one["displaced"] for one in sources),
        "seconds": {name: round(took, 3) for name, took in seconds.items()},
        "computed": [name for name in stages if computed[name]],
        "cached": [name for name in stages if not computed[name]],
        "files": {} if dry_run else {name: f"{job.store}/{name}" for name in exported_files(version)},
        "set_aside": list(set_aside),
        "renamed_columns": version.facts(TABULATE)["renamed"],
        "unreadable": {name: count for name, count in version.facts(TABULATE).get("unreadable", {}).items() if count},
        "tables": {"artifact": tabulated.url, "names": tables.names(tabulated)},
        "base": version.base,
    }


def _ids_of(version: Version) -> str:
    return version.facts(IDENTIFY)["lineage"]["ids"]


def _applied(version: Version, parent: Version | None) -> ChangeFacts | None:
    """What an update did to the records, unless it left them as they were."""
    same_rows = parent and parent.facts(IDENTIFY)["lineage"]["rows"] == version.facts(IDENTIFY)["lineage"]["rows"]
    return None if same_rows else version.facts(READ).get("applied")


def _learned_again(version: Version, parent: Version | None) -> bool:
    """Whether the parent's model was to be kept, and no longer suited the records."""
    kept = version.pin.learned.get(LEARN)
    is_new = parent and parent.artifact(LEARN) != version.artifact(LEARN)
    return bool(kept and is_new and version.config.matcher == "learned")
