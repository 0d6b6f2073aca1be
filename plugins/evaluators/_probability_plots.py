"""The figures of yes-or-no forecasts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from quakebench import Floats, Forecast, Mask, Plot, Samples, to_datetime
from quakebench.plugins.evaluators._drawing import GUIDE, draw_lines, draw_molchan, legend_above
from quakebench.plugins.numerics.classification import curves, reliability

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_Lines = dict[str, tuple[Floats, Floats]]


@dataclass(frozen=True)
class _Diagrams:
    """Each diagram's x and y, by forecast."""

    rate: float
    roc: _Lines
    precision: _Lines
    molchan: _Lines
    reliability: _Lines

    @classmethod
    def of(cls, event: Mask, forecasts: Mapping[str, Forecast]) -> "_Diagrams":
        made = cls(rate := float(event.mean()), {}, {}, {}, {})
        for role, forecast in forecasts.items():
            false, hits, precision = curves(event, forecast.values)
            made.roc[role] = false, hits = np.r_[0, false], np.r_[0, hits]
            made.precision[role] = hits, np.r_[precision[0], precision]
            made.molchan[role] = rate * hits + (1 - rate) * false, 1 - hits
            made.reliability[role] = reliability(event, forecast.values)
        return made


def classification_plots(samples: Samples, forecasts: Mapping[str, Forecast], counts: Floats) -> list[Plot]:
    """`counts` are the model's hits, false alarms, misses and correct rejections."""
    diagrams = _Diagrams.of(samples.y > 0, forecasts)
    return [
        Plot(
            "curves",
            "ROC and precision-recall curves on all test samples. A forecast without skill follows the dotted line.",
            partial(_draw_curves, diagrams),
        ),
        Plot(
            "confusion",
            "The model's alarms against what happened, and whether probabilities match the frequencies that followed.",
            partial(_draw_confusion, counts.reshape(2, 2), diagrams),
        ),
    ]


def signal_plots(
    samples: Samples, forecast: Forecast, baseline: Forecast, log_gains: Floats, by_shift: Floats
) -> list[Plot]:
    """`log_gains` are by sample. The gains `by_shift` are per event, with the real signal's first."""
    order, null = np.argsort(samples.index.issue_s, kind="stable"), by_shift[1:]
    cumulative = samples.index.issue_s[order], np.cumsum(log_gains[order])
    return [
        Plot(
            "gain",
            "The gain over the baseline as it accumulates, where one jump would mean one sequence, and the real "
            "signal's gain among those of shifted signals.",
            partial(_draw_gain, *cumulative, by_shift[0], null[np.isfinite(null)]),
        ),
        Plot(
            "diagrams",
            "Reliability, Molchan and ROC diagrams. Dotted lines are perfect reliability, and no skill.",
            partial(
                _draw_diagrams, _Diagrams.of(samples.y > 0, {"with signal": forecast, "baseline": baseline})
            ),
            (9, 3.1),
        ),
    ]


def _draw_curves(diagrams: _Diagrams, figure: "Figure") -> None:
    roc, precise = figure.subplots(1, 2)
    _draw_roc(roc, diagrams)
    draw_lines(precise, diagrams.precision, drawstyle="steps-pre")
    precise.axhline(diagrams.rate, **GUIDE)
    precise.set(
        xlabel="Recall (share of events with an alarm)",
        ylabel="Precision (share of alarms with an event)",
        title="Precision and recall",
        ylim=(0, 1.02),
    )


def _draw_confusion(matrix: Floats, diagrams: _Diagrams, figure: "Figure") -> None:
    grid, reliable = figure.subplots(1, 2)
    grid.imshow(matrix**0.5, cmap="Blues", vmin=0, vmax=2 * matrix.max() ** 0.5)
    for (row, column), count in np.ndenumerate(matrix):
        grid.text(column, row, f"{count:,.0f}", ha="center", va="center", fontsize=12)
    grid.set_xticks([0, 1], ["earthquake", "none"])
    grid.set_yticks([0, 1], ["alarm", "none"])
    grid.set(xlabel="Observed", ylabel="Forecast", title="Test samples")
    _draw_reliability(reliable, diagrams)


def _draw_gain(time_s: Floats, cumulative: Floats, real: float, null: Floats, figure: "Figure") -> None:
    over_time, shifts = figure.subplots(1, 2, width_ratios=(3, 2))
    over_time.plot(to_datetime(time_s), cumulative)
    over_time.axhline(0, **GUIDE)
    over_time.set(xlabel="Issue time (UTC)", ylabel="Cumulative gain (nats)")
    shifts.hist(null, bins=30, color="0.7", label="shifted signals")
    shifts.axvline(real, color="C0", label="unshifted")
    shifts.set(xlabel="Gain (nats per event)", ylabel="Number of shifts")
    shifts.locator_params(axis="x", nbins=5)
    legend_above(shifts)


def _draw_diagrams(diagrams: _Diagrams, figure: "Figure") -> None:
    first, second, third = figure.subplots(1, 3)
    _draw_reliability(first, diagrams)
    draw_molchan(second, diagrams.molchan, "time")
    _draw_roc(third, diagrams)


def _draw_roc(axes: "Axes", diagrams: _Diagrams) -> None:
    draw_lines(axes, diagrams.roc)
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.set(xlabel="False-alarm rate", ylabel="Hit rate", title="ROC")
    axes.legend(loc="lower right")


def _draw_reliability(axes: "Axes", diagrams: _Diagrams) -> None:
    draw_lines(axes, diagrams.reliability, marked=True)
    axes.axline((0, 0), slope=1, **GUIDE)
    axes.set(xlabel="Forecast probability", ylabel="Observed frequency", title="Reliability")
    axes.legend()
