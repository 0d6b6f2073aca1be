"""A row for each run, with the settings that tell it from the others."""

from collections.abc import Sequence
from typing import Any

from quakebench.record.result import RunResult


def run_rows(
    runs: Sequence[RunResult], settings: Sequence[str], metric: str | None = None
) -> list[dict[str, Any]]:
    """For each run, its entry of `settings`, its headline metrics and its verdict."""
    first_of: dict[str, str] = {}
    for run in sorted(runs, key=lambda each: each.started_s):
        if run.status == "finished":
            first_of.setdefault(run.hashes["identity"], str(run.run_id))
    rows = []
    for run, setting in zip(runs, settings, strict=True):
        first = first_of.get(run.hashes.get("identity", ""), run.run_id)
        notes = [
            run.verdict or run.status,
            *["done earlier"] * run.skipped,
            *["leaks"] * bool(run.leaks),
            *["synthetic"] * run.synthetic,
            *[f"repeats {str(first)[:8]}"] * (first != run.run_id),
        ]
        names = dict.fromkeys([*([metric] if metric else []), *run.headline_metrics])
        rows.append(
            {
                "run": (run.run_id or "")[:8],
                "settings": setting,
                **{name: "undefined" if name in run.undefined else run.metrics.get(name) for name in names},
                "verdict": ", ".join(notes),
            }
        )
    return rows


def differing_settings(runs: Sequence[RunResult]) -> list[str]:
    """For each run, the settings that tell it from the others."""
    keys = differing_keys(runs)
    return [" ".join(_settings(run, keys)) for run in runs]


def _settings(run: RunResult, keys: Sequence[str]) -> list[str]:
    if not run.parameters:
        return run.overrides
    return [f"{key.removesuffix('.name')}={run.parameters[key]}" for key in keys if key in run.parameters]


def differing_keys(runs: Sequence[RunResult]) -> list[str]:
    """The keys whose values differ, less those that differ only because the plugin or the protocol does."""
    runs = [run for run in runs if run.parameters]

    def differs(key: str, given: Sequence[str]) -> bool:
        values: dict[str, set[str]] = {}
        for run in runs:
            values.setdefault(str([run.parameters.get(each) for each in given]), set()).add(
                str(run.parameters.get(key))
            )
        return any(len(each) > 1 for each in values.values())

    first = runs[0].parameters if runs else {}
    every = dict.fromkeys(key for run in runs for key in run.parameters)
    keys = [key for key in every if any(run.parameters.get(key) != first.get(key) for run in runs)]
    plugins = [key for key in keys if key.endswith(".name")]
    shown = [key for key in ("experiment", "protocol") if differs(key, [])]
    for key in keys:
        owner = [each for each in plugins if each != key and key.startswith(each.removesuffix("name"))]
        if key not in ("experiment", "protocol", "steps") and differs(
            key, ["experiment", "protocol", *owner]
        ):
            shown.append(key)
    return shown
