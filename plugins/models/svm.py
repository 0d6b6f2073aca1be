"""Support vector classification."""

from typing import Annotated, Any, ClassVar

import numpy as np
from annotated_types import Ge

from quakebench import Context, Floats, Positive, Samples
from quakebench.plugins.models._estimator import EstimatorModel
from quakebench.plugins.numerics.kernels import machine_output
from quakebench.plugins.numerics.logistic import fit_logistic, predict_logistic


class Svm(EstimatorModel, name="svm"):
    """A support vector machine with a Gaussian kernel, trained on at most `max_samples` samples.

    Training time grows with the square of the sample count, so a larger training set is cut to a random
    subsample with the same share of each class. A sigmoid fitted on that subsample gives probabilities. It
    expects standardised features.
    """

    fits_in_threads = True
    default_search: ClassVar = {"C": ["log", 0.01, 100.0], "gamma": ["log", 1e-3, 1.0]}

    C: Positive = 1.0
    """The cost of a training error."""
    gamma: Positive | None = None
    """The kernel is exp(-gamma * distance^2). By default, 1 over the features' total variance."""
    max_samples: Annotated[int, Ge(10)] = 3000
    """The cap on training samples."""

    def train(self, samples: Samples, context: Context) -> Any:
        from sklearn.svm import SVC

        samples = self._capped(samples, np.random.default_rng(context.seed))
        gamma = self.gamma or 1 / (samples.features.var(axis=0).sum() or 1.0)
        machine = SVC(C=self.C, gamma=gamma).fit(samples.features, samples.y)
        return machine, fit_logistic(machine_output(machine, samples.features), samples.y)

    def output(self, estimator: Any, samples: Samples) -> Floats:
        machine, sigmoid = estimator
        return predict_logistic(sigmoid, machine_output(machine, samples.features))

    def _capped(self, samples: Samples, rng: np.random.Generator) -> Samples:
        if len(samples) <= self.max_samples:
            return samples
        classes = [rng.permutation(np.flatnonzero(samples.y == value)) for value in (0, 1)]
        first = int(
            np.clip(round(self.max_samples * len(classes[0]) / len(samples)), 1, self.max_samples - 1)
        )
        return samples.select(np.r_[classes[0][:first], classes[1][: self.max_samples - first]])
