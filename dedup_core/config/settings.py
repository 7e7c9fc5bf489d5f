"""The config. Every key is optional: what is not set is inferred from the data."""

import codecs
import tomllib
from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, ValidationError, model_validator

from dedup_core.base.errors import InputError
from dedup_core.base.roles import Kind, Role
from dedup_core.base.section import Section
from dedup_core.config.guards import Guards
from dedup_core.config.matchers import Distances, Weighted
from dedup_core.config.output import OutputOptions
from dedup_core.config.sources import SourceOptions
from dedup_core.config.write_back import WriteBack
from dedup_core.storage import files


class Thresholds(Section):
    merge: float = Field(0.5, gt=0, le=1)
    """Records merge at or above this score."""
    review: float = Field(0.2, gt=0, le=1)
    """Pairs from this score up that did not merge are suggested for review."""

    @model_validator(mode="before")
    @classmethod
    def _review_follows_a_low_merge(cls, settings: Any) -> Any:
        if isinstance(settings, dict) and isinstance(merge := settings.get("merge"), int | float):
            return {"review": min(merge, cls.model_fields["review"].default)} | settings
        return settings

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.review > self.merge:
            raise ValueError(f"review ({self.review}) must not be above merge ({self.merge})")
        return self


class Blocking(Section):
    rules: tuple[str, ...] | None = None
    """Rules to use in place of learned ones, such as "value(postcode) & prefix3(surname)"."""
    pair_budget: int | None = Field(None, gt=0)
    """The most pairs that learned rules may make. The default grows with the table."""
    max_block: int = Field(500, ge=2)
    """A larger block is split by a further key."""


class HardRules(Section):
    must_agree: tuple[str, ...] = ()
    """No entity holds two different values of one of these columns."""
    always_match: tuple[str, ...] = ()
    """Records that share a value of one of these columns are one entity."""
    one_per_source: bool = False
    """No entity holds two records of one source."""


class Layout(Section):
    """How work is cut up. It changes time and memory, never the result."""

    part_rows: int = Field(250_000, gt=0)
    """The most rows in one part of a table."""
    buckets: int | None = Field(None, gt=0)
    """Into how many pieces the block index is cut. By default a bucket serves up to 500,000 records."""
    shards: int | None = Field(None, gt=0)
    """Into how many cached, retried pieces the comparison of pairs is cut."""


class Config(Section):
    id: str | None = None
    """The column that identifies a record, for sources that do not name their own."""
    link: bool = False
    """Match across sources, each being mostly free of duplicates."""
    index_only: bool = False
    """Index records that are already distinct, for `dedup match`, and compare none of them."""
    sources: dict[str, SourceOptions] = Field(default_factory=dict)
    kind: Kind | None = None
    """What the rows describe, where the inferred kind is wrong."""
    columns: tuple[str, ...] = ()
    """If given, only these columns are evidence."""
    roles: dict[str, Role] = Field(default_factory=dict)
    """What a column holds, where the inferred role is wrong."""
    ignore: tuple[str, ...] = ()
    """Columns that are no evidence."""
    thresholds: Thresholds = Thresholds()
    blocking: Blocking = Blocking()
    hard_rules: HardRules = HardRules()
    distances: Distances | None = None
    """Match by a composite distance, in place of a learned model."""
    weighted: Weighted | None = None
    """Match by a weighted fuzzy score, in place of a learned model."""
    output: OutputOptions = OutputOptions()
    write_back: WriteBack = WriteBack()
    guards: Guards = Guards()
    layout: Layout = Layout()

    @property
    def matcher(self) -> str:
        return "distances" if self.distances else "weighted" if self.weighted else "learned"

    @model_validator(mode="after")
    def _suits_the_matcher(self) -> Self:
        if not (specified := self.distances or self.weighted):
            return self
        learns_rules = self.weighted and not self.weighted.significant
        clashes = {
            "[weighted]": self.distances and self.weighted,
            "link": self.link,
            "kind": self.kind,
            "columns": self.columns,
            "index_only": self.index_only,
            "thresholds": self.thresholds != Thresholds(),
            "blocking": self.blocking != Blocking() and not learns_rules,
        }
        if clash := next((name for name, given in clashes.items() if given), None):
            raise ValueError(f"{clash} does not go with this [{self.matcher}] section; leave one of them out")
        if self.write_back.column in specified.evidence:
            raise ValueError(f"write_back.column {self.write_back.column!r} cannot be evidence as well")
        return self


def parse_config(settings: Mapping[str, Any], origin: str = "config") -> Config:
    """Check settings, and report the first mistake in one line."""
    try:
        return Config.model_validate(dict(settings))
    except ValidationError as error:
        mistake = error.errors()[0]
        place = ".".join(map(str, mistake["loc"]))
        message = mistake["msg"].removeprefix("Value error, ")
        raise InputError(": ".join(filter(None, [origin, place, message]))) from None


def read_settings(url: str) -> dict[str, Any]:
    """The content of a TOML config file."""
    try:
        content = files.read_bytes(url)
        # Windows PowerShell's `>` writes UTF-16.
        return tomllib.loads(content.decode("utf-16" if content.startswith(codecs.BOM_UTF16_LE) else "utf-8-sig"))
    except FileNotFoundError, IsADirectoryError:
        raise InputError(f"{url}: no such config file; `dedup init` prints one to start from") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{url}: not valid TOML in UTF-8: {error}") from None
