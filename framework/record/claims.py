"""Notes of the runs and sweeps that MLflow does not yet hold whole."""

import contextlib
import json
import uuid
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock

from quakebench.files import write_text
from quakebench.record.workspace import Workspace


@dataclass
class Parent:
    """A sweep's own run in MLflow."""

    run_id: str
    label: str
    started_s: float
    status: str = "running"
    summary: str = ""


@dataclass
class Claim:
    """One note. While its work lives, that holds a lock beside it, which the system frees if the process dies."""

    file: Path
    experiment: str
    folder: str | None = None
    """A run's, once it is known."""
    parent: Parent | None = None

    @property
    def token(self) -> str:
        """Tags a run on a server, so that it is found even if the process dies before it has a folder."""
        return self.file.stem

    def save(self) -> None:
        """Write the note."""
        write_text(self.file, json.dumps({key: each for key, each in asdict(self).items() if key != "file"}))

    @classmethod
    def load(cls, file: Path) -> "Claim":
        """Read a note."""
        note = json.loads(file.read_bytes())
        return cls(file, note["experiment"], note["folder"], note.get("parent") and Parent(**note["parent"]))

    def forget(self) -> None:
        """Remove the note, once MLflow has it all."""
        self.file.unlink()
        with contextlib.suppress(OSError):
            self.file.with_suffix(".lock").unlink()


@contextlib.contextmanager
def claim(workspace: Workspace, owner: str, experiment: str) -> Iterator[Claim]:
    """Hold a claim while some work lives. `owner` names the call that it belongs to."""
    workspace.create()
    found = Claim(workspace.root / ".unsettled" / f"{owner}-{uuid.uuid4().hex}.json", experiment)
    with lock_of(found.file):
        found.save()
        yield found


def claim_files(workspace: Workspace, owner: str = "") -> list[Path]:
    """The notes of one owner, or of all."""
    return sorted((workspace.root / ".unsettled").glob(f"{owner or '[!.]'}*.json"))


def lock_of(file: Path, timeout_s: float = -1) -> FileLock:
    """A note's lock."""
    return FileLock(file.with_suffix(".lock"), timeout=timeout_s)
