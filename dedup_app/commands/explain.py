"""`dedup explain`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from rich.table import Table
from rich.text import Text

from dedup_app.commands.options import AsJson, LeftRecord, RightRecord, Store
from dedup_app.process import importing
from dedup_app.terminal import out, plain, print_fields, print_json, say

if TYPE_CHECKING:
    from dedup_core.query.explain import Explanation

_BAR_CELLS = 6
_LONGEST_VALUE = 160


def explain(store: Store, left: LeftRecord, right: RightRecord, as_json: AsJson = False) -> None:
    """Show why two records are one entity, or why not."""
    with importing():
        from dedup_core.query.explain import explain
        from dedup_core.store.decide import parse_record
        from dedup_core.store.versions import read_version

    version = read_version(store)
    sources = [source.name for source in version.sources]
    explanation = explain(version, parse_record(left, sources), parse_record(right, sources))
    if as_json:
        print_json(asdict(explanation, dict_factory=_with_named_records))
    else:
        _print(explanation, left, right, named_sources=len(sources) > 1)


def _with_named_records(items: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value._asdict() if hasattr(value, "_asdict") else value for name, value in items}


def _print(explanation: Explanation, left: str, right: str, *, named_sources: bool) -> None:
    verdict, colour = ("one entity", "green") if explanation.same_entity else ("different entities", "red")
    say(f"{left} and {right} are {verdict}.", f"bold {colour}")
    out.print(plain(explanation.because), end="\n\n")
    if explanation.fields:
        out.print(_evidence(explanation, left, right), "")
    facts = [
        ("Score", f"{explanation.score:.4f}" + ("" if explanation.compared else ", had they been compared")),
        ("Compared", f"yes, under the rule {explanation.rule}" if explanation.compared else "no"),
        ("Entity", " and ".join(dict.fromkeys([explanation.left_entity, explanation.right_entity]))),
    ]
    for number, link in enumerate(explanation.path):
        ends = " = ".join(str(record) if named_sources else record.id for record in (link.left, link.right))
        how = "by a decision or a hard rule" if link.score is None else f"score {link.score:.4f}"
        facts.append(("" if number else "Path", f"{ends}  ({how})"))
    print_fields(facts)


def _evidence(explanation: Explanation, left: str, right: str) -> Table:
    table = Table(box=None, pad_edge=False, header_style="cyan")
    for name in ("Field", left, right, "Agreement"):
        table.add_column(plain(name), overflow="fold")
    table.add_column("Share", justify="right", no_wrap=True)
    table.add_column(no_wrap=True)
    lines = [(field.name, field.left, field.right, field.level, field.share) for field in explanation.fields]
    lines.append(("(prior)", "", "", "", explanation.prior))
    if round(explanation.rivalry, 2):
        lines.append(("(rivals)", "", "", "", explanation.rivalry))
    largest = max(1, *(abs(share) for *_, share in lines))
    for *words, share in lines:
        bar = ("▇" if out.encoding == "utf-8" else "#") * round(_BAR_CELLS * abs(share) / largest)
        cells = (plain(word if len(word) <= _LONGEST_VALUE else f"{word[:_LONGEST_VALUE]}...") for word in words)
        style = None if round(share, 2) else "dim"
        table.add_row(*cells, f"{share:+z.2f}", Text(bar, "green" if share > 0 else "red"), style=style)
    table.add_row("Log-odds", "", "", "", f"{explanation.log_odds:+z.2f}", style="bold")
    return table
