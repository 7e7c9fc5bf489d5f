"""Show a run in Prefect's UI: a progress bar, then the summary and the rules."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from prefect import get_run_logger
from prefect.artifacts import (
    create_markdown_artifact,
    create_progress_artifact,
    create_table_artifact,
    update_progress_artifact,
)

from dedup_core.query.summary import figures
from dedup_tasks.progress import Activity, Summary, Watcher
from dedup_tasks.request import STAGE_NAMES


class PrefectArtifacts(Watcher):
    def __init__(self) -> None:
        self._bar: UUID | None = None

    def advanced(self, activity: Activity) -> None:
        if activity.name in STAGE_NAMES:
            done = STAGE_NAMES.index(activity.name) + activity.done / activity.shards
            with _optional():
                self._show_progress(100 * done / (len(STAGE_NAMES) + 1), activity.name)

    def notified(self, news: str) -> None:
        get_run_logger().warning(news)

    def finished(self, summary: Summary) -> None:
        version = "Dry run" if summary["dry_run"] else f"Version {summary['version']}"
        lines = [*figures(summary), *((kind.title(), ", ".join(summary[kind])) for kind in ("computed", "cached"))]
        lines += [("Caution", _as_text(caution)) for caution in summary["cautions"]]
        for caution in summary["cautions"]:
            self.notified(caution)
        rules = [{**rule, "coverage": f"{rule['coverage']:.1%}"} for rule in summary["rules"]]
        with _optional():
            self._show_progress(100, "done")
            rows = "".join(f"| {name} | {value or 'nothing'} |\n" for name, value in lines)
            create_markdown_artifact(f"| {version} | |\n|---|---|\n{rows}", "dedup-summary", "Summary")
            create_table_artifact(rules, "dedup-rules", "Blocking rules")

    def _show_progress(self, percent: float, stage: str) -> None:
        if self._bar:
            update_progress_artifact(self._bar, percent, f"Progress: {stage}")
        else:
            self._bar = create_progress_artifact(percent, description=f"Progress: {stage}")  # type: ignore[assignment]


def _as_text(sentence: str) -> str:
    """A caution may name a column, which Markdown must not read."""
    return re.sub(r"[^\w .,]|_", lambda found: f"&#{ord(found[0])};", sentence)


@contextmanager
def _optional() -> Iterator[None]:
    """A busy server must not fail a run over a display."""
    try:
        yield
    except Exception as error:
        get_run_logger().warning("An artifact was not saved: %s", type(error).__name__)
