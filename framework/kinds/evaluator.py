"""How forecasts are judged, and the form of the judgement."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias

from quakebench.data.arrays import Floats
from quakebench.data.observations import Observations
from quakebench.data.samples import Forecast, Samples, TargetKind
from quakebench.kinds.plugin import Context, Plugin

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from quakebench.core.results import Results

Verdict: TypeAlias = Literal["skill", "no_skill", "inconclusive"]
_BY_CAUTION: tuple[Verdict, ...] = ("inconclusive", "no_skill", "skill")


@dataclass(frozen=True)
class Undefined:
    """A metric that has no value on these data, and why."""

    reason: str


Metrics: TypeAlias = dict[str, float | Undefined]


@dataclass(frozen=True)
class Estimate:
    """A value with its confidence interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3g} ({self.low:.3g} to {self.high:.3g})"

    def metrics(self, name: str) -> Metrics:
        """As `name`, `name_low` and `name_high`."""
        return {name: self.value, f"{name}_low": self.low, f"{name}_high": self.high}


@dataclass(frozen=True)
class Table:
    """Rows for the report, also saved as `tables/<name>.csv`."""

    name: str
    caption: str
    rows: Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Plot:
    """A figure for the report, also saved as `figures/<name>.png`. `draw` only draws: compute beforehand."""

    name: str
    caption: str
    draw: Callable[["Figure"], None]
    size_in: tuple[float, float] = (8.0, 3.4)


@dataclass(frozen=True)
class Evaluation:
    """What an evaluator found."""

    conclusion: str = ""
    """A few plain sentences. A blank line starts another paragraph."""
    verdict: Verdict | None = None
    """The run's verdict is the most cautious one that any evaluator gives."""
    metrics: Metrics = field(default_factory=dict)
    sample_scores: Mapping[str, Floats] = field(default_factory=dict)
    """Extra columns for `predictions.csv`, with a value for each test sample."""
    tables: Sequence[Table] = ()
    plots: Sequence[Plot] = ()
    files: Mapping[str, Callable[[Path], None]] = field(default_factory=dict)
    """Exports, by file name. Each function writes the path that it is given, under `files/` in the run's folder."""
    headline: str = ""
    """The verdict in one sentence. The report opens with the first one that goes with the run's verdict.
    Without a verdict it is a caveat, which follows a headline of skill."""

    @classmethod
    def join(cls, *parts: "Evaluation") -> "Evaluation":
        """Several as one, with a paragraph for each and the most cautious verdict."""
        verdict = next((each for each in _BY_CAUTION if any(part.verdict == each for part in parts)), None)
        own = next((part.headline for part in parts if part.verdict == verdict and part.headline), "")
        caveats = [part.headline for part in parts if own and verdict == "skill" and part.verdict is None]
        return cls(
            "\n\n".join(part.conclusion for part in parts if part.conclusion),
            verdict,
            {name: value for part in parts for name, value in part.metrics.items()},
            {name: values for part in parts for name, values in part.sample_scores.items()},
            [table for part in parts for table in part.tables],
            [plot for part in parts for plot in part.plots],
            {name: write for part in parts for name, write in part.files.items()},
            " ".join(filter(None, [own, *caveats])),
        )


class Evaluator(Plugin):
    """`evaluate` is called once, after every fold has been forecast."""

    kind: ClassVar[str] = "evaluator"
    targets: ClassVar[tuple[TargetKind, ...]] = ("binary", "count", "value")
    """The kinds of target that it works with."""

    def evaluate(self, results: "Results", context: Context) -> Evaluation:
        """Judge the test forecasts. By default, summarise the observations."""
        return self.summarise(results.observations)

    def summarise(self, observations: Observations) -> Evaluation:
        """Describe data that have no forecast, as `quakebench inspect` does."""
        return Evaluation()


class Scorer(Evaluator):
    """An evaluator that also scores any one forecast. A study's first scorer serves its folds, baselines,
    tuner and controls."""

    goals: ClassVar[Mapping[str, Literal["max", "min"]]]
    """Each metric that a tuner may optimise, and its better direction."""
    objective: ClassVar[str]
    """The metric that a tuner optimises by default."""
    lower_is_better: ClassVar[tuple[str, ...]] = ()
    """Further metrics for `compare` to sort that way, which no tuner can optimise."""

    @property
    def headline(self) -> tuple[str, ...]:
        """The metrics for short tables, most important first. A plain class attribute will do."""
        return tuple(self.goals)

    def score(self, samples: Samples, forecast: Forecast) -> Metrics:
        """The metrics of one forecast. Tuning calls this for every trial."""
        raise NotImplementedError

    def gain(
        self, samples: Samples, forecast: Forecast, rival: Forecast, context: Context, level: float = 0.95
    ) -> Estimate | Undefined:
        """How much better one forecast is than another of the same samples. Positive is better."""
        raise NotImplementedError

    def evidence(self, results: "Results") -> Floats | None:
        """A small array that a run keeps, from which `joint_gains` can compare it with others."""
        return None

    def joint_gains(self, evidence: Floats) -> list[Estimate]:
        """Given several runs' stacked evidence, their gains over the baseline, with intervals that hold jointly."""
        raise NotImplementedError

    def gain_name(self, forecast: Forecast) -> str:
        """The metric that `gain` measures for such a forecast."""
        return "info_gain"
