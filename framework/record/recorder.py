"""Runs a plan and writes its run folder."""

import contextlib
import importlib.metadata
import json
import logging
import math
import platform
import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import yaml
from threadpoolctl import threadpool_limits

from quakebench.config.build import Plan, cores
from quakebench.core.cache import plugin_digest
from quakebench.core.findings import Findings, evaluate
from quakebench.core.results import Results, run_study
from quakebench.data.arrays import digest
from quakebench.data.observations import Observations
from quakebench.errors import UserError
from quakebench.files import write_text
from quakebench.kinds.plugin import Context, Listener
from quakebench.record.claims import claim
from quakebench.record.report import write_report
from quakebench.record.result import RunResult, finite_metrics, flatten
from quakebench.record.store import without_credentials
from quakebench.record.stored import Stored, forecast_table, write_forecasts
from quakebench.record.tracking import CURVES_FILE, Tracker

log = logging.getLogger(__name__)

_LIBRARIES = (
    *("quakebench", "numpy", "scipy", "pandas", "pyarrow", "scikit-learn", "imbalanced-learn"),
    *("xgboost", "xgboost-cpu", "optuna", "hydra-core", "mlflow", "numba", "torch"),
)


class Recorder(Listener):
    """One run. Whatever happens, `result` ends up saying so on disk."""

    def __init__(
        self,
        plan: Plan,
        overrides: list[str],
        tracker: Tracker,
        owner: str,
        context: Context,
        load: Callable[[Plan, Context], Observations],
        local_folders: set[Path],
    ) -> None:
        self._plan, self._tracker, self._context, self._load = plan, tracker, context, load
        self._local_folders, self._owner = local_folders, owner
        config = plan.config
        self._config_text = yaml.dump(config, Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True)
        self.result = RunResult(None, None, plan.settings.experiment, "running", overrides)
        self.result.working_dir, self.result.threads = str(Path.cwd()), context.threads
        self.result.parameters = json.loads(json.dumps(flatten(config)), parse_constant=str)
        self.result.hashes = {"config": digest({**config, "threads": None}), "code": plan.code_digest}
        self.result.versions = _versions() | {
            f"plugin.{path}": origin for path, origin in plan.origins.items()
        }

    def identify(self) -> str:
        """Load the data, and return the hash of config, data and code."""
        if "identity" not in (result := self.result).hashes:
            observations = self._observations
            result.synthetic, result.sources = (
                observations.synthetic,
                [asdict(each) for each in observations.sources],
            )
            result.hashes["data"] = observations.digest
            # The plugins' own hashes add the content of any file that their parameters name.
            files = [
                plugin_digest(plugin) for path, plugin in self._plan.plugins.items() if path != "dataset"
            ]
            result.hashes["identity"] = digest(result.hashes, files)
        return result.hashes["identity"]

    def run(self) -> RunResult:
        """Run the study. An exception is recorded, and then raised."""
        result, tracker = self.result, self._tracker
        result.started_s = time.time()
        with claim(tracker.workspace, self._owner, result.experiment) as claimed:
            result.run_id = tracker.new_run_id(result, claimed.token)
            result.run_dir = tracker.workspace.folder_for(result.experiment, result.run_id)
            claimed.folder = result.folder.name
            claimed.save()
            result.save()
            write_text(result.folder / "config.yaml", self._config_text)
            with _logging_to(result.folder / "run.log"), _thread_limit(self._context.threads):
                try:
                    self._study()
                    result.status = "finished"
                except BaseException as error:
                    self._note_failure(error)
                    raise
                finally:
                    result.ended_s = time.time()
                    log.info(
                        "The run ended as %s after %.1f s.", result.status, result.ended_s - result.started_s
                    )
                    result.save()
        return result

    @cached_property
    def _observations(self) -> Observations:
        return self._load(self._plan, self._context)

    def progress(self, task: str, done: int, total: int) -> None:
        self._context.listener.progress(task, done, total)

    def metric(self, name: str, value: float, step: int) -> None:
        if math.isfinite(value):
            with (self.result.folder / CURVES_FILE).open("a", encoding="utf-8") as curves:
                print(json.dumps([name, float(value), int(step)]), file=curves)

    def _study(self) -> None:
        plan, workspace, identity = self._plan, self._tracker.workspace, self.identify()
        self.result.save()
        workspace.note_identity(self.result)
        for source in self._observations.sources:
            log.info("Read %s. %s", source.path, " ".join(source.notes))
        with workspace.checkpoints(identity) as checkpoint_dir:
            context = replace(self._context, listener=self, checkpoint_dir=checkpoint_dir)
            results = run_study(plan.study, self._observations, context)
            findings = evaluate(results)
            self._note_findings(results, findings)
            self._write_predictions(results, findings)
            Stored.of(results, plan.settings.refit).save(self.result, self._local_folders)
            write_report(self.result, findings.evaluations, self._config_text)

    def _note_findings(self, results: Results, findings: Findings) -> None:
        result, scorer = self.result, results.study.scorer
        result.verdict, result.headline, result.conclusions = (
            findings.verdict,
            findings.headline,
            findings.conclusions,
        )
        result.metrics, result.undefined = finite_metrics(findings.metrics)
        result.fold_metrics = {
            fold.name: finite_metrics(metrics)[0]
            for fold, metrics in zip(results.folds, findings.fold_metrics, strict=True)
        }
        result.leaks = {}
        for leak in results.leaks:
            result.leaks[leak.kind] = f"{result.leaks.get(leak.kind, '')} {leak.detail}".strip()
        result.headline_metrics = [name for name in scorer.headline if name in result.metrics]
        result.lower_is_better = [name for name, goal in scorer.goals.items() if goal == "min"]
        result.lower_is_better += scorer.lower_is_better
        evidence, samples = scorer.evidence(results), results.samples
        result.scorer, result.gain_name = scorer.name, scorer.gain_name(results.forecast)
        result.evidence = None if evidence is None else evidence.tolist()
        rows = np.lexsort((samples.index.group, samples.index.issue_s))
        result.hashes["test_samples"] = digest(
            samples.index.issue_s[rows], samples.index.known_s[rows], samples.y[rows]
        )
        result.hashes["baseline"] = digest(results.baseline.values[rows].astype(np.float32))

    def _write_predictions(self, results: Results, findings: Findings) -> None:
        more: dict[str, object] = {name: forecast.values for name, forecast in results.rivals.items()}
        more["fold"] = np.array([fold.name for fold in results.folds])[results.fold]
        for evaluation in findings.evaluations:
            more |= evaluation.sample_scores
        write_forecasts(forecast_table(results.outcome.pooled, more), self.result.folder / "predictions.csv")

    def _note_failure(self, error: BaseException) -> None:
        result = self.result
        result.status = "killed" if isinstance(error, KeyboardInterrupt) else "failed"
        result.user_error = isinstance(error, UserError)
        cause = str(error) if result.user_error else traceback.format_exception_only(error)[-1].strip()
        result.error, result.verdict, result.conclusions = without_credentials(cause), None, []
        result.headline = "The run was interrupted." if result.status == "killed" else "The run failed."
        log.info("%s", result.headline, exc_info=error)
        with contextlib.suppress(OSError):  # The disk may be what failed.
            write_text(
                result.folder / "traceback.txt",
                without_credentials("".join(traceback.format_exception(error))),
            )
            write_report(result, [], self._config_text)


class _LogFormat(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return without_credentials(super().format(record))


def _thread_limit(threads: int) -> contextlib.AbstractContextManager[object]:
    return threadpool_limits(threads) if threads < cores() else contextlib.nullcontext()


@contextlib.contextmanager
def _logging_to(file: Path) -> Iterator[None]:
    """Send our log, plugins' logs and Python's warnings to a file."""
    handler = logging.FileHandler(file, encoding="utf-8")
    handler.setFormatter(_LogFormat("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    root, ours = logging.getLogger(), logging.getLogger("quakebench")
    level = ours.level
    root.addHandler(handler)
    ours.setLevel(logging.INFO)
    logging.captureWarnings(True)
    try:
        yield
    finally:
        logging.captureWarnings(False)
        ours.setLevel(level)
        root.removeHandler(handler)
        handler.close()


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in _LIBRARIES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    return versions
