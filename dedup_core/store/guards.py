"""Tell a bad night from a good one: why a run's version must not be published unseen."""

from collections.abc import Iterator, Mapping
from typing import Any

from dedup_core.base.errors import InputError
from dedup_core.storage.facts import DECISIONS, IDENTIFY, PROFILE, READ, RECOGNISE, RecognisedSource
from dedup_core.store.versions import Version

_SMALL_TABLE = 100
"""Below this many records, an ordinary edit is a large share, and nothing is held unless the user sets a limit."""
_MOST_LOST = 0.1
_MOST_DISPLACED = 0.1
_UNEXPLAINED = 0.05
"""The share of the entities that may merge or split with no changed record to show for it, as under a new model."""
_MOST_EXPLAINED_BY_EDITS = 0.15
"""An export that garbles a column edits every record, and that must not explain everything."""
_NO_PART_IN_RESULTS = {"guards", "layout"}


def reasons_to_hold(version: Version, parent: Version) -> list[str]:
    """What is wrong with a version, with no record's values. Raises `InputError` if most of a source is gone."""
    if version.restores:
        return []
    sources = changed_sources(version, parent)
    reasons = [reason for source in sources for reason in _about_source(source, version, parent)]
    dropped = _dropped_settings(version, parent)
    forgotten = [name for name in dropped if name in parent.pin.options]
    large = sum(parent.facts(IDENTIFY)["records"].values()) >= _SMALL_TABLE
    if large and parent.pin.configured and not version.pin.configured and dropped != forgotten:
        reasons.append(f"no config was given, which drops the settings {_briefly(dropped)}")
    if version.artifact(IDENTIFY) != parent.artifact(IDENTIFY):
        if (limit := version.config.guards.max_changed) is not None:
            reasons += _beyond_limit(version, parent, limit)
        elif large and (forgotten or (sources and not _is_deliberate(version, parent))):
            reasons += _unexplained(version, parent, sources, forgotten)
    return reasons


def changed_sources(version: Version, parent: Version) -> list[RecognisedSource]:
    """What became of each source. It is empty if the version has its parent's rows."""
    if not version.key_of(RECOGNISE) or version.pin.same_rows:
        return []
    repeated = parent.key_of(RECOGNISE) and parent.artifact(RECOGNISE) == version.artifact(RECOGNISE)
    return [] if repeated else version.facts(RECOGNISE)["sources"]


def _about_source(source: RecognisedSource, version: Version, parent: Version) -> Iterator[str]:
    name, before, allow_missing = source["name"], source["before"], version.config.guards.allow_missing
    now, then = _read_as(version, name), _read_as(parent, source["formerly"])
    if 2 * source["kept"] < before and not allow_missing:
        state = f"has only {source['kept']:,} of" if now else "is not among the inputs, with"
        raise InputError(
            f"source {name!r} {state} the {before:,} records that it had in version {parent.number}; check the input. "
            "Only if those records are gone for good, pass --allow-missing, which retires their entity ids"
        )
    if before < _SMALL_TABLE or not now or not then:
        return
    # Without a lasting id, an edited record looks like one that left and one that came.
    lasting_ids = now["id_column"] is not None and not (source["in_id_order"] and source["displaced"])
    lost = before - source["kept" if lasting_ids else "rows"]
    if lost > _MOST_LOST * before and not allow_missing:
        yield f"source {name!r} lost {lost:,} of its {before:,} records"
    if source["emptied"] and not allow_missing:
        yield f"source {name!r} lost most of the values in {', '.join(map(repr, source['emptied']))}"
    row_numbers = source["in_id_order"] and now["id_inferred"]
    if source["displaced"] > _MOST_DISPLACED * before and now["id_column"] == then["id_column"] and not row_numbers:
        advice = " (if it only numbers the rows, do not name it as the id)" if source["in_id_order"] else ""
        yield (
            f"in source {name!r}, {source['displaced']:,} values of the id column {now['id_column']!r} "
            f"now name other records{advice}"
        )


def _read_as(version: Version, name: str | None) -> Mapping[str, Any] | None:
    return next((source for source in version.facts(READ)["sources"] if source["name"] == name), None)


def _dropped_settings(version: Version, parent: Version) -> list[str]:
    """The settings to which the parent gave a value other than the default, and which are not mentioned now."""
    then = parent.config.model_dump(exclude=_NO_PART_IN_RESULTS, exclude_defaults=True)
    names = {source["formerly"]: source["name"] for source in changed_sources(version, parent)}
    then["sources"] = {names.get(name, name): options for name, options in then.get("sources", {}).items()}
    return sorted(setting_names(then) - setting_names(version.config.model_dump(exclude_unset=True)))


def _briefly(settings: list[str]) -> str:
    """A table of many settings, such as `weighted.columns`, is named once."""
    return ", ".join(dict.fromkeys(".".join(name.split(".")[:2]) for name in settings))


def setting_names(settings: Mapping[str, Any]) -> set[str]:
    """The dotted name of each setting.

    >>> sorted(setting_names({"link": True, "thresholds": {"merge": 0.9}}))
    ['link', 'thresholds.merge']
    """
    return {
        name
        for key, value in settings.items()
        for name in ([f"{key}.{inner}" for inner in setting_names(value)] if isinstance(value, Mapping) else [key])
    }


def _is_deliberate(version: Version, parent: Version) -> bool:
    """Whether the user gave a reason for other entities: an upgrade, labels, settings or `--retrain`."""
    aside = {*_NO_PART_IN_RESULTS, "output", "write_back"}
    return (
        version.pin.retrain
        or version.code != parent.code
        or version.pin.imports != parent.pin.imports
        or version.config.model_dump(exclude=aside) != parent.config.model_dump(exclude=aside)
    )


def _has_new_evidence(version: Version, parent: Version) -> bool:
    """Whether a column that the parent did not have is evidence."""
    old = {name for source in parent.facts(READ)["sources"] for name in source["columns"]}
    new = {name for source in version.facts(READ)["sources"] for name in source["columns"]}
    return bool((new - old) & version.facts(PROFILE)["fields"].keys())


def _beyond_limit(version: Version, parent: Version, limit: float) -> Iterator[str]:
    identified, entities = version.facts(IDENTIFY), parent.facts(IDENTIFY)["entities"]
    if (changed := identified["disturbed"] + identified["changes"]["gone"]) > limit * entities:
        yield f"{changed:,} of {entities:,} entities would merge, split or go, more than the limit of {100 * limit:g}%"


def _unexplained(
    version: Version, parent: Version, sources: list[RecognisedSource], forgotten: list[str]
) -> Iterator[str]:
    """Each record that came, left or was edited, and each new decision, may merge or split an entity."""
    disturbed, entities = version.facts(IDENTIFY)["disturbed"], parent.facts(IDENTIFY)["entities"]
    edited = sum(source["edited"] for source in sources)
    came_or_left = sum(source["rows"] + source["before"] - 2 * source["kept"] for source in sources)
    now, then = (one.facts(DECISIONS)["same"] + one.facts(DECISIONS)["different"] for one in (version, parent))
    explained = came_or_left + min(edited, _MOST_EXPLAINED_BY_EDITS * entities) + abs(now - then)
    if edited < _MOST_EXPLAINED_BY_EDITS * entities and not forgotten and _has_new_evidence(version, parent):
        return
    if disturbed > explained + _UNEXPLAINED * entities:
        cause = f", with the settings {', '.join(forgotten)} dropped" if forgotten else ""
        yield (
            f"{disturbed:,} of {entities:,} entities would merge or split{cause}, "
            f"more than {came_or_left:,} added or deleted and {edited:,} edited records explain"
        )
