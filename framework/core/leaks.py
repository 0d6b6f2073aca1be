"""Ways in which test data can reach a forecast, found from the samples' times and the steps' declarations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from quakebench.core.study import Study
from quakebench.data.fold import Fold
from quakebench.data.observations import Observations
from quakebench.data.samples import Index
from quakebench.data.time import Periods


@dataclass(frozen=True)
class Leak:
    """One kind of leak, and its extent in plain words."""

    kind: str
    detail: str


def find_leaks(study: Study, observations: Observations, index: Index, folds: Sequence[Fold]) -> list[Leak]:
    """Every leak that can be told without fitting. `audit` finds those that a plugin does not declare."""
    leaks = [
        Leak("look_ahead", f"The {step} looks ahead: {how}.")
        for step in study.pipeline.steps.values()
        if (how := step.looks_ahead())
    ]
    first_s = min(index.issue_s[fold.test.mask(index)].min() for fold in folds)
    readers = [
        *study.pipeline.steps.values(),
        study.pipeline.model,
        study.baseline,
        *study.references.values(),
    ]
    used = {each.name: each.known_s for reader in readers for each in reader.uses_covariates(observations)}
    leaks += [
        Leak("late_covariate", f"The covariate {name!r} {_dated(known_s, index)}")
        for name, known_s in used.items()
        if known_s > first_s
    ]
    tested = shared = early = 0
    for fold in folds:
        train, test = (index.select(rows) for rows in fold.rows(index))
        tested += len(test)
        shared += int(Periods.of(train.issue_s, train.known_s).overlaps(test.issue_s, test.known_s).sum())
        early += int(np.sum(test.issue_s < train.known_s.max(initial=-np.inf)))
    if shared:
        detail = (
            f"For {shared / tested:.0%} of the test samples, the training data hold the outcome of the same "
            "time, so a model can recall it instead of forecasting it."
        )
        leaks.append(Leak("shared_time", detail))
    if early:
        detail = f"{early / tested:.0%} of the test forecasts come from a model that was trained on later outcomes."
        leaks.append(Leak("future_training", detail))
    return leaks


def _dated(known_s: float, index: Index) -> str:
    if np.isfinite(known_s):
        return f"dates from {index.when(known_s)}, after the forecast's start."
    return "has no date, so it may postdate the forecast. Give it one with dataset.covariates=[{path:FILE,date:DATE}]."
