"""The figures of a version, as plain values for people and scripts."""

from shlex import quote
from typing import Any

from dedup_core.storage import files
from dedup_core.storage.facts import BLOCK, CLUSTER, DECISIONS, PROFILE, READ, REPORT, SCORE, SEARCH_RULES, TABULATE
from dedup_core.store.versions import Version


def summarise(version: Version) -> dict[str, Any]:
    """What a run found, and how. It holds names of columns but no record values."""
    blocked, scored, clustered = version.facts(BLOCK), version.facts(SCORE), version.facts(CLUSTER)
    sources = version.facts(READ)["sources"]
    records = sum(source["rows"] for source in sources)
    return {
        "version": version.number,
        "records": records,
        "entities": clustered["entities"],
        "duplicates": records - clustered["entities"],
        "suggestions": clustered["suggestions"],
        "cautions": cautions_of(version),
        "decisions_resting": version.facts(DECISIONS)["absent"],
        "sources": sources,
        "linked": version.facts(TABULATE).get("linked", {}),
        "matcher": version.config.matcher,
        "matched": version.facts(PROFILE).get("matched"),
        "fields": version.facts(PROFILE)["fields"],
        "unused_columns": version.facts(PROFILE)["unused"],
        "rules": version.facts(SEARCH_RULES)["rules"],
        "neighbours": version.facts(SEARCH_RULES)["neighbours"],
        "blocked": _blocked(version),
        "refined_blocks": blocked["refined_blocks"],
        "possible_pairs": blocked["possible_pairs"],
        "pairs_compared": scored["compared"],
        "pairs_reused": scored["emitted"] - scored["compared"],
        "repeats_skipped": blocked["block_pairs"] - scored["emitted"],
    }


def cautions_of(version: Version) -> list[str]:
    """The reasons to doubt a version, each with what to type next."""
    found = version.facts(REPORT)["cautions"] if REPORT in version.summary else []
    store = "STORE" if files.in_memory(version.store) else quote(version.store)
    return [f"{caution['finding']} {caution['advice'].replace(' STORE', f' {store}')}" for caution in found]


def _blocked(version: Version) -> dict[str, Any] | None:
    """For a weighted match that left pairs out: the share of a sample of matches that it kept, and their number."""
    searched = version.facts(SEARCH_RULES)
    if "recall_sample" not in searched:
        return None
    return {"estimated_recall": searched["estimated_recall"], "recall_sample": searched["recall_sample"]}


def figures(summary: dict[str, Any]) -> list[tuple[str, str]]:
    """The headline figures, named and written out for people."""
    compared, possible = summary["pairs_compared"], summary["possible_pairs"]
    lines = [
        ("Records", f"{summary['records']:,}"),
        ("Entities", f"{summary['entities']:,}"),
        ("Duplicates", f"{summary['duplicates']:,}"),
        ("To review", f"{summary['suggestions']:,}"),
        ("Pairs", f"{compared:,} compared of {possible:,} possible, {summary['repeats_skipped']:,} repeats skipped"),
    ]
    if summary["matched"]:
        lines.insert(0, ("Matched", summary["matched"]))
    if linked := summary["linked"]:
        shares = (f"{linked[own['name']]:,} of {own['rows']:,} in {own['name']}" for own in summary["sources"])
        lines.append(("Linked", ", ".join(shares)))
    if summary.get("changes"):
        lines.append(("Changes", spell_changes(summary["changes"])))
    return lines


def spell_changes(changes: dict[str, int]) -> str:
    """The counts that are not zero.

    >>> spell_changes({"gone": 0, "merged": 2, "new": 1200})
    '2 merged, 1,200 new'
    """
    return ", ".join(f"{count:,} {kind}" for kind, count in changes.items() if count) or "none"
