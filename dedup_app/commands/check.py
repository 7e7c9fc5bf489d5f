"""`dedup check`."""

from shlex import join
from typing import Annotated

from typer import Option

from dedup_app.commands.options import AsJson, Store
from dedup_app.process import importing
from dedup_app.terminal import print_json, say
from dedup_core.base.errors import InputError
from dedup_core.storage.facts import SCORE


def check(
    store: Store,
    out: Annotated[str, Option(metavar="FILE", help="Write about 40 sampled pairs to this new file.")] = "",
    answers: Annotated[str, Option(metavar="FILE", help="That file, with `match` filled in.")] = "",
    as_json: AsJson = False,
) -> None:
    """Estimate precision and recall from your answers on a random sample of pairs."""
    if bool(out) == bool(answers):
        raise InputError("give --out FILE to draw the pairs, or --answers FILE once you have answered them")
    with importing():
        from dedup_core.query.ask import write_to_fill_in
        from dedup_core.query.opened import OpenVersion
        from dedup_core.query.spot_check import check_table, checked_version, grade
        from dedup_core.store.versions import read_version

    opened = OpenVersion(read_version(store, checked_version(answers) if answers else None))
    if not opened.version.artifact(SCORE).is_complete():
        raise InputError(f"{store}: version {opened.version.number} was pruned or is damaged; check a later one")
    if answers:
        graded = grade(opened, answers)
        figures, lines = graded.figures() or {}, graded.sentences()
    else:
        table = check_table(opened)
        write_to_fill_in(table, out, opened.version)
        command = join(["dedup", "check", store, "--answers", out])
        figures, lines = {"pairs": len(table)}, [f"Wrote {len(table)} pairs to {out}. Fill in `match`, then: {command}"]
    if as_json:
        print_json({"version": opened.version.number, **figures})
    else:
        for line in lines:
            say(line)
