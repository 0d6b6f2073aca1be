"""The one runner: every fold of a study fitted and forecast, in memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from quakebench.core.cache import Cache, plugin_digest
from quakebench.core.fitted import Fitted, Prediction
from quakebench.core.fitting import fit, pooled, predict_fold, scorable, survey
from quakebench.core.leaks import Leak, find_leaks
from quakebench.core.pipeline import Pipeline
from quakebench.core.study import Study
from quakebench.core.turns import in_turns
from quakebench.data.arrays import Ints, digest
from quakebench.data.fold import Fold
from quakebench.data.observations import Observations
from quakebench.data.samples import Forecast, Index, Samples
from quakebench.data.time import time_text
from quakebench.errors import LeakError, QuakebenchError, UserError
from quakebench.kinds.evaluator import Metrics
from quakebench.kinds.plugin import Context


@dataclass(frozen=True)
class Outcome:
    """One pipeline on every fold."""

    fitted: Sequence[Fitted]
    predictions: Sequence[Prediction]

    @cached_property
    def pooled(self) -> Prediction:
        """The test forecasts of all folds, in fold order."""
        return pooled(self.predictions)


@dataclass(frozen=True)
class Results:
    """What evaluators are given. `samples`, `forecast`, `baseline` and `fold` have a row for each test sample."""

    study: Study
    observations: Observations
    folds: Sequence[Fold]
    leaks: Sequence[Leak]
    outcome: Outcome
    context: Context

    @property
    def samples(self) -> Samples:
        """The test samples of all folds, with their labels."""
        return self.outcome.pooled.samples

    @property
    def forecast(self) -> Forecast:
        """The model's forecasts."""
        return self.outcome.pooled.forecast

    @property
    def fold(self) -> Ints:
        """Each test sample's position in `folds`."""
        return np.repeat(np.arange(len(self.folds)), [len(each.samples) for each in self.outcome.predictions])

    @cached_property
    def all_samples(self) -> Samples:
        """Every sample of the study's period, for training or test, with or without a known target."""
        every, (start_s, end_s) = (
            survey(self.study.pipeline, self.observations, self.context),
            self.observations.period_s,
        )
        return every.select((every.index.issue_s >= start_s) & (every.index.known_s <= end_s))

    @cached_property
    def rival_outcomes(self) -> dict[str, Outcome]:
        """The baseline and each reference, on the same folds."""
        return {
            name: _run_folds(pipeline, self.observations, self.folds, self.context.child(name), name)
            for name, pipeline in self.study.rivals.items()
        }

    @cached_property
    def rivals(self) -> Mapping[str, Forecast]:
        """The forecasts of `baseline` and of each reference."""
        aligned = {}
        for name, outcome in self.rival_outcomes.items():
            rows = outcome.pooled.samples.index.find(self.samples.index)
            if rows.min() < 0:
                raise UserError(
                    f"The tuned pipeline has samples that the {name} lacks, so they cannot be compared."
                )
            aligned[name] = outcome.pooled.forecast.select(rows)
        return aligned

    @property
    def baseline(self) -> Forecast:
        """The forecasts to beat."""
        return self.rivals["baseline"]

    def score(self, forecast: Forecast | None = None) -> Metrics:
        """The scorer's metrics for the model's forecast, or for another of the same samples."""
        return self.study.scorer.score(self.samples, self.forecast if forecast is None else forecast)

    def rerun(
        self,
        observations: Observations | None = None,
        seed: int | None = None,
        retune: bool = True,
        target: str | None = None,
        parameters: Mapping[str, Any] | None = None,
    ) -> "Results":
        """The same study on altered observations with the same folds, or with another seed or target and its folds.

        Nothing is recorded. `parameters` are by config path, such as `model.C`.
        Without `retune`, the parameters that were chosen for the last fold are kept.
        """
        pipeline = self.study.pipeline if retune else self.outcome.fitted[-1].pipeline
        changed = pipeline.with_parameters(parameters or {})
        pipeline = replace(changed, target=target or pipeline.target, tuner=pipeline.tuner)
        study, context, folds = replace(self.study, pipeline=pipeline), self.context.unrecorded(), self.folds
        if observations is None:
            observations = self.observations
        else:
            study = replace(study, pipeline=replace(pipeline, cache=Cache()))
        if seed is not None or target is not None:
            context = replace(context, seed=context.seed if seed is None else seed)
            folds = split(study, observations, context)[1]
        outcome = _run_folds(study.pipeline, observations, folds, context, "rerun")
        return Results(study, observations, folds, self.leaks, outcome, context)


def split(study: Study, observations: Observations, context: Context) -> tuple[Index, list[Fold]]:
    """The labelled samples' index, and the study's folds of it."""
    (start_s, end_s), when = observations.period_s, partial(time_text, elapsed=observations.elapsed)
    if start_s >= end_s:
        raise UserError(
            f"The study's period is empty: it would run from {when(start_s)} to {when(end_s)}. The catalogue, "
            "the signals, dataset.start and dataset.end must share some time."
        )
    for step in study.pipeline.steps.values():
        checked = digest("checked", plugin_digest(step), observations)
        study.pipeline.cache.get(checked, partial(step.check_data, observations))
        if why := step.lacks(study.pipeline.target, observations):
            raise UserError(why)
    index = scorable(survey(study.pipeline, observations, context), observations).index
    if not len(index):
        raise UserError(
            f"No sample from {when(start_s)} to {when(end_s)} has both inputs and a known target."
        )
    folds = study.splitter.split(index, context.child("splitter"))
    times_tested = np.zeros(len(index), dtype=int)
    for fold in folds:
        train, test = fold.rows(index)
        if not train.any() or not test.any():
            raise UserError(
                f"Fold {fold.name!r} of {study.splitter} has {train.sum()} training and {test.sum()} test samples. "
                f"The samples run from {when(index.issue_s.min())} to {when(index.known_s.max())}: "
                "choose periods within that, or fewer folds."
            )
        times_tested += test
    if times_tested.max() != 1:
        raise QuakebenchError(f"The {study.splitter} must give at least one fold, and test no sample twice.")
    return index, folds


def run_study(study: Study, observations: Observations, context: Context) -> Results:
    """Split, refuse or note the leaks, and fit and forecast each fold."""
    index, folds = split(study, observations, context)
    leaks = find_leaks(study, observations, index, folds)
    if leaks and study.on_leak == "refuse":
        raise LeakError(
            f"This would not be a real forecast. {' '.join(leak.detail for leak in leaks)} Use only "
            "what precedes each forecast, as protocol=prospective does, or set on_leak=tag to run it "
            "and have it marked as leaking."
        )
    outcome = _run_folds(study.pipeline, observations, folds, context, "model")
    return Results(study, observations, folds, leaks, outcome, context)


def fold_context(context: Context, position: int) -> Context:
    """The context of the fold at a position, which is the same in a run, its reruns and its audit."""
    return context.child(f"fold_{position + 1}")


def _run_folds(
    pipeline: Pipeline, observations: Observations, folds: Sequence[Fold], context: Context, label: str
) -> Outcome:
    def one(position: int, context: Context) -> tuple[Fitted, Prediction]:
        fitted = fit(pipeline, observations, folds[position], fold_context(context, position))
        return fitted, predict_fold(fitted, observations, folds[position])

    pairs = in_turns(one, range(len(folds)), context, pipeline.model.fits_in_threads, f"Folds ({label})")
    return Outcome([fitted for fitted, _ in pairs], [prediction for _, prediction in pairs])
