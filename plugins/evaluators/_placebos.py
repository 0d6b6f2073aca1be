"""Whether the anomalies of the days before an earthquake are unusual."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from quakebench import (
    DAY_S,
    Evaluation,
    Mask,
    Metrics,
    Plot,
    Table,
    Undefined,
    Verdict,
    to_datetime,
    to_iso,
)
from quakebench.plugins.evaluators._days import Calendar, Flags
from quakebench.plugins.evaluators._drawing import GUIDE, legend_beside
from quakebench.plugins.numerics.anomalies import placebo_ends

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Statistic: TypeAlias = Literal["anomalous_days", "shared_days", "anomaly_rate"]
_WORDS = {
    "anomalous_days": "share of station-days that are anomalous",
    "shared_days": "share of days that are anomalous at several stations",
    "anomaly_rate": "mean daily anomaly rate",
}


def window_statistic(flags: Flags, usable: Mask, statistic: Statistic, end: int, window: int) -> float:
    """The statistic of the days before `end`, or NaN if under half of their station-days are usable."""
    days = slice(max(0, end - window), end)
    usable = usable[days] & flags.scored[days]
    if 2 * usable.sum() < window * flags.scored.any(axis=0).sum() or not usable.any():
        return np.nan
    if statistic == "shared_days":
        return float(np.mean((flags.flagged[days] & usable).sum(axis=1)[usable.any(axis=1)] > 1))
    return float((flags.flagged if statistic == "anomalous_days" else flags.rate)[days][usable].mean())


def placebo_test(
    calendar: Calendar, flags: Flags, statistic: Statistic, window: int, aftershock_days: int, level: float
) -> Evaluation:
    """Rank the window before the earthquake among like windows of the test period."""
    day, dates_s = calendar.earthquake_day, calendar.timeline.dates_s
    if day is None:
        return _untested("no earthquake of the test period has a station in reach; set dataset.catalog=FILE")
    measure = partial(window_statistic, flags, ~calendar.shaken(calendar.timeline), statistic, window=window)
    if np.isnan(value := measure(day)):
        return _untested(f"under half of the {window} days before the earthquake are test days with readings")
    ends = placebo_ends(len(dates_s), day, window, aftershock_days)
    placebos = {dates_s[0] + DAY_S * end: each for end in ends if not np.isnan(each := measure(end))}
    as_high = sum(each >= value for each in placebos.values())
    p_value, smallest = (1 + as_high) / (1 + len(placebos)), 1 / (1 + len(placebos))
    verdict: Verdict = "inconclusive"
    if smallest > level:
        headline = "Inconclusive: the record is too short to tell whether the days before the earthquake were unusual."
    elif p_value > level:
        verdict, headline = (
            "no_skill",
            "No precursor was found: the days before the earthquake were not unusual.",
        )
    else:
        headline = (
            "Inconclusive: the days before the earthquake were unusual, but one earthquake cannot show that such "
            "anomalies foretell others."
        )
    conclusion = (
        f"In the {window} days before the earthquake, the {_WORDS[statistic]} is {value:.1%}. It is at least as high "
        f"in {as_high} of {len(placebos)} placebo windows at other dates, so p = {p_value:.2g}. Unusual means "
        f"p <= {level:g}, and the smallest p that the record allows is {smallest:.2g}."
    )
    metrics: Metrics = {
        "p_value": p_value,
        "smallest_p": smallest,
        "statistic": value,
        "n_placebos": len(placebos),
    }
    rows = [
        {
            "days before": to_iso(date_s),
            "kind": "placebo" if date_s in placebos else "earthquake",
            statistic: each,
        }
        for date_s, each in sorted({**placebos, dates_s[day]: value}.items())
    ]
    caption = (
        f"The {_WORDS[statistic]} in the {window} days before the earthquake, and before each placebo date."
    )
    draw = partial(_draw_placebos, placebos, dates_s[day], value, statistic.replace("_", " "))
    return Evaluation(
        conclusion,
        verdict,
        metrics,
        {},
        [Table("placebos", caption, rows)],
        [Plot("placebos", caption, draw, (8, 2.6))],
        headline=headline,
    )


def _untested(reason: str) -> Evaluation:
    metrics: Metrics = dict.fromkeys(("p_value", "smallest_p"), Undefined(reason))
    headline = "Inconclusive: anomalous days were sought, but could not be tested against an earthquake."
    said = f"The days before an earthquake cannot be tested: {reason}."
    return Evaluation(said, "inconclusive", metrics, headline=headline)


def _draw_placebos(
    placebos: Mapping[float, float], date_s: float, value: float, name: str, figure: "Figure"
) -> None:
    axes = figure.subplots()
    axes.axhline(value, **GUIDE)
    axes.plot(to_datetime(list(placebos)), list(placebos.values()), "o", markersize=4, label="placebo date")
    axes.plot(to_datetime([date_s]), [value], "*", markersize=12, label="earthquake")
    axes.set(xlabel="End of the window (UTC)", ylabel=f"{name.capitalize()} (share)")
    legend_beside(axes)
