"""Rankings of runs. Only those that were tested on the same samples, against the same baseline, are ranked together."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from quakebench.errors import UserError, unknown
from quakebench.record.result import RunResult
from quakebench.record.run_table import differing_settings, run_rows
from quakebench.record.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Ranking:
    """Comparable runs, best first, with a row for each."""

    title: str
    conclusion: str
    runs: list[RunResult]
    rows: list[dict[str, Any]]


def rankings(workspace: Workspace, wanted: Sequence[Any], metric: str | None = None) -> list[Ranking]:
    """Rank the named runs, and the runs of the named experiments and sweeps, or else all."""
    every = workspace.runs()
    if not wanted and not every:
        raise UserError(
            f"There are no runs in {workspace.root}. Try `quakebench run demo`, or set QUAKEBENCH_WORKSPACE."
        )
    sets = [_named_set(workspace, every, each) for each in wanted]
    named = [workspace.find(each) for each, found in zip(wanted, sets, strict=True) if not found]
    if len({run.hashes["test_samples"] for run in named if "test_samples" in run.hashes}) > 1:
        raise UserError(
            f"The runs {', '.join(str(run.run_id)[:8] for run in named)} were tested on different samples, so they "
            "cannot be ranked together. Give them the same data, target and splitter."
        )
    runs = list(
        {run.run_id: run for run in [*named, *(run for each in sets for run in each)] or every}.values()
    )
    if metric is not None and metric not in (known := {name for run in runs for name in run.metrics}):
        raise unknown("metric", metric, known)
    groups: dict[Any, list[RunResult]] = {}
    for run in runs:
        key = (run.hashes.get("test_samples"), run.hashes.get("baseline"), run.gain_name)
        groups.setdefault(key if run.status == "finished" else None, []).append(run)
    settings = {run.run_id: each for run, each in zip(runs, differing_settings(runs), strict=True)}
    return [_ranking(group, metric, settings) for group in groups.values()]


def comparison_table(found: Sequence[Ranking]) -> "pd.DataFrame":
    """All rankings in one table."""
    import pandas as pd

    rows = [{"ranking": number, **row} for number, each in enumerate(found, 1) for row in each.rows]
    return pd.DataFrame(rows).replace("undefined", None).infer_objects()


def _named_set(workspace: Workspace, every: Sequence[RunResult], name: Any) -> list[RunResult]:
    """The runs of an experiment or of a sweep."""
    if not isinstance(name, str):
        return []
    file = workspace.sweep_file(name)
    folders = set(json.loads(file.read_bytes())) if name.isalnum() and file.is_file() else set()
    return [run for run in every if name in (run.experiment, run.sweep_id) or run.folder.name in folders]


def _ranking(runs: list[RunResult], metric: str | None, settings: dict[Any, str]) -> Ranking:
    first, gains = runs[0], _joint_gains(runs)
    name = metric or (first.gain_name if gains else next(iter(first.headline_metrics), "")) or ""

    def place(run: RunResult) -> tuple[bool, bool, float]:
        value = gains[run.run_id].value if not metric and run.run_id in gains else run.metrics.get(name)
        lower = any(name == each or name.endswith(f"_{each}") for each in run.lower_is_better)
        return bool(run.leaks), value is None, (1 if lower else -1) * (value or 0)

    runs = sorted(runs, key=place)
    rows = []
    for run, row in zip(runs, run_rows(runs, [settings[run.run_id] for run in runs], metric), strict=True):
        verdict, gain = row.pop("verdict"), gains.get(run.run_id)
        interval = (
            {str(first.gain_name): gain.value, "joint low": gain.low, "joint high": gain.high} if gain else {}
        )
        rows.append({**row, **interval, "verdict": verdict})
    if first.status != "finished":
        return Ranking("Runs that did not finish", "", runs, rows)
    experiments = ", ".join(dict.fromkeys(run.experiment for run in runs))
    samples = first.hashes["test_samples"][:6]
    title = f"{experiments}, target={first.parameters['target']}, test samples {samples}, by {name}"
    return Ranking(title, _conclusion(runs, gains), runs, rows)


def _joint_gains(runs: Sequence[RunResult]) -> dict[Any, Any]:
    """From the runs' own scorer. Runs that used another, or other blocks, get none."""
    having = [run for run in runs if run.evidence]
    having = [
        run
        for run in having
        if (run.scorer, len(run.evidence or ())) == (having[0].scorer, len(having[0].evidence or ()))
    ]
    if not having or (scorer := _scorer(having[0].scorer)) is None:
        return {}
    import numpy as np

    gains = scorer.joint_gains(np.array([run.evidence for run in having]))
    return {run.run_id: gain for run, gain in zip(having, gains, strict=True)}


@cache
def _scorer(name: str) -> Any:
    from quakebench.core.registry import Registry

    try:
        return Registry.load().get("evaluator", name).create({})
    except UserError:  # It was a local plugin, which is not at hand.
        return None


def _conclusion(runs: Sequence[RunResult], gains: dict[Any, Any]) -> str:
    clean = [run for run in runs if not run.leaks and run.run_id in gains]
    if not clean:
        return "Every run here leaks, so none is evidence of skill." if all(run.leaks for run in runs) else ""
    best = max(clean, key=lambda run: gains[run.run_id].value)
    gain = gains[best.run_id]
    relation = "beats" if gain.low > 0 else "does not clearly beat"
    among = f", once its being the best of {len(gains)} is allowed for" if len(gains) > 1 else ""
    said = f"Run {str(best.run_id)[:8]} {relation} the baseline{among}: {best.gain_name} is {gain}."
    # A control, too little data or the study's own question may still stand in the way.
    return (
        f"{said} Its report still says: {best.headline}" if gain.low > 0 and best.verdict != "skill" else said
    )
