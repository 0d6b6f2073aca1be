"""How much a score owes to chance in the split and the fit."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from quakebench import (
    Context,
    Evaluation,
    Evaluator,
    Floats,
    Metrics,
    Plot,
    PositiveInt,
    Results,
    Table,
    Undefined,
)
from quakebench.plugins.evaluators._drawing import legend_above
from quakebench.plugins.evaluators._words import lead_metric, metric_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Repeats(Evaluator, name="repeats"):
    """Repeats the study with further seeds, and gives each score's mean and spread.

    A seed changes the resampling, the model and any random split. Metrics start with `repeats_`.
    """

    n: PositiveInt = 10
    """How many seeds, the run's own included."""
    retune: bool = True
    """Whether each repeat is tuned afresh. If not, it keeps the run's parameters, which is quick but flatters
    a new split whose test samples helped to choose them."""

    def evaluate(self, results: Results, context: Context) -> Evaluation:
        first = results.context.seed
        seeds = context.track("Repeats", range(first + 1, first + self.n))
        scores = [results.score(), *(results.rerun(seed=seed, retune=self.retune).score() for seed in seeds)]
        known = {
            name: np.array([each[name] for each in scores if not isinstance(each[name], Undefined)])
            for name in scores[0]
        }
        metrics: Metrics = {}
        for name, values in known.items():
            if len(values) > 1 and np.isfinite(values).all():
                metrics |= {f"repeats_{name}_mean": values.mean(), f"repeats_{name}_std": values.std(ddof=1)}
        rows = [{"seed": first + number, **each} for number, each in enumerate(scores)]
        table, lead = Table("repeats", "Scores with each seed.", rows), lead_metric(results)
        if f"repeats_{lead}_mean" not in metrics:
            return Evaluation(metrics=metrics, tables=[table])
        values, label = known[lead], metric_name(lead)
        kept = "" if self.retune or results.study.pipeline.tuner is None else ", keeping the tuned parameters"
        conclusion = (
            f"Over {len(values)} seeds{kept}, {label} has mean {values.mean():.2f} and ranges from "
            f"{values.min():.2f} to {values.max():.2f}."
        )
        draw = partial(_draw, values, scores[0][lead], label)
        plot = Plot("repeats", f"The spread of {label} over seeds{kept}.", draw, (8, 2.4))
        return Evaluation(conclusion, metrics=metrics, tables=[table], plots=[plot])


def _draw(values: Floats, own: float | Undefined, label: str, figure: "Figure") -> None:
    axes = figure.subplots()
    axes.hist(values, bins=20, color="0.7")
    if not isinstance(own, Undefined):
        axes.axvline(own, color="C0", label="this run")
        legend_above(axes)
    axes.set(xlabel=f"{label} on test data", ylabel="Number of seeds")
    axes.locator_params(axis="y", integer=True)
