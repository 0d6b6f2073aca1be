"""Scores for yes-or-no targets."""

from typing import Any, ClassVar

import numpy as np

from quakebench import (
    Context,
    Count,
    Estimate,
    Evaluation,
    Floats,
    Forecast,
    Metrics,
    Results,
    Samples,
    Table,
    Undefined,
)
from quakebench.plugins.evaluators._gains import MIN_BLOCKS, BlockScorer, forecasts_of
from quakebench.plugins.evaluators._probability_plots import classification_plots
from quakebench.plugins.evaluators._words import with_interval
from quakebench.plugins.numerics import classification as scores
from quakebench.plugins.numerics.bootstrap import interval, resampled_sums

_LARGE_GAIN = 0.2
_TOPIC = "the timing of earthquakes"
_COUNTS = ("hits", "false_alarms", "misses", "correct_rejections")
_NEED_EVENTS = ("mcc", "f1", "precision", "recall", "roc_auc", "average_precision")


class Classification(BlockScorer, name="classification"):
    """MCC, F1, precision, recall, accuracy, ROC and precision-recall curves, and the gain over the baseline.

    `info_gain` is the log-likelihood gained over the baseline, in nats for each sample with an event. The
    verdict is skill only if its 95% interval lies above zero.
    """

    targets = ("binary",)
    goals: ClassVar = {
        **dict.fromkeys((*_NEED_EVENTS, "accuracy"), "max"),
        **dict.fromkeys(("log_loss", "brier"), "min"),
    }
    objective = "brier"
    headline: ClassVar[tuple[str, ...]] = ("mcc", "f1", "precision", "recall", "roc_auc", "info_gain")

    min_event_times: Count = 20
    """With events, or with none, at fewer distinct test times, the verdict is inconclusive."""

    def score(self, samples: Samples, forecast: Forecast) -> Metrics:
        event, probability = samples.y > 0, forecast.values
        counts = _outcomes(samples, forecast).sum(axis=0)
        metrics: Metrics = {name: float(value) for name, value in scores.confusion_scores(counts).items()}
        if reason := _unscorable(samples):
            metrics |= dict.fromkeys(_NEED_EVENTS, reason)
        else:
            metrics["roc_auc"], metrics["average_precision"] = scores.curve_areas(event, probability)
            if not counts[:2].any():
                metrics["precision"] = Undefined("no alarm was raised")
        metrics["log_loss"] = float(-scores.log_scores(event, probability).mean())
        metrics["brier"] = float(np.mean((probability - event) ** 2))
        return metrics

    def gain_terms(self, samples: Samples, forecast: Forecast, rival: Forecast) -> Floats | Undefined:
        return _unscorable(samples) or np.c_[log_gains(samples, forecast, rival), samples.y]

    def evaluate(self, results: Results, context: Context) -> Evaluation:
        samples, forecasts, standing = results.samples, forecasts_of(results), self.standing(results, context)
        outcomes, values = _outcomes(samples, results.forecast), results.score()
        counts, ends = outcomes.sum(axis=0), self._intervals(samples, outcomes, values, context)
        metrics = standing.metrics | dict(zip(_COUNTS, counts, strict=True))
        metrics |= {"n_test_samples": len(samples), "n_test_events": samples.y.sum()}
        for name, estimate in ends.items():
            metrics |= {f"{name}_low": estimate.low, f"{name}_high": estimate.high}
        said = (
            f"Of {len(samples):,} test samples, {samples.y.sum():,.0f} had an earthquake. The model raised the alarm "
            f"for {counts[0]:,.0f} of them, and {counts[1]:,.0f} false alarms."
        )
        if "mcc" in ends:
            said += f" Its MCC, which is 0 for chance and 1 at best, is {with_interval(ends['mcc'], style='z.2f')}."
        said += f" {standing.conclusion}"
        verdict, headline, gain = standing.verdict, standing.headline(_TOPIC), standing.gains["baseline"]
        if (rarer := rarer_times(samples)) < self.min_event_times:
            verdict, headline = (
                "inconclusive",
                "Inconclusive: too few test times have an earthquake, or too few lack one.",
            )
            said += f" The rarer outcome has {rarer} test times, and a verdict needs {self.min_event_times}."
        elif isinstance(gain, Estimate) and gain.low <= 0 and gain.value > _LARGE_GAIN:
            verdict = "inconclusive"
            headline = (
                "Inconclusive: the gain over the baseline is large but uncertain, so more data are needed."
            )
        rows: list[dict[str, Any]] = [
            {"forecast": role, **results.score(each)} for role, each in forecasts.items()
        ]
        rows += [
            {"forecast": f"model, {end} end", **{name: getattr(each, end) for name, each in ends.items()}}
            for end in ("low", "high")
            if ends
        ]
        caption = (
            f"Scores on all test samples. 95% intervals resample {self.block} blocks across all regions."
        )
        return Evaluation(
            said,
            verdict,
            metrics,
            {"log_gain": log_gains(samples, results.forecast, results.baseline)},
            [Table("scores", caption, rows)],
            [] if _unscorable(samples) else classification_plots(samples, forecasts, counts),
            headline=headline,
        )

    def _intervals(
        self, samples: Samples, outcomes: Floats, values: Metrics, context: Context
    ) -> dict[str, Estimate]:
        """Of the alarms' scores that exist."""
        if len(np.unique(blocks := self.blocks(samples))) < MIN_BLOCKS:
            return {}
        draws = scores.confusion_scores(resampled_sums(outcomes, blocks, self.n_draws, context.seed))
        return {
            name: Estimate(value, *interval(each, 0.95))
            for name, each in draws.items()
            if not isinstance(value := values[name], Undefined)
        }


def rarer_times(samples: Samples) -> int:
    """At how many distinct times the rarer outcome occurs."""
    return min(len(np.unique(samples.index.issue_s[samples.y == value])) for value in (0, 1))


def _outcomes(samples: Samples, forecast: Forecast) -> Floats:
    assert forecast.alarms is not None
    return scores.outcomes(samples.y > 0, forecast.alarms)


def log_gains(samples: Samples, forecast: Forecast, rival: Forecast) -> Floats:
    """Each sample's log score less the rival's."""
    own, theirs = (scores.log_scores(samples.y > 0, each.values) for each in (forecast, rival))
    with np.errstate(invalid="ignore"):
        return own - theirs


def _unscorable(samples: Samples) -> Undefined | None:
    events = int(samples.y.sum())
    if min(events, len(samples) - events) < 2:
        return Undefined(
            f"{events} of the {len(samples)} test samples have an event, and each outcome must occur twice"
        )
    return None
