"""The base of the datasets that are deformation records at stations around an earthquake."""

import logging
from dataclasses import field, replace
from typing import Any, ClassVar

import numpy as np

from quakebench import (
    YEAR_S,
    Catalog,
    Context,
    Dataset,
    Date,
    File,
    Observations,
    Periods,
    Series,
    Station,
    UserError,
    read_catalog,
    read_signals,
    to_seconds,
    unknown,
)
from quakebench.plugins.datasets._reach import in_reach, studied_earthquake
from quakebench.plugins.datasets._sites import Latitude, Longitude
from quakebench.plugins.datasets._sources import absolute, check_options
from quakebench.plugins.preprocessors._network import positions_of

log = logging.getLogger(__name__)


class StationDataset(Dataset):
    """A subclass brings its own signals, positions and catalogue, and a user may replace any of them.

    The catalogue is no input. It says which earthquake to study, and which days are not quiet.
    """

    own_sites: ClassVar[dict[str, tuple[float, float]]] = {}
    own_period: ClassVar[tuple[str, str] | None] = None
    simulated: ClassVar[bool] = False

    signals: list[File] | File | None = None
    """Your signal files, in place of the dataset's own. Name a file's station as {path: FILE, station: NAME}."""
    catalog: File | list[File] | None = None
    """Your catalogue files. The dataset's own catalogue is used only with its own signals."""
    signal_options: dict[str, Any] = field(default_factory=dict)
    """The reader's options for your signals, such as timezone."""
    catalog_options: dict[str, Any] = field(default_factory=dict)
    """The reader's options for your catalogue."""
    sites: dict[str, tuple[Latitude, Longitude]] = field(default_factory=dict)
    """The stations' positions, as {name: [latitude, longitude]}."""
    earthquake: Date | None = None
    """The UTC date of the earthquake to study. By default, the largest that has a station in reach."""
    stations: list[str] | None = None
    """The stations to use. By default, all within the earthquake's Dobrovolsky radius, 10^(0.43 M) km."""
    start: Date | None = None
    """The first date to forecast. A year of earlier readings is kept as history."""
    end: Date | None = None
    """The end of the period, excluded."""

    def own_signals(self) -> Series:
        """The signals to use when the user gives none."""
        raise NotImplementedError

    def own_catalog(self) -> Catalog:
        """The earthquakes that go with them."""
        raise NotImplementedError

    def check(self) -> None:
        check_options("signals", self.signals, self.signal_options)
        check_options("catalog", self.catalog, self.catalog_options)

    def load(self, context: Context) -> Observations:
        own = self.signals is None
        series = self._placed(
            self.own_signals() if self.signals is None else read_signals(self.signals, **self.signal_options)
        )
        catalog = (
            read_catalog(self.catalog, **self.catalog_options)
            if self.catalog
            else self.own_catalog()
            if own
            else None
        )
        start, end = self.own_period if own and self.own_period else (None, None)
        spans = np.array([channel.span_s for channel in series])
        start_s = max(spans.min(), to_seconds(self.start or start or -np.inf))
        end_s = min(spans.max(), to_seconds(self.end or end or np.inf))
        names = self._chosen(series, catalog, (start_s, end_s))
        outside = Periods.of([-np.inf, end_s], [start_s - YEAR_S, np.inf])
        series = series.map(lambda each: (each.without(outside) or None) if each.station in names else None)
        return Observations((start_s, end_s), catalog, series, synthetic=self.simulated and own)

    def for_prediction(self, observations: Observations) -> Dataset:
        files = {"catalog": absolute(self.catalog), "signals": absolute(self.signals)}
        names = list(dict.fromkeys(channel.station for channel in observations.series))
        chosen = {"stations": names, "sites": {name: at for name, at in self.sites.items() if name in names}}
        return self.with_parameters({**files, **chosen, "earthquake": None, "start": None, "end": None})

    def _placed(self, series: Series) -> Series:
        """The series with its stations' positions. Channels of no station belong to the site, if there is just one."""
        if len(self.sites) == 1:
            series = series.map(lambda each: replace(each, station=each.station or next(iter(self.sites))))
        names = {channel.station for channel in series}
        for name in self.sites.keys() - names:
            raise unknown("station in dataset.sites:", name, names)
        sites = {each.name: (each.latitude, each.longitude) for each in series.stations}
        sites |= (self.own_sites if self.signals is None else {}) | self.sites
        return replace(series, stations=tuple(Station(name, *place) for name, place in sites.items()))

    def _chosen(self, series: Series, catalog: Catalog | None, period_s: tuple[float, float]) -> list[str]:
        names = list(dict.fromkeys(channel.station for channel in series))
        if self.stations is not None:
            for name in set(self.stations) - set(names):
                raise unknown("station", name, names)
            if not self.stations:
                raise UserError(f"dataset.stations is empty. Choose from: {', '.join(names)}.")
            return self.stations
        positions = positions_of(series, names)
        if (earthquake := studied_earthquake(catalog, positions, period_s, self.earthquake)) is None:
            return names
        chosen = np.array(names)[in_reach(earthquake, positions)[0]].tolist()
        if far := [name for name in names if name not in chosen]:
            log.warning("Left out, as beyond the earthquake's Dobrovolsky radius: %s.", ", ".join(far))
        return chosen
