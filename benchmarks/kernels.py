"""Write the list of kernels that `dedup_app.compile_ahead` compiles: `python -m benchmarks.kernels`."""

import os
import tempfile
from collections import Counter


def main() -> None:
    with tempfile.TemporaryDirectory() as empty:
        os.environ["NUMBA_CACHE_DIR"] = empty
        from numba.core.event import install_recorder

        from benchmarks import customers
        from dedup_app.compile_ahead import LIST
        from dedup_core import dedupe

        with install_recorder("numba:compile") as recorder:
            dedupe(customers.generate(1000).drop(columns="entity"))
    depth, called = 0, []
    for _, event in recorder.buffer:
        if event.is_start and not depth:  # The rest are compiled with their callers.
            function = event.data["dispatcher"].py_func
            called.append((f"{function.__module__}:{function.__name__}", event.data["args"]))
        depth += 1 if event.is_start else -1
    # Two processes that cached different forms of one kernel at the same moment could mix their files up.
    forms = Counter(name for name, _ in called)
    LIST.write_text("".join(f"{name} {types!r}\n" for name, types in called if forms[name] == 1))


if __name__ == "__main__":
    main()
