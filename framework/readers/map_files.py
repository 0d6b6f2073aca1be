"""Map files: their options, and vector features brought to WGS 84 degrees."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import shapely
from pydantic import BaseModel, ConfigDict, ValidationError

from quakebench.data.source import Source
from quakebench.errors import UserError, unknown
from quakebench.readers import Entry
from quakebench.readers.files import MAX_DOCUMENT_BYTES, MIB, Parsed, printable
from quakebench.readers.numbers import missing_numbers
from quakebench.readers.options import Options

VECTOR_SUFFIXES = (".geojson", ".json", ".shp", ".zip")
_TABLE_OPTIONS = ("missing", "encoding", "delimiter", "decimal", "header_row", "sheet", "member")


class MapOptions(BaseModel):
    """What a user may say about a map file."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    path: Path
    name: str | None = None
    date: str | None = None
    kind: Literal["velocities"] | None = None
    value: str | None = None
    columns: list[str] | None = None
    crs: str | None = None
    log: bool = False


@dataclass
class MapFile(Parsed):
    """A map file being read."""

    options: MapOptions
    table_options: Options
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, entry: Entry) -> "MapFile":
        """Check the options, and that the file exists and is within the limit."""
        given = dict(entry) if isinstance(entry, Mapping) else {"path": entry}
        for key in given.keys() - (known := {*MapOptions.model_fields, *_TABLE_OPTIONS}):
            raise unknown("option of a map file:", key, known)
        table_options = Options.of({key: given.pop(key) for key in _TABLE_OPTIONS if key in given}, None)
        try:
            file = cls(MapOptions(**given), table_options)
        except ValidationError as error:
            first = error.errors()[0]
            raise UserError(f"In the map {given}, {first['loc'][0]} is not valid. {first['msg']}.") from None
        if not file.path.is_file():
            raise UserError(f"Cannot open {file.path}: there is no such file.")
        if (size := file.path.stat().st_size) > MAX_DOCUMENT_BYTES:
            raise file.error(f"it holds {size // MIB:,} MiB, and the limit is 1 GiB. Crop it to the region")
        return file

    @property
    def path(self) -> Path:
        """Where the file is."""
        return self.options.path.expanduser().absolute()

    @property
    def name(self) -> str:
        """The name given, or else the file's."""
        return self.options.name or self.path.name.partition(".")[0]

    @property
    def is_vector(self) -> bool:
        """Whether it is GeoJSON or a shapefile."""
        return self.path.suffix.lower() in VECTOR_SUFFIXES

    @property
    def source(self) -> Source:
        """The record of this file that a run keeps."""
        with self.path.open("rb") as stream:
            sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
        return Source(str(self.path), sha256, notes=tuple(map(printable, self.notes)))

    def error(self, problem: str) -> UserError:
        """An error that names the file."""
        return UserError(printable(f"{self.path}: {problem}."))

    def in_degrees(self, xy: np.ndarray, crs: str | None = None) -> np.ndarray:
        """Coordinates as rows of longitude and latitude. The option outranks the file's own `crs`."""
        if crs := self.options.crs or crs:
            from pyproj import Transformer

            with self.parsing(f"coordinates in {crs[:40]}"):
                xy = np.column_stack(Transformer.from_crs(crs, "EPSG:4326", always_xy=True).transform(*xy.T))
        if not (valid := (np.abs(xy) <= [360, 90]).all(axis=1)).all():
            x, y = xy[valid.argmin()]
            raise self.error(
                f"({x:g}, {y:g}) is not a longitude and a latitude, in that order. "
                "For projected coordinates, write {path:FILE,crs:'EPSG:NUMBER'}"
            )
        return xy

    def features(self) -> tuple[np.ndarray, pd.DataFrame]:
        """The geometries of a GeoJSON file or a shapefile, and a row of properties for each."""
        is_json = self.path.suffix.lower().endswith("json")
        with self.parsing("GeoJSON" if is_json else "a shapefile"):
            document, crs = _geojson(self.path) if is_json else _shapefile(self.path)
            whole = [document if document["type"] == "Feature" else {"geometry": document}]
            features = [each for each in document.get("features", whole) if each.get("geometry")]
            shapes = np.array([shapely.geometry.shape(each["geometry"]) for each in features], dtype=object)
            properties = pd.DataFrame(
                [each.get("properties") or {} for each in features], range(len(features))
            )
        if shapely.is_empty(shapes).all():
            raise self.error("it holds no geometry")
        return shapely.transform(shapes, lambda xy: self.in_degrees(xy, crs)), properties

    def numbers(self, table: pd.DataFrame, column: str) -> pd.Series:
        """A column that must hold numbers, with NaN for the missing ones."""
        if column not in table:
            raise self.error(str(unknown("column", column, map(str, table))).rstrip("."))
        with self.parsing(f"numbers in {column!r}"):
            values = pd.to_numeric(table[column]).astype(float)
        return values.mask(self.is_missing(values.to_numpy()))

    def is_missing(self, values: np.ndarray) -> np.ndarray:
        """Which values are infinite, or marked by the option `missing`."""
        return np.isin(values, missing_numbers(self.table_options.missing)) | np.isinf(values)


def _geojson(path: Path) -> tuple[dict[str, Any], str | None]:
    document = json.loads(path.read_bytes())
    return document, (document.get("crs") or {}).get("properties", {}).get("name")


def _shapefile(path: Path) -> tuple[dict[str, Any], str | None]:
    import zipfile

    import shapefile

    folder: Any = zipfile.Path(path) if path.suffix.lower() == ".zip" else path.parent
    members = folder.root.namelist() if path.suffix.lower() == ".zip" else [path.with_suffix(".prj").name]
    projections = [
        folder / each for each in members if each.lower().endswith(".prj") and (folder / each).exists()
    ]
    with shapefile.Reader(str(path), encodingErrors="replace") as reader:
        features = [
            {"geometry": each.shape.__geo_interface__, "properties": each.record.as_dict()}
            for each in reader.iterShapeRecords()
            if each.shape.shapeType != shapefile.NULL
        ]
    crs = projections[0].read_text() if projections else None
    return {"type": "FeatureCollection", "features": features}, crs


def lattice_step(xy: np.ndarray) -> float | None:
    """The spacing of points that are the centres of square cells, most of which have a neighbour both ways."""
    steps = [np.diff(np.unique(each.round(6))) for each in xy.T]
    if not all(map(len, steps)):
        return None
    extent = np.ptp(xy, axis=0).max()
    step = np.median(np.concatenate(steps))
    step = extent / round(extent / step)
    cells = (xy - xy.min(axis=0)) / step
    if np.abs(cells - cells.round()).max() > 0.05:
        return None
    keys = cells.round().astype(np.int64) @ [2**31, 1]
    return float(step) if np.mean(np.isin(keys + 1, keys) & np.isin(keys + 2**31, keys)) > 0.4 else None
