"""What `profile` does when the config spells the matcher out, and nothing is inferred."""

from dedup_core.base.errors import InputError
from dedup_core.base.roles import Role
from dedup_core.base.section import suggest
from dedup_core.config.settings import Config
from dedup_core.inputs.input_part import InputPart
from dedup_core.inputs.rows import Rows
from dedup_core.matchers.coordinates import kind_of
from dedup_core.records.profile.schema import Field, Origin, Schema, Unused
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import ProfileFacts


def profile_configured(out: Artifact, rows: Rows, config: Config, evidence: list[str]) -> ProfileFacts:
    """Check the columns that the matcher names. The facts hold its options, for `choice`."""
    parts = list(InputPart.all_of(rows, config))
    sources = {part.source.name: part for part in parts}
    origins = {name: _origins(name, sources, config) for name in evidence}
    facts: ProfileFacts = {"fields": {name: config.roles.get(name, "as stated") for name in evidence}, "unused": []}
    fields, reasons = [], {}
    if distances := config.distances:
        kinds = [[kind_of(name, one.distance, parts) for name in one.columns] for one in distances.components]
        facts["distances"], facts["kinds"] = distances.model_dump(mode="json"), kinds
    if weighted := config.weighted:
        # Fields serve only to block, and to tell golden rules what is blank.
        fields = [Field(name=name, role=config.roles.get(name, Role.TITLE), origins=origins[name]) for name in evidence]
        facts["weighted"], reasons = weighted.model_dump(mode="json"), {weighted.entity_column: "holds entity ids"}
        if any(weighted.entity_column == (source.id_column or "") for source in rows.sources):
            raise InputError(
                f"config: weighted.entity_column: {weighted.entity_column!r} is taken as the record id; "
                "name the column that identifies a record with --id"
            )
    used = {(source, origin.column) for found in origins.values() for source, origin in found.items()}
    unused = [
        Unused(source=source.name, column=name, reason=reasons.get(name, "not named in the config"))
        for source in rows.sources
        for name in source.columns
        if (source.name, name) not in used and name != source.id_column
    ]
    columns = {source.name: tuple(source.columns) for source in rows.sources}
    schema = Schema(fields=tuple(fields), unused=tuple(unused), columns=columns)
    out.write_json("schema.json", schema.model_dump(mode="json"))
    return facts | {"unused": [column.stored() for column in unused]}


def _origins(name: str, sources: dict[str, InputPart], config: Config) -> dict[str, Origin]:
    holders = {source: part for source, part in sources.items() if part.own_name(name) in part.source.columns}
    if not holders:
        known = list(dict.fromkeys(column for part in sources.values() for column in part.source.columns))
        raise InputError(f"config: {config.matcher}: no input has a column {name!r}; {suggest(name, known)}")
    return {source: Origin(column=part.own_name(name)) for source, part in holders.items()}
