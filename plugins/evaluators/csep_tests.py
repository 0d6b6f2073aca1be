"""Whether the events are consistent with a rate map."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated

import numpy as np
from annotated_types import Interval

from quakebench import (
    Context,
    Evaluation,
    Evaluator,
    Floats,
    Metrics,
    Plot,
    Positive,
    Results,
    Table,
    Undefined,
)
from quakebench.plugins.evaluators._rate_results import Tested
from quakebench.plugins.preprocessors._maps import as_maps

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from quakebench.plugins.numerics.csep import Consistency

LEVEL = 0.05
_SIMULATED = ("M", "S", "L", "CL", "binary S", "binary CL")
_JUDGES = {
    "N": "the number of events",
    "NB N": "the number, allowing for clusters",
    "M": "the magnitudes",
    "S": "the places",
    "L": "number, places and magnitudes",
    "CL": "places and magnitudes",
    "binary S": "which cells have events",
    "binary CL": "which cells and magnitudes have events",
}


class CsepTests(Evaluator, name="csep_tests"):
    """CSEP's N, M, S, L and CL tests, the negative-binomial N test, and the binary S and CL tests.

    A quantile below 0.05 rejects the forecast, or below 0.025 on either side of an N test. Aftershocks break the
    Poisson assumption, and the negative-binomial and binary tests allow for them.
    """

    targets = ("map",)

    n_simulations: Annotated[int, Interval(ge=100, le=10_000_000)] = 10_000
    """How many catalogues each test simulates."""
    count_variance: Positive | None = None
    """The variance of the test period's count. By default, that of the training years' counts, scaled to it."""

    def evaluate(self, results: Results, context: Context) -> Evaluation:
        from quakebench.plugins.numerics.csep import number_test

        tested = Tested(results)
        rates, observed = tested.expected(), len(tested.events)
        expected = float(rates.sum())
        variance = self.count_variance or max(expected, _dispersion(results) * expected)
        numbers = {"N": number_test(expected, observed), "NB N": number_test(expected, observed, variance)}
        simulated = self._simulated(tested, rates, np.random.default_rng(context.seed))
        metrics: Metrics = {"n_expected": expected, "count_variance": variance}
        rows: list[dict[str, object]] = []
        for name, (at_least, at_most) in numbers.items():
            metrics |= {f"{_key(name)}_at_least": at_least, f"{_key(name)}_at_most": at_most}
            rows.append(_row(name, observed, min(at_least, at_most), LEVEL / 2))
        for name in _SIMULATED:
            if (test := simulated.get(name)) is None:
                metrics[f"{_key(name)}_quantile"] = Undefined("the test period has no target event")
                continue
            metrics |= {f"{_key(name)}_statistic": test.observed, f"{_key(name)}_quantile": test.quantile}
            rows.append(
                _row(name, test.observed, test.quantile, LEVEL)
                | {"simulated from": test.low, "to": test.high}
            )
        rejecting = [f"{row['test']} ({row['judges']})" for row in rows if row["result"] == "rejected"]
        said = f"The forecast expected {expected:.1f} {tested.bins.label}, and {observed:,} occurred. " + (
            f"Of {len(rows)} CSEP tests at the 5% level, these reject it: {', '.join(rejecting)}."
            if rejecting
            else f"None of {len(rows)} CSEP tests rejects it at the 5% level."
        )
        caption = "CSEP's consistency tests. The statistic is a count for N, and otherwise a log-likelihood."
        counts = np.bincount(tested.bins.magnitude_of(tested.events), minlength=rates.shape[1])
        above = (np.cumsum(each[::-1])[::-1] for each in (rates.sum(axis=0), counts))
        plot = Plot(
            "csep_tests",
            f"Left: each test's quantile, which rejects the forecast if it is left of the mark. "
            f"Right: {tested.bins.label}, by magnitude.",
            partial(_draw, rows, tested.bins.magnitudes, *above),
        )
        return Evaluation(said, metrics=metrics, tables=[Table("csep_tests", caption, rows)], plots=[plot])

    def _simulated(self, tested: Tested, rates: Floats, rng: np.random.Generator) -> dict[str, "Consistency"]:
        from quakebench.plugins.numerics import csep

        n, (cell, magnitude) = self.n_simulations, np.divmod(tested.bin, rates.shape[1])
        tests = {"L": csep.likelihood_test(rates, tested.bin, n, rng, conditional=False)}
        if len(cell):
            tests["M"] = csep.shape_test(rates.sum(axis=0), magnitude, n, rng)
            tests["S"] = csep.shape_test(rates.sum(axis=1), cell, n, rng)
            tests["CL"] = csep.likelihood_test(rates, tested.bin, n, rng)
            tests["binary S"] = csep.binary_test(rates.sum(axis=1), cell, n, rng)
            tests["binary CL"] = csep.binary_test(rates, tested.bin, n, rng)
        return tests


def _dispersion(results: Results) -> float:
    """The variance of the first fold's training counts over their mean, which is 1 for a Poisson process."""
    every = results.all_samples
    training = as_maps(every.select(results.folds[0].rows(every.index)[0]))
    counts, years = training.y.sum(axis=1), training.years
    if len(counts) < 2 or not counts.any():
        return 1.0
    expected = counts.sum() * years / years.sum()
    return float(np.sum((counts - expected) ** 2) / counts.sum() * len(counts) / (len(counts) - 1))


def _key(name: str) -> str:
    return f"{name.lower().replace(' ', '_')}_test"


def _row(name: str, statistic: float, quantile: float, limit: float) -> dict[str, object]:
    result = "rejected" if quantile < limit else "consistent"
    return {
        "test": name,
        "judges": _JUDGES[name],
        "statistic": statistic,
        "quantile": quantile,
        "limit": limit,
        "result": result,
    }


def _draw(
    rows: Sequence[Mapping[str, object]],
    magnitudes: Floats,
    expected: Floats,
    observed: Floats,
    figure: "Figure",
) -> None:
    tests, sizes = figure.subplots(1, 2)
    names, quantiles, limits = ([row[key] for row in rows] for key in ("test", "quantile", "limit"))
    tests.scatter(limits, names, 200, "0.3", marker="|")
    tests.scatter(quantiles, names, color=["C1" if row["result"] == "rejected" else "C0" for row in rows])
    tests.set(
        xlabel="Quantile",
        ylabel="Test",
        xlim=(-0.03, 1.03),
        ylim=(len(rows) - 0.5, -0.5),
        title="Consistency tests",
    )
    sizes.semilogy(magnitudes, expected, label="forecast")
    sizes.plot(magnitudes[observed > 0], observed[observed > 0], "o", markersize=3, label="observed")
    sizes.set(xlabel="Magnitude", ylabel="Events of this magnitude or more", title="Magnitudes")
    sizes.set_ylim(min(0.01, expected[0] / 100), 2 * max(expected[0], observed[0]))
    sizes.legend()
