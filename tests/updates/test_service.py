"""`dedup serve`, over HTTP."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count

import httpx
import pandas as pd
import pytest

from dedup_app.service import publisher
from dedup_app.service.app import service
from dedup_app.serving import serving
from dedup_core import open_index, open_result, update
from tests.cli.command import dedup, spawn
from tests.production.rig import eventually
from tests.updates.tables import stranger

TOKEN = "a-token-for-these-tests"


def client_of(address):
    return httpx.Client(base_url=address, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=120, trust_env=False)


@pytest.fixture
def client(store):
    with serving(service(open_index(store, follow=True), TOKEN), 0) as (address, _), client_of(address) as client:
        yield client


def add(client, record):
    return client.post("/records", json={"record": record}).raise_for_status().json()


def test_add_look_up_and_follow_an_entity_through_later_versions(client, store):
    first, second = (add(client, stranger(number))["entity_id"] for number in (1, 2))
    [match] = client.post("/lookup", json={"record": stranger(1, phone=None)}).json()["matches"]
    assert (match["entity_id"], match["record_id"], match["differed"]) == (first, "new1", [])
    assert client.get(f"/entities/{first}").json()["golden"] is None
    assert client.get("/status").json() == {"version": 1, "waiting": 2}

    update(store, export=False)
    assert dedup("decide", store, "new1", "new2", "--same").returncode == 0
    update(store, export=False)
    assert client.get("/status").json() == {"version": 3, "waiting": 0}
    one, other = (client.get(f"/entities/{entity}").json() for entity in (first, second))
    assert one == other
    assert [record["record_id"] for record in one["records"]] == ["new1", "new2"]
    assert one["golden"]["city"] in (stranger(1)["city"], stranger(2)["city"])

    update(store, delete=["new1", "new2"], export=False)
    assert [client.get(f"/entities/{entity}").status_code for entity in (first, "e" + "1" * 16, "x")] == [410, 404, 404]


def test_what_is_refused(client):
    add(client, stranger(1))
    body = {"record": stranger(2)}
    answers = [
        client.post("/records", json=body, headers={"Authorization": ""}),
        client.post("/records", json=body, headers={"Authorization": "Bearer other"}),
        client.post("/records", json=body, headers={"Host": "example.org"}),
        client.post("/records", json={"record": stranger(2, city="x" * 40_000)}),
        client.post("/records", content=iter([b" " * 20_000] * 2)),
        client.post("/records", json={"record": stranger(2, id="new1")}),
        client.post("/records", json=body | {"source": "other"}),
        client.post("/records", content=b"{", headers={"Content-Type": "application/json"}),
        client.post("/lookup", json={"record": {"colour": "red"}}),
    ]
    assert [answer.status_code for answer in answers] == [401, 401, 400, 413, 413, 409, 422, 422, 422]
    assert all(isinstance(answer.json()["detail"], str) for answer in answers[5:])
    assert client.get("/status").json()["waiting"] == 1


def test_the_page_describes_every_request_and_loads_nothing_from_elsewhere(client):
    page, paths = client.get("/docs").text, client.get("/openapi.json").json()["paths"]
    assert len(paths) == 4
    assert all(path in page for path in paths)
    assert "//" not in page


def test_added_records_are_published_once_many_wait(client, store, monkeypatch):
    monkeypatch.setattr(publisher, "MOST_WAITING", 3)
    added = [add(client, stranger(number))["entity_id"] for number in range(3)]
    eventually(
        lambda: len(pd.read_csv(f"{store}/entities.csv")) == 1003 and not client.get("/status").json()["waiting"]
    )
    assert open_result(store).entities["entity_id"][-3:].tolist() == added


@contextmanager
def started(store):
    with spawn("serve", store, env={"DEDUP_TOKEN": TOKEN}) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())
            assert address, server.stderr.read()
            with client_of(address[0]) as client:
                yield server, client
        finally:
            server.kill()


def test_a_kill_loses_no_acknowledged_record(store):
    acknowledged, numbers = {}, count()

    def keep_adding(client):
        with suppress(httpx.TransportError):
            for number in numbers:
                acknowledged[f"new{number}"] = add(client, stranger(number))["entity_id"]

    with ThreadPoolExecutor(2) as pool, started(store) as (server, client):
        writers = [pool.submit(keep_adding, client) for _ in range(2)]
        eventually(lambda: len(acknowledged) >= 10, pause=0.001)
        server.kill()
        for writer in writers:
            writer.result()
    published = update(store).entities.set_index("record_id")["entity_id"]
    assert published[list(acknowledged)].to_dict() == acknowledged
