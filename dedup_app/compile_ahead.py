"""Compile kernels on a second core during the first run after an install: `python -m dedup_app.compile_ahead`.

`kernels.txt` lists those of a small run in the order that it needs them, and `python -m benchmarks.kernels` writes it.
This process starts from the end, and the run finds its work in numba's cache. A stale list only costs time.
"""

import gc
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

LIST = Path(__file__).with_name("kernels.txt")


def listed_kernels() -> Iterator[tuple[Any, tuple[Any, ...]]]:
    """Each kernel with the types of its arguments, from the last to the first."""
    from numba.core.sigutils import normalize_signature

    for line in reversed(LIST.read_text().splitlines()):
        name, signature = line.split(maxsplit=1)
        yield resolve_name(name), normalize_signature(signature)[0]


if __name__ == "__main__":
    gc.disable()
    for kernel, types in listed_kernels():
        kernel.compile(types)
