"""What the commands do, for Python callers. Each takes overrides as `key=value` strings or as a dict."""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from omegaconf import OmegaConf

from quakebench.config.build import build
from quakebench.config.compose import Composer, Job
from quakebench.config.overrides import Overrides, as_pairs, parse, value_of
from quakebench.core.audit import Audit, audit_study
from quakebench.core.cache import Cache
from quakebench.core.registry import Registry
from quakebench.data.time import duration_s, to_datetime, to_seconds
from quakebench.errors import UserError
from quakebench.kinds.dataset import Dataset
from quakebench.kinds.plugin import Context, Listener
from quakebench.record.comparison import comparison_table, rankings
from quakebench.record.reproduction import Reproduction
from quakebench.record.result import RunResult
from quakebench.record.stored import Stored
from quakebench.record.workspace import Workspace
from quakebench.session import Session
from quakebench.sweeps import run_sweep

Place = str | Path


def run(
    experiment: Place,
    overrides: Overrides = (),
    *,
    workspace: Place | None = None,
    plugins: Iterable[Place] = (),
    display: Listener | None = None,
) -> RunResult:
    """Run a built-in study or a YAML file, and record it. A failure is recorded too, and then raised.

    `plugins` are local files or folders, and `display` receives the progress.
    """
    session = Session.open(workspace, plugins, display)
    return session.run(Composer(experiment, overrides, session.registry).one())


def sweep(
    experiment: Place,
    overrides: Overrides = (),
    *,
    workspace: Place | None = None,
    plugins: Iterable[Place] = (),
    display: Listener | None = None,
    force: bool = False,
    done: Callable[[RunResult], None] = lambda result: None,
) -> list[RunResult]:
    """Run every combination of overrides such as `model=svm,xgboost`. A failed job does not stop the others.

    A job that has finished before, with the same config, data and code, is skipped unless `force` is set.
    """
    session = Session.open(workspace, plugins, display)
    return run_sweep(session, Composer(experiment, overrides, session.registry), force, done)[1]


def reproduce(
    run: Place | RunResult,
    *,
    workspace: Place | None = None,
    plugins: Iterable[Place] = (),
    display: Listener | None = None,
) -> Reproduction:
    """Run a finished run's stored config again, from its working folder and with its local plugins."""
    found = Workspace.at(workspace)
    original = found.find(run)
    if original.status != "finished":
        raise UserError(f"Run {original.run_id} is {original.status}, so there is nothing to reproduce.")
    config = yaml.safe_load((original.folder / "config.yaml").read_bytes())
    used = [
        Path(each)
        for key, each in original.versions.items()
        if key.startswith("plugin.") and each.endswith(".py")
    ]
    files = [Path(each).resolve() for each in plugins] or [each for each in used if each.is_file()]
    with contextlib.chdir(original.working_dir if Path(original.working_dir).is_dir() else "."):
        session = replace(Session.open(found.root, files, display), threads=original.threads)
        return Reproduction(original, session.run(Job(config, [f"reproduces {str(original.run_id)[:8]}"])))


def audit(
    experiment: Place,
    overrides: Overrides = (),
    *,
    plugins: Iterable[Place] = (),
    display: Listener | None = None,
) -> Audit:
    """Alter the data after cut-offs in the test period, and name the first step whose earlier output changes."""
    registry = Registry.load(plugins)
    plan = build(Composer(experiment, overrides, registry).one().config, registry, Cache())
    context = Context(plan.settings.seed, plan.settings.context().threads, listener=display or Listener())
    return audit_study(plan.study, plan.study.dataset.load(Context(0, context.threads)), context)


def predict(
    run: Place | RunResult,
    overrides: Overrides = (),
    *,
    issue_time: str | None = None,
    window: str | None = None,
    workspace: Place | None = None,
) -> pd.DataFrame:
    """Apply a run's whole fitted pipeline to the data that `dataset.*` overrides name. It needs no labels.

    `issue_time` keeps the forecasts of one time. With a `window` such as "7D", a model that has an `outlook` simulates
    that period instead, from `issue_time` or from the catalogue's last event.
    """
    return forecast(Stored.load(Workspace.at(workspace).find(run).folder), overrides, issue_time, window)


def forecast(
    stored: Stored, overrides: Overrides, issue_time: str | None, window: str | None
) -> pd.DataFrame:
    """`predict`, for a pipeline that is already loaded."""
    observations = _overridden(stored.dataset, overrides).load(Context())
    if window is not None:
        issue_s = to_seconds(issue_time) if issue_time else np.floor(observations.events().time_s[-1]) + 1
        table = stored.outlook(observations, issue_s, issue_s + duration_s(window))
    else:
        table = stored.predict(observations)
        if issue_time is not None:
            table = table[table.issue_time == to_datetime(to_seconds(issue_time))[()]].reset_index(drop=True)
        if table.empty:
            raise UserError(
                f"No forecast is issued at {issue_time}. Give the start of one of the run's steps, or a window."
            )
    return table.assign(synthetic=observations.synthetic or stored.synthetic)


def compare(
    *runs: Place | RunResult, sort: str | None = None, workspace: Place | None = None
) -> pd.DataFrame:
    """Rank some runs, sweeps or experiments, or all. Only runs with the same value of `ranking` are comparable."""
    return comparison_table(rankings(Workspace.at(workspace), runs, sort))


def _overridden(dataset: Dataset, overrides: Overrides) -> Dataset:
    parameters: Any = OmegaConf.create(dataset.parameters, flags={"allow_objects": True})
    for key, value in as_pairs(overrides).items():
        if not key.startswith("dataset."):
            raise UserError(
                f"{key} cannot change once a pipeline is fitted. Only dataset.* can, such as dataset.signals."
            )
        if parse(key, value).is_sweep_override():
            raise UserError(f"{key}={value} names several values. Write [a,b] for a list.")
        OmegaConf.update(parameters, key.removeprefix("dataset."), value_of(key, value), merge=False)
    return dataset.create(OmegaConf.to_container(parameters))  # type: ignore[arg-type]
