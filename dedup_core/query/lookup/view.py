"""A store at one moment: a version, and the added records that wait for the next."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Ints
from dedup_core.base.errors import InputError
from dedup_core.base.hashing import combine, hash_one
from dedup_core.base.section import suggest
from dedup_core.inputs.changes import stored_names
from dedup_core.inputs.record_ids import content_of, ids_of_content
from dedup_core.inputs.rows import Rows, SourceFacts
from dedup_core.inputs.text import ENTRY, LIST_SEPARATOR, TEXT
from dedup_core.publish.entity_ids import parse, spell
from dedup_core.publish.trace import trace_golden
from dedup_core.query.lookup.directory import Directory
from dedup_core.query.lookup.joining import entity_for
from dedup_core.query.lookup.overlay import as_nodes, as_text
from dedup_core.query.lookup.records import Records
from dedup_core.query.lookup.searcher import Searcher
from dedup_core.store.additions import Addition, last_addition, read_additions
from dedup_core.store.names import Record, first_keys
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
    version: Version
    searcher: Searcher
    directory: Directory
    records: Records
    last: int
    """The number of the last entry in the journal of added records that it has seen."""
    waiting: int = 0

    @classmethod
    def of(cls, version: Version) -> Self:
        searcher = Searcher(version)
        return cls(version, searcher, Directory(searcher.opened), searcher.records, version.pin.additions[1])

    def caught_up(self) -> Self:
        """With the records that were added since."""
        if (last := last_addition(self.version.store, self.last)) == self.last:
            return self
        added = read_additions(self.version.store, self.last, last)
        # An input may have brought the record while it was being added.
        listed = self.records.names(self._rows_named([one.record for one in added]))
        known = {Record(*name.values()) for name in listed.to_pylist()}
        return self.extended([one for one in added if one.record not in known], last)

    def extended(self, added: list[Addition], last: int) -> Self:
        overlay = self.records.overlay
        for source in self.records.opened.rows.sources:
            if own := [one for one in added if one.source == source.name]:
                text, ids = as_text(source, [one.values for one in own]), pa.array([one.record_id for one in own], TEXT)
                entities = np.array([parse(self._current(one.entity_id)) for one in own], np.uint64)
                overlay = overlay.extended(source, text, ids, entities, self.searcher.block_ids)
        waiting = self.waiting + len(overlay) - len(self.records.overlay)
        return replace(self, records=replace(self.records, overlay=overlay), last=last, waiting=waiting)

    def entity(self, entity_id: str) -> Entity | None:
        records, opened = self.records, self.records.opened
        if not len(records.overlay.positions_of("entity", np.array([parse(entity_id)]))):
            if (current := records.resolve_id(entity_id)) is None:
                return None
            entity_id = current
        entities = np.array([parse(entity_id)])
        stored, others = (
            records.shown_rows(self.directory.rows_of(entities)),
            records.overlay.positions_of("entity", entities),
        )
        rows = np.append(stored, opened.rows.count + others)
        names, values = records.names(rows).to_pylist(), records.values(rows).to_pylist()
        members = [Member(**name, values=own) for name, own in zip(names, values, strict=True)]
        table = opened.rows
        if records.working and not len(stored):
            table = Rows(records.working.rows)
            stored = others[others < table.count]
        if not len(stored):
            return Entity(entity_id, members, None)
        golden = trace_golden(table, opened.schema, opened.config.output, stored)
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
        if known := len(rows := self._rows_named([added.record])):
            [stored] = self.records.values(rows).to_pylist()
            if _readable({name: value for name, value in stored.items() if value}) != _readable(values):
                raise IdTaken(f"record {added.record} is there with other values; change it with `dedup update`")
            entity = self.records.entities(rows)[0]
        else:
            node = as_nodes(self.records.opened, facts, as_text(facts, [values]), pa.array([record_id], TEXT))
            if (entity := entity_for(node, self.records, self.searcher, self.directory)) is None:
                # No two records have one number in the journal, so no id is issued twice.
                number = np.array([self.last + 1], np.uint64)
                entity, added.new_entity = combine(number, hash_one(f"added {added.record}"))[0], True
        added.entity_id = spell(np.array([entity]))[0].as_py()
        return added, bool(known)

    def _current(self, entity_id: str) -> str:
        """A version that came after a record was added may have merged its entity, or not know it yet."""
        with suppress(InputError):
            return self.records.resolve_id(entity_id) or entity_id
        return entity_id

    def _rows_named(self, wanted: list[Record]) -> Ints:
        names, records = np.array(first_keys(wanted), np.uint64), self.records
        others = records.opened.rows.count + records.overlay.positions_of("name", names)
        return np.append(records.shown_rows(self.directory.rows_named(names)), others)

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
