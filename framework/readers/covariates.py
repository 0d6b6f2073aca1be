"""Covariates from points, lines and rasters: GeoJSON, shapefiles, GeoTIFF and tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from quakebench.data.arrays import Floats
from quakebench.data.region import Covariate
from quakebench.data.time import to_seconds
from quakebench.readers import Entry
from quakebench.readers.map_files import MapFile, lattice_step
from quakebench.readers.map_tables import map_table

MAX_RASTER_CELLS = 4_000_000
"""A larger raster is averaged down to this."""
_VELOCITY_COLUMNS = ("lon", "lat", "east", "north", "sigma_east", "sigma_north")
_GEOMETRY_COLUMNS = ("lon", "lat", "lon2", "lat2", "line")


def read_covariate(entry: Entry) -> Covariate:
    """One map, with NaN where it has no value. Without the option `date`, it counts as not yet known."""
    file = MapFile.of(entry)
    read = _raster if file.path.suffix.lower() in (".tif", ".tiff") else _vector if file.is_vector else _table
    covariate = read(file)
    if file.options.log:
        if unusable := int(np.sum(covariate.values <= 0)):
            file.notes.append(f"Values that have no logarithm, read as missing: {unusable:,}.")
        covariate = replace(
            covariate, values=np.log10(np.where(covariate.values > 0, covariate.values, np.nan))
        )
    return replace(covariate, source=file.source)


def read_velocities(entry: Entry) -> tuple[Covariate, Covariate, Covariate]:
    """GNSS stations' east and north velocities and their uncertainty, in mm a year."""
    file = MapFile.of(entry)
    table = map_table(file, _VELOCITY_COLUMNS)
    east, north = (file.numbers(table, name).to_numpy() for name in ("east", "north"))
    sigmas = [file.numbers(table, name) for name in _VELOCITY_COLUMNS[4:] if name in table]
    sigma = np.mean(sigmas, axis=0) if sigmas else np.ones(len(table))
    if (usable := np.isfinite(east + north + sigma)).sum() < 3:
        raise file.error(f"a strain rate needs three stations with velocities, and it has {usable.sum()}")
    stations = replace(
        _covariate(file, table[["lon", "lat"]].to_numpy()[usable], east[usable]), source=file.source
    )
    return stations, replace(stations, values=north[usable]), replace(stations, values=sigma[usable])


def _covariate(
    file: MapFile, xy: Floats, values: Floats, line: Floats | None = None, cell_deg: float | None = None
) -> Covariate:
    known_s = np.inf if file.options.date is None else to_seconds(file.options.date)
    if line is not None and not np.any(line[1:] == line[:-1]):
        raise file.error("no line has two vertices")
    return Covariate(file.name, xy[:, 1].copy(), xy[:, 0].copy(), values, known_s, line, cell_deg)


def _values(file: MapFile, table: pd.DataFrame) -> Floats:
    """The column that was named, or else the only candidate. With none, the map is its geometry alone."""
    name = file.options.value
    if name is None:
        numeric = [each for each in table.select_dtypes("number") if each not in _GEOMETRY_COLUMNS]
        numeric = [each for each in numeric if not str(each).lower().endswith(("_id", "fid", "objectid"))]
        numeric = ["value"] if "value" in numeric else [each for each in numeric if str(each).lower() != "id"]
        if len(numeric) > 1:
            raise file.error(
                f"several columns could be its value: {', '.join(numeric[:20])}. "
                "Choose one with {path:FILE,value:NAME}, or value:none for its geometry alone"
            )
        name = numeric[0] if numeric else "none"
        file.notes.append(
            f"Its value is {name!r}." if numeric else "It has no values, so only its geometry is used."
        )
    return np.full(len(table), np.nan) if name == "none" else file.numbers(table, name).to_numpy()


def _vector(file: MapFile) -> Covariate:
    shapes, properties = file.features()
    values, (parts, feature) = _values(file, properties), shapely.get_parts(shapes, return_index=True)
    dimensions = set(shapely.get_dimensions(parts).tolist())
    if dimensions not in ({0}, {1}):
        raise file.error(
            "a covariate is points alone or lines alone. Save polygons as a raster or as their outlines"
        )
    xy, part = shapely.get_coordinates(parts, return_index=True)
    return _covariate(file, xy, values[feature[part]], part.astype(float) if dimensions == {1} else None)


def _table(file: MapFile) -> Covariate:
    table = map_table(file, ("lon", "lat", "value"))
    xy, values = table[["lon", "lat"]].to_numpy(), _values(file, table)
    if {"lon2", "lat2"} <= set(table):
        ends = table[["lon", "lat", "lon2", "lat2"]].to_numpy().reshape(-1, 2)
        return _covariate(file, ends, values.repeat(2), np.arange(len(table), dtype=float).repeat(2))
    if "line" in table:
        return _covariate(file, xy, values, pd.factorize(table["line"])[0].astype(float))
    return _covariate(file, xy, values, cell_deg=lattice_step(xy) if np.isfinite(values).any() else None)


def _raster(file: MapFile) -> Covariate:
    import rasterio
    from rasterio import warp

    with file.parsing("a GeoTIFF"), rasterio.open(file.path, driver="GTiff") as raster:
        if not (crs := file.options.crs or raster.crs):
            raise file.error("it does not say where it is. Write {path:FILE,crs:'EPSG:NUMBER'}")
        named = file.options.value or "1"
        band = raster.descriptions.index(named) + 1 if named in raster.descriptions else int(named)
        shrink = max(1.0, np.sqrt(raster.width * raster.height / MAX_RASTER_CELLS))
        shape = (max(1, round(raster.height / shrink)), max(1, round(raster.width / shrink)))
        source = raster.read(band, out_shape=shape, masked=True, resampling=warp.Resampling.average).astype(
            float
        )
        source = np.where(file.is_missing(source.data), np.nan, source.filled(np.nan))
        source = source * raster.scales[band - 1] + raster.offsets[band - 1]
        across, down, (a, b, c, d, e, f) = (
            raster.width / shape[1],
            raster.height / shape[0],
            raster.transform[:6],
        )
        transform = rasterio.Affine(a * across, b * down, c, d * across, e * down, f)
        west, south, east, north = warp.transform_bounds(crs, "EPSG:4326", *raster.bounds)
        (south, north), east = sorted([south, north]), east + 360 * (east < west)
        step = min((east - west) / shape[1], (north - south) / shape[0])
        step = max(step, np.sqrt((east - west) * (north - south) / (2 * MAX_RASTER_CELLS)))
        values = np.full(np.ceil(np.array([north - south, east - west]) / step - 1e-6).astype(int), np.nan)
        warp.reproject(
            source,
            values,
            src_transform=transform,
            src_crs=crs,
            src_nodata=np.nan,
            dst_transform=rasterio.Affine(step, 0, west, 0, -step, north),
            dst_crs="EPSG:4326",
            dst_nodata=np.nan,
        )
    row, column = np.nonzero(np.isfinite(values))
    if not len(row):
        raise file.error("every cell is missing")
    xy = np.c_[west + (column + 0.5) * step, north - (row + 0.5) * step]
    return _covariate(file, xy, values[row, column], cell_deg=float(step))
