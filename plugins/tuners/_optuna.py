"""What the tuners share: budgets, resuming, logging and plots. Each tuner supplies an Optuna sampler."""

import logging
import time
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from quakebench import (
    Context,
    Dimension,
    Duration,
    Evaluation,
    Floats,
    Plot,
    PositiveInt,
    Problem,
    Search,
    Trial,
    Tuner,
    duration_s,
)
from quakebench.plugins.evaluators._drawing import draw_bars, draw_lines

if TYPE_CHECKING:
    import optuna
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)


class SamplerTuner(Tuner):
    """Each trial gets a new sampler, seeded by its number, that reads only the earlier trials.

    So a search that is killed and resumed makes the very trials that an undisturbed one would.
    """

    n_trials: PositiveInt = 30
    """The most trials in each fold."""
    max_time: Duration | None = None
    """The most time for each fold's search, such as 2min. Results then depend on the machine's speed."""

    def sampler(self, space: Mapping[str, Any], seed: int, search_seed: int) -> "optuna.samplers.BaseSampler":
        """The sampler for one trial, in Optuna's terms. `seed` is the trial's own; `search_seed` is common to all."""
        raise NotImplementedError

    def converged(self, study: "optuna.Study") -> bool:
        """Whether to stop before the budget is spent."""
        return False

    def dimensions(self, space: Mapping[str, Dimension]) -> Mapping[str, Dimension]:
        """The space to search, given the plugins' own."""
        return space

    def search(self, problem: Problem, context: Context) -> list[Trial]:
        space = self.dimensions(problem.space)
        study, journal = _study(problem.maximize), _journal(problem.maximize, context)
        if journal is not None and (earlier := journal.trials):
            study.add_trials(earlier)
            log.info("Resuming a search after %d trials.", len(earlier))
        trials = [_as_trial(each, space) for each in study.trials]
        spent_s = sum(each.user_attrs["seconds"] for each in study.trials)
        for number, trial in enumerate(trials):
            _log(trial, number, problem.objective, context)
        for number in context.track("Trials", range(len(trials), self.n_trials)):
            if self.converged(study) or (self.max_time and spent_s >= duration_s(self.max_time)):
                break
            finished = self._one_trial(study, problem, space, context.child(str(number)).seed, context.seed)
            if journal is not None:
                journal.add_trial(finished)
            spent_s += finished.user_attrs["seconds"]
            trials.append(_as_trial(finished, space))
            _log(trials[-1], number, problem.objective, context)
        return trials

    def _one_trial(
        self,
        study: "optuna.Study",
        problem: Problem,
        space: Mapping[str, Dimension],
        seed: int,
        search_seed: int,
    ) -> "optuna.trial.FrozenTrial":
        from optuna.trial import TrialState

        started = time.monotonic()
        known = distributions(space)
        study.sampler = self.sampler(known, seed, search_seed)
        asked = study.ask(known)
        trial = problem.evaluate(_parameters(asked.params, space))
        asked.set_user_attr("error", trial.error)
        asked.set_user_attr("seconds", time.monotonic() - started)
        return study.tell(asked, trial.value, TrialState.FAIL if trial.value is None else TrialState.COMPLETE)

    def review(self, searches: Mapping[str, Search]) -> Evaluation:
        first = next(iter(searches.values()))
        better = np.fmax if first.maximize else np.fmin
        values = {
            name: np.array([each.value for each in search.trials], dtype=float)
            for name, search in searches.items()
        }
        best = {name: better.accumulate(each) for name, each in values.items()}
        shares = [
            each
            for search in searches.values()
            if (each := _importances(search, self.dimensions(search.space)))
        ]
        importance = {
            key: float(np.mean([each.get(key, 0.0) for each in shares])) for key in first.space if shares
        }
        caption = "The best validation score so far in each fold's search, and how much each parameter mattered to it."
        return Evaluation(plots=[Plot("tuning", caption, partial(_draw, best, importance, first.objective))])


def distributions(space: Mapping[str, Dimension]) -> dict[str, Any]:
    """The space in Optuna's terms. A choice is searched by its position, so that it may be any value."""
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    def one(scale: str, values: tuple[Any, ...]) -> Any:
        if scale == "choice":
            return CategoricalDistribution(range(len(values)))
        return (
            IntDistribution(*values)
            if scale == "int"
            else FloatDistribution(values[0], values[1], log=scale == "log")
        )

    return {key: one(each.scale, each.values) for key, each in space.items()}


def _parameters(asked: Mapping[str, Any], space: Mapping[str, Dimension]) -> dict[str, Any]:
    return {
        key: each.values[asked[key]] if each.scale == "choice" else asked[key] for key, each in space.items()
    }


def _as_trial(trial: "optuna.trial.FrozenTrial", space: Mapping[str, Dimension]) -> Trial:
    return Trial(_parameters(trial.params, space), trial.value, trial.user_attrs["error"])


def _study(maximize: bool, storage: Any = None) -> "optuna.Study":
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    return optuna.create_study(
        storage=storage,
        sampler=optuna.samplers.RandomSampler(0),
        study_name="search",
        direction="maximize" if maximize else "minimize",
        load_if_exists=True,
    )


def _journal(maximize: bool, context: Context) -> "optuna.Study | None":
    """The finished trials on disk. Each is one record, so a kill leaves none half made."""
    from optuna.storages.journal import JournalFileBackend, JournalStorage

    if context.checkpoint_dir is None:
        return None
    context.checkpoint_dir.mkdir(parents=True, exist_ok=True)
    file = context.checkpoint_dir / "trials.journal"
    # The folder is this run's alone, so a lock or a cut-off record can only be left from a kill.
    file.with_name(f"{file.name}.lock").unlink(missing_ok=True)
    with file.open("a+b") as records:
        records.seek(0)
        records.truncate(records.read().rfind(b"\n") + 1)
    return _study(maximize, JournalStorage(JournalFileBackend(str(file))))


def _log(trial: Trial, number: int, objective: str, context: Context) -> None:
    for name, value in {objective: trial.value, **trial.parameters}.items():
        if isinstance(value, int | float):
            context.log(name, value, number + 1)


def _importances(search: Search, space: Mapping[str, Dimension]) -> dict[str, float]:
    import optuna

    scored = [each for each in search.trials if each.value is not None]
    if len(scored) < 5 or len({each.value for each in scored}) < 2:
        return {}
    study, known = _study(search.maximize), distributions(space)
    for trial in scored:
        asked = {
            key: space[key].values.index(value) if space[key].scale == "choice" else value
            for key, value in trial.parameters.items()
        }
        study.add_trial(optuna.trial.create_trial(params=asked, distributions=known, value=trial.value))
    return optuna.importance.get_param_importances(study)


def _draw(
    best: Mapping[str, Floats], importance: Mapping[str, float], objective: str, figure: "Figure"
) -> None:
    convergence, *rest = figure.subplots(1, 1 + bool(importance), squeeze=False)[0]
    lines = {name: (np.arange(1, len(values) + 1), values) for name, values in best.items()}
    draw_lines(convergence, lines, drawstyle="steps-post")
    convergence.set(xlabel="Trial", ylabel=f"Best validation {objective}")
    convergence.locator_params(axis="x", integer=True)
    convergence.legend(title="Fold", fontsize=8)
    for axes in rest:
        draw_bars(axes, importance, "Importance (share, mean of folds)", "Parameter")
