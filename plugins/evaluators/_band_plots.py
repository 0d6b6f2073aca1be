"""Figures of signal forecasts and of anomalous days over the whole test period."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from quakebench import Floats, Forecast, Mask, Plot, to_datetime
from quakebench.plugins.evaluators._days import Calendar, Flags
from quakebench.plugins.evaluators._drawing import legend_above, legend_beside
from quakebench.plugins.preprocessors._network import label_of, outline, stations_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DETAIL_READINGS = 150


def band_plot(calendar: Calendar, forecast: Forecast, flags: Flags) -> Plot:
    """One channel with its band: the test period, then its first readings and its largest error in detail."""
    assert forecast.lower is not None and forecast.upper is not None
    samples, timeline = calendar.results.samples, calendar.timeline
    station = int(np.argmax(np.nan_to_num(flags.level).max(axis=0)))
    column = int(np.argmax(stations_of(samples.label_names)[1] == station))
    label = samples.label_names[column]
    lines = timeline.spread(
        np.column_stack(
            [each[:, column] for each in (samples.y, forecast.values, forecast.lower, forecast.upper)]
        )
    )
    worst = int(np.argmax(np.nan_to_num(np.abs(lines[:, 0] - lines[:, 1]))))
    starts = {
        "The first test readings": 0,
        "Around the largest error": max(0, worst - 2 * _DETAIL_READINGS // 3),
    }
    details = {
        title: (timeline.time_s[start : start + _DETAIL_READINGS], lines[start : start + _DETAIL_READINGS])
        for title, start in starts.items()
    }
    prepared = calendar.results.outcome.fitted[-1].prepare(calendar.results.observations).history.series
    unit = next((each.unit for each in prepared if label_of(each) == label), "") or "units of the record"
    caption = (
        f"{label} after preprocessing, and the band from the least to the greatest forecast of each reading."
    )
    return Plot(
        "band",
        caption,
        partial(_draw_band, *outline(timeline.time_s, lines), details, f"{label}\n({unit})"),
        (8, 5),
    )


def days_plot(calendar: Calendar, flags: Flags) -> Plot:
    """Every station's anomalous days."""
    dates_s, day = calendar.timeline.dates_s, calendar.earthquake_day
    marks = {"planted": np.isfinite(calendar.planted), "anomalous": flags.flagged}
    draw = partial(_draw_days, dates_s, calendar.stations, marks, None if day is None else dates_s[day])
    return Plot(
        "anomalous_days",
        "Anomalous days in the whole test period.",
        draw,
        (8, 1.4 + 0.25 * len(calendar.stations)),
    )


def _draw_band(
    time_s: Floats, extremes: Floats, details: dict[str, tuple[Floats, Floats]], label: str, figure: "Figure"
) -> None:
    panels, dates = figure.subplot_mosaic([["all", "all"], list(details)]), to_datetime(time_s)
    panels["all"].fill_between(
        dates, extremes[0, :, 0], extremes[1, :, 0], color="C1", linewidth=0.6, label="observed"
    )
    panels["all"].fill_between(
        dates, extremes[0, :, 2], extremes[1, :, 3], color="0.6", linewidth=0.3, label="band"
    )
    legend_above(panels["all"])
    for title, (when_s, lines) in details.items():
        panels[title].fill_between(to_datetime(when_s), lines[:, 2], lines[:, 3], color="0.6", linewidth=0)
        panels[title].plot(to_datetime(when_s), lines[:, 0], color="C1", linewidth=0.8)
        panels[title].set_title(title)
        panels[title].xaxis.get_major_locator().maxticks = dict.fromkeys(range(7), 6)
    for axes in panels.values():
        axes.set(xlabel="Time (UTC)", ylabel=label)


def _draw_days(
    dates_s: Floats, stations: list[str], marks: dict[str, Mask], earthquake_s: float | None, figure: "Figure"
) -> None:
    axes = figure.subplots()
    styles = {
        "planted": {"marker": "o", "markerfacecolor": "none", "color": "0.4"},
        "anomalous": {"marker": "|", "color": "C0"},
    }
    for name, marked in marks.items():
        if marked.any():
            day, station = np.nonzero(marked)
            axes.plot(
                to_datetime(dates_s[day]), station, linestyle="", markersize=8, label=name, **styles[name]
            )
    if earthquake_s is not None:
        axes.axvline(
            to_datetime(earthquake_s), color="C1", linestyle="--", linewidth=1, label="earthquake", zorder=0
        )
    axes.set_yticks(range(len(stations)), stations)
    axes.set(
        xlabel="Date (UTC)",
        ylabel="Station",
        xlim=to_datetime(dates_s[[0, -1]] + [-1e5, 1e5]),
        ylim=(len(stations) - 0.5, -0.5),
    )
    if axes.lines:
        legend_beside(axes)
