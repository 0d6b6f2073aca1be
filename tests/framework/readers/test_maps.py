import json
import shutil

import numpy as np
import pyproj
import pytest
import rasterio
import shapefile

from quakebench import UserError, read_covariate, read_region, read_velocities, to_seconds
from quakebench.plugins.numerics.layers import from_raster

SQUARE = [[10, 40], [14, 40], [14, 44], [10, 44], [10, 40]]
HOLE = [[11, 41], [11, 42], [12, 42], [12, 41], [11, 41]]
TO_UTM = pyproj.Transformer.from_crs(4326, 32633, always_xy=True)


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return tmp_path / name

    return save


def collection(kind, *coordinates, **properties):
    features = [
        {"type": "Feature", "geometry": {"type": kind, "coordinates": each}, "properties": properties}
        for each in coordinates
    ]
    return {"type": "FeatureCollection", "features": features}


def inside(region, *points):
    longitude, latitude = np.array(points, dtype=float).T
    return region.contains(latitude, longitude).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "10 40\n14 40\n14 44\n10 44\n",
        "# corners\nLatitude,Longitude\n40,10\n40,14\n44,14\n44,10\n",
        "name;lon;lat\na;10;40\nb;14;40\nc;14;44\nd;10;44\n",
        "Study area\n\nLon (°);Lat (°)\n10,0;40,0\n14,0;40,0\n;\n14,0;44,0\n10,0;44,0\n",
        "40N 10E\n40N 14E\n44N 14E\n44N 10E\n",
        "".join(f"{x + 0.5}\t{y + 0.5}\t\n" for x in range(10, 14) for y in range(40, 44)),
    ],
)
def test_a_region_from_a_table(saved, text):
    region = read_region(saved("region.txt", text))
    assert inside(region, (10.1, 40.1), (13.9, 43.9), (9.9, 42), (42, 12)) == [True, True, False, False]


def test_longitudes_that_count_westward(saved):
    region = read_region(saved("r.csv", "Longitude (W),Latitude (N)\n10,40\n14,40\n14,44\n10,44\n"))
    assert inside(region, (-12, 42), (12, 42)) == [True, False]


def test_holes_islands_and_overlaps(saved):
    island, overlap = np.add(SQUARE, [20, 0]).tolist(), np.add(SQUARE, [3, 0]).tolist()
    region = read_region(saved("r.geojson", collection("Polygon", [SQUARE, HOLE], [island], [overlap])))
    assert inside(region, (10.5, 41.5), (11.5, 41.5), (31, 41), (25, 40.5), (13.5, 42)) == [
        True,
        False,
        True,
        False,
        True,
    ]


@pytest.mark.parametrize(
    "rings",
    [
        [[[[178, -20], [-178, -20], [-178, -15], [178, -15], [178, -20]]]],
        [[[[w, -20], [w + 2, -20], [w + 2, -15], [w, -15], [w, -20]]] for w in (178, -180)],
    ],
)
def test_across_the_date_line(saved, rings):
    region = read_region(saved("r.json", {"type": "MultiPolygon", "coordinates": rings}))
    assert inside(region, (179, -17), (-179, -17), (0, -17), (-177, -17)) == [True, True, False, False]
    assert np.ptp(region.polygon[:, 0]) == 4


def test_round_a_pole(saved):
    region = read_region(saved("r.txt", "".join(f"{lon} -80\n" for lon in range(-170, 180, 40))))
    assert inside(region, (0, -85), (179, -85), (0, -75)) == [True, True, False]


@pytest.mark.parametrize("zipped", [False, True])
def test_a_projected_shapefile(tmp_path, zipped):
    with shapefile.Writer(tmp_path / "parts/faults") as writer:
        writer.field("slip", "N", decimal=1)
        writer.line(
            [[TO_UTM.transform(*each) for each in SQUARE[:2]], [TO_UTM.transform(*each) for each in HOLE[:2]]]
        )
        writer.record(2.5)
    (tmp_path / "parts/faults.prj").write_text(pyproj.CRS(32633).to_wkt("WKT1_ESRI"))
    path = (
        shutil.make_archive(tmp_path / "faults", "zip", tmp_path / "parts")
        if zipped
        else tmp_path / "parts/faults.shp"
    )
    faults = read_covariate({"path": path, "date": "2001-02-03"})
    np.testing.assert_allclose(np.c_[faults.longitude, faults.latitude], SQUARE[:2] + HOLE[:2], atol=1e-7)
    assert (faults.line.tolist(), faults.values.tolist()) == ([0, 0, 1, 1], [2.5] * 4)
    assert (faults.name, faults.known_s) == ("faults", to_seconds("2001-02-03"))


@pytest.mark.parametrize(
    ("crs", "west", "north", "step"), [(4326, 14, 43, 0.01), (32633, 420_000, 4_760_000, 1000)]
)
def test_a_geotiff_keeps_its_values_and_its_hole(tmp_path, crs, west, north, step):
    values = np.add.outer(np.arange(100) // 50, 10 * (np.arange(100) // 50)).astype("float32")
    values[:20, :20] = -9999
    transform = rasterio.Affine(step, 0, west, 0, -step, north)
    with rasterio.open(
        tmp_path / "s.tif", "w", "GTiff", 100, 100, 1, f"EPSG:{crs}", transform, "float32", -9999
    ) as file:
        file.write(values, 1)
    raster = read_covariate(tmp_path / "s.tif")
    x, y = rasterio.transform.xy(transform, [10, 30, 30, 80, 150], [10, 30, 80, 80, 50])
    points = np.c_[pyproj.Transformer.from_crs(crs, 4326).transform(*((y, x) if crs == 4326 else (x, y)))]
    found = from_raster(np.c_[raster.latitude, raster.longitude], raster.values, raster.cell_deg, points)
    np.testing.assert_array_equal(found, [np.nan, 0, 10, 11, np.nan])
    assert raster.known_s == np.inf


def test_tables_of_cells_points_lines_and_velocities(saved):
    rows = "".join(f"{x / 10},{y / 10},{-1 if x == y == 0 else 100}\n" for x in range(5) for y in range(5))
    cells = read_covariate({"path": saved("a.csv", rows), "missing": -1, "log": True})
    assert cells.cell_deg == pytest.approx(0.1)
    np.testing.assert_array_equal(cells.values, [np.nan] + [2] * 24)
    points = read_covariate(saved("b.csv", "id,lon,lat,heat\n1,1,2,70\n2,3.3,4.1,80\n"))
    assert (points.cell_deg, points.line, points.values.tolist()) == (None, None, [70, 80])
    assert read_covariate(saved("c.csv", "line,lon,lat\na,1,2\na,2,3\nb,5,5\nb,6,6\n")).line.tolist() == [
        0,
        0,
        1,
        1,
    ]
    east, north, sigma = read_velocities(saved("d.txt", "1 2 3 4 1 3\n2 2 5 6 1 1\n2 3 7 8 1 1\n"))
    assert (east.values[0], north.values[0], sigma.values[0]) == (3, 4, 2)


@pytest.mark.parametrize(
    ("read", "name", "content", "options", "message"),
    [
        (read_region, "r.txt", "1 2\n3 4\n", {}, "three corners"),
        (read_region, "r.txt", "", {}, "is empty"),
        (read_region, "r.txt", "500000 4000000\n600000 4000000\n600000 4100000\n", {}, "crs:"),
        (read_region, "r.csv", "a,b\n1,2\n", {}, "Set columns="),
        (read_region, "r.csv", "lon,lat\n1,2\n3,north\n4,5\n", {}, "row 3: 'north' in column 'lat'"),
        (read_region, "r.csv", "lon,lat\n#REF!,2\n3,2\n4,5\n1,5\n", {}, "row 2: '#REF!'"),
        (read_region, "r.csv", "lon,lat\n1,2\n3,\n4,5\n1,5\n", {}, "row 3: it has no latitude"),
        (read_region, "r.txt", "10 40\n14 40\n10 44\n14 44\n", {}, "its edges cross"),
        (read_covariate, "c.csv", "lon,lat,heat\n1,2,70\n3,4,8O\n", {}, "row 3: '8O'"),
        (read_region, "r.json", "[1, 2", {}, "GeoJSON"),
        (read_region, "r.json", collection("Point", [1, 2]), {}, "no polygon"),
        (read_region, "r.shp", "not a shapefile", {}, "shapefile"),
        (read_covariate, "c.tif", "<VRTDataset/>", {}, "GeoTIFF"),
        (read_covariate, "c.json", collection("Point", [1, 2], a=1, b=2), {}, "value:NAME"),
        (
            read_covariate,
            "c.json",
            collection("Point", [1, 2], slip=1),
            {"value": "slp"},
            "Did you mean 'slip'",
        ),
        (read_covariate, "c.json", collection("Polygon", [SQUARE]), {}, "points alone or lines alone"),
        (read_covariate, "c.csv", "1,2,3\n", {"dat": "2000"}, "Did you mean 'date'"),
        (read_covariate, "c.csv", "1,2,3\n", {"date": "May"}, "ISO date"),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_bad_files_are_explained(saved, read, name, content, options, message):
    with pytest.raises(UserError, match=message):
        read({"path": saved(name, content), **options})
