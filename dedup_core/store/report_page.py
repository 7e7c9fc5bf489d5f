"""A version's report. Versions may share the report's artifact, so what it says of the version is added here."""

from html import escape

from dedup_core.storage.facts import IDENTIFY, REPORT
from dedup_core.store.spot_checks import read_spot_check
from dedup_core.store.versions import Version

REPORT_FILE = "report.html"

_MOST_INPUTS = 12


def report_page(version: Version) -> bytes:
    """The report, with the version's number, date, inputs, changes and spot check under its title."""
    inputs = ", ".join(source.location for source in version.sources[:_MOST_INPUTS])
    more = " and more" if len(version.sources) > _MOST_INPUTS else ""
    made = f"Version {version.number}, made on {version.created:%Y-%m-%d at %H:%M} UTC from {inputs}{more}."
    about = f'</h1>\n<section class="about" id="version">{escape(made)} {describe_changes(version)}</section>'
    if checked := read_spot_check(version).sentences():
        about += f'\n<section class="about" id="spot-check">{escape(" ".join(checked))}</section>'
    return version.artifact(REPORT).read_bytes(REPORT_FILE).replace(b"</h1>", about.encode(), 1)


def describe_changes(version: Version) -> str:
    """A sentence on what became of the entities of the version before."""
    if version.restores:
        return f"It is a rollback to the entities of version {version.restores}."
    if not (parent := version.pin.lineage):
        return "This is the first version, so every entity is new."
    facts = version.facts(IDENTIFY)
    # The changes table lists every part of a split entity. Here the entity counts once.
    counts = facts["changes"] | {"split": facts["disturbed"] - facts["changes"]["merged"]}
    changes = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    if not changes or parent.ids == version.artifact(IDENTIFY).name:
        return "No entity has changed since the last version."
    return f"Entities since the last version: {changes}."
