"""What a run does when the cluster, S3 or a prune gets in its way."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from botocore.exceptions import ClientError
from prefect.events.schemas.automations import AutomationCore
from prefect.events.schemas.events import RelatedResource

from dedup_core.inputs import sources
from dedup_core.storage import files
from dedup_core.store.prune import prune
from dedup_flows.deduplicate import deduplicate
from dedup_flows.match import match
from dedup_flows.update import update
from dedup_tasks import scheduler, steps
from deployments.stack import Ports, Services, settings_for
from tests.cli.command import BASE, dedup, environment, error_of, run_directly
from tests.production.rig import free_ports
from tests.s3 import s3, s3_endpoint  # noqa: F401

DEPLOYMENTS = Path(__file__).parents[2] / "deployments"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("base.csv").write_text(BASE)


@pytest.mark.parametrize(
    ("victim", "words"), [("dask-worker-0", "has no workers"), ("dask-scheduler", "scheduler stopped answering")]
)
def test_a_cluster_that_dies_during_a_run(tmp_path, monkeypatch, victim, words):
    [port], run_stage = free_ports(1), steps.WatchedStep.run_stage
    monkeypatch.setattr(scheduler, "_NEXT_WORKER_SECONDS", 1)
    monkeypatch.setattr(scheduler, "_PATIENCE_SECONDS", 5)
    with Services(tmp_path, environment()) as services:
        services.start_dask(port, workers=1)

        def killing_first(step, stage, *more):
            if stage.name == "profile":
                services.kill(victim)
            return run_stage(step, stage, *more)

        monkeypatch.setattr(steps.WatchedStep, "run_stage", killing_first)
        finished = dedup("run", "base.csv", "--out", "store", "--direct", "--scheduler", f"tcp://127.0.0.1:{port}")
    assert words in error_of(finished, 1)
    assert victim == "dask-scheduler" or "waiting 1 s for one" in finished.stderr
    assert "read" in run_directly("base.csv", "--out", "store")["cached"]


def test_a_cluster_whose_workers_are_all_paused_for_their_memory(tmp_path, monkeypatch):
    [port] = free_ports(1)
    monkeypatch.setattr(scheduler, "_NEXT_WORKER_SECONDS", 1)
    monkeypatch.setattr(scheduler, "_FIRST_WORKER_SECONDS", 5)
    with Services(tmp_path, environment()) as services:
        services.start_dask(port, workers=1, limits="--no-nanny --memory-limit 150MB")  # Importing dedup takes more.
        finished = dedup("run", "base.csv", "--out", "store", "--direct", "--scheduler", f"tcp://127.0.0.1:{port}")
    assert "every worker is out of memory" in error_of(finished, 1)


def test_a_conflict_on_s3_is_tried_again(s3, monkeypatch):  # noqa: F811
    client = type(files.locate(s3)[0].s3)
    call, refused = client._make_api_call, set()

    async def refusing_once(self, operation, parameters):
        conditional = operation == "PutObject" and parameters.keys() & {"IfMatch", "IfNoneMatch"}
        if conditional and parameters["Key"] not in refused:
            refused.add(parameters["Key"])
            raise ClientError({"Error": {"Code": "ConditionalRequestConflict", "Message": "Try again"}}, operation)
        return await call(self, operation, parameters)

    monkeypatch.setattr(client, "_make_api_call", refusing_once)
    assert run_directly("base.csv", "--out", s3)["version"] == 1
    assert dedup("decide", s3, 3, 4, "--same").returncode == 0
    assert refused >= {"versions/00000001.json", "decisions/00000001.json", "entities.csv"}
    assert b"Tobin Quist" in files.read_bytes(f"{s3}/entities.csv")


def test_prune_leaves_a_database_copy_that_is_under_way(monkeypatch):
    with closing(sqlite3.connect("crm.db")) as database:
        database.executescript("create table t as select 1 as id, 'Orla Venn' as name union select 2, 'Tobin Quist'")
    snapshot, outcomes = sources.snapshot, []

    def pruned_meanwhile(*arguments):
        copied = snapshot(*arguments)
        outcomes.append(prune("store"))
        return copied

    monkeypatch.setattr(sources, "snapshot", pruned_meanwhile)
    assert run_directly("sqlite:///crm.db#t", "--out", "store")["records"] == 2
    assert [outcome.stopped for outcome in outcomes] == [True]


def test_compose_passes_on_every_aws_variable_that_the_stack_exports():
    services = yaml.safe_load((DEPLOYMENTS / "compose.yaml").read_text())["services"]
    exported = {name for name in settings_for(Ports()) if name.startswith("AWS_")}
    assert exported <= services["worker"]["environment"].keys() & services["dask-worker"]["environment"].keys()


def test_the_automation_for_stuck_runs_watches_our_flows_and_no_other():
    text = (DEPLOYMENTS / "stuck-runs.yaml").read_text()
    watched = AutomationCore.model_validate(yaml.safe_load(text)).trigger.match_related
    flow = {"prefect.resource.id": "prefect.flow.1", "prefect.resource.role": "flow"}
    found = [
        watched.includes([RelatedResource(flow | {"prefect.resource.name": name})])
        for name in (deduplicate.name, update.name, match.name, "dedup-of-another-team")
    ]
    assert found == [True, True, True, False]
