"""`dedup history`, `rollback`, `approve`, `export` and `prune`."""

from typing import TYPE_CHECKING, Annotated, Any

from rich.filesize import decimal
from rich.table import Table
from typer import Argument, Option

from dedup_app.commands.options import AsJson, Store
from dedup_app.terminal import err, out, plain, print_json, say
from dedup_core.storage.facts import IDENTIFY, MOVES, TABULATE

if TYPE_CHECKING:
    from dedup_core.store.versions import Version


def history(store: Store, as_json: AsJson = False) -> None:
    """List the versions of a store, oldest first."""
    from dedup_core.query.summary import spell_changes
    from dedup_core.storage.location import open_store
    from dedup_core.store import commit, versions
    from dedup_core.store.spot_checks import read_spot_check

    store = open_store(store)
    found = versions.history(store) or [versions.read_version(store)]
    last = versions.version_numbers(store)[-1]
    for number in sorted(set(range(1, last + 1)) - {version.number for version in found}):
        err.print(plain(f"warning: {versions.journal(store).damaged(number)}"), soft_wrap=True)
    entries = [_entry(version, _state(version, last)) for version in found]
    if waiting := commit.held(store):
        entries.append(_entry(waiting, "held"))
    if as_json:
        print_json(entries)
        return
    table = Table(box=None, pad_edge=False, header_style="cyan")
    for name in ("Version", "Made (UTC)", "Records", "Entities", "Changes", "State"):
        table.add_column(name, justify="right" if name in ("Version", "Records", "Entities") else "left")
    for entry in entries:
        changes = f"back to version {entry['restores']}" if entry["restores"] else spell_changes(entry["changes"])
        made, counts = entry["created"][:16].replace("T", " "), (f"{entry[key]:,}" for key in ("records", "entities"))
        style = {"current": "bold", "held": "yellow", "pruned": "dim"}.get(entry["state"])
        table.add_row(str(entry["version"]), made, *counts, changes, entry["state"], style=style)
    out.print(table)
    for version in found:
        if checked := read_spot_check(version).sentences():
            say(f"Version {version.number}. {' '.join(checked)}")
    if waiting and waiting.held_for:
        say(f"Version {waiting.number} is held, as {'; and '.join(waiting.held_for)}.", "yellow")


def rollback(store: Store, version: Annotated[int, Argument(metavar="VERSION", help="A number from history.")]) -> None:
    """Publish an earlier version again, as a new one."""
    from dedup_app.summary import print_set_aside
    from dedup_core.stages.run import roll_back

    current, parted, set_aside = roll_back(store, version)
    but = f" under today's decisions, as {parted:,} of its pairs were since decided different" if parted else ""
    say(f"Version {current.number} is current, with the entities of version {version}{but}.")
    print_set_aside(set_aside)


def approve(store: Store) -> None:
    """Publish the version that was held back."""
    from dedup_app.summary import print_set_aside
    from dedup_core.stages.run import export_current
    from dedup_core.store import commit

    current = commit.approve(store)
    set_aside = export_current(current.store)
    say(f"Published version {current.number}.")
    print_set_aside(set_aside)


def export(store: Store) -> None:
    """Write the current version's files, as after --no-export."""
    from dedup_app.summary import print_set_aside
    from dedup_core.stages.run import export_current
    from dedup_core.store import export
    from dedup_core.store.versions import read_version

    set_aside = export_current(store)
    current = read_version(store)
    say(f"The files are those of version {current.number}: {'  '.join(export.exported_files(current))}")
    print_set_aside(set_aside)


def prune(store: Store, keep: Annotated[int, Option(metavar="N", help="How many versions to keep.")] = 3) -> None:
    """Delete what only old versions need. Decisions always stay."""
    from dedup_core.store import prune

    pruned = prune.prune(store, keep=keep)
    say(f"Deleted {pruned.artifacts:,} artifacts, {decimal(pruned.bytes)}.")
    if pruned.stopped:
        say("A run is in progress and may need the rest; prune again when it has ended.", "yellow")


def _state(version: Version, current: int) -> str:
    from dedup_core.storage.integrity import examine

    if version.number == current:
        return "current"
    # Following each version's patches to their bases would take a time that grows with the square of their number.
    return "pruned" if examine(version.artifact(MOVES if version.base else TABULATE).url)[1] else "kept"


def _entry(version: Version, state: str) -> dict[str, Any]:
    from dedup_core.store.spot_checks import read_spot_check

    identified = version.facts(IDENTIFY)
    return {
        "version": version.number,
        "created": version.created.isoformat(),
        "state": state,
        "records": sum(identified["records"].values()),
        "entities": identified["entities"],
        "changes": {} if version.restores else identified["changes"],
        "restores": version.restores,
        "spot_check": read_spot_check(version).figures(),
        "held_for": list(version.held_for),
    }
