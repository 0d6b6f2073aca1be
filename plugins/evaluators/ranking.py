"""Which components of a Cox process explain the events, and which forecast them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, Any

from quakebench import (
    Context,
    Evaluation,
    Evaluator,
    Metrics,
    Model,
    Plot,
    Results,
    Table,
    Undefined,
    UserError,
    fit,
)
from quakebench.plugins.evaluators._drawing import legend_above
from quakebench.plugins.models._cox import CoxSettings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_COMBINATIONS = 256


class Ranking(Evaluator, name="ranking"):
    """Refits the Cox process with every combination of its components, on one mesh and the same events.

    The table is ordered by DIC, on the last fold's training data, beside the score on its test data. Choose by
    DIC: the best of many test scores flatters itself.
    """

    targets = ("map",)

    combinations: tuple[tuple[str, ...], ...] | None = None
    """The combinations to fit, such as [[field],[field,fault_distance]]. By default, all."""

    def evaluate(self, results: Results, context: Context) -> Evaluation:
        model = _cox_of(results.outcome.fitted[-1].pipeline.model)
        if model is None:
            return Evaluation(
                f"The {results.study.pipeline.model} holds no Cox process, so nothing is ranked."
            )
        wanted = self._wanted(model, results)
        rows = [_row(results, model, each, context) for each in context.track("Combinations", wanted)]
        rows.sort(key=lambda row: row["dic"])
        best = rows[0]
        rows = [
            {"rank": n, "components": row["components"], "dic_above_best": row["dic"] - best["dic"], **row}
            for n, row in enumerate(rows, 1)
        ]
        metrics: Metrics = {
            "n_combinations": len(rows),
            "best_dic": best["dic"],
            "best_dic_spatial_gain": best["spatial_gain"],
        }
        said = f"Of {len(rows)} combinations, the lowest DIC is that of {best['components']}."
        plots = []
        if not isinstance(best["spatial_gain"], Undefined):
            place = 1 + sum(row["spatial_gain"] > best["spatial_gain"] for row in rows)
            said += f" Its held-out spatial gain, {best['spatial_gain']:.3f}, is number {place} of the {len(rows)}."
            caption = "Each combination's fit to the training events against its score on the test events."
            plots.append(Plot("ranking", caption, partial(_draw, rows)))
        caption = "Combinations by DIC on training data, lowest first, beside their held-out scores."
        return Evaluation(said, metrics=metrics, tables=[Table("ranking", caption, rows)], plots=plots)

    def _wanted(self, model: CoxSettings, results: Results) -> list[tuple[str, ...]]:
        names = model.chosen(results.observations.covariates)
        if self.combinations:
            # The runner has checked the model's own components for leaks, and no others.
            for name in {name for each in self.combinations for name in each} - set(names):
                raise UserError(
                    f"The ranking names {name!r}, which the model lacks: it has {', '.join(names)}. "
                    "Add it to model.components."
                )
            return list(self.combinations)
        if 2 ** len(names) > MAX_COMBINATIONS:
            raise UserError(
                f"{len(names)} components give {2 ** len(names):,} combinations, and the limit is "
                f"{MAX_COMBINATIONS}. List some in evaluator.ranking.combinations."
            )
        return [each for size in range(len(names) + 1) for each in combinations(names, size)]


def _cox_of(model: Model) -> CoxSettings | None:
    candidates = [model, *model.parameters.get("members", {}).values()]
    return next((each for each in candidates if isinstance(each, CoxSettings)), None)


def _row(results: Results, model: CoxSettings, components: Sequence[str], context: Context) -> dict[str, Any]:
    variant = model.with_parameters({"components": components, "n_draws": 0})
    pipeline = replace(results.outcome.fitted[-1].pipeline, model=variant, tuner=None)
    state = fit(pipeline, results.observations, results.folds[-1], context.unrecorded()).model_state
    samples, metrics = results.outcome.predictions[-1].samples, state.cox.metrics
    return {
        "components": " + ".join(components) or "intercept alone",
        "dic": metrics["dic"],
        **results.study.scorer.score(samples, variant.predict(state, samples)),
        **{name: metrics[name] for name in ("effective_parameters", "log_marginal_likelihood")},
    }


def _draw(rows: Sequence[Mapping[str, Any]], figure: "Figure") -> None:
    axes = figure.subplots()
    for label, wanted, marker in (("with the field", True, "o"), ("without", False, "^")):
        shown = [row for row in rows if ("field" in row["components"].split(" + ")) == wanted]
        axes.scatter(
            [row["dic_above_best"] for row in shown],
            [row["spatial_gain"] for row in shown],
            18,
            marker=marker,
            label=label,
        )
    axes.set(xlabel="DIC above the best (training data)", ylabel="Held-out spatial gain (nats per event)")
    legend_above(axes)
