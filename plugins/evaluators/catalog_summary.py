"""What a catalogue's own magnitudes say about it."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from quakebench import (
    YEAR_S,
    Catalog,
    Estimate,
    Evaluation,
    Evaluator,
    Metrics,
    NonNegative,
    Observations,
    Plot,
    Positive,
    PositiveInt,
    Table,
    Undefined,
    to_iso,
)
from quakebench.plugins.evaluators._drawing import legend_above
from quakebench.plugins.numerics import magnitudes

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class CatalogSummary(Evaluator, name="catalog_summary"):
    """The magnitude of completeness over time, and the b-value.

    Completeness is found by maximum curvature in successive windows. The b-value is the maximum-likelihood
    estimate from the events at or above their own window's completeness. A network that improves records
    more small events, which a forecast can mistake for a trend, so a change of completeness is pointed out.
    """

    bin_width: Positive = 0.1
    """In magnitude units. It should be no finer than the catalogue's rounding."""
    correction: NonNegative = 0.2
    """Added to the fullest bin, which lies below the true completeness."""
    windows: PositiveInt = 12
    """A window closes after this fraction of the time or of the events."""
    min_events: PositiveInt = 100
    """The fewest events from which completeness is estimated."""

    def summarise(self, observations: Observations) -> Evaluation:
        catalog = observations.catalog
        if catalog is None or len(catalog) < self.min_events:
            count = 0 if catalog is None else len(catalog)
            reason = (
                f"Completeness and the b-value need {self.min_events} earthquakes, and there are {count}."
            )
            plots = [] if catalog is None or not count else [self._plot(catalog, [], [])]
            return Evaluation(
                reason, metrics=dict.fromkeys(("completeness", "b_value"), Undefined(reason)), plots=plots
            )
        parts = magnitudes.windows(catalog.time_s, self.windows, self.min_events)
        found = [
            magnitudes.completeness(catalog.magnitude[part], self.bin_width, self.correction)
            for part in parts
        ]
        rows = [_row(catalog.select(part), each) for part, each in zip(parts, found, strict=True)]
        worst = max(each.magnitude for each in found)
        if change := magnitudes.completeness_change(found):
            before, after = (rows[index] for index in change)
            was, now = before["completeness"], after["completeness"]
            said = (
                f"Completeness {'falls' if now < was else 'rises'} from M{was:.1f} (from {before['from']}) "
                f"to M{now:.1f} (from {after['from']}). Below M{worst:.1f}, a trend may be the network's."
            )
        else:
            said = f"The catalogue is complete from about M{worst:.1f}, with no clear change over time."
        b_metrics, b_said = self._b_value(
            catalog, np.repeat([e.magnitude for e in found], [r["events"] for r in rows])
        )
        return Evaluation(
            f"{said} {b_said}",
            metrics={"completeness": worst, "completeness_changes": float(bool(change)), **b_metrics},
            tables=[Table("completeness", "Magnitude of completeness over time", rows)],
            plots=[self._plot(catalog, parts, found)],
        )

    def _b_value(self, catalog: Catalog, complete_from: np.ndarray) -> tuple[Metrics, str]:
        b = magnitudes.b_value(catalog.magnitude, complete_from, self.bin_width)
        if b is None or b.events < self.min_events / 4:
            reason = "Too few events lie above completeness for a b-value."
            return {"b_value": Undefined(reason)}, reason
        estimate = Estimate(b.value, b.value - 1.96 * b.standard_error, b.value + 1.96 * b.standard_error)
        return estimate.metrics("b_value"), f"The b-value is {estimate}, from {b.events:,} events."

    def _plot(self, catalog: Catalog, parts: list[slice], found: list[magnitudes.Completeness]) -> Plot:
        years = 1970 + catalog.time_s / YEAR_S
        edges = np.array([*(years[part.start] for part in parts), years[-1]])
        # Every large event is drawn, and an even share of the rest.
        shown = np.union1d(
            np.argsort(catalog.magnitude)[-2000:], np.arange(0, len(years), len(years) // 20_000 + 1)
        )
        bins = magnitudes.histogram(catalog.magnitude, self.bin_width)
        steps = [each.magnitude for each in found]
        draw = partial(_draw, years[shown], catalog.magnitude[shown], edges, steps, bins)
        return Plot(
            "magnitudes", "Magnitudes and completeness over time, and the count of each magnitude", draw
        )


def _row(events: Catalog, found: magnitudes.Completeness) -> dict[str, Any]:
    first, last = (to_iso(time_s).partition("T")[0] for time_s in events.time_s[[0, -1]])
    estimate = {"completeness": found.magnitude, "low": found.low, "high": found.high}
    return {"from": first, "to": last, "events": len(events), **estimate}


def _draw(
    years: np.ndarray,
    magnitude: np.ndarray,
    edges: np.ndarray,
    steps: list[float],
    bins: tuple,
    figure: "Figure",
) -> None:
    history, sizes = figure.subplots(1, 2, width_ratios=(2, 1))
    history.plot(years, magnitude, ".", markersize=2, alpha=0.5)
    if steps:
        history.stairs(steps, edges, baseline=None, color="C1", linewidth=2, zorder=3, label="Completeness")
        legend_above(history)
    history.set(xlabel="Year", ylabel="Magnitude")
    history.ticklabel_format(axis="x", useOffset=False)
    lower, counts = bins
    sizes.semilogy(lower, counts[::-1].cumsum()[::-1], "o", markersize=3, label="At or above")
    sizes.semilogy(lower[counts > 0], counts[counts > 0], "^", markersize=3, color="C2", label="In the bin")
    sizes.set(xlabel="Magnitude", ylabel="Number of events")
    legend_above(sizes)
