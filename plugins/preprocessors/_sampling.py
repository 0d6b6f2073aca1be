"""What the steps that turn observations into a table share: regions, periods and labels."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from quakebench import Channel, FixedStep, Floats, Index, Ints, Observations, Samples, UserError, to_iso
from quakebench.plugins.numerics.bins import bin_statistics

MAX_SAMPLES = 20_000_000
BASELINE_FEATURE = "baseline log odds"
CONTROL = "control:"
"""What the names of confounders' channels and features start with."""


@dataclass(frozen=True, eq=False)
class EventSamples(Samples):
    """Samples that say which earthquakes their labels count."""

    min_magnitude: float | None = None
    lead_s: float = 0.0
    """From the issue time to the start of the period that is forecast."""


class PeriodSampler(FixedStep):
    """One sample for each region and period, labelled with the earthquakes in both."""

    takes = "observations"
    labels: ClassVar = {"event": "binary", "count": "count", "mean_magnitude": "value"}

    min_magnitude: float | None = None
    """The smallest earthquake that counts. By default, all do."""

    def check_data(self, observations: Observations) -> None:
        start_s, end_s = observations.period_s
        when = f"from {to_iso(start_s)} to {to_iso(end_s)}"
        inside = [observations.events(region.name).until(end_s) for region in observations.regions]
        inside = [each.select(each.time_s >= start_s) for each in inside]
        if not any(map(len, inside)):
            raise UserError(
                f"The catalogue has no earthquake in any region {when}. Check the radius, and that the centre "
                "has its latitude first: --center LAT,LON or dataset.sites={NAME:[LAT,LON]}."
            )
        if self.min_magnitude is not None and not any(len(each.above(self.min_magnitude)) for each in inside):
            largest = max(each.magnitude.max(initial=-np.inf) for each in inside)
            raise UserError(
                f"No earthquake in any region {when} reaches magnitude {self.min_magnitude:g}: the largest is "
                f"{largest:.3g}. Lower preprocessor.features.min_magnitude."
            )

    def sample(
        self,
        observations: Observations,
        edges_s: Floats,
        start_s: Floats,
        features: Callable[[Mapping[str, Channel]], Mapping[str, Floats]],
    ) -> EventSamples:
        """The samples of the periods between `edges_s`, less those without any input.

        `features` turns a region's channels into named columns, with a row for each period.
        """
        by_region = [features(channels_for(observations, region.name)) for region in observations.regions]
        names = tuple(dict.fromkeys(name for columns in by_region for name in columns))
        n, regions = len(start_s), [region.name for region in observations.regions]
        table = np.full((len(regions), n, len(names)), np.nan)
        for part, columns in zip(table, by_region, strict=True):
            for name, column in columns.items():
                part[:, names.index(name)] = column
        start_s, issue_s, known_s = (
            np.tile(each, len(regions)) for each in (start_s, edges_s[:-1], edges_s[1:])
        )
        count, mean_magnitude = np.concatenate(
            [self._events(observations, name, edges_s) for name in regions], axis=1
        )
        labels = {"event": np.minimum(count, 1), "count": count, "mean_magnitude": mean_magnitude}
        index = Index(np.repeat(regions, n), start_s, issue_s, known_s)
        samples = EventSamples(index, np.concatenate(table), names, labels, min_magnitude=self.min_magnitude)
        return samples.select(np.flatnonzero(np.isfinite(samples.features).any(axis=1))) if names else samples

    def _events(self, observations: Observations, region: str, edges_s: Floats) -> Floats:
        """Each period's count and mean magnitude, which are unknown outside the catalogue's span."""
        if observations.catalog is None:
            return np.full((2, len(edges_s) - 1), np.nan)
        events = observations.events(region)
        events = events if self.min_magnitude is None else events.above(self.min_magnitude)
        bounds = np.searchsorted(events.time_s, edges_s)
        covered = (edges_s[:-1] >= events.span_s[0]) & (edges_s[1:] <= events.span_s[1])
        return np.where(
            covered, [np.diff(bounds), bin_statistics(events.magnitude, bounds, ["mean"])[:, 0]], np.nan
        )


def channels_for(observations: Observations, region: str) -> dict[str, Channel]:
    """A region's channels by name: those at the station of the same name, and those at no region's station.

    Where that leaves two channels of one name, each from elsewhere is called `name@station`.
    """
    others = {each.name.casefold() for each in observations.regions} - {region.casefold()}
    channels = [channel for channel in observations.series if channel.station.casefold() not in others]
    uses, local = Counter(channel.name for channel in channels), region.casefold()
    return {
        each.name
        if uses[each.name] == 1 or each.station.casefold() == local
        else f"{each.name}@{each.station or 'all'}": each
        for each in channels
    }


def forecast_span(observations: Observations) -> tuple[float, float]:
    """From the study's start to the last reading, which may be later than the catalogue's end."""
    ends = [channel.span_s[1] for channel in observations.series if len(channel)]
    return observations.period_s[0], max([observations.period_s[1], *ends])


def regular_edges(first_s: float, last_s: float, step_s: float, origin_s: float = 0.0) -> Floats:
    """Multiples of a step, from the one at or before the first time to the one at or after the last."""
    first, last = np.floor((first_s - origin_s) / step_s), np.ceil((last_s - origin_s) / step_s)
    if last - first > MAX_SAMPLES:
        raise UserError(
            f"Steps of {step_s:g} s from {to_iso(first_s)} to {to_iso(last_s)} give more than {MAX_SAMPLES:,} "
            "samples. Use a longer step or a shorter period."
        )
    return origin_s + step_s * np.arange(first, max(first, last) + 1)


def bounds_of(channel: Channel, edges_s: Floats) -> Ints:
    """Where each period's readings start. A reading belongs to the period in which it becomes known."""
    return np.searchsorted(channel.usable_s, edges_s, "right")


def reading_step_s(channel: Channel) -> float:
    """The usual time between readings, judged from the first of them so that later data cannot change it."""
    steps = np.diff(channel.time_s[:25])
    return max(float(np.median(steps)) if len(steps) else 0.0, float(np.atleast_1d(channel.interval_s)[0]))
