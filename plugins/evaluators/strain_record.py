"""The stations of a strain study, the health of their gauges, and their modes."""

from collections.abc import Mapping
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from quakebench import (
    DAY_S,
    HOUR_S,
    Catalog,
    Context,
    Evaluation,
    Evaluator,
    Floats,
    Plot,
    Results,
    Series,
    Share,
    Table,
    distance_km,
    to_datetime,
)
from quakebench.plugins.evaluators._days import Calendar
from quakebench.plugins.evaluators._drawing import legend_beside
from quakebench.plugins.numerics.strain import dobrovolsky_radius_km, self_consistency
from quakebench.plugins.preprocessors._network import Modes, distances_km, gauges_of, on_grid, positions_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_LABELLED_STATIONS = 5


class StrainRecord(Evaluator, name="strain_record"):
    """Reports each four-gauge station's self-consistency, maps the stations, and shows the VMD modes.

    Gauges 45 degrees apart should satisfy S1 + S3 = k (S2 + S4) with k near 1. It is judged on hourly changes.
    """

    targets = ("value",)

    min_k: Share = 0.95
    """A station is self-consistent if k and 1/k both reach this."""
    min_correlation: Share = 0.9
    """The rank correlation that the two sides must also reach, without which k means nothing."""

    def evaluate(self, results: Results, context: Context) -> Evaluation:
        calendar, series = Calendar(results, np.inf, 0), results.observations.series
        named = next(
            (each.gauges for each in results.study.pipeline.steps.values() if hasattr(each, "gauges")), None
        )
        return Evaluation.join(
            self._gauges(series, named), _network(calendar), _modes(results.outcome.fitted[-1].states)
        )

    def _gauges(self, series: Series, names: tuple[str, ...] | None) -> Evaluation:
        rows = []
        for station, gauges in gauges_of(series, names).items():
            clock, table = on_grid(gauges)
            k, correlation = self_consistency(table, max(1, round(HOUR_S / clock.step_s)))
            passes = self.min_k <= k <= 1 / self.min_k and correlation >= self.min_correlation
            rows.append(
                {
                    "station": station or "the station",
                    "k": k,
                    "correlation": correlation,
                    "self-consistent": passes,
                }
            )
        if not rows:
            return Evaluation()
        described = {f"{row['station']} (k = {row['k']:.3f})": row["self-consistent"] for row in rows}
        sentences = [
            f"The gauges {verb} self-consistent at {', '.join(named)}."
            for wanted, verb in ((True, "are"), (False, "are not"))
            if (named := [name for name, passes in described.items() if passes == wanted])
        ]
        caption = (
            "S1 + S3 = k (S2 + S4), from the interquartile ranges and the rank correlation of hourly changes."
        )
        return Evaluation(
            " ".join(sentences),
            metrics={"inconsistent_stations": sum(not row["self-consistent"] for row in rows)},
            tables=[Table("self_consistency", caption, rows)],
        )


def _network(calendar: Calendar) -> Evaluation:
    positions, earthquake = (
        positions_of(calendar.results.observations.series, calendar.stations),
        calendar.earthquake,
    )
    placed = np.isfinite(positions).all(axis=1)
    names, positions = np.array(calendar.stations)[placed].tolist(), positions[placed]
    caption = "The stations, whose distances weight the graph's edges." if len(names) > 1 else "The station."
    rows = [
        {"station": name, "latitude": at[0], "longitude": at[1]}
        for name, at in zip(names, positions, strict=True)
    ]
    if not rows:
        return Evaluation()
    if earthquake is not None:
        for row, apart in zip(
            rows, distance_km(earthquake.latitude, earthquake.longitude, *positions.T), strict=True
        ):
            row["km from the epicentre"] = apart
        caption += f" The earthquake's Dobrovolsky radius is {dobrovolsky_radius_km(earthquake.magnitude)[0]:,.0f} km."
    draw = partial(_draw_network, names, positions, distances_km(positions), earthquake)
    return Evaluation(
        tables=[Table("stations", caption, rows)], plots=[Plot("stations", caption, draw, (7, 4.2))]
    )


def _modes(states: Mapping[str, object]) -> Evaluation:
    learned = [each for state in states.values() if isinstance(state, dict) for each in state.values()]
    found = [each for each in learned if isinstance(each, Modes)]
    if not found:
        return Evaluation()
    rows = [
        {"channel": each.label, **{f"mode {at}": _described(each, at) for at in range(len(each.period_s))}}
        for each in found
    ]
    caption = f"The modes of {found[0].label} in training, with their centre periods. Grey ones are dropped."
    return Evaluation(
        tables=[Table("modes", "The centre period of each mode in the training data.", rows)],
        plots=[
            Plot("modes", caption, partial(_draw_modes, found[0]), (8, 1.5 + 0.8 * len(found[0].period_s)))
        ],
    )


def _described(modes: Modes, at: int) -> str:
    period_s = modes.period_s[at]
    size, unit = (
        (DAY_S, "days") if period_s >= 2 * DAY_S else (HOUR_S, "h") if period_s >= HOUR_S else (60, "min")
    )
    return ("trend" if np.isinf(period_s) else f"{period_s / size:,.1f} {unit}") + ", dropped" * bool(
        modes.dropped[at]
    )


def _draw_network(
    names: list[str], positions: Floats, apart_km: Floats, earthquake: Catalog | None, figure: "Figure"
) -> None:
    axes, places = figure.subplots(), positions[:, ::-1]
    for one, other in combinations(range(len(names)), 2):
        axes.plot(*places[[one, other]].T, color="0.4", linewidth=0.6, alpha=min(0.6, 2 / len(names)))
        if len(names) <= _MAX_LABELLED_STATIONS:
            axes.annotate(
                f"{apart_km[one, other]:.0f} km", places[[one, other]].mean(axis=0), color="0.3", fontsize=8
            )
    axes.plot(*places.T, "^", label="station")
    for name, place in zip(names, places, strict=True):
        axes.annotate(name, place, (4, 4), textcoords="offset points", fontsize=8)
    if earthquake is not None:
        axes.plot(
            earthquake.longitude, earthquake.latitude, "*", color="C1", markersize=14, label="epicentre"
        )
    axes.set(xlabel="Longitude (°E)", ylabel="Latitude (°N)")
    axes.margins(0.15)
    axes.set_aspect(1 / max(np.cos(np.radians(positions[:, 0].mean())), 0.1), adjustable="datalim")
    legend_beside(axes)


def _draw_modes(modes: Modes, figure: "Figure") -> None:
    panels = figure.subplots(len(modes.outlines), sharex=True)
    for at, (axes, extremes) in enumerate(zip(panels, modes.outlines, strict=True), -1):
        colour = "C1" if at < 0 else "0.5" if modes.dropped[at] else "C0"
        axes.fill_between(to_datetime(modes.time_s), *extremes, color=colour, linewidth=0.6)
        axes.set_title(
            "Signal" if at < 0 else f"Mode {at}: {_described(modes, at)}", loc="left", fontsize=8, pad=2
        )
    panels[-1].set_xlabel("Time (UTC)")
    figure.supylabel(f"{modes.label} ({modes.unit or 'units of the record'})", fontsize=9)
