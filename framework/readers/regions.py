"""A study region from GeoJSON, a shapefile, or a table of its corners or of its cells' centres."""

import numpy as np
import shapely
import shapely.affinity

from quakebench.data.arrays import Floats
from quakebench.data.region import Region
from quakebench.readers import Entry
from quakebench.readers.map_files import MapFile, lattice_step
from quakebench.readers.map_tables import map_table

MAX_EXACT_CORNERS = 5000
"""Every cell and event is checked against every edge, so a finer outline is thinned."""


def read_region(entry: Entry) -> Region:
    """The union of the polygons in a file. It may have holes and islands, and cross the date line."""
    file = MapFile.of(entry)
    whole = outline_of(file)
    # One path that returns to its start after each ring: under the even-odd rule, the links enclose nothing.
    corners = [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(whole))]
    path = np.concatenate([corners[0], *(np.vstack([each, corners[0][:1]]) for each in corners[1:])])
    return Region(file.name, polygon=path, source=file.source)


def outline_of(file: MapFile) -> shapely.MultiPolygon:
    """The file's polygons as one shape, whose longitudes run on past 180 to cross the date line."""
    with file.parsing("a polygon"):
        shapes = file.features()[0] if file.is_vector else _from_table(file)
        outlines = [_unwrapped(each) for each in _polygons(shapes)]
        parts = _polygons(shapely.make_valid(outlines))
        _check_order(file, outlines)
    if not len(parts):
        raise file.error("it holds no polygon with an area. A region needs at least three corners")
    whole = shapely.union_all(_side_by_side(parts))
    if (count := shapely.get_num_coordinates(whole)) > MAX_EXACT_CORNERS:
        tolerance = float(np.sqrt(whole.area)) / 2000
        whole = shapely.simplify(whole, tolerance)
        file.notes.append(
            f"Its {count:,} corners were thinned, moving no edge by over {tolerance:.2g} degrees."
        )
    return shapely.MultiPolygon(_polygons(whole).tolist())


def _from_table(file: MapFile) -> np.ndarray:
    corners = map_table(file, ("lon", "lat"))[["lon", "lat"]].to_numpy()
    if len(corners) > 8 and (step := lattice_step(corners)):
        file.notes.append(f"The rows were read as the centres of cells of {step:.3g} degrees.")
        origin = corners.min(axis=0) - step / 2
        cells = np.unique(np.floor((corners - origin) / step), axis=0)
        outline = shapely.simplify(shapely.coverage_union_all(shapely.box(*cells.T, *(cells + 1).T)), 0)
        return np.array([shapely.transform(outline, lambda xy: (origin + xy * step).round(6))])
    return np.array([shapely.Polygon(corners if len(corners) > 2 else None)])


def _check_order(file: MapFile, outlines: list[shapely.Polygon]) -> None:
    """Corners in the wrong order make a bow tie, whose halves cancel in the signed area. A small kink does not."""
    for outline in outlines:
        shell = shapely.Polygon(outline.exterior)
        if not shell.is_valid and abs(shapely.make_valid(shell).area - shell.area) > 0.01 * shell.area:
            raise file.error(
                f"its edges cross: {shapely.is_valid_reason(shell)}. List the corners in their order round the region"
            )


def _polygons(shapes: np.ndarray) -> np.ndarray:
    parts = shapely.get_parts(shapely.get_parts(shapes))
    return parts[(shapely.get_type_id(parts) == shapely.GeometryType.POLYGON) & ~shapely.is_empty(parts)]


def _unwrapped(polygon: shapely.Polygon) -> shapely.Polygon:
    shell, *holes = (_continuous(shapely.get_coordinates(ring)) for ring in shapely.get_rings(polygon))
    west = shell[:, 0].min()
    return shapely.Polygon(shell, [hole - [(hole[:, 0].min() - west) // 360 * 360, 0] for hole in holes])


def _continuous(ring: Floats) -> Floats:
    """A ring whose longitudes do not jump at the date line. One that circles a pole is closed through it."""
    step = np.diff(ring[:, 0])
    jumps = (np.abs(step) > 180) & (np.abs(step) < 360)
    ring = np.c_[ring[:, 0] - 360 * np.r_[0, np.cumsum(np.sign(step) * jumps)], ring[:, 1]]
    if abs(ring[-1, 0] - ring[0, 0]) < 180:
        return ring
    pole = np.copysign(90, ring[:, 1].mean())
    return np.vstack([ring, [ring[-1, 0], pole], [ring[0, 0], pole]])


def _side_by_side(parts: np.ndarray) -> list[shapely.Polygon]:
    """Move parts by whole turns, so that the widest gap between them lies outside."""
    west = shapely.bounds(parts)[:, 0]
    ordered = np.sort(west % 360)
    first = ordered[np.diff(ordered, prepend=ordered[-1] - 360).argmax()]
    turns = np.round((((west % 360 - first) % 360 + (first + 180) % 360 - 180) - west) / 360)
    return [shapely.affinity.translate(part, 360 * turn) for part, turn in zip(parts, turns, strict=True)]
