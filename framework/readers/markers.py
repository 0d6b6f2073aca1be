"""Readings that are probably not readings: a logger's number for "no value", stuck values and spikes."""

import numpy as np

from quakebench.data.arrays import Floats
from quakebench.readers.files import File
from quakebench.readers.table import RowNumbers

_NINES = [
    float("9" * digits + tail) for digits in range(2, 10) for tail in ("", ".9", ".99", ".999", ".9999")
]
_LIKELY = np.array(
    sorted({*_NINES, *(-each for each in _NINES), -999.25, 88888, -8888, -7999, -6999, -32768, 32767})
)
_ENORMOUS = 1e29  # the fill values of netCDF, GrADS and CDF are beyond this
_STUCK = 50
_SAMPLE = 200_000


def check_markers(file: File, name: str, values: Floats, rows: RowNumbers) -> None:
    """Ask about a number such as 99999 that stands apart from the readings around it.

    A signal may pass through such a number, as a pressure does through 999.9, and that is no cause to ask.
    """
    low, high = values.min(), values.max()
    candidates = _LIKELY[(low <= _LIKELY) & (high >= _LIKELY)].tolist()
    candidates += [bound for bound in (low, high) if abs(bound) > _ENORMOUS]
    candidates = [each for each in candidates if each not in file.options.valid]
    suspect = np.isin(values, candidates) if candidates else np.zeros(1, bool)
    if not suspect.any():
        return
    others = np.flatnonzero(~suspect)
    for marker in np.unique(values[suspect]):
        at = np.flatnonzero(values == marker)
        if (0 < marker < 100 and len(at) < 3) or not _stands_apart(marker, at, values, others):
            continue
        raise file.ask(
            f"{marker:.10g} in {name} ({len(at):,} of {len(values):,} rows) looks like a marker for no value",
            f"missing=[{marker:.10g}] if it is one, or valid=[{marker:.10g}] if it is a reading",
            rows[at[0]],
        )


def _stands_apart(marker: float, at: np.ndarray, values: Floats, others: np.ndarray) -> bool:
    if not len(others):
        return True
    readings = values[others]
    low, high = readings.min(), readings.max()
    if max(low - marker, marker - high) > max(high - low, 0.01 * abs(marker)) / 2:
        return True
    if len(others) < 10:
        return False
    after = np.searchsorted(others, at)
    neighbours = readings[np.clip([after - 1, after], 0, len(others) - 1)]
    usual = np.quantile(np.abs(np.diff(readings[:_SAMPLE])), 0.99)
    return bool(np.median(np.abs(neighbours - marker).min(axis=0)) > max(10 * usual, 0.01 * abs(marker)))


def note_stuck(file: File, name: str, values: Floats, rows: RowNumbers) -> None:
    """Point out a long run of one value, as a failed sensor gives. A rain gauge's dry spells are none."""
    same = np.flatnonzero(values[1:] == values[:-1])
    if len(same) < _STUCK:
        return
    starts = np.flatnonzero(np.diff(same, prepend=-2) > 1)
    lengths = np.diff(starts, append=len(same))
    at = same[starts[lengths.argmax()]]
    unusual = 2 * len(same) <= len(values) or 2 * lengths.max() > np.count_nonzero(values == values[at])
    if unusual and lengths.max() >= max(_STUCK, 20 * np.median(lengths)):
        count = lengths.max() + 1
        file.notes.append(
            f"Suspicious: {name} stays at {values[at]:.10g} for {count:,} readings from row {rows[at]}."
        )


def note_spikes(file: File, name: str, values: Floats, rows: RowNumbers) -> None:
    """Point out single readings far from both neighbours. They are kept: one may be the signal."""
    if len(values) < 50:
        return
    steps = np.diff(values)
    np.abs(steps, out=steps)
    usual = np.quantile(steps[:: max(1, len(steps) // _SAMPLE)], 0.99)
    large = steps > 3 * usual
    at = np.flatnonzero(large[:-1] & large[1:]) + 1
    at = at[np.abs(values[at + 1] - values[at - 1]) < np.minimum(steps[at - 1], steps[at]) / 2]
    if usual > 0 and len(at):
        worst = at[steps[at].argmax()]
        file.notes.append(
            f"Suspicious: {name} has single readings far from both neighbours, which were kept: {len(at):,} "
            f"(the furthest is {values[worst]:.10g} at row {rows[worst]})."
        )
