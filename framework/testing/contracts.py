"""What every plugin must do, checked by running it in a small study."""

import json
from dataclasses import replace

import cloudpickle
import numpy as np

from quakebench.core.audit import audit_study
from quakebench.core.cache import Cache
from quakebench.core.findings import evaluate
from quakebench.core.fitting import predict_fold
from quakebench.core.results import Results, run_study
from quakebench.core.study import Study
from quakebench.data.observations import Observations
from quakebench.kinds.dataset import Dataset
from quakebench.kinds.model import Model
from quakebench.kinds.plugin import Context, Plugin
from quakebench.kinds.search import Tunable
from quakebench.record.figures import render
from quakebench.record.result import finite_metrics
from quakebench.testing.toys import TARGETS, toy_observations, toy_study


def check_plugin(
    plugin: Plugin, *others: Plugin, observations: Observations | None = None, target: str | None = None
) -> None:
    """Raise AssertionError, saying why, if a plugin breaks its kind's contract.

    It must be documented, rebuild from its config, give the same results twice, survive being stored, and not
    look ahead unless it says so. A model is also run on each further kind of target that it declares. `others`
    and `observations` replace parts of the toy study that it runs in.
    """
    assert not isinstance(plugin, type), f"Pass an instance, as in check_plugin({plugin.__name__}())."
    assert plugin.name, f"Give the plugin a name: class {type(plugin).__name__}(..., name='my_name')."
    assert type(plugin).__doc__ and not str(type(plugin).__doc__).startswith(f"{type(plugin).__name__}("), (
        f"The {plugin} needs a docstring, for `quakebench describe`."
    )
    assert plugin.create(plugin.parameters) == plugin, (
        f"The {plugin} differs when rebuilt from its parameters."
    )
    if isinstance(plugin, Tunable):
        plugin.space()
    if isinstance(plugin, Dataset):
        _check_dataset(plugin)
        return
    study, observations = toy_study(plugin, *others, target=target), observations or toy_observations()
    _check_in_study(plugin, study, observations)
    if isinstance(plugin, Model) and not (others or target):
        for kind in sorted((TARGETS.keys() & plugin.targets) - {study.pipeline.target_kind}):
            run_study(toy_study(plugin, target=TARGETS[kind]), observations, Context())


def _check_dataset(dataset: Dataset) -> None:
    data = dataset.load(Context())
    assert isinstance(data, Observations), f"The {dataset} must return Observations."
    assert data.digest == dataset.load(Context(seed=1)).digest, f"The {dataset} gives other data each time."
    assert data.period_s[0] < data.period_s[1], f"The period of the {dataset} is empty."
    assert data.synthetic or data.sources, (
        f"The {dataset} must name its sources, or say that it is synthetic."
    )
    assert len({each.name for each in data.regions}) == len(data.regions), "Two regions share a name."
    for channel in data.series:
        assert len(channel.time_s) == len(channel), f"Channel {channel.name!r} needs one time for each value."
        assert np.all(np.diff(channel.time_s) > 0), f"The times of channel {channel.name!r} must increase."
    if data.catalog is not None:
        assert np.all(np.diff(data.catalog.time_s) >= 0), "The catalogue must be in time order."
        assert np.isfinite(data.catalog.magnitude).all(), "Every event needs a magnitude."
    stored = cloudpickle.loads(cloudpickle.dumps(dataset.for_prediction(data)))
    assert stored.load(Context()).series.names == data.series.names, (
        "The stored dataset gives other channels."
    )


def _check_in_study(plugin: Plugin, study: Study, observations: Observations) -> None:
    first, second = (
        run_study(
            replace(study, pipeline=replace(study.pipeline, cache=Cache())), observations, Context(seed=3)
        )
        for _ in range(2)
    )
    assert _same(first, second), f"The {plugin} gives other results with the same seed. Use context.seed."
    stored = cloudpickle.loads(cloudpickle.dumps(first.outcome.fitted[-1]))
    again = predict_fold(stored, observations, first.folds[-1]).forecast
    assert np.allclose(again.values, first.outcome.predictions[-1].forecast.values), (
        f"The {plugin} changes when stored."
    )
    findings = [evaluate(each) for each in (first, second)]
    metrics = [json.dumps(finite_metrics(each.metrics)) for each in findings]
    assert metrics[0] == metrics[1], f"The {plugin} gives other metrics with the same seed. Use context.seed."
    for evaluation in findings[0].evaluations:
        assert all(render(plot) for plot in evaluation.plots)
        assert all(len(each) == len(first.samples) for each in evaluation.sample_scores.values())
    if not first.leaks and plugin.kind != "evaluator":
        found = audit_study(study, observations, Context(seed=3))
        assert found.passed, found.message


def _same(first: Results, second: Results) -> bool:
    return first.samples.index.digest == second.samples.index.digest and np.allclose(
        first.forecast.values, second.forecast.values, rtol=1e-9, atol=0
    )
