"""Scores and comparisons as plain words."""

import numpy as np

from quakebench import DAY_S, Estimate, Model, Results, Samples, Undefined

_METRICS = {
    "brier": "Brier score",
    "roc_auc": "ROC area",
    **{name: name.upper() for name in ("f1", "mae", "mcc", "mse", "r", "r2", "rmse")},
}
_ERRORS = {"mse_skill": "squared error", "mae_skill": "absolute error"}
_IN_NATS = ("info_gain", "spatial_gain")


def shown(value: float | Undefined) -> str:
    """A score to two decimals."""
    return "undefined" if isinstance(value, Undefined) else f"{value:z.2f}"


def metric_name(metric: str) -> str:
    """A metric as a sentence or an axis names it."""
    return _METRICS.get(metric, metric.replace("_", " "))


def lead_metric(results: Results) -> str:
    """The most important of the metrics that any one forecast has."""
    scorer = results.study.scorer
    return next((name for name in scorer.headline if name in scorer.goals), scorer.objective)


def period_name(samples: Samples) -> str:
    """What one sample forecasts: a day, a week, a month, or some other period."""
    days = round(float(np.median(samples.index.known_s - samples.index.issue_s)) / DAY_S)
    return {1: "day", 7: "week", 30: "month", 31: "month"}.get(days, "period")


def rival_name(model: Model) -> str:
    """Such as "the constant forecast"."""
    return f"the {'ETAS' if model.name == 'etas' else model.name.replace('_', ' ')} forecast"


def gain_label(name: str) -> str:
    """An axis label for a gain."""
    if name in _ERRORS:
        return f"Share of the {_ERRORS[name]} removed"
    return "Gain (nats per event)" if name in _IN_NATS else name


def with_interval(estimate: Estimate, unit: str = "", style: str = "z.3g") -> str:
    """A value, its unit and its 95% interval."""
    return f"{estimate.value:{style}}{unit} (95% interval {estimate.low:{style}} to {estimate.high:{style}})"


def comparison(rival: str, name: str, gain: Estimate | Undefined) -> str:
    """A sentence on a gain over a rival."""
    if isinstance(gain, Undefined):
        return f"The model cannot be compared with {rival}: {gain.reason}."
    if np.isinf(gain.value):
        size, loser = ("minus infinity", "the model") if gain.value < 0 else ("infinite", rival)
        return f"The gain over {rival} is {size}, because {loser} ruled out outcomes that occurred."
    relation = (
        "better than" if gain.low > 0 else "worse than" if gain.high < 0 else "not clearly different from"
    )
    if name in _ERRORS:
        value, low, high = map(_change, (gain.value, *sorted((gain.low, gain.high), reverse=gain.high < 0)))
        size = f"its {_ERRORS[name]} is {value} (95% interval {low} to {high})"
    elif name in _IN_NATS:
        size = f"it gains {with_interval(gain, ' nats per event')}"
    else:
        size = f"{name} is {with_interval(gain)}"
    return f"The model is {relation} {rival}: {size}."


def _change(removed: float) -> str:
    return f"{abs(removed):.{int(abs(removed) < 0.1)}%} {'higher' if removed < 0 else 'lower'}"
