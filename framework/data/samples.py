"""What a model learns from, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from quakebench.data.arrays import Floats, Immutable, Ints, Mask, Rows
from quakebench.data.observations import Observations
from quakebench.data.time import time_text

TargetKind: TypeAlias = Literal["binary", "count", "value", "map"]


@dataclass(frozen=True, eq=False)
class Index(Immutable):
    """Each sample's group and its three times. No group has an issue time twice."""

    group: NDArray[np.str_]
    """The region or station."""
    start_s: Floats
    """When the sample's inputs start."""
    issue_s: Floats
    """When the forecast is made."""
    known_s: Floats
    """When its target is known."""
    elapsed: bool = False
    """Whether the clock is a laboratory's. The runner sets it from the observations."""

    def __len__(self) -> int:
        return len(self.issue_s)

    @property
    def groups(self) -> list[str]:
        """The group names, in order of appearance."""
        starts = np.r_[True, self.group[1:] != self.group[:-1]][: len(self)]
        return list(dict.fromkeys(self.group[starts].tolist()))

    def select(self, rows: Rows) -> "Index":
        """Some of the samples."""
        return Index(
            self.group[rows], self.start_s[rows], self.issue_s[rows], self.known_s[rows], self.elapsed
        )

    def when(self, time_s: float) -> str:
        """A time on this index's clock, for people to read."""
        return time_text(time_s, self.elapsed)

    def find(self, other: "Index") -> Ints:
        """The row here of each sample of `other`, or -1 where there is none."""
        if np.array_equal(self.issue_s, other.issue_s) and np.array_equal(self.group, other.group):
            return np.arange(len(self))
        found = np.full(len(other), -1, dtype=np.intp)
        for group in self.groups:
            here, there = np.flatnonzero(self.group == group), np.flatnonzero(other.group == group)
            here = here[np.argsort(self.issue_s[here], kind="stable")]
            rows = here[np.maximum(np.searchsorted(self.issue_s[here], other.issue_s[there], "right") - 1, 0)]
            found[there] = np.where(self.issue_s[rows] == other.issue_s[there], rows, -1)
        return found

    @classmethod
    def join(cls, parts: Sequence["Index"]) -> "Index":
        """Several indexes, one after another."""
        columns = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("group", "start_s", "issue_s", "known_s")
        )
        group, start_s, issue_s, known_s = columns
        return cls(group, start_s, issue_s, known_s, parts[0].elapsed)


@dataclass(frozen=True, eq=False)
class Windows(Immutable):
    """Overlapping windows on one record. Selecting and caching them never copies a window."""

    record: Floats
    """Readings by channels."""
    first_row: Ints
    length: int

    def __len__(self) -> int:
        return len(self.first_row)

    def __getitem__(self, rows: Rows) -> "Windows":
        return replace(self, first_row=self.first_row[rows])

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> Floats:
        """Expand to windows by readings by channels. Select a batch first."""
        return np.asarray(self.record[self.first_row[:, None] + np.arange(self.length)], dtype=dtype)


@dataclass(frozen=True, eq=False)
class Samples(Immutable):
    """An index with its inputs and every label. `target` names the label to forecast."""

    index: Index
    inputs: Floats | Windows
    """A table of samples by features, or windows. A map forecast needs no columns: it reads `history`."""
    feature_names: tuple[str, ...]
    labels: Mapping[str, Floats]
    """NaN where unknown. Empty while forecasting."""
    target: str = ""
    target_kind: TargetKind = "value"
    previous: Floats | None = None
    """The group's latest value of the target that was known at the issue time, or NaN."""
    label_names: tuple[str, ...] = ()
    """The names of the target's columns, where it has several."""
    history: Observations | None = field(default=None, compare=False, repr=False)
    """Given to models and learned steps. For each sample, read only what was known at its issue time."""

    def __len__(self) -> int:
        return len(self.index)

    @property
    def features(self) -> Floats:
        """The inputs as an array."""
        return np.asarray(self.inputs)

    @property
    def y(self) -> Floats:
        """The target's values."""
        if self.target not in self.labels:
            raise LookupError("Labels are withheld while forecasting. Keep what you need from `fit`.")
        return self.labels[self.target]

    def select(self, rows: Rows) -> Self:
        """Some of the samples. A row may be repeated."""
        return replace(
            self,
            index=self.index.select(rows),
            inputs=self.inputs[rows],
            labels={name: values[rows] for name, values in self.labels.items()},
            previous=None if self.previous is None else self.previous[rows],
        )

    def with_features(self, features: ArrayLike, names: Sequence[str] | None = None) -> "Samples":
        """The same samples with another table, and its column names if they changed."""
        table = np.asarray(features, dtype=float)
        names = self.feature_names if names is None else tuple(names)
        if table.shape != (len(self), len(names)):
            raise ValueError(
                f"Expected {len(self)} samples by {len(names)} named features, got {table.shape}."
            )
        return replace(self, inputs=table, feature_names=names)

    def with_y(self, values: Floats) -> "Samples":
        """The same samples with other values of the target."""
        return replace(self, labels={**self.labels, self.target: values})

    def aimed_at(self, target: str, kind: TargetKind) -> "Samples":
        """Choose the target, and work out its latest known value at each issue time."""
        values, index = self.labels[target], self.index
        previous = np.full(values.shape, np.nan)
        for group in index.groups:
            here = index.group == group
            known = np.flatnonzero(here & is_known(values))
            known = known[np.argsort(index.known_s[known], kind="stable")]
            # A target that is known at its own issue time is not its own past.
            count = np.minimum(
                np.searchsorted(index.known_s[known], index.issue_s[here], "right"),
                np.searchsorted(index.known_s[known], index.known_s[here], "left"),
            )
            previous[np.flatnonzero(here)[count > 0]] = values[known[count[count > 0] - 1]]
        return replace(self, target=target, target_kind=kind, previous=previous)


def is_known(labels: Floats) -> Mask:
    """Which samples have at least one known value."""
    return np.asarray(np.isfinite(labels).any(axis=tuple(range(1, labels.ndim))))


@dataclass(frozen=True, eq=False)
class Forecast(Immutable):
    """A model's answer, with one row for each sample."""

    values: Floats
    """Probabilities for a binary target, and otherwise expected values. A rate map has a column for each cell."""
    alarms: Mask | None = None
    """For a binary target, the yes-or-no decision. By default, a probability above the training rate."""
    lower: Floats | None = None
    upper: Floats | None = None
    dispersion: Floats | None = None
    """For a count, the negative binomial's size: the variance is `values + values**2 / dispersion`."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def columns(self) -> dict[str, np.ndarray]:
        """The arrays that are present, by name."""
        return {each.name: array for each in fields(self) if (array := getattr(self, each.name)) is not None}

    def select(self, rows: Rows) -> "Forecast":
        """Some of the rows."""
        return Forecast(**{name: array[rows] for name, array in self.columns.items()})

    @classmethod
    def join(cls, parts: Sequence["Forecast"]) -> "Forecast":
        """Several forecasts, one after another."""
        return cls(
            **{name: np.concatenate([part.columns[name] for part in parts]) for name in parts[0].columns}
        )
