"""What the evaluators of a laboratory study share: other targets' forecasts, and figures for each slip."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from quakebench import (
    Channel,
    Clock,
    Context,
    Floats,
    Ints,
    Observations,
    Pipeline,
    Prediction,
    Results,
    Samples,
    Undefined,
    UserError,
    fit,
)
from quakebench.plugins.datasets._lab import (
    FEATURES,
    STATES,
    WAVEFORM,
    WORDS,
    Slips,
    part,
    power_names,
    unit_of,
)

PIECE_SAMPLES = 2**22
LEAD_SHARE = 0.05
"""A fast slip is loudest a little before its labelled start, so its amplitude is sought from this share of a
cycle earlier."""


@dataclass(frozen=True)
class Curve:
    """A target's forecasts in time order. What was observed is NaN where it is unknown."""

    time_s: Floats
    observed: Floats
    forecast: Floats

    @classmethod
    def of(cls, *predictions: Prediction) -> "Curve":
        """The forecasts of one fold or of several."""
        parts = [(each.samples.index.issue_s, each.samples.y, each.forecast.values) for each in predictions]
        time_s, observed, forecast = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(time_s)
        return cls(time_s[order], observed[order], forecast[order])

    @property
    def r2(self) -> float | Undefined:
        """The coefficient of determination."""
        return r2(self.observed, self.forecast)


def r2(observed: Floats, forecast: Floats) -> float | Undefined:
    """The coefficient of determination, over the pairs that are known."""
    known = np.isfinite(observed + forecast)
    if known.sum() < 2 or not np.ptp(observed[known]):
        return Undefined(f"the {known.sum()} observed test values do not vary")
    return float(1 - np.mean((forecast - observed)[known] ** 2) / observed[known].var())


def picked(results: Results, position: int = -1) -> Observations:
    """The observations with their slips, as one fold's pipeline picked them."""
    history = results.outcome.fitted[position].prepare(results.observations).history
    if not len(Slips.of(history)):
        raise UserError(
            "This evaluator needs the slips of a laboratory record. Use it in the study lab_slip."
        )
    return history


def has_target(results: Results, target: str) -> bool:
    """Whether the record gives a label."""
    return results.study.pipeline.sampler.lacks(target, results.observations) is None


def variant(results: Results, position: int, target: str, variance_only: bool = False) -> Pipeline:
    """A fold's pipeline, with its tuned parameters, for another target or from acoustic power alone."""
    pipeline = results.outcome.fitted[position].pipeline
    sampler = pipeline.sampler.with_parameters({"variance_only": True}) if variance_only else pipeline.sampler
    steps = {name: sampler if step is pipeline.sampler else step for name, step in pipeline.steps.items()}
    return replace(pipeline, steps=steps, target=target, tuner=None)


def variant_context(results: Results, position: int) -> Context:
    """The same in every evaluator, so that they agree and share their fits."""
    return results.context.unrecorded().child(f"variant_{position + 1}")


def tested(results: Results, position: int, target: str, variance_only: bool = False) -> Prediction:
    """A fold's test forecasts of any target, labelled or not. For the study's own target they are the run's."""
    fitted, fold = results.outcome.fitted[position], results.folds[position]
    if variance_only or target != fitted.pipeline.target:
        pipeline = variant(results, position, target, variance_only)
        fitted = fit(pipeline, results.observations, fold, variant_context(results, position))
    return fitted.predict(results.observations, fold.test)


def tested_curve(results: Results, target: str) -> Curve:
    """The test forecasts of any target, over all folds."""
    return Curve.of(*(tested(results, at, target) for at in range(len(results.folds))))


def axis_label(results: Results, target: str) -> str:
    """A target's name with its unit."""
    if target not in STATES:
        return f"{WORDS[target].capitalize()} (s)"
    unit = unit_of(results.observations, target)
    if target != "displacement":
        return f"{'Detrended thickness' if target == 'thickness' else 'Shear stress'} ({unit})"
    rate = results.study.pipeline.sampler.parameters.get("displacement") == "rate"
    return f"Slip rate ({unit}/s)" if rate else f"Slip in the cycle ({unit})"


def acoustic_power(samples: Samples) -> tuple[str, Floats] | None:
    """The name and the values of the first feature that measures a window's power."""
    names = power_names(samples.feature_names)
    return (names[0], samples.features[:, samples.feature_names.index(names[0])]) if names else None


def amplitudes(observations: Observations) -> Floats:
    """The largest absolute acoustic value in each slip. It is NaN without a waveform or a table of extremes."""
    slips = Slips.of(observations)
    extremes = [each for name, each in part(observations, FEATURES).items() if name.lower() in ("min", "max")]
    channels = list(part(observations, WAVEFORM).values()) or extremes
    lead_s = LEAD_SHARE * np.diff(slips.start_s, prepend=slips.start_s[:1])
    end_s = slips.end_s if np.isfinite(slips.end_s).any() else slips.start_s
    largest = np.full(len(slips), np.nan)
    for channel in channels:
        rows = zip(
            _rows_at(channel, slips.start_s - lead_s), _rows_at(channel, np.nan_to_num(end_s)), strict=True
        )
        largest = np.fmax(largest, [_largest(channel, first, last + 1) for first, last in rows])
    return np.where(np.isfinite(end_s) & (largest > 0), largest, np.nan)


def _rows_at(channel: Channel, time_s: Floats) -> Ints:
    if isinstance(channel.times, Clock):
        return np.round((time_s - channel.times.start_s) / channel.times.step_s).astype(np.intp)
    return np.searchsorted(channel.known_s, time_s)


def _largest(channel: Channel, start: int, stop: int) -> float:
    if start < 0 or stop > len(channel):
        return np.nan
    pieces = (channel.read(at, min(at + PIECE_SAMPLES, stop)) for at in range(start, stop, PIECE_SAMPLES))
    ends = [float(extreme.reduce(piece)) for piece in pieces for extreme in (np.fmin, np.fmax)]
    return float(np.fmax.reduce(np.abs(ends), initial=0.0))


def ahead_of_slips(slips: Slips, time_s: Floats, values: Floats, span_s: float) -> Floats:
    """For each slip, the median of some values over `span_s` from when the slip before was known to be over.

    The span depends only on the past. The result is NaN if the slip starts within it, or if the values do not
    cover it.
    """
    from_s: Floats = np.r_[np.nan, slips.over_s[:-1]]
    medians = np.full(len(slips), np.nan)
    first, last = np.searchsorted(time_s, from_s), np.searchsorted(time_s, from_s + span_s, "right")
    covered = (
        (from_s >= time_s[0]) & (from_s + span_s < np.minimum(slips.start_s, time_s[-1])) & (last > first)
    )
    for number in np.flatnonzero(covered):
        medians[number] = np.median(values[first[number] : last[number]])
    return medians


def slip_times(slips: Slips, curves: Mapping[str, Curve], span_s: float) -> dict[str, Floats]:
    """Each slip's forecast time since the last one started and, where the end is forecast too, its duration."""
    turns = {
        target: ahead_of_slips(slips, each.time_s, each.time_s + each.forecast, span_s)
        for target, each in curves.items()
    }
    times = {"interval": turns["time_to_failure"] - np.r_[np.nan, slips.start_s[:-1]]}
    if "time_to_end" in turns:
        times["duration"] = turns["time_to_end"] - turns["time_to_failure"]
    return times


def time_targets(results: Results) -> list[str]:
    """The time labels that the record gives."""
    return [target for target in ("time_to_failure", "time_to_end") if has_target(results, target)]


def training_cycle_s(results: Results, position: int) -> float:
    """The mean cycle in a fold's training data."""
    fitted = results.outcome.fitted[position]
    return next(state.cycle_s for state in fitted.states.values() if hasattr(state, "cycle_s"))
