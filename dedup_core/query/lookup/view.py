"""A store at one moment: a version, and the added records that wait for the next."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Ints, column
from dedup_core.base.errors import InputError
from dedup_core.base.hashing import combine, hash_one
from dedup_core.base.section import suggest
from dedup_core.inputs.changes import stored_names
from dedup_core.inputs.record_ids import content_of, ids_of_content
from dedup_core.inputs.rows import SourceFacts
from dedup_core.inputs.text import ENTRY, LIST_SEPARATOR
from dedup_core.publish.entity_ids import parse, spell
from dedup_core.publish.identify import resolve_id
from dedup_core.publish.trace import trace_golden
from dedup_core.query.lookup.directory import Directory
from dedup_core.query.lookup.joining import entity_for
from dedup_core.query.lookup.records import Records
from dedup_core.query.lookup.searcher import Searcher
from dedup_core.query.lookup.waiting import Waiting, as_nodes
from dedup_core.storage.facts import IDENTIFY
from dedup_core.store.additions import Addition, last_addition, read_additions
from dedup_core.store.names import Record
from dedup_core.store.versions import Version


class IdTaken(InputError):
    """The store has another record under this id."""


class Member(NamedTuple):
    source: str
    record_id: str
    values: dict[str, str]


class Entity(NamedTuple):
    entity_id: str
    """The id that it has now."""
    records: list[Member]
    golden: dict[str, str] | None
    """The golden record as of the last version, or None if no version has the entity yet."""


@dataclass(frozen=True)
class View:
    searcher: Searcher
    directory: Directory
    records: Records

    @classmethod
    def of(cls, version: Version) -> Self:
        opened = (searcher := Searcher(version)).opened
        return cls(searcher, Directory(opened), Records(opened, Waiting.none(opened)))

    @property
    def version(self) -> Version:
        return self.records.opened.version

    def caught_up(self) -> Self:
        """With the records that were added since."""
        store, seen = self.version.store, self.records.waiting.last
        if (last := last_addition(store, seen)) == seen:
            return self
        added = read_additions(store, seen, last)
        # An input may have brought the record while it was being added.
        listed = self.records.names(self.directory.rows_named([one.record for one in added]))
        known = {Record(*name.values()) for name in listed.to_pylist()}
        return self.extended([one for one in added if one.record not in known], last)

    def extended(self, added: list[Addition], last: int) -> Self:
        opened = self.records.opened
        waiting = self.records.waiting.extended(opened, added, last, self.searcher.block_ids)
        return replace(self, records=Records(opened, waiting))

    def entity(self, entity_id: str) -> Entity | None:
        opened, entities = self.records.opened, column(self.records.waiting.nodes, "entity")
        if parse(entity_id) not in entities:
            if (current := resolve_id(opened.artifact(IDENTIFY), entity_id)) is None:
                return None
            entity_id = current
        stored = self.directory.rows_of(np.array([parse(entity_id)]))
        rows = np.append(stored, opened.rows.count + np.flatnonzero(entities == parse(entity_id)))
        names, values = self.records.names(rows).to_pylist(), self.records.values(rows).to_pylist()
        members = [Member(**name, values=own) for name, own in zip(names, values, strict=True)]
        if not len(stored):
            return Entity(entity_id, members, None)
        golden = trace_golden(opened.rows, opened.schema, opened.config.output, stored)
        return Entity(entity_id, members, {name: value.text for name, value in golden.items()})

    def addition(self, text: pa.Table, source: str | None) -> tuple[Addition, bool]:
        """A record with the entity id that it gets, and whether the store has it already."""
        facts = self._source(source)
        text = text.rename_columns(stored_names(text.column_names, facts, growing=False))
        [values] = text.to_pylist()
        record_id = values.pop(facts.id_column) if facts.id_column else ids_of_content(content_of(text))[0].as_py()
        if not record_id.strip():
            raise InputError(f"the id {facts.id_column!r} is empty; every record needs one")
        if not (values := {name: value for name, value in values.items() if value}):
            raise InputError("the record has no values; give it some of the store's columns")
        added = Addition(source=facts.name, record_id=record_id, values=values, entity_id="", new_entity=False)
        if known := len(rows := self._rows_named(added.record)):
            [stored] = self.records.values(rows).to_pylist()
            if _readable({name: value for name, value in stored.items() if value}) != _readable(values):
                raise IdTaken(f"record {added.record} is there with other values; change it with `dedup update`")
            entity = self.records.entities(rows)[0]
        else:
            node = as_nodes(self.records.opened, facts.name, [added])
            if (entity := entity_for(node, self.records, self.searcher, self.directory)) is None:
                # No two records have one number in the journal, so no id is issued twice.
                number = np.array([self.records.waiting.last + 1], np.uint64)
                entity, added.new_entity = combine(number, hash_one(f"added {added.record}"))[0], True
        added.entity_id = spell(np.array([entity]))[0].as_py()
        return added, bool(known)

    def _rows_named(self, record: Record) -> Ints:
        waiting = [at for at, one in enumerate(self.records.waiting.additions) if one.record == record]
        return self.records.opened.rows.count + np.array(waiting) if waiting else self.directory.rows_named([record])

    def _source(self, name: str | None) -> SourceFacts:
        rows, names = self.records.opened.rows, self.records.opened.source_names
        if name is None and len(names) > 1:
            raise InputError(f"the store has several sources; name the record's: {', '.join(names)}")
        if name is not None and name not in names:
            raise InputError(f"no source {name!r}; {suggest(name, names)}")
        number = names.index(name) if name else 0
        if ENTRY in rows.schema(next(part for part in rows.parts if part.source == number)).names:
            raise InputError("the store keeps whole references or cards; add a file of them with `dedup update`")
        return rows.sources[number]


def _readable(values: dict[str, str]) -> dict[str, str]:
    return {name: value.replace(LIST_SEPARATOR, "; ") for name, value in values.items()}
