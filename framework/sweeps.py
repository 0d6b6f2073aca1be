"""Sweeps that resume. Jobs and their outcomes are files in the workspace, which every worker shares."""

import contextlib
import json
import logging
import os
import pickle
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from quakebench.config.compose import Composer, Job
from quakebench.config.launching import Launcher
from quakebench.data.arrays import digest
from quakebench.errors import QuakebenchError, UserError
from quakebench.files import replacing, write_text
from quakebench.record.claims import Parent, claim, claim_files
from quakebench.record.following import settle
from quakebench.record.result import RunResult
from quakebench.record.store import remote_address
from quakebench.session import Session, attempt, ending_on_sigterm

log = logging.getLogger(__name__)

_SESSIONS: dict[str, Session] = {}
"""This process's session for each sweep that it works on."""


@dataclass(frozen=True)
class Worker:
    """Does one job of a sweep, in whichever process the launcher puts it."""

    workspace: Path
    sweep_id: str
    plugins: list[Path]
    threads: int | None
    force: bool
    parent_id: str | None = None
    parent_pid: int = field(default_factory=os.getpid)

    @property
    def folder(self) -> Path:
        """Where the jobs and their outcomes are kept while the sweep lasts."""
        return self.workspace / ".sweeps" / self.sweep_id

    def __call__(self, number: int) -> None:
        (self.folder / f"{number}.started").touch()
        if self.sweep_id not in _SESSIONS:
            _SESSIONS[self.sweep_id] = replace(
                Session.open(self.workspace, self.plugins, None), threads=self.threads, id=self.sweep_id
            )
        session = _SESSIONS[self.sweep_id]
        try:
            with ending_on_sigterm():
                self.finish(number, self._outcome(session, self.job(number)))
                if (
                    remote_address() and os.getpid() != self.parent_pid
                ):  # A cluster's jobs may outlive the sweep.
                    settle(session.tracker, claim_files(session.tracker.workspace, self.sweep_id))
        except KeyboardInterrupt:
            if os.getpid() == self.parent_pid:
                raise
            # Passed on as it is, it would stop the whole sweep.
            raise QuakebenchError("The worker was stopped.") from None

    def job(self, number: int) -> Job:
        """A job's config."""
        return pickle.loads((self.folder / f"{number}.job").read_bytes())

    def finish(self, number: int, result: RunResult) -> None:
        """Leave a job's outcome for the sweep's own process."""
        with replacing(self.folder / f"{number}.done") as partial:
            partial.write_bytes(pickle.dumps(result))

    def _outcome(self, session: Session, job: Job) -> RunResult:
        try:
            recorder = session.recorder(job)
        except UserError as error:
            return refused(job, str(error), user_error=True)
        except Exception as error:
            return refused(job, f"{type(error).__name__}: {error}")
        recorder.result.sweep_id, recorder.result.parent_id = self.sweep_id, self.parent_id
        try:
            identity = recorder.identify()
        except Exception:  # The run meets the same fault, and records it.
            return attempt(recorder)
        # A worker of an earlier, killed sweep may still be at this job.
        with session.tracker.workspace.identity_lock(identity):
            for earlier in session.tracker.workspace.finished(identity):
                if not self.force or earlier.sweep_id == self.sweep_id:
                    return replace(
                        earlier, overrides=job.overrides, skipped=earlier.sweep_id != self.sweep_id
                    )
            if self.force:
                session.tracker.workspace.forget_checkpoints(identity)
            return attempt(recorder)


def refused(job: Job, error: str, user_error: bool = False) -> RunResult:
    """The outcome of a job that has no run."""
    return RunResult(
        None,
        None,
        str(job.config.get("experiment")),
        "failed",
        job.overrides,
        error=error,
        user_error=user_error,
    )


def run_sweep(
    session: Session, composer: Composer, force: bool, done: Callable[[RunResult], None]
) -> tuple[str, list[RunResult]]:
    """Run each job that has no finished run with the same config, data and code. Return the id and every outcome."""
    jobs, launcher_config = composer.every()
    tracker, experiment = session.tracker, str(jobs[0].config.get("experiment"))
    _refuse_if_all_would_fail(session, jobs)
    worker = Worker(tracker.workspace.root, session.id, session.plugins, None, force)
    launcher = Launcher(launcher_config, worker.folder)
    if launcher.kind == "SlurmLauncher" and not remote_address():
        raise UserError(
            "Nodes cannot safely share a SQLite file. Start an `mlflow server` that they can reach, and set "
            "MLFLOW_TRACKING_URI=http://HOST:PORT."
        )
    outcomes: dict[int, RunResult] = {}
    with session.recording(), claim(tracker.workspace, session.id, experiment) as claimed:
        try:
            label = " ".join([experiment, "-m", *composer.typed])
            if parent_id := tracker.parent_id(experiment, label, digest([job.config for job in jobs])):
                claimed.parent = Parent(parent_id, label, time.time())
                claimed.save()
            worker = replace(worker, threads=launcher.threads(len(jobs)), parent_id=parent_id)
            worker.folder.mkdir(parents=True)
            for number, job in enumerate(jobs):
                (worker.folder / f"{number}.job").write_bytes(pickle.dumps(job))
            _SESSIONS[worker.sweep_id] = session
            with _collecting(worker, session, len(jobs), outcomes, done):
                _launch_until_done(launcher, worker, len(jobs))
            results = [outcomes[number] for number in range(len(jobs))]
            claimed.parent = claimed.parent and _ended(claimed.parent, results)
            claimed.save()
        finally:
            _SESSIONS.pop(worker.sweep_id, None)
            folders = [each.folder.name for each in outcomes.values() if each.run_dir]
            write_text(tracker.workspace.sweep_file(worker.sweep_id), json.dumps(folders))
    # After a failure, a cluster's own logs are worth keeping.
    if all(result.status == "finished" for result in results):
        shutil.rmtree(worker.folder, ignore_errors=True)
    return worker.sweep_id, results


def _ended(parent: Parent, results: list[RunResult]) -> Parent:
    finished, skipped = (
        sum(each.status == "finished" for each in results),
        sum(each.skipped for each in results),
    )
    summary = f"{finished} of {len(results)} jobs finished, {skipped} of them in earlier runs."
    return replace(parent, status="finished" if finished == len(results) else "failed", summary=summary)


def _refuse_if_all_would_fail(session: Session, jobs: list[Job]) -> None:
    for job in jobs[:-1]:
        with contextlib.suppress(UserError):
            session.recorder(job)
            return
    session.recorder(jobs[-1])


def _launch_until_done(launcher: Launcher, worker: Worker, n_jobs: int) -> None:
    """A dead worker takes the others with it, so each job that was under way is then tried once more, alone."""

    def left(numbers: list[int]) -> list[int]:
        return [number for number in numbers if not (worker.folder / f"{number}.done").exists()]

    waiting = list(range(n_jobs))
    while waiting:
        try:
            launcher.launch(worker, waiting)
        except Exception as error:
            suspects = [number for number in left(waiting) if (worker.folder / f"{number}.started").exists()]
            if isinstance(error, OSError) or (left(waiting) == waiting and not suspects):
                raise
            log.warning("A worker died (%s). Resuming the jobs that had not finished.", type(error).__name__)
            for number in suspects:
                try:
                    launcher.launch(worker, [number])
                except Exception as again:
                    cause = f"The job's process died twice ({type(again).__name__}). It may have run out of memory."
                    worker.finish(number, refused(worker.job(number), cause))
        waiting = left(waiting)


@contextlib.contextmanager
def _collecting(
    worker: Worker,
    session: Session,
    n_jobs: int,
    outcomes: dict[int, RunResult],
    done: Callable[[RunResult], None],
) -> Iterator[None]:
    """Gather outcomes as they appear, for the progress bar and for `done`."""
    stop = threading.Event()

    def collect() -> None:
        for number in sorted({int(file.stem) for file in worker.folder.glob("[!.]*.done")} - outcomes.keys()):
            outcomes[number] = pickle.loads((worker.folder / f"{number}.done").read_bytes())
            done(outcomes[number])
        session.display.progress("Jobs", len(outcomes), n_jobs)

    def watch() -> None:
        while not stop.wait(max(0.2, n_jobs / 2000)):
            collect()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        stop.set()
        watcher.join()
        collect()
