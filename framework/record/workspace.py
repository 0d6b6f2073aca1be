"""The workspace: `mlflow.db`, the cache, and one folder for each run."""

import contextlib
import logging
import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from quakebench.errors import UserError
from quakebench.files import write_text
from quakebench.record.result import RunResult

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Workspace:
    """A folder of runs."""

    root: Path

    @classmethod
    def at(cls, folder: str | Path | None = None) -> "Workspace":
        """The given folder, or `QUAKEBENCH_WORKSPACE`, or `./runs`."""
        return cls(Path(folder or os.environ.get("QUAKEBENCH_WORKSPACE") or "runs").expanduser().resolve())

    @property
    def database(self) -> Path:
        """MLflow's SQLite file."""
        return self.root / "mlflow.db"

    @property
    def cache_folder(self) -> Path:
        """Where fixed steps' results are kept. It may be deleted at any time."""
        return self.root / ".cache"

    def create(self) -> None:
        """Make the folder if it is missing."""
        try:
            self.root.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(
                f"Cannot use {self.root} as the workspace: {error.strerror}. Set QUAKEBENCH_WORKSPACE to another."
            ) from error

    def folder_for(self, experiment: str, run_id: str) -> Path:
        """A new run's folder. Names sort by time."""
        name = re.sub(r"\W+", "_", experiment, flags=re.ASCII)[:40]
        return self.root / f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{name}-{run_id[:8]}"

    def runs(self) -> list[RunResult]:
        """Every run, oldest first. A damaged one is reported and passed over."""
        found = []
        for file in self.root.glob("*/result.json"):
            try:
                found.append(RunResult.load(file.parent))
            except UserError as error:
                log.warning("%s", error)
        return sorted(found, key=lambda run: run.started_s)

    def find(self, run: str | Path | RunResult) -> RunResult:
        """A run by its folder, by its id or the start of it, or as `latest` for the last finished one."""
        if isinstance(run, RunResult):
            return run
        for folder in (Path(run), self.root / run):
            if (folder / "result.json").is_file():
                return RunResult.load(folder.resolve())
        if run == "latest":
            found = [each for each in self.runs() if each.status == "finished"][-1:]
        else:
            found = [each for each in self.runs() if str(each.run_id).startswith(str(run))]
        if len(found) != 1:
            raise UserError(
                f"{len(found) or 'No'} runs in {self.root} match {str(run)!r}. "
                "Give a run's folder or id, as `quakebench compare` shows it."
            )
        return found[0]

    def sweep_file(self, sweep_id: str) -> Path:
        """The list of a sweep's run folders, which includes those that it skipped."""
        return self.root / ".sweeps" / f"{sweep_id}.json"

    def note_identity(self, result: RunResult) -> None:
        """Index a run, so that `finished` need not read the others."""
        write_text(self.root / ".identities" / result.hashes["identity"] / result.folder.name, "")

    def finished(self, identity: str) -> list[RunResult]:
        """The finished runs with the same config, data and code, latest first."""
        names = sorted(
            (each.name for each in (self.root / ".identities" / identity).glob("[!.]*")), reverse=True
        )
        runs = [
            RunResult.load(self.root / name) for name in names if (self.root / name / "result.json").exists()
        ]
        return [run for run in runs if run.status == "finished"]

    def identity_lock(self, identity: str) -> Any:
        """Held while such a run is under way. A process may take it more than once."""
        from filelock import FileLock

        return FileLock(self.root / ".checkpoints" / f"{identity}.lock", is_singleton=True)

    def forget_checkpoints(self, identity: str) -> None:
        """Drop what an interrupted run left."""
        shutil.rmtree(self.root / ".checkpoints" / identity, ignore_errors=True)

    @contextlib.contextmanager
    def checkpoints(self, identity: str) -> Iterator[Path]:
        """A folder that an interrupted run leaves for its repeat. It is removed once a run ends by itself."""
        from filelock import Timeout

        with contextlib.ExitStack() as held:
            try:
                held.enter_context(self.identity_lock(identity).acquire(blocking=False))
            except Timeout:  # An identical run is under way, and keeps its own.
                identity = uuid.uuid4().hex
            try:
                yield self.root / ".checkpoints" / identity
            except UserError:
                self.forget_checkpoints(identity)
                raise
            self.forget_checkpoints(identity)
