"""The base of every dataset that is a catalogue and signals at sites."""

from collections.abc import Sequence
from dataclasses import field, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Interval

from quakebench import (
    HOUR_S,
    YEAR_S,
    Catalog,
    Channel,
    Context,
    Dataset,
    Date,
    File,
    Observations,
    Periods,
    Positive,
    Region,
    Series,
    UserError,
    read_catalog,
    read_signals,
    to_seconds,
)
from quakebench.plugins.datasets._controls import with_controls
from quakebench.plugins.datasets._coverage import checked_against
from quakebench.plugins.datasets._sources import absolute, check_options
from quakebench.plugins.numerics.tides import tidal_potential

Latitude = Annotated[float, Interval(ge=-90, le=90)]
Longitude = Annotated[float, Interval(ge=-180, le=360)]
Box = tuple[Latitude, Latitude, Longitude, Longitude]


class SiteDataset(Dataset):
    """A subclass brings its own catalogue, signals and regions, and a user may replace any of them."""

    own_sites: ClassVar[dict[str, tuple[float, float]]] = {}
    own_box: ClassVar[tuple[float, float, float, float] | None] = None
    own_period: ClassVar[tuple[str, str] | None] = None
    own_tides: ClassVar[bool] = False
    own_catalog_takes_options: ClassVar[bool] = False
    simulated: ClassVar[bool] = False

    catalog: File | list[File] | None = None
    """Your catalogue files, in place of the dataset's own."""
    signals: list[File] | File | None = None
    """Your signal files, in place of the dataset's own."""
    controls: list[File] | File | None = None
    """Confounders, such as rain: files, or channels of the signals by name. The `etas` baseline takes them in,
    and `assess` does not test them."""
    depth_km: tuple[float, float] | None = None
    """Keep only the events from [MIN, MAX] km deep."""
    catalog_options: dict[str, Any] = field(default_factory=dict)
    """The reader's options for your catalogue, such as timezone."""
    signal_options: dict[str, Any] = field(default_factory=dict)
    """The reader's options for your signals, such as date_order or channels."""
    sites: dict[str, tuple[Latitude, Longitude]] | None = None
    """The centres of circular regions, as {name: [latitude, longitude]}. With your catalogue and no sites,
    box or region, all its events form one region."""
    radius_km: Positive = 200.0
    """The radius of each circle."""
    box: Box | None = None
    """One rectangular region, as [south, north, west, east]."""
    region: File | None = None
    """One region, from a polygon in GeoJSON, a shapefile, or a table of longitudes and latitudes."""
    tides: bool | None = None
    """Add the hourly Earth tide at each site, as the channel `tide`. Off by default with your signals."""
    start: Date | None = None
    """The first date to forecast. By default, the dataset's own or the first that the data cover."""
    end: Date | None = None
    """The end of the period, excluded."""

    def own_catalog(self, context: Context) -> Catalog | None:
        """The catalogue to use when the user gives none."""
        return None

    def own_region(self) -> Region | None:
        """A polygon to use when the user chooses no region."""
        return None

    def own_signals(self, catalog: Catalog | None, regions: Sequence[Region], context: Context) -> Series:
        """The signals to use when the user gives none."""
        return Series()

    def check(self) -> None:
        check_options("signals", self.signals, self.signal_options)
        if not self.own_catalog_takes_options:
            check_options("catalog", self.catalog, self.catalog_options)
        if len(chosen := [f"dataset.{key}" for key in ("sites", "box", "region") if getattr(self, key)]) > 1:
            raise UserError(f"{' and '.join(chosen)} are set together. Keep one.")
        if self.box and self.box[0] >= self.box[1]:
            raise UserError(
                f"dataset.box={list(self.box)} is not [south, north, west, east]: south must be less."
            )
        if not self._sites and (self.tides or self.radius_km != self.defaults()["radius_km"]):
            raise UserError(
                f"dataset.{'tides' if self.tides else 'radius_km'} needs a site. "
                "Give one with dataset.sites={NAME:[LATITUDE,LONGITUDE]}."
            )

    def load(self, context: Context) -> Observations:
        regions = self._regions()
        catalog = (
            self.own_catalog(context)
            if self.catalog is None
            else checked_against(regions, read_catalog(self.catalog, **self.catalog_options))
        )
        catalog = self._at_depth(catalog) if catalog is not None and self.depth_km else catalog
        if self.signals is None:
            series = self.own_signals(catalog, regions, context)
        else:
            series = read_signals(self.signals, **self.signal_options) if self.signals else Series()
        series = series.map(lambda channel: channel if len(channel.valid()) else None)
        spans = [channel.valid().span_s for channel in series]
        if not spans and catalog is None:
            raise UserError(
                "The dataset has no data. Set dataset.catalog=FILE and dataset.signals=[FILE,...]."
            )
        covered = catalog.span_s if catalog is not None else (-np.inf, np.inf)
        recorded = (min(each[0] for each in spans), max(each[1] for each in spans)) if spans else covered
        asked = self._asked_period()
        start_s, end_s = max(asked[0], recorded[0], covered[0]), min(asked[1], recorded[1])
        # A year of readings before the start is kept, as history for trailing windows.
        kept = (max(start_s - YEAR_S, recorded[0]), end_s)
        series = with_controls(series, self._controls) if self.controls else series
        series = series.map(lambda channel: _within(channel, *kept))
        if self._tides and kept[0] < kept[1]:
            series = replace(series, channels=series.channels + tide_channels(regions, *kept))
        synthetic = self.simulated and (self.catalog is None or self.signals is None)
        return Observations((start_s, min(end_s, covered[1])), catalog, series, regions, synthetic=synthetic)

    def for_prediction(self, observations: Observations) -> Dataset:
        files = {key: absolute(getattr(self, key)) for key in ("catalog", "signals", "region")}
        files["controls"] = self.controls and [
            each if isinstance(each, str) and not Path(each).expanduser().exists() else absolute(each)
            for each in self._controls
        ]
        inferred = {"sites": self._sites or self.sites, "box": self._box, "tides": self._tides}
        # Without limits the dataset's own period would apply, which must not cut off any of the run's.
        (start_s, end_s), own = self._asked_period(), [to_seconds(each) for each in self.own_period or ()]
        earlier, later = own and start_s < own[0], own and end_s > own[1]
        limits = {
            "start": self.start if earlier else None,
            "end": "9999-01-01" if later and self.end else None,
        }
        return self.with_parameters({**files, **inferred, **limits})

    @property
    def _controls(self) -> list[File]:
        return self.controls if isinstance(self.controls, list) else [self.controls] if self.controls else []

    @property
    def _chooses_regions(self) -> bool:
        return any(each is not None for each in (self.sites, self.box, self.region, self.catalog))

    @property
    def _sites(self) -> dict[str, tuple[float, float]]:
        return (self.sites or {}) if self._chooses_regions else self.own_sites

    @property
    def _box(self) -> tuple[float, float, float, float] | None:
        return self.box if self._chooses_regions else self.own_box

    @property
    def _tides(self) -> bool:
        return (
            self.own_tides and self.signals is None and bool(self._sites)
            if self.tides is None
            else self.tides
        )

    def _regions(self) -> tuple[Region, ...]:
        if self.region:
            from quakebench import read_region

            return (read_region(self.region),)
        if not self._chooses_regions and (own := self.own_region()):
            return (own,)
        if self._box:
            south, north, west, east = np.add(self._box, [-1e-9, 1e-9, -1e-9, 1e-9])  # Edges are inside.
            east += 360 * (east < west)
            return (
                Region("box", polygon=np.array([[west, south], [east, south], [east, north], [west, north]])),
            )
        return tuple(Region(name, center, self.radius_km) for name, center in self._sites.items()) or (
            Region("all"),
        )

    def _at_depth(self, catalog: Catalog) -> Catalog:
        low, high = self.depth_km or (-np.inf, np.inf)
        kept = catalog.select((catalog.depth_km >= low) & (catalog.depth_km <= high))
        if not len(kept):
            raise UserError(
                f"No event has a depth from {low:g} to {high:g} km. Widen dataset.depth_km, or leave it out."
            )
        return kept

    def _asked_period(self) -> tuple[float, float]:
        own = self.own_period if self.catalog is None and self.signals is None else None
        start, end = self.start or (own[0] if own else None), self.end or (own[1] if own else None)
        return to_seconds(start) if start else -np.inf, to_seconds(end) if end else np.inf


def tide_channels(regions: Sequence[Region], start_s: float, end_s: float) -> tuple[Channel, ...]:
    """The hourly tidal potential at the centre of each region."""
    time_s = np.arange(np.ceil(start_s / HOUR_S), np.ceil(end_s / HOUR_S)).astype(float) * HOUR_S
    tides = tidal_potential(time_s, np.array([region.center for region in regions]))
    return tuple(
        Channel("tide", time_s, tide, station=region.name, unit="m2/s2")
        for region, tide in zip(regions, tides, strict=True)
    )


def _within(channel: Channel, start_s: float, end_s: float) -> Channel | None:
    kept = channel.until(end_s)
    kept = kept.without(Periods.of(-np.inf, start_s))
    return kept if len(kept) else None
