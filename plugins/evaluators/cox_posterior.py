"""What a Cox process learned."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from quakebench import Context, Evaluation, Evaluator, Floats, Metrics, Plot, Results, Table
from quakebench.plugins.evaluators._basemap import RATE_LABEL, Basemap
from quakebench.plugins.evaluators._rate_results import Tested
from quakebench.plugins.models._components import CoxFit
from quakebench.plugins.numerics.grid import Grid

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PANELS = {
    "intensity": ("Intensity", RATE_LABEL, "viridis"),
    "log_intensity_sd": ("Uncertainty of the intensity", "Standard deviation of log intensity", "cividis_r"),
    "field": ("Field", "Posterior mean, in log intensity", "RdBu_r"),
    "field_sd": ("Uncertainty of the field", "Standard deviation of log intensity", "cividis_r"),
}


class CoxPosterior(Evaluator, name="cox_posterior"):
    """The coefficients, range, sigma, DIC, maps and draws of the last fold's Cox process, or of an ensemble's.

    All of them describe training data. For a model without a Cox process, there is nothing to report.
    """

    targets = ("map",)

    def evaluate(self, results: Results, context: Context) -> Evaluation:
        tested = Tested(results)
        if (cox := tested.maps()[-1].cox) is None:
            return Evaluation()
        metrics: Metrics = {
            **cox.metrics,
            **{f"uncovered_{name}": each for name, each in cox.uncovered.items()},
        }
        for name, each in cox.parameters.items():
            key = {"range": "range_km", "sigma": "sigma"}.get(name, f"coefficient_{name}")
            metrics |= {key: each.mean, f"{key}_low": each.low, f"{key}_high": each.high}
        rows = [{"parameter": name, **asdict(each)} for name, each in cox.parameters.items()]
        caption = (
            f"The Cox process's posterior, with 95% intervals, for {cox.events}. Intensity is per km² and year, and "
            "the range and distances are in km."
        )
        grid = tested.bins.grid
        basemap = Basemap(grid, results.observations.covariates, None)
        maps = {**cox.maps, "intensity": np.log10(cox.maps["intensity"])}
        plot = Plot(
            "posterior",
            f"The posterior for {cox.events}.",
            partial(_draw, basemap, maps),
            basemap.size_in(2, len(maps) // 2),
        )
        files = {f"posterior{tested.mark}.npz": partial(_write, cox, grid)}
        return Evaluation(
            _words(cox),
            metrics=metrics,
            tables=[Table("posterior", caption, rows)],
            plots=[plot],
            files=files,
        )


def _words(cox: CoxFit) -> str:
    said = f"The Cox process explains {cox.events}, with a DIC of {cox.metrics['dic']:,.1f}."
    if "range" in cox.parameters:
        reach, sigma = cox.parameters["range"], cox.parameters["sigma"]
        said += (
            f" Its field has a range of {reach.mean:,.0f} km ({reach.low:,.0f} to {reach.high:,.0f}) and a sigma of "
            f"{sigma.mean:.2f} ({sigma.low:.2f} to {sigma.high:.2f})."
        )
    for name, share in cox.uncovered.items():
        said += f" The covariate {name} has no value over {100 * share:.2g}% of the region, and takes its mean there."
    return said


def _write(cox: CoxFit, grid: Grid, path: Path) -> None:
    cells = {"latitude": grid.latitude, "longitude": grid.longitude, "area_km2": grid.area_km2}
    np.savez(path, allow_pickle=False, draws=cox.draws, **cells, **cox.maps)


def _draw(basemap: Basemap, maps: Mapping[str, Floats], figure: "Figure") -> None:
    from matplotlib.colors import CenteredNorm

    for axes, (name, values) in zip(figure.subplots(len(maps) // 2, 2).ravel(), maps.items(), strict=True):
        title, unit, colours = _PANELS[name]
        basemap.draw(
            axes, values, title, unit, cmap=colours, norm=CenteredNorm() if name == "field" else None
        )
