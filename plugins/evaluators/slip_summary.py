"""The slips of a laboratory record, as in Figure 1 of Hulbert et al."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from quakebench import Channel, Context, Evaluation, Evaluator, Floats, Observations, Plot, Results, Table
from quakebench.plugins.datasets._lab import MECHANICAL, Slips, part, unit_of
from quakebench.plugins.evaluators._drawing import legend_above
from quakebench.plugins.evaluators._lab_results import amplitudes, picked

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_POINTS = 20_000
_PAIRS = (
    ("Duration", "Stress drop"),
    ("Slip", "Stress drop"),
    ("Duration", "Amplitude"),
    ("Interval", "Amplitude"),
)


class SlipSummary(Evaluator, name="slip_summary"):
    """Every slip that was picked, on the mechanical record, and how their sizes and durations go together.

    Look at it first: all the time labels rest on these picks.
    """

    targets = ("value",)

    def evaluate(self, results: Results, context: Context) -> Evaluation:
        observations = picked(results)
        slips, mechanical = Slips.of(observations), part(observations, MECHANICAL)
        columns = _columns(observations, slips)
        rows = [dict(zip(columns, each, strict=True)) for each in zip(*columns.values(), strict=True)]
        by_word = {label.partition(" (")[0]: label for label in columns}
        pairs = [(by_word[x], by_word[y]) for x, y in _PAIRS if x in by_word and y in by_word][:3]
        stress = mechanical.get("shear_stress")
        label = (
            "Time to failure (s)"
            if stress is None
            else f"Shear stress ({unit_of(observations, stress.name)})"
        )
        curve = mechanical["time_to_failure"] if stress is None else stress
        test_s = (results.samples.index.issue_s.min(), results.samples.index.issue_s.max())
        caption = "The mechanical record with the slips that were picked" + (
            ", and their sizes." if pairs else "."
        )
        draw = partial(_draw, curve, label, slips, test_s, columns, pairs)
        return Evaluation(
            metrics={"n_slips": len(slips), "mean_cycle_s": float(np.diff(slips.start_s).mean())},
            tables=[Table("slips", "Each slip. Its interval is the time since the last one started.", rows)],
            plots=[Plot("slips", caption, draw, (8, 4.8 if pairs else 2.6))],
        )


def _columns(observations: Observations, slips: Slips) -> dict[str, Floats]:
    columns = {
        "Start (s)": slips.start_s,
        "Interval (s)": np.diff(slips.start_s, prepend=np.nan),
        "Duration (s)": slips.end_s - slips.start_s,
        "Amplitude (signal's units)": amplitudes(observations),
    }
    for name, word, sign in (("shear_stress", "Stress drop", -1), ("displacement", "Slip", 1)):
        if (channel := part(observations, MECHANICAL).get(name)) is not None:
            before, after = (
                np.interp(at, channel.time_s, channel.values) for at in (slips.start_s, slips.end_s)
            )
            columns[f"{word} ({unit_of(observations, name)})"] = np.asarray(
                sign * (after - before), dtype=float
            )
    return {label: values for label, values in columns.items() if np.isfinite(values).any()}


def _draw(
    curve: Channel,
    label: str,
    slips: Slips,
    test_s: tuple[float, float],
    columns: Mapping[str, Floats],
    pairs: Sequence[tuple[str, str]],
    figure: "Figure",
) -> None:
    grid = figure.add_gridspec(2 if pairs else 1, max(len(pairs), 1))
    record, every = figure.add_subplot(grid[0, :]), len(curve) // MAX_POINTS + 1
    record.plot(curve.time_s[::every], curve.values[::every], color="0.3", linewidth=0.7)
    for name, time_s, style in (("start", slips.start_s, "C1v"), ("end", slips.end_s, "C0^")):
        if np.isfinite(time_s).any():
            at = curve.values[np.searchsorted(curve.time_s, time_s, "right") - 1]
            record.plot(time_s, at, style, markersize=3, label=f"{name} of slip")
    record.axvspan(*test_s, color="0.92", zorder=0, linewidth=0, label="test period")
    record.set(xlabel="Time (s)", ylabel=label)
    legend_above(record)
    for place, (x, y) in enumerate(pairs):
        axes = figure.add_subplot(grid[1, place])
        axes.plot(columns[x], columns[y], "o", markersize=3.5, alpha=0.8)
        axes.set(xlabel=x, ylabel=y)
