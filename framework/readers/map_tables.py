"""Tables of longitudes and latitudes, read as the tables of catalogues and signals are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from quakebench.readers.files import File, opened
from quakebench.readers.formats import TABLES, detect_format
from quakebench.readers.layout import NoHeader, is_value
from quakebench.readers.map_files import MapFile
from quakebench.readers.numbers import HEMISPHERES, Numbers, is_numeric
from quakebench.readers.roles import PLACE_ROLES, counts_backwards, key
from quakebench.readers.table import Converter, Table, as_text

_ALIASES = {
    **dict.fromkeys((*PLACE_ROLES["longitude"], "x", "lon1"), "lon"),
    **dict.fromkeys((*PLACE_ROLES["latitude"], "y", "lat1"), "lat"),
}
_AXES = {"lon": "longitude", "lat": "latitude", "lon2": "longitude", "lat2": "latitude"}


def map_table(source: MapFile, default_columns: Sequence[str]) -> pd.DataFrame:
    """A table with `lon` and `lat` in degrees. Without a header, its columns are the default ones."""
    with opened(source.path, replace(source.table_options, columns=None)) as file:
        file.kind = "map"
        table, bare = _table(file, default_columns)
        headers = [*(given := source.options.columns or []), *table.names[len(given) :]][: len(table.names)]
        names = [_ALIASES.get(key(each), each) for each in headers]
        if names.count("lon") != 1 or names.count("lat") != 1:
            raise file.ask(
                f"it needs one longitude and one latitude, and its columns are {names[:40]}",
                "columns=[lon,lat,...]",
            )
        numeric = [*_AXES, *default_columns, source.options.value]
        if "value" in default_columns and source.options.value is None:
            numeric += [name for i, name in enumerate(names) if table.sample[i] and is_numeric(table, i)]
        rows, read = table.read(_converters(table, names, [name for name in numeric if name != "line"]))
    frame = pd.DataFrame({name: np.asarray(cells) for name, cells in read.items()})
    for name, header in zip(names, headers, strict=True):
        if name in _AXES and (absent := frame[name].isna().to_numpy()).any():
            raise file.error(f"it has no {_AXES[name]}. Give one, or delete the row", rows[absent.argmax()])
        if name in _AXES and counts_backwards(file, header, frame[name].to_numpy()):
            frame[name] = -frame[name]
    if bare and not (source.options.columns or source.options.crs):
        if frame["lat"].abs().max() > 90 >= frame["lon"].abs().max():
            frame = frame.rename(columns={"lon": "lat", "lat": "lon"})
        file.notes.append(f"There is no header, so the columns were read as {', '.join(frame)}.")
    for pair in (["lon", "lat"], ["lon2", "lat2"]):
        if set(pair) <= set(frame):
            frame[pair] = source.in_degrees(frame[pair].to_numpy())
    source.notes += file.source.notes
    return frame


def _table(file: File, default_columns: Sequence[str]) -> tuple[Table, bool]:
    """The table, and whether it has no header."""
    read = TABLES.get(detect_format(file), TABLES["table"])
    try:
        return read(file), False
    except NoHeader as bare:
        width = max(column + 1 for row in bare.records for column, cell in enumerate(row) if cell)
        names = [*default_columns, *(f"column_{n + 1}" for n in range(len(default_columns), width))][:width]
        # A letter for the hemisphere tells which number is the latitude.
        if is_value(first := bare.records[0][0]) and first[-1] in HEMISPHERES["latitude"]:
            names[:2] = names[1::-1]
        file.options = replace(file.options, columns=tuple(names))
        return read(file), True


def _converters(
    table: Table, names: list[str], numeric: Sequence[str | None]
) -> dict[str, tuple[int, Converter]]:
    numbers = Numbers.of(table, [column for column, name in enumerate(names) if name in numeric])
    return {
        name: (column, numbers.as_role(_AXES.get(name, "")) if name in numeric else as_text)
        for column, name in enumerate(names)
        if name
    }
