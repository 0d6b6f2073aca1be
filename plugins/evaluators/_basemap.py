"""Drawing values on a grid of cells."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from quakebench import Catalog, Covariate, Floats
from quakebench.plugins.numerics.grid import Grid

RATE_LABEL = "log10 of events per km² and year"


@dataclass(frozen=True)
class Basemap:
    """The region's outline, its faults and some events. Nothing else is drawn, so nothing is downloaded."""

    grid: Grid
    covariates: Sequence[Covariate]
    events: Catalog | None

    def size_in(self, columns: int, rows: int) -> tuple[float, float]:
        """A figure that suits so many maps."""
        height, width = self.grid.table.shape
        panel = 5.0 if columns == 1 else 3.4
        tall = np.clip(panel * height * self._aspect / width, 1.5, 1.4 * panel)
        return columns * (panel + 1.4), float(rows * (tall + 0.8) + 0.2)

    def draw(self, axes: Any, values: Floats, title: str, unit: str, **style: Any) -> None:
        """One map of values by cell."""
        from matplotlib.collections import LineCollection
        from matplotlib.patheffects import withStroke

        grid, (height, width) = self.grid, self.grid.table.shape
        extent = (
            np.array([0, width, 0, height]) + np.repeat([grid.column.min(), grid.row.min()], 2)
        ) * grid.cell_deg
        image = np.where(grid.table >= 0, values[grid.table], np.nan)
        shown = axes.imshow(
            image, origin="lower", extent=extent, aspect=self._aspect, interpolation="nearest", **style
        )
        axes.figure.colorbar(shown, ax=axes, label=unit, shrink=0.8)
        axes.add_collection(LineCollection(list(_outline(grid)), colors="0.3", linewidths=0.6))
        for each in self.covariates:
            if each.line is not None:
                gap = partial(np.insert, obj=np.flatnonzero(np.diff(each.line)) + 1, values=np.nan)
                longitude = gap(grid.unwrapped(each.longitude))
                longitude[1:][np.abs(np.diff(longitude)) > 180] = np.nan
                axes.plot(longitude, gap(each.latitude), color="k", linewidth=0.45, label=each.name)
        if self.events is not None and len(self.events):
            size = 14 * 2.2 ** (self.events.magnitude - self.events.magnitude.min())
            where = grid.unwrapped(self.events.longitude), self.events.latitude
            rings = {
                "facecolors": "none",
                "edgecolors": "w",
                "path_effects": [withStroke(linewidth=2.4, foreground="k")],
            }
            axes.scatter(
                *where, size, linewidths=1, label="test events, sized by magnitude", zorder=3, **rings
            )
        axes.set(
            xlim=extent[:2], ylim=extent[2:], title=title, xlabel="Longitude (°E)", ylabel="Latitude (°N)"
        )
        handles, labels = axes.get_legend_handles_labels()
        if handles and not axes.figure.legends:
            axes.figure.legend(handles, labels, loc="outside lower center", ncols=4)

    @property
    def _aspect(self) -> float:
        return float(1 / np.cos(np.radians(self.grid.latitude.mean())))


def _outline(grid: Grid) -> Floats:
    """The sides of cells that have no neighbour, as pairs of longitude and latitude."""
    inside = np.pad(grid.table >= 0, 1)
    origin = np.array([grid.column.min(), grid.row.min()])
    upright = np.argwhere(inside[1:-1, 1:] != inside[1:-1, :-1])[:, ::-1]
    level = np.argwhere(inside[1:, 1:-1] != inside[:-1, 1:-1])[:, ::-1]
    sides = [np.stack([start, start + step], axis=1) for start, step in ((upright, [0, 1]), (level, [1, 0]))]
    return (np.concatenate(sides) + origin) * grid.cell_deg
