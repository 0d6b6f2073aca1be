"""A clock without the delay of picking."""

from quakebench import Context, Evaluation, Evaluator, Forecast, Metrics, Results, fit
from quakebench.plugins.evaluators._gains import as_metrics, beats
from quakebench.plugins.evaluators._words import comparison

_RIVAL = "a clock that knows of each slip at once"


class HindsightClock(Evaluator, name="hindsight_clock"):
    """Compares the model with the study's `slip_clock`, restarted at the very moment of each slip.

    A real clock learns of a slow slip only some way into it, and loses most of its score there. This one knows at
    once, so a gain over it cannot come from that delay. Metrics start with `hindsight_clock_`.
    """

    targets = ("value",)

    def evaluate(self, results: Results, context: Context) -> Evaluation:
        study = results.study
        role = next((role for role, each in study.rivals.items() if each.model.name == "slip_clock"), None)
        if role is None:
            return Evaluation()
        pipeline = study.pipeline.with_model(study.rivals[role].model.with_parameters({"hindsight": True}))
        parts = []
        for fold, own in zip(results.folds, results.outcome.predictions, strict=True):
            clock = fit(pipeline, results.observations, fold, context.unrecorded()).predict(
                results.observations
            )
            parts.append(clock.forecast.select(clock.samples.index.find(own.samples.index)))
        forecast = Forecast.join(parts)
        name = study.scorer.gain_name(forecast)
        gain, over_real = (
            study.scorer.gain(results.samples, results.forecast, each, context)
            for each in (forecast, results.rivals[role])
        )
        metrics: Metrics = {f"hindsight_clock_{key}": value for key, value in results.score(forecast).items()}
        metrics |= as_metrics(f"{name}_over_hindsight_clock", gain)
        caveat = f"It does not clearly beat {_RIVAL}." if beats(over_real) and not beats(gain) else ""
        return Evaluation(comparison(_RIVAL, name, gain), None, metrics, headline=caveat)
