"""The baseline that a signal has to beat."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from quakebench import (
    DAY_S,
    YEAR_S,
    Context,
    Floats,
    Forecast,
    Model,
    NonNegative,
    Observations,
    PositiveInt,
    Samples,
)
from quakebench.plugins.models._triggering import Triggering
from quakebench.plugins.numerics.logistic import fit_logistic, logit, predict_logistic
from quakebench.plugins.preprocessors._sampling import CONTROL

_RIDGE, _PRIOR_EVENTS = 20.0, 5.0
_MAX_MAGNITUDE = 8.5


@dataclass(frozen=True)
class State:
    """Each region's ETAS fit, and the regression that turns its counts into forecasts."""

    regions: dict[str, Triggering]
    min_magnitude: float | None
    step_s: float
    mean: float
    centre: Floats
    spread: Floats
    weights: Floats

    def of(self, group: str) -> Triggering:
        """A region that was not in the training data borrows the first one's fit."""
        return self.regions.get(group) or next(iter(self.regions.values()))


class Etas(Model, name="etas"):
    """Temporal ETAS: a background rate, and aftershocks that decay by Omori's law. It reads no signal.

    It is fitted by maximum likelihood to all events above completeness, and those in a buffer round the region
    trigger too. A ridge logistic regression then calibrates its probability for the window. That regression also
    takes in the seasons, recent counts, any `dataset.controls`, and the past year's ratio of observed to
    expected events, which follows changes in completeness. Counts and values get a straight line instead.
    After the catalogue's end, which is not known to be quiet, it gives the training mean.
    """

    takes = ("table", "windows")
    targets = ("binary", "count", "value")

    history_magnitude: float | None = None
    """The smallest event to learn from. By default, the completeness of the training data."""
    buffer_km: NonNegative = 50.0
    """How far outside the region an event may trigger others."""
    n_simulations: PositiveInt = 2000
    """The cascades behind `quakebench predict --window`, rounded up to hundreds."""

    def fit(self, samples: Samples, context: Context) -> State:
        assert samples.history is not None
        index, target = samples.index, getattr(samples, "min_magnitude", None)
        settings = (float(index.issue_s.min()), self.history_magnitude, np.inf if target is None else target)
        regions = {
            each: Triggering.of(samples.history, each, *settings, self.buffer_km) for each in index.groups
        }
        step_s = float(np.median(index.known_s - index.issue_s)) - getattr(samples, "lead_s", 0.0)
        state = State(regions, target, step_s, float(samples.y.mean()), *np.zeros((3, 1)))
        expected, columns = _terms(state, samples)
        if samples.target_kind != "binary":
            slope = max(0.0, np.mean((expected - expected.mean()) * samples.y) / (expected.var() or 1.0))
            line = np.array([samples.y.mean() - slope * expected.mean(), slope])
            return replace(state, weights=line)
        centre, spread = (
            columns.mean(axis=0),
            np.where(np.ptp(columns, axis=0) > 1e-9, columns.std(axis=0), np.inf),
        )
        weights = fit_logistic((columns - centre) / spread, samples.y, _RIDGE, _log_odds(expected))
        return replace(state, centre=centre, spread=spread, weights=weights)

    def predict(self, state: State, samples: Samples) -> Forecast:
        assert samples.history is not None
        expected, columns = _terms(state, samples)
        covered = samples.index.issue_s <= samples.history.events().span_s[1]
        if samples.target_kind != "binary":
            return Forecast(np.where(covered, state.weights[0] + state.weights[1] * expected, state.mean))
        scaled = np.clip((columns - state.centre) / state.spread, -8, 8)
        chance = np.where(covered, predict_logistic(state.weights, scaled, _log_odds(expected)), state.mean)
        return Forecast(np.clip(chance, 1e-6, 1 - 1e-4))

    def diagnostics(self, state: State) -> list[dict[str, Any]]:
        return [
            {
                "region": name,
                "converged": each.fit.converged,
                "branching_ratio": each.fit.branching_ratio,
                "n_fitted_events": each.fit.n_events,
                "history_magnitude": each.smallest,
                "b_value": each.b_value,
                **{f"etas_{key}": value for key, value in asdict(each.fit.parameters).items()},
            }
            for name, each in state.regions.items()
        ]

    def outlook(
        self, state: State, history: Observations, issue_s: float, end_s: float, context: Context
    ) -> list[dict[str, Any]]:
        from quakebench.plugins.numerics.cascades import missed_productivity, simulated_counts

        rows, rng = [], np.random.default_rng(context.seed)
        for region in history.regions:
            model = state.of(region.name)
            at, events = model.fit.parameters, model.events(history, region.name)
            strength = at.productivity(events) + missed_productivity(
                at, events, model.smallest, model.b_value
            )
            wanted = np.array(sorted({state.min_magnitude or model.smallest, 3.0, 4.0, 5.0, 6.0, 7.0}))
            wanted = wanted[wanted >= model.smallest]
            largest = max(_MAX_MAGNITUDE - model.smallest, events.excess.max(initial=0) + 0.5)
            law = (at, events.day, strength, (issue_s / DAY_S, end_s / DAY_S), model.b_value, largest)
            counts = simulated_counts(*law, wanted - model.smallest, -(-self.n_simulations // 100), rng)
            for magnitude, each in zip(wanted, counts, strict=True):
                low, median, high = np.quantile(each, [0.025, 0.5, 0.975], method="inverted_cdf").tolist()
                quantiles = {"count_low": low, "count_median": median, "count_high": high}
                rows.append(
                    {
                        "group": region.name,
                        "min_magnitude": magnitude,
                        "probability": (np.sum(each > 0) + 0.5) / (len(each) + 1),  # Never 0 or 1.
                        **quantiles,
                    }
                )
        return rows


def _log_odds(expected: Floats) -> Floats:
    return logit(-np.expm1(-expected), 1e-5)


def _terms(state: State, samples: Samples) -> tuple[Floats, Floats]:
    """Each sample's expected count of target events, and the regression's columns."""
    assert samples.history is not None
    index, lead_s = samples.index, getattr(samples, "lead_s", 0.0)
    expected, recent = np.empty(len(samples)), np.empty((len(samples), 11))
    for group in index.groups:
        here = index.group == group
        terms = _region_terms(state, samples.history, group, index.issue_s[here], lead_s, index.known_s[here])
        expected[here], recent[here] = terms
    phases = 2 * np.pi / YEAR_S * np.outer(index.issue_s, [1, 2])
    controls = [at for at, name in enumerate(samples.feature_names) if name.startswith(CONTROL)]
    confounders = np.nan_to_num(samples.features[:, controls]) if controls else np.empty((len(samples), 0))
    log_odds = _log_odds(expected)
    return expected, np.c_[
        log_odds, np.maximum(log_odds, 0), recent, np.cos(phases), np.sin(phases), confounders
    ]


def _region_terms(
    state: State, history: Observations, group: str, issue_s: Floats, lead_s: float, end_s: Floats
) -> tuple[Floats, Floats]:
    model, step_s = state.of(group), state.step_s
    events = model.events(history, group)
    excess = 0.0 if state.min_magnitude is None else state.min_magnitude - model.smallest
    share, own_s = 10 ** (-model.b_value * excess), events.day[events.inside] * DAY_S
    target_s = own_s[events.excess[events.inside] >= excess - 1e-5]
    # How earlier windows' events compared with what the model expected of them.
    memory = max(round(YEAR_S / step_s), 24)
    first_s = max(issue_s.min() - (memory + 1) * step_s, history.events().span_s[0])
    edges_s = step_s * np.arange(
        np.ceil(first_s / step_s), np.floor(max(issue_s.max(), first_s + step_s) / step_s) + 1
    )
    hoped = np.r_[
        0, np.cumsum(-np.expm1(-share * model.expected(events, edges_s[:-1], edges_s[:-1], edges_s[1:])))
    ]
    seen = np.r_[0, np.cumsum(np.diff(np.searchsorted(target_s, edges_s)) > 0)]
    ended = np.maximum(np.searchsorted(edges_s, issue_s, "right") - 1, 0)

    def surplus(steps: int) -> Floats:
        began = np.maximum(ended - steps, 0)
        return np.log(
            (seen[ended] - seen[began] + _PRIOR_EVENTS) / (hoped[ended] - hoped[began] + _PRIOR_EVENTS)
        )

    def counts(times_s: Floats) -> Floats:
        since_s = issue_s[:, None] - step_s * np.array([1, 3, 10, 30])
        return np.log1p(np.searchsorted(times_s, issue_s)[:, None] - np.searchsorted(times_s, since_s))

    expected = share * model.expected(events, issue_s, issue_s + lead_s, end_s) * np.exp(surplus(memory))
    large_s = own_s[events.excess[events.inside] >= excess + 1]
    return expected, np.c_[
        surplus(memory), surplus(memory // 4), counts(own_s), counts(target_s), counts(large_s)[:, 2]
    ]
