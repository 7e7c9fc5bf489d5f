"""What to publish, and how golden records are made."""

from typing import Any, Literal, Self, get_args

from pydantic import Field, model_validator

from dedup_core.base.section import Section, suggest

type Format = Literal["csv", "tsv", "xlsx", "jsonl", "json", "parquet", "ris", "bib", "vcf"]
type RuleName = Literal[
    "most_frequent",
    "unanimous",
    "fullest_record",
    "longest",
    "shortest",
    "first",
    "last",
    "most_recent",
    "source_priority",
    "min",
    "max",
    "least",
    "greatest",
    "sum",
    "mean",
    "count",
    "all",
    "distinct",
]

TABLE_FORMATS = ("csv", "tsv", "xlsx", "jsonl", "json", "parquet")
ENTRY_FORMATS = ("ris", "bib", "vcf")
OTHER_COLUMNS = "*"
"""The key of the rule for columns that have none of their own."""


class GoldenRule(Section):
    """How a column's golden value is made. A rule that needs nothing but its name may be given as that name."""

    rule: RuleName
    of: str | None = None
    """The column that the rule reads, if it makes a further golden column and not that column's own."""
    by: str | None = None
    """For most_recent, least and greatest: the column that ranks the records."""
    sources: tuple[str, ...] = ()
    """For source_priority: the most trusted source first. Sources left out come last."""
    date_format: str | None = None
    """How the ranking dates are written, such as "%d/%m/%Y", if not in ISO 8601."""

    @model_validator(mode="before")
    @classmethod
    def _from_a_known_name(cls, settings: Any) -> Any:
        settings = {"rule": settings} if isinstance(settings, str) else settings
        names = list(get_args(RuleName.__value__))
        if isinstance(settings, dict) and isinstance(name := settings.get("rule"), str) and name not in names:
            raise ValueError(f"unknown rule {name!r}; {suggest(name, names)}")
        return settings

    @model_validator(mode="after")
    def _complete(self) -> Self:
        ranked = self.rule in ("most_recent", "least", "greatest")
        for key, needed in (("by", ranked), ("sources", self.rule == "source_priority")):
            if needed != bool(getattr(self, key)):
                raise ValueError(f"the rule {self.rule!r} {'needs' if needed else 'takes no'} {key!r}")
        if self.date_format and not (ranked or self.rule in ("min", "max")):
            raise ValueError(f"the rule {self.rule!r} takes no 'date_format'")
        return self


class OutputOptions(Section):
    format: Format | None = None
    """The format of the published tables. By default the input's, or Parquet if the inputs have no one file format."""
    golden: dict[str, GoldenRule] = Field(default_factory=dict)
    """The rule for each column's golden value; "*" stands for all others. The default is the most frequent value."""
