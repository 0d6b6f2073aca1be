"""The base of the datasets that read a laboratory record, in any of the layouts."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Literal

from quakebench import (
    Channel,
    Clock,
    Context,
    Dataset,
    Download,
    File,
    Observations,
    Positive,
    PositiveInt,
    Series,
    UserError,
    unknown,
)
from quakebench.plugins.datasets._lab import MECHANICAL, WAVEFORM, part, power_names, record
from quakebench.plugins.datasets._lab_columns import (
    ROLES,
    Role,
    as_features,
    as_waveform,
    check_overlap,
    column_key,
    entry_of,
    is_mechanical,
    read_acoustic,
    read_table,
    started,
    step_of,
)
from quakebench.plugins.datasets._lanl import header_line, read_lanl
from quakebench.plugins.datasets._sources import absolute, credited

MIN_WAVEFORM_HZ = 1000.0
MAX_TABLE_ROWS = 10_000_000
_TIED = "recorded_with"


class LabFiles(Dataset):
    """Tells a file's layout from its content, so `path` may name a record in any of them."""

    own_file: ClassVar[Download | None] = None
    own_units: ClassVar[dict[str, str]] = {}

    path: File | None = None
    """The acoustic record: a waveform, or a table of ready features. It may hold the mechanical columns too."""
    mechanical: File | None = None
    """A table of time in seconds with shear stress, and with displacement and thickness if they were measured."""
    sampling_rate_hz: Positive | None = None
    """How often the acoustic record was sampled, if the file does not say."""
    start_s: float | None = None
    """The time of the first sample of an acoustic record with no times. By default, the first mechanical one."""
    columns: dict[Role, str] | None = None
    """The mechanical columns, where their names do not tell: {shear_stress: NAME, displacement: NAME}."""
    channels: list[str] | None = None
    """The acoustic columns. By default, all whose names are not those of mechanical quantities or of times."""
    holds: Literal["waveform", "features"] | None = None
    """By default, a record is a waveform if it is sampled at 1 kHz or more and has no column of variance."""
    window_rows: PositiveInt | None = None
    """How many rows of a table of features one window spans. By default 10, or 4 in the LANL table's layout."""

    def load(self, context: Context) -> Observations:
        if isinstance(self.mechanical, dict) and _TIED in self.mechanical:
            entry = {key: value for key, value in self.mechanical.items() if key != _TIED}
            same = self.mechanical[_TIED] == self._place
            changes = {"mechanical": entry} if same else {"mechanical": None, "columns": None}
            return self.with_parameters(changes).load(context)
        if self.path is not None:
            return self._read(entry_of(self.path))
        if self.own_file is None:
            raise UserError(f"The {self} needs a file. Set dataset.path=FILE.")
        read = self._read(entry_of(self.own_file.fetch("lab_slip_synthetic")))
        read = read.map_channels(lambda each: replace(each, unit=self.own_units.get(each.name, each.unit)))
        own = credited(replace(read.series, sources=read.sources[:1]), [self.own_file])
        return replace(read, series=replace(own, sources=own.sources + read.sources[1:]))

    def for_prediction(self, observations: Observations) -> Dataset:
        """The mechanical record is tied to the acoustic file, since it would give false labels to another."""
        clocks = [
            each.times for each in part(observations, WAVEFORM).values() if isinstance(each.times, Clock)
        ]
        settled: dict[str, Any] = {"holds": "waveform" if clocks else "features"}
        if clocks and self.path is not None and header_line(entry_of(self.path)["path"]) is not None:
            settled["sampling_rate_hz"] = 1 / clocks[0].step_s
        if self.mechanical is not None:
            entry = entry_of(self.mechanical)
            settled["mechanical"] = {**entry, "path": str(entry["path"]), _TIED: self._place}
        return self.with_parameters({"path": absolute(self.path), **settled})

    @property
    def _place(self) -> str:
        return "" if self.path is None else str(entry_of(self.path)["path"])

    def _read(self, entry: dict[str, Any]) -> Observations:
        rate_hz = entry.get("sampling_rate_hz", self.sampling_rate_hz)
        if (header := header_line(entry["path"])) is not None and self.mechanical is None:
            return read_lanl(entry["path"], header, rate_hz)
        own, timeless = read_acoustic(entry, rate_hz)
        if self.mechanical is None:
            own = other = own.map(partial(started, start_s=self.start_s or 0.0))
        else:
            other = read_table(entry_of(self.mechanical))
            first_s = min(each.span_s[0] for each in other)
            own = own.map(partial(started, start_s=first_s if self.start_s is None else self.start_s))
        roles = self._roles(other)
        mechanical = [replace(each.valid(), name=role, station=MECHANICAL) for role, each in roles.items()]
        sounds = self._sounds(own, {each.name for each in roles.values()})
        sounds, what = self._as_held(sounds, entry["path"], timeless)
        check_overlap(sounds[0], mechanical)
        notes = (
            f"Read as {what}: {', '.join(each.name for each in sounds)}.",
            *(f"{role} is the column {each.name}." for role, each in roles.items()),
        )
        first, *more = own.sources if other is own else own.sources + other.sources
        return record([*sounds, *mechanical], [replace(first, notes=first.notes + notes), *more])

    def _as_held(self, sounds: list[Channel], path: Path, timeless: bool) -> tuple[list[Channel], str]:
        """The acoustic channels as a waveform or as features, and the words for that."""
        step_s = step_of(sounds[0])
        guess = step_s <= 1.001 / MIN_WAVEFORM_HZ and not power_names(each.name for each in sounds)
        if self.holds == "waveform" or (self.holds is None and guess):
            return as_waveform(sounds, path), f"a waveform at {1 / step_s:,.0f} Hz"
        if len(sounds[0]) > MAX_TABLE_ROWS:
            raise UserError(
                f"{path} has {len(sounds[0]):,} rows, and the limit for a table of features is {MAX_TABLE_ROWS:,}. "
                "If it is a waveform, set dataset.holds=waveform."
            )
        window_s = (self.window_rows or (4 if timeless else 10)) * step_s
        return as_features(sounds, window_s), f"features of windows {window_s:.3g} s long"

    def _roles(self, series: Series) -> dict[Role, Channel]:
        by_name = {each.name: each for each in series}
        roles = {}
        for role, keys in ROLES.items():
            if name := (self.columns or {}).get(role):
                if name not in by_name:
                    raise unknown(f"column for {role}:", name, by_name)
                roles[role] = by_name[name]
            elif found := [each for key in keys for each in series if column_key(each.name) == key]:
                roles[role] = found[0]
        if self.mechanical is not None and not {"shear_stress", "time_to_failure"} & roles.keys():
            raise UserError(
                f"No column of {series.sources[0].path} is recognised as the shear stress. They are "
                f"{series.names}. Set dataset.columns={{shear_stress:NAME}}."
            )
        return roles

    def _sounds(self, series: Series, mechanical: set[str]) -> list[Channel]:
        by_name = {each.name: each for each in series if each.name not in mechanical}
        for name in self.channels or ():
            if name not in by_name:
                raise unknown("acoustic column", name, by_name)
        names = self.channels or [name for name in by_name if not is_mechanical(name)]
        if not names or len(by_name[names[0]]) < 2:
            raise UserError(
                f"{series.sources[0].path} has no acoustic column with two readings or more. Its columns are "
                f"{series.names}. Set dataset.channels=[NAME,...], or give a mechanical record as dataset.mechanical."
            )
        # A lone channel of a NumPy file is named after the file, and the next file must give the same features.
        if len(series) == 1:
            return [replace(by_name[names[0]], name=names[0] if power_names(names) else "acoustic")]
        stem = re.escape(Path(series.sources[0].path).stem)
        return [
            replace(by_name[name], name=re.sub(rf"^{stem}_(?=\d+$)", "acoustic_", name)) for name in names
        ]
