"""Which failures are worth a retry, and how to keep their text, which may quote a record, from Prefect."""

import errno
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager

from dedup_core.base.errors import Damaged, InputError
from dedup_core.store.commit import HeldBack
from dedup_core.store.versions import Superseded

_BUGS = (ArithmeticError, AssertionError, AttributeError, ImportError, LookupError, TypeError, ValueError)
_LASTING = (InputError, Damaged, CancelledError, HeldBack, Superseded, PermissionError, *_BUGS)


class Concealed(Exception):
    """Stands in for an error wherever Prefect would log it or save it in a state."""

    def __init__(self, message: str, error: BaseException | None = None) -> None:
        """`error` is None in a copy that Prefect makes from a saved state."""
        super().__init__(message)
        self.error = error or self


@contextmanager
def concealing(label: str) -> Iterator[None]:
    """Raise `Concealed` in place of any error but those that name files and no more."""
    try:
        yield
    except OSError, Damaged:
        raise
    except Exception as error:
        reason = "bad input" if isinstance(error, InputError) else type(error).__name__
        raise Concealed(f"{label} failed: {reason}", error) from None


def revealed(error: BaseException) -> BaseException:
    """The error as it was raised."""
    return error.error if isinstance(error, Concealed) else error


def may_pass(error: BaseException) -> bool:
    """Whether the same step could succeed a moment later."""
    error = revealed(error)
    return not isinstance(error, _LASTING) and getattr(error, "errno", None) != errno.ENOSPC
