"""Earthquake sequences: who follows whom, and how crowded each event's surroundings are."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]


def windows(magnitude: Floats) -> tuple[Floats, Floats]:
    """The reach of aftershocks in km and in days: the usual fit to Gardner and Knopoff's (1974) table."""
    days = np.where(magnitude >= 6.5, 10 ** (0.032 * magnitude + 2.7389), 10 ** (0.5409 * magnitude - 0.547))
    return 10 ** (0.1238 * magnitude + 0.983), days


def dependent(
    day: Floats, points_km: Floats, magnitude: Floats, foreshocks: bool = False
) -> NDArray[np.bool_]:
    """Which events, in time order, lie in the window of an earlier one that is at least as large.

    With `foreshocks`, a window also reaches back in time over smaller events.
    """
    reach_km, days = windows(magnitude)
    first = np.searchsorted(day, day - days) if foreshocks else np.arange(len(day))
    return _dependent(points_km, magnitude, reach_km, first, np.searchsorted(day, day + days, "right"))


def sequences(day: Floats, points_km: Floats, magnitude: Floats) -> Ints:
    """A number for each event's sequence. Events in time order are linked if one is in the other's window."""
    reach_km, days = windows(magnitude)
    stop = np.searchsorted(day, day + days, "right")
    return np.unique(_linked(points_km, reach_km, stop), return_inverse=True)[1]


def crowding(day: Floats, points_km: Floats, radius_km: float, days: float) -> Floats:
    """For events in time order, how many lie within a distance and a time of each, itself included."""
    return _crowding(np.ascontiguousarray(points_km.T), radius_km, np.searchsorted(day, day + days, "right"))


@njit(cache=True)
def _within(points: Floats, i: int, j: int, reach: float) -> bool:
    x, y, z = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1], points[i, 2] - points[j, 2]
    return x * x + y * y + z * z <= reach * reach


@njit(cache=True)
def _dependent(
    points: Floats, magnitude: Floats, reach: Floats, first: Ints, stop: Ints
) -> NDArray[np.bool_]:
    found = np.zeros(len(points), dtype=np.bool_)
    for i in range(len(points)):
        for j in range(first[i], stop[i]):
            if (magnitude[j] < magnitude[i] or (magnitude[j] == magnitude[i] and j > i)) and not found[j]:
                found[j] = _within(points, i, j, reach[i])
    return found


@njit(cache=True)
def _root(parent: Ints, i: int) -> int:
    while parent[i] != i:
        parent[i] = parent[parent[i]]
        i = parent[i]
    return i


@njit(cache=True)
def _linked(points: Floats, reach: Floats, stop: Ints) -> Ints:
    parent = np.arange(len(points))
    for i in range(len(points)):
        for j in range(i + 1, stop[i]):
            if _within(points, i, j, reach[i]):
                parent[_root(parent, j)] = _root(parent, i)
    for i in range(len(points)):
        parent[i] = _root(parent, i)
    return parent


@njit(cache=True, fastmath=True)
def _crowding(coordinates: Floats, radius: float, stop: Ints) -> Floats:
    count = np.ones(len(stop))
    for i, end in enumerate(stop):
        x, y, z, later = (
            coordinates[0, i + 1 : end],
            coordinates[1, i + 1 : end],
            coordinates[2, i + 1 : end],
            count[i + 1 : end],
        )
        x0, y0, z0, total = coordinates[0, i], coordinates[1, i], coordinates[2, i], 0.0
        for j in range(len(later)):
            near = np.float64((x[j] - x0) ** 2 + (y[j] - y0) ** 2 + (z[j] - z0) ** 2 <= radius * radius)
            later[j] += near
            total += near
        count[i] += total
    return count
