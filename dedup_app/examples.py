"""A few real pairs for the terminal, so that nonsense is seen at once. They hold values, so no summary has them."""

from collections.abc import Iterator

import numpy as np

from dedup_core.base.arrays import column
from dedup_core.query.opened import OpenVersion
from dedup_core.report.records import show
from dedup_core.storage.facts import CLUSTER, DECISIONS, IDENTIFY, LEARN, PROFILE, READ
from dedup_core.store.decision_log import Log
from dedup_core.store.versions import Version, read_version

_WIDTH = 100
_QUANTILES = {"Weakest": 0, "Weak": 0.1, "Typical": 0.5}
_CHANGES = 2


def example_merges(version: Version) -> Iterator[tuple[str, str]]:
    """Labelled lines: a record and the one that fits its entity best, from the weakest merge to a typical one."""
    opened = OpenVersion(version)
    parts = [opened.artifact(CLUSTER).read(f"members-{at}") for at in range(len(opened.rows.parts))]
    if not (parts := [part for part in parts if len(part)]):
        return
    clusters, sizes, scores = (
        np.concatenate([column(part, name) for part in parts]) for name in ("cluster", "size", "confidence")
    )
    strengths = np.nan_to_num(opened.clusterer.strength(scores), nan=np.inf)
    merged, seen = np.flatnonzero(sizes > 1), set()
    ordered = np.sort(strengths := strengths[merged])
    for label, quantile in _QUANTILES.items() if len(merged) else ():
        place = int(quantile * len(merged))
        row = merged[strengths == ordered[place]][place - np.searchsorted(ordered, ordered[place])]
        if clusters[row] not in seen:
            seen.add(clusters[row])
            others = np.flatnonzero((clusters[merged] == clusters[row]) & (merged != row))
            yield from _pair(opened, label, row, merged[others[np.argsort(strengths[others], kind="stable")[-1]]])


def what_labels_changed(version: Version) -> Iterator[tuple[str, str]]:
    """Labelled lines, if the model has just learned from decisions: the merges made and undone, with examples."""
    decided = version.facts(DECISIONS)
    if not (version.pin.parent and decided["same"] + decided["different"]):
        return
    parent, opened = read_version(version.store, version.pin.parent), OpenVersion(version)
    retrained = opened.matcher.learns and parent.artifact(LEARN) != version.artifact(LEARN)
    if not (retrained and parent.artifact(READ).is_complete() and parent.artifact(IDENTIFY).is_complete()):
        return
    from dedup_app.review.changes import changes_between, merges_made, merges_undone  # networkx is slow to import.

    changes = changes_between(parent, version, Log(()))
    made, undone = merges_made(changes), merges_undone(changes)
    yield "Retrained", f"merges made: {len(made):,}; undone: {len(undone):,}"
    for label, pairs in (("Made", made), ("Undone", undone)):
        for pair in pairs[:_CHANGES]:
            yield from _pair(opened, label, *pair)


def _pair(opened: OpenVersion, label: str, *rows: int) -> Iterator[tuple[str, str]]:
    unused = {column["column"] for column in opened.version.facts(PROFILE)["unused"]}
    for shown, heading in zip(show(opened.rows, opened.schema, sorted(rows)), (label, ""), strict=True):
        values = (" ".join(value.split()) for name, value in shown.values.items() if name not in unused)
        line = " | ".join(filter(None, values))
        yield heading, line if len(line) <= _WIDTH else f"{line[: _WIDTH - 3]}..."
