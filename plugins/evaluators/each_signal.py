"""Which signal carries the skill."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from quakebench import (
    Channel,
    Context,
    Estimate,
    Evaluation,
    Evaluator,
    Metrics,
    Plot,
    Results,
    Table,
    Undefined,
)
from quakebench.plugins.evaluators._drawing import draw_intervals
from quakebench.plugins.evaluators._gains import as_metrics, beats
from quakebench.plugins.evaluators._words import gain_label

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class EachSignal(Evaluator, name="each_signal"):
    """Reruns the pipeline on each signal alone, and says which of them beat the baseline.

    The intervals are widened for the number of signals (Bonferroni), so that trying many does not find one
    by chance. A well is not corrected for a pressure channel that has been left out.
    """

    def evaluate(self, results: Results, context: Context) -> Evaluation:
        names, scorer = results.observations.series.names, results.study.scorer
        if not names:
            return Evaluation()
        level, metric = 1 - 0.05 / len(names), scorer.gain_name(results.forecast)
        gains: dict[str, Estimate | Undefined] = {}
        for name in context.track("Each signal", names):
            alone = results.rerun(results.observations.map_channels(partial(_only, name)))
            gains[name] = scorer.gain(alone.samples, alone.forecast, alone.baseline, context, level)
        known = {name: gain for name, gain in gains.items() if isinstance(gain, Estimate)}
        found = [name for name, gain in known.items() if beats(gain)]
        metrics: Metrics = {}
        for name, gain in gains.items():
            metrics |= as_metrics(f"alone/{name}/{metric}", gain)
        conclusion = (
            f"Signals that beat the baseline on their own: {', '.join(found) or 'none'}. "
            f"Rejected: {', '.join(name for name in known if name not in found) or 'none'}."
        )
        caption = f"Each signal's gain over the baseline on its own, with {level:.1%} intervals."
        rows = [
            {"signal": name, **gain.metrics(metric), "skill": name in found} for name, gain in known.items()
        ]
        plot = Plot("each_signal", caption, partial(_draw, known, metric), (8, 1.2 + 0.3 * len(known)))
        return Evaluation(
            conclusion, metrics=metrics, tables=[Table("each_signal", caption, rows)], plots=[plot]
        )


def _only(name: str, channel: Channel) -> Channel | None:
    return channel if channel.name == name else None


def _draw(gains: Mapping[str, Estimate], metric: str, figure: "Figure") -> None:
    draw_intervals(figure.subplots(), gains, gain_label(metric), "Signal")
