"""From a table to the records of a catalogue, with nothing dropped yet."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from quakebench.data.arrays import Floats, Mask, Rows
from quakebench.readers.files import File
from quakebench.readers.numbers import NO_VALUE, Numbers, is_number
from quakebench.readers.roles import CATALOG_ROLES, SCALES, counts_backwards, find_roles, key, stated_roles
from quakebench.readers.table import RowNumbers, Table, as_labels, as_text
from quakebench.readers.times import TimeColumns, Zone

# Words of QuakeML's event types, and the codes of the ISC, the SCEDC, the NCEDC and Kandilli.
_NOT_EARTHQUAKES = re.compile(
    r"blast|explos|quarry|nuclear|collapse|slide|avalanche|sonic|boom|burst|crash|meteor|thunder|acoustic|noise"
    r"|ice ?quake|eruption|tremor|debris|rockfall|shot|road cut|anthropogenic|mining|cavity|train|atmospheric"
    r"|hydroacoustic|^other|not existing|not locatable|duplicate|patlatma|爆破|塌陷|非天然"
    r"|^(qb|ex|nt|sn|sh|bc|ls|rs|mi|ot|st|th|[ks][hmnrxcgo])$"
)
_EARTHQUAKES = re.compile(
    r"earthquake|induced|triggered|tectonic|outside of network|not reported|unknown|deprem|地震"
    r"|^(eq|le|re|ts|lp|uk|[kfds]e|[ks]i|)$"
)
_SCALE = re.compile(r"m(?!ain|ine)[a-z]{0,3}([_(]\w+\)?)?|[lwbdhcn]|lr|un", re.IGNORECASE)
_RANGES = {"latitude": (-90, 90), "longitude": (-360, 360), "magnitude": (-8.99, 9.79), "depth": (-12, 800)}
_HINTS = {
    "latitude": ("Latitude and longitude may be swapped", "columns={latitude: NAME, longitude: NAME}"),
    "longitude": ("The column may hold something else", "columns={longitude: NAME}"),
    "magnitude": ("The column may hold something else", "columns={magnitude: NAME}"),
    "depth": ("Depths may be in metres", "depth_unit=m"),
}


@dataclass(frozen=True)
class Events:
    """Every record of one file, in the file's order."""

    time_s: Floats
    latitude: Floats
    longitude: Floats
    depth_km: Floats
    magnitude: Floats
    wanted: Mask
    """False for a blast or another type of event that is left out."""
    id: pa.Array
    """Empty where the record has none."""

    def __len__(self) -> int:
        return len(self.time_s)

    def select(self, rows: Rows) -> "Events":
        """Some of the records."""
        index = np.arange(len(self))[rows]
        return Events(*(column.take(index) for column in vars(self).values()))


def table_events(table: Table, zone: Zone | None = None) -> Events:
    """The records in a table whose headers, or the option `columns`, say what each column is."""
    file = table.file
    roles = _roles(table)
    scales = {} if "magnitude" in roles else _scales(table)
    clock = TimeColumns(table, roles, zone)
    _require_columns(table, roles, scales, set(clock.columns.values()))
    numeric = {role: roles[role] for role in _RANGES if role in roles} | scales
    numbers = Numbers.of(table, numeric.values())
    wanted = clock.converters()
    wanted |= {role: (i, numbers.as_role(role)) for role, i in numeric.items()}
    texts = {"id": as_text, "event_type": as_labels, "magnitude_type": as_labels}
    wanted |= {role: (roles[role], converter) for role, converter in texts.items() if role in roles}
    for role, (column, _) in wanted.items():
        file.columns.setdefault(table.names[column], "magnitude" if role in scales else role)

    rows, read = table.read(wanted)
    times = clock.times(rows, read)
    if times.grain:
        file.notes.append(f"No event has a time of day, so each was put at the start of its {times.grain}.")
    types = _label_counts(read.get("magnitude_type"))
    if scales:
        read["magnitude"], types = _best_scale({table.names[i]: read[name] for name, i in scales.items()})
    if len(types) > 1:
        shares = ", ".join(f"{name[:20]} {count:,}" for name, count in types.most_common(12))
        file.notes.append(f"Magnitude types are mixed, and were not converted: {shares}.")
    latitude, longitude, magnitude, depth = (_quantity(table, role, roles, read, rows) for role in _RANGES)
    if (beyond := np.abs(longitude) > 180).any():
        longitude = np.where(beyond, np.round((longitude + 180) % 360 - 180, 10), longitude)
    _note_suspicious(file, latitude, longitude, magnitude, rows)
    ids = read.get("id", pa.repeat("", len(rows)))
    kept = _wanted(file, read["event_type"]) if "event_type" in read else np.ones(len(rows), bool)
    return Events(times.utc_s, latitude, longitude, depth, magnitude, kept, ids)


def _roles(table: Table) -> dict[str, int]:
    """The roles by header. A column called `type` or `M` may hold the scale of the magnitude beside it."""
    roles = find_roles(table.file, table.names, CATALOG_ROLES)
    stated = stated_roles(table.file, table.names, CATALOG_ROLES)
    for column, name in enumerate(table.names):
        cells = table.sample[column]
        if key(name) in ("type", "m", "tip") and cells and column not in stated.values():
            scale_like = 2 * sum(bool(_SCALE.fullmatch(cell)) for cell in cells) > len(cells)
            if scale_like:
                roles = {role: each for role, each in roles.items() if each != column}
                roles.setdefault("magnitude_type", column)
    if "magnitude" in roles and "magnitude" not in stated:
        header = table.names[roles["magnitude"]]
        if len(rivals := sorted({name for name in table.names if key(name) == key(header)})) > 1:
            raise table.file.ask(
                f"any of the columns {rivals} could be the magnitude", "columns={magnitude: NAME}"
            )
    return roles


def _scales(table: Table) -> dict[str, int]:
    keys = [key(name) for name in table.names]
    return {scale: keys.index(scale) for scale in SCALES if scale in keys}


def _require_columns(table: Table, roles: dict[str, int], scales: dict[str, int], times: set[int]) -> None:
    stated = stated_roles(table.file, table.names, CATALOG_ROLES)
    used = {*roles.values(), *_scales(table).values(), *times}
    spare = [i for i, cells in enumerate(table.sample) if i not in used and any(map(is_number, cells[:20]))]
    lacking = [role for role in ("latitude", "longitude") if role not in roles and role not in stated]
    if len(lacking) == 2 and not spare:
        lacking = []
    if "depth" not in roles and "depth" not in stated and spare:
        table.file.notes.append("No column was recognised as the depth. The option columns can name one.")
    if "magnitude" not in roles and not scales:
        lacking.insert(0, "magnitude")
    if lacking:
        none = "" if "magnitude" in lacking else ", with null for a column that the file lacks"
        raise table.file.ask(
            f"no column is recognised as the {' or the '.join(lacking)}. The columns are {table.names[:40]}",
            "columns={" + ", ".join(f"{role}: NAME" for role in lacking) + "}" + none,
        )


def _label_counts(labels: Any) -> Counter[str]:
    counts: Counter[str] = Counter()
    if labels is not None:
        for name, count in zip(
            labels.dictionary.to_pylist(), np.bincount(labels.indices.to_numpy()), strict=False
        ):
            counts[name.lower()] += int(count)
    return Counter({name: count for name, count in counts.items() if name not in NO_VALUE})


def _best_scale(scales: dict[str, Floats]) -> tuple[Floats, Counter[str]]:
    """Each row's first magnitude in order of preference. Among several columns, 0 means not measured."""
    magnitude, counts = np.full(len(next(iter(scales.values()))), np.nan), Counter[str]()
    for name, values in scales.items():
        take = np.isnan(magnitude) & ~np.isnan(values) & ((values != 0) | (len(scales) == 1))
        magnitude[take], counts[name] = values[take], int(take.sum())
    return magnitude, +counts


def _quantity(
    table: Table, role: str, roles: dict[str, int], read: dict[str, Any], rows: RowNumbers
) -> Floats:
    """One numeric column in the catalogue's units, with a value that cannot be refused."""
    file = table.file
    written = values = read.get(role, np.full(len(rows), np.nan))
    header = table.names[roles[role]].lower() if role in roles else ""
    if role == "depth":
        in_metres = re.search(r"[\s_/(\[](m|met(re|er)s)[)\]]?$", header)
        values = values / 1000 if (file.options.depth_unit or ("m" if in_metres else "km")) == "m" else values
        if (
            np.count_nonzero(values < -12) > np.count_nonzero(values > 0)
            and len(np.unique(values[values < 0])) > 2
        ):
            file.notes.append("Depths are negative downwards, and their sign was changed.")
            values = -values
    elif role != "magnitude" and counts_backwards(file, header, values):
        values = -values
    low, high = _RANGES[role]
    bad = ((values < low) | (values > high)) & ~np.isin(written, file.options.valid)
    if bad.any():
        value, (cause, setting) = written[bad.argmax()], _HINTS[role]
        raise file.ask(
            f"{value:.10g} cannot be a {role}. {cause}, or it may mean that there is no value",
            f"{setting} or missing=[{value:.10g}]",
            int(rows[bad.argmax()]),
        )
    return values


def _note_suspicious(
    file: File, latitude: Floats, longitude: Floats, magnitude: Floats, rows: RowNumbers
) -> None:
    zeros = magnitude == 0
    near_zero = np.count_nonzero(np.abs(magnitude) < 0.35) - zeros.sum()
    found = {
        "Events with no position, which no region holds": np.isnan(latitude) | np.isnan(longitude),
        "Suspicious: events at latitude 0 and longitude 0": (latitude == 0) & (longitude == 0),
        "Suspicious: magnitudes of exactly 0, which may mean not measured": zeros & (zeros.sum() > near_zero),
    }
    for what, mask in found.items():
        file.note_rows(mask, what, rows)


def _wanted(file: File, labels: Any) -> Mask:
    """Which records are earthquakes, or of the types that the option `event_types` lists."""
    names = [name.lower().replace("_", " ") for name in labels.dictionary.to_pylist()]
    chosen = file.options.event_types and [
        name.lower().replace("_", " ") for name in file.options.event_types
    ]
    keep = {
        name: "all" in chosen or name in chosen if chosen else not _NOT_EARTHQUAKES.search(name)
        for name in names
    }
    counts = {name.replace("_", " "): count for name, count in _label_counts(labels).most_common()}
    unknown = [name for name in counts if keep[name] and not chosen and not _EARTHQUAKES.search(name)]
    left_out = [name for name in counts if not keep[name]]
    for found, what in (
        (left_out, "left out (event_types=all keeps them)"),
        (unknown, "not recognised, and kept"),
    ):
        if found:
            file.notes.append(
                f"Event types {what}: {', '.join(f'{n[:40]} {counts[n]:,}' for n in found[:12])}."
            )
    return np.array([keep[name] for name in names])[labels.indices.to_numpy()]
