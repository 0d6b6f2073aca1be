"""The size of the next slip, as in Figure 4 of Hulbert et al."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated

import numpy as np
from annotated_types import Ge, Le

from quakebench import (
    Context,
    Evaluation,
    Evaluator,
    Floats,
    Metrics,
    Plot,
    Results,
    Share,
    Table,
    Undefined,
    out_of_fold,
)
from quakebench.plugins.datasets._lab import Slips
from quakebench.plugins.evaluators._drawing import draw_bars, legend_above
from quakebench.plugins.evaluators._lab_results import (
    Curve,
    acoustic_power,
    ahead_of_slips,
    amplitudes,
    picked,
    r2,
    slip_times,
    tested,
    time_targets,
    training_cycle_s,
    variant,
    variant_context,
)
from quakebench.plugins.evaluators._words import shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MIN_TRAINING_SLIPS, MIN_TEST_SLIPS = 10, 5


@dataclass(frozen=True)
class SlipTable:
    """Slips with the inputs of the second stage."""

    start_s: Floats
    inputs: dict[str, Floats]
    magnitude: Floats

    @property
    def x(self) -> Floats:
        """The inputs as an array."""
        return np.column_stack(list(self.inputs.values()))

    def select(self, rows: np.ndarray) -> "SlipTable":
        """Some of the slips."""
        inputs = {name: each[rows] for name, each in self.inputs.items()}
        return SlipTable(self.start_s[rows], inputs, self.magnitude[rows])


class NextSlip(Evaluator, name="next_slip"):
    """The second stage: boosted trees that forecast the next slip's amplitude A, and its magnitude M = log10 A.

    Their inputs are the forecast interval and duration, the acoustic power and the last magnitude, all known early
    in the cycle. They train on out-of-fold forecasts of the two times. A is the largest absolute value of the
    signal during the slip, so it needs a waveform, or a table with `min` and `max`.
    """

    targets = ("value",)

    n_models: Annotated[int, Ge(2), Le(1000)] = 50
    """How many separately seeded models."""
    span_share: Share = 0.25
    """The span after each slip from which the next is forecast, as a share of the mean training cycle."""

    def evaluate(self, results: Results, context: Context) -> Evaluation:
        if not np.isfinite(amplitudes(picked(results))).any():
            return _skipped("the record has no waveform, and so no amplitudes")
        folds = [
            self.slip_tables(results, at) for at in context.track("Next slip", range(len(results.folds)))
        ]
        n_train, n_test = min(len(train.x) for train, _ in folds), sum(len(test.x) for _, test in folds)
        if n_train < MIN_TRAINING_SLIPS or n_test < MIN_TEST_SLIPS:
            return _skipped(
                f"there are {n_train} slips to train on and {n_test} to test, and it needs {MIN_TRAINING_SLIPS} and "
                f"{MIN_TEST_SLIPS}"
            )
        fits = [self._forecasts(train, test, context) for train, test in folds]
        forecasts, weights = (
            np.hstack([each for each, _ in fits]),
            np.mean([each for _, each in fits], axis=0),
        )
        start_s = np.concatenate([test.start_s for _, test in folds])
        magnitude = np.concatenate([test.magnitude for _, test in folds])
        metrics: Metrics = {"n_next_slip_train": n_train, "n_next_slip_test": n_test}
        metrics |= _spread("magnitude", magnitude, forecasts) | _spread(
            "amplitude", 10**magnitude, 10**forecasts
        )
        scores = " and ".join(
            f"{shown(metrics[f'{name}_r2_mean'])} (standard deviation {shown(metrics[f'{name}_r2_std'])}) for {name}"
            for name in ("amplitude", "magnitude")
        )
        conclusion = (
            f"For the next slip, over {self.n_models} models and {n_test} test slips, mean R2 is {scores}."
        )
        mean = forecasts.mean(axis=0)
        rows = [
            {
                "start (s)": time_s,
                "amplitude": 10**true,
                "forecast amplitude": 10**own,
                "magnitude": true,
                "forecast magnitude": own,
            }
            for time_s, true, own in zip(start_s, magnitude, mean, strict=True)
        ]
        shares = dict(zip(folds[0][0].inputs, weights.tolist(), strict=True))
        draw = partial(
            _draw, start_s, 10**magnitude, 10**mean, 10 ** np.quantile(forecasts, [0, 1], axis=0), shares
        )
        caption = "The amplitude of each test slip. Bars span the models' forecasts."
        tables = [
            Table("next_slip", "Each test slip, with the models' mean forecast of its magnitude.", rows)
        ]
        return Evaluation(
            conclusion, None, metrics, tables=tables, plots=[Plot("next_slip", caption, draw, (9, 3))]
        )

    def slip_tables(self, results: Results, position: int) -> tuple[SlipTable, SlipTable]:
        """A fold's training slips, with out-of-fold first-stage forecasts, and its test slips."""
        observations, fold, targets = (
            picked(results, position),
            results.folds[position],
            time_targets(results),
        )
        slips, magnitude = Slips.of(observations), np.log10(amplitudes(observations))
        span_s, context = (
            self.span_share * training_cycle_s(results, position),
            variant_context(results, position),
        )
        known = {"last magnitude": np.r_[np.nan, magnitude[:-1]]}
        samples = results.outcome.fitted[position].prepare(results.observations).samples
        if power := acoustic_power(samples):
            known["acoustic power"] = ahead_of_slips(slips, samples.index.issue_s, power[1], span_s)

        def table(curves: dict[str, Curve]) -> SlipTable:
            times = {f"forecast {name}": each for name, each in slip_times(slips, curves, span_s).items()}
            every = SlipTable(slips.start_s, times | known, magnitude)
            return every.select(np.isfinite(every.x.sum(axis=1) + magnitude))

        train = table(
            {
                target: Curve.of(
                    out_of_fold(variant(results, position, target), results.observations, fold, context)
                )
                for target in targets
            }
        )
        test = table({target: Curve.of(tested(results, position, target)) for target in targets})
        return train.select(~np.isin(train.start_s, test.start_s)), test

    def _forecasts(self, train: SlipTable, test: SlipTable, context: Context) -> tuple[Floats, Floats]:
        """Magnitudes as models by test slips, and the mean weight of each input."""
        from xgboost import XGBRegressor

        settings = {
            "n_estimators": 60,
            "max_depth": 3,
            "learning_rate": 0.1,
            "subsample": 0.7,
            "colsample_bynode": 0.7,
        }
        models = [
            XGBRegressor(
                **settings,
                importance_type="total_gain",
                n_jobs=1,
                random_state=context.child(str(number)).seed,
            ).fit(train.x, train.magnitude)
            for number in range(self.n_models)
        ]
        forecasts = np.array([model.predict(test.x) for model in models], dtype=float)
        return forecasts, np.mean([model.feature_importances_ for model in models], axis=0)


def _skipped(reason: str) -> Evaluation:
    metrics: Metrics = {f"{name}_r2_mean": Undefined(reason) for name in ("amplitude", "magnitude")}
    return Evaluation(f"The size of the next slip was not forecast: {reason}.", None, metrics)


def _spread(name: str, observed: Floats, forecasts: Floats) -> Metrics:
    scores = [r2(observed, each) for each in forecasts]
    if isinstance(scores[0], Undefined):
        return {f"{name}_r2_mean": scores[0], f"{name}_r2_std": scores[0]}
    values = np.array(scores, dtype=float)
    return {f"{name}_r2_mean": float(values.mean()), f"{name}_r2_std": float(values.std(ddof=1))}


def _draw(
    start_s: Floats,
    observed: Floats,
    forecast: Floats,
    extremes: Floats,
    shares: dict[str, float],
    figure: "Figure",
) -> None:
    sizes, weights = figure.subplots(1, 2, width_ratios=(3, 1))
    sizes.vlines(start_s, *extremes, color="C0", linewidth=0.8)
    sizes.plot(start_s, observed, "C1o", fillstyle="none", label="observed")
    sizes.plot(start_s, forecast, "C0s", fillstyle="none", label="forecast")
    sizes.set(xlabel="Start of the slip (s)", ylabel="Amplitude (signal's units)")
    legend_above(sizes)
    draw_bars(weights, shares, "Share of the trees' gain", "Input")
