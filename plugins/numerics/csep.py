"""The CSEP tests of a gridded forecast (Zechar et al. 2010, Rhoades et al. 2011, Bayona et al. 2022).

`rates` are expected counts in bins, and `events` gives the bin of each event. A catalogue has a few dozen events
and a grid 300,000 bins, so each simulation scores its events and never touches the other bins.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import stats

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
_ROUNDING = 1e-9
_MAX_REJECTIONS = 1000


@dataclass(frozen=True)
class Consistency:
    """An observed statistic, among those of catalogues simulated from the forecast."""

    observed: float
    quantile: float
    """The share of simulations that score no better. A small one rejects the forecast."""
    low: float
    high: float
    """With `low`, the central 95% of the simulations."""


def checked(rates: Floats) -> Floats:
    """The rates, flattened, if they can be a forecast."""
    rates = np.asarray(rates, dtype=float).ravel()
    if not (np.isfinite(rates).all() and rates.min() >= 0 and rates.max() > 0):
        raise ValueError(
            f"Rates must be finite, not negative and not all zero. The smallest is {rates.min():g}."
        )
    return rates


def number_test(expected: float, observed: int, variance: float | None = None) -> tuple[float, float]:
    """The probabilities of at least and of at most the observed count.

    The count is Poisson or, given a variance above the mean, negative binomial.
    """
    law = stats.poisson(expected)
    if variance is not None and variance > expected:
        law = stats.nbinom(expected**2 / (variance - expected), expected / variance)
    return float(law.sf(observed - 1)), float(law.cdf(observed))


def log_likelihood(rates: Floats, events: Ints) -> float:
    """The joint Poisson log-likelihood. An event in a bin of zero rate makes it minus infinity."""
    rates, (bins, counts) = checked(rates), np.unique(events, return_counts=True)
    occupied = stats.poisson.logpmf(counts, rates[bins]) + rates[bins]
    return float(occupied.sum() - rates.sum())


def likelihood_test(
    rates: Floats, events: Ints, n_simulations: int, rng: np.random.Generator, conditional: bool = True
) -> Consistency:
    """The CL test, which simulates the observed number of events, or the L test, which draws the number too."""
    rates = checked(rates)
    sizes = np.full(n_simulations, len(events)) if conditional else rng.poisson(rates.sum(), n_simulations)
    with np.errstate(divide="ignore"):
        simulated = _simulate(rates, np.log(rates), sizes, False, rng)
    return _among(log_likelihood(rates, events), simulated - rates.sum())


def shape_test(rates: Floats, events: Ints, n_simulations: int, rng: np.random.Generator) -> Consistency:
    """The S test of rates by cell, or the M test of rates by magnitude: CL, scaled to the observed total."""
    return likelihood_test(rates * (len(events) / checked(rates).sum()), events, n_simulations, rng)


def binary_test(rates: Floats, events: Ints, n_simulations: int, rng: np.random.Generator) -> Consistency:
    """The binary S or CL test, which asks only whether a bin has an event, so that clusters weigh less."""
    rates, active = checked(rates), np.unique(events)
    with np.errstate(divide="ignore"):
        log_odds = np.log(-np.expm1(-rates)) + rates
    sizes = np.full(n_simulations, min(len(active), np.count_nonzero(rates)))
    return _among(
        log_odds[active].sum() - rates.sum(), _simulate(rates, log_odds, sizes, True, rng) - rates.sum()
    )


def paired_t_test(rates: Floats, rival: Floats, events: Ints) -> tuple[float, float, float]:
    """The information gain for each event over a rival, and its 95% interval. It needs two events."""
    rates, rival = checked(rates), checked(rival)
    with np.errstate(divide="ignore", invalid="ignore"):
        differences = np.log(rates[events]) - np.log(rival[events])
        gain = float(differences.mean() - (rates.sum() - rival.sum()) / len(events))
    half = float(stats.sem(differences) * stats.t.ppf(0.975, len(events) - 1)) if np.isfinite(gain) else 0.0
    return gain, gain - half, gain + half


def log_gains(rates: Floats, area: Floats) -> Floats:
    """For each cell, the log of its share of the rate over its share of the area."""
    with np.errstate(divide="ignore"):
        return np.log(checked(rates) / area * (area.sum() / rates.sum()))


def molchan(rates: Floats, area: Floats, counts: Floats) -> tuple[Floats, Floats, float]:
    """The share of the area under alarm, the share of the events missed, and the area skill score.

    Cells are alarmed from the highest rate density down, and cells of equal density together.
    """
    density = checked(rates) / area
    order = np.argsort(-density)
    ends = np.r_[np.flatnonzero(density[order][1:] < density[order][:-1] * (1 - _ROUNDING)), len(order) - 1]
    alarmed, hit = (np.r_[0, np.cumsum(each[order])[ends] / each.sum()] for each in (area, counts))
    return alarmed, 1 - hit, float(np.trapezoid(hit, alarmed))


def _among(observed: float, simulated: Floats) -> Consistency:
    low, high = np.quantile(simulated, [0.025, 0.975])
    return Consistency(
        float(observed), float(np.mean(simulated <= observed + _ROUNDING)), float(low), float(high)
    )


def _simulate(rates: Floats, scores: Floats, sizes: Ints, distinct: bool, rng: np.random.Generator) -> Floats:
    cumulative = np.cumsum(rates)
    cumulative /= cumulative[-1]
    # Where the search starts for each slice of the unit interval, so that a draw takes about two comparisons.
    guide = np.searchsorted(cumulative, np.arange(len(rates)) / len(rates), "right")
    counts, drawn = np.zeros(len(rates), np.int32), np.empty(sizes.max(), np.intp)
    return _score_catalogues(
        rates, cumulative, guide, scores, sizes.astype(np.intp), distinct, rng, counts, drawn
    )


@njit(cache=True)
def _score_catalogues(
    rates: Floats,
    cumulative: Floats,
    guide: Ints,
    scores: Floats,
    sizes: Ints,
    distinct: bool,
    rng: np.random.Generator,
    counts: np.ndarray,
    drawn: Ints,
) -> Floats:
    totals = np.zeros(len(sizes))
    for simulation, size in enumerate(sizes):
        n = rejections = 0
        while n < size:
            uniform = rng.random()
            chosen = guide[int(uniform * len(guide))]
            while cumulative[chosen] <= uniform:
                chosen += 1
            if rejections == _MAX_REJECTIONS:  # The bins that are taken hold nearly all the rate.
                chosen = _free_bin(rates, counts, uniform)
            if distinct and counts[chosen]:
                rejections += 1
                continue
            counts[chosen] += 1
            totals[simulation] += scores[chosen] - (np.log(counts[chosen]) if counts[chosen] > 1 else 0.0)
            drawn[n], n, rejections = chosen, n + 1, 0
        for chosen in drawn[:size]:
            counts[chosen] = 0
    return totals


@njit(cache=True)
def _free_bin(rates: Floats, counts: np.ndarray, uniform: float) -> int:
    """A draw from the bins that are still empty."""
    total = reached = 0.0
    for i in range(len(rates)):
        total += rates[i] * (counts[i] == 0)
    for i in range(len(rates)):
        reached += rates[i] * (counts[i] == 0)
        if reached > uniform * total:
            break
    return i
