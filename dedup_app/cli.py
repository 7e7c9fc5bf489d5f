"""The `dedup` command. Each subcommand imports the engine when it runs, so that `--help` is instant."""

import gc
import os
import sys
import traceback
from contextlib import suppress
from typing import Annotated

import typer

from dedup_app.commands import (
    ask,
    check,
    decide,
    erase,
    evaluate,
    explain,
    init,
    match,
    pairs,
    review,
    run,
    serve,
    update,
    versions,
)
from dedup_app.process import silence_libraries, tune_libraries
from dedup_app.terminal import complain
from dedup_core.base.errors import DedupError, InputError

app = typer.Typer(
    help="Find the records that describe the same person or thing, with no config and no labels.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(run.run)
app.command()(update.update)
app.command()(init.init)
app.command()(match.match)
app.command()(serve.serve)
app.command()(explain.explain)
app.command()(review.review)
app.command()(decide.decide)
app.command()(ask.ask)
app.command()(check.check)
app.command()(evaluate.evaluate)
app.command()(pairs.pairs)
app.command()(versions.history)
app.command()(versions.rollback)
app.command()(versions.approve)
app.command()(versions.export)
app.command()(versions.prune)
app.command()(erase.erase)

_INTERRUPTED = 130  # What typer makes of Ctrl-C.


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"dedup {version('dedup-pipeline')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    """Exit with 0 if done, 2 for bad input or config, and 1 for anything else."""
    if not os.environ.get("DEDUP_DEBUG"):
        silence_libraries()
    tune_libraries()
    try:
        # Globs are ours to expand: each is one source, on Windows too.
        code = app(standalone_mode=False, windows_expand_args=False)
    except Exception as error:
        sys.exit(_report(error))
    if code == _INTERRUPTED:
        complain("interrupted; the same command goes on from the last finished stage")
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(1)  # A normal exit would wait for the threads that are still computing.
    gc.freeze()  # The collections at exit would walk through every library's objects.
    sys.exit(code)


def _report(error: Exception) -> int:
    if os.environ.get("DEDUP_DEBUG"):
        traceback.print_exception(error)
    if isinstance(error, typer.TyperException):
        if message := error.format_message():  # It is empty if the help was shown in its place.
            complain(f"{message.rstrip('.')}; see --help")
        return error.exit_code
    if isinstance(error, DedupError | OSError):
        complain(error)
    else:
        complain(f"{type(error).__name__}: {error}; set DEDUP_DEBUG=1 for the traceback")
    return 2 if isinstance(error, InputError) else 1
