import numpy as np
import pytest

from quakebench import UserError, distance_km, read_catalog, to_iso
from quakebench.readers.inspection import inspect_files


def catalog(write, header, *rows, **options):
    lines = [f"time,{header}", *(f"2020-01-{day:02}T12:00Z,{row}" for day, row in enumerate(rows, 1))]
    return read_catalog(write("\n".join(lines)), **options)


def notes(catalog):
    return " ".join(catalog.sources[0].notes)


def test_old_years_a_sixtieth_second_and_a_repeated_row_are_read_and_counted(write):
    rows = [
        "1600-02-19 17:00:00,7.1",
        "1969-12-31 23:59:60.0,5.0",
        "2001-01-01 10:00:05,4.0",
        "2001-01-01 10:00:05,4.0",
    ]
    found = inspect_files([write("\n".join(["time,mag", *rows]))], {})
    assert list(map(to_iso, found.observations.catalog.time_s)) == [
        "1600-02-19T17:00:00",
        "1970-01-01",
        "2001-01-01T10:00:05",
    ]
    assert (found.facts["rows"], found.facts["duplicates"]) == (4, 1)
    assert any("carried over: 1 (first at row 3)" in note for note in found.facts["notes"])


def test_longitudes_across_the_date_line(write):
    read = catalog(write, "lat,lon,mag", "0,179.9,5", "0,-179.9,5", "0,180.1,5")
    assert read.longitude.tolist() == [179.9, -179.9, -179.9]
    assert distance_km(0, read.longitude[0], 0, read.longitude[1]) == pytest.approx(22.24, abs=0.01)


def test_blasts_are_left_out_unless_asked_for(write):
    rows = (
        "1,earthquake",
        "2,quarry blast",
        "3,",
        "4,Sm",
        "5,induced or triggered event",
        "6,thrust",
        ",earthquake",
    )
    read = catalog(write, "mag,type", *rows)
    assert read.magnitude.tolist() == [1, 3, 5, 6]
    assert "not earthquakes, left out: 2" in notes(read) and "no magnitude, left out: 1" in notes(read)
    assert "not recognised, and kept: thrust 1" in notes(read)
    assert len(catalog(write, "mag,type", *rows, event_types="all")) == 6
    assert catalog(write, "mag,type", *rows, event_types=["Quarry blast"]).magnitude.tolist() == [2]


def test_a_type_column_may_hold_magnitude_scales(write):
    assert "mixed, and were not converted: ml 2, mb 1" in notes(
        catalog(write, "mag,type", "1,ML", "2,mb", "3,ml")
    )
    assert "mixed" not in notes(catalog(write, "mag,magType", "1,ML", "2,ml", "3,"))


def test_among_several_scales_the_best_that_was_measured_is_taken(write):
    rows = ("3.1,3.2,3.3", "4.1,4.2,-.-", "5.1,0,0")
    assert catalog(write, "MD,ML,Mw", *rows).magnitude.tolist() == [3.3, 4.2, 5.1]
    assert catalog(write, "MD,ML,Mw", *rows, columns={"magnitude": "md"}).magnitude.tolist() == [
        3.1,
        4.1,
        5.1,
    ]


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("lat,lon,size", "1,2,3", r"the magnitude. The columns are .*'size'.*columns=\{magnitude: NAME\}"),
        ("north,east,mag", "1,2,3", "the latitude or the longitude"),
        ("mag (ML),mag (Mw)", "1,2", "could be the magnitude"),
        ("lat,lon,mag", "-117,35,3", "row 2: -117 cannot be a latitude.*swapped"),
        ("mag,depth", "3,12000", "row 2: 12000 cannot be a depth.*depth_unit=m"),
        ("mag,depth", "3,-999", r"missing=\[-999\]"),
        ("mag", "99.9", r"row 2: 99.9 cannot be a magnitude.*missing=\[99.9\]"),
        ("mag,type", "2,explosion", "no record is an earthquake"),
    ],
)
def test_what_is_in_doubt_is_asked(write, header, row, message):
    with pytest.raises(UserError, match=message):
        catalog(write, header, row)


def test_the_answers(write):
    read = catalog(
        write,
        "north,east,size,depth",
        "1,2,3,12000",
        "4,5,99.9,0",
        "6,7,8,99.9",
        depth_unit="m",
        missing=[99.9],
        columns={"latitude": "north", "longitude": "East", "magnitude": "size"},
    )
    np.testing.assert_equal([read.latitude, read.magnitude, read.depth_km], [[1, 6], [3, 8], [12, np.nan]])
    assert np.isnan(
        catalog(write, "rms,mag", "1,3", columns={"latitude": None, "longitude": None}).latitude
    ).all()


def test_headers_give_units_and_directions(write):
    read = catalog(write, "Lat (S),Lon (W),Depth (m),M", "33.5,70.5,2500,4")
    assert (read.latitude[0], read.longitude[0], read.depth_km[0]) == (-33.5, -70.5, 2.5)
