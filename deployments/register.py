"""Create or update the work pool, the automation and the deployments on the server at PREFECT_API_URL.

DEDUP_INPUT=s3://crm/exports DEDUP_STORE=s3://crm/entities python -m deployments.register
"""

import os
import subprocess
import sys
from pathlib import Path

import yaml
from prefect import get_client
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.events.schemas.automations import AutomationCore
from prefect.workers.process import ProcessWorker

from dedup_core.base.errors import InputError
from dedup_tasks.request import Request

POOL = "dedup"
_FOLDER = Path(__file__).parent


def main() -> None:
    if missing := [name for name in ("PREFECT_API_URL", "DEDUP_INPUT", "DEDUP_STORE") if not os.environ.get(name)]:
        sys.exit(f"error: set {' and '.join(missing)}; see docs/operating.md")
    settings = {"DEDUP_CONFIG": "", "DEDUP_SCHEDULER": ""} | os.environ
    asked = Request([settings["DEDUP_INPUT"]], settings["DEDUP_STORE"], config_file=settings["DEDUP_CONFIG"])
    try:
        [settings["DEDUP_INPUT"]] = asked.without_secrets().inputs
    except InputError as error:
        sys.exit(f"error: {error}")
    _create_pool_and_automation()
    deploy = [sys.executable, "-m", "prefect", "--no-prompt", "deploy", "--all"]
    sys.exit(subprocess.run(deploy, cwd=_FOLDER.parent, env=settings, check=False).returncode)


def _create_pool_and_automation() -> None:
    automation = AutomationCore.model_validate(yaml.safe_load((_FOLDER / "stuck-runs.yaml").read_text()))
    with get_client(sync_client=True) as client:
        if POOL not in [pool.name for pool in client.read_work_pools()]:  # One that exists may have been tuned.
            template = ProcessWorker.get_default_base_job_template()
            client.create_work_pool(WorkPoolCreate(name=POOL, type="process", base_job_template=template))
        if known := client.read_automations_by_name(automation.name):
            client.update_automation(known[0].id, automation)
        else:
            client.create_automation(automation)


if __name__ == "__main__":
    main()
