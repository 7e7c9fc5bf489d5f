"""Golden records: one value for each column of each entity, by that column's rule, and the records behind it."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dedup_core.base.arrays import Floats, Ints, offsets_of, order_of, runs_of
from dedup_core.base.hashing import MISSING, combine, hash_text
from dedup_core.base.take import take_values
from dedup_core.config.output import GoldenRule
from dedup_core.inputs.text import as_text, is_list, unmixed
from dedup_core.publish.columns import Column
from dedup_core.publish.members import Members
from dedup_core.publish.plan import GoldenColumn, measures_of, ranks_as_words
from dedup_core.publish.vote import disagree, fold, most_frequent

_SURE_DIGITS = 14


@dataclass(frozen=True)
class Survivors:
    """A golden column."""

    values: pa.Array
    """One for each entity."""
    origins: Ints
    """The rows that the values came from."""
    unreadable: int = 0
    """How many of the values that the rule needed as amounts or dates were neither."""


def survivors(members: Members, golden: GoldenColumn) -> Survivors:
    """Make one golden column of all these entities."""
    own, rule = golden.column, golden.rule
    match rule.rule:
        case "most_frequent":
            return _by_vote(members, own)
        case "unanimous":
            return _unanimous(members, own)
        case "all" | "distinct":
            return _collected(members, own, distinct=rule.rule == "distinct")
        case "sum" | "mean":
            return _added(members, golden)
        case "count":
            real = members.order[members.real(own)[members.order]]
            return Survivors(pa.array(_counts(members, real)), real)
        case "min" | "max" | "least" | "greatest" | "most_recent":
            return _by_measure(members, golden)
    candidates = _best_on_offer(members, own)
    best = members.narrow(candidates, _merit(members, own, rule)[candidates])
    return _picked(members, own, members.choose(best))


def _picked(members: Members, own: Column, rows: Ints, unreadable: int = 0) -> Survivors:
    return Survivors(take_values(members.values(own), rows), rows, unreadable)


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


def _unanimous(members: Members, own: Column) -> Survivors:
    real = members.order[members.real(own)[members.order]]
    owners, rows = members.owner[real], _by_vote(members, own).origins
    divided = np.isin(np.arange(len(rows)), owners[disagree(owners, hash_text(fold(members.text(own).take(real))))])
    return Survivors(members.values(own).take(pa.array(rows, mask=divided)), rows[~divided])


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


def _measures(members: Members, golden: GoldenColumn) -> Floats:
    text, measures = members.text(golden.measured), np.full(len(members.table), np.nan)
    present, commas = members.real(golden.measured), np.isin(members.source, golden.decimal_commas)
    for decimal_comma in (False, True):
        if (theirs := present & (commas == decimal_comma)).any():
            measures[theirs] = measures_of(text.filter(theirs), golden.rule, decimal_comma=decimal_comma)
    return measures


def _by_measure(members: Members, golden: GoldenColumn) -> Survivors:
    own, sign = golden.column, -1 if golden.rule.rule in ("min", "least") else 1
    text, present, measures = members.text(golden.measured), members.real(golden.measured), _measures(members, golden)
    measured, words = ~np.isnan(measures), present & ranks_as_words(text, golden.rule)
    ranked = measured | words
    alphabetical = np.asarray(pc.rank(text, tiebreaker="dense"), np.int64)

    candidates = _best_on_offer(members, own)
    for merit in (
        ranked,
        np.where(measured, sign * measures, -np.inf),
        np.where(ranked, sign * alphabetical, 0),  # Also settles whole numbers that are too long for a float.
    ):
        candidates = members.narrow(candidates, merit[candidates])
    return _picked(members, own, members.choose(candidates), int((present & ~ranked).sum()))


def _added(members: Members, golden: GoldenColumn) -> Survivors:
    own, mean, amounts = golden.column, golden.rule.rule == "mean", _measures(members, golden)
    used = members.order[~np.isnan(amounts[members.order])]
    counts = _counts(members, used)
    if not mean and (pa.types.is_integer(own.type) or pa.types.is_decimal(own.type)):
        terms = pa.table({"owner": members.owner[used], "term": members.values(own).take(used)})
        totals = terms.group_by("owner").aggregate([("term", "sum")])
        values = totals["term_sum"].take(pc.index_in(np.arange(len(counts)), totals["owner"])).combine_chunks()
    else:
        sums, sizes = (np.bincount(members.owner[used], own[used], len(counts)) for own in (amounts, abs(amounts)))
        # Digits below those that the terms are sure of are noise, as in 100.10 - 100 = 0.0999999999999943.
        with np.errstate(divide="ignore", invalid="ignore"):
            unit = 10 ** (np.ceil(np.log10(sizes)) - _SURE_DIGITS)
            sums = np.where((sums % 1 == 0) | ~np.isfinite(sums), sums, np.round(sums / unit) * unit)
        exact = np.strings.mod("%.15g", sums / counts.clip(min=1) if mean else sums)
        values = pa.array(exact.astype(np.float64), mask=counts == 0)
    return Survivors(values, used)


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
