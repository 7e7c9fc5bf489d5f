"""Call `dedup` as users do."""

import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pytest

from benchmarks.processes import DEDUP
from dedup_app.cli import main

EXAMPLE = Path(__file__).parents[2] / "examples/customers.csv"

BASE = """\
id,name,email,born
1,Orla Venn,orla.venn@example.org,1984-03-09
2,Orla Ven,orla.venn@example.org,1984-03-09
3,Tobin Quist,tq@example.net,1971-11-23
4,Mirel Sandu,mirel@example.com,1990-06-17
"""


def environment(**changes):
    """This process's variables, without a Prefect server of the developer's, and with bytecode caching."""
    unwanted = ("PREFECT_", "PYTHONDONTWRITEBYTECODE")
    return {name: value for name, value in os.environ.items() if not name.startswith(unwanted)} | changes


def spawn(*arguments, env=None, **options):
    """Start the installed command in a process of its own."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen([DEDUP, *map(str, arguments)], env=environment(**env or {}), **pipes, **options)


def ended(process):
    stdout, stderr = process.communicate(timeout=900)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def dedup(*arguments):
    """Call the command in this process, which saves its imports. Only for commands that start no Prefect."""
    argv, stdout, stderr = ["dedup", *map(str, arguments)], io.StringIO(), io.StringIO()
    with (
        patch.object(sys, "argv", argv),
        patch.dict(os.environ),
        redirect_stdout(stdout),
        redirect_stderr(stderr),
        pytest.raises(SystemExit) as exit,
    ):
        main()
    return subprocess.CompletedProcess(argv, exit.value.code or 0, stdout.getvalue(), stderr.getvalue())


def printed(finished):
    """The JSON of a command that must have succeeded."""
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def run_directly(*arguments):
    return printed(dedup("run", *arguments, "--direct", "--json"))


def run_flow(*arguments, **options):
    return printed(ended(spawn("run", *arguments, "--json", **options)))


def error_of(finished, code):
    """The one line with which a command failed."""
    assert (finished.returncode, finished.stdout) == (code, ""), finished.stderr
    *progress, error = finished.stderr.splitlines()
    assert all(line[0] in "✓+!" for line in progress), finished.stderr
    assert error.startswith("error: ")
    return error
