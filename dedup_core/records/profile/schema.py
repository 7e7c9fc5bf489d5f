"""The schema says which columns are evidence, what each holds, and how they line up across sources."""

from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ConfigDict

from dedup_core.base.arrays import Flags
from dedup_core.base.hashing import is_ascii
from dedup_core.base.parallel import each_column
from dedup_core.base.roles import Kind, Measure, Role
from dedup_core.base.text.rewrite import any_of, each_distinct, without
from dedup_core.base.text.scripts import han_as_words, romanise
from dedup_core.base.text.words import replace_words
from dedup_core.records.clean.names import NamePart
from dedup_core.records.clean.offers import plain_titles, without_pitch
from dedup_core.records.clean.values import clean_values
from dedup_core.records.clean.wording import Wording, joined, numbers_apart
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import UnusedColumn

_READ_OFF_OTHERS = (Role.NAME_SUFFIX, Role.SEX)
"""A column of family names gives a suffix too, and one of titles a sex."""


class Origin(BaseModel):
    """Where one source keeps a field."""

    model_config = ConfigDict(frozen=True)

    column: str
    preceded_by: tuple[str, ...] = ()
    followed_by: tuple[str, ...] = ()
    """Further columns that hold the rest of the value, which another source has whole."""
    wordings: dict[str, Wording] = {}
    """By column, how the other source writes those parts."""
    name_part: NamePart | None = None
    """Set if the column holds full names, of which the field is one part."""
    day_first: bool = False
    """How to read a date such as 01/02/2003."""
    decimal_comma: bool = False
    """How to read a quantity such as 1.234."""
    factor: float = 1.0
    """What turns a quantity into the other source's unit."""
    year_of_date: bool = False
    """Whether the column holds dates, and the other source only years."""
    family_first: int = 0
    """If full names that have no comma start with the family name, how many words that usually has."""
    recoded: dict[str, str] = {}
    """If the source has codes of its own, what the other sources write for each that could be learned."""

    @property
    def columns(self) -> tuple[str, ...]:
        return *self.preceded_by, self.column, *self.followed_by

    def renamed(self, names: dict[str, str]) -> Origin:
        """The origin in a table that has these of its columns, under new names."""
        before, after = (
            tuple(names[old] for old in own if old in names) for own in (self.preceded_by, self.followed_by)
        )
        wordings = {names[old]: wording for old, wording in self.wordings.items() if old in names}
        changes = {"column": names[self.column], "preceded_by": before, "followed_by": after, "wordings": wordings}
        return self.model_copy(update=changes)

    def written(self, text: pa.Table) -> pa.Array | pa.ChunkedArray:
        """The values of some rows, with their parts joined."""
        names = (name for name in self.columns if name in text.column_names)
        parts = [self.wordings[name].apply(text[name]) if name in self.wordings else text[name] for name in names]
        return joined(parts) if len(parts) > 1 else parts[0]

    def clean(self, values: pa.Array | pa.ChunkedArray, role: Role) -> pa.Array:
        cleaned = clean_values(
            values,
            role,
            name_part=self.name_part,
            day_first=self.day_first,
            decimal_comma=self.decimal_comma,
            family_first=self.family_first,
        )
        return cleaned if self.factor == 1 else each_distinct(cleaned, self._converted)

    def _converted(self, amount: str) -> str:
        return amount and f"{float(amount) * self.factor:.6g}"


class Field(BaseModel):
    """One thing that records are compared on."""

    model_config = ConfigDict(frozen=True)

    name: str
    role: Role
    origins: dict[str, Origin]
    """By source. A source may lack the field."""
    placeholders: tuple[str, ...] = ()
    """Cleaned values that stand for "not known"."""
    respelled: dict[str, str] = {}
    """Words that only one source uses, each with the other's word for it, or with "" if it says nothing."""
    numbers_apart: bool = False
    """Whether "245/60R19" is read as three numbers and a letter, since one source has a column for each."""
    names_products: bool = False
    shop_text: tuple[str, ...] = ()
    """Cleaned phrases that shops put before or after those names."""
    in_name: tuple[str, ...] = ()
    """Cleaned values that a record without one is taken to have, if its name holds just one of them."""
    swaps_with: str | None = None
    """A field that this one's value is sometimes written in, as given and family names are."""
    completeness: float = 1.0
    """The share of sampled records that have a value."""
    romanised: bool = False
    """Whether cleaning writes other scripts in Latin letters."""
    by_sound: bool = False
    """Whether the values are names that may have been transliterated, so that their sound counts."""
    two_scripts: bool = False
    """Whether some are in Latin letters and some in others, so that little but their sound can agree."""
    place_codes: bool = False
    """Whether some of its places are written as codes, such as "TX"."""
    system_key: bool = False
    """Whether it is what one system gave the record, such as a supplier's number, and not what the entity carries."""

    def clean(self, source: str, text: pa.Table) -> pa.Array:
        """This field's cleaned values for some rows of a source. A column that `text` lacks is missing."""
        origin = self.origins.get(source)
        if origin is None or origin.column not in text.column_names:
            return pa.repeat(pa.scalar("", pa.large_string()), len(text))
        values = numbers_apart(origin.written(text)) if self.numbers_apart else origin.written(text)
        if self.names_products:
            cleaned = plain_titles(origin.clean(without_pitch(values), self.role), self.shop_text)
        else:
            cleaned = origin.clean(values, self.role)
        if self.romanised and not is_ascii(cleaned):
            unspaced = self.role.handling.measure is Measure.WORDS or self.role is Role.ADDRESS
            cleaned = romanise(han_as_words(cleaned) if unspaced else cleaned)
        if self.respelled:
            cleaned = replace_words(cleaned, self.respelled)
        if origin.recoded:
            cleaned = each_distinct(cleaned, lambda code: origin.recoded.get(code, code))
        return without(cleaned, self.placeholders)


class Unused(BaseModel):
    """A column that is no evidence."""

    source: str
    column: str
    reason: str
    about_entity: bool = True
    """False for a column that describes a transaction or another party."""

    def stored(self) -> UnusedColumn:
        return {"source": self.source, "column": self.column, "reason": self.reason}


class Schema(BaseModel):
    model_config = ConfigDict(frozen=True)

    fields: tuple[Field, ...]
    unused: tuple[Unused, ...] = ()
    columns: dict[str, tuple[str, ...]] = {}
    """The columns that each source had when it was profiled."""
    kind: Kind | None = None
    """What the rows describe, or None for things of no known kind."""
    name: str | None = None
    """The field that names the things, whose words are aligned. People are compared part by part, and have none."""

    @staticmethod
    @lru_cache(maxsize=4)
    def load(artifact: Artifact) -> Schema:
        return Schema.model_validate(artifact.read_json("schema.json"))

    @property
    def of_people(self) -> bool:
        """Whether records are compared field by field, as people are, and not by the words of a name."""
        in_parts = any(field.role in (Role.GIVEN_NAME, Role.FAMILY_NAME) for field in self.fields)
        return self.name is None and (in_parts or self.kind is Kind.PEOPLE)

    @property
    def two_scripts(self) -> bool:
        return any(field.two_scripts and field.name == self.name for field in self.fields)

    def clean(self, source: str, text: pa.Table) -> pa.Table:
        """Some rows of a source as nodes: column `i` holds field `i`, and more may follow."""
        columns = each_column(lambda field: field.clean(source, text), self.fields, len(text))
        columns = [
            _filled_from(columns[self.name_position], values, field.in_name) if field.in_name else values
            for field, values in zip(self.fields, columns, strict=True)
        ]
        cleaned = {f"field{number}": values for number, values in enumerate(columns)}
        position = list(self.columns).index(source) if source in self.columns else len(self.columns)
        return pa.table(cleaned | {"source": np.full(len(text), position, np.int32)})

    def position(self, name: str) -> int:
        return [field.name for field in self.fields].index(name)

    @property
    def name_position(self) -> int:
        """That of the field that names the things, which there must be."""
        return self.position(self.name or "")

    def columns_of(self, field: Field) -> dict[str, str]:
        """By source, the columns that hold this field and no more, in a form in which one can stand for another."""
        if any(
            len(origin.columns) > 1 or origin.recoded or origin.factor != 1 or origin.year_of_date
            for origin in field.origins.values()
        ):
            return {}
        others = (other for other in self.fields if other is not field and other.role not in _READ_OFF_OTHERS)
        shared = {(source, origin.column) for other in others for source, origin in other.origins.items()}
        whole = {source: origin.column for source, origin in field.origins.items() if not origin.name_part}
        return {source: column for source, column in whole.items() if (source, column) not in shared}

    def is_blank(self, source: str, column: str, text: pa.Array | pa.ChunkedArray) -> Flags:
        """Which values of a column are missing or placeholders. A quantity of zero is no evidence, but is a value."""
        for field in self.fields:
            origin = field.origins.get(source)
            if (
                origin
                and origin.columns == (column,)
                and not (origin.name_part or origin.recoded or field.role is Role.QUANTITY)
            ):
                cleaned = field.clean(source, pa.table({column: text}))
                break
        else:
            cleaned = clean_values(text, Role.CATEGORY)
        blank: Flags = pc.equal(cleaned, "").to_numpy(zero_copy_only=False)
        return blank


def _filled_from(names: pa.Array, values: pa.Array, known: tuple[str, ...]) -> pa.Array:
    pattern, blank = rf"\b(?P<value>{any_of(known)})\b", pc.equal(values, "")
    names = names.filter(blank)
    found = pc.struct_field(pc.extract_regex(names, pattern), "value")
    only_one = pc.equal(pc.count_substring_regex(names, pattern), 1)
    return pc.replace_with_mask(values, blank, pc.if_else(only_one, found, ""))
