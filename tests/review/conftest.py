import pytest

from tests.review.stores import PEOPLE, reviewing, run


@pytest.fixture
def store(tmp_path):
    return run(tmp_path, records=PEOPLE).store


@pytest.fixture
def client(store):
    with reviewing(store) as client:
        yield client
