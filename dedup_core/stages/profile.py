"""The profile stage: from a sample of each source to the schema."""

from collections.abc import Collection
from functools import partial

import pyarrow as pa

from dedup_core.base.errors import InputError
from dedup_core.base.roles import Kind, Role
from dedup_core.base.section import suggest
from dedup_core.config.settings import Config
from dedup_core.inputs.rows import Rows
from dedup_core.matchers.configured import profile_configured
from dedup_core.records.profile.alignment import align
from dedup_core.records.profile.candidate import Candidate
from dedup_core.records.profile.candidates import joined_to_name, name_candidates, repeats_others, with_longitudes
from dedup_core.records.profile.catalogues import Catalogue, read_catalogue
from dedup_core.records.profile.column import Column, sampled_columns
from dedup_core.records.profile.confirmed import confirmed
from dedup_core.records.profile.counterparts import Counterparts
from dedup_core.records.profile.derived import REPEATS, derived_columns
from dedup_core.records.profile.fields import describe_matching, fields_of, names_without_parts, pair_swaps
from dedup_core.records.profile.inference import infer_roles
from dedup_core.records.profile.namesakes import Namesakes
from dedup_core.records.profile.own_words import in_common_words
from dedup_core.records.profile.samples import distinct_rows, sample_namesakes, sample_sources
from dedup_core.records.profile.schema import Schema, Unused
from dedup_core.records.profile.subject import Subject, find_subjects, recurring_person, rest_of_address
from dedup_core.records.profile.subject_roles import settle_roles
from dedup_core.records.profile.transactions import TRANSACTION, not_of_subject
from dedup_core.records.profile.unused import BEYOND_MOST_COLUMNS, beyond_most_columns, reason_to_ignore
from dedup_core.records.profile.variants_in_names import read_from_names
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import PROFILE, ProfileFacts, ReadFacts
from dedup_core.store.job import Job
from dedup_core.write_back.evidence import ignoring_written_ids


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
    sources = [_Source(rows, number, sample, config) for number, sample in enumerate(sample_sources(rows))]
    fixed = {column for source in sources for column in source.fixed}
    subjects = find_subjects([source.roles for source in sources], fixed, config.kind)
    found = [source.candidates(subject) for source, subject in zip(sources, subjects, strict=True)]
    counterparts = Counterparts(found)
    if len(sources) > 1:
        found = [
            own + source.take_back(confirmed(source.doubtful, counterparts.likely))
            for source, own in zip(sources, found, strict=True)
        ]
    candidates = name_candidates(found, subjects[0].kind, counterparts)
    samples = {source.facts.name: source.sample for source in sources}
    groups, kind = align(candidates, counterparts, link=config.link), subjects[0].kind
    fields, name, left_out = fields_of(groups, samples, kind, link=config.link)
    sizes = {source.name: source.rows for source in rows.sources}
    fields = [in_common_words(field, fields, samples, sizes, kind) if field.name == name else field for field in fields]
    unused = [column for source in sources for column in source.unused()]
    unused += left_out + names_without_parts(candidates, fields)
    schema = Schema(
        fields=pair_swaps(read_from_names(fields, name, samples)),
        unused=tuple(unused),
        columns={source.name: tuple(source.columns) for source in rows.sources},
        kind=kind if name else Kind.PEOPLE,
        name=name,
    )
    out.write_json("schema.json", schema.model_dump(mode="json"))
    facts: ProfileFacts = {
        "fields": {field.name: field.role for field in fields},
        "unused": [column.stored() for column in unused],
        "matched": describe_matching(schema),
    }
    if (other := subjects[0].runner_up) and not config.columns:
        other_kind = {Role.FULL_NAME: Kind.PEOPLE, Role.ORGANISATION: Kind.ORGANISATIONS}.get(other.role)
        facts["other_subject"] = (other.lead.name, other_kind if other_kind != schema.kind else None)
    elif not (config.columns or config.kind or config.link) and (
        person := recurring_person(sources[0].roles, subjects[0])
    ):
        facts["recurring_person"] = person.name
    if (undecided := sources[0].catalogue.undecided) and not config.columns:
        facts["recurring_name"] = (subjects[0].columns[0].name, [column.name for column in undecided])
    return facts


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
            if name not in (_as_typed(known) if key == "columns" else known):
                raise InputError(f"config: {key}: no input has a column {name!r}; {suggest(name, known)}")


def _as_typed(names: Collection[str]) -> set[str]:
    """`--columns` drops the spaces around a name, and a spreadsheet's header may have some."""
    return {*names, *map(str.strip, names)}


class _Source:
    """One source on its way to candidates. `reasons` says why columns were left out."""

    def __init__(self, rows: Rows, number: int, sample: pa.Table, config: Config) -> None:
        self.rows, self.number, self.config, self.facts = rows, number, config, rows.sources[number]
        self._whole_sample, self.sample, self.reasons = sample, sample, dict[str, str]()
        columns = sampled_columns(self.sample)
        self.headers = {column.name: column.header for column in columns}
        self._leave_out({column: reason for column in columns if (reason := self._reason_to_ignore(column))})
        columns = [column for column in columns if column.name not in self.reasons]
        unexamined = [column for column in beyond_most_columns(columns) if not self._chosen_role(column)]
        self._leave_out(dict.fromkeys(unexamined, BEYOND_MOST_COLUMNS))
        columns = [self._column(name) for name in self.sample.column_names]
        derived = [] if config.columns else derived_columns(columns, alone=len(rows.sources) == 1)
        self._leave_out({column: REPEATS for column in derived if not self._chosen_role(column)})
        self.roles = infer_roles([column for column in columns if column.name not in self.reasons])
        self.fixed = {column: role for column in self.roles if (role := self._chosen_role(column))}
        self.roles |= self.fixed
        self.catalogue, self.doubtful = Catalogue(), list[Candidate]()

    def candidates(self, subject: Subject) -> list[Candidate]:
        """The columns that describe the subject, with their roles."""
        settle_roles(self.roles, subject, self.fixed.keys())
        rest = [column for column in rest_of_address(self.roles, subject) if column not in self.fixed]
        names = [column.name for column in (*subject.columns, *rest)]
        namesakes, kept = Namesakes(partial(sample_namesakes, self.rows, self.number, names)), {*self.fixed, *rest}
        alone = len(self.rows.sources) == 1
        self.catalogue = catalogue = read_catalogue(self.roles, subject, kept, namesakes) if alone else Catalogue()
        self.roles |= dict.fromkeys(catalogue.variants, Role.VARIANT)
        kept.update(catalogue.variants, catalogue.of_things)
        if not self.config.columns:
            reasons = not_of_subject(self.roles, subject, kept, namesakes, alone=alone)
            self._leave_out(dict.fromkeys(catalogue.of_entries, TRANSACTION) | reasons)
            self.doubtful = [Candidate(self.facts.name, own, self.roles[own], self._new_name(own)) for own in reasons]
        source, name = self.facts.name, subject.party and subject.party.lead
        found = [
            Candidate(
                source,
                column,
                role,
                self._new_name(column),
                fixed=column in self.fixed,
                chosen=column in self.fixed or bool(self.config.columns),
                is_name=column is name,
            )
            for column, role in self.roles.items()
            if column.name not in self.reasons
        ]
        found = joined_to_name(found, rest)
        if alone:  # With several sources, the repeat may be the column that lines up.
            repeats = repeats_others(found, of_products=subject.kind is Kind.PRODUCTS)
            self.reasons |= {repeat.column.name: REPEATS for repeat in repeats}
        return with_longitudes([candidate for candidate in found if candidate.column.name not in self.reasons])

    def take_back(self, candidates: list[Candidate]) -> list[Candidate]:
        """Use some of the `doubtful` columns after all."""
        if names := [candidate.column.name for candidate in candidates]:
            self.reasons = {name: reason for name, reason in self.reasons.items() if name not in names}
            self.sample = distinct_rows(self._whole_sample.drop_columns(list(self.reasons)))
        return candidates

    def unused(self) -> list[Unused]:
        return [
            Unused(source=self.facts.name, column=name, reason=reason, about_entity=reason != TRANSACTION)
            for name, reason in self.reasons.items()
        ]

    def _leave_out(self, reasons: dict[Column, str]) -> None:
        self.reasons |= {column.name: reason for column, reason in reasons.items()}
        self.sample = distinct_rows(self.sample.drop_columns([column.name for column in reasons]))

    def _column(self, name: str) -> Column:
        return Column(name, self.sample[name], self.headers[name])

    def _new_name(self, column: Column) -> str:
        options = self.config.sources.get(self.facts.name)
        return options.rename.get(column.name, column.name) if options else column.name

    def _chosen_role(self, column: Column) -> Role | None:
        return self.config.roles.get(self._new_name(column), self.config.roles.get(column.name))

    def _reason_to_ignore(self, column: Column) -> str | None:
        names = {column.name, self._new_name(column)}
        if names & {*self.config.ignore}:
            return "ignored in the config"
        if self.config.columns:
            return None if _as_typed(names) & {*self.config.columns} else "not among the chosen columns"
        if self._chosen_role(column):
            return None
        return reason_to_ignore(column, self.facts.rows, alone=len(self.rows.sources) == 1)
