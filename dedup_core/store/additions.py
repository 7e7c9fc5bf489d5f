"""Records that were added one at a time. Each waits in a journal, with its entity id, for the next version.

An entry is added by one conditional write, so writers in any number of processes see one order. A version says how
many of the entries it holds.
"""

from collections.abc import Collection

from pydantic import BaseModel

from dedup_core.base.parallel import map_ahead
from dedup_core.storage.journal import Journal
from dedup_core.store.names import Record

FOLDER = "additions"


class Addition(BaseModel):
    source: str
    record_id: str
    values: dict[str, str]
    entity_id: str
    new_entity: bool
    """Whether the entity id was issued for this record."""

    @property
    def record(self) -> Record:
        return Record(self.source, self.record_id)


def last_addition(store: str, seen: int) -> int:
    """The number of the last entry, given that there are at least `seen`."""
    journal = _journal(store)
    if not journal.has(seen + 1):
        return seen
    return journal.numbers()[-1] if journal.has(seen + 2) else seen + 1


def read_additions(store: str, after: int, last: int) -> list[Addition]:
    """The entries between two numbers, but for those that were erased."""
    entries = map_ahead(_journal(store).read, range(after + 1, last + 1))
    return [Addition.model_validate(entry) for entry in entries if entry]


def append_addition(store: str, number: int, addition: Addition) -> bool:
    """Save an addition durably, unless another took its number."""
    return _journal(store).add(number, addition.model_dump())


def erase_additions(store: str, published: int, records: Collection[Record]) -> None:
    """Blank the entries that a version holds, and those of these records. Their numbers stay taken."""
    journal = _journal(store)
    for number in journal.numbers():
        if (entry := journal.read(number)) and (number <= published or Addition(**entry).record in records):
            journal.rewrite(number, {})


def _journal(store: str) -> Journal:
    return Journal(f"{store}/{FOLDER}", "restore it from a backup, or write {} in it to give that record up")
