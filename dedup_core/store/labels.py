"""Read a labels file. What is new in it waits beside a run's lease, and joins the log when the run is published."""

from collections.abc import Sequence

from dedup_core.base.errors import InputError
from dedup_core.base.section import suggest
from dedup_core.inputs.formats import split_name
from dedup_core.inputs.header import match_column
from dedup_core.inputs.rows import Rows
from dedup_core.inputs.small import read_text_table
from dedup_core.publish.cells import unguard_formulas
from dedup_core.storage import files
from dedup_core.store.decide import pair_of
from dedup_core.store.decision_log import (
    Decision,
    Entry,
    Log,
    Pair,
    Record,
    Verdict,
    digest_of,
    new_entry,
    read_log,
    with_keys,
)
from dedup_core.store.job import Job
from dedup_core.store.leases import trial_labels_url

_VERDICTS: dict[str, Verdict] = {
    **dict.fromkeys(["1", "1.0", "true", "t", "yes", "y", "same", "match"], "same"),
    **dict.fromkeys(["0", "0.0", "false", "f", "no", "n", "different"], "different"),
}


def read_labels(url: str, sources: Sequence[str]) -> list[Decision]:
    """The decisions in a labels file, in order of their pairs. Rows whose `match` is blank are skipped."""
    table = read_text_table(url, ["left_id", "right_id", "match"])
    # In our tables of pairs to answer, an id that looks like a formula was written behind an apostrophe.
    guarded = not {"score", "reason", "checks_version"}.isdisjoint(table.column_names) and split_name(url)[1] in (
        "csv",
        "tsv",
    )
    sides = []
    for side in ("left", "right"):
        named = match_column(f"{side}_source", table.column_names)
        if named is None and len(sources) > 1:
            raise InputError(f"{url}: no column '{side}_source'; with several inputs, labels must name their sources")
        names = table[named].to_pylist() if named else [sources[0]] * len(table)
        ids = table[f"{side}_id"]
        sides.append(map(Record, names, (unguard_formulas(ids) if guarded else ids).to_pylist(), strict=True))
    verdicts: dict[Pair, Verdict] = {}
    for left, right, answer in zip(*sides, table["match"].to_pylist(), strict=True):
        if not answer.strip():
            continue
        if not (verdict := _VERDICTS.get(answer.strip().casefold())):
            raise InputError(f"{url}: column 'match' holds {answer!r}; write yes or no, or leave it blank")
        for record in (left, right):
            if record.source not in sources:
                raise InputError(f"{url}: no source {record.source!r}; {suggest(record.source, list(sources))}")
            if not record.id:
                raise InputError(f"{url}: a row marked {answer!r} has no left_id or right_id; fill in both")
        if (left != right or verdict != "same") and verdicts.setdefault(pair_of(left, right), verdict) != verdict:
            raise InputError(f"{url}: {left} and {right} are labelled both ways; keep one of the rows")
    return [Decision(pair, verdict) for pair, verdict in sorted(verdicts.items())]


def import_entry(log: Log, labels: list[Decision]) -> Entry | None:
    """The entry that imports these labels, if any is new. A label seen before does not undo a later decision."""
    digest = digest_of([(label.pair, label.verdict) for label in labels])
    imported = {label.pair: label.verdict for entry in log.entries if entry.labels for label in entry.decisions}
    new = [label for label in labels if imported.get(label.pair) != label.verdict]
    return new_entry(new, labels=digest) if new and digest not in log.imports else None


def waiting_labels(job: Job, rows: Rows) -> Entry | None:
    """A job's new labels. They name records as the parent version did, and as `rows` does if that lacked them."""
    if not job.pin.trial_labels:
        return None
    return with_keys(Entry.model_validate_json(files.read_bytes(trial_labels_url(job.store, job.pin.lease))), rows)


def pinned_log(job: Job, rows: Rows) -> Log:
    """The log as it stood when the job began, with its new labels, and named by its rows."""
    log, labels = read_log(job.store, job.pin.decisions), waiting_labels(job, rows)
    return log.extended(labels, rows) if labels else log.named_by(rows)
