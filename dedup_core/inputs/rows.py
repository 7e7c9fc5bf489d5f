"""A view of what `read` made."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import Any, cast

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Hashes, Ints, column, order_of
from dedup_core.base.hashing import combine, hash_one, hash_text
from dedup_core.base.parallel import map_ahead
from dedup_core.base.text.words import WordList
from dedup_core.inputs.formats import Format
from dedup_core.inputs.text import ENTRY, TEXT, as_text
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import ReadFacts, StoredSource

UNLISTED = 0
"""The `input_row` of a record that was added by itself, and that no input has listed since."""


@dataclass(frozen=True)
class SourceFacts:
    name: str
    columns: list[str]
    """The user's columns in order, the id column included. The names are unique."""
    id_column: str | None
    """None if ids are generated."""
    format: Format
    rows: int
    id_inferred: bool
    """Whether the id column was chosen by its name and not by the user."""
    notes: list[str]
    """What reading settled by itself, as phrases for the summary."""

    def stored(self) -> StoredSource:
        return cast(StoredSource, asdict(self))


@dataclass(frozen=True)
class Part:
    source: int
    first_row: int
    size: int


def record_keys(source_hashes: Hashes | np.uint64, record_ids: pa.Array | pa.ChunkedArray) -> Hashes:
    """The keys that records are first given, from the hash of their source's name and their ids."""
    return combine(hash_text(record_ids), source_hashes)


def text_of(originals: pa.Table, source: SourceFacts) -> pa.Table:
    """As `Rows.text`, for any records of a source."""
    names = [name for name in originals.column_names if name not in (source.id_column, ENTRY)]
    # Selecting no columns keeps the number of rows.
    return pa.table([as_text(originals[name]) for name in names], names) if names else originals.select([])


@dataclass(frozen=True)
class Rows:
    """The input rows of all sources, in parts. A `part` is given by its number, or as one of `parts`."""

    artifact: Artifact[ReadFacts]

    @cached_property
    def sources(self) -> list[SourceFacts]:
        stored: list[Any] = self.artifact.facts["sources"]
        known = {field.name for field in fields(SourceFacts)}
        return [SourceFacts(**{key: facts[key] for key in known & facts.keys()}) for facts in stored]

    @cached_property
    def parts(self) -> list[Part]:
        return [Part(*facts) for facts in self.artifact.facts["parts"]]

    @property
    def count(self) -> int:
        return sum(source.rows for source in self.sources)

    @property
    def rekeyed(self) -> bool:
        """Whether some record's key is not the one that its source and id would give it."""
        return self.artifact.facts.get("rekeyed", False)

    def part_of(self, rows: Ints) -> Ints:
        """The number of the part that holds each row."""
        return np.searchsorted([part.first_row + part.size for part in self.parts], rows, side="right")

    def originals(self, part: int | Part) -> pa.Table:
        """The values as they came, with their types."""
        return self.artifact.read(self.artifact.facts["tables"][self._number(part)])

    def schema(self, part: int | Part) -> pa.Schema:
        """That of `originals`, which is the same in all the parts of a source."""
        return self.artifact.schema(self.artifact.facts["tables"][self._number(part)])

    def text(self, part: int | Part) -> pa.Table:
        """Every column but the id column, as `as_text` spells it."""
        return text_of(self.originals(part), self.sources[self.parts[self._number(part)].source])

    def identity(self, part: int | Part) -> pa.Table:
        """`record_id`, `key` (its lasting identity), `content` (a hash of the other values) and `input_row`."""
        return self.artifact.read(f"identity-{self._number(part)}")

    def find(self, sources: Sequence[str] | pa.Array, record_ids: Sequence[str] | pa.Array) -> Ints:
        """The row of each record, given the name of its source and its id, or -1."""
        names = record_keys(hash_text(_text(sources)), _text(record_ids))
        return self._search(names, self.names)

    def find_keys(self, keys: Hashes) -> Ints:
        """The row of the record that has each key, or -1."""
        return self._search(keys, lambda part: column(self.artifact.read(f"identity-{part}", ["key"]), "key"))

    def beside(self, artifact: Artifact, table: str, name: str, rows: Ints) -> pa.Array:
        """The values of these rows in a column that is stored in the same parts as the rows."""
        parts = self.part_of(rows)
        pieces = [
            artifact.read(f"{table}-{part}", [name]).take(rows[parts == part] - self.parts[part].first_row)
            for part in np.unique(parts).tolist() or [0]
        ]
        return pa.concat_tables(pieces)[name].combine_chunks().take(order_of(order_of(parts)))

    def take(self, rows: Sequence[int] | Ints) -> pa.Table:
        """A few rows in the order given: `source`, `record_id`, then the columns of all sources as text.

        A user's column may itself be called `source` or `record_id`; the first two columns are always ours.
        """
        rows = np.asarray(rows, np.int64)
        names = list(dict.fromkeys(name for source in self.sources for name in source.columns))
        numbers = self.part_of(rows)
        schema = pa.schema([(name, TEXT) for name in ["source", "record_id", *names]])
        pieces = []
        for number in np.unique(numbers).tolist():
            part = self.parts[number]
            positions = rows[numbers == number] - part.first_row
            own, source = (
                self.artifact.take(self.artifact.facts["tables"][number], positions),
                self.sources[part.source],
            )
            values = [as_text(own[name] if name in source.columns else pa.nulls(len(own))) for name in names]
            ids = as_text(self.artifact.take(f"identity-{number}", positions, ["record_id"])["record_id"])
            pieces.append(pa.record_batch([_text([source.name] * len(own)), ids, *values], schema=schema))
        return pa.Table.from_batches(pieces, schema).take(np.argsort(np.argsort(numbers, kind="stable")))

    def names(self, part: int) -> Hashes:
        """The hash of each row's source and id. It is the key, unless the record once had another name."""
        if not self.rekeyed:
            return column(self.artifact.read(f"identity-{part}", ["key"]), "key")
        return record_keys(hash_one(self.sources[self.parts[part].source].name), self.identity(part)["record_id"])

    def input_rows(self) -> Ints:
        """The `input_row` of every record."""
        parts = (self.artifact.read(f"identity-{part}", ["input_row"]) for part in range(len(self.parts)))
        return column(pa.concat_tables(parts), "input_row")

    def all_names(self) -> Hashes:
        return np.concatenate(list(map(self.names, range(len(self.parts)))))

    def _search(self, hashes: Hashes, hashes_of: Callable[[int], Hashes]) -> Ints:
        wanted, asked = np.unique(hashes, return_inverse=True)
        rows, sought = np.full(len(wanted), -1), WordList(wanted)
        parts = self.parts if len(wanted) else []
        for part, positions in zip(
            parts, map_ahead(lambda at: sought.find(hashes_of(at)), range(len(parts))), strict=True
        ):
            found = np.flatnonzero(positions >= 0)
            rows[positions[found]] = part.first_row + found
        return rows[asked]

    def _number(self, part: int | Part) -> int:
        return self.parts.index(part) if isinstance(part, Part) else part


def _text(values: Sequence[str] | pa.Array | pa.ChunkedArray) -> pa.Array:
    return as_text(values) if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values, TEXT)
