"""Which columns the golden table has, and the rule of each. A rule that cannot read its column is refused here."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Flags, Floats
from dedup_core.base.errors import InputError
from dedup_core.base.parallel import fan_out
from dedup_core.base.section import suggest
from dedup_core.config.output import OTHER_COLUMNS, GoldenRule, OutputOptions
from dedup_core.inputs.measures import amounts_in, currencies_in, decimal_marks, moments_in
from dedup_core.inputs.text import as_text, is_list
from dedup_core.publish.columns import OURS, Column, Columns
from dedup_core.records.profile.schema import Schema

_ADDING = ("sum", "mean")
_RANKING = ("min", "max", "least", "greatest", "most_recent")


@dataclass(frozen=True)
class GoldenColumn:
    name: str
    """As the config has it."""
    published: str
    column: Column
    rule: GoldenRule
    measured: Column
    """The column that the rule reads as amounts or dates, if it reads any."""
    decimal_commas: tuple[int, ...] = ()
    """The sources that write 1.250,5 there."""


def plan_golden(columns: Columns, schema: Schema, options: OutputOptions) -> list[GoldenColumn]:
    """The input's columns, those that were matched as one field being one, and then the config's own."""
    _check_names(columns, options)
    merged = {part.name: own for own in _merged(columns, schema, options) for part in own.parts}
    by_name = {own.name: merged.get(own.name, own) for own in columns.own}
    foreign = {(unused.source, unused.column) for unused in schema.unused if not unused.about_entity}

    def default(own: Column) -> GoldenRule:
        if is_list(own.type):
            return GoldenRule(rule="distinct")
        if specified := options.golden.get(OTHER_COLUMNS):
            return specified
        if any((columns.source_names[source], own.name) in foreign for source in own.sources):
            return GoldenRule(rule="unanimous")
        return GoldenRule(rule="most_frequent" if own.sources else "fullest_record")

    rules = [(own.name, own.published, own, options.golden.get(own.name) or default(own)) for own in by_name.values()]
    rules += [(name, name, by_name[rule.of], rule) for name, rule in options.golden.items() if rule.of]
    plan = [
        GoldenColumn(name, published, own, rule, by_name[rule.by] if rule.by else own)
        for name, published, own, rule in dict.fromkeys(rules)
    ]
    return _surveyed(plan, columns, schema)


def measures_of(text: pa.Array, rule: GoldenRule, *, decimal_comma: bool) -> Floats:
    """Each value as the amount or the time by which a rule adds or ranks it, or NaN."""
    if rule.rule in _ADDING:
        return amounts_in(text, decimal_comma=decimal_comma)
    if rule.rule == "most_recent" or rule.date_format:
        measures = moments_in(text, rule.date_format).copy()
        left = np.isnan(measures)
        measures[left] = amounts_in(text.filter(left), decimal_comma=decimal_comma)
        return measures
    measures = amounts_in(text, decimal_comma=decimal_comma)
    if (left := np.isnan(measures) & np.asarray(pc.not_equal(text, ""))).any():
        measures[left] = moments_in(text.filter(left), None)
    return measures


def ranks_as_words(text: pa.Array, rule: GoldenRule) -> Flags:
    """Words rank alphabetically, but "03/04/2020" would be ranked wrongly as text."""
    return np.asarray(pc.match_substring_regex(text, r"\pL")) & (rule.rule not in ("most_recent", *_ADDING))


def _check_names(columns: Columns, options: OutputOptions) -> None:
    names = [own.name for own in columns.own]
    taken = {name.casefold() for name in (*OURS, OTHER_COLUMNS, *(own.published for own in columns.own))}
    for name, rule in options.golden.items():
        if rule.of and name.casefold() in taken:
            raise InputError(f"config: output.golden.{name}: a rule with `of` adds a column; give it a new name")
        taken.add(name.casefold())
        wanted = [("column", own, names) for own in (rule.of or name, rule.by) if own not in (None, OTHER_COLUMNS)]
        for kind, own, known in wanted + [("source", own, columns.source_names) for own in rule.sources]:
            if own not in known:
                raise InputError(f"config: output.golden: no {kind} {own!r}; {suggest(own or '', known)}")


def _merged(columns: Columns, schema: Schema, options: OutputOptions) -> list[Column]:
    """A column that has a rule of its own, or serves another field in some source, stays apart."""
    merged = []
    for holders in columns.of_fields(schema):
        parts = tuple(dict.fromkeys(holders.values()))
        whole = all(holders.get(source) == own for own in parts for source in own.sources)
        if len(parts) > 1 and whole and not any(own.name in options.golden for own in parts[1:]):
            merged.append(Column.merging(parts))
    return merged


@dataclass
class _Reading:
    """How one part's values of a column read under a rule."""

    source: int = 0
    readable: int = 0
    unreadable: int = 0
    first_unreadable: int = 0
    marks: Counter[str] = field(default_factory=Counter)
    currencies: dict[str, int] = field(default_factory=dict)
    """Each with the first row that has it."""


def measures_values(options: OutputOptions) -> bool:
    """Whether a rule reads a column as numbers or dates, and so may refuse a table for the values in it."""
    return any(rule.rule in (*_ADDING, *_RANKING) for rule in options.golden.values())


def _surveyed(plan: list[GoldenColumn], columns: Columns, schema: Schema) -> list[GoldenColumn]:
    measuring = [golden for golden in plan if golden.rule.rule in (*_ADDING, *_RANKING)]
    parts = fan_out(_read_part, range(len(columns.rows.parts)), measuring, columns, schema) if measuring else []
    settled = {}
    for golden, readings in zip(measuring, zip(*parts, strict=True), strict=True):
        _refuse_unreadable(golden, readings, columns)
        marks = {
            source: sum((own.marks for own in readings if own.source == source), Counter[str]())
            for source in golden.measured.sources
        }
        commas = tuple(source for source, own in marks.items() if own[","] > own["."])
        settled[golden.name] = replace(golden, decimal_commas=commas)
    return [settled.get(golden.name, golden) for golden in plan]


def _read_part(part: int, plan: list[GoldenColumn], columns: Columns, schema: Schema) -> list[_Reading]:
    source, originals = columns.rows.parts[part].source, columns.rows.originals(part)
    input_rows = columns.rows.identity(part)["input_row"]

    def read(golden: GoldenColumn) -> _Reading:
        if (name := golden.measured.name_in(source)) not in originals.column_names:
            return _Reading(source)
        text = as_text(originals[name])
        real = ~schema.is_blank(columns.source_names[source], name, text) & np.asarray(pc.not_equal(text, ""))
        text, rows = text.filter(real), input_rows.filter(real).to_numpy()
        wrong = np.isnan(measures_of(text, golden.rule, decimal_comma=False)) & ~ranks_as_words(text, golden.rule)
        currencies = {sign: int(rows[at]) for sign, at in currencies_in(text).items()}
        first = int(rows[wrong][0]) if wrong.any() else 0
        return _Reading(source, int((~wrong).sum()), int(wrong.sum()), first, decimal_marks(text), currencies)

    return list(map(read, plan))


def _refuse_unreadable(golden: GoldenColumn, readings: tuple[_Reading, ...], columns: Columns) -> None:
    """One value left out makes a total wrong, whereas a ranking still picks a real value."""
    adds, start = golden.rule.rule in _ADDING, f"config: output.golden.{golden.name}:"

    def place(reading: _Reading, row: int) -> str:
        return f"row {row}" + f" of {columns.source_names[reading.source]}" * (len(columns.source_names) > 1)

    if (count := sum(own.unreadable for own in readings)) > (0 if adds else sum(own.readable for own in readings)):
        first = next(own for own in readings if own.unreadable)
        needs = "amounts such as 1200.5 or $1,200.50"
        needs += "" if adds else ' or ISO dates; for other dates set date_format, such as "%d/%m/%Y"'
        raise InputError(
            f"{start} {count:,} values of column {golden.measured.name!r} cannot be read, the first in "
            f"{place(first, first.first_unreadable)}; the rule {golden.rule.rule!r} needs {needs}"
        )
    places = {sign: place(own, row) for own in reversed(readings) for sign, row in own.currencies.items()}
    # A code and a symbol may name one currency, as USD and $ do.
    for alike in ([sign for sign in places if sign.isalpha()], [sign for sign in places if not sign.isalpha()]):
        if adds and len(alike) > 1:
            raise InputError(
                f"{start} column {golden.measured.name!r} has {alike[0]} in {places[alike[0]]} and {alike[1]} in "
                f"{places[alike[1]]}; convert the amounts to one currency"
            )
