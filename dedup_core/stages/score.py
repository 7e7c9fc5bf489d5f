"""The score stage: gather the shards' pairs by node, and weigh each pair against its rivals."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from dedup_core.base.arrays import Floats, Ints, column, order_of, runs_of
from dedup_core.base.parallel import fan_out
from dedup_core.model.competition import ROUNDS, freedom
from dedup_core.records.clean.nodes import Nodes
from dedup_core.stages.compare import PAIRS
from dedup_core.stages.stage import stage
from dedup_core.storage.artifacts import Artifact
from dedup_core.storage.facts import SCORE, CleanFacts, CompareFacts, LearnFacts, ScoreFacts
from dedup_core.store.job import Job


@stage(SCORE, "Scoring pairs", lambda job: job.config.link)
def score(
    out: Artifact,
    job: Job,
    cleaned: Artifact[CleanFacts],
    learned: Artifact[LearnFacts],
    shards: Sequence[Artifact[CompareFacts]],
) -> ScoreFacts:
    """Write `pairs-{part}`: the pairs whose left node is in that part, in order, with their final `log_odds`.

    `rivalry` is the share of the log-odds that is owed to other candidates.
    """
    nodes, link = Nodes(cleaned), job.config.link
    pieces = [(shard, number) for shard in shards for number in range(len(shard.facts["buckets"]))]
    fan_out(_send_pairs, enumerate(pieces), out, nodes, link)
    for round_number in range(ROUNDS * link):
        fan_out(_tell_rivals, nodes.parts, out, nodes, len(pieces), round_number, learned.facts["rivalry_limits"])
    histograms = fan_out(_finish, nodes.parts, out, nodes, len(pieces), link)
    compared = sum(shard.facts["compared"] for shard in shards)
    emitted = sum(shard.facts["emitted"] for shard in shards)
    return {"compared": compared, "emitted": emitted, "histogram": np.sum(histograms, axis=0).tolist()}


def _send_pairs(numbered: tuple[int, tuple[Artifact, int]], out: Artifact, nodes: Nodes, link: bool) -> None:
    sender, (shard, number) = numbered
    pairs = shard.read(f"pairs-{number}")
    if link:
        mirrored = pairs.rename_columns({"left": "right", "right": "left"}).select(pairs.column_names)
        sources = shard.read(f"sources-{number}")
        pairs = pa.concat_tables(
            [pairs.append_column("source", sources["right"]), mirrored.append_column("source", sources["left"])]
        )
    out.scatter("sent", sender, pairs, nodes.part_of(column(pairs, "left")), len(nodes.parts))


def _in_order(pairs: pa.Table, nodes: Nodes) -> pa.Table:
    return pairs.take(order_of(column(pairs, "left") * nodes.count + column(pairs, "right")))


def _own_pairs(part: int, out: Artifact, nodes: Nodes, senders: int) -> pa.Table:
    empty = PAIRS.empty_table().append_column("source", pa.array([], pa.int32()))
    return _in_order(out.gather("sent", part, senders), nodes) if senders else empty


def _heard(part: int, out: Artifact, nodes: Nodes, round_number: int) -> Ints:
    return column(_in_order(out.gather(f"told{round_number}", part, len(nodes.parts)), nodes), "freedom")


def _tell_rivals(
    part: int, out: Artifact, nodes: Nodes, senders: int, round_number: int, limits: list[list[float]]
) -> None:
    pairs = _own_pairs(part, out, nodes, senders)
    log_odds = column(pairs, "log_odds") + (_heard(part, out, nodes, round_number - 1) if round_number else 0)
    contests = column(pairs, "left") * len(limits) + column(pairs, "source")
    most = np.array(limits)[column(nodes.take(column(pairs, "left"), ["source"]), "source"), column(pairs, "source")]
    order, told = order_of(contests), np.empty(len(pairs))
    told[order] = freedom(runs_of(contests[order]), log_odds[order], most[order])
    out.write(f"said{round_number}-{part}", pa.table({"freedom": told}))
    messages = pa.table({"left": pairs["right"], "right": pairs["left"], "freedom": told})
    out.scatter(f"told{round_number}", part, messages, nodes.part_of(column(pairs, "right")), len(nodes.parts))


def _finish(part: int, out: Artifact, nodes: Nodes, senders: int, link: bool) -> list[int]:
    pairs = _own_pairs(part, out, nodes, senders).select(PAIRS.names)
    rivalry = np.zeros(len(pairs), np.float32)
    if link:
        rivalry += _heard(part, out, nodes, ROUNDS - 1) + column(out.read(f"said{ROUNDS - 1}-{part}"), "freedom")
    pairs = pairs.set_column(3, "log_odds", [column(pairs, "log_odds") + rivalry]).append_column("rivalry", [rivalry])
    pairs = pairs.filter(column(pairs, "left") < column(pairs, "right")) if link else pairs
    out.write(f"pairs-{part}", pairs)
    return histogram_of(column(pairs, "log_odds"))


def histogram_of(log_odds: Floats) -> list[int]:
    steps = np.clip(2 * log_odds + 10, 0, 69).astype(np.int64)
    return [int(count) for count in np.bincount(steps, minlength=70)]
