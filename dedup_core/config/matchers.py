"""The config of the matchers that learn nothing: composite distances, and the weighted fuzzy match."""

from typing import Literal, Self

from pydantic import Field, model_validator

from dedup_core.base.section import Section

type Distance = Literal[
    "euclidean",
    "squared_euclidean",
    "manhattan",
    "levenshtein",
    "jaccard",
    "weighted_jaccard",
    "cosine",
    "dot_product",
    "transformed_dot_product",
]
type FuzzyScorer = Literal[
    "exact",
    "ratio",
    "partial_ratio",
    "token_sort_ratio",
    "token_set_ratio",
    "token_ratio",
    "partial_token_sort_ratio",
    "partial_token_set_ratio",
    "partial_token_ratio",
    "WRatio",
    "QRatio",
]


class Component(Section):
    columns: tuple[str, ...] = Field(min_length=1)
    distance: Distance
    weight: float = Field(1.0, gt=0, allow_inf_nan=False)


class Distances(Section):
    components: tuple[Component, ...] = Field(min_length=1)
    """The distance between two records is the weighted sum of these."""
    group_by: tuple[str, ...] = ()
    """Only records that are equal in all of these columns are compared."""
    radius: float | None = Field(None, ge=0, allow_inf_nan=False)
    """Records at this distance or less are linked."""
    k: int | None = Field(None, ge=2)
    """Each record is linked to its k - 1 nearest: it counts as one itself."""

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if self.radius is None and self.k is None:
            raise ValueError("set radius, k or both")
        return self

    @property
    def evidence(self) -> list[str]:
        return list(dict.fromkeys([*self.group_by, *(name for part in self.components for name in part.columns)]))


class WeightedColumn(Section):
    weight: float = Field(gt=0, allow_inf_nan=False)
    scorer: FuzzyScorer = "exact"
    """A function of `rapidfuzz.fuzz`, or "exact"."""


class Weighted(Section):
    columns: dict[str, WeightedColumn] = Field(min_length=1)
    out_of: Literal[1, 100] = 100
    """What a column of weight 1 scores when it agrees in full."""
    merge_above: float = Field(ge=0)
    """A record joins its best match if their score is strictly above this."""
    suggest_above: float | None = Field(None, ge=0)
    """Pairs strictly above this that did not merge are suggested for review. By default, `merge_above`."""
    significant: tuple[str, ...] = Field((), max_length=63)
    """If given, the pairs compared are those that share a value in any one of these columns."""
    entity_column: str | None = None
    """A column of whole-number entity ids. Those that it holds are adopted, and its empty cells are filled."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        most = self.out_of * sum(column.weight for column in self.columns.values())
        if self.merge_above >= round(most, 6):
            raise ValueError(f"no score is above {self.merge_above:g}: these weights and out_of give {most:g} at most")
        if self.out_of == 100 and 0 < self.merge_above <= most / 100:
            raise ValueError(f"scores run up to {most:g}; for a threshold of {self.merge_above:g}, set out_of = 1")
        if self.floor > self.merge_above:
            raise ValueError(f"suggest_above ({self.floor:g}) must not be above merge_above ({self.merge_above:g})")
        if self.entity_column in self.evidence:
            raise ValueError(f"the entity_column {self.entity_column!r} cannot be evidence as well")
        return self

    @property
    def floor(self) -> float:
        """The score at or below which a pair is of no interest."""
        return self.merge_above if self.suggest_above is None else self.suggest_above

    @property
    def evidence(self) -> list[str]:
        return list(dict.fromkeys([*self.columns, *self.significant]))
