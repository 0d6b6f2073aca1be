"""What the scorers share: a gain with its bootstrap interval, and how a model stands against its rivals."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval

from quakebench import (
    Context,
    Duration,
    Estimate,
    Floats,
    Forecast,
    Metrics,
    Results,
    Samples,
    Scorer,
    Undefined,
    Verdict,
    duration_s,
)
from quakebench.plugins.evaluators._words import comparison, rival_name
from quakebench.plugins.numerics.bootstrap import block_sums, interval, joint_intervals, resampled_sums

MIN_BLOCKS = 5
Block = Literal["cycle"] | Duration
Draws = Annotated[int, Interval(ge=100, le=100_000)]


@dataclass(frozen=True)
class Standing:
    """A model's gain over each rival. Both mappings are by role, with `baseline` first."""

    name: str
    gains: Mapping[str, Estimate | Undefined]
    rivals: Mapping[str, str]

    @property
    def metrics(self) -> Metrics:
        """`name` for the baseline, and `name_over_<role>` for the others."""
        metrics: Metrics = {}
        for role, gain in self.gains.items():
            metrics |= as_metrics(self.name if role == "baseline" else f"{self.name}_over_{role}", gain)
        return metrics

    @property
    def conclusion(self) -> str:
        """A sentence for each rival."""
        return " ".join(comparison(self.rivals[role], self.name, gain) for role, gain in self.gains.items())

    @property
    def verdict(self) -> Verdict:
        """Skill is an interval above zero, against the baseline."""
        if isinstance(gain := self.gains["baseline"], Undefined):
            return "inconclusive"
        return "skill" if beats(gain) else "no_skill"

    def headline(self, topic: str) -> str:
        """The verdict in a sentence, which also names any rival that was not beaten."""
        by_relation: dict[str, list[str]] = {}
        for role, gain in self.gains.items():
            by_relation.setdefault(_relation(gain), []).append(self.rivals[role])
        first, *others = (f"{relation} {' and '.join(names)}" for relation, names in by_relation.items())
        if self.verdict == "skill":
            return f"For {topic}, the model {first}{', but ' * bool(others)}{' and '.join(others)}."
        opening = "No skill was found" if self.verdict == "no_skill" else "Inconclusive"
        return f"{opening}: for {topic}, the model {_relation(self.gains['baseline'])} {self.rivals['baseline']}."


class RatioScorer(Scorer):
    """Its gain is the ratio of the sums of two columns of terms, and its intervals resample blocks of their rows."""

    n_draws: Draws = 2000
    """How many times the blocks are resampled."""

    def ratio(
        self, terms: Floats, blocks: np.ndarray, kind: str, context: Context, level: float = 0.95
    ) -> Estimate | Undefined:
        """The gain with its interval. `kind` names the blocks, in the plural."""
        with np.errstate(divide="ignore", invalid="ignore"):
            top, bottom = terms[:, 0].sum(), terms[:, 1].sum()
            if not bottom:
                return Undefined("it is 0 over 0")
            if np.isnan(value := float(top / bottom)):
                return Undefined("both forecasts rule out outcomes that occurred")
            if np.isinf(value):
                return Estimate(value, value, value)
            if (n_blocks := len(np.unique(blocks))) < MIN_BLOCKS:
                return Undefined(f"the test data span {n_blocks} {kind}, and an interval needs {MIN_BLOCKS}")
            sums = resampled_sums(terms, blocks, self.n_draws, context.seed)
            return Estimate(value, *interval(sums[:, 0] / sums[:, 1], level))

    def joint_gains(self, evidence: Floats) -> list[Estimate]:
        return [Estimate(*each) for each in joint_intervals(evidence, self.n_draws, 0.95).tolist()]


class BlockScorer(RatioScorer):
    """Its intervals resample whole blocks of time, taking all regions together."""

    block: Block = "30D"
    """The length of a block, which should outlast an aftershock sequence. With `cycle`, a block is the samples
    whose targets become known together."""

    def blocks(self, samples: Samples) -> Floats:
        """Each sample's block."""
        if self.block == "cycle":
            return samples.index.known_s
        return (samples.index.issue_s - samples.index.issue_s.min()) // duration_s(self.block)

    def gain_terms(self, samples: Samples, forecast: Forecast, rival: Forecast) -> Floats | Undefined:
        """Two columns with a row for each sample. The gain is the ratio of their sums."""
        raise NotImplementedError

    def gain(
        self, samples: Samples, forecast: Forecast, rival: Forecast, context: Context, level: float = 0.95
    ) -> Estimate | Undefined:
        if isinstance(terms := self.gain_terms(samples, forecast, rival), Undefined):
            return terms
        return self.ratio(terms, self.blocks(samples), f"blocks of {self.block}", context, level)

    def evidence(self, results: Results) -> Floats | None:
        terms = self.gain_terms(results.samples, results.forecast, results.baseline)
        return None if isinstance(terms, Undefined) else evidence_of(terms, self.blocks(results.samples))

    def standing(self, results: Results, context: Context) -> Standing:
        """The gains over the baseline and each reference."""
        gains = {
            role: self.gain(results.samples, results.forecast, rival, context)
            for role, rival in results.rivals.items()
        }
        return Standing(self.gain_name(results.forecast), gains, rival_names(results))


def rival_names(results: Results) -> dict[str, str]:
    """The words for the baseline and each reference, by role."""
    return {role: rival_name(pipeline.model) for role, pipeline in results.study.rivals.items()}


def forecasts_of(results: Results) -> dict[str, Forecast]:
    """The model's forecast and each rival's, by role."""
    return {"model": results.forecast, **results.rivals}


def evidence_of(terms: Floats, blocks: np.ndarray) -> Floats | None:
    """The terms' sums in each block, if they can give an interval."""
    if not np.isfinite(terms).all() or not terms[:, 1].sum():
        return None
    sums = block_sums(terms, blocks)
    return sums if len(sums) >= MIN_BLOCKS else None


def beats(gain: Estimate | Undefined) -> bool:
    """Whether a gain's interval lies above zero."""
    return isinstance(gain, Estimate) and gain.low > 0


def as_metrics(name: str, estimate: Estimate | Undefined) -> Metrics:
    """An estimate with its interval, or the reason why there is none."""
    return estimate.metrics(name) if isinstance(estimate, Estimate) else {name: estimate}


def _relation(gain: Estimate | Undefined) -> str:
    if isinstance(gain, Undefined):
        return "cannot be compared with"
    return "beats" if beats(gain) else "is worse than" if gain.high < 0 else "does not clearly beat"
