"""Scores for values and counts."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from quakebench import (
    Context,
    Count,
    Evaluation,
    Floats,
    Forecast,
    Metrics,
    Plot,
    Results,
    Samples,
    Table,
    Undefined,
    to_datetime,
)
from quakebench.plugins.evaluators._drawing import draw_against, draw_lines, legend_above, marker_size
from quakebench.plugins.evaluators._gains import Block, BlockScorer, forecasts_of
from quakebench.plugins.evaluators._words import period_name, shown
from quakebench.plugins.numerics.regression import is_constant, negative_binomial_log_scores

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TOPICS = {
    "count": "the number of earthquakes",
    "mean_magnitude": "the mean magnitude",
    "time_to_end": "the time to the end of slip",
}


class Regression(BlockScorer, name="regression"):
    """R, R2, MAE, MSE and RMSE in the target's own units, and the gain over the baseline.

    The gain is `mse_skill`, the share of the baseline's squared error that the model removes. Where counts are
    forecast with a dispersion it is `info_gain`: negative-binomial log-likelihood, in nats per event. The verdict
    is skill only if the gain's 95% interval lies above zero.
    """

    targets = ("count", "value")
    goals: ClassVar = {"r": "max", "r2": "max", "mae": "min", "mse": "min", "rmse": "min"}
    objective = "mse"

    block: Block = "90D"
    min_samples: Count = 20
    """With fewer test samples, the verdict is inconclusive."""

    lead: Literal["r", "r2"] = "r"
    """The metric that conclusions and tables lead with."""
    figure: bool = True
    """Whether to plot observed against forecast values."""

    @property
    def headline(self) -> tuple[str, ...]:
        return (
            ("r", "mse", "rmse", "mse_skill", "info_gain")
            if self.lead == "r"
            else ("r2", "mae", "rmse", "mse_skill")
        )

    def score(self, samples: Samples, forecast: Forecast) -> Metrics:
        observed, error = samples.y, forecast.values - samples.y
        mse = float(np.mean(error**2))
        metrics: Metrics = {}
        if is_constant(observed):
            metrics["r"] = metrics["r2"] = Undefined(f"the {len(samples)} observed test values do not vary")
        else:
            constant = is_constant(forecast.values)
            metrics["r"] = (
                Undefined("the forecast is a constant")
                if constant
                else np.corrcoef(observed, forecast.values)[0, 1]
            )
            metrics["r2"] = 1 - mse / observed.var()
        metrics |= {"mae": float(np.abs(error).mean()), "mse": mse, "rmse": mse**0.5}
        if forecast.dispersion is not None:
            metrics["log_likelihood"] = float(_log_scores(samples, forecast).mean())
        return metrics

    def gain_name(self, forecast: Forecast) -> str:
        return "mse_skill" if forecast.dispersion is None else "info_gain"

    def gain_terms(self, samples: Samples, forecast: Forecast, rival: Forecast) -> Floats | Undefined:
        if forecast.dispersion is None:
            own, theirs = ((each.values - samples.y) ** 2 for each in (forecast, rival))
            return np.c_[theirs - own, theirs]
        if rival.dispersion is None:
            return Undefined("the rival gives no dispersion")
        if not samples.y.any():
            return Undefined("the test data have no event")
        return np.c_[_log_scores(samples, forecast) - _log_scores(samples, rival), samples.y]

    def evaluate(self, results: Results, context: Context) -> Evaluation:
        samples, values, standing = results.samples, results.score(), self.standing(results, context)
        forecasts, metrics = forecasts_of(results), standing.metrics | {"n_test_samples": len(samples)}
        mse, baseline_mse = (
            np.mean((each.values - samples.y) ** 2) for each in (results.forecast, results.baseline)
        )
        if spread := np.nanmax(results.all_samples.y) - np.nanmin(results.all_samples.y):
            metrics |= {"scaled_mse": mse / spread**2, "scaled_rmse": mse**0.5 / spread}
        if results.forecast.dispersion is not None and baseline_mse:
            metrics["mse_skill"] = 1 - mse / baseline_mse
        lead, error = values[self.lead], "rmse" if self.lead == "r" else "mae"
        why = f", because {lead.reason}," if isinstance(lead, Undefined) else ""
        topic = _TOPICS.get(samples.target, f"the {samples.target.replace('_', ' ')}")
        said = (
            f"On {len(samples):,} test samples of {topic}, {self.lead.upper()} is {shown(lead)}{why} and "
            f"{error.upper()} is {values[error]:.3g}. {standing.conclusion}"
        )
        verdict, headline = standing.verdict, standing.headline(topic)
        if len(samples) < self.min_samples:
            verdict, headline = "inconclusive", "Inconclusive: there are too few test samples to tell."
            said += f" A verdict needs {self.min_samples} test samples."
        rows = [{"forecast": role, **results.score(forecast)} for role, forecast in forecasts.items()]
        quantity = (
            f"earthquakes a {period_name(samples)}"
            if samples.target == "count"
            else topic.removeprefix("the ")
        )
        draw = partial(
            _draw, samples, {role: forecasts[role].values for role in ("model", "baseline")}, quantity
        )
        caption = f"Observed and forecast {quantity} on test data. The dotted line is a perfect forecast."
        return Evaluation(
            said,
            verdict,
            metrics,
            tables=[Table("scores", "Scores on all test samples.", rows)],
            plots=[Plot("observed", caption, draw)] if self.figure else [],
            headline=headline,
        )


def _log_scores(samples: Samples, forecast: Forecast) -> Floats:
    assert forecast.dispersion is not None
    return negative_binomial_log_scores(samples.y, forecast.values, forecast.dispersion)


def _draw(samples: Samples, forecasts: Mapping[str, Floats], quantity: str, figure: "Figure") -> None:
    series, scatter = figure.subplots(1, 2, width_ratios=(5, 3))
    index, order = samples.index, np.argsort(samples.index.issue_s, kind="stable")
    times = index.issue_s[order] if index.elapsed else to_datetime(index.issue_s[order])
    series.plot(
        times, samples.y[order], "o", color="0.2", markersize=marker_size(len(samples)), label="observed"
    )
    draw_lines(series, {role: (times, values[order]) for role, values in forecasts.items()}, linewidth=1)
    series.set(xlabel="Time (s)" if index.elapsed else "Issue time (UTC)", ylabel=quantity.capitalize())
    legend_above(series)
    draw_against(scatter, samples.y, forecasts["model"], quantity)
