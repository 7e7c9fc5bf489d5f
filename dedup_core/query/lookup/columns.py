"""Line the columns of some queries up with a store's fields: by name, and then by role and content."""

from collections.abc import Sequence
from functools import cached_property, reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import order_of
from dedup_core.base.errors import InputError
from dedup_core.base.hashing import combine, hash_text
from dedup_core.base.roles import Kind, Role
from dedup_core.base.text.fold import fold
from dedup_core.records.clean.dates import writes_day_first
from dedup_core.records.clean.nodes import Nodes
from dedup_core.records.profile.alignment import align
from dedup_core.records.profile.candidate import Candidate
from dedup_core.records.profile.candidates import split_full_names, with_emails_beside_names
from dedup_core.records.profile.column import Column, sampled_columns
from dedup_core.records.profile.headers import header_words
from dedup_core.records.profile.inference import infer_roles
from dedup_core.records.profile.schema import Field, Origin, Schema
from dedup_core.records.profile.subject import find_subjects
from dedup_core.records.profile.subject_roles import settle_roles
from dedup_core.records.profile.unused import reason_to_ignore

QUERIES = "queries"
"""The name of the one source that an aligned schema has."""

_STORE = "store"
_SAMPLE_ROWS = 1000
_KNOWN_BY_SHAPE = (Role.EMAIL, Role.PHONE, Role.DATE, Role.POSTCODE, Role.ADDRESS)
_MONTH_FIRST = "01 31 2000"


class Aligner:
    """Makes schemas that clean queries as the store's records were cleaned."""

    def __init__(self, schema: Schema, nodes: Nodes) -> None:
        self._schema, self._nodes = schema, nodes
        self._unused = {_plain(unused.column) for unused in schema.unused}

    def align(self, sample: pa.Table) -> Schema:
        """The store's fields, each with its origin among these columns if it has one."""
        origins = self._with_emails(self._by_name(sample.column_names), sample)
        origins |= self._by_content(sample, origins)
        if not origins:
            names = dict.fromkeys(origin.column for field in self._schema.fields for origin in field.origins.values())
            raise InputError(f"no column fits the store; name the columns as it does: {', '.join(names)}")
        fields = [
            field.model_copy(update={"origins": {QUERIES: _dated(origins[at], field, sample)} if at in origins else {}})
            for at, field in enumerate(self._schema.fields)
        ]
        return Schema(fields=tuple(fields), name=self._schema.name)

    def _by_name(self, columns: Sequence[str]) -> dict[int, Origin]:
        plain = {_plain(name): name for name in sorted(columns)}
        unlike = {source: len({*map(_plain, own)} ^ plain.keys()) for source, own in self._schema.columns.items()}
        origins = {}
        for at, field in enumerate(self._schema.fields):
            # Two sources may have one header for different units. The queries are read as the likest source is.
            sources = sorted(field.origins, key=lambda source: unlike.get(source, 0))
            for known in (*map(field.origins.__getitem__, sources), Origin(column=field.name)):
                if found := known.column if known.column in columns else plain.get(_plain(known.column)):
                    names = {name: plain[_plain(name)] for name in known.columns if _plain(name) in plain}
                    own = known.renamed(names | {known.column: found})
                    origins[at] = own.model_copy(update={"day_first": False, "decimal_comma": False})
                    break
        return origins

    def _with_emails(self, origins: dict[int, Origin], sample: pa.Table) -> dict[int, Origin]:
        """A column of full names gives the email if it holds one, whether or not the store's did."""
        names = {origin.column for origin in origins.values() if origin.name_part}
        holding = sorted(name for name in names if pc.any(pc.match_substring(sample[name], "@")).as_py())
        emails = [at for at, field in enumerate(self._schema.fields) if field.role is Role.EMAIL]
        kept = {at: origin for at, origin in origins.items() if at not in emails or origin.column not in names}
        lacking = [at for at in emails if at not in kept]
        return kept | {at: Origin(column=name) for at, name in zip(lacking, holding, strict=False)}

    def _by_content(self, sample: pa.Table, named: dict[int, Origin]) -> dict[int, Origin]:
        taken = {name for origin in named.values() for name in origin.columns}
        left_over = {name for name in sample.column_names if name not in taken and _plain(name) not in self._unused}
        if not left_over or len(named) == len(self._schema.fields):
            return {}
        columns = sampled_columns(sample)
        columns = [column for column in columns if not reason_to_ignore(column, len(sample), alone=False)]
        roles = infer_roles(columns)
        [subject] = find_subjects([roles], set(), Kind.PEOPLE if self._schema.of_people else self._schema.kind)
        settle_roles(roles, subject, set())
        asked = [
            Candidate(QUERIES, column, role, column.name) for column, role in roles.items() if column.name in left_over
        ]
        wanted = [field for at, field in enumerate(self._fields) if at not in named]
        pairs = (
            group.members
            for group in align(
                wanted + (split_full_names(with_emails_beside_names(asked)) if self._schema.of_people else asked)
            )
            if len(group.members) == 2
        )
        origins = {
            self._schema.position(field.name): found.origin for field, found in pairs if _convincing(field, found)
        }
        parts = [column for column in subject.columns if column.name in left_over and column.hint]
        if self._schema.name and parts and (at := self._schema.position(self._schema.name)) not in named:
            first, *rest = (column.name for column in sorted(parts, key=lambda part: roles[part] is Role.FAMILY_NAME))
            origins = {at: origin for at, origin in origins.items() if origin.column not in (first, *rest)}
            origins[at] = Origin(column=first, followed_by=tuple(rest))
        return origins

    @cached_property
    def _fields(self) -> list[Candidate]:
        sample = self._nodes.sample(_SAMPLE_ROWS)
        return [
            Candidate(_STORE, Column(field.name, values), field.role, field.name)
            for field, values in zip(self._schema.fields, sample.columns, strict=False)
        ]


def sample_of(text: pa.Table) -> pa.Table:
    """Enough rows to recognise the columns by. Row order does not change them, nor does sampling parts first."""
    if len(text) <= _SAMPLE_ROWS:
        return text
    hashes = reduce(combine, map(hash_text, text.columns), np.zeros(len(text), np.uint64))
    return text.take(order_of(hashes)[:_SAMPLE_ROWS])


def _convincing(field: Candidate, found: Candidate) -> bool:
    """A few queries show little, and any word could be a name. So a role guessed from words needs some in common."""
    return bool(found.column.hint or found.role in _KNOWN_BY_SHAPE or found.vocabulary & field.vocabulary)


def _dated(origin: Origin, field: Field, sample: pa.Table) -> Origin:
    """Dates are read as the queries show that they must be, and otherwise as the store's were."""
    if field.role is not Role.DATE:
        return origin
    casting_vote = [] if all(known.day_first for known in field.origins.values()) else [_MONTH_FIRST]
    day_first = writes_day_first([*fold(sample[origin.column]).to_pylist(), *casting_vote])
    return origin.model_copy(update={"day_first": day_first})


def _plain(header: str) -> str:
    return header_words(header).replace(" ", "") or header
