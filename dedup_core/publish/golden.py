"""Golden records: one value for each column of each entity, by that column's rule, and the records behind it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Floats, Ints, offsets_of, order_of, runs_of
from dedup_core.base.errors import InputError
from dedup_core.base.hashing import MISSING, combine, hash_text
from dedup_core.base.section import suggest
from dedup_core.config.output import OTHER_COLUMNS, GoldenRule, OutputOptions
from dedup_core.inputs.measures import moments_in, numbers_in
from dedup_core.inputs.text import as_text, is_list, unmixed
from dedup_core.publish.columns import Column, Columns
from dedup_core.publish.members import Members
from dedup_core.publish.vote import disagree, fold, most_frequent

type Plan = dict[Column, GoldenRule]


@dataclass(frozen=True)
class Survivors:
    """A golden column."""

    values: pa.Array
    """One for each entity."""
    origins: Ints
    """The rows that the values came from."""
    readable: int = 0
    unreadable: int = 0
    """How many of the values that the rule needed as numbers or dates were, and were not."""


def plan_golden(columns: Columns, options: OutputOptions) -> Plan:
    """Each column's rule. Refuses rules that name columns or sources which do not exist."""
    names = [own.name for own in columns.own]
    for name, rule in options.golden.items():
        _must_exist("column", [name] if name != OTHER_COLUMNS else [], names)
        _must_exist("column", [rule.by] if rule.by else [], names)
        _must_exist("source", list(rule.sources), columns.source_names)

    def default(own: Column) -> GoldenRule:
        if is_list(own.type):
            return GoldenRule(rule="distinct")
        return options.golden.get(OTHER_COLUMNS) or GoldenRule(
            rule="most_frequent" if own.sources else "fullest_record"
        )

    return {own: options.golden.get(own.name) or default(own) for own in columns.own}


def survivors(members: Members, own: Column, rule: GoldenRule) -> Survivors:
    """Apply a rule to one column of all these entities."""
    match rule.rule:
        case "most_frequent":
            return _by_vote(members, own)
        case "all" | "distinct":
            return _collected(members, own, distinct=rule.rule == "distinct")
        case "sum" | "mean":
            return _added(members, own, mean=rule.rule == "mean")
        case "count":
            real = members.order[members.real(own)[members.order]]
            return Survivors(pa.array(_counts(members, real)), real)
        case "min" | "max" | "least" | "greatest" | "most_recent":
            return _by_measure(members, own, rule)
    candidates = _best_on_offer(members, own)
    best = members.narrow(candidates, _merit(members, own, rule)[candidates])
    return _picked(members, own, members.choose(best))


def _must_exist(kind: str, wanted: list[str], names: list[str]) -> None:
    for name in wanted:
        if name not in names:
            raise InputError(f"config: output.golden: no {kind} {name!r}; {suggest(name, names)}")


def _picked(members: Members, own: Column, rows: Ints, readable: int = 0, unreadable: int = 0) -> Survivors:
    return Survivors(members.values(own).take(rows), rows, readable, unreadable)


def _counts(members: Members, candidates: Ints) -> Ints:
    return np.bincount(members.owner[candidates], minlength=len(members.offsets) - 1)


def _best_on_offer(members: Members, own: Column) -> Ints:
    """Each entity's real values. Failing those its placeholders, which may not be what they seem."""
    standing = members.real(own).astype(np.int8) + members.filled(own)
    return members.narrow(members.ranked, standing[members.ranked])


def _by_vote(members: Members, own: Column) -> Survivors:
    rows = members.ranked[members.offsets[:-1]]
    hashes = hash_text(members.text(own))
    candidates = members.ranked[members.in_company & (hashes != MISSING)[members.ranked]]
    owners, hashes = members.owner[candidates], hashes[candidates]
    firsts = runs_of(owners)[:-1]
    rows[owners[firsts]] = candidates[firsts]

    # Most entities are one record, or agree to the letter, so only the rest hold a vote.
    winners = members.choose(most_frequent(members, own, candidates[disagree(owners, hashes)]))
    rows[members.owner[winners]] = winners
    return _picked(members, own, rows)


def _merit(members: Members, own: Column, rule: GoldenRule) -> Ints:
    """For each row, how well it suits a rule that has no need to read values as numbers or dates."""
    match rule.rule:
        case "longest" | "shortest":
            lengths = np.asarray(pc.utf8_length(pc.utf8_trim_whitespace(members.text(own))), np.int64)
            return lengths if rule.rule == "longest" else -lengths
        case "first" | "last":
            return np.arange(len(members.table)) * (1 if rule.rule == "last" else -1)
        case "source_priority":
            ranked = [*rule.sources]
            ranks = [ranked.index(name) if name in ranked else len(ranked) for name in members.columns.source_names]
            return -np.array(ranks)[members.source]
    return np.zeros(len(members.table), np.int64)


def _by_measure(members: Members, own: Column, rule: GoldenRule) -> Survivors:
    by = next(other for other in members.columns.own if other.name == (rule.by or own.name))
    text, sign = members.text(by), -1 if rule.rule in ("min", "least") else 1
    present = members.real(by)
    readers: list[Callable[[pa.Array], Floats]] = [numbers_in, lambda text: moments_in(text, rule.date_format)]
    first, second = reversed(readers) if rule.rule == "most_recent" or rule.date_format else readers
    measures = first(text).copy()
    if (left := present & np.isnan(measures)).any():
        measures[left] = second(text.filter(left))
    measured = present & ~np.isnan(measures)
    # Words rank alphabetically, but "1,200" or "03/04/2020" would be ranked wrongly as text.
    words = present & np.asarray(pc.match_substring_regex(text, r"\pL")) & (rule.rule != "most_recent")
    ranked = measured | words
    alphabetical = np.asarray(pc.rank(text, tiebreaker="dense"), np.int64)

    candidates = _best_on_offer(members, own)
    for merit in (
        ranked,
        np.where(measured, sign * measures, -np.inf),
        np.where(ranked, sign * alphabetical, 0),  # Also settles whole numbers that are too long for a float.
    ):
        candidates = members.narrow(candidates, merit[candidates])
    return _picked(members, own, members.choose(candidates), int(ranked.sum()), int((present & ~ranked).sum()))


def _added(members: Members, own: Column, *, mean: bool) -> Survivors:
    real = members.order[members.real(own)[members.order]]
    numbers = numbers_in(members.text(own).take(real))
    readable = ~np.isnan(numbers)
    used, counts = real[readable], _counts(members, real[readable])
    if not mean and (pa.types.is_integer(own.type) or pa.types.is_decimal(own.type)):
        terms = pa.table({"owner": members.owner[used], "term": members.values(own).take(used)})
        totals = terms.group_by("owner").aggregate([("term", "sum")])
        values = totals["term_sum"].take(pc.index_in(np.arange(len(counts)), totals["owner"])).combine_chunks()
    else:
        sums = np.bincount(members.owner[used], numbers[readable], len(counts))
        exact = np.strings.mod("%.15g", sums / counts.clip(min=1) if mean else sums)  # 0.1 + 0.2 is 0.3.
        values = pa.array(exact.astype(np.float64), mask=counts == 0)
    return Survivors(values, used, len(used), len(real) - len(used))


def _collected(members: Members, own: Column, *, distinct: bool) -> Survivors:
    values, rows = unmixed(members.values(own)).take(members.order), members.order
    absent = None
    if is_list(own.type):
        absent = pa.array(_counts(members, rows[np.asarray(values.is_valid())]) == 0)
        rows = np.repeat(rows, np.asarray(pc.list_value_length(values).fill_null(0)))
        values = pc.list_flatten(values)
    text = as_text(values)
    kept = np.flatnonzero(~members.is_blank(own, rows, text))
    if distinct:
        keys = combine(hash_text(fold(text))[kept], members.owner[rows[kept]].view(np.uint64))
        order = order_of(keys)
        kept = kept[np.sort(order[runs_of(keys[order])[:-1]])]
    lists = pa.LargeListArray.from_arrays(offsets_of(_counts(members, rows[kept])), values.take(kept), mask=absent)
    return Survivors(lists, rows[kept])
