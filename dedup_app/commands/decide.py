"""`dedup decide`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from dedup_app.commands.options import LeftRecord, RightRecord, Store
from dedup_app.process import importing
from dedup_app.terminal import say
from dedup_core.base.errors import InputError

if TYPE_CHECKING:
    from dedup_core.store.decision_log import Verdict


def decide(
    store: Store,
    left: LeftRecord,
    right: RightRecord,
    same: Annotated[bool, Option("--same", help="They are one entity.")] = False,
    different: Annotated[bool, Option("--different", help="They are never one entity.")] = False,
    forget: Annotated[bool, Option("--forget", help="Withdraw the decision on them.")] = False,
) -> None:
    """Decide whether two records are the same. The next run applies it."""
    flags: dict[Verdict, bool] = {"same": same, "different": different, "forget": forget}
    if sum(flags.values()) != 1:
        raise InputError("give exactly one of --same, --different and --forget")
    with importing():
        from dedup_core.store import decide
        from dedup_core.store.versions import read_version

    sources = [source.name for source in read_version(store).sources]
    [verdict] = [verdict for verdict, given in flags.items() if given]
    decide.decide(store, [(decide.parse_record(left, sources), decide.parse_record(right, sources), verdict)])
    state = {"same": "are the same", "different": "are different", "forget": "are left to the model"}[verdict]
    say(f"Saved: {left} and {right} {state}. The next run applies it.")
