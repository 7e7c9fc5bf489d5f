"""Copy a source's files into parts of bounded size."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Ints
from dedup_core.base.errors import InputError
from dedup_core.config.sources import SourceOptions
from dedup_core.inputs.alignment import concatenate
from dedup_core.inputs.batch import Batch, blaming
from dedup_core.inputs.input_file import InputFile
from dedup_core.inputs.part_files import options_for_parts
from dedup_core.inputs.readers import read_file
from dedup_core.inputs.sources import Source
from dedup_core.storage.artifacts import Artifact

_TASK_BYTES = 1 << 26
_PART_BYTES = 1 << 28


@dataclass(frozen=True)
class Piece:
    """A part that has been written, as the table `name`. Its input rows are in the table `name-origins`."""

    name: str
    size: int
    schema: pa.Schema
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Portion:
    """Consecutive files of a source, which one task reads."""

    name: str
    source: Source
    """The source, with only these files."""
    first_file: int
    options: SourceOptions


def portions_of(number: int, source: Source, options: SourceOptions) -> list[Portion]:
    """Group small files, so that a thousand of them make few parts."""
    options, notes = options_for_parts(source, options)
    source = source.model_copy(update={"notes": source.notes + notes})
    starts, size = [0], 0
    for position, file in enumerate(source.files):
        if position and size + file.size > _TASK_BYTES:
            starts, size = [*starts, position], 0
        size += file.size
    return [
        Portion(f"{number}-{start}", source.model_copy(update={"files": source.files[start:end]}), start, options)
        for start, end in zip(starts, [*starts[1:], len(source.files)], strict=True)
    ]


def name_of(file: InputFile, source: Source) -> str:
    """What the user calls a file."""
    return source.location if file.is_snapshot else file.url


def copy_portion(portion: Portion, out: Artifact, part_rows: int) -> list[Piece]:
    """Read the files, and write at least one piece."""
    writer = _PieceWriter(out, portion, part_rows)
    for number, file in enumerate(portion.source.files, portion.first_file):
        for batch in read_unchanged(file, portion.source, portion.options):
            writer.add(batch, number)
    writer.flush()
    return writer.pieces


def read_unchanged(file: InputFile, source: Source, options: SourceOptions) -> Iterator[Batch]:
    """Other content must never be stored under this file's fingerprint."""
    try:
        yield from read_file(file, options, name_of(file, source))
    except (InputError, FileNotFoundError) as error:
        file.check_unchanged()  # A half-written file looks malformed.
        if "set `" in str(error):
            error.args = (f"{error} (settings go under [sources.{source.name}] in the --config file)",)
        raise
    file.check_unchanged()


class _PieceWriter:
    """Collects batches, and writes a piece whenever it has enough."""

    def __init__(self, out: Artifact, portion: Portion, part_rows: int) -> None:
        self.pieces: list[Piece] = []
        self._out, self._portion, self._part_rows = out, portion, part_rows
        self._waiting: list[tuple[Batch, Ints]] = []
        self._rows = self._bytes = 0

    def add(self, batch: Batch, file_number: int) -> None:
        while len(batch.table) > (room := 0 if self._bytes > _PART_BYTES else self._part_rows - self._rows):
            self._hold(batch[:room], file_number)
            self.flush()
            batch = batch[room:]
        self._hold(batch, file_number)

    def _hold(self, batch: Batch, file_number: int) -> None:
        self._waiting.append((batch, np.full(len(batch.table), file_number)))
        self._rows += len(batch.table)
        self._bytes += batch.table.nbytes

    def flush(self) -> None:
        batches, file_numbers = zip(*self._waiting, strict=True)
        with blaming(self._portion.source.location):
            table = concatenate([batch.table for batch in batches], all_text=self._portion.source.is_delimited)
        name = f"values-{self._portion.name}-{len(self.pieces)}"
        origins = {"file": np.concatenate(file_numbers), "input_row": np.concatenate([b.input_rows for b in batches])}
        self._out.write(name, table)
        self._out.write(f"{name}-origins", pa.table(origins))
        notes = (*self._portion.source.notes, *dict.fromkeys(note for batch in batches for note in batch.notes))
        self.pieces.append(Piece(name, self._rows, table.schema, notes))
        self._waiting, self._rows, self._bytes = [], 0, 0
