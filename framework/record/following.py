"""Keeps MLflow up to date with the claims in a workspace, and marks the runs whose process died."""

import contextlib
import logging
import threading
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from quakebench.errors import UserError
from quakebench.record.claims import Claim, claim_files, lock_of
from quakebench.record.result import RunResult
from quakebench.record.tracking import Tracker

log = logging.getLogger(__name__)

POLL_S = 0.25
FIRST_SYNC_S, SYNC_INTERVAL_S = 1.0, 10.0
OTHERS_SYNC_S = 60.0


def settle(tracker: Tracker, files: Iterable[Path], timeout_s: float = 0) -> list[Path]:
    """Sync the work that has ended or died. Return the claims that are held, by live work or by another sync."""
    held = []
    for file in files:
        try:
            with lock_of(file, timeout_s):
                found = Claim.load(file)
                if _sync_ended(tracker, found):
                    found.forget()
        except TimeoutError:
            held.append(file)
        except UserError as error:
            log.warning("%s", error)
        except OSError:  # Another process has settled it, or the disk is full and a later one will.
            continue
    return held


@contextlib.contextmanager
def following(tracker: Tracker, owner: str) -> Iterator[None]:
    """Settle what earlier calls left, and sync an owner's work from a thread. When the block ends, all is synced."""
    stop, workspace = threading.Event(), tracker.workspace
    due: dict[Path, float] = {}

    def follow() -> None:
        settle(tracker, claim_files(workspace))
        tried: set[Path] = set()  # In an outage, ended work waits for the last pass.
        while not stop.wait(POLL_S):
            files = [file for file in claim_files(workspace, owner) if file not in tried]
            live = settle(tracker, files)
            tried |= set(files) - set(live)
            for file in live:
                if time.monotonic() > due.setdefault(file, time.monotonic() + FIRST_SYNC_S):
                    _sync_live(tracker, file)
                    due[file] = time.monotonic() + SYNC_INTERVAL_S

    tracker.attempt(lambda: tracker.store)  # Here, so that two threads never import MLflow at once.
    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        settle(tracker, claim_files(workspace))
        # Another process may be in the middle of syncing one of ours.
        ended = [file for file in claim_files(workspace, owner) if _has_ended(tracker, file)]
        settle(tracker, ended, OTHERS_SYNC_S)


def _sync_ended(tracker: Tracker, found: Claim) -> bool | None:
    if parent := found.parent:
        ended = replace(parent, status="killed") if parent.status == "running" else parent
        return tracker.attempt(tracker.sync_parent, found.experiment, ended)
    if (result := _result(tracker, found)) is None:
        return tracker.attempt(tracker.abandon, found.experiment, found.token)
    if result.status == "running":
        _mark_killed(result)
    return tracker.attempt(tracker.sync, result, found.token)


def _sync_live(tracker: Tracker, file: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        found = Claim.load(file)
        if found.parent:
            tracker.attempt(tracker.sync_parent, found.experiment, found.parent)
        elif result := _result(tracker, found):
            tracker.attempt(tracker.sync, result, found.token)


def _has_ended(tracker: Tracker, file: Path) -> bool:
    with contextlib.suppress(FileNotFoundError):
        found = Claim.load(file)
        work = found.parent or _result(tracker, found)
        return work is not None and work.status != "running"
    return False


def _result(tracker: Tracker, found: Claim) -> RunResult | None:
    folder = tracker.workspace.root / (found.folder or "")
    return RunResult.load(folder) if found.folder and (folder / "result.json").exists() else None


def _mark_killed(result: RunResult) -> None:
    log.warning("Run %s died, and is now marked as killed.", str(result.run_id)[:8])
    result.status, result.verdict, result.conclusions = "killed", None, []
    result.headline = result.error = "The run's process died."
    result.ended_s = min(time.time(), max(each.stat().st_mtime for each in result.folder.iterdir()))
    for half_written in result.folder.rglob(".????????.*"):
        half_written.unlink()
    result.save()
