"""The forecast as a map and as a CSEP file."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from quakebench import (
    YEAR_S,
    Context,
    Date,
    Evaluation,
    Evaluator,
    Floats,
    Fold,
    Metrics,
    Plot,
    Results,
    Selection,
    Table,
    UserError,
    fit,
    to_iso,
    to_seconds,
)
from quakebench.plugins.evaluators._basemap import RATE_LABEL, Basemap
from quakebench.plugins.evaluators._rate_results import Tested
from quakebench.plugins.models._csep_format import write_forecast
from quakebench.plugins.models._rate_map import RateMap
from quakebench.plugins.numerics.grid import Grid

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class RateMaps(Evaluator, name="rate_maps"):
    """Draws the tested forecast with faults and events, and exports it in CSEP's format.

    With `period`, it also refits on all the data before that period and exports an unscored forecast of it.
    """

    targets = ("map",)

    period: tuple[Date, Date] | None = None
    """[START, END] of a forecast of the future. The study takes it from `forecast.period`."""
    export: bool = True
    """Whether to write the tested forecast's file, which takes 2 kB a cell."""

    def check(self) -> None:
        if self.period and to_seconds(self.period[0]) >= to_seconds(self.period[1]):
            raise UserError(
                f"forecast.period=[{self.period[0]},{self.period[1]}] is empty. Write [START,END]."
            )

    def evaluate(self, results: Results, context: Context) -> Evaluation:
        tested, observations = Tested(results), results.observations
        bins, last, counts = tested.bins, tested.maps()[-1], tested.expected()
        basemap = Basemap(bins.grid, observations.covariates, tested.events)
        annual = counts.sum(axis=1) / tested.samples.years.sum()
        plots = [_map("forecast", f"The tested forecast of {bins.label}.", basemap, annual, bins.label)]
        files: dict[str, Callable[[Path], None]] = {}
        if self.export:
            files[f"forecast{tested.mark}.dat"] = partial(write_forecast, counts, last)
        metrics: Metrics = {
            **last.settings,
            **{f"weight_{name}": each for name, each in last.weights.items()},
        }
        said = _made_of(last)
        if self.period:
            start_s, end_s = map(to_seconds, self.period)
            future, trained_until_s = _refitted(results, start_s, context)
            counts, name = future.expected((end_s - start_s) / YEAR_S), f"future{tested.mark}.dat"
            files[name], metrics["n_expected_future"] = partial(write_forecast, counts, future), counts.sum()
            files[name.replace(".dat", ".csv")] = partial(_write_cells, counts.sum(axis=1), bins.grid)
            when = f"{to_iso(start_s)} to {to_iso(end_s)}"
            said += (
                f" Refitted on the data up to {to_iso(trained_until_s)}, it expects {counts.sum():.1f} {bins.label} "
                f"from {when}. That forecast is not scored, and is in files/{name} and, by cell, in the .csv beside it."
            )
            caption = f"The unscored forecast for {when}."
            bare = replace(basemap, events=None)
            plots.append(_map("future", caption, bare, future.annual, f"{bins.label}, {when}"))
        rows = [
            {"fold": fold.name, "events a year": each.annual.sum(), **each.settings, **each.weights}
            for fold, each in zip(results.folds, tested.maps(), strict=True)
        ]
        caption = (
            "Each fold's rate and magnitude law, and an ensemble's weights, from its training data alone."
        )
        return Evaluation(
            said.strip(), metrics=metrics, tables=[Table("fitted", caption, rows)], plots=plots, files=files
        )


def _refitted(results: Results, start_s: float, context: Context) -> tuple[RateMap, float]:
    index = results.all_samples.index
    if not (over := index.known_s <= start_s).any():
        raise UserError(f"forecast.period starts on {to_iso(start_s)}, before any data. Choose a later one.")
    end_s = float(index.known_s[over].max())
    fold = Fold("all data", Selection.between(-np.inf, end_s), Selection.between(np.inf, np.inf))
    return fit(results.study.pipeline, results.observations, fold, context.child("future")).model_state, end_s


def _write_cells(expected: Floats, grid: Grid, path: Path) -> None:
    """For a GIS or a spreadsheet: each cell's centre, its expected count, and Poisson's chance of one or more."""
    table = np.c_[grid.longitude, grid.latitude, expected, -np.expm1(-expected)]
    np.savetxt(path, table, "%.7g", ",", header="longitude,latitude,expected,probability", comments="")


def _made_of(rates: RateMap) -> str:
    said = ""
    if rates.weights:
        weights = ", ".join(f"{name} {weight:.2f}" for name, weight in rates.weights.items())
        said = f"The ensemble's weights, from training data, are: {weights}."
    if law := rates.settings:
        said += (
            f" The forecast's total comes from {law['events_counted']:,.0f} events of M >= "
            f"{law['counted_from']:g}, and its magnitudes have b = {law['b_value']:.2f} "
            f"and a corner at M{law['corner_magnitude']:.1f}."
        )
    return said


def _map(name: str, caption: str, basemap: Basemap, annual: Floats, label: str) -> Plot:
    with np.errstate(divide="ignore"):
        values = np.log10(annual / basemap.grid.area_km2)

    def draw(figure: "Figure") -> None:
        title = f"Forecast of {label}"
        basemap.draw(figure.subplots(), values, title, RATE_LABEL)

    return Plot(name, caption, draw, basemap.size_in(1, 1))
