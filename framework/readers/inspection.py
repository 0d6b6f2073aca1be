"""How files were understood, as plain facts for `quakebench inspect`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from quakebench.data.observations import Observations
from quakebench.data.series import Channel, Clock
from quakebench.data.time import DAY_S
from quakebench.errors import UserError
from quakebench.readers.channels import merge_signals
from quakebench.readers.events import Events
from quakebench.readers.files import HEAD_BYTES, File
from quakebench.readers.formats import read_each
from quakebench.readers.intervals import describe_interval
from quakebench.readers.merging import merge_events

if TYPE_CHECKING:
    from shapely import MultiPolygon

_POLYGON = re.compile(rb'"type"\s*:\s*"(Multi)?Polygon"')
_CORNERS_HEADER = re.compile(rb"\W*(lon\w*\W+lat\w*|lat\w*\W+lon\w*)\W*[\r\n]", re.IGNORECASE)
_GAP = 1.5
"""A step of more than this many sampling intervals is a gap."""


@dataclass(frozen=True)
class Inspection:
    """What was read, and facts about it that can be written as JSON."""

    facts: dict[str, Any]
    observations: Observations | None = None
    """Of a catalogue or a signal."""
    outline: "MultiPolygon | None" = None
    """Of a region."""


def inspect_files(
    paths: Sequence[str | PathLike[str]], options: Mapping[str, Any], kind: str | None = None
) -> Inspection:
    """Read files as one `catalog`, `signal` or `region`, or as whichever the first seems to be."""
    if kind == "region" or (kind is None and _seems_region(Path(paths[0]))):
        if len(paths) > 1:
            raise UserError(f"A region is one file, and {len(paths)} were given.")
        return _region(paths[0], options)
    read = read_each(paths, options, kind)
    files = [file for file, _ in read]
    if files[0].kind == "catalog":
        catalog = merge_events(read)
        observations = Observations(catalog.span_s, catalog)
        facts = _catalog_facts(read, observations)
    else:
        series = merge_signals(read)
        starts, ends = zip(*(channel.span_s for channel in series), strict=True)
        observations = Observations((min(starts), max(ends)), series=series)
        facts = {
            "first": _iso(min(starts)),
            "last": _iso(max(map(_last_s, series))),
            "channels": [_channel_facts(channel) for channel in series],
            "stations": [asdict(station) for station in series.stations],
        }
    common = {
        name: ", ".join(dict.fromkeys(str(getattr(file, name)) for file in files))
        for name in ("kind", "path", "format", "timezone")
    }
    understood = {
        "rows": sum(file.rows for file in files),
        "columns": {name: role for file in files for name, role in file.columns.items()},
        "notes": [
            f"{file.path.name}: {note}" if len(files) > 1 else note
            for file in files
            for note in file.source.notes
        ],
    }
    return Inspection(common | facts | understood, observations)


def _seems_region(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        head = stream.read(HEAD_BYTES)
    return path.suffix.lower() == ".shp" or bool(_POLYGON.search(head) or _CORNERS_HEADER.match(head))


def _region(path: str | PathLike[str], options: Mapping[str, Any]) -> Inspection:
    import shapely
    from pyproj import Geod

    from quakebench.readers.map_files import MapFile
    from quakebench.readers.regions import outline_of

    file = MapFile.of({**options, "path": path})
    outline = outline_of(file)
    # Edges are straight in longitude and latitude, and not great circles.
    parts = [shapely.geometry.polygon.orient(part.segmentize(0.1)) for part in outline.geoms]
    area_m2 = sum(Geod(ellps="WGS84").geometry_area_perimeter(part)[0] for part in parts)
    west, south, east, north = outline.bounds
    facts = {
        "kind": "region",
        "path": str(file.path),
        "rows": int(shapely.get_num_coordinates(outline) - len(shapely.get_rings(outline.geoms))),
        "first": None,
        "last": None,
        "parts": len(parts),
        "area_km2": area_m2 / 1e6,
        "latitude": [south, north],
        "longitude": [west, east],
        "notes": list(file.source.notes),
    }
    return Inspection(facts, outline=outline)


def _catalog_facts(read: Sequence[tuple[File, Events]], observations: Observations) -> dict[str, Any]:
    """The span is that of all the records, and the rest is of the earthquakes that a study gets."""
    catalog = observations.events()
    time_s = np.sort(np.concatenate([records.time_s for _, records in read]))
    quiet = np.diff(time_s, append=time_s[-1])
    low, high = _range(catalog.magnitude)
    return {
        "first": _iso(time_s[0]),
        "last": _iso(time_s[-1]),
        "events": len(catalog),
        **{name: sum(file.counts[name] for file, _ in read) for name in read[0][0].counts},
        "min_magnitude": low,
        "max_magnitude": high,
        **{name: _range(getattr(catalog, name)) for name in ("latitude", "longitude", "depth_km")},
        "longest_gap": {"from": _iso(time_s[quiet.argmax()]), "days": round(float(quiet.max()) / DAY_S, 3)},
    }


def _channel_facts(channel: Channel) -> dict[str, Any]:
    gaps, longest = np.empty(0, np.intp), None
    if isinstance(channel.times, Clock):
        step = describe_interval(channel.times.step_s)
    else:
        steps = np.diff(channel.times)
        usual = (
            channel.interval_s if np.any(channel.interval_s) or not len(steps) else float(np.median(steps))
        )
        step, expected = describe_interval(usual), np.broadcast_to(usual, len(channel))[:-1]
        gaps = np.flatnonzero(steps > _GAP * expected)
        if len(gaps):
            at = gaps[steps[gaps].argmax()]
            length, start = (
                describe_interval(float(steps[at] - expected[at])),
                channel.times[at] + expected[at],
            )
            longest = f"{length} from {_iso(start)}"
    low, high = _range(channel.values)
    named = {"station": channel.station, "name": channel.name, "unit": channel.unit, "readings": len(channel)}
    return named | {"step": step, "gaps": len(gaps), "longest_gap": longest, "min": low, "max": high}


def _last_s(channel: Channel) -> float:
    times = channel.times
    return times.start_s + times.step_s * (len(channel) - 1) if isinstance(times, Clock) else float(times[-1])


def _range(values: np.ndarray) -> list[float | None]:
    bounds = [float(bound.reduce(values)) for bound in (np.fmin, np.fmax)] if len(values) else [np.nan] * 2
    return [bound if np.isfinite(bound) else None for bound in bounds]


def _iso(time_s: float) -> str:
    return f"{np.datetime64(round(float(time_s) * 1e5) // 100, 'ms')}Z"
