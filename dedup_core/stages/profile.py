"""The profile stage: from a sample of each source to the schema."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Hashes, column, runs_of
from dedup_core.base.errors import InputError
from dedup_core.base.hashing import combine, hash_text
from dedup_core.base.parallel import fan_out
from dedup_core.base.roles import Role
from dedup_core.base.section import suggest
from dedup_core.config.settings import Config
from dedup_core.inputs.rows import Rows, SourceFacts
from dedup_core.matchers.configured import profile_configured
from dedup_core.records.profile.alignment import Candidate, Group, align, repeats_others, split_full_names
from dedup_core.records.profile.column import Column
from dedup_core.records.profile.inference import infer_roles
from dedup_core.records.profile.placeholders import find_placeholders
from dedup_core.records.profile.schema import Field, Schema, Unused
from dedup_core.records.profile.unused import reason_to_ignore
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import PROFILE, ProfileFacts, ReadFacts
from dedup_core.store.job import Job
from dedup_core.write_back.evidence import ignoring_written_ids

SAMPLE_ROWS = 3000
MOST_FIELDS = 32
"""More cost time for every pair, and add noise. A column whose role is stated is used all the same."""
_SWAPPED_ROLES = [(Role.GIVEN_NAME, Role.FAMILY_NAME), (Role.DAY, Role.MONTH)] + [
    (role, role) for role in (Role.ADDRESS, Role.PHONE, Role.EMAIL, Role.FAMILY_NAME, Role.GIVEN_NAME)
]
_BACKGROUND = (Role.CATEGORY, Role.PLACE, Role.SEX, Role.CODE)
_WEAK = (*_BACKGROUND, Role.QUANTITY, Role.DATE)


def _settings(job: Job) -> object:
    config = job.config
    renames = {name: options.rename for name, options in config.sources.items()}
    matching = config.distances, config.weighted, config.write_back.column
    return config.kind, config.columns, config.roles, config.ignore, renames, config.link, config.hard_rules, matching


@stage(PROFILE, "Recognising columns", _settings)
def profile(out: Artifact, job: Job, read: Artifact[ReadFacts]) -> ProfileFacts:
    """Decide what every column holds, and which are evidence."""
    rows, config = Rows(read), job.config
    _check_names(rows, config)
    if configured := config.distances or config.weighted:
        return profile_configured(out, rows, config, configured.evidence)
    config = ignoring_written_ids(config, rows)
    lows = fan_out(_low_hashes, range(len(rows.parts)), rows)
    samples, candidates, unused = {}, [], []
    for number, source in enumerate(rows.sources):
        own = [position for position, part in enumerate(rows.parts) if part.source == number]
        limit = _lowest(np.concatenate([lows[position] for position in own])).max(initial=0)
        tables, hashes = zip(*fan_out(_draw_sample, own, rows, limit), strict=True)
        sample, _ = _distinct_up_to(limit, pa.concat_tables(tables), np.concatenate(hashes))
        alone = len(rows.sources) == 1
        samples[source.name], reasons = _evidence(source, sample, config, alone)
        found = _candidates(source.name, samples[source.name], config)
        if alone:  # With several sources, the repeat may be the column that lines up.
            reasons |= {repeat.column.name: "repeats other columns" for repeat in repeats_others(found)}
        candidates += split_full_names([candidate for candidate in found if candidate.column.name not in reasons])
        unused += [Unused(source=source.name, column=name, reason=reason) for name, reason in reasons.items()]
    fields, left_out = _fields(align(candidates), samples, link=config.link)
    unused += left_out + _names_without_parts(candidates, fields)
    columns = {source.name: tuple(source.columns) for source in rows.sources}
    schema = Schema(fields=_pair_swaps(fields), unused=tuple(unused), columns=columns)
    out.write_json("schema.json", schema.model_dump(mode="json"))
    return {"fields": {field.name: field.role for field in fields}, "unused": [column.stored() for column in unused]}


def _check_names(rows: Rows, config: Config) -> None:
    if config.link and len(rows.sources) < 2:
        raise InputError("linking needs two inputs or more; leave out --link to find the duplicates within one")
    renames = {old: new for options in config.sources.values() for old, new in options.rename.items()}
    columns = list(dict.fromkeys(name for source in rows.sources for name in source.columns))
    hard = config.hard_rules
    mentions = {"roles": config.roles, "columns": config.columns, "ignore": config.ignore, "rename": renames}
    for key, names in (mentions | {"must_agree": hard.must_agree, "always_match": hard.always_match}).items():
        known = columns if key == "rename" else columns + list(renames.values())
        for name in names:
            if name not in known:
                raise InputError(f"config: {key}: no input has a column {name!r}; {suggest(name, known)}")


def _low_hashes(part: int, rows: Rows) -> Hashes:
    return _lowest(column(rows.identity(part), "content"))


def _lowest(content: Hashes) -> Hashes:
    """The lowest distinct content hashes: a sample that row order cannot change."""
    ordered = np.sort(content)
    return ordered[runs_of(ordered)[:-1][:SAMPLE_ROWS]]


def _draw_sample(part: int, rows: Rows, limit: np.uint64) -> tuple[pa.Table, Hashes]:
    return _distinct_up_to(limit, rows.text(part), column(rows.identity(part), "content"))


def _distinct_up_to(limit: np.uint64, text: pa.Table, content: Hashes) -> tuple[pa.Table, Hashes]:
    low = np.flatnonzero(content <= limit)
    hashes, firsts = np.unique(content[low], return_index=True)
    return text.take(low[firsts]), hashes


def _new_name(column: str, source: str, config: Config) -> str:
    return config.sources[source].rename.get(column, column) if source in config.sources else column


def _evidence(source: SourceFacts, sample: pa.Table, config: Config, alone: bool) -> tuple[pa.Table, dict[str, str]]:
    """A sample cut down to the columns that are evidence and the rows that differ in them, and why the rest are none.

    Copies that differ only in a row number would make their values look like placeholders.
    """
    reasons, content = {}, np.zeros(len(sample), np.uint64)
    for name in sample.column_names:
        names, found = {name, _new_name(name, source.name, config)}, Column(name, sample[name])
        if names & {*config.ignore}:
            reasons[name] = "ignored in the config"
        elif config.columns:
            if not names & {*config.columns}:
                reasons[name] = "not among the chosen columns"
        elif not names & config.roles.keys() and (reason := reason_to_ignore(found, source.rows, alone=alone)):
            reasons[name] = reason
        if name not in reasons:
            content = combine(content, hash_text(found.folded))
    firsts = np.sort(np.unique(content, return_index=True)[1])
    return sample.take(firsts).drop_columns(list(reasons)), reasons


def _candidates(source: str, sample: pa.Table, config: Config) -> list[Candidate]:
    columns, candidates = [Column(name, sample[name]) for name in sample.column_names], []
    for found, inferred in zip(columns, infer_roles(columns), strict=True):
        name = _new_name(found.name, source, config)
        chosen = config.roles.get(name, config.roles.get(found.name))
        candidates.append(Candidate(source, found, chosen or inferred, name, fixed=chosen is not None))
    return candidates


def _fields(groups: list[Group], samples: dict[str, pa.Table], *, link: bool) -> tuple[list[Field], list[Unused]]:
    """The fields in the order of their columns, and the columns that make none."""
    fields: dict[int, Field] = {}
    unused = []
    for position in sorted(range(len(groups)), key=lambda position: _weakness(groups, position)):
        members = groups[position].members
        if len(fields) >= MOST_FIELDS and not any(member.fixed for member in members):
            reason: str | None = f"beyond the {MOST_FIELDS} most telling columns"
        else:
            taken = {field.name for field in fields.values()}
            field, reason = _field(groups[position], samples, taken=taken, link=link)
        if reason is None:
            fields[position] = field
        else:
            whole = [member for member in members if not member.name_part]
            unused += [Unused(source=member.source, column=member.column.name, reason=reason) for member in whole]
    return [fields[position] for position in sorted(fields)], unused


def _weakness(groups: list[Group], position: int) -> int:
    """Each further column of one role tells less, and those of some roles tell little to begin with."""
    role = groups[position].role
    return sum(group.role is role for group in groups[:position]) * (3 if role in _WEAK else 1)


def _field(group: Group, samples: dict[str, pa.Table], *, taken: set[str], link: bool) -> tuple[Field, str | None]:
    """The field that a group of columns makes, and the reason not to use it, if there is one."""
    first = group.members[0]
    name = first.name if first.name not in taken else f"{first.name} ({first.source})"
    field = Field(name=name, role=group.role, origins={member.source: member.origin for member in group.members})
    values = pa.concat_arrays([field.clean(source, sample) for source, sample in samples.items()])
    beside = pa.concat_tables(samples.values(), promote_options="default").columns
    placeholders = find_placeholders(values, field.role, beside)
    real = values.filter(pc.invert(pc.is_in(values, pa.array(["", *placeholders], pa.large_string()))))
    field = field.model_copy(update={"placeholders": placeholders, "completeness": len(real) / max(1, len(values))})
    if not len(real):
        return field, f"only placeholders ({', '.join(placeholders[:3])})" if placeholders else "empty"
    # A few rows that are all one entity agree on everything, and that is evidence.
    if len(real.unique()) == 1 and len(real) >= (2 if field.role in _BACKGROUND else 20):
        return field, "constant"
    if link and len(field.origins) < 2 and field.role not in (Role.TITLE, Role.ORGANISATION, Role.TEXT, Role.LIST):
        return field, "in one source only"
    return field, None


def _names_without_parts(candidates: list[Candidate], fields: list[Field]) -> list[Unused]:
    """The full names of which no part became a field."""
    used = {(source, origin.column) for field in fields for source, origin in field.origins.items()}
    split = {(candidate.source, candidate.column.name) for candidate in candidates if candidate.name_part}
    return [Unused(source=source, column=name, reason="adds nothing") for source, name in sorted(split - used)]


def _pair_swaps(fields: list[Field]) -> tuple[Field, ...]:
    partners: dict[str, str] = {}
    fullest = sorted(fields, key=lambda field: -round(field.completeness, 1))
    for roles in _SWAPPED_ROLES:
        pair: list[str] = []
        for role in roles:
            pair += [field.name for field in fullest if field.role is role and field.name not in (*partners, *pair)][:1]
        if len(pair) == 2:
            partners |= {pair[0]: pair[1], pair[1]: pair[0]}
    return tuple(field.model_copy(update={"swaps_with": partners.get(field.name)}) for field in fields)
