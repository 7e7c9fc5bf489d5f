"""`dedup erase`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from dedup_app.commands.options import AsJson, Scheduler, Store
from dedup_app.process import importing
from dedup_app.progress import terminal_progress
from dedup_app.terminal import print_json, say

if TYPE_CHECKING:
    from dedup_core.stages.erase import Erased

_MOST_NAMES = 20


def erase(
    store: Store,
    records: Annotated[
        list[str] | None, Argument(metavar="RECORD", help="ID, or SOURCE:ID if the run had several inputs.")
    ] = None,
    file: Annotated[
        str, Option("--file", metavar="FILE", help="A table with the id column, and source if there are several.")
    ] = "",
    scheduler: Scheduler = "",
    as_json: AsJson = False,
) -> None:
    """Remove records from every version, cache, model, export and decision. Earlier versions are deleted."""
    with terminal_progress() as progress:
        with importing():
            from dedup_core.stages.erase import erase
            from dedup_core.store.record_lists import named_records
            from dedup_core.store.versions import read_version
            from dedup_tasks.steps import WatchedStep
        named = named_records(read_version(store), records or [], file)
        erased = erase(store, named, WatchedStep([progress], scheduler))
    print_json(erased._asdict()) if as_json else _print(erased)


def _print(erased: Erased) -> None:
    say(f"Erased {_listed(erased.records)}. Version {erased.version} is current, and earlier ones are deleted.")
    if erased.decisions:
        say(f"Decisions removed: {erased.decisions:,}.")
    if erased.deleted_files:
        say(f"Deleted these edited exports: {_listed(erased.deleted_files)}.")
    if erased.not_found:
        say(f"No version that was kept had {_listed(erased.not_found)}; check the ids.", "yellow")
    if erased.duplicates_left:
        say(f"These records were in the same entities, and remain: {_listed(erased.duplicates_left)}.", "yellow")
    say("Not reached:")
    for place in erased.not_reached:
        say(f"  {place}")


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more
