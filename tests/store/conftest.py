import uuid

import pytest

from dedup_core.storage import files
from tests.s3 import s3, s3_endpoint  # noqa: F401
from tests.store.runs import Store


@pytest.fixture(params=["local", "memory", "s3"])
def anywhere(request, tmp_path):
    """An empty folder on each kind of storage."""
    if request.param == "memory":
        yield (url := f"memory://{uuid.uuid4().hex}")
        files.remove(url)
    else:
        yield request.getfixturevalue("s3") if request.param == "s3" else tmp_path.as_posix()


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path.as_posix())
