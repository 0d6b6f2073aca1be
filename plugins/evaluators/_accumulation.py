"""How anomalous days accumulate around an earthquake, as in Figures 9 and 10 of Li et al. (2025)."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from quakebench import Evaluation, Floats, Plot, Table
from quakebench.plugins.evaluators._days import Calendar, Flags
from quakebench.plugins.evaluators._drawing import MARKERS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from quakebench.plugins.numerics.growth import Growth

_MIN_DAYS_TO_FIT, _DAYS_AFTER = 3, 3
_STYLES = {"sigmoid": "-", "power_law": "--", "linear": ":"}
_DAYS_LABEL = "Days from the earthquake"


def accumulation(calendar: Calendar, flags: Flags, days_before: int) -> Evaluation:
    """Cumulative anomalous days with their fitted curves, and daily rates, up to three days after the earthquake."""
    from quakebench.plugins.numerics.growth import fit_growth

    if (day := calendar.earthquake_day) is None:
        return Evaluation()
    days = np.arange(max(0, day - days_before), min(len(flags.level), day + _DAYS_AFTER + 1))
    offsets, counts = (days - day).astype(float), flags.flagged[days].cumsum(axis=0).astype(float)
    names = [name or "station" for name in calendar.stations]
    curves = dict(zip(names, counts.T, strict=True))
    if len(names) > 1:
        curves["all stations"] = counts.sum(axis=1)
    fits = {
        name: fit_growth(offsets, each) for name, each in curves.items() if np.ptp(each) >= _MIN_DAYS_TO_FIT
    }
    rows = [
        {
            "station": name,
            "curve": kind,
            "r2": fit.r2,
            "parameters": ", ".join(f"{k} = {v:.3g}" for k, v in fit.parameters.items()),
        }
        for name, each in fits.items()
        for kind, fit in each.items()
    ]
    caption = (
        f"Cumulative anomalous days around the earthquake, with curves where there are at least {_MIN_DAYS_TO_FIT}. "
        "Its own day, in grey, is counted, as in the paper. These curves fit most rising counts, so R2 is no test."
    )
    rates = dict(zip(names, np.nan_to_num(flags.rate[days]).T, strict=True))
    return Evaluation(
        tables=[Table("growth", caption, rows)] if rows else [],
        plots=[
            Plot("cumulative", caption, partial(_draw_cumulative, offsets, curves, fits)),
            Plot(
                "daily_rates",
                "The share of each day's periods that are anomalous. The earthquake's day is grey.",
                partial(_draw_rates, offsets, rates),
                (8, 1.6 + 0.55 * len(rates)),
            ),
        ],
    )


def _draw_cumulative(
    offsets: Floats,
    curves: Mapping[str, Floats],
    fits: Mapping[str, Mapping[str, "Growth"]],
    figure: "Figure",
) -> None:
    panels = figure.subplots(1, 1 + (len(curves) > 1), squeeze=False)[0]
    for number, (name, count) in enumerate(curves.items()):
        is_total = number == len(curves) - 1
        axes, colour = panels[-is_total], "k" if is_total else f"C{number % 6}"
        axes.step(offsets, count, where="post", color=colour, alpha=0.3, linewidth=1)
        rises = np.diff(count, prepend=0) > 0
        axes.plot(
            offsets[rises],
            count[rises],
            MARKERS[number % len(MARKERS)],
            color=colour,
            markersize=4,
            label=name,
        )
        for kind, fit in fits.get(name, {}).items():
            if is_total or kind == "sigmoid":
                label = f"{kind.replace('_', ' ')}, R2 {fit.r2:.2f}" if is_total else None
                axes.plot(offsets, fit.fitted, _STYLES[kind], color=colour, linewidth=1, label=label)
    for axes in panels:
        axes.axvspan(-0.5, 0.5, color="0.85", zorder=0)
        axes.set(xlabel=_DAYS_LABEL, ylabel="Anomalous days so far")
        axes.yaxis.get_major_locator().set_params(integer=True)
        axes.legend(
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=4 if axes is panels[0] else 2,
            fontsize=8,
            columnspacing=1,
        )


def _draw_rates(offsets: Floats, rates: Mapping[str, Floats], figure: "Figure") -> None:
    panels = figure.subplots(len(rates), sharex=True, sharey=True, squeeze=False)[:, 0]
    for axes, (name, rate) in zip(panels, rates.items(), strict=True):
        axes.bar(offsets[rate > 0], 100 * rate[rate > 0])
        axes.axvspan(-0.5, 0.5, color="0.85", zorder=0)
        axes.set_title(name, loc="left", fontsize=8, pad=2)
    panels[-1].set(xlabel=_DAYS_LABEL, xlim=(offsets[0] - 1, offsets[-1] + 1), ylim=(0, None))
    figure.supylabel("Anomaly rate (%)", fontsize=9)
