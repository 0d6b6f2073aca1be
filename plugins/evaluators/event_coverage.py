"""Whether a catalogue is rich enough for a verdict."""

import numpy as np

from quakebench import Context, Count, Evaluation, Evaluator, Metrics, Results, Share, Undefined
from quakebench.plugins.evaluators._words import period_name


class EventCoverage(Evaluator, name="event_coverage"):
    """Counts the periods that have earthquakes, and calls a study of too few inconclusive.

    It covers the whole study, training included, and needs a sampler with the label `count`.
    """

    min_periods: Count = 30
    """The fewest periods with an earthquake."""
    max_share: Share = 1 / 3
    """The largest share of all earthquakes that one period may hold."""

    def evaluate(self, results: Results, context: Context) -> Evaluation:
        samples = results.all_samples
        if "count" not in samples.labels:
            return Evaluation(metrics={"periods_with_events": Undefined("the samples have no label 'count'")})
        known = np.isfinite(samples.labels["count"])
        times, period = np.unique(samples.index.issue_s[known], return_inverse=True)
        counts = np.bincount(period, samples.labels["count"][known])
        active, share = int(np.count_nonzero(counts)), float(counts.max() / max(counts.sum(), 1))
        unit = period_name(samples)
        conclusion = (
            f"{active:,} of the {len(times):,} {unit}s have an earthquake. The busiest, from "
            f"{samples.index.when(times[counts.argmax()])}, holds {share:.0%} of all {counts.sum():,.0f}."
        )
        sparse = active < self.min_periods or share > self.max_share
        if sparse:
            conclusion += (
                f" That is too sparse for any score to mean much: a verdict needs {self.min_periods} {unit}s with an "
                f"earthquake, and none that holds over {self.max_share:.0%}."
            )
        metrics: Metrics = {
            "n_periods": len(times),
            "periods_with_events": active,
            "largest_period_share": share,
        }
        headline = f"Inconclusive: the earthquakes fall in too few {unit}s to tell." if sparse else ""
        return Evaluation(conclusion, "inconclusive" if sparse else None, metrics, headline=headline)
