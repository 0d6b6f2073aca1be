"""What the evaluators of rate maps share: each fold's map and the test events."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from quakebench import Catalog, Floats, Ints, Results
from quakebench.plugins.models._rate_map import RateMap
from quakebench.plugins.preprocessors._maps import Bins, MapSamples, as_maps, sequence_of


@dataclass(frozen=True)
class Tested:
    """A study's test period, with the forecasts of all its folds added up."""

    results: Results

    @property
    def samples(self) -> MapSamples:
        """The test periods."""
        return as_maps(self.results.samples)

    @property
    def bins(self) -> Bins:
        """What was forecast."""
        return self.samples.bins

    @cached_property
    def events(self) -> Catalog:
        """The targets, after any step that changed the catalogue."""
        history = self.results.outcome.fitted[-1].prepare(self.results.observations).history
        return self.samples.during(self.bins.targets(history.events()))

    @cached_property
    def row(self) -> Ints:
        """Each target's test sample."""
        issue_s = self.samples.index.issue_s
        order = np.argsort(issue_s)
        return order[np.searchsorted(issue_s[order], self.events.time_s, "right") - 1]

    @cached_property
    def bin(self) -> Ints:
        """Each target's place in a flattened table of cells by magnitudes."""
        return self.bins.cell_of(self.events) * len(self.bins.magnitudes) + self.bins.magnitude_of(
            self.events
        )

    @cached_property
    def sequence(self) -> Ints:
        """Each target's earthquake sequence."""
        return sequence_of(self.events)

    @property
    def mark(self) -> str:
        """What the name of an exported file must say about its data."""
        return "_declustered" * self.bins.declustered + "_synthetic" * self.results.observations.synthetic

    def maps(self, role: str = "model") -> list[RateMap]:
        """The model's or a rival's map in each fold."""
        outcome = self.results.outcome if role == "model" else self.results.rival_outcomes[role]
        return [each.model_state for each in outcome.fitted]

    def expected(self, role: str = "model") -> Floats:
        """The counts over the whole test period, by cell and magnitude."""
        years = np.bincount(self.results.fold, self.samples.years)
        return sum(map(RateMap.expected, self.maps(role), years), np.zeros(1))
