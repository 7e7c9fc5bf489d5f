"""Entity resolution for tables: `dedupe` one frame, `link` two, or `open_result` of an earlier run."""

from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from dedup_core.base.errors import DedupError, InputError

# A process keeps the first C++ runtime that it loads. Conda's SQLite needs a newer one than NumPy and Arrow would find.
with suppress(ImportError):
    import sqlite3  # noqa: F401

if TYPE_CHECKING:
    from dedup_core.query.api import Result, dedupe, link, open_result
    from dedup_core.query.lookup.index import open_index
    from dedup_core.query.updates import update

__all__ = ["DedupError", "InputError", "Result", "dedupe", "link", "open_index", "open_result", "update"]
_MODULES = {"open_index": "lookup.index", "update": "updates"}


def __getattr__(name: str) -> Any:
    """Load the API on first use, so that `dedup --help` does not wait for Arrow and numba."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"dedup_core.query.{_MODULES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
