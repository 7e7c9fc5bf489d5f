"""Choose the Prefect server of a command: the one at PREFECT_API_URL, or else a private one that ends with it."""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dedup_app.process import importing
from dedup_core.base.errors import DedupError

_QUIET = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
}
_PRIVATE = {
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "false",
    "PREFECT_LOGGING_TO_API_ENABLED": "false",
    "PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": "false",
    "PREFECT_CLIENT_CSRF_SUPPORT_ENABLED": "false",
    "PREFECT_API_REQUEST_TIMEOUT": "300",  # The first request waits for the server to start.
}


@contextmanager
def prefect_server() -> Iterator[bool]:
    """Set Prefect up for this process, before it is imported. Yields whether people can look at the server."""
    if os.environ.get("PREFECT_API_URL"):
        os.environ.update(_QUIET | {"PREFECT_FLOWS_HEARTBEAT_FREQUENCY": "30"} | os.environ)
        _require_an_answer()
        yield True
        return
    with _private_server():
        with importing():
            from prefect.events.clients import NullEventsClient
            from prefect.events.worker import EventsWorker
        EventsWorker.set_client_override(NullEventsClient)  # Events feed the UI and automations; here are neither.
        yield False


def _require_an_answer() -> None:
    with importing():
        from prefect import get_client
    with get_client(sync_client=True) as client:
        if client.api_healthcheck():
            raise DedupError("no Prefect server answers at PREFECT_API_URL; start it, unset that, or pass --direct")


@contextmanager
def _private_server() -> Iterator[None]:
    """Start a server, which gets ready while this process does its own imports."""
    home, path = Path(tempfile.mkdtemp(prefix="dedup-prefect-")), f"/{secrets.token_hex(16)}"
    for name in [name for name in os.environ if name.upper().startswith("PREFECT_")]:
        del os.environ[name]  # They describe the user's own installation, its database perhaps.
    os.environ.update(_QUIET | _PRIVATE, PREFECT_HOME=str(home), PREFECT_PROFILES_PATH=str(home / "profiles.toml"))
    os.environ["no_proxy"] = f"{os.environ.get('no_proxy') or os.environ.get('NO_PROXY', '')},127.0.0.1".lstrip(",")
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "dedup_app.server_process"],
        cwd=home,  # Prefect reads settings from files in the working directory.
        env=os.environ | {"DEDUP_SERVER_PATH": path},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if os.environ.get("DEDUP_DEBUG") else subprocess.DEVNULL,
        start_new_session=True,  # After Ctrl-C the flow still reports its end.
    ) as server:
        try:
            if not (server.stdout and (port := server.stdout.readline())):
                raise DedupError("the private Prefect server did not start; set DEDUP_DEBUG=1 to see why")
            os.environ["PREFECT_API_URL"] = f"http://127.0.0.1:{int(port)}{path}"
            yield
        finally:
            server.kill()
            server.wait()
            shutil.rmtree(home, ignore_errors=True)
