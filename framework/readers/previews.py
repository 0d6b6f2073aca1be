"""Pictures of signals and regions as they were read, for `quakebench inspect --plot`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from quakebench.data.arrays import Floats
from quakebench.data.series import Channel, Clock
from quakebench.data.time import DAY_S, to_datetime
from quakebench.kinds.evaluator import Plot
from quakebench.readers.files import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from shapely import MultiPolygon

MAX_PANELS = 12


def channels_plot(channels: Sequence[Channel]) -> Plot:
    """One panel for each channel."""
    height_in = 0.8 + 1.3 * min(len(channels), MAX_PANELS)
    return Plot("channels", "The channels as read", partial(_draw_channels, channels), (9.0, height_in))


def outline_plot(outline: "MultiPolygon") -> Plot:
    """A region on axes of longitude and latitude."""
    from shapely.geometry.polygon import orient
    from shapely.plotting import plot_polygon

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        for part in outline.geoms:
            plot_polygon(orient(part), axes, add_points=False)
        axes.set(xlabel="Longitude (°E)", ylabel="Latitude (°N)")
        axes.set_aspect(1 / np.cos(np.radians(outline.centroid.y)))

    return Plot("region", "The region as read", draw, (6.0, 5.0))


def _draw_channels(channels: Sequence[Channel], figure: "Figure") -> None:
    elapsed = 0 <= channels[0].span_s[0] < 100 * DAY_S and channels[0].span_s[1] < 100 * DAY_S
    panels = figure.subplots(min(len(channels), MAX_PANELS), sharex=True, squeeze=False)[:, 0]
    for axes, channel in zip(panels, channels, strict=False):
        time_s, values = _envelope(channel)
        axes.plot(time_s if elapsed else to_datetime(time_s), values, ".-", linewidth=0.7, markersize=1)
        title = f"{channel.station} {channel.name} {f'({channel.unit})' if channel.unit else ''}"
        axes.set_title(printable(title.strip()), loc="left")
    panels[-1].set_xlabel("Seconds" if elapsed else "UTC")
    if len(channels) > MAX_PANELS:
        figure.suptitle(
            f"The first {MAX_PANELS} of {len(channels)} channels. Choose with channels=[NAME,...]"
        )


def _envelope(channel: Channel, points: int = 2000) -> tuple[Floats, Floats]:
    """Points that draw like the whole channel: each stretch's extremes, and NaN in each long gap."""
    starts = np.arange(0, len(channel), -(-len(channel) // points))
    times = channel.times
    time_s = times.start_s + times.step_s * starts if isinstance(times, Clock) else times[starts]
    extremes = np.column_stack([bound.reduceat(channel.values, starts) for bound in (np.fmin, np.fmax)])
    steps = np.diff(time_s)
    gaps = 2 * (np.flatnonzero(steps > 3 * np.median(steps)) + 1) if len(steps) else starts[:0]
    time_s = np.repeat(time_s, 2)
    return np.insert(time_s, gaps, time_s[gaps]), np.insert(extremes.ravel().astype(float), gaps, np.nan)
