"""The MLflow store: a SQLite file in the workspace, or the server that `MLFLOW_TRACKING_URI` names."""

import contextlib
import logging
import os
import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock

from quakebench.files import replacing
from quakebench.record.workspace import Workspace

# MLflow reads these as it is imported. Without the first two it contacts its makers.
QUIET_MLFLOW = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_LOGGING_LEVEL": "WARNING",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
}
FOLDER_TAG = "quakebench.folder"


def quieten_mlflow() -> None:
    """Call before MLflow is imported."""
    for name, value in QUIET_MLFLOW.items():
        os.environ.setdefault(name, value)


class Store:
    """An open store. In the embedded one, a run's artifacts are its folder itself, and nothing is copied."""

    def __init__(self, workspace: Workspace) -> None:
        quieten_mlflow()
        from mlflow import MlflowClient
        from mlflow.exceptions import MlflowException

        logging.getLogger("alembic").setLevel(logging.WARNING)
        self.workspace = workspace
        self.database = workspace.database
        self.artifact_root = (workspace.root / ".artifacts").as_uri()
        self.uri = os.environ.get("MLFLOW_TRACKING_URI") or _sqlite_uri(self.database)
        self.embedded = is_embedded(workspace)
        self._experiment_ids: dict[str, str] = {}
        self._lock = FileLock(workspace.root / ".mlflow.lock")
        with self._lock:
            if self.embedded and not self.database.exists():
                self._create()
            try:
                self.client = MlflowClient(self.uri)
            except MlflowException as error:
                if not self.embedded or "out-of-date database schema" not in str(error):
                    raise
                self._upgrade()
                self.client = MlflowClient(self.uri)
            if self.embedded:
                self._follow_move()

    def experiment_id(self, name: str) -> str:
        """The experiment of that name, created or restored if need be."""
        if name not in self._experiment_ids:
            self._experiment_ids[name] = self._find_or_create(name)
        return self._experiment_ids[name]

    def _find_or_create(self, name: str) -> str:
        with self._lock:
            found = self.client.get_experiment_by_name(name)
            if found is None:
                return str(self.client.create_experiment(name, self.artifact_root if self.embedded else None))
            if found.lifecycle_stage == "deleted":
                self.client.restore_experiment(found.experiment_id)
            return str(found.experiment_id)

    def place(self, run_id: str, experiment: str, started_s: float, folder: Path | None) -> bool:
        """Give the embedded store a run, with a folder as its artifacts. False if a user has deleted it.

        MLflow has no call that chooses a run's id or the place of its artifacts.
        """
        artifacts = folder.as_uri() if folder else f"{self.artifact_root}/{run_id}"
        row = (run_id, self.experiment_id(experiment), int(started_s * 1000), artifacts)
        with self._sql() as database:
            (stage,) = database.execute(
                "INSERT INTO runs (run_uuid, experiment_id, start_time, artifact_uri, user_id, status, "
                "lifecycle_stage) VALUES (?, ?, ?, ?, 'unknown', 'RUNNING', 'active') "
                "ON CONFLICT DO UPDATE SET artifact_uri = excluded.artifact_uri RETURNING lifecycle_stage",
                row,
            ).fetchone()
        return bool(stage == "active")

    def _create(self) -> None:
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        # A kill during creation would leave a broken database, so it gets its name only when whole.
        with replacing(self.database) as partial:
            SqlAlchemyStore(_sqlite_uri(partial), self.artifact_root).engine.dispose()
        # This process may still be connected to a deleted database of the same name.
        SqlAlchemyStore(self.uri, self.artifact_root).engine.dispose()

    def _upgrade(self) -> None:
        """Migrate a database that an older MLflow wrote. A failure leaves it as it was."""
        from mlflow.db import upgrade

        with replacing(self.database) as partial:
            with self._sql() as database:
                database.execute("VACUUM INTO ?", (str(partial),))
            upgrade.callback(_sqlite_uri(partial))

    def _follow_move(self) -> None:
        # MLflow keeps absolute locations and has no call that changes them.
        with self._sql() as database:
            moved = "UPDATE experiments SET artifact_location = :root WHERE artifact_location != :root"
            if database.execute(
                f"{moved} AND artifact_location LIKE '%/.artifacts%'", {"root": self.artifact_root}
            ).rowcount:
                database.execute(
                    "UPDATE runs SET artifact_uri = :root || '/' || tags.value FROM tags "
                    "WHERE tags.run_uuid = runs.run_uuid AND tags.key = :tag",
                    {"root": self.workspace.root.as_uri(), "tag": FOLDER_TAG},
                )

    @contextlib.contextmanager
    def _sql(self) -> Iterator[Any]:
        with contextlib.closing(sqlite3.connect(self.database, timeout=60)) as database, database:
            yield database


def is_embedded(workspace: Workspace) -> bool:
    """Whether runs go to the workspace's own database."""
    address = os.environ.get("MLFLOW_TRACKING_URI")
    return not address or address == _sqlite_uri(workspace.database)


def remote_address() -> str | None:
    """`MLFLOW_TRACKING_URI`, unless it is a SQLite file."""
    address = os.environ.get("MLFLOW_TRACKING_URI", "")
    return address if "://" in address and not address.startswith(("sqlite", "file")) else None


def without_credentials(text: str) -> str:
    """Text with any user name and password taken out of its addresses."""
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def _sqlite_uri(file: Path) -> str:
    from sqlalchemy import URL

    return str(URL.create("sqlite", database=file.as_posix()))
