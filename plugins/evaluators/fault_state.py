"""The fault's state from its sound, and from acoustic power alone, as in Figure 2 of Hulbert et al."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from quakebench import Context, Evaluation, Evaluator, Floats, Metrics, Plot, Results, Table
from quakebench.plugins.datasets._lab import STATES, WORDS, Slips, following
from quakebench.plugins.evaluators._lab_results import (
    Curve,
    acoustic_power,
    axis_label,
    has_target,
    picked,
    tested,
    tested_curve,
)
from quakebench.plugins.evaluators._words import shown
from quakebench.plugins.numerics.loops import Loop, mean_loops

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SHOWN_CYCLES = 12


@dataclass(frozen=True)
class _Power:
    """The model of acoustic power alone, with what its figure shows."""

    curve: Curve
    name: str
    power: Floats
    to_failure_s: Floats
    loops: Sequence[Loop]


class FaultState(Evaluator, name="fault_state"):
    """Estimates each quantity of state that the record has, from all features and from the variance alone.

    Targets other than the run's are fitted on the same folds, with their own feature selection and the run's tuned
    parameters. Metrics are `<target>_r2` and `<target>_variance_only_r2`, and `variance_only_r2` for the run's.
    """

    targets = ("value",)

    states: tuple[Literal["shear_stress", "displacement", "thickness"], ...] = (
        *("shear_stress", "displacement", "thickness"),
    )
    """What to estimate beside the run's own target, where the record has it."""

    def evaluate(self, results: Results, context: Context) -> Evaluation:
        slips, own = Slips.of(picked(results)), results.samples.target
        wanted = [
            each for each in WORDS if each == own or (each in self.states and has_target(results, each))
        ]
        metrics: Metrics = {}
        rows, plots, scores = [], [], []
        for target in context.track("Fault state", wanted):
            curve = tested_curve(results, target)
            alone = _from_power(results, target, slips)
            rows.append(
                {"target": target, "r2": curve.r2} | ({"variance only r2": alone.curve.r2} if alone else {})
            )
            scores.append(
                f"For {WORDS[target]}, R2 is {shown(curve.r2)} from all features"
                + (f" and {shown(alone.curve.r2)} from acoustic power alone." if alone else ".")
            )
            if target in STATES:
                metrics[f"{target}_r2"] = curve.r2
            if alone:
                metrics[f"{target}_variance_only_r2"] = alone.curve.r2
                metrics |= {"variance_only_r2": alone.curve.r2} if target == own else {}
            until_s = curve.time_s[0] + SHOWN_CYCLES * float(np.diff(slips.start_s).mean())
            caption = f"{WORDS[target].capitalize()} in the first test cycles. R2 is for all test data." + (
                " Right: estimates from acoustic power alone (dots), and the mean observed loop with half a standard "
                "deviation."
                if alone
                else ""
            )
            plots.append(
                Plot(
                    target,
                    caption,
                    partial(_draw, curve, alone, axis_label(results, target), until_s),
                    (9, 3.4),
                )
            )
        table = Table("fault_state", "Test scores from all features, and from acoustic power alone.", rows)
        return Evaluation(" ".join(scores), None, metrics, tables=[table], plots=plots)


def _from_power(results: Results, target: str, slips: Slips) -> _Power | None:
    if acoustic_power(results.outcome.predictions[0].samples) is None:
        return None
    predictions = [tested(results, at, target, variance_only=True) for at in range(len(results.folds))]
    curve, powers = (
        Curve.of(*predictions),
        [acoustic_power(each.samples) or ("", np.empty(0)) for each in predictions],
    )
    order = np.argsort(np.concatenate([each.samples.index.issue_s for each in predictions]))
    power = np.concatenate([values for _, values in powers])[order]
    edges_s = slips.end_s[np.isfinite(slips.end_s)] if np.isfinite(slips.end_s).any() else slips.start_s
    to_failure_s = following(slips.start_s, slips.start_s, curve.time_s) - curve.time_s
    return _Power(
        curve, powers[0][0], power, to_failure_s, mean_loops(curve.time_s, power, curve.observed, edges_s)
    )


def _draw(curve: Curve, alone: _Power | None, label: str, until_s: float, figure: "Figure") -> None:
    series, *more = figure.subplots(1, 2 if alone else 1, sharey=True, squeeze=False)[0]
    early = curve.time_s <= until_s
    series.plot(curve.time_s[early], curve.forecast[early], linewidth=0.9, label="estimated")
    series.plot(curve.time_s[early], curve.observed[early], "C1--", linewidth=0.9, label="observed")
    series.set(xlabel="Time (s)", ylabel=label)
    series.set_title(f"All features: R2 {shown(curve.r2)}", loc="left")
    figure.legend(loc="outside lower left", ncols=2)
    if alone:
        _draw_loop(alone, more[0], figure)


def _draw_loop(alone: _Power, axes: "Axes", figure: "Figure") -> None:
    points = axes.scatter(
        alone.power, alone.curve.forecast, 3, alone.to_failure_s, cmap="viridis_r", linewidths=0
    )
    for loop in alone.loops:
        axes.fill_between(
            loop.x, loop.y - loop.spread / 2, loop.y + loop.spread / 2, color="k", alpha=0.15, linewidth=0
        )
        axes.plot(loop.x, loop.y, "k--", linewidth=1)
    axes.set(
        xlabel=f"Acoustic power: {alone.name[:20]} (record's units)",
        xscale="log" if 0 < 20 * np.nanmin(alone.power) < np.nanmax(alone.power) else "linear",
    )
    axes.set_title(f"Acoustic power alone: R2 {shown(alone.curve.r2)}", loc="left")
    figure.colorbar(points, ax=axes, label="Time to failure (s)")
