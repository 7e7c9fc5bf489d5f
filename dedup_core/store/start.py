"""The first step of a run, which is never cached: pin the state of the store."""

from collections.abc import Sequence
from typing import Any

from dedup_core.base.errors import InputError
from dedup_core.base.section import suggest
from dedup_core.config.settings import Config
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.sources import Source
from dedup_core.storage import files
from dedup_core.storage.code_version import code_version
from dedup_core.storage.facts import IDENTIFY, LEARN, PROFILE, READ, SEARCH_RULES, StageName
from dedup_core.storage.location import open_store
from dedup_core.store.decide import with_traces
from dedup_core.store.decision_log import Contradiction, append, mend, read_log
from dedup_core.store.job import Job
from dedup_core.store.labels import import_entry, read_labels
from dedup_core.store.leases import take_lease, trial_labels_url
from dedup_core.store.pin import Lineage, Pin
from dedup_core.store.versions import Version, latest, read_version

LEARNING_STAGES: tuple[StageName[Any], ...] = (PROFILE, LEARN, SEARCH_RULES)
_NO_PART_IN_LEARNING = {"thresholds", "output", "guards", "layout"}


def start(
    store: str,
    sources: Sequence[Source],
    config: Config,
    *,
    labels: str | None = None,
    retrain: bool = False,
    dry_run: bool = False,
) -> Job:
    """Open or make the store, import `labels`, and pin the parent version, its model and the decision log.

    A dry run uses its labels without importing them. The job holds a lease until `commit` or `leases.finish`.
    """
    names = [source.name for source in sources]
    for name in config.sources:
        if name not in names:
            raise InputError(f"config: sources: no input is called {name!r}; {suggest(name, names)}")
    imported = read_labels(labels, names) if labels else []
    store = open_store(store, create=True)
    mend(store)
    parent = latest(store)
    if imported and parent and parent.artifact(READ).is_complete():
        imported = with_traces(imported, Rows(parent.artifact(READ)))
    try:
        log = read_log(store) if dry_run else append(store, lambda log: import_entry(log, imported))
        position, trial = len(log.entries), import_entry(log, imported) if dry_run else None
        log = log.extended(trial) if trial else log
    except Contradiction as error:
        error.args = (f"{labels}: {error}",)
        raise
    lease = take_lease(store)
    if trial:
        files.write_bytes(trial_labels_url(store, lease), trial.model_dump_json().encode())
    imports = len(log.imports)
    pin = Pin(
        parent=parent.number if parent else None,
        lineage=Lineage(**parent.facts(IDENTIFY)["lineage"]) if parent else None,
        learned=_learned(parent, sources, config, imports) if parent and not retrain else {},
        compared=tuple(name for name in parent.artifacts.values() if name.startswith("compare/")) if parent else (),
        decisions=position,
        standing=log.digest,
        imports=imports,
        trial_labels=trial is not None,
        lease=lease,
    )
    return Job(store=store, sources=tuple(sources), config=config, pin=pin)


def start_again(store: str, *, retrain: bool = False) -> Job:
    """A job that publishes the current version's records under the decisions that stand now.

    Its sources have their old fingerprints, so `read` finds its artifact and the inputs are not needed.
    """
    version = read_version(store)
    return start(version.store, version.sources, version.config, retrain=retrain)


def _learned(parent: Version, sources: Sequence[Source], config: Config, imports: int) -> dict[str, str]:
    """The parent's model, if nothing that it was learned under has changed but the records."""
    if (
        parent.code != code_version()
        or parent.pin.imports != imports
        or [source.name for source in parent.sources] != [source.name for source in sources]
        or parent.config.model_dump(exclude=_NO_PART_IN_LEARNING) != config.model_dump(exclude=_NO_PART_IN_LEARNING)
    ):
        return {}
    learned = {stage: parent.artifact(stage) for stage in LEARNING_STAGES if parent.key_of(stage)}
    intact = all(artifact.is_complete() for artifact in learned.values())
    return {stage: artifact.name for stage, artifact in learned.items() if intact}
