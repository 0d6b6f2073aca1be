"""The simplest baseline."""

import numpy as np

from quakebench import Context, Floats, Forecast, Model, Samples


class Constant(Model, name="constant"):
    """Each region's rate or mean in the training data. It never raises an alarm.

    A region that was not in the training data gets the mean of all. Half an event is added to a rate, so that
    no outcome is ruled out.
    """

    takes = ("table", "windows")
    targets = ("binary", "count", "value")

    def fit(self, samples: Samples, context: Context) -> tuple[dict[str, Floats], Floats]:
        def mean(values: Floats) -> Floats:
            binary = samples.target_kind == "binary"
            return (values.sum() + 0.5) / (len(values) + 1) if binary else np.nanmean(values, axis=0)

        by_group = {group: mean(samples.y[samples.index.group == group]) for group in samples.index.groups}
        return by_group, mean(samples.y)

    def predict(self, state: tuple[dict[str, Floats], Floats], samples: Samples) -> Forecast:
        by_group, overall = state
        values = np.full((len(samples), *np.shape(overall)), overall)
        for group, mean in by_group.items():
            values[samples.index.group == group] = mean
        return Forecast(
            values, np.zeros(len(samples), dtype=bool) if samples.target_kind == "binary" else None
        )
