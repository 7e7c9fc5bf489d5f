"""The signs that a run's result should not be taken on trust, each with what to type next."""

from collections.abc import Iterator, Mapping
from shlex import quote
from typing import Any, NamedTuple

import numpy as np

from dedup_core.base.roles import Role
from dedup_core.model.model import probability
from dedup_core.report.charts import SCORE_EDGES
from dedup_core.report.markup import counted, percent
from dedup_core.storage.facts import CLEAN, CLUSTER, PROFILE, READ, SCORE, SEARCH_RULES, TABULATE, ProfileFacts

_ENOUGH_RECORDS = 100
_SOUND, _SOUND_ON_LITTLE = 0.88, 0.95
"""The F1 that a model must expect of itself. One with a lone column or few records is wrong more than it knows."""
_FEWEST_ERRORS = 0.5
_FEW_LINKED, _FEW_MERGED, _MOSTLY_MERGED = 0.02, 0.15, 0.6
_MOST_LISTED = 4
_COVERED = 0.9
_TEACH = "Answer 20 questions under Teach in `dedup review STORE`, then retrain."
_CHECK = "`dedup check STORE --out check.csv` measures the result."


class Caution(NamedTuple):
    finding: str
    advice: str


def cautions(facts: Mapping[str, Any], *, link: bool) -> Iterator[Caution]:
    """What looks unreliable in the facts of a run's stages. They name columns, and no values."""
    records, profiled, blocking = facts[READ]["rows"], facts[PROFILE], facts[SEARCH_RULES]
    if records < 2:
        return
    if not profiled["fields"]:
        yield Caution("No column is evidence, so nothing can match.", "Name the columns to compare with `--columns`.")
        return
    yield from _other_subject(profiled)
    if (person := profiled.get("recurring_person")) and facts[CLUSTER]["entities"] > (1 - _FEW_MERGED) * records:
        yield Caution(
            f"Few rows match as {profiled['matched']}, but the same people recur in {person!r}.",
            f"If the rows are about them, run again with `--kind people --columns {quote(person)}`.",
        )
    yield from _recurring_name(profiled, facts[CLUSTER]["entities"] / records)

    linked = max(facts[TABULATE].get("linked", {}).values(), default=0)
    if link and linked < _FEW_LINKED * min(source["rows"] for source in facts[READ]["sources"]):
        yield Caution(
            f"The sources hardly overlap, or write things too differently: {counted(linked, 'record')} matched.",
            f"See which columns were paired under Report in `dedup review STORE`. {_CHECK}",
        )
    else:
        copies = 0 if link else records - max(facts[CLUSTER]["entities"], sum(facts[CLEAN]["sizes"]))
        yield from _doubt(np.array(facts[SCORE]["histogram"]), copies, records, list(profiled["fields"]))

    coverage = blocking["rules"][-1]["coverage"] if blocking["rules"] else 1
    if coverage < _COVERED and not blocking["neighbours"]:
        yield Caution(
            f"The blocking rules reach only {percent(coverage)} of the likely matches; the rest were never compared.",
            "Raise `blocking.pair_budget` in a file for `--config`.",
        )

    largest = facts[TABULATE]["entity_sizes"][-1][0]
    if largest > max(50, records / 20):
        yield Caution(
            f"One entity holds {largest:,} records, {percent(largest / records)} of the input.",
            "Look at it under Report in `dedup review STORE`. If a default value joins them, leave that column out "
            "of `--columns`.",
        )


def _other_subject(profiled: ProfileFacts) -> Iterator[Caution]:
    if other := profiled.get("other_subject"):
        column, kind = other
        option = f"--kind {kind}" if kind else f"--columns {quote(column)}"
        yield Caution(
            f"The rows were matched as {profiled['matched']}, but might be about {column!r}.",
            f"If they are, run again with `{option}`.",
        )


def _recurring_name(profiled: ProfileFacts, entities_per_record: float) -> Iterator[Caution]:
    if not (recurring := profiled.get("recurring_name")):
        return
    name, differing = recurring
    listed = ", ".join(map(repr, differing[:_MOST_LISTED]))
    if entities_per_record < _MOSTLY_MERGED:
        yield Caution(
            f"Rows with one {name!r} were mostly merged, though they differ in {listed}.",
            "If such a column tells them apart, list it under `must_agree` in a file for `--config`.",
        )
    elif entities_per_record > 1 - _FEW_MERGED and Role.DATE in map(profiled["fields"].get, differing):
        yield Caution(
            f"Rows with one {name!r} were mostly kept apart, as they differ in {listed}.",
            f"If they are events of one thing, run again with `--columns {quote(name)}`.",
        )


def _doubt(histogram: np.ndarray, copies: int, records: int, fields: list[str]) -> Iterator[Caution]:
    """Scores are probabilities, so they tell how many errors the model itself expects."""
    scores = probability((SCORE_EDGES[:-1] + SCORE_EDGES[1:]) / 2)
    above = scores > 0.5
    right = histogram[above] @ scores[above] + copies
    wrong, missed = histogram[above] @ (1 - scores[above]), histogram[~above] @ scores[~above]
    little = [f"only {fields[0]!r} is evidence"] * (len(fields) == 1)
    little += [f"{records} records are few to learn from"] * (records < _ENOUGH_RECORDS)
    errors = wrong + missed
    if errors >= _FEWEST_ERRORS and 2 * right / (2 * right + errors) < (_SOUND_ON_LITTLE if little else _SOUND):
        close = int(histogram[(scores > 0.1) & (scores < 0.9)].sum())
        sure = int(histogram[scores >= 0.9].sum()) + copies
        seen = f"{counted(close, 'pair')} scored from 10% to 90%, against {sure:,} above"
        yield Caution(
            f"Matches do not stand out from near misses: {', and '.join([seen, *little])}.", f"{_TEACH} {_CHECK}"
        )
