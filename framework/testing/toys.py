"""The smallest study that works, for a plugin to be tried in."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from quakebench.core.pipeline import Pipeline
from quakebench.core.study import Study
from quakebench.data.catalog import Catalog
from quakebench.data.fold import Fold, Selection
from quakebench.data.observations import Observations
from quakebench.data.region import Region
from quakebench.data.samples import Forecast, Index, Samples, TargetKind
from quakebench.data.series import Channel, Series
from quakebench.data.time import DAY_S, HOUR_S, to_seconds
from quakebench.kinds.dataset import Dataset
from quakebench.kinds.evaluator import Estimate, Metrics, Scorer
from quakebench.kinds.model import Model
from quakebench.kinds.plugin import Context, Plugin
from quakebench.kinds.preprocessor import FixedStep, Preprocessor
from quakebench.kinds.splitter import Splitter
from quakebench.kinds.tuner import Tuner

TARGETS: dict[TargetKind, str] = {"binary": "event", "count": "count", "value": "energy"}


def toy_observations(days: int = 400, seed: int = 0) -> Observations:
    """Two regions with random earthquakes, and hourly `water_level` and `pressure` that are noise."""
    rng, start_s, n = np.random.default_rng(seed), to_seconds("2020-01-01"), 2 * days
    period_s = (start_s, start_s + days * DAY_S)
    places = rng.uniform((40, 40), (44, 46), (n, 2)).T
    catalog = Catalog.of(
        rng.uniform(*period_s, n), places[0], places[1], 3 + rng.exponential(0.43, n), span_s=period_s
    )
    regions, hours_s = (
        (Region("west", (42, 42), 110), Region("east", (42, 44), 110)),
        np.arange(*period_s, HOUR_S),
    )
    channels = tuple(
        Channel(name, hours_s, rng.normal(10, 1, len(hours_s)), HOUR_S, region.name)
        for region in regions
        for name in ("water_level", "pressure")
    )
    return Observations(period_s, catalog, Series(channels), regions, synthetic=True)


class ToyDataset(Dataset):
    """`toy_observations`."""

    def load(self, context: Context) -> Observations:
        return toy_observations()


class ToySampler(FixedStep):
    """Each channel's latest reading at midnight, labelled with the day's earthquakes."""

    takes = "observations"
    labels: ClassVar = {name: kind for kind, name in TARGETS.items()}

    def apply(self, data: Observations, context: Context) -> Samples:
        edges_s = np.arange(data.period_s[0] + 2 * DAY_S, data.period_s[1] + 1, DAY_S)
        names, issue_s, tables, counts, energies = data.series.names, edges_s[:-1], [], [], []
        for region in data.regions:
            channels = {each.name: each.valid() for each in data.series if each.station in (region.name, "")}
            latest = {
                name: np.searchsorted(each.usable_s, issue_s, "right") - 1 for name, each in channels.items()
            }
            tables.append(np.column_stack([channels[name].values[latest[name]] for name in names]))
            events = data.events(region.name)
            counts.append(np.histogram(events.time_s, edges_s)[0])
            energies.append(np.histogram(events.time_s, edges_s, weights=events.magnitude)[0])
        count, times = np.concatenate(counts).astype(float), np.tile(issue_s, len(data.regions))
        index = Index(
            np.repeat([each.name for each in data.regions], len(issue_s)), times - DAY_S, times, times + DAY_S
        )
        labels = {"event": np.minimum(count, 1), "count": count, "energy": np.concatenate(energies)}
        return Samples(index, np.concatenate(tables), tuple(names), labels)


class ToyModel(Model):
    """Ridge regression."""

    targets = ("binary", "count", "value")
    default_search: ClassVar = {
        "penalty": ["log", 0.1, 1000.0],
        "shift": ["int", 0, 2],
        "clip": ["choice", 0.01, 0.1],
    }

    penalty: float = 1.0
    shift: int = 0
    clip: float = 0.01

    def fit(self, samples: Samples, context: Context) -> Any:
        centre = np.nanmean(samples.features, axis=0)
        table = np.nan_to_num(samples.features - centre)
        slopes = np.linalg.solve(table.T @ table + self.penalty * np.eye(len(centre)), table.T @ samples.y)
        return centre, slopes, samples.y.mean() + 0.01 * self.shift

    def predict(self, state: Any, samples: Samples) -> Forecast:
        centre, slopes, mean = state
        values = mean + np.nan_to_num(samples.features - centre) @ slopes
        return Forecast(values.clip(self.clip, 1 - self.clip) if samples.target_kind == "binary" else values)


class ToySplitter(Splitter):
    """The last third is the test."""

    def split(self, index: Index, context: Context) -> list[Fold]:
        edge_s = float(np.quantile(index.issue_s, 2 / 3))
        return [Fold("last third", Selection.between(-np.inf, edge_s), Selection.between(edge_s, np.inf))]


class ToyScorer(Scorer):
    """Mean squared error."""

    goals: ClassVar = {"mse": "min"}
    objective = "mse"
    headline = ("mse",)

    def score(self, samples: Samples, forecast: Forecast) -> Metrics:
        return {"mse": float(np.mean((forecast.values - samples.y) ** 2))}

    def gain(
        self, samples: Samples, forecast: Forecast, rival: Forecast, context: Context, level: float = 0.95
    ) -> Estimate:
        gains = (rival.values - samples.y) ** 2 - (forecast.values - samples.y) ** 2
        margin = 2 * gains.std() / np.sqrt(len(gains))
        return Estimate(gains.mean(), gains.mean() - margin, gains.mean() + margin)


def toy_study(*plugins: Plugin, target: str | None = None) -> Study:
    """The toy study with some plugins put in their places. By default its target is the first that suits them all."""
    steps = [each for each in plugins if isinstance(each, Preprocessor)]
    steps.sort(key=lambda step: (step.takes != "observations", step.gives != "observations"))
    if not any(step.labels for step in steps):
        steps.insert(sum(step.takes == "observations" for step in steps), ToySampler())
    labels = next(step.labels for step in steps if step.labels)
    suited = [
        name
        for name, kind in labels.items()
        if all(kind in getattr(each, "targets", [kind]) for each in plugins)
    ]
    assert target or suited, (
        f"No target of the study ({', '.join(labels.values())}) suits {' and '.join(map(str, plugins))}. Pass the "
        "preprocessor that makes its samples too, and observations=... to go with it."
    )

    def first(kind: Any, default: Any) -> Any:
        return next((each for each in plugins if isinstance(each, kind)), default)

    scorer = first(Scorer, ToyScorer())
    named = {step.name or type(step).__name__: step for step in steps}
    pipeline = Pipeline(
        named, first(Model, ToyModel()), target or suited[0], first(Tuner, None), ToySplitter(), scorer
    )
    evaluators: Any = {each.name: each for each in plugins if each.kind == "evaluator"}
    baseline = (
        ToyModel(penalty=1e9)
        if pipeline.target_kind != "map" and pipeline.sampler.gives == "table"
        else pipeline.model
    )
    study = Study(ToyDataset(), first(Splitter, ToySplitter()), pipeline, baseline, evaluators)
    return replace(study, dataset=first(Dataset, study.dataset), on_leak="tag")
