"""`fit`: the one way in which any pipeline is trained."""

import contextlib
import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from quakebench.core.cache import plugin_digest
from quakebench.core.fitted import Fitted, Prediction, apply_fixed, checked, history_at, prepare
from quakebench.core.pipeline import Pipeline
from quakebench.core.turns import in_turns, out_of_turn
from quakebench.data.arrays import Mask, digest
from quakebench.data.fold import Fold
from quakebench.data.observations import Observations
from quakebench.data.samples import Forecast, Index, Samples, is_known
from quakebench.data.time import Periods
from quakebench.errors import UserError
from quakebench.kinds.evaluator import Undefined
from quakebench.kinds.plugin import Context
from quakebench.kinds.preprocessor import FixedStep, LearnedStep, Resampler
from quakebench.kinds.tuner import Problem, Search, Trial, Tuner

log = logging.getLogger(__name__)


def fit(pipeline: Pipeline, observations: Observations, fold: Fold, context: Context | None = None) -> Fitted:
    """Tune, calibrate and train on a fold's training samples. Nothing learned sees its test samples."""
    context = context or Context()
    try:
        return _fit_whole(pipeline, observations, fold, context)
    except UserError as error:
        raise type(error)(f"In fold {fold.name!r}: {error}") from error


def survey(pipeline: Pipeline, observations: Observations, context: Context) -> Samples:
    """The samples that exist, for their times and labels.

    A learned step before the sampler is fitted on everything here, so these inputs must never reach a model.
    """
    shared = replace(context.unrecorded(), seed=0)
    return prepare(
        pipeline, observations, lambda _, step, data: _learned(pipeline, step, data, shared), context
    ).samples


def scorable(samples: Samples, observations: Observations) -> Samples:
    """The samples within the study's period whose target is known."""
    return samples.select(_scorable_rows(samples, observations))


def pooled(predictions: Sequence[Prediction]) -> Prediction:
    """The predictions of several folds as one. Inputs may differ between folds, so they are left out."""
    parts = [each.samples for each in predictions]
    index = Index.join([part.index for part in parts])
    labels = {name: np.concatenate([part.labels[name] for part in parts]) for name in parts[0].labels}
    previous = np.concatenate([part.previous for part in parts if part.previous is not None])
    table = np.empty((len(index), 0))
    samples = replace(parts[0], index=index, inputs=table, feature_names=(), labels=labels, previous=previous)
    return Prediction(samples, Forecast.join([each.forecast for each in predictions]))


def predict_fold(fitted: Fitted, observations: Observations, fold: Fold) -> Prediction:
    """The forecasts for a fold's test samples that can be scored."""
    prepared = fitted.prepare(observations)
    rows = fold.test.mask(prepared.inputs.index) & _scorable_rows(prepared.inputs, observations)
    return fitted.predict_rows(prepared, rows)


def out_of_fold(pipeline: Pipeline, observations: Observations, fold: Fold, context: Context) -> Prediction:
    """Forecasts of a fold's training samples, each by a pipeline that was not trained on it.

    The pipeline's `validation` splitter divides them, and its parameters are used as they are.
    """
    return _held_out(
        pipeline, observations, fold, _inner_folds(pipeline, observations, fold, context), context
    )[0]


def _inner_folds(pipeline: Pipeline, observations: Observations, fold: Fold, context: Context) -> list[Fold]:
    if pipeline.validation is None:
        raise UserError("Out-of-fold forecasts need validation folds. Set validation=forward.")
    if isinstance(pipeline.sampler, LearnedStep):
        every = prepare(
            pipeline,
            observations,
            lambda _, step, data: _sampler_state(pipeline, step, data, fold, context),
            context,
        ).samples
    else:
        every = survey(pipeline, observations, context)
    index = scorable(every, observations).index
    return pipeline.validation.split(index.select(fold.rows(index)[0]), context.child("validation"))


def _learned(
    pipeline: Pipeline,
    step: LearnedStep,
    data: Observations | Samples,
    context: Context,
    history_key: str = "",
) -> Any:
    """A step's state. Trials and reruns that would fit it again to the same data share one fit."""
    if context.prefix is not None:
        return step.fit(data, context)
    key = digest("state", plugin_digest(step), data, context.seed, history_key)
    return pipeline.cache.get(key, lambda: step.fit(data, context))


def _scorable_rows(samples: Samples, observations: Observations) -> Mask:
    start_s, end_s = observations.period_s
    return is_known(samples.y) & (samples.index.issue_s >= start_s) & (samples.index.known_s <= end_s)


def _fit_whole(pipeline: Pipeline, observations: Observations, fold: Fold, context: Context) -> Fitted:
    if pipeline.tuner is None and not pipeline.calibrators:
        return _train(pipeline, observations, [fold], context)
    inner = _inner_folds(pipeline, observations, fold, context)
    search = None
    if pipeline.tuner is not None:
        search = _tune(pipeline.tuner, pipeline, observations, fold, inner, context)
        pipeline = pipeline.with_parameters(search.best.parameters)
    fitted = _train(_uncalibrated(pipeline), observations, [fold], context)
    states = _held_out(pipeline, observations, fold, inner, context)[1] if pipeline.calibrators else {}
    return replace(fitted, pipeline=pipeline, states={**fitted.states, **states}, search=search)


def _uncalibrated(pipeline: Pipeline) -> Pipeline:
    calibrators = pipeline.calibrators
    return replace(
        pipeline, steps={name: step for name, step in pipeline.steps.items() if name not in calibrators}
    )


def _train(pipeline: Pipeline, observations: Observations, folds: Sequence[Fold], context: Context) -> Fitted:
    """Train on the samples that every one of the nested folds allows."""

    def learn(name: str, step: LearnedStep, data: Observations) -> Any:
        if isinstance(pipeline.sampler, LearnedStep):
            return _sampler_state(pipeline, step, data, folds[0], context)
        every = survey(pipeline, observations, context)
        index = _some_training(every.select(_training_rows(every, observations, folds))).index
        used = Periods.of(index.start_s, index.known_s)
        return _learned(
            pipeline, step, data.until(float(used.end_s[-1])).without(used.complement()), context.child(name)
        )

    prepared = prepare(pipeline, observations, learn, context)
    samples = _some_training(prepared.inputs.select(_training_rows(prepared.inputs, observations, folds)))
    states, feature_names = dict(prepared.states), samples.feature_names
    samples = replace(
        samples, history=history_at(prepared, pipeline.model, float(samples.index.known_s.max()))
    )
    for name, step in prepared.remaining.items():
        if isinstance(step, FixedStep):
            samples = apply_fixed(step, samples, replace(context.unrecorded(), seed=0))
        elif isinstance(step, LearnedStep):
            states[name] = _learned(pipeline, step, samples, context.child(name), prepared.key)
            samples = checked(step, step.apply(states[name], samples))
        elif isinstance(step, Resampler):
            samples, states[name] = step.resample(samples, context.child(name))
    with out_of_turn() if pipeline.model.fits_in_threads else contextlib.nullcontext():
        state = pipeline.model.fit(samples, context.child("model"))
    return Fitted(pipeline, states, state, feature_names, samples.feature_names, float(np.nanmean(samples.y)))


def _sampler_state(
    pipeline: Pipeline, step: LearnedStep, data: Observations, fold: Fold, context: Context
) -> Any:
    """A learned sampler's state decides which samples exist, so all that is nested in a fold shares the fold's."""
    key = digest("sampler", plugin_digest(step), data, fold.train.periods, fold.test.periods)
    shared = replace(context.unrecorded(), seed=0)
    return pipeline.cache.get(key, lambda: _learned(pipeline, step, _in_training_period(data, fold), shared))


def _in_training_period(data: Observations, fold: Fold) -> Observations:
    train, test = fold.train.periods, fold.test.periods
    if isinstance(train, Periods) and isinstance(test, Periods):
        return data.until(float(train.end_s[-1])).without(train.complement()).without(test)
    # Single samples have no periods to cut the data by. A split that mixes them in time is a known leak.
    end_s, start_s = fold.train.span_s[1], fold.test.span_s[0]
    return data.until(end_s) if end_s <= start_s else data


def _training_rows(samples: Samples, observations: Observations, folds: Sequence[Fold]) -> Mask:
    rows = _scorable_rows(samples, observations)
    index, allowed = samples.index.select(rows), rows[rows]
    for fold in folds:
        allowed &= fold.rows(index)[0]
    rows[rows.copy()] = allowed
    return rows


def _some_training(samples: Samples) -> Samples:
    if not len(samples):
        raise UserError("No labelled sample is left to train on. Use a longer period or fewer folds.")
    return samples


def _held_out(
    pipeline: Pipeline, observations: Observations, fold: Fold, inner: Sequence[Fold], context: Context
) -> tuple[Prediction, dict[str, Any]]:
    """Calibrated out-of-fold forecasts of a fold's training samples, and the calibrators' states."""
    plain = _uncalibrated(pipeline)

    def one(position: int, context: Context) -> Prediction:
        each = inner[position]
        try:
            fitted = _train(plain, observations, [fold, each], context.child(f"validation_{position + 1}"))
        except UserError as error:
            raise UserError(f"In its validation fold {each.name!r}: {error}") from error
        prepared = fitted.prepare(observations)
        # An inner test period may be open-ended, so it is cut to the outer fold's training samples.
        rows = _training_rows(prepared.inputs, observations, [fold]) & each.test.mask(prepared.inputs.index)
        return fitted.predict_rows(prepared, rows)

    parts = in_turns(one, range(len(inner)), context.unrecorded(), pipeline.model.fits_in_threads)
    prediction, states = pooled(parts), {}
    for name, step in pipeline.calibrators.items():
        states[name] = step.fit(prediction.samples, prediction.forecast, context.unrecorded().child(name))
        prediction = replace(prediction, forecast=step.restore(states[name], prediction.forecast))
    return prediction, states


def _tune(
    tuner: Tuner,
    pipeline: Pipeline,
    observations: Observations,
    fold: Fold,
    inner: Sequence[Fold],
    context: Context,
) -> Search:
    scorer, objective = pipeline.scorer, pipeline.objective
    assert scorer is not None

    def evaluate(parameters: dict[str, Any]) -> Trial:
        try:
            prediction, _ = _held_out(
                pipeline.with_parameters(parameters), observations, fold, inner, context
            )
            value = scorer.score(prediction.samples, prediction.forecast)[objective]
        except Exception as error:
            log.info("The trial of %s failed.", parameters, exc_info=True)
            return Trial(parameters, None, f"{type(error).__name__}: {error}")
        if isinstance(value, Undefined):
            return Trial(parameters, None, f"{objective} is undefined: {value.reason}")
        if not math.isfinite(value):
            return Trial(parameters, None, f"{objective} is {value}")
        return Trial(parameters, float(value))

    problem = Problem(pipeline.space(), objective, scorer.goals[objective] == "max", evaluate)
    trials = tuner.search(problem, context.child("tuning"))
    if all(trial.value is None for trial in trials):
        cause = f" The first: {trials[0].error}" if trials else ""
        raise UserError(f"All {len(trials)} trials of the {tuner} failed.{cause}")
    return Search(problem.space, objective, problem.maximize, trials)
