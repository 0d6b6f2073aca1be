"""The control for a study of signals."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from quakebench import (
    DAY_S,
    Channel,
    Context,
    Count,
    Duration,
    Estimate,
    Evaluation,
    Evaluator,
    Floats,
    Metrics,
    Plot,
    Results,
    Table,
    Undefined,
    duration_s,
)
from quakebench.plugins.evaluators._drawing import draw_bars, legend_above
from quakebench.plugins.evaluators._gains import as_metrics, beats
from quakebench.plugins.evaluators._words import comparison, lead_metric, metric_name, shown
from quakebench.plugins.numerics.bins import bin_statistics
from quakebench.plugins.numerics.shifts import autocorrelation, choose_lags

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MIN_SHIFTS_FOR_P = 19


class ShiftedSignals(Evaluator, name="shifted_signals"):
    """Reruns the whole pipeline with the signals shifted in time, and the earthquakes left where they are.

    Shifted signals keep their own structure and can foretell nothing, so whatever they score is not skill.
    The shift wraps round the record. It is longer than the signals' memory and the feature window, and is
    chosen to leave them least correlated with themselves. Metrics start with `control_`.
    """

    n_shifts: Count = 1
    """How many shifts. From 19 on, they also give `p_value`."""
    min_shift: Duration = "60D"
    """The shortest shift."""

    def evaluate(self, results: Results, context: Context) -> Evaluation:
        if not self.n_shifts or not len(results.observations.series):
            return Evaluation(
                "No control was run." if len(results.observations.series) else "There is no signal to shift."
            )
        index = results.all_samples.index
        step_s = float(np.median(np.diff(np.unique(index.issue_s))))
        correlation = _self_correlation(results, step_s)
        shortest_s = max(duration_s(self.min_shift), float(np.max(index.known_s - index.start_s)))
        lags = choose_lags(correlation, self.n_shifts, int(np.ceil(shortest_s / step_s)))
        if not len(lags):
            return Evaluation(
                f"The record is too short for a control shifted by {self.min_shift} or more.",
                "inconclusive",
                headline="Inconclusive: the record is too short to compare the signals with shifted copies.",
            )
        worst = np.abs(correlation).max(axis=1)
        controls = [
            self._control(results, lag * step_s, context)
            for lag in context.track("Shifted signals", list(lags))
        ]
        scorer, gains = results.study.scorer, [gain for _, gain in controls]
        name, lead = scorer.gain_name(results.forecast), lead_metric(results)
        days = np.round(lags * step_s / DAY_S, 2)
        metrics: Metrics = {
            f"control_{key}": _mean([each[key] for each, _ in controls]) for key in controls[0][0]
        }
        metrics |= {"control_shift_days": days[0], "control_correlation": worst[lags].max()}
        metrics |= as_metrics(f"{name}_over_control", gains[0])
        real, control = results.score()[lead], metrics[f"control_{lead}"]
        how = f"by {days[0]:,.0f} days" if len(lags) == 1 else f"in {len(lags)} ways"
        judged = _judge(gains, name, bool(results.leaks))
        said = (
            f"As a control, the signals were shifted {how}, so that they correlate with the originals by at most "
            f"{worst[lags].max():.2f}. {metric_name(lead)} is then {shown(control)}, against {shown(real)} for the "
            f"unshifted signals. {judged.conclusion}"
        ).strip()
        if results.leaks and judged.verdict != "skill" and _both_high(results, lead, real, control):
            said += " Shifted signals foretell nothing, so such a score comes from the leak and not from precursors."
        rows = [
            {"shift (days)": day, "correlation": worst[lag], **scores}
            for day, lag, (scores, _) in zip(days, lags, controls, strict=True)
        ]
        bars = {
            "unshifted signals": real,
            "shifted signals": control,
            "baseline": results.score(results.baseline)[lead],
        }
        caption = "The same pipeline on real and on shifted signals, and how the shift was chosen."
        draw = partial(_draw, metric_name(lead), bars, worst, lags, step_s / DAY_S)
        return replace(
            judged,
            conclusion=said,
            metrics=metrics | judged.metrics,
            tables=[Table("control", "Scores with the signals shifted in time.", rows)],
            plots=[Plot("control", caption, draw, (8, 2.6))],
        )

    def _control(
        self, results: Results, shift_s: float, context: Context
    ) -> tuple[Metrics, Estimate | Undefined]:
        """One shift's scores, and the real model's gain over it."""
        control = results.rerun(results.observations.map_channels(partial(shifted, shift_s=shift_s)))
        scorer, rows = results.study.scorer, control.samples.index.find(results.samples.index)
        samples, forecast = results.samples.select(rows >= 0), control.forecast.select(rows[rows >= 0])
        over_baseline = scorer.gain(samples, forecast, results.baseline.select(rows >= 0), context)
        scores = scorer.score(samples, forecast)
        scores[scorer.gain_name(forecast)] = (
            over_baseline.value if isinstance(over_baseline, Estimate) else over_baseline
        )
        return scores, scorer.gain(samples, results.forecast.select(rows >= 0), forecast, context)


def shifted(channel: Channel, shift_s: float) -> Channel:
    """Readings delayed round the record, at the same times and with the same gaps, so the samples stay the same."""
    valid = np.isfinite(channel.values)
    if valid.sum() < 2:
        return channel
    time_s, values = channel.time_s[valid], channel.values.copy()
    spacing_s = (time_s[-1] - time_s[0]) / (len(time_s) - 1)
    steps = round(shift_s / spacing_s) % len(time_s)
    # A short channel could come full circle, and so be left where it was.
    margin = (
        min(len(time_s) // 4, round(shift_s / spacing_s)) if shift_s > 0.9 * len(time_s) * spacing_s else 0
    )
    values[valid] = np.roll(values[valid], int(np.clip(steps, margin, len(time_s) - margin)))
    return channel.with_values(values)


def _self_correlation(results: Results, step_s: float) -> Floats:
    """The autocorrelation of each channel's mean and range in each step of the study's period."""
    edges_s = np.arange(*results.observations.period_s, step_s)
    valid = [channel.valid() for channel in results.observations.series]
    tables = [
        bin_statistics(each.values, np.searchsorted(each.time_s, edges_s), ["mean", "range"])
        for each in valid
    ]
    varying = [
        column for table in tables for column in table.T if len(np.unique(column[np.isfinite(column)])) > 1
    ]
    return autocorrelation(np.column_stack(varying)) if varying else np.zeros((len(edges_s), 1))


def _judge(gains: list[Estimate | Undefined], name: str, leaks: bool) -> Evaluation:
    """Whether the real signals beat the first shift or, given enough shifts, nearly all of them."""
    first, known = gains[0], [each for each in gains if isinstance(each, Estimate)]
    if not known:
        return Evaluation("" if leaks else comparison("the control", name, first))
    beaten, said = beats(first), comparison("the control", name, first)
    metrics: Metrics = {}
    if len(known) >= MIN_SHIFTS_FOR_P:
        as_good = sum(each.value <= 0 for each in known)
        metrics["p_value"] = p_value = (1 + as_good) / (1 + len(known))
        beaten = p_value <= 0.05
        said = f"{as_good} of {len(known)} shifts did as well as the real signals (p = {p_value:.2g})."
    if beaten:
        return Evaluation(said, "skill", metrics)
    headline = "No skill was found in the signals: they do not clearly beat copies that are shifted in time."
    return Evaluation(said, "no_skill", metrics, headline=headline)


def _both_high(results: Results, metric: str, *scores: float | Undefined) -> bool:
    """Whether scores that are 0 by chance lie well above it: over 0.2, and three standard errors of a correlation."""
    least = max(0.2, 3 / np.sqrt(len(np.unique(results.samples.index.issue_s))))
    return metric in ("mcc", "r", "r2") and all(
        not isinstance(each, Undefined) and each > least for each in scores
    )


def _mean(values: list[float | Undefined]) -> float | Undefined:
    known = [each for each in values if not isinstance(each, Undefined)]
    return float(np.mean(known)) if known else values[0]


def _draw(
    metric: str,
    bars: Mapping[str, float | Undefined],
    worst: Floats,
    lags: np.ndarray,
    step_days: float,
    figure: "Figure",
) -> None:
    scores, choice = figure.subplots(1, 2)
    lengths = {
        f"{name}: {shown(each)}": 0 if isinstance(each, Undefined) else each for name, each in bars.items()
    }
    draw_bars(scores, lengths, f"{metric} on test data", "Forecast")
    scores.axvline(0, color="0.4", linewidth=0.8)
    scores.set_xlim(min(-0.1, 1.1 * min(lengths.values())), max(1, *lengths.values()))
    choice.plot(np.arange(len(worst)) * step_days, worst, color="0.65", linewidth=0.5)
    choice.plot(lags * step_days, worst[lags], "o", color="C1", label="chosen shift", clip_on=False)
    choice.set(xlabel="Shift (days)", ylabel="Largest self-correlation", ylim=(0, 1.02))
    legend_above(choice)
