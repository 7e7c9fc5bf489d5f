"""The summary that ends a run."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from dedup_app.examples import example_merges, what_labels_changed
from dedup_app.terminal import out, print_fields, say
from dedup_core.query.summary import figures, spell_changes
from dedup_core.store.versions import read_version
from dedup_tasks.progress import Summary

_MOST_RULES = 5


def print_summary(summary: Summary) -> None:
    say(_headline(summary), "bold")
    out.print()
    print_fields(
        [
            *_applied(summary),
            *figures(summary),
            *_labelled("Rules", _rules(summary)),
            *_labelled("Notes", _notes(summary)),
        ]
    )
    _print_examples(summary)
    for caution in summary["cautions"]:
        out.print()
        say(f"Caution: {caution.replace(summary['store'], _nearby(summary['store']))}", "yellow")
    if summary["files"]:
        out.print()
        say(f"In {_nearby(summary['store'])}:", "bold")
        say("  ".join(summary["files"]))
    if summary.get("files_behind"):
        out.print()
        say(f"The files in {_nearby(summary['store'])} are out of date; `dedup export` writes them.", "yellow")
    print_set_aside(summary["set_aside"])


def print_set_aside(urls: Sequence[str]) -> None:
    for url in urls:
        say(f"Your edited file is kept as {_nearby(url)}", "yellow")


def _print_examples(summary: Summary) -> None:
    if summary["new_version"] and not summary["base"]:  # A delta's examples would be those of its base.
        version = read_version(summary["store"], summary["version"])
        if lines := list(what_labels_changed(version)) or list(example_merges(version)):
            out.print()
            say("Merges:", "bold")
            print_fields(lines)


def _headline(summary: Summary) -> str:
    if summary["dry_run"]:
        return "Dry run: nothing was published."
    if summary["new_version"]:
        return f"Published version {summary['version']}."
    return f"Nothing changed: version {summary['version']} stays current."


def _applied(summary: Summary) -> list[tuple[str, str]]:
    counts = {kind.replace("_", " "): count for kind, count in (summary["applied"] or {}).items()}
    return [("Applied", spell_changes(counts))] if counts else []


def _labelled(label: str, lines: Iterator[str]) -> list[tuple[str, str]]:
    return [("" if number else label, line) for number, line in enumerate(lines)]


def _rules(summary: Summary) -> Iterator[str]:
    rules = [rule["rule"] for rule in summary["rules"]]
    shown = rules if len(rules) <= _MOST_RULES + 1 else rules[:_MOST_RULES]
    yield from shown
    if len(shown) < len(rules):
        yield f"and {len(rules) - len(shown)} more"
    if summary["neighbours"]:
        yield f"each record's {summary['neighbours']} nearest neighbours"


def _notes(summary: Summary) -> Iterator[str]:
    for source in summary["sources"]:
        called = f"{source['name']}: " if len(summary["sources"]) > 1 else ""
        if source["id_inferred"]:
            yield f"{called}column {source['id_column']!r} is taken as the record id"
        elif source["id_column"] is None:
            yield f"{called}no id column, so records are known by their content; {_id_advice(source['name'], summary)}"
        yield from (called + note for note in source["notes"])
    if base := summary["base"]:
        yield f"this is a delta on version {base}: only the records that the changes reach were resolved"
    if (reason := summary["whole_because"]) and summary["new_version"]:
        yield f"the whole table was resolved, as {reason}"
    if summary["compacted"]:
        yield "the delta versions are compacted into this one"
    if summary["learned_again"]:
        yield "the model was learned again, as the records are no longer like those that it was learned from"
    for old, new in summary["renamed_sources"].items():
        yield f"source {new!r} was called {old!r}; its records keep their entities and decisions"
    if moved := summary["ids_moved"]:
        yield f"ids that now name another record: {moved:,}; entities and decisions stay with the records, not the ids"
    if summary["unused_columns"]:
        yield "not used as evidence: " + ", ".join(map(_unused, summary["unused_columns"]))
    if resting := summary["decisions_resting"]:
        yield f"decisions and labels not applied, as they name a record that is not in the input: {resting:,}"
    if summary["pairs_reused"]:
        yield f"{summary['pairs_reused']:,} more pairs kept their scores from an earlier version"
    if blocked := summary["blocked"]:
        yield f"not every pair was compared; {_recall(blocked['estimated_recall'], blocked['recall_sample'])}"
    yield from (f"wrote {written}" for written in summary.get("written_back", ()))
    for name, published in summary["renamed_columns"].items():
        yield f"column {name!r} is published as {published!r}"
    for name, count in summary["unreadable"].items():
        yield f"values that the golden rule of {name!r} could not read as numbers or dates, and ranked last: {count:,}"


def _id_advice(source: str, summary: Summary) -> str:
    for unused in summary["unused_columns"]:
        if (unused["source"], unused["reason"]) == (source, "a row id"):
            return f"if {unused['column']!r} is one, name it with --id"
    return "if there is one, name it with --id"


def _recall(share: float | None, sample: int) -> str:
    if share is None:
        return "a sample held no match from which to estimate the recall"
    return f"estimated recall {share:.1%}, from {sample:,} sampled matches"


def _unused(column: dict[str, str]) -> str:
    return f"{column['column']!r} ({column['reason']})"


def _nearby(url: str) -> str:
    """A path from the working directory, if it lies within."""
    path, here = Path(url), Path.cwd()
    return str(path.relative_to(here)) if here in path.parents else url
