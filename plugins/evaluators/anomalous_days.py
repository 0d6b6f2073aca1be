"""Anomalous days from the errors of signal forecasts, and whether they gather before an earthquake."""

from typing import Annotated, ClassVar, Literal, cast

import numpy as np
from annotated_types import Ge

from quakebench import (
    DAY_S,
    Context,
    Count,
    Duration,
    Evaluation,
    Floats,
    Forecast,
    Mask,
    Metrics,
    PositiveInt,
    Results,
    Samples,
    Share,
    Table,
    Undefined,
    UserError,
    duration_s,
    to_iso,
)
from quakebench.plugins.evaluators._accumulation import accumulation
from quakebench.plugins.evaluators._band_plots import band_plot, days_plot
from quakebench.plugins.evaluators._day_tables import day_tables, rule_record
from quakebench.plugins.evaluators._days import Calendar, Flags, calibrated_flags, published_flags, with_band
from quakebench.plugins.evaluators._gains import Block, BlockScorer, forecasts_of
from quakebench.plugins.evaluators._placebos import Statistic, placebo_test
from quakebench.plugins.models._sequence import ENOUGH_DAYS, VALIDATION_SHARE


class AnomalousDays(BlockScorer, name="anomalous_days"):
    """Flags the days on which a station departs from its forecast, and tests those before an earthquake.

    The calibrated rule flags a day whose largest RMS one-step error over a period, as the median over the station's
    channels, exceeds the validation days' largest by a margin. The published rule is that of Li et al. (2025). Both
    are applied to the model and to each baseline, with their false-alarm rates on quiet days.

    `p_value` ranks the days before the earthquake among placebo windows of the test period. The day of the reading
    that includes an origin time is coseismic, and is in no window. One earthquake never gives the verdict skill.
    """

    targets = ("value",)
    goals: ClassVar = {"mae": "min", "rmse": "min", "r2": "max"}
    objective = "mae"
    headline = ("p_value", "smallest_p", "false_alarm_rate", "planted_found", "mae", "coverage")

    rule: Literal["calibrated", "published"] = "calibrated"
    """The rule that the conclusions and figures use."""
    period: Duration = "30min"
    """What each rule judges at a time. At coarser rates it is one reading."""
    margin: Annotated[float, Ge(1)] = 1.1
    """The calibrated threshold, as a multiple of the largest validation score."""
    statistic: Statistic = "anomalous_days"
    """What is compared between the days before the earthquake and the placebo windows. Fix it before looking."""
    window: Duration = "32D"
    """How many days before the earthquake, and each placebo date, it covers. Fix it before looking."""
    significance: Share = 0.05
    """The `p_value` at or under which those days are unusual."""
    aftershocks: Duration = "90D"
    """How long after the earthquake no day is quiet or in a placebo window."""
    min_magnitude: float = 5.0
    """Other earthquakes from this size, with the station inside their Dobrovolsky radius, make a day coseismic."""
    settling_days: Count = 2
    """How many days after a coseismic one are left out with it."""
    lead_up: Duration = "60D"
    """How long before the earthquake the cumulative counts start."""
    validation_share: Share = VALIDATION_SHARE
    """For a model with no `validation_share` of its own, the last part of the training data that sets the threshold."""
    horizon: PositiveInt = 60
    """A model that gives no band is taken to hold each forecast for this many readings."""
    block: Block = "14D"

    def check(self) -> None:
        for name in ("window", "aftershocks", "lead_up"):
            if duration_s(getattr(self, name)) % DAY_S:
                raise UserError(f"{self}: {name}={getattr(self, name)} is not whole days. Write it as 30D.")

    def score(self, samples: Samples, forecast: Forecast) -> Metrics:
        if not samples.label_names:
            raise UserError(f"The {self} judges forecasts of signals. Make the samples with `sequences`.")
        if forecast.values.shape != samples.y.shape:
            raise UserError(
                f"The {self} needs a forecast of each of {len(samples.label_names)} channels, and a model or baseline "
                "gave one for all. Use graph_wavenet, autoregression or persistence."
            )
        known, banded = np.isfinite(samples.y), with_band(samples, forecast, self.horizon)
        assert banded.lower is not None and banded.upper is not None
        errors = (forecast.values - samples.y)[known]
        spread = np.nanmean(
            (samples.y - np.nansum(samples.y, axis=0) / np.maximum(known.sum(axis=0), 1)) ** 2
        )
        return {
            "mae": float(np.abs(errors).mean()),
            "rmse": float(np.mean(errors**2) ** 0.5),
            "r2": float(1 - np.mean(errors**2) / spread) if spread else Undefined("the signals do not vary"),
            "coverage": float(((samples.y >= banded.lower) & (samples.y <= banded.upper))[known].mean()),
        }

    def gain_name(self, forecast: Forecast) -> str:
        return "mae_skill"

    def gain_terms(self, samples: Samples, forecast: Forecast, rival: Forecast) -> Floats:
        own, theirs = (np.nansum(np.abs(each.values - samples.y), axis=1) for each in (forecast, rival))
        return np.c_[theirs - own, theirs]

    def evaluate(self, results: Results, context: Context) -> Evaluation:
        calendar = Calendar(results, self.min_magnitude, self.settling_days)
        if self.statistic == "shared_days" and len(calendar.stations) < 2:
            raise UserError(
                "statistic=shared_days needs several stations, and there is one. Use anomalous_days."
            )
        band, quiet = with_band(results.samples, results.forecast, self.horizon), self._quiet(calendar)
        flags, metrics, rules = self._every_rule(calendar, quiet)
        metrics |= {
            "anomalous_days": flags.flagged.sum(),
            "shared_days": np.sum(flags.flagged.sum(axis=1) > 1),
        }
        standing, coverage = self.standing(results, context), self.score(results.samples, band)["coverage"]
        return Evaluation.join(
            Evaluation(tables=[rules], plots=[days_plot(calendar, flags)]),
            placebo_test(
                calendar,
                flags,
                self.statistic,
                _days(self.window),
                _days(self.aftershocks),
                self.significance,
            ),
            Evaluation(
                self._conclusion(calendar, flags, metrics),
                None,
                metrics,
                tables=day_tables(calendar, flags, quiet),
            ),
            accumulation(calendar, flags, _days(self.lead_up)),
            Evaluation(
                f"The forecasts' band holds {coverage:.0%} of the readings. Errors are of the next reading. "
                f"{standing.conclusion}",
                metrics=standing.metrics,
                plots=[band_plot(calendar, band, flags)],
            ),
        )

    def _quiet(self, calendar: Calendar) -> Mask:
        """Days by stations with no earthquake or planted anomaly, outside the window and the aftershocks."""
        quiet = ~calendar.shaken(calendar.timeline) & np.isnan(calendar.planted)
        if (day := calendar.earthquake_day) is not None:
            quiet[max(0, day - _days(self.window)) : day + 1 + _days(self.aftershocks)] = False
        return quiet

    def _every_rule(self, calendar: Calendar, quiet: Mask) -> tuple[Flags, Metrics, Table]:
        """The model's flags by the chosen rule, and the record of each forecast under each rule."""
        results, period_s, rows = calendar.results, duration_s(self.period), []
        metrics: Metrics = {}
        for role, forecast in forecasts_of(results).items():
            band = with_band(results.samples, forecast, self.horizon)
            prefix = "" if role == "model" else f"{role}_"
            calibrated, validation_days = calibrated_flags(
                calendar, role, period_s, self.margin, self.validation_share
            )
            by_rule = {
                "calibrated": calibrated,
                "published": published_flags(results.samples, band, period_s),
            }
            scores = self.score(results.samples, band)
            for rule, flags in by_rule.items():
                found = rule_record(calendar, flags, quiet)
                rows.append(
                    {
                        "forecast": role,
                        "rule": rule,
                        **found,
                        "coverage": scores["coverage"],
                        "mae": scores["mae"],
                    }
                )
                if rule == self.rule:
                    metrics |= {prefix + name: value for name, value in found.items()}
                if role == "model":
                    metrics[f"{rule}_false_alarm_rate"] = found["false_alarm_rate"]
            if role == "model":
                chosen, metrics["validation_days"] = by_rule[self.rule], validation_days
        caption = (
            "Each forecast under each rule. The false-alarm rate is the share of quiet station-days that are flagged, "
            "and coverage is the share of readings inside the band that the published rule uses."
        )
        return chosen, metrics, Table("rules", caption, rows)

    def _conclusion(self, calendar: Calendar, flags: Flags, metrics: Metrics) -> str:
        def percent(name: str) -> str:
            return "an unknown share" if isinstance(value := metrics[name], Undefined) else f"{value:.1%}"

        other = "published" if self.rule == "calibrated" else "calibrated"
        n_channels = len(calendar.results.samples.label_names)
        sentences = [
            f"The {self.rule} rule flags {percent('false_alarm_rate')} of quiet station-days, and the {other} rule "
            f"{percent(f'{other}_false_alarm_rate')}."
        ]
        if calendar.earthquake is not None:
            names = [
                name or "the station"
                for name in np.array(calendar.stations)[flags.flagged[calendar.earthquake_day]]
            ]
            when = to_iso(calendar.earthquake.time_s[0]).replace("T", " ")
            sentences.append(
                f"The day of the magnitude {calendar.earthquake.magnitude[0]:.1f} earthquake of "
                f"{when} UTC is flagged at {', '.join(names) or 'no station'}"
                + (", which is coseismic and no precursor." if names else ".")
            )
        if self.rule == "calibrated" and (days := cast(int, metrics["validation_days"])) < ENOUGH_DAYS:
            sentences.append(
                f"A station's threshold rests on {days} validation days, and keeping false alarms "
                f"under 2% takes {ENOUGH_DAYS}."
            )
        if "planted_found" in metrics:
            sentences.append(f"The rule finds {percent('planted_found')} of the planted days.")
        if len(calendar.stations) == 1 < n_channels:
            sentences.append(
                f"This is a single-station adaptation: its {n_channels} channels take the place of stations."
            )
        return " ".join(sentences)


def _days(duration: str) -> int:
    return round(duration_s(duration) / DAY_S)
