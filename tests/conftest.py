import os

import pytest
from cachetools import cached

import dedup_core  # noqa: F401  # It loads SQLite, which on some builds of Python must come before NumPy and Arrow.

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the command does: idle BLAS threads spin on the other core.


@pytest.fixture(scope="session", autouse=True)
def each_chart_drawn_once():
    """Drawing takes a tenth of a small run, and many runs have the same figures."""
    from dedup_core.report import charts

    with pytest.MonkeyPatch.context() as patch:
        for name in ("coverage_chart", "score_chart", "size_chart"):
            patch.setattr(charts, name, cached({}, key=lambda *values: repr(values))(getattr(charts, name)))
        yield
