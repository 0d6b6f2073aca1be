"""From forecasts of evenly spaced readings to anomalies. Arrays are readings by columns, with NaN in gaps."""

import warnings
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def overlap(
    forecast: Callable[[int, int], NDArray[np.floating]], count: int, columns: int, chunk: int = 1024
) -> tuple[Floats, Floats, Floats]:
    """For each of `count` readings, its one-step forecast, and the least and greatest of all its forecasts.

    `forecast(start, stop)` gives consecutive windows by horizon by columns. Window i starts its horizon at reading i.
    """
    ahead, lower, upper = (np.full((count, columns), value) for value in (np.nan, np.inf, -np.inf))
    for start in range(0, count, chunk):
        made = forecast(start, min(start + chunk, count))
        ahead[start : start + chunk] = made[:, 0]
        for step in range(min(made.shape[1], count - start)):
            rows = slice(start + step, min(start + step + len(made), count))
            values = made[: rows.stop - rows.start, step]
            np.minimum(lower[rows], values, out=lower[rows])
            np.maximum(upper[rows], values, out=upper[rows])
    return ahead, lower, upper


def trailing_mean(values: Floats, length: int) -> Floats:
    """The mean of each reading and the `length - 1` before it. NaN where it, or over half of them, is missing."""
    known = np.isfinite(values)
    total, count = (
        np.apply_along_axis(np.convolve, 0, each, np.ones(length))[: len(values)]
        for each in (np.where(known, values, 0), 1.0 * known)
    )
    return np.where(known & (2 * count >= length), total / np.maximum(count, 1), np.nan)


def two_part_rule(observed: Floats, lower: Floats, upper: Floats, length: int) -> Floats:
    """1 where the period that ends at a reading is anomalous by the rule of Li et al. (2025), and otherwise 0.

    Of their 30 readings, more than 15 must be outside the band, and more than 3 further from its middle than 1.5
    times its width. A period of another length needs the same shares.
    """
    distance, width = np.abs(observed - (lower + upper) / 2), upper - lower
    outside, far = (
        trailing_mean(np.where(np.isnan(distance), np.nan, distance > limit * width), length)
        for limit in (0.5, 1.5)
    )
    return np.where(np.isnan(outside), np.nan, (outside > 15 / 30) & (far > 3 / 30))


def median_by_station(values: Floats, station: NDArray[np.intp]) -> Floats:
    """Readings by stations: the median of each station's known columns."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # For rows that are all NaN.
        parts = (values[:, station == each] for each in range(station.max() + 1))
        return np.column_stack(
            [part[:, 0] if part.shape[1] == 1 else np.nanmedian(part, axis=1) for part in parts]
        )


def by_day(values: Floats, day: NDArray[np.intp], n_days: int) -> tuple[Floats, Floats]:
    """Each day's largest value and its share of values above 1, as days by columns. NaN on a day with none."""
    peak, above, known = np.full((n_days, values.shape[1]), np.nan), *np.zeros((2, n_days, values.shape[1]))
    days, first = np.unique(day, return_index=True)
    peak[days] = np.fmax.reduceat(values, first)
    above[days], known[days] = (
        np.add.reduceat(each, first, dtype=float) for each in (values > 1, np.isfinite(values))
    )
    return peak, np.where(known > 0, above / np.maximum(known, 1), np.nan)


def placebo_ends(n_days: int, event_day: int, window: int, aftershock_days: int) -> NDArray[np.intp]:
    """The days before which placebo windows end. None overlaps another, the event's window or its aftershocks."""
    before = np.arange(event_day - window, window - 1, -window)[::-1]
    return np.r_[before, np.arange(event_day + 1 + aftershock_days + window, n_days + 1, window)]
