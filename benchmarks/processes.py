"""Run a command as a whole process, and measure it from outside."""

import os
import shutil
import subprocess
import sysconfig
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

DEDUP = shutil.which("dedup", path=sysconfig.get_path("scripts")) or "dedup"
"""The command that is installed beside this interpreter."""

_SAMPLE_SECONDS = 0.05


class Measured(NamedTuple):
    seconds: float
    peak_bytes: int
    """The largest sampled sum of resident memory over the process tree, mapped files included."""
    stdout: str
    stderr: str
    cpu_seconds: float
    """Of the command and the children that it waited for. Unlike `seconds`, it says something on a busy machine."""

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} CPU s, {self.peak_bytes / 1e9:.1f} GB"


def measure(command: list[str | Path], folder: Path, **variables: str) -> Measured:
    """Run `command` in `folder`. Raises `ChildProcessError`, with the end of its output, if it fails."""
    # Without bytecode every run would compile its imports again, which no installed program does.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    samples, done = [0], threading.Event()

    def watch(root: int) -> None:
        while not done.wait(_SAMPLE_SECONDS):
            with suppress(psutil.Error):  # Some process of the tree has just ended.
                process = psutil.Process(root)
                samples.append(sum(member.memory_info().rss for member in [process, *process.children(True)]))

    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        started, used = time.perf_counter(), _children_cpu_seconds()
        with subprocess.Popen(command, cwd=folder, env=environment | variables, stdout=out, stderr=err) as child:
            threading.Thread(target=watch, args=[child.pid], daemon=True).start()
        seconds = time.perf_counter() - started
        done.set()
        out.seek(0)
        err.seek(0)
        stdout, stderr = (file.read().decode(errors="replace") for file in (out, err))
        measured = Measured(seconds, max(samples), stdout, stderr, _children_cpu_seconds() - used)
    if child.returncode:
        raise ChildProcessError(f"{command[0]} exited with {child.returncode}:\n{measured.stderr[-2000:]}")
    return measured


def _children_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system
