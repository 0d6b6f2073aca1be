"""Which features matter."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from quakebench import (
    Context,
    Evaluation,
    Evaluator,
    Fitted,
    Floats,
    Plot,
    PositiveInt,
    Results,
    Samples,
    Table,
    Undefined,
)
from quakebench.plugins.evaluators._drawing import draw_bars
from quakebench.plugins.evaluators._words import metric_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_SHOWN = 16


class Importance(Evaluator, name="importance"):
    """Each feature's importance on test data, beside the model's own weights.

    The test importance is how much the scorer's objective worsens when the feature is shuffled, averaged over
    the folds. A model's own weights only say what it used in training, which for a tree is often noise.
    """

    max_samples: PositiveInt = 2000
    """The most test samples to use in each fold."""

    def evaluate(self, results: Results, context: Context) -> Evaluation:
        rng, fitted = np.random.default_rng(context.seed), results.outcome.fitted
        names = fitted[0].feature_names
        if not names or any(each.feature_names != names for each in fitted):
            return Evaluation()
        losses = [
            self._shuffled(results, position, rng)
            for position in context.track("Importance", range(len(fitted)))
        ]
        losses = [each for each in losses if np.isfinite(each).all()]
        columns = {"test importance": np.mean(losses, axis=0)} if losses else {}
        weights = [_own_weights(each) for each in fitted]
        if all(each is not None for each in weights):
            columns["model weight"] = np.mean(np.array(weights), axis=0)
        if not columns:
            return Evaluation()
        order = np.argsort(-list(columns.values())[-1], kind="stable")
        rows = [
            {"feature": names[at], **{key: float(each[at]) for key, each in columns.items()}} for at in order
        ]
        objective = metric_name(results.study.scorer.objective)
        caption = (
            f"A feature's importance on test data is how much the {objective} worsens when it is shuffled."
        )
        shown = [row for row in rows if any(row[key] for key in columns)][:MAX_SHOWN] or rows[:1]
        plot = Plot("importance", caption, partial(_draw, shown, objective), (8, 1.3 + 0.19 * len(shown)))
        return Evaluation(tables=[Table("importance", caption, rows)], plots=[plot])

    def _shuffled(self, results: Results, position: int, rng: np.random.Generator) -> Floats:
        fitted, scorer = results.outcome.fitted[position], results.study.scorer
        prepared = fitted.prepare(results.observations)
        rows = prepared.inputs.index.find(results.outcome.predictions[position].samples.index)
        inputs = prepared.inputs.select(np.sort(rng.permutation(rows)[: self.max_samples]))

        sign = 1 if scorer.goals[scorer.objective] == "min" else -1

        def loss(samples: Samples) -> float:
            index, forecast = fitted.forecast(prepared, samples)
            kept = samples if index is samples.index else samples.select(samples.index.find(index))
            value = scorer.score(kept, forecast)[scorer.objective]
            return np.nan if isinstance(value, Undefined) else sign * value

        def with_shuffled(column: int) -> Samples:
            features = inputs.features.copy()
            features[:, column] = rng.permutation(features[:, column])
            return inputs.with_features(features)

        shuffled = [loss(with_shuffled(column)) for column in range(len(fitted.feature_names))]
        return np.array(shuffled) - loss(inputs)


def _own_weights(fitted: Fitted) -> Floats | None:
    weights = fitted.pipeline.model.weights(fitted.model_state)
    if (
        weights is None
        or not set(fitted.model_feature_names) <= set(fitted.feature_names)
        or not weights.sum()
    ):
        return None
    shares = dict(zip(fitted.model_feature_names, weights / weights.sum(), strict=True))
    return np.array([shares.get(name, 0.0) for name in fitted.feature_names])


def _draw(rows: Sequence[dict[str, Any]], objective: str, figure: "Figure") -> None:
    labels = {
        "test importance": f"Worsening of the test {objective} when shuffled",
        "model weight": "Share of the model's weight",
    }
    keys = [key for key in reversed(labels) if key in rows[0]]
    panels = figure.subplots(1, len(keys), sharey=True, squeeze=False)[0]
    for axes, key in zip(panels, keys, strict=True):
        draw_bars(axes, {row["feature"]: row[key] for row in rows}, labels[key], "Feature")
        axes.label_outer()
