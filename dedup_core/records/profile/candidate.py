"""A column of one source on its way to being a field."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from math import fsum, sqrt

import pyarrow as pa

from dedup_core.base.roles import Role
from dedup_core.base.text.scripts import han_as_words, romanise
from dedup_core.records.clean.dates import writes_day_first
from dedup_core.records.clean.names import NamePart
from dedup_core.records.clean.values import writes_decimal_commas
from dedup_core.records.clean.wording import Wording
from dedup_core.records.profile.column import Column
from dedup_core.records.profile.schema import Origin

FEWEST_ROWS, FEW_IN_COMMON = 50, 0.1


@dataclass(eq=False)
class Candidate:
    """A column of one source, or one part of its full names, on its way to being a field."""

    source: str
    column: Column
    role: Role
    name: str
    name_part: NamePart | None = None
    fixed: bool = False
    """Whether the user set the role."""
    chosen: bool = False
    """Whether the user set the role, or named it among the columns."""
    is_name: bool = False
    """Whether it names the things that the rows describe."""
    parts: dict[Column, Wording] = field(default_factory=dict)
    """If it and other columns hold what another source has in one, all of them, in order."""
    numbers_apart: bool = False
    """Whether the whole runs its numbers together."""
    factor: float = 1.0
    year_of_date: bool = False
    recoded: dict[str, str] = field(default_factory=dict)
    quoted: bool = False
    """Whether another source often has its words, though not in a column of their own."""

    @property
    def origin(self) -> Origin:
        day_first = self.role is Role.DATE and writes_day_first(self.column.folded.to_pylist())
        decimal_comma = self.role is Role.QUANTITY and writes_decimal_commas(self.column.values)
        names = tuple(column.name for column in self.parts or [self.column])
        at = names.index(self.column.name)
        return Origin(
            column=self.column.name,
            preceded_by=names[:at],
            followed_by=names[at + 1 :],
            factor=self.factor,
            year_of_date=self.year_of_date,
            wordings={column.name: wording for column, wording in self.parts.items() if wording != Wording()},
            recoded=self.recoded,
            name_part=self.name_part,
            day_first=day_first,
            decimal_comma=decimal_comma,
            family_first=self.family_first,
        )

    @property
    def written(self) -> pa.Array | pa.ChunkedArray:
        """Its values, with any other parts."""
        return self.origin.written(pa.table({column.name: column.text for column in self.parts or [self.column]}))

    @property
    def family_first(self) -> int:
        whole = self.role is Role.FULL_NAME or self.name_part not in (None, "suffix")
        return self.column.leading_family_names if whole else 0

    @cached_property
    def cleaned(self) -> list[str]:
        values: list[str] = romanise(han_as_words(self.origin.clean(self.column.text, self.role))).to_pylist()
        return values

    @cached_property
    def vocabulary(self) -> Counter[str]:
        return Counter(word for value in self.cleaned for word in value.split())


def overlap(a: Candidate, b: Candidate) -> float:
    """How alike their words are distributed, from 0 to 1."""
    shared = fsum(sqrt(a.vocabulary[word] * b.vocabulary[word]) for word in a.vocabulary.keys() & b.vocabulary.keys())
    return shared / sqrt(max(1, a.vocabulary.total() * b.vocabulary.total()))


@dataclass(eq=False)
class Group:
    """Candidates that hold the same thing, at most one from each source."""

    members: list[Candidate] = field(default_factory=list)

    @property
    def role(self) -> Role:
        """The role that the user set, or else one that a header names, or else the one backed by the most values."""
        return max(self.members, key=lambda own: (own.fixed, _is_named(own), own.column.count)).role

    @property
    def is_name(self) -> bool:
        return any(member.is_name for member in self.members)

    @property
    def coded_differently(self) -> bool:
        """Whether one source writes codes where another writes words, so that they could never agree."""
        if (
            len(self.members) != 2
            or self.role not in (Role.CATEGORY, Role.PLACE)
            or any(own.chosen or own.recoded for own in self.members)
        ):
            return False
        short, long = sorted(own.column.mean_letters for own in self.members)
        judged = min(own.column.count for own in self.members) >= FEWEST_ROWS
        return bool(judged and long > 2 * short and overlap(*self.members) < FEW_IN_COMMON)


def _is_named(candidate: Candidate) -> bool:
    return candidate.column.hint is not None or candidate.name_part is not None
