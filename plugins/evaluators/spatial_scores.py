"""Scores for rate maps."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from quakebench import (
    Context,
    Count,
    Estimate,
    Evaluation,
    Floats,
    Forecast,
    Ints,
    Metrics,
    Plot,
    Positive,
    Results,
    Samples,
    Table,
    Undefined,
    to_iso,
    to_seconds,
)
from quakebench.plugins.evaluators._drawing import draw_intervals, draw_molchan
from quakebench.plugins.evaluators._gains import (
    Draws,
    RatioScorer,
    Standing,
    as_metrics,
    evidence_of,
    forecasts_of,
    rival_names,
)
from quakebench.plugins.evaluators._rate_results import Tested
from quakebench.plugins.evaluators._words import gain_label
from quakebench.plugins.models._csep_format import HELMSTETTER_DATE, forecast_path, read_forecast
from quakebench.plugins.preprocessors._maps import RELM, as_maps

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class SpatialScores(RatioScorer, name="spatial_scores"):
    """The gain over uniform by area, the Molchan diagram, and paired comparisons with each rival.

    `spatial_gain` is the mean, over the test events, of the log of their cell's share of the rate over its share of
    the area. Its intervals resample whole earthquake sequences. `info_gain` is that of CSEP's paired T-test, which
    also judges totals and magnitudes, and takes events as independent. The verdict is skill only if the interval
    of the spatial gain over the baseline lies above zero.
    """

    targets = ("map",)
    goals: ClassVar = {"spatial_gain": "max", "area_skill_score": "max"}
    lower_is_better: ClassVar = ("dic",)
    objective = "spatial_gain"
    headline = ("spatial_gain", "dic", "area_skill_score", "info_gain")

    benchmark: str | Path | None = "standard"
    """A CSEP forecast file to compare with. The standard is Helmstetter's, for California from 2006, and none
    elsewhere."""
    benchmark_years: Positive = 5.0
    """The length of the period that its rates are for."""
    n_draws: Draws = 10_000
    """How many times the sequences are resampled."""
    min_sequences: Count = 10
    """With fewer earthquake sequences in the test period, the verdict is inconclusive."""

    def score(self, samples: Samples, forecast: Forecast) -> Metrics:
        from quakebench.plugins.numerics.csep import molchan

        if (count := int(samples.y.sum())) < 2:
            reason = Undefined(f"the test period has {count} target events, and a score needs two")
            return {"spatial_gain": reason, "area_skill_score": reason}
        area = as_maps(samples).bins.grid.area_km2
        gain = float(_log_gains(forecast.values, area, *_events(samples)).mean())
        return {
            "spatial_gain": round(gain, 12) + 0.0,  # So that a uniform map scores exactly 0.
            "area_skill_score": molchan(forecast.values.sum(axis=0), area, samples.y.sum(axis=0))[2],
        }

    def gain(
        self, samples: Samples, forecast: Forecast, rival: Forecast, context: Context, level: float = 0.95
    ) -> Estimate | Undefined:
        """Samples hold counts and not events, so this interval resamples years."""
        area, (row, cell) = as_maps(samples).bins.grid.area_km2, _events(samples)
        own, other = (_log_gains(each.values, area, row, cell) for each in (forecast, rival))
        return self.ratio(_terms(own, other), row, "years with events", context, level)

    def gain_name(self, forecast: Forecast) -> str:
        return "spatial_gain_over_baseline"

    def evidence(self, results: Results) -> Floats | None:
        tested = Tested(results)
        if len(np.unique(tested.sequence)) < self.min_sequences:
            return None
        own, other = (_event_gains(tested, each.values) for each in (results.forecast, results.baseline))
        return evidence_of(_terms(own, other), tested.sequence)

    def evaluate(self, results: Results, context: Context) -> Evaluation:
        tested, index = Tested(results), results.samples.index
        n_events, n_sequences = len(tested.events), len(np.unique(tested.sequence))
        metrics: Metrics = {"n_test_events": n_events, "n_test_sequences": n_sequences}
        said = (
            f"From {to_iso(index.issue_s.min())} to {to_iso(index.known_s.max())} there were {n_events:,} "
            f"{tested.bins.label}, in {n_sequences:,} sequences."
        )
        too_few = "Inconclusive: the test period has too few earthquake sequences to judge the map."
        if isinstance(reason := results.score()["spatial_gain"], Undefined):
            metrics["info_gain"] = reason
            return Evaluation(f"{said} That is too few to score.", "inconclusive", metrics, headline=too_few)
        yearly, whole, names = self._forecasts(tested)
        gains = {role: _event_gains(tested, each) for role, each in yearly.items()}

        def lead_over(other: Floats | float) -> Estimate | Undefined:
            return self.ratio(_terms(gains["model"], other), tested.sequence, "sequences", context)

        standing = Standing("spatial_gain", {role: lead_over(gains[role]) for role in names}, names)
        scores = {role: results.score(Forecast(values)) for role, values in yearly.items()}
        t_tests = Standing(
            "info_gain", {role: _t_test(tested, whole["model"], whole[role]) for role in names}, names
        )
        if isinstance(own := lead_over(0.0), Estimate):
            metrics |= {"spatial_gain_low": own.low, "spatial_gain_high": own.high}
        metrics |= t_tests.metrics
        for role in names:
            metrics |= as_metrics(f"spatial_gain_over_{role}", standing.gains[role])
            if role not in results.rivals:
                metrics |= {f"{role}_{key}": value for key, value in scores[role].items()}
        said += (
            f" At their places, the map's rate was typically {np.exp(gains['model'].mean()):.2g} times its mean over "
            f"the region. {standing.conclusion}"
        )
        verdict, headline = standing.verdict, standing.headline("the places of earthquakes")
        if n_sequences < self.min_sequences:
            verdict, headline = "inconclusive", too_few
            said += f" A verdict needs {self.min_sequences} sequences."
        tables = [_score_table(scores, standing, t_tests, whole), _event_table(tested, gains)]
        plots = [_plot(tested, yearly, standing)]
        return Evaluation(said, verdict, metrics, tables=tables, plots=plots, headline=headline)

    def _forecasts(self, tested: Tested) -> tuple[dict[str, Floats], dict[str, Floats], dict[str, str]]:
        """By role: rates by sample and cell, rates by cell and magnitude, and each rival's name."""
        results, years = tested.results, tested.samples.years
        yearly = {role: each.values for role, each in forecasts_of(results).items()}
        whole = {role: tested.expected(role) for role in yearly}
        names = rival_names(results)
        if benchmark := self._benchmark(tested):
            role = (
                "helmstetter" if benchmark == "helmstetter" and "helmstetter" not in yearly else "benchmark"
            )
            rates = read_forecast(forecast_path(benchmark), tested.bins, self.benchmark_years)
            yearly[role], whole[role] = np.outer(years, rates.annual), rates.expected(years.sum())
            names[role] = f"the {role.replace('helm', 'Helm')} forecast"
        return yearly, whole, names

    def _benchmark(self, tested: Tested) -> str | Path | None:
        if self.benchmark != "standard":
            return self.benchmark
        index, bins = tested.samples.index, tested.bins
        comparable = bins.min_magnitude >= 4.95 and bins.grid.cell_deg == 0.1 and not bins.declustered
        return (
            "helmstetter"
            if comparable and index.groups == [RELM] and index.issue_s.min() >= to_seconds(HELMSTETTER_DATE)
            else None
        )


def _events(samples: Samples) -> tuple[Ints, Ints]:
    """The sample and the cell of each event."""
    row, cell = np.nonzero(samples.y)
    counts = samples.y[row, cell].astype(np.intp)
    return row.repeat(counts), cell.repeat(counts)


def _log_gains(rates: Floats, area: Floats, row: Ints, cell: Ints) -> Floats:
    from quakebench.plugins.numerics.csep import log_gains

    return np.array([log_gains(each, area) for each in rates])[row, cell]


def _event_gains(tested: Tested, rates: Floats) -> Floats:
    return _log_gains(rates, tested.bins.grid.area_km2, tested.row, tested.bins.cell_of(tested.events))


def _terms(own: Floats, other: Floats | float) -> Floats:
    """Those of the mean difference between two scores of each event."""
    with np.errstate(invalid="ignore"):
        return np.c_[own - other, np.ones(len(own))]


def _t_test(tested: Tested, rates: Floats, rival: Floats) -> Estimate | Undefined:
    from quakebench.plugins.numerics.csep import paired_t_test

    found = Estimate(*np.round(paired_t_test(rates, rival, tested.bin), 12) + 0.0)
    return Undefined("both rule out events that occurred") if np.isnan(found.value) else found


def _score_table(
    scores: Mapping[str, Metrics], leads: Standing, t_tests: Standing, whole: Mapping[str, Floats]
) -> Table:
    rows: list[dict[str, object]] = []
    for role, metrics in scores.items():
        rows.append({"forecast": role, "expected events": whole[role].sum(), **metrics})
        if role in leads.gains:
            rows[-1] |= as_metrics("model_lead", leads.gains[role]) | as_metrics(
                "t_test_gain", t_tests.gains[role]
            )
    caption = (
        "Gains are in nats per event. The model's lead in spatial gain has a 95% interval from resampling "
        "sequences. The paired T-test takes events as independent, so aftershocks make its interval too narrow."
    )
    return Table("scores", caption, rows)


def _event_table(tested: Tested, gains: Mapping[str, Floats]) -> Table:
    events = tested.events
    rows = [
        {
            "time": to_iso(events.time_s[n]),
            "latitude": events.latitude[n],
            "longitude": events.longitude[n],
            "magnitude": events.magnitude[n],
            "sequence": int(tested.sequence[n]) + 1,
            **{role: round(each[n], 9) for role, each in gains.items()},
        }
        for n in range(len(events))
    ]
    return Table("events", "Each test event, with each forecast's log gain over uniform by area.", rows)


def _plot(tested: Tested, yearly: Mapping[str, Floats], standing: Standing) -> Plot:
    from quakebench.plugins.numerics.csep import molchan

    area, counts = tested.bins.grid.area_km2, tested.samples.y.sum(axis=0)
    curves = {role: molchan(each.sum(axis=0), area, counts) for role, each in yearly.items()}
    finite = {
        role: each
        for role, each in standing.gains.items()
        if isinstance(each, Estimate) and np.isfinite(each.value)
    }
    caption = (
        f"Left: the Molchan diagram for {tested.bins.label}, with area skill scores; lower curves are better. "
        "Right: the model's lead over each rival, with 95% intervals by sequence."
    )
    return Plot("molchan", caption, partial(_draw, curves, finite))


def _draw(
    curves: Mapping[str, tuple[Floats, Floats, float]], leads: Mapping[str, Estimate], figure: "Figure"
) -> None:
    diagram, paired = figure.subplots(1, 2)
    draw_molchan(diagram, {f"{role} ({skill:.2f})": line for role, (*line, skill) in curves.items()}, "area")
    diagram.legend()
    draw_intervals(paired, leads, gain_label("spatial_gain"), "Rival")
    paired.set_title("The model's lead")
