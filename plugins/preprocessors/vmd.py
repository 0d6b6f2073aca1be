"""Removal of the trend and the tides by variational mode decomposition."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from annotated_types import Ge, Le, Lt

from quakebench import (
    Channel,
    Clock,
    Context,
    Count,
    Duration,
    Floats,
    LearnedStep,
    Mask,
    NonNegative,
    Observations,
    Positive,
    PositiveInt,
    UserError,
    check_extra,
    duration_s,
    unknown,
)
from quakebench.plugins.numerics.causal_modes import Increments
from quakebench.plugins.preprocessors._network import Modes, gridded, label_of, on_grid, outline

if TYPE_CHECKING:
    from quakebench.plugins.numerics.vmd import Decomposition

_TREND_READINGS = 10


@dataclass(frozen=True)
class _Learned(Modes):
    step_s: float
    increments: Increments
    weights: Floats


class Vmd(LearnedStep, name="vmd"):
    """Decomposes each channel into modes, and removes those that hold the trend and the tides.

    By default the centre frequencies come from the training data, and each reading is decomposed from its own past
    and an autoregressive forecast. Short gaps are bridged by that forecast, and are never scored.
    """

    takes = "observations"
    gives = "observations"

    n_modes: Annotated[int, Ge(1), Le(32)] = 5
    """How many modes."""
    alpha: Positive = 2000.0
    """The larger it is, the narrower each mode's band."""
    tau: Annotated[float, Ge(0), Lt(4)] = 0.0
    """The step of the dual ascent, which makes the modes add up to the signal. 0 leaves noise out of them."""
    dc: bool = True
    """Hold the first mode at zero frequency."""
    init: Literal["zero", "uniform", "random"] = "uniform"
    """Where the centre frequencies start."""
    seed: Count = 0
    """For the random start."""
    tol: NonNegative = 1e-7
    """Stop when the modes change by less than this."""
    max_iterations: Annotated[int, Ge(1), Le(100_000)] = 500
    """vmdpy has its own limit of 500."""
    backend: Literal["builtin", "vmdpy"] = "builtin"
    """vmdpy is the reference. It is slow, and needs about 100 kB for each reading."""
    drop: list[Count] | None = None
    """Remove these modes, counted from 0, in place of those in the two bands below."""
    tide_band: tuple[Duration, Duration] | None = ("10h", "30h")
    """Remove the modes whose centre periods lie between these."""
    trend_period: Duration | None = None
    """Remove the modes with a longer centre period. By default 30 hours, or 10 readings if that is longer."""
    keep_remainder: bool = True
    """Keep the part of the signal that is in no mode. Otherwise the output is the sum of the other modes."""
    causal: bool = True
    """Otherwise the training record, and all that follows it, are each decomposed whole."""
    order: Annotated[int, Ge(1), Le(1000)] = 48
    """The order of the autoregression, which forecasts the changes between readings."""
    span: Annotated[int, Ge(8), Le(10_000)] = 256
    """How many readings of the past, and of the forecast, are decomposed."""
    max_gap: PositiveInt = 24
    """The most readings to bridge. After a longer gap, `order` readings are not scored."""

    def check(self) -> None:
        if self.backend == "vmdpy":
            check_extra("vmdpy", "vmdpy", "backend=vmdpy")
        if self.drop and max(self.drop) >= self.n_modes:
            raise UserError(
                f"drop={self.drop} names a mode beyond the last. Count from 0 to {self.n_modes - 1}."
            )

    def looks_ahead(self) -> str | None:
        return None if self.causal else "it decomposes whole records, so a step leaks into the days before it"

    def fit(self, data: Observations, context: Context) -> dict[str, Modes]:
        return {label_of(each): self._learn(each) for each in context.track("VMD", data.series.channels)}

    def apply(self, state: dict[str, _Learned], data: Observations) -> Observations:
        def clean(channel: Channel) -> Channel | None:
            if not len(channel):
                return None
            if (learned := state.get(label_of(channel))) is None:
                raise unknown("channel, not among those trained on:", label_of(channel), state)
            clock, table = on_grid([channel])
            if not np.isclose(clock.step_s, learned.step_s, rtol=0.01):
                raise UserError(
                    f"{learned.label} is read every {clock.step_s:g} s, and was trained on readings every "
                    f"{learned.step_s:g} s. Use data at the rate of the training data."
                )
            if self.causal:
                values = learned.increments.filtered(table[:, 0], learned.weights, self.max_gap)
            else:
                records = np.split(
                    table[:, 0], [max(0, round((learned.end_s - clock.start_s) / clock.step_s))]
                )
                values = np.concatenate([self._whole(each, clock) for each in records])
            # What is left has no trend, so single precision holds it, in half the memory.
            return gridded(channel, clock, values.astype(np.float32))

        return data.map_channels(clean)

    def _learn(self, channel: Channel) -> _Learned:
        from quakebench.plugins.numerics.vmd import settled_gains

        if (count := len(channel.valid())) < 2 * self.order:
            raise UserError(
                f"{label_of(channel)} has {count} readings to train on, and VMD with order={self.order} needs "
                f"{2 * self.order}. Train on a longer period, or leave the station out with dataset.stations."
            )
        clock, table = on_grid([channel])
        increments, (rows, signal) = Increments.fit(table[:, 0], self.order), _joined(table[:, 0])
        found = self._decompose(signal)
        period_s, dropped = self._dropped(found, clock)
        gains = settled_gains(
            np.linspace(0, 0.5, self.span + 1), found.center_frequencies, self.alpha, self.tau > 0
        )
        weights = increments.causal_filter(self._kept(1.0, gains, dropped))
        time_s, outlines = outline(clock.at(rows), np.vstack([signal, found.modes]).T)
        return _Learned(
            label_of(channel),
            channel.unit,
            period_s,
            dropped,
            time_s,
            outlines.transpose(2, 0, 1),
            clock.at(len(table)),
            clock.step_s,
            increments,
            weights,
        )

    def _whole(self, record: Floats, clock: Clock) -> Floats:
        output = np.full(len(record), np.nan)
        if np.isfinite(record).any():
            rows, signal = _joined(record)
            found = self._decompose(signal)
            output[rows] = self._kept(signal, found.modes, self._dropped(found, clock)[1])
        return np.where(np.isfinite(record), output, np.nan)

    def _kept(self, whole: Floats | float, modes: Floats, dropped: Mask) -> Floats:
        if self.keep_remainder:
            return whole - modes[dropped].sum(axis=0)
        if dropped.all():
            raise UserError(
                f"All {self.n_modes} modes are dropped. Raise n_modes, or set keep_remainder=true."
            )
        return modes[~dropped].sum(axis=0)

    def _decompose(self, signal: Floats) -> "Decomposition":
        from quakebench.plugins.numerics.vmd import vmd
        from quakebench.plugins.numerics.vmd_reference import with_vmdpy

        settings = (self.n_modes, self.alpha, self.tau, self.dc, self.init, self.tol)
        if self.backend == "builtin":
            return vmd(signal, *settings, self.max_iterations, self.seed)
        try:
            return with_vmdpy(signal, *settings, self.seed)
        except ValueError as error:
            raise UserError(str(error)) from error

    def _dropped(self, found: "Decomposition", clock: Clock) -> tuple[Floats, Mask]:
        with np.errstate(divide="ignore"):
            period_s = clock.step_s / np.abs(found.center_frequencies)
        if self.drop is not None:
            return period_s, np.isin(np.arange(self.n_modes), self.drop)
        usual_s = max(duration_s("30h"), _TREND_READINGS * clock.step_s)
        dropped = period_s >= (duration_s(self.trend_period) if self.trend_period else usual_s)
        if self.tide_band:
            shortest_s, longest_s = sorted(map(duration_s, self.tide_band))
            dropped |= (period_s >= shortest_s) & (period_s <= longest_s)
        return period_s, dropped


def _joined(record: Floats) -> tuple[np.ndarray, Floats]:
    """The rows from a record's first reading to its last, and their values with straight lines across gaps."""
    known = np.flatnonzero(np.isfinite(record))
    rows = np.arange(known[0], known[-1] + 1)
    return rows, np.interp(rows, known, record[known])
