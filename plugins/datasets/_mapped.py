"""The base of every dataset that is a catalogue, a region and maps."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import ClassVar

import numpy as np

from quakebench import Context, Covariate, Dataset, File, Observations, Region
from quakebench.plugins.datasets._sites import SiteDataset
from quakebench.plugins.datasets._sources import absolute
from quakebench.plugins.numerics.grid import Grid
from quakebench.plugins.preprocessors._maps import Backdrop, box_of

_STRAIN_CELL_DEG = 0.1


class MappedDataset(SiteDataset):
    """A subclass brings its own catalogue, region and named maps, and a user may replace any of them."""

    own_covariates: ClassVar[tuple[str, ...]] = ()
    backdrops: ClassVar[tuple[str, ...]] = ()

    covariates: list[File] | None = None
    """The maps for models to use: the dataset's own by name, and files as {path: FILE, date: DATE}. By default
    there are none, and the dataset's own are only drawn."""

    def own_covariate(self, name: str, regions: Sequence[Region]) -> Covariate:
        """One of `own_covariates`."""
        raise NotImplementedError

    def load(self, context: Context) -> Observations:
        observations = super().load(context)
        regions = observations.regions
        covariates = [self._covariate(entry, regions) for entry in self.covariates or ()]
        if self.covariates is None and self._keeps_own_region:
            own = [self.own_covariate(name, regions) for name in self.backdrops]
            covariates = [Backdrop(*(getattr(each, field.name) for field in fields(each))) for each in own]
        simulated = self.simulated and (
            self.catalog is None or any(each.source is None for each in covariates)
        )
        return replace(observations, covariates=tuple(covariates), synthetic=simulated)

    def for_prediction(self, observations: Observations) -> Dataset:
        entries = self.covariates and [
            each if each in self.own_covariates else absolute(each) for each in self.covariates
        ]
        return super().for_prediction(observations).with_parameters({"covariates": entries})

    @property
    def _keeps_own_region(self) -> bool:
        return not (self.region or self.sites or self.box)

    def _regions(self) -> tuple[Region, ...]:
        own = self.own_region() if self._keeps_own_region else None
        return super()._regions() if own is None else (own,)

    def _covariate(self, entry: File, regions: Sequence[Region]) -> Covariate:
        from quakebench import read_covariate

        if entry in self.own_covariates:
            return self.own_covariate(str(entry), regions)
        if isinstance(entry, Mapping) and entry.get("kind") == "velocities":
            return strain_from_velocities(entry, regions)
        return read_covariate(entry)


def strain_from_velocities(entry: File, regions: Sequence[Region]) -> Covariate:
    """A raster over the regions of log10 of the strain rate, in nanostrain a year."""
    from quakebench import read_velocities
    from quakebench.plugins.numerics.layers import strain_rate

    east, north, sigma = read_velocities(entry)
    box = np.add(box_of(regions), np.array([-1, 1, -1, 1]) * _STRAIN_CELL_DEG)
    cell_deg = _STRAIN_CELL_DEG * np.ceil(np.sqrt((box[1] - box[0]) * (box[3] - box[2]) / 1000))
    grid = Grid.covering(tuple(box), cell_deg, lambda latitude, _: np.abs(latitude) < 90)
    stations, cells = np.c_[east.latitude, east.longitude], np.c_[grid.latitude, grid.longitude]
    rates = strain_rate(stations, np.c_[east.values, north.values], sigma.values, cells)
    values = np.log10(
        np.maximum(rates, 0.1)
    )  # No network resolves less, and the logarithm would magnify noise.
    return replace(
        east, latitude=grid.latitude, longitude=grid.longitude, values=values, cell_deg=float(cell_deg)
    )
