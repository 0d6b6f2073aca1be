"""The answer to "does this signal forecast earthquakes?"."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le
from threadpoolctl import threadpool_limits

from quakebench import (
    Context,
    Duration,
    Estimate,
    Evaluation,
    Floats,
    Ints,
    Metrics,
    Observations,
    Positive,
    Results,
    Table,
    Undefined,
    UserError,
    Verdict,
)
from quakebench.plugins.evaluators._gains import as_metrics
from quakebench.plugins.evaluators._probability_plots import signal_plots
from quakebench.plugins.evaluators._shift_test import POWER, ShiftTest, is_signal
from quakebench.plugins.evaluators._words import rival_name, with_interval
from quakebench.plugins.evaluators.classification import Classification, log_gains, rarer_times
from quakebench.plugins.numerics.anomaly_features import LONGEST
from quakebench.plugins.numerics.bootstrap import block_sums
from quakebench.plugins.numerics.shifts import autocorrelation, family_test, spread_lags

LEVEL, MIN_SHIFTS, MAX_TRIES = 0.05, 19, 1000
_TOGETHER = "all signals together"
_Setting = tuple[Any, ...]


@dataclass(frozen=True)
class Try:
    """One signal under one setting."""

    setting: dict[str, Any]
    signal: str
    test: ShiftTest
    observations: Observations

    @property
    def n_events(self) -> int:
        """The test windows with an earthquake."""
        return int(self.test.results.samples.y.sum())


class SignalTest(Classification, name="signal_test"):
    """Tests baseline plus signal against baseline alone, with time shifts of the signal as the null.

    Each signal is tried alone, and several also together, under every listed magnitude, radius and window.
    `p_value` is corrected for all those tries, and the other results are of the best. The verdict is skill if the
    gain is positive and `p_value` is at most 0.05. Otherwise a precursor is planted, to find the smallest that
    these data would have revealed.
    """

    headline = ("info_gain", "p_value", "n_target_events")

    n_shifts: Annotated[int, Ge(MIN_SHIFTS), Le(100_000)] = 999
    """How many shifts form the null."""
    magnitudes: tuple[float, ...] = ()
    """The smallest magnitudes to try. By default, the sampler's own."""
    radii_km: tuple[Positive, ...] = ()
    """The radii to try. By default, the dataset's own."""
    windows: tuple[Duration, ...] = ()
    """The windows to try. By default, the sampler's own."""

    def evaluate(self, results: Results, context: Context) -> Evaluation:
        # The refits are thousands of small products. On a busy machine, BLAS threads would only wait for each other.
        with threadpool_limits(1, "blas"):
            return self._test(results, context)

    def _test(self, results: Results, context: Context) -> Evaluation:
        every = list(self._tries(results, context))
        tries = [each for each in every if self._shortfall(each) is None]
        if not tries:
            return self._too_little(max(every, key=lambda each: each.n_events), context)
        lags, gains = self.null(tries, context)
        p_values, scores, thresholds = family_test(gains, LEVEL)
        order = np.lexsort((-scores, gains[:, 0] <= 0))
        best, p_value = tries[order[0]], float(p_values[order[0]])
        found = best.test.results if len(every) == 1 else best.test.results.rerun(best.observations)
        compared = found.samples, found.forecast, best.test.results.baseline
        gain, by_sample = self.gain(*compared, context), log_gains(*compared)
        distinct = _distinct_shifts(best, gains.shape[1] - 1)
        metrics: Metrics = {
            **as_metrics("info_gain", gain),
            "p_value": p_value,
            "n_target_events": best.n_events,
        }
        metrics |= {"n_tries": len(tries), "n_shifts": gains.shape[1] - 1, "n_distinct_shifts": distinct}
        metrics["control_info_gain"] = np.median(gains[order[0], 1:]) / best.n_events
        paragraphs = [_findings(best, gain, p_value, metrics, len(every) - len(tries))]
        verdict: Verdict = "skill"
        if gains[order[0], 0] > 0 and p_value <= LEVEL:
            by_block = block_sums(by_sample[:, None], self.blocks(found.samples))
            metrics["best_block_share"] = share = by_block.max() / by_block.sum()
            caution = " So it may rest on one sequence." if share > 0.5 else ""
            paragraphs.append(f"The best {self.block} block holds {share:.0%} of the gain.{caution}")
        else:
            at = next(each for each in order if tries[each].signal != _TOGETHER)
            effect = tries[at].test.smallest_effect(
                tries[at].observations, lags[at], max(thresholds[at], 0.0)
            )
            metrics["detectable_effect"] = (
                Undefined("no planted precursor was found") if effect is None else effect
            )
            verdict = "inconclusive" if effect is None else "no_skill"
            paragraphs.append(_power(effect, tries[at].signal))
        rows = [
            {
                **tries[at].setting,
                "signal": tries[at].signal,
                "events": tries[at].n_events,
                "info_gain": gains[at, 0] / tries[at].n_events,
                "p_value": p_values[at],
            }
            for at in order
        ]
        table = Table("tries", "Every try, best first. Each p-value is corrected for all of them.", rows)
        plots = signal_plots(*compared, by_sample, gains[order[0]] / best.n_events)
        own = {"log_gain": log_gains(results.samples, results.forecast, results.baseline)}
        headline = _headline(verdict, best, {each.signal for each in tries} - {_TOGETHER})
        return Evaluation("\n\n".join(paragraphs), verdict, metrics, own, [table], plots, headline=headline)

    def null(self, tries: list[Try], context: Context) -> tuple[list[Ints], Floats]:
        """Each try's lags, and its gains with the real signal first. All shift by the same shares of the record."""
        n_shifts = min(self.n_shifts, *(each.test.n_steps // 2 for each in tries))
        places = (np.arange(n_shifts) + np.random.default_rng(context.seed).random(n_shifts)) / n_shifts
        lags = [spread_lags(_self_correlation(each), places, LONGEST + 1) for each in tries]
        rows = context.track("Tries", range(len(tries)))
        return lags, np.array([tries[at].test.gains(tries[at].observations, [0, *lags[at]]) for at in rows])

    def evidence(self, results: Results) -> Floats | None:
        """Only from a single try. The best of several is not the run's own forecast, and was picked on test data."""
        own, settings = self._settings(results)
        alone = settings == [own] and sum(map(is_signal, results.observations.series.names)) == 1
        return super().evidence(results) if alone else None

    def _settings(self, results: Results) -> tuple[_Setting, list[_Setting]]:
        """The run's own magnitude, radius and window, and each combination to try."""
        sampler = results.study.pipeline.sampler.parameters
        own = (sampler.get("min_magnitude"), results.observations.regions[0].radius_km, sampler.get("window"))
        lists: list[Any] = [self.magnitudes, self.radii_km, self.windows]
        return own, list(
            product(*(dict.fromkeys(each or [one]) for each, one in zip(lists, own, strict=True)))
        )

    def _tries(self, results: Results, context: Context) -> Iterator[Try]:
        data, pipeline = results.observations, results.study.pipeline
        names = [name for name in data.series.names if is_signal(name)]
        if not names:
            raise UserError("There is no signal to test. Set dataset.signals=[FILE,...].")
        if self.radii_km and any(each.radius_km is None for each in data.regions):
            raise UserError("Radii need a centre. Set dataset.sites={NAME:[LATITUDE,LONGITUDE]}.")
        slot = next(name for name, step in pipeline.steps.items() if step is pipeline.sampler)
        own, settings = self._settings(results)
        if (n_tries := len(settings) * len(names)) > MAX_TRIES:
            raise UserError(
                f"That is {n_tries} tries, and the limit is {MAX_TRIES}. Choose fewer signals or settings."
            )
        for magnitude, radius_km, window in settings:
            setting = results
            if (magnitude, radius_km, window) != own:
                regions = tuple(replace(each, radius_km=radius_km) for each in data.regions)
                changes = {
                    f"preprocessor.{slot}.min_magnitude": magnitude,
                    f"preprocessor.{slot}.window": window,
                }
                setting = results.rerun(replace(data, regions=regions), parameters=changes)
            test = ShiftTest(setting, context)
            shown = {"magnitude": magnitude, "radius_km": radius_km, "window": window}
            for name in names:
                yield Try(shown, name, test, _only(setting.observations, name))
            if len(names) > 1:
                yield Try(shown, _TOGETHER, test, setting.observations)

    def _shortfall(self, one: Try) -> str | None:
        samples = one.test.results.samples
        if rarer_times(samples) < self.min_event_times:
            return (
                f"{one.n_events} of the {len(samples)} test windows have an earthquake, and a verdict needs "
                f"{self.min_event_times} with one and as many without"
            )
        if one.test.n_steps < 2 * MIN_SHIFTS:
            return f"the record has {one.test.n_steps} windows, too few for {MIN_SHIFTS} shifts"
        return None

    def _too_little(self, one: Try, context: Context) -> Evaluation:
        results, why = one.test.results, str(self._shortfall(one))
        metrics = as_metrics(
            "info_gain", self.gain(results.samples, results.forecast, results.baseline, context)
        )
        metrics |= {"p_value": Undefined(why), "n_target_events": one.n_events}
        remedy = "Try a longer record, a shorter window, or another magnitude or radius."
        return Evaluation(f"No test was made: {why}. {remedy}", "inconclusive", metrics)


def _only(observations: Observations, name: str) -> Observations:
    return observations.map_channels(
        lambda each: each if each.name == name or not is_signal(each.name) else None
    )


def _self_correlation(one: Try, kinds: tuple[str, ...] = ("",)) -> Floats:
    """Of each of the try's features that varies, in the first region. `kinds` are the ends of their names."""
    samples = one.test.features(one.observations)
    wanted = [is_signal(name) and name.endswith(kinds) for name in samples.feature_names]
    table = samples.features[: one.test.n_steps, wanted]
    varying = table[:, np.nanstd(table, axis=0) > 1e-9]
    return autocorrelation(varying) if varying.size else np.zeros((len(table), 1))


def _distinct_shifts(one: Try, n_shifts: int) -> int:
    """Two shifts' gains correlate as the square of the signal's own correlation, so its mean counts the repeats."""
    repeats = np.mean(_self_correlation(one, (".level", ".range")) ** 2, axis=0).max()
    return round(1 / max(repeats, 1 / n_shifts))


def _headline(verdict: Verdict, best: Try, signals: set[str]) -> str:
    baseline = rival_name(best.test.results.study.baseline)
    if verdict == "skill":
        return f"Adding {best.signal} improves {baseline} of earthquakes, by more than chance explains."
    if verdict == "inconclusive":
        return "Inconclusive: no skill was found, but these data would not have shown even a large precursor."
    subject = (
        f"{best.signal} does not clearly improve"
        if len(signals) == 1
        else f"none of the {len(signals)} signals clearly improves"
    )
    return f"No skill was found: {subject} {baseline} of earthquakes."


def _findings(best: Try, gain: Estimate | Undefined, p_value: float, metrics: Metrics, n_unfit: int) -> str:
    setting, baseline = best.setting, rival_name(best.test.results.study.baseline)
    where = f" within {setting['radius_km']:g} km" if setting["radius_km"] else ""
    what = "earthquakes" if setting["magnitude"] is None else f"M >= {setting['magnitude']:g}"
    size = (
        f"undefined, because {gain.reason}"
        if isinstance(gain, Undefined)
        else with_interval(gain, " nats per event")
    )
    sentences = [
        f"For {what}{where} in windows of {setting['window']}, the gain from adding {best.signal} to {baseline} "
        f"is {size}, over {best.n_events:,} test windows with an earthquake.",
        f"Against {metrics['n_shifts']} time shifts of the signal, p = {p_value:.2g}.",
    ]
    if metrics["n_tries"] != 1:
        sentences.append(f"That is the best of {metrics['n_tries']} tries, and p is corrected for them all.")
    if n_unfit:
        sentences.append(f"Another {n_unfit} had too few earthquakes to test.")
    if (distinct := metrics["n_distinct_shifts"]) != metrics["n_shifts"] and distinct in range(100):
        sentences.append(
            f"The signal repeats itself or changes slowly, so only about {distinct} shifts are really distinct. "
            "That makes an effect of its cycle or its drift hard to show."
        )
    return " ".join(sentences)


def _power(effect: float | None, signal: str) -> str:
    if effect is None:
        return (
            f"Even a large precursor, planted in {signal}, was not reliably found, so these data cannot tell."
        )
    return (
        f"A sudden rise of {effect:.2g} standard deviations in {signal}, in the window before each earthquake, "
        f"would have been found {POWER:.0%} of the time. A smaller or a slower effect is not ruled out."
    )
