"""Keep the command's own process quick to start, quiet, and easy to stop."""

import atexit
import gc
import logging
import os
import signal
import subprocess
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from subprocess import DEVNULL

from dedup_core.base.memory import keep_freed_memory

_BLAS = "scipy.linalg.cython_blas"


def tune_libraries() -> None:
    """Suit NumPy's and Arrow's defaults to a batch job. Call this before they are imported."""
    # BLAS threads spin while they wait, which costs seconds when Dask's threads have the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.setswitchinterval(0.0005)  # A thread that is back from Arrow or NumPy would wait 5 ms for the interpreter.
    keep_freed_memory()


@contextmanager
def importing() -> Iterator[None]:
    """Import heavy libraries inside this block. The garbage collector then never walks through their objects."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@cache
def start_numba() -> None:
    """Load a first kernel. If it had to be compiled so have the others, and a second process shares that work."""
    with importing():
        from dedup_core.base.hashing import had_to_compile, hash_one

        if hidden := _BLAS not in sys.modules:  # numba would spend 0.1 s on importing it, for no kernel of ours.
            sys.modules[_BLAS] = None  # type: ignore[assignment]
        hash_one("")
        if hidden:
            del sys.modules[_BLAS]
    if had_to_compile():
        command = [sys.executable, "-P", "-m", "dedup_app.compile_ahead"]
        compiler = subprocess.Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL)
        atexit.register(compiler.wait)
        atexit.register(compiler.kill)


@contextmanager
def heeding_ctrl_c() -> Iterator[Callable[[], None]]:
    """Yield a check that raises `KeyboardInterrupt` again after Ctrl-C, as does leaving the block.

    Depending on where the first one lands, a library may swallow it, or fail in handling it.
    """
    pressed = False

    def press(*_: object) -> None:
        nonlocal pressed
        pressed = True
        check()

    def check() -> None:
        if pressed:
            raise KeyboardInterrupt

    if usual := signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # A background job ignores it.
        signal.signal(signal.SIGINT, press)
    try:
        yield check
    finally:
        if usual:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        check()


def silence_libraries() -> None:
    """Keep other libraries' warnings and log lines off the terminal. Failures still arrive as exceptions."""
    warnings.simplefilter("ignore")
    logging.lastResort = logging.NullHandler()
    os.environ.setdefault("DASK_LOGGING__DISTRIBUTED", "critical")
