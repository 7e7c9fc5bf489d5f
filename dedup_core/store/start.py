"""The first step of a run, which is never cached: pin the state of the store."""

from collections.abc import Iterable, Sequence
from typing import Any

from dedup_core.base.errors import InputError
from dedup_core.base.roles import Role
from dedup_core.base.section import suggest
from dedup_core.config.settings import Config
from dedup_core.inputs.changes import Changes
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.sources import Source
from dedup_core.records.profile.schema import Schema
from dedup_core.storage import files
from dedup_core.storage.code_version import code_version
from dedup_core.storage.facts import IDENTIFY, LEARN, NUMBER, PROFILE, READ, RECOGNISE, SEARCH_RULES, StageName
from dedup_core.storage.location import open_store
from dedup_core.store.additions import last_addition
from dedup_core.store.decide import with_traces
from dedup_core.store.decision_log import Contradiction, mend, read_log, with_keys
from dedup_core.store.job import Job
from dedup_core.store.labels import import_entry, read_labels
from dedup_core.store.leases import finish, take_lease, trial_labels_url
from dedup_core.store.pin import Known, KnownSource, Lineage, Pin, Update
from dedup_core.store.versions import Version, base_of, latest, read_version

LEARNING_STAGES: tuple[StageName[Any], ...] = (PROFILE, LEARN, SEARCH_RULES)
_NO_PART_IN_LEARNING = {"thresholds", "output", "guards", "layout"}
_ALLOW_MISSING = "guards.allow_missing"
_COMMON_ROLES = {role for role in Role if role.handling.chance >= 0.01}
"""Those in which strangers often agree."""


def start(
    store: str,
    sources: Sequence[Source],
    config: Config,
    *,
    labels: str | None = None,
    retrain: bool = False,
    configured: bool = True,
    options: Iterable[str] = (),
) -> Job:
    """Open or make the store, and pin the parent version, its model, the decision log and what is new in `labels`.

    `configured` and `options` say where the settings came from. The job holds a lease until `commit` or `finish`.
    """
    names = [source.name for source in sources]
    for name in config.sources:
        if name not in names:
            raise InputError(f"config: sources: no input is called {name!r}; {suggest(name, names)}")
    imported = read_labels(labels, names) if labels else []
    store = open_store(store, create=True)
    mend(store)
    parent = latest(store)
    full = base_of(parent) if parent else None
    named = parent.artifact(READ) if imported and parent else None
    rows = Rows(named) if named and named.is_complete() else None
    log = read_log(store)
    position = len(log.entries)
    if trial := import_entry(log, with_traces(imported, rows) if rows else imported):
        try:
            log = log.extended(trial := with_keys(trial, rows), rows)
        except Contradiction as error:
            error.args = (f"{labels}: {error}",)
            raise
    lease = take_lease(store)
    if trial:
        files.write_bytes(trial_labels_url(store, lease), trial.model_dump_json().encode())
    pin = Pin(
        parent=parent.number if parent else None,
        decisions=position,
        standing=log.digest,
        imports=len(log.imports),
        trial_labels=trial is not None,
        retrain=retrain,
        configured=configured,
        options=tuple(sorted(options)),
        lease=lease,
    )
    job = Job(store=store, sources=tuple(sources), config=config, pin=pin)
    if not (parent and full):
        return job
    published = parent.pin.additions[1]
    return _going_on_from(full, job).pinning(
        on_delta=bool(parent.base), additions=(published, last_addition(store, published))
    )


def start_again(store: str, *, retrain: bool = False, restores: Version | None = None) -> Job:
    """A job that publishes a version's records under the decisions that stand now, and needs no input.

    The version is the current one, or the one that it `restores`.
    """
    version = restores or read_version(store)
    given = version.pin
    job = start(
        version.store,
        version.sources,
        version.config,
        retrain=retrain,
        configured=given.configured,
        options=given.options,
    )
    if restores:  # Labels that came later bind it, but it keeps its model.
        return _going_on_from(version, job.pinning(same_rows=True, restores=restores.number, imports=given.imports))
    if job.pin.parent != version.number:
        finish(job)
        return start_again(store, retrain=retrain)
    return job.pinning(same_rows=True, additions=(given.additions[1],) * 2)


def start_update(store: str, changes: Changes, *, allow_missing: bool = False) -> Job:
    """A job that applies changes, and the added records that wait, to the current version under its settings."""
    version = read_version(store)
    given, config = version.pin, version.config
    # As an option, it allowed the losses of one run.
    allow_missing |= config.guards.allow_missing and _ALLOW_MISSING not in given.options
    if allow_missing != config.guards.allow_missing:
        guards = config.guards.model_copy(update={"allow_missing": allow_missing})
        config = config.model_copy(update={"guards": guards})
    options = {*given.options, _ALLOW_MISSING} if config != version.config else given.options
    job = start(version.store, version.sources, config, configured=given.configured, options=options)
    if job.pin.parent != version.number:
        finish(job)
        return start_update(store, changes, allow_missing=allow_missing)
    assert job.pin.known
    rows = version.artifact(NUMBER).name if version.key_of(NUMBER) else job.pin.known.rows
    return job.pinning(update=Update(rows=rows, changes=changes))


def _going_on_from(version: Version, job: Job) -> Job:
    """The job, with what it takes over from a version."""
    return job.pinning(
        on_delta=False,
        lineage=Lineage(**version.facts(IDENTIFY)["lineage"]),
        known=_known(version),
        additions=(version.pin.additions[1],) * 2,
        learned={} if job.pin.retrain else _learned(version, job.sources, job.config, job.pin.imports),
        compared=tuple(name for name in version.artifacts.values() if name.startswith("compare/")),
    )


def _known(version: Version) -> Known:
    read, profiled = version.facts(READ), version.facts(PROFILE)
    unused = {(one["source"], one["column"]) for one in profiled["unused"]}
    common = {name for name, role in profiled["fields"].items() if role in _COMMON_ROLES}
    # A column that came after the schema was made is not among the unused, but is no evidence either.
    columns = Schema.load(schema).columns if (schema := version.artifact(PROFILE)).is_complete() else {}
    sources = {}
    for source in read["sources"]:
        profiled_columns = columns.get(source["name"], source["columns"])
        evidence = tuple(name for name in profiled_columns if (source["name"], name) not in unused)
        sources[source["name"]] = KnownSource(
            inferred_id=source["id_column"] if source["id_inferred"] else None,
            evidence=evidence,
            telling=tuple(name for name in evidence if name not in common),
        )
    return Known(
        rows=version.artifact(READ).name,
        recognised=version.artifact(RECOGNISE).name if version.key_of(RECOGNISE) else None,
        rekeyed=read.get("rekeyed", False),
        sources=sources,
        unlisted=read.get("unlisted", 0),
    )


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
