"""Laboratory files as channels: which column is what, and the times of their rows."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from quakebench import (
    Channel,
    Clock,
    File,
    Floats,
    Series,
    UserError,
    read_signals,
)
from quakebench.plugins.datasets._lab import FEATURES, WAVEFORM
from quakebench.plugins.datasets._lanl import elapsed_from
from quakebench.plugins.datasets._sources import absolute

Role = Literal["shear_stress", "displacement", "thickness", "time_to_failure"]

# Best first. The load point's displacement is not the fault's: it only tracks time.
ROLES: dict[Role, tuple[str, ...]] = {
    "shear_stress": ("shearstress", "shear", "stress", "tau", "friction", "mu"),
    "displacement": ("faultslip", "slip", "sheardisplacement", "displacement", "obdisp"),
    "thickness": ("layerthickness", "thickness", "layerthick"),
    "time_to_failure": ("timetofailure", "timetostartfailure", "ttf"),
}
_NOT_ACOUSTIC = re.compile(r"stress|fric|disp|slip|thick|load|force|veloc|time|fail|cycle|sync|^tt[se]?f$")


def column_key(name: str) -> str:
    """A column's name in lower case, without its unit or punctuation."""
    return re.sub(r"_(mpa|kpa|pa|um|mm|s)$|[^a-z0-9]", "", name.lower())


def is_mechanical(name: str) -> bool:
    """Whether a column looks like a mechanical quantity or a time, and so must not be an input."""
    key = column_key(name)
    return bool(_NOT_ACOUSTIC.search(key)) or any(key in keys for keys in ROLES.values())


def entry_of(file: File) -> dict[str, Any]:
    """A file's absolute path, with any options for the reader."""
    entry = dict(file) if isinstance(file, dict) else {"path": file}
    if "path" not in entry:
        raise UserError(
            f"{file} names no file. Give a path, or a mapping with `path` and the reader's options."
        )
    return {**entry, "path": Path(absolute(str(entry["path"])))}


def read_table(entry: Mapping[str, Any], rate_hz: float | None = None) -> Series:
    """A file's channels, with times in seconds."""
    return read_signals(entry, time_unit="s", stamp="instant", sampling_rate_hz=rate_hz)


def read_acoustic(entry: Mapping[str, Any], rate_hz: float | None) -> tuple[Series, bool]:
    """The file's channels, and whether their times had to come from a countdown to failure."""
    try:
        return read_table(entry, rate_hz), False
    except UserError as error:
        if rate_hz or "sampling_rate_hz=RATE" not in str(error):
            raise
        series = read_table(entry, 1.0)
        counting = [each for each in series if column_key(each.name) in ROLES["time_to_failure"]]
        if not counting:
            raise UserError(
                f"{entry['path']} does not say when its samples were taken. Set dataset.sampling_rate_hz=RATE, or "
                "give it a column `time` in seconds."
            ) from None
    rows, time_s = elapsed_from(counting[0].values.astype(float))
    note = f"Times come from the countdown. Rows that repeat it, left out: {len(counting[0]) - len(rows):,}."
    sources = tuple(replace(each, notes=(*each.notes, note)) for each in series.sources)
    timed = series.map(lambda each: replace(each, times=time_s, values=each.values[rows]))
    return replace(timed, sources=sources), True


def started(channel: Channel, start_s: float) -> Channel:
    """A channel that has no times of its own, moved to a start."""
    counted = isinstance(channel.times, Clock) and channel.times.start_s == 0
    return replace(channel, times=Clock(start_s, step_of(channel))) if counted else channel


def step_of(channel: Channel) -> float:
    """The usual time from one reading to the next."""
    return (
        channel.times.step_s if isinstance(channel.times, Clock) else float(np.median(np.diff(channel.times)))
    )


def as_waveform(channels: list[Channel], path: Path) -> list[Channel]:
    """Columns on one even clock."""
    clocks = [each.times if isinstance(each.times, Clock) else _clock(each.times, path) for each in channels]
    if len(set(clocks)) > 1 or len(set(map(len, channels))) > 1:
        raise UserError(
            f"The channels of {path} differ in their sampling or their length: {[each.name for each in channels]}. "
            "Choose those that agree with dataset.channels=[NAME,...]."
        )
    return [replace(each, times=clocks[0], station=WAVEFORM) for each in channels]


def _clock(time_s: Floats, path: Path) -> Clock:
    step_s = float(time_s[-1] - time_s[0]) / (len(time_s) - 1)
    astray = np.abs(time_s - time_s[0] - step_s * np.arange(len(time_s)))
    if astray.max() > step_s:
        raise UserError(
            f"The waveform in {path} is not evenly sampled near {time_s[astray.argmax()]:.6g} s. Write NaN for lost "
            "samples, or set dataset.holds=features if its rows are windows."
        )
    return Clock(float(time_s[0]), step_s)


def as_features(channels: list[Channel], window_s: float) -> list[Channel]:
    """Columns on common rows. A row's time is taken as the end of its window."""
    time_s = np.unique(np.concatenate([each.time_s for each in channels]))
    columns = np.full((len(channels), len(time_s)), np.nan)
    for column, channel in zip(columns, channels, strict=True):
        column[np.searchsorted(time_s, channel.time_s)] = channel.values
    return [
        Channel(each.name, time_s - window_s, column, window_s, FEATURES, each.unit)
        for each, column in zip(channels, columns, strict=True)
    ]


def check_overlap(sound: Channel, mechanical: list[Channel]) -> None:
    """Refuse records that share no time."""
    start_s, end_s = sound.span_s
    for each in mechanical:
        if each.span_s[1] < start_s or each.span_s[0] > end_s:
            raise UserError(
                f"The acoustic record runs from {start_s:.6g} to {end_s:.6g} s, and {each.name} from "
                f"{each.span_s[0]:.6g} to {each.span_s[1]:.6g} s. Check dataset.start_s and the unit of time."
            )
