"""When the next slip starts and ends, as in Figure 3 of Hulbert et al."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from quakebench import Channel, Context, Evaluation, Evaluator, Floats, Metrics, Plot, Results, Share, Table
from quakebench.plugins.datasets._lab import MECHANICAL, WORDS, Slips, part
from quakebench.plugins.evaluators._drawing import draw_against
from quakebench.plugins.evaluators._lab_results import (
    Curve,
    axis_label,
    picked,
    r2,
    slip_times,
    tested_curve,
    time_targets,
    training_cycle_s,
)
from quakebench.plugins.evaluators._words import shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN_CYCLES = 14


class SlipTiming(Evaluator, name="slip_timing"):
    """Forecasts the times to the start and to the end of the next slip, and takes their difference as its duration.

    Each slip gets one forecast, from a span just after the slip before it. A time that is not the run's own target
    is fitted on the same folds, with its own feature selection and the run's tuned parameters.
    """

    targets = ("value",)

    span_share: Share = 0.25
    """The span that each slip's forecast comes from, as a share of the mean training cycle."""

    def evaluate(self, results: Results, context: Context) -> Evaluation:
        observations, targets = picked(results), time_targets(results)
        slips = Slips.of(observations)
        curves = {target: tested_curve(results, target) for target in context.track("Slip timing", targets)}
        metrics: Metrics = {f"{target}_r2": each.r2 for target, each in curves.items()}
        scores = " and ".join(f"{shown(each.r2)} for {WORDS[name]}" for name, each in curves.items())
        sentences = [] if targets == [results.samples.target] else [f"R2 is {scores}."]
        cycle_s = training_cycle_s(results, -1)
        forecast = slip_times(slips, curves, self.span_share * cycle_s)
        observed = {
            "interval": np.diff(slips.start_s, prepend=np.nan),
            "duration": slips.end_s - slips.start_s,
        }
        pairs = {name: (observed[name], values) for name, values in forecast.items()}
        for name, (true, values) in pairs.items():
            if len(errors := np.abs(values - true)[np.isfinite(values + true)]):
                metrics |= {f"{name}_r2": r2(true, values), f"{name}_mae": float(errors.mean())}
                if name == "duration":
                    sentences.append(
                        f"Their difference gives the duration of {len(errors)} slips with a mean error of "
                        f"{errors.mean():.2g} s and R2 {shown(metrics['duration_r2'])}, where a constant has 0 at best."
                    )
        rows = [
            {"start (s)": slips.start_s[at]}
            | {
                f"{kind}{name} (s)": each[at]
                for name in pairs
                for kind, each in zip(("", "forecast "), pairs[name], strict=True)
            }
            for at in np.flatnonzero(np.isfinite(forecast["interval"]))
        ]
        start_s = np.r_[np.nan, slips.start_s[:-1]] + forecast["interval"]
        bars = np.c_[start_s, start_s + forecast.get("duration", np.nan)]
        stress = part(observations, MECHANICAL).get("shear_stress")
        label = "" if stress is None else axis_label(results, "shear_stress")
        caption = "Forecast times in the first test cycles." + (
            " Grey bars are the forecast slips." if label else ""
        )
        plots = [
            Plot(
                "timing",
                caption,
                partial(_draw, curves, stress, label, bars, cycle_s),
                (8, 5.2 if label else 2.6),
            ),
            Plot(
                "timing_scatter",
                "Forecast against observed, on test data. The dotted line is a perfect forecast.",
                partial(_draw_scatter, curves, pairs),
                (8, 2.8),
            ),
        ]
        table = Table("slip_timing", "Each test slip's forecast, made early in its cycle.", rows)
        return Evaluation(" ".join(sentences), None, metrics, tables=[table], plots=plots)


def _draw(
    curves: Mapping[str, Curve],
    stress: Channel | None,
    label: str,
    bars: Floats,
    cycle_s: float,
    figure: "Figure",
) -> None:
    panels = figure.subplots(len(curves) + (stress is not None), sharex=True, squeeze=False)[:, 0]
    time_s = curves["time_to_failure"].time_s
    first_s, last_s = time_s[0], min(time_s[-1], time_s[0] + SHOWN_CYCLES * cycle_s)
    if stress is not None:
        rows = slice(*np.searchsorted(stress.time_s, [first_s, last_s]))
        panels[0].plot(stress.time_s[rows], stress.values[rows], color="0.2", linewidth=0.9)
        panels[0].set(ylabel=label.replace(" (", "\n("))
    for axes, (target, curve) in zip(panels[::-1], curves.items(), strict=False):
        early = curve.time_s <= last_s
        axes.plot(curve.time_s[early], curve.forecast[early], linewidth=0.9, label="forecast")
        axes.plot(curve.time_s[early], curve.observed[early], "C1--", linewidth=0.9, label="observed")
        axes.set(ylabel=WORDS[target].capitalize().replace(" end ", " end\n") + " (s)")
    for axes in panels:
        for start_s, end_s in bars[(bars[:, 1] > bars[:, 0]) & (bars[:, 0] < last_s)]:
            axes.axvspan(start_s, end_s, color="0.85", linewidth=0, zorder=0)
    panels[-1].set(xlabel="Time (s)", xlim=(first_s, last_s))
    figure.legend(*panels[-1].get_legend_handles_labels(), loc="outside upper left", ncols=2)


def _draw_scatter(
    curves: Mapping[str, Curve], pairs: Mapping[str, tuple[Floats, Floats]], figure: "Figure"
) -> None:
    to_failure = curves["time_to_failure"]
    every = {"time to failure": (to_failure.observed, to_failure.forecast), **pairs}
    for axes, (name, (observed, forecast)) in zip(figure.subplots(1, len(every)), every.items(), strict=True):
        draw_against(axes, observed, forecast, f"{name} (s)")
