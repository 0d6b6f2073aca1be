"""MLflow's own UI, on loopback."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator

from quakebench.errors import QuakebenchError, UserError
from quakebench.record.claims import claim_files
from quakebench.record.following import settle
from quakebench.record.tracking import Tracker
from quakebench.record.view import save_view
from quakebench.record.workspace import Workspace

HOST = "127.0.0.1"
DEFAULT_PORT = 5000
START_TIMEOUT_S, STOP_TIMEOUT_S = 120, 10


@contextlib.contextmanager
def serve(workspace: Workspace, port: int | None = None) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    """Start the UI, and give the link to the latest experiment's run table and the server's process."""
    runs = workspace.runs()
    if not runs:
        raise UserError(
            f"There are no runs in {workspace.root}. Try `quakebench run demo`, or set QUAKEBENCH_WORKSPACE."
        )
    tracker = Tracker(workspace)
    settle(tracker, claim_files(workspace))
    tracker.sync_all()
    store, port = tracker.store, _free_port(port)
    if not store.embedded:
        raise UserError(
            "The runs are now on the server that MLFLOW_TRACKING_URI names. Open its UI, or unset that."
        )
    address = f"http://{HOST}:{port}"
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "server",
        "--host",
        HOST,
        "--port",
        str(port),
        "--workers",
        "1",
    ]
    command += [
        "--backend-store-uri",
        store.uri,
        "--default-artifact-root",
        store.artifact_root,
        "--no-serve-artifacts",
    ]
    log_file = workspace.root / ".ui.log"
    environment = {**os.environ, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with log_file.open("wb") as log:
        server = subprocess.Popen(
            command, env=environment, cwd=workspace.root, stdout=log, stderr=log, process_group=0
        )
    try:
        if not _answers(address, server):
            raise QuakebenchError(f"The MLflow UI did not start. Its output is in {log_file}.")
        latest = [run for run in runs if run.experiment == runs[-1].experiment]
        yield f"{address}/{save_view(store, latest)}", server
    finally:
        _stop(server)


def _free_port(wanted: int | None) -> int:
    for port in [DEFAULT_PORT, 0] if wanted is None else [wanted]:
        with contextlib.suppress(OSError, OverflowError), socket.create_server((HOST, port)) as probe:
            return int(probe.getsockname()[1])
    raise UserError(f"Port {wanted} is in use or not valid. Choose another with --port, or leave it out.")


def _answers(address: str, server: subprocess.Popen[bytes]) -> bool:
    direct, deadline = (
        urllib.request.build_opener(urllib.request.ProxyHandler({})),
        time.monotonic() + START_TIMEOUT_S,
    )
    while server.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), direct.open(f"{address}/health", timeout=5):
            return True
        time.sleep(0.2)
    return False


def _stop(server: subprocess.Popen[bytes]) -> None:
    """End the server and the worker that it started. Two signals at once would deadlock its handler."""
    server.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        server.wait(STOP_TIMEOUT_S)
    if hasattr(os, "killpg"):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
    server.wait()
