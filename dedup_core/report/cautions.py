"""The signs that a run's result should not be taken on trust, each with what to try."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dedup_core.model.model import probability
from dedup_core.report.charts import SCORE_EDGES
from dedup_core.report.markup import counted, percent
from dedup_core.storage.facts import ProfileFacts, ScoreFacts, SearchFacts, TableFacts

_ENOUGH_RECORDS = 100
_ENOUGH_PAIRS = 20
_LABEL = "Label some pairs under Teach in dedup review, then retrain."


class Caution(NamedTuple):
    finding: str
    advice: str


def cautions(
    profiled: ProfileFacts, blocking: SearchFacts, scored: ScoreFacts, tables: TableFacts
) -> Iterator[Caution]:
    """What looks unreliable in the facts of a run's stages."""
    records, fields = tables["rows"]["entities"], len(profiled["fields"])
    if records < 2:
        return
    if fields < 2:
        yield Caution(
            f"{'Only one' if fields else 'No'} column is evidence, so namesakes cannot be told from duplicates.",
            "Add columns to the input, or name an unused one under roles in the config.",
        )
    if records < _ENOUGH_RECORDS:
        yield Caution(
            f"{records} records are too few to learn from, so the scores rest on what is usual for such columns.",
            "Read through the duplicates table.",
        )

    scores, pairs = probability(SCORE_EDGES[:-1]), np.array(scored["histogram"])
    unsure, sure = int(pairs[(scores > 0.1) & (scores < 0.9)].sum()), int(pairs[scores >= 0.9].sum())
    if unsure > max(_ENOUGH_PAIRS, sure / 2):
        yield Caution(
            f"The model does not part matches from the rest cleanly: {counted(unsure, 'pair')} score between about "
            f"10% and 90%, against {sure:,} above.",
            f"Check the roles of the columns below. {_LABEL}",
        )

    coverage = blocking["rules"][-1]["coverage"] if blocking["rules"] else 1
    if coverage < 0.9 and not blocking["neighbours"]:
        yield Caution(
            f"The blocking rules reach only {percent(coverage)} of the likely matches; the rest were never compared.",
            "Raise blocking.pair_budget in the config, or add to blocking.rules.",
        )

    largest = tables["entity_sizes"][-1][0]
    if largest > max(50, records / 20):
        yield Caution(
            f"One entity holds {largest:,} records, {percent(largest / records)} of the input.",
            "Look at it below. If a default value joins its records, ignore that column or raise thresholds.merge.",
        )
