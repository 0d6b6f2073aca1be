"""What the runs of one call share."""

import contextlib
import signal
import threading
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from quakebench.config.build import Plan, build
from quakebench.config.compose import Job
from quakebench.core.cache import Cache, plugin_digest
from quakebench.core.registry import Registry
from quakebench.data.observations import Observations
from quakebench.errors import UserError
from quakebench.kinds.plugin import Context, Listener
from quakebench.record.courier import delivering
from quakebench.record.recorder import Recorder
from quakebench.record.result import RunResult
from quakebench.record.tracking import Tracker
from quakebench.record.workspace import Workspace


@dataclass
class Session:
    """The plugins, the workspace, the cache and the latest dataset."""

    plugins: list[Path]
    registry: Registry
    tracker: Tracker
    cache: Cache
    display: Listener
    threads: int | None = None
    """For a run that does not set its own."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex[:8])
    """Owns the runs' claims, and names a sweep."""
    _loaded: dict[str, Observations] = field(default_factory=dict)

    @classmethod
    def open(
        cls, workspace: str | Path | None, plugins: Iterable[str | Path], display: Listener | None
    ) -> "Session":
        """Find the plugins. Nothing is written until a run starts."""
        found, files = Workspace.at(workspace), [Path(each) for each in plugins]
        return cls(
            files, Registry.load(files), Tracker(found), Cache(found.cache_folder), display or Listener()
        )

    def recorder(self, job: Job) -> Recorder:
        """A run that is ready to start."""
        plan = build(job.config, self.registry, self.cache)
        context = plan.settings.context()
        context = replace(
            context, threads=plan.settings.threads or self.threads or context.threads, listener=self.display
        )
        return Recorder(
            plan, job.overrides, self.tracker, self.id, context, self._load, self.registry.local_folders
        )

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        """Copy the block's runs to MLflow as they go, and settle any that died earlier."""
        self.tracker.workspace.create()
        with ending_on_sigterm(), delivering(self.tracker, self.id):
            yield

    def run(self, job: Job) -> RunResult:
        """A single run. A failure is recorded, and then raised."""
        recorder = self.recorder(job)
        with self.recording():
            return recorder.run()

    def _load(self, plan: Plan, context: Context) -> Observations:
        if (key := plugin_digest(plan.study.dataset)) not in self._loaded:
            self._loaded.clear()
            self._loaded[key] = plan.study.dataset.load(replace(context, seed=0))
        return self._loaded[key]


def attempt(recorder: Recorder) -> RunResult:
    """Run, and return a failure instead of raising it."""
    try:
        return recorder.run()
    except Exception as error:
        result = recorder.result
        if result.error is None:  # It failed before it had a folder.
            result.error, result.user_error = str(error), isinstance(error, UserError)
        result.status = "failed"
        return result


@contextlib.contextmanager
def ending_on_sigterm() -> Iterator[None]:
    """Treat SIGTERM as Ctrl-C, so that a run is recorded as killed, unless the program handles it already."""
    ours = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    )
    if ours:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        if ours:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
