"""Random oversampling."""

import numpy as np

from quakebench import Samples
from quakebench.plugins.preprocessors._balancing import Balancer


class Oversample(Balancer, name="oversample"):
    """Repeats random training samples of the rarer class. Test samples are never touched."""

    def grow(self, samples: Samples, rare: int, size: int, seed: int) -> Samples:
        members = np.flatnonzero(samples.y == rare)
        repeats = np.random.RandomState(seed).choice(members, size - len(members))
        return samples.select(np.r_[np.arange(len(samples)), repeats])
