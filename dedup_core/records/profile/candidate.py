"""A column of one source on its way to being a field."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from math import sqrt

from dedup_core.base.roles import Role
from dedup_core.base.text.scripts import han_as_words, romanise
from dedup_core.records.clean.dates import writes_day_first
from dedup_core.records.clean.names import NamePart
from dedup_core.records.clean.values import writes_decimal_commas
from dedup_core.records.profile.column import Column
from dedup_core.records.profile.schema import Origin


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
    followed_by: list[Candidate] = field(default_factory=list)
    """The columns that hold the rest of what another source has in one."""
    recoded: dict[str, str] = field(default_factory=dict)
    quoted: bool = False
    """Whether another source often has its words, though not in a column of their own."""

    @property
    def origin(self) -> Origin:
        day_first = self.role is Role.DATE and writes_day_first(self.column.folded.to_pylist())
        decimal_comma = self.role is Role.QUANTITY and writes_decimal_commas(self.column.values)
        return Origin(
            column=self.column.name,
            followed_by=tuple(other.column.name for other in self.followed_by),
            recoded=self.recoded,
            name_part=self.name_part,
            day_first=day_first,
            decimal_comma=decimal_comma,
            family_first=self.family_first,
        )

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
    shared = sum(sqrt(count * b.vocabulary[word]) for word, count in a.vocabulary.items())
    return shared / sqrt(max(1, a.vocabulary.total() * b.vocabulary.total()))
