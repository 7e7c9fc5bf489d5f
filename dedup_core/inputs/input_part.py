"""A part of the input, as a config that names its columns sees it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NoReturn, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Flags, Ints
from dedup_core.base.errors import InputError
from dedup_core.config.settings import Config
from dedup_core.inputs.measures import numbers_in
from dedup_core.inputs.rows import Rows, SourceFacts
from dedup_core.inputs.text import as_text


@dataclass(frozen=True)
class InputPart:
    rows: Rows
    number: int
    config: Config

    @classmethod
    def all_of(cls, rows: Rows, config: Config) -> Iterator[Self]:
        return (cls(rows, number, config) for number in range(len(rows.parts)))

    def __len__(self) -> int:
        return self.rows.parts[self.number].size

    @property
    def source(self) -> SourceFacts:
        return self.rows.sources[self.rows.parts[self.number].source]

    def own_name(self, name: str) -> str:
        return own_name(self.config, self.source.name, name)

    def values(self, name: str) -> pa.Array:
        """A column with its own type, or nulls if this source lacks it."""
        if self.own_name(name) not in self.source.columns:
            return pa.nulls(len(self))
        return self.rows.originals(self.number)[self.own_name(name)].combine_chunks()

    def text(self, name: str) -> pa.Array:
        return as_text(self.values(name))

    def refuse(self, name: str, wrong: Flags, needs: str) -> NoReturn:
        row = self.rows.identity(self.number)["input_row"][int(wrong.argmax())]
        raise InputError(f"{self.source.name}: row {row}: column {self.own_name(name)!r} must hold {needs}")


def own_name(config: Config, source: str, name: str) -> str:
    """What a source calls a column that the config may have renamed."""
    options = config.sources.get(source)
    return next((old for old, new in options.rename.items() if new == name), name) if options else name


def id_order(records: pa.Table) -> Ints:
    """The positions of records by `source`, then by `record_id`: numbers by size, and after them any other text.

    >>> id_order(pa.table({"source": [0, 0, 0], "record_id": ["a", "10", "9"]})).tolist()
    [2, 1, 0]
    """
    ids = records["record_id"].combine_chunks()
    keys = pa.table({"source": records["source"], "number": numbers_in(ids), "text": ids})
    return np.asarray(pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]), np.int64)
