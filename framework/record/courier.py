"""Follows runs from a second process, because MLflow takes longer to import than many studies take to run.

The process reads a line that names a workspace and an owner, follows them until the next line, and answers with a
line of its warnings. It then waits for the next call. When its input closes, it syncs once more and ends.
"""

import contextlib
import gc
import json
import logging
import logging.handlers
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from quakebench.record.following import following
from quakebench.record.store import quieten_mlflow
from quakebench.record.tracking import Tracker
from quakebench.record.workspace import Workspace

log = logging.getLogger(__name__)

_IDLE: dict[int, list[subprocess.Popen[bytes]]] = {}
"""By process id, so that a forked process never shares its parent's."""


def warm_up() -> list[subprocess.Popen[bytes]]:
    """Have a courier waiting, unless MLflow is loaded here already or is to be, for a server's run ids."""
    if "mlflow" in sys.modules or os.environ.get("MLFLOW_TRACKING_URI"):
        return []
    if not (idle := _IDLE.setdefault(os.getpid(), [])):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        idle.append(subprocess.Popen([sys.executable, "-P", "-m", __name__], bufsize=0, **pipes))  # type: ignore[call-overload]
    return idle


@contextlib.contextmanager
def delivering(tracker: Tracker, owner: str) -> Iterator[None]:
    """`following`, by a courier where that saves time."""
    if not (idle := warm_up()):
        with following(tracker, owner):
            yield
        return
    courier = idle.pop()
    _send(courier, [str(tracker.workspace.root), owner])
    try:
        yield
    finally:
        _send(courier, "end")
        assert courier.stdout is not None
        if answer := courier.stdout.readline():
            idle.append(courier)
            for warning in json.loads(answer):
                log.warning("%s", warning)
        else:  # It was killed.
            with following(tracker, owner):
                pass


def _send(courier: subprocess.Popen[bytes], message: object) -> None:
    assert courier.stdin is not None
    with contextlib.suppress(OSError):
        courier.stdin.write(f"{json.dumps(message)}\n".encode())


def _serve() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # An interrupted run is still to be synced.
        signal.signal(number, signal.SIG_IGN)
    answers, sys.stdout = sys.stdout, sys.stderr
    warnings = logging.handlers.BufferingHandler(sys.maxsize)
    logging.getLogger("quakebench").addHandler(warnings)
    quieten_mlflow()
    gc.disable()
    import mlflow.store.tracking.sqlalchemy_store  # noqa: F401

    gc.freeze()
    gc.enable()
    while request := sys.stdin.readline():
        root, owner = json.loads(request)
        tracker = Tracker(Workspace(Path(root)))
        with following(tracker, owner):
            sys.stdin.readline()
        print(json.dumps([each.getMessage() for each in warnings.buffer]), file=answers, flush=True)
        warnings.flush()


if __name__ == "__main__":
    _serve()
