"""What every reader yields."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Ints
from dedup_core.base.errors import InputError

BATCH_ROWS = 20_000


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of a file. A reader yields at least one batch, so that a table without rows has columns."""

    table: pa.Table
    input_rows: Ints
    """The number by which a user would find each row in the file."""
    notes: tuple[str, ...] = ()
    """What the reader settled by itself and the user may want to know. Notes hold no record values."""

    def __getitem__(self, rows: slice) -> Batch:
        return Batch(self.table[rows], self.input_rows[rows], self.notes)

    @classmethod
    def starting_at(cls, first_row: int, table: pa.Table) -> Self:
        return cls(table, np.arange(first_row, first_row + table.num_rows))

    @classmethod
    def of_no_rows(cls, names: list[str], notes: tuple[str, ...]) -> Self:
        return cls(pa.table(dict.fromkeys(names, pa.nulls(0))), np.zeros(0, np.int64), notes)


@contextmanager
def blaming(called: str) -> Iterator[None]:
    """Say which input an `InputError` is about, so that readers need not."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{called}: {error}") from None
