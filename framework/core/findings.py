"""The evaluators' judgements, gathered into one."""

from collections.abc import Sequence
from dataclasses import dataclass

from quakebench.core.results import Outcome, Results
from quakebench.errors import QuakebenchError
from quakebench.kinds.evaluator import Evaluation, Metrics, Table, Verdict

_HEADLINES: dict[Verdict | None, str] = {
    "inconclusive": "Inconclusive: these data are too few to tell.",
    "no_skill": "No forecasting skill was found.",
    "skill": "The forecasts show skill on data that the model had not seen.",
    None: "The run finished. No evaluator gave a verdict.",
}
_LEAKY = (
    "This is not a real forecast: test or later data leak into it, so its scores are no evidence of skill."
)


@dataclass(frozen=True)
class Findings:
    """The verdict, the reasons for it, and all the numbers."""

    verdict: Verdict | None
    headline: str
    conclusions: list[str]
    metrics: Metrics
    fold_metrics: list[Metrics]
    evaluations: list[Evaluation]


def evaluate(results: Results) -> Findings:
    """Score the model, its rivals and each fold, and run every evaluator."""
    study, context = results.study, results.context
    metrics = results.score()
    for name, forecast in results.rivals.items():
        metrics |= {f"{name}_{key}": value for key, value in results.score(forecast).items()}
    evaluations = []
    for name in context.track("Evaluators", list(study.evaluators)):
        evaluation = study.evaluators[name].evaluate(results, context.child(name))
        if twice := metrics.keys() & evaluation.metrics.keys():
            raise QuakebenchError(f"The {study.evaluators[name]} gives a second metric named {min(twice)!r}.")
        metrics |= evaluation.metrics
        evaluations.append(evaluation)
    for role, outcome in {"model": results.outcome, **results.rival_outcomes}.items():
        evaluations.append(_diagnostics(role, outcome, results))
        metrics = evaluations[-1].metrics | metrics
    fold_metrics = [study.scorer.score(each.samples, each.forecast) for each in results.outcome.predictions]
    evaluations += [Evaluation(tables=[_fold_table(results, fold_metrics)]), *_tuning(results)]
    whole = Evaluation.join(Evaluation(" ".join(leak.detail for leak in results.leaks)), *evaluations)
    verdict = "inconclusive" if results.leaks else whole.verdict
    headline = _LEAKY if results.leaks else whole.headline or _HEADLINES[verdict]
    if results.observations.synthetic:
        headline = f"Synthetic data. {headline}"
    conclusions = [each for each in whole.conclusion.split("\n\n") if each]
    return Findings(verdict, headline, conclusions, metrics, fold_metrics, evaluations)


def _diagnostics(role: str, outcome: Outcome, results: Results) -> Evaluation:
    by_fold = [fitted.pipeline.model.diagnostics(fitted.model_state) for fitted in outcome.fitted]
    rows = [
        {"fold": fold.name, **row} for fold, each in zip(results.folds, by_fold, strict=True) for row in each
    ]
    prefix, last = "" if role == "model" else f"{role}_", next(iter(by_fold[-1]), {})
    metrics: Metrics = {
        prefix + key: float(value) for key, value in last.items() if not isinstance(value, str)
    }
    failed = sum(not row.get("converged", True) for row in rows)
    conclusion = f"{failed} of the {role}'s {len(rows)} fits did not converge." if failed else ""
    return Evaluation(
        conclusion, metrics=metrics, tables=[Table(f"{role}_fit", f"The {role}'s fit in each fold.", rows)]
    )


def _fold_table(results: Results, fold_metrics: Sequence[Metrics]) -> Table:
    rows = [
        {
            "fold": fold.name,
            "test from": prediction.samples.index.when(prediction.samples.index.issue_s.min()),
            "test to": prediction.samples.index.when(prediction.samples.index.known_s.max()),
            "test samples": len(prediction.samples),
            **metrics,
        }
        for fold, prediction, metrics in zip(
            results.folds, results.outcome.predictions, fold_metrics, strict=True
        )
    ]
    return Table("folds", "The model's scores in each fold.", rows)


def _tuning(results: Results) -> list[Evaluation]:
    tuner = results.study.pipeline.tuner
    if tuner is None:
        return []
    pairs = zip(results.folds, results.outcome.fitted, strict=True)
    searches = {fold.name: fitted.search for fold, fitted in pairs if fitted.search is not None}
    best = [
        {
            "fold": name,
            "trials": len(search.trials),
            "failed": sum(trial.value is None for trial in search.trials),
            f"validation {search.objective}": search.best.value,
            **search.best.parameters,
        }
        for name, search in searches.items()
    ]
    trials = [
        {
            "fold": name,
            "trial": number,
            search.objective: trial.value,
            **trial.parameters,
            "error": trial.error,
        }
        for name, search in searches.items()
        for number, trial in enumerate(search.trials, 1)
    ]
    tables = [
        Table("tuned", "The parameters chosen in each fold, from its training data alone.", best),
        Table("trials", "Every trial, with its score on validation data.", trials),
    ]
    return [Evaluation(tables=tables), tuner.review(searches)]
