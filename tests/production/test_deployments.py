"""The deployments, on the stack of `make stack`: a real Prefect server and worker, a Dask cluster and S3."""

import html
import io
import shutil
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import httpx
import pandas as pd
import pytest
from s3fs import S3FileSystem

from deployments.stack import Ports, settings_for, stack
from tests.cli.command import BASE, EXAMPLE, ended, error_of, run_directly, run_flow, spawn
from tests.production.rig import eventually, free_ports, on_request

FINAL = ("Completed", "Failed", "Crashed")


class Server:
    """Prefect's REST API."""

    def __init__(self, url):
        fresh = httpx.Limits(max_keepalive_connections=0)  # The server may close an idle one just as it is reused.
        self.url, self._http = url, httpx.Client(base_url=url, trust_env=False, timeout=120, limits=fresh)

    def call(self, method, path, body=None):
        # On SQLite the server now and then asks for a second try.
        answers = (self._http.request(method, path, json=body) for _ in range(10))
        answer = next(answer for answer in answers if answer.status_code != 503).raise_for_status()
        return answer.json() if answer.content else None

    def deployment(self, name):
        return self.call("GET", f"/deployments/name/dedup/{name}")

    def start(self, **parameters):
        path = f"/deployments/{self.deployment('on-demand')['id']}/create_flow_run"
        return self.call("POST", path, {"parameters": parameters})["id"]

    def state(self, run):
        return self.call("GET", f"/flow_runs/{run}")["state"]

    def end_of(self, run, seconds=600):
        return eventually(lambda: (state := self.state(run))["name"] in FINAL and state, seconds, pause=1)

    def tasks(self, run, last, attempt=1):
        """The state of each task run by its name, once the server has heard of them all up to the `last`."""

        def ended_tasks():
            found = self.call("POST", "/task_runs/filter", {"flow_runs": {"id": {"any_": [run]}}})
            states = {task["name"]: task["state_name"] for task in found if task["flow_run_run_count"] == attempt}
            return last in states and set(states.values()) <= {"Cached", *FINAL} and states

        return eventually(ended_tasks, pause=1)

    def artifacts(self, run):
        return self.call("POST", "/artifacts/filter", {"artifacts": {"flow_run_id": {"any_": [run]}}})

    def logs(self, run):
        return self.call("POST", "/logs/filter", {"logs": {"flow_run_id": {"any_": [run]}}})

    def all_about(self, run):
        """As text, everything that the server keeps on a run."""
        of_run = {"flow_runs": {"id": {"any_": [run]}}}
        logs = eventually(lambda: self.logs(run))
        tasks, events = self.call("POST", "/task_runs/filter", of_run), self.call("POST", "/events/filter", {})
        return str([self.call("GET", f"/flow_runs/{run}"), tasks, logs, events, self.artifacts(run)])


@pytest.fixture(scope="module")
def production(tmp_path_factory):
    ports = Ports(*free_ports(3))
    settings = settings_for(ports)
    keys = {"key": settings["AWS_ACCESS_KEY_ID"], "secret": settings["AWS_SECRET_ACCESS_KEY"]}
    with stack(tmp_path_factory.mktemp("stack"), ports) as services:
        bucket = S3FileSystem(**keys, endpoint_url=settings["AWS_ENDPOINT_URL_S3"], use_listings_cache=False)
        yield SimpleNamespace(services=services, s3=bucket, secret=keys["secret"], url=settings["PREFECT_API_URL"])


@pytest.fixture
def server(production):
    return Server(production.url)


def test_the_schedule_publishes_to_s3_and_lookups_find_its_entities(production, server, tmp_path):
    nightly = server.deployment("nightly")
    [schedule] = nightly["schedules"]
    assert schedule["active"]
    soon = (datetime.now(UTC) + timedelta(seconds=10)).isoformat()
    path = f"/deployments/{nightly['id']}/schedules/{schedule['id']}"
    server.call("PATCH", path, {"schedule": {"interval": 24 * 3600, "anchor_date": soon}})
    server.call("POST", f"/deployments/{nightly['id']}/schedule")  # The server's own round comes once a minute.
    begun = {"flow_runs": {"deployment_id": {"any_": [nightly["id"]]}, "start_time": {"is_null_": False}}}
    [run] = eventually(lambda: server.call("POST", "/flow_runs/filter", begun), pause=1)

    assert run["auto_scheduled"]
    assert server.end_of(run["id"])["name"] == "Completed"
    expected = run_directly(EXAMPLE, "--out", tmp_path)
    assert production.s3.cat_file("dedup/store/entities.csv") == (tmp_path / "entities.csv").read_bytes()
    assert {name.split()[0] for name in server.tasks(run["id"], "export")} == set(expected["seconds"])
    artifacts = {artifact["type"]: artifact["data"] for artifact in server.artifacts(run["id"])}
    assert artifacts["progress"] == 100
    assert f"| Entities | {expected['entities']} |" in artifacts["markdown"]
    assert expected["rules"][0]["rule"] in artifacts["table"]
    assert production.secret not in server.all_about(run["id"])

    production.s3.pipe_file("dedup/queries.csv", b"".join(EXAMPLE.read_bytes().splitlines(keepends=True)[:4]))
    asked = {"parameters": {"queries": "s3://dedup/queries.csv", "out": "s3://dedup/found.csv", "top": 1}}
    lookups = server.call("GET", "/deployments/name/dedup-match/match")
    lookup = server.call("POST", f"/deployments/{lookups['id']}/create_flow_run", asked)
    assert server.end_of(lookup["id"])["name"] == "Completed"
    found = pd.read_csv(io.BytesIO(production.s3.cat_file("dedup/found.csv")))
    assert found["entity_id"].tolist() == pd.read_csv(tmp_path / "entities.csv")["entity_id"][:3].tolist()

    copies = pd.read_csv(EXAMPLE, dtype=str).iloc[[500] * 60].assign(id=range(60))  # So large an entity is doubted.
    production.s3.pipe_file("dedup/copies.csv", copies.to_csv(index=False).encode())
    asked = {"parameters": {"inputs": ["s3://dedup/copies.csv"], "delete": "s3://dedup/queries.csv"}}
    updates = server.call("GET", "/deployments/name/dedup-update/update")
    update = server.call("POST", f"/deployments/{updates['id']}/create_flow_run", asked)
    assert server.end_of(update["id"])["name"] == "Completed"
    assert len(pd.read_csv(io.BytesIO(production.s3.cat_file("dedup/store/entities.csv")))) == 1000 - 3 + 60
    [summary] = (artifact["data"] for artifact in server.artifacts(update["id"]) if artifact["type"] == "markdown")
    assert "| Caution | One entity holds 6" in summary
    assert "`" not in summary
    assert "`dedup review s3://dedup/store`" in html.unescape(summary)
    eventually(lambda: any("One entity holds 6" in log["message"] for log in server.logs(update["id"])))


def test_bad_input_is_not_retried_and_its_values_stay_out_of_prefect(production, server):
    production.s3.pipe_file("dedup/repeated.csv", BASE.replace("mirel@example.com", "tq@example.net").encode())
    run = server.start(inputs=["s3://dedup/repeated.csv"], store="s3://dedup/refused", id_column="email")

    state = server.end_of(run)
    assert server.tasks(run, "read") == {"pin": "Completed", "read": "Failed"}
    kept = server.all_about(run)
    assert "example." not in kept
    assert "Retry 1" not in kept
    [saved] = (path.read_text() for path in (production.services.folder / "prefect/storage").iterdir())
    assert "bad input" in saved
    assert "example." not in saved
    assert b"@example." in production.s3.cat_file(state["message"].split()[-1])


@on_request
def test_the_command_reports_to_the_server_at_prefect_api_url(server, tmp_path):
    summary = run_flow(EXAMPLE, "--out", tmp_path, env={"PREFECT_API_URL": server.url, "PREFECT_HOME": str(tmp_path)})
    runs = server.call("POST", "/flow_runs/filter", {})
    [run] = (run["id"] for run in runs if run["parameters"]["store"] == str(tmp_path))
    assert len(server.tasks(run, "export")) == len(summary["seconds"])
    assert len(server.artifacts(run)) == 3


def test_a_server_that_does_not_answer_is_named(tmp_path):
    env = {"PREFECT_API_URL": f"http://127.0.0.1:{free_ports(1)[0]}/api", "PREFECT_HOME": str(tmp_path)}
    assert "PREFECT_API_URL" in error_of(ended(spawn("run", EXAMPLE, "--out", tmp_path, env=env)), 1)


@pytest.fixture
def page(server, tmp_path):
    """Prefect's UI in Chromium. `page.keep(name)` saves a screenshot in the test's temporary folder."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=offline) as browser:
        page = browser.new_page(base_url=server.url.removesuffix("/api"), viewport={"width": 1400, "height": 1100})
        page.set_default_timeout(120_000)
        page.route("**/api/collections/**", lambda route: route.abort())  # The server would ask the internet.
        page.keep = lambda name: (page.wait_for_timeout(3000), page.screenshot(path=tmp_path / f"{name}.png"))
        yield page


def submit_form(page, server, name, *, recompute_from=None, **texts):
    page.goto(f"/deployments/deployment/{server.deployment('on-demand')['id']}/run")
    page.get_by_role("textbox", name="Run Name").fill(name)
    page.get_by_role("tabpanel", name="Form").get_by_role("textbox").first.fill(str(EXAMPLE))
    for field, text in texts.items():
        page.get_by_role("textbox", name=field).fill(str(text))
    if recompute_from:
        page.get_by_role("button", name="Select recompute_from").click()
        page.get_by_role("option", name=recompute_from, exact=True).click()
    page.keep(f"{name}-form")
    return press(page.get_by_role("button", name="Submit"), "**/create_flow_run")["id"]


def press(button, request):
    """Click, again if the server is busy, and return its answer to the request that follows."""
    for _ in range(5):
        with button.page.expect_response(request) as answer:
            button.click()
        if answer.value.status != 503:
            break
    assert answer.value.ok, answer.value.text()
    return answer.value.json()


@on_request
def test_in_a_browser_a_failed_shard_is_retried_and_a_stage_recomputed(server, page, tmp_path):
    store, config = tmp_path / "store", tmp_path / "layout.toml"
    config.write_text("layout.shards = 3")
    stages = run_directly(EXAMPLE, "--out", tmp_path / "twin", "--config", config)["computed"]
    after_compare = [*stages[stages.index("compare") + 1 :], "commit", "export"]
    obstacle = store / "artifacts/compare" / min((tmp_path / "twin/artifacts/compare").iterdir()).name
    obstacle.parent.mkdir(parents=True)
    obstacle.touch()  # A file where one shard needs its folder.

    run = submit_form(page, server, "one-shard-fails", store=store, config_file=config)
    assert server.end_of(run)["name"] == "Failed"
    [failed] = (name for name, state in server.tasks(run, "compare 3 of 3").items() if state != "Completed")
    assert "Retry 3/3" in server.all_about(run)

    obstacle.unlink()
    page.goto(f"/runs/flow-run/{run}")
    page.keep("failed")
    page.get_by_role("button", name="Open menu").first.click()
    page.get_by_role("menuitem", name="Retry").click()
    press(page.get_by_role("alertdialog").get_by_role("button", name="Retry"), "**/set_state")
    assert server.end_of(run)["name"] == "Completed"
    assert computed(server.tasks(run, "export", attempt=2)) == {"pin", failed, *after_compare}
    assert (store / "entities.csv").read_bytes() == (tmp_path / "twin/entities.csv").read_bytes()
    page.reload()
    page.get_by_role("tab", name="Task Runs").click()
    page.keep("retried")
    page.get_by_role("tab", name="Artifacts").click()
    page.keep("artifacts")
    for artifact in filter(lambda artifact: artifact["key"], server.artifacts(run)):
        page.goto(f"/artifacts/artifact/{artifact['id']}")
        page.keep(artifact["type"])

    run = submit_form(page, server, "from-score", store=store, config_file=config, recompute_from="score")
    assert server.end_of(run)["name"] == "Completed"
    assert computed(server.tasks(run, "export")) == {"pin", *after_compare}


def computed(states):
    return {name for name, state in states.items() if state != "Cached"}


@on_request
def test_a_run_that_dies_with_its_worker_is_marked_crashed(production, server, tmp_path):
    finished = server.start(store=str(tmp_path))
    server.end_of(finished)
    run = server.start(store="s3://dedup/stuck")
    eventually(lambda: server.artifacts(run))
    production.services.kill("worker")
    try:
        state = server.end_of(run)
    finally:
        production.services.start("worker", "prefect worker start --pool dedup --type process")
    assert state["name"] == "Crashed"
    assert "heartbeats" in state["message"]
    assert server.state(finished)["name"] == "Completed"
