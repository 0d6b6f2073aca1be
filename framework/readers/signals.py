"""From a wide or long table to channels."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from quakebench.data.arrays import Floats, Rows
from quakebench.data.series import Series, Station
from quakebench.readers.channels import chosen_names, make_channel, station_at
from quakebench.readers.files import File
from quakebench.readers.markers import check_markers
from quakebench.readers.numbers import HEMISPHERES, Numbers, is_number, is_numeric
from quakebench.readers.roles import SIGNAL_ROLES, find_roles, key, split_unit, stated_roles
from quakebench.readers.table import BadCell, Table, as_labels, as_text
from quakebench.readers.times import TimeColumns, Zone
from quakebench.readers.waveforms import sampled_series

MAX_CHANNELS = 20_000
# Row numbers, parts of the date, and codes of quality.
_NOT_READINGS = re.compile(
    r"|unnamed:? ?\d+|index|id|no|n°|row|record|recno|year|month|day|hour|minute|doy"
    r"|elevation|.*_(cd|attributes|flag|qc)|flag|qc|__index_level_\d+__"
)


@dataclass(frozen=True)
class _Column:
    index: int
    name: str
    unit: str = ""


def table_signals(
    table: Table, zone: Zone | None = None, renamed: Mapping[str, tuple[str, str]] | None = None
) -> Series:
    """The channels in a table. A format that knows its columns gives each header's name and unit."""
    file, roles = table.file, _roles(table)
    if file.options.sampling_rate_hz and not {"time", "date", "year"} & set(roles):
        return _evenly_sampled(table)
    clock = TimeColumns(table, roles, zone)
    context = {role: roles[role] for role in ("station", "channel", "unit", *HEMISPHERES) if role in roles}
    used = {*clock.columns.values(), *context.values()}
    columns = [_Column(roles["value"], "")] if "channel" in roles else _wide_columns(table, used, renamed)
    file.columns |= {table.names[column]: role for role, column in context.items()}
    file.columns |= {
        table.names[each.index]: f"channel {each.name}" if each.name else "value" for each in columns
    }
    rows, read = table.read({**clock.converters(), **_converters(table, columns, context)})
    times = clock.times(rows, read)
    read |= {role: _one_spelling(file, read[role]) for role in ("station", "channel") if role in read}

    long_names = chosen_names(file, read["channel"].dictionary.to_pylist()) if "channel" in read else {"": ""}
    channels, stations = [], {}
    for station, name, group in _groups(table, read):
        some = replace(times, time_s=times.time_s[group], rows=rows[group])
        for column in columns if name in long_names else ():
            values = read.pop(column) if isinstance(group, slice) else read[column][group]
            channel = make_channel(file, column.name or long_names[name] or "value", some, values)
            if channel is not None:
                unit = column.unit or _unit(table, read.get("unit"), group, channel.name)
                channels.append(replace(channel, station=station, unit=unit))
        if station and set(HEMISPHERES) <= set(read):
            stations[station] = _station(station, read["latitude"][group], read["longitude"][group])
    return Series(tuple(channels), tuple(each for each in stations.values() if each))


def _converters(table: Table, columns: list[_Column], context: dict[str, int]) -> dict[Any, Any]:
    numbers = Numbers.of(
        table, [each.index for each in columns] + [context[r] for r in HEMISPHERES if r in context]
    )
    wanted: dict[Any, Any] = {
        role: (column, numbers.as_role(role) if role in HEMISPHERES else as_labels)
        for role, column in context.items()
    }
    return wanted | {
        each: (each.index, numbers if table.sample[each.index] else _Unseen(numbers)) for each in columns
    }


def _evenly_sampled(table: Table) -> Series:
    """A table with no times, whose rows are samples at the rate that the options give."""
    columns = _wide_columns(table, set(), None)
    rows, read = table.read(_converters(table, columns, {}))
    if (uneven := np.diff(rows, 2) != 0).any():
        problem = "a blank row comes before it, and with no times it is unknown whether that is a lost sample"
        raise table.file.error(
            f"{problem}. Delete the blank row, or write NaN in it", rows[uneven.argmax() + 2]
        )
    for column in columns:
        known = ~np.isnan(read[column])
        if known.any():
            check_markers(table.file, column.name, read[column][known], rows[known])
    return sampled_series(table.file, {column.name: (read[column], None) for column in columns})


def _roles(table: Table) -> dict[str, int]:
    """The roles by header, less those that the cells or the other columns do not bear out."""
    roles = find_roles(table.file, table.names, SIGNAL_ROLES)
    stated = stated_roles(table.file, table.names, SIGNAL_ROLES)
    if "channel" in roles and "value" not in roles:
        spare = [i for i in range(len(table.names)) if i not in roles.values() and _is_reading(table, i)]
        if len(spare) == 1 and ("channel" in stated or not is_numeric(table, roles["channel"])):
            roles["value"] = spare[0]
        elif "channel" in stated:
            raise table.file.ask(
                "a long table needs a column of values", "columns={channel: NAME, value: NAME}"
            )
        else:
            column = roles.pop("channel")
            if not is_numeric(table, column):
                roles.setdefault("station", column)
    if "station" in roles and "station" not in stated:
        cells = table.sample[roles["station"]]
        measured = len(set(cells)) > 1 and all(map(is_number, cells)) and not all(map(str.isdigit, cells))
        if measured or (key(table.names[roles["station"]]) == "well" and is_numeric(table, roles["station"])):
            del roles["station"]  # a column called "well" may hold the well's level
    for role in HEMISPHERES:  # a position that changes at no station is a reading
        if role in roles and "station" not in roles and len(set(table.sample[roles[role]])) > 1:
            del roles[role]
    return roles


def _is_reading(table: Table, column: int) -> bool:
    return is_numeric(table, column) and not _NOT_READINGS.fullmatch(table.names[column].lower())


def _wide_columns(
    table: Table, used: set[int], renamed: Mapping[str, tuple[str, str]] | None
) -> list[_Column]:
    """The columns to read as channels: those that the option `channels` lists, or else every numeric one."""
    file, names = table.file, table.names
    spare = [i for i in range(len(names)) if i not in used and (renamed is None or names[i] in renamed)]
    if file.options.channels is None:
        if ignored := [names[i] for i in spare if names[i] and not _is_reading(table, i)]:
            file.notes.append(f"Columns that hold no readings, left out: {', '.join(ignored[:20])}.")
        spare = [i for i in spare if _is_reading(table, i)]
    if not spare:
        raise file.ask(
            f"no column holds numbers beside the time. The columns are {names[:40]}", "channels=[NAME]"
        )
    described = [renamed[names[i]] if renamed else split_unit(names[i]) for i in spare]
    short = [name for name, _ in described]
    # Where only their units tell two columns apart, the units stay in the names.
    own = [name if short.count(name) == 1 else names[i] for i, name in zip(spare, short, strict=True)]
    chosen = chosen_names(file, own, headers=[names[i] for i in spare])
    if twice := [name for name in chosen if own.count(name) > 1]:
        raise file.ask(f"several columns are called {twice[0]!r}", "columns=[NAME,...] to name them all")
    return [_Column(spare[own.index(old)], new, described[own.index(old)][1]) for old, new in chosen.items()]


@dataclass(frozen=True)
class _Unseen:
    """Converts a column that is empty in the first rows, and so may yet turn out to hold remarks."""

    numbers: Numbers

    def __call__(self, cells: pa.Array) -> Floats:
        try:
            return self.numbers(cells)
        except BadCell:
            if any(map(is_number, as_text(cells).unique().to_pylist())):
                raise
            return np.full(len(cells), np.nan)


def _groups(table: Table, read: dict[Any, Any]) -> Iterator[tuple[str, str, Rows]]:
    """The rows of each station and, in a long table, of each channel there."""
    station = table.file.options.station
    keys = {role: read[role] for role in ("station", "channel") if role in read}
    if not keys:
        yield station or "", "", slice(None)
        return
    code = np.zeros(table.file.rows, np.int64)
    for labels in keys.values():
        code = code * len(labels.dictionary) + labels.indices.to_numpy()
    order = np.argsort(code.astype(np.min_scalar_type(code.max())), kind="stable")
    starts = np.flatnonzero(np.diff(code[order])) + 1
    if len(starts) >= MAX_CHANNELS:
        problem = f"it has {len(starts) + 1:,} stations and channels, and the limit is {MAX_CHANNELS:,}"
        raise table.file.ask(problem, "columns={station: NAME, channel: NAME}")
    stations = keys["station"].dictionary.to_pylist() if "station" in keys else [""]
    if station and len(stations) > 1 and station not in stations:
        raise table.file.ask(
            f"its stations are {stations[:20]}, and not {station!r}", "station to one of them"
        )
    for group in np.split(order, starts):
        own, name = (
            keys[role][int(group[0])].as_py() if role in keys else "" for role in ("station", "channel")
        )
        if not station or len(stations) == 1 or own == station:
            yield station or own, name, group


def _unit(table: Table, labels: Any, group: Rows, name: str) -> str:
    codes = [] if labels is None else np.unique(labels.indices.to_numpy()[group]).tolist()
    units = [unit for code in codes if (unit := labels.dictionary[code].as_py())]
    if len(units) > 1:
        raise table.file.ask(
            f"the readings of {name} are in several units: {units[:5]}", "columns={channel: NAME}"
        )
    return units[0] if units else ""


def _station(name: str, latitude: Floats, longitude: Floats) -> Station | None:
    known = np.flatnonzero((np.abs(latitude) <= 90) & (np.abs(longitude) <= 360))
    return station_at(name, latitude[known[0]], longitude[known[0]]) if len(known) else None


def _one_spelling(file: File, labels: Any) -> Any:
    """Names that differ only in letter case, width or a final point are one name, spelt as it first was."""
    firsts: dict[str, str] = {}
    names = labels.dictionary.to_pylist()
    spelt = [
        firsts.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name) for name in names
    ]
    if spelt == names:
        return labels
    changed = [f"{old!r} as {new!r}" for old, new in zip(names, spelt, strict=True) if old != new]
    file.notes.append(f"Names spelt in several ways were joined: {', '.join(changed[:10])}.")
    return pa.array(spelt).take(labels.indices).dictionary_encode()
