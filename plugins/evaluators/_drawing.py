"""Panels that several evaluators draw. Lines differ in their dashes or markers as well as their colours."""

from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

from quakebench import Estimate, Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GUIDE: dict[str, Any] = {"linestyle": ":", "color": "0.4"}
"""The style of a line to compare with, such as no skill."""
MARKERS = "osD^v"
_DASHES = ("-", "--", "-.", (0, (5, 1, 1, 1, 1, 1)))


def draw_lines(axes: "Axes", lines: Mapping[str, Iterable[Any]], marked: bool = False, **style: Any) -> None:
    """A labelled line for each pair of x and y."""
    for (label, points), dashes, marker in zip(lines.items(), cycle(_DASHES), cycle(MARKERS)):
        axes.plot(
            *points, label=label, linestyle=dashes, marker=marker if marked else "", markersize=4, **style
        )


def legend_above(axes: "Axes") -> None:
    """A legend in one row, clear of the data."""
    axes.legend(
        loc="lower left", bbox_to_anchor=(0, 1), ncols=4, borderaxespad=0.2, columnspacing=1.2, frameon=True
    )


def legend_beside(axes: "Axes") -> None:
    """A legend in one column, clear of the data."""
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, frameon=True)


def draw_intervals(axes: "Axes", estimates: Mapping[str, Estimate], xlabel: str, ylabel: str) -> None:
    """A row for each estimate, beside a line at zero."""
    for row, each in enumerate(estimates.values()):
        axes.plot([each.low, each.high], [row, row], color="C0")
        axes.plot(each.value, row, "o", color="C0")
    axes.axvline(0, **GUIDE)
    axes.set_yticks(range(len(estimates)), list(estimates))
    axes.set(xlabel=xlabel, ylabel=ylabel, ylim=(max(len(estimates), 1) - 0.5, -0.5))


def draw_bars(axes: "Axes", bars: Mapping[str, float], xlabel: str, ylabel: str) -> None:
    """A named bar for each value, from the top down."""
    axes.barh(range(len(bars)), list(bars.values()), tick_label=[name[:40] for name in bars])
    axes.locator_params(axis="x", nbins=4)
    axes.xaxis.set_major_formatter("{x:g}")  # A common factor would be written over the label.
    axes.set(xlabel=xlabel, ylabel=ylabel, ylim=(len(bars) - 0.4, -0.6))


def draw_against(axes: "Axes", observed: Floats, forecast: Floats, quantity: str) -> None:
    """Forecast against observed values, on one scale, with the line of perfect forecasts."""
    axes.plot(observed, forecast, "o", markersize=marker_size(len(observed)), alpha=0.7)
    ends = (*axes.get_xlim(), *axes.get_ylim())
    limits = min(ends), max(ends)
    axes.plot(limits, limits, **GUIDE)
    axes.set(xlabel=f"Observed {quantity}", ylabel=f"Forecast {quantity}", xlim=limits, ylim=limits)


def draw_molchan(axes: "Axes", curves: Mapping[str, Iterable[Floats]], alarmed: str) -> None:
    """For each forecast, the share of the events missed against the share of what is under alarm."""
    draw_lines(axes, curves)
    axes.plot([0, 1], [1, 0], **GUIDE, zorder=1)
    axes.set(
        xlabel=f"Share of the {alarmed} under alarm",
        ylabel="Share of the events missed",
        title="Molchan diagram",
    )


def marker_size(count: int) -> float:
    """Small enough for so many points."""
    return 3.5 if count < 400 else 1
