import json

import pytest

from quakebench.cli.main import main

CATALOG = """when;lat;lon;size;type
01/02/2020 08:00;35;10;4,5;earthquake
01/02/2020 08:00;35;10;4,5;earthquake
02/02/2020 08:00;36;11;5,5;explosion
03/02/2020 08:00;37;12;;earthquake
"""
OPTIONS = ["date_order=dmy", "columns.magnitude=size", "dataset.catalog_options.timezone=+08:00"]


@pytest.fixture
def inspect(tmp_path, capsys):
    def inspect(text, *arguments):
        path = tmp_path / "séismes 2020.csv"
        path.write_text(text, encoding="utf-8")
        return main(["inspect", str(path), *arguments]), *capsys.readouterr()

    return inspect


def test_a_catalogue_counts_every_record_and_what_was_left_out(inspect):
    status, out, _ = inspect(CATALOG, *OPTIONS, "--json")
    expected = {
        "kind": "catalog",
        "rows": 4,
        "first": "2020-02-01T00:00:00.000Z",
        "last": "2020-02-03T00:00:00.000Z",
    }
    expected |= {
        "events": 1,
        "duplicates": 1,
        "non_earthquakes": 1,
        "no_magnitude": 1,
        "max_magnitude": 4.5,
        "b_value": None,
    }
    assert status == 0 and json.loads(out).items() >= expected.items()
    assert "1 duplicates, 1 non-earthquakes, 1 with no magnitude" in inspect(CATALOG, *OPTIONS)[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "columns={magnitude: NAME}"),
        (["columns={magnitude:size}"], "row 2: the date 01/02/2020"),
        (["timezon=UTC"], "Did you mean 'timezone'"),
        ([*OPTIONS, "other.csv"], "Cannot open"),
        (["missing=[1"], "not a list"),
        ([*OPTIONS, "--plot", "a.pdf"], "must end in .png"),
    ],
)
def test_a_question_is_exit_status_2(inspect, arguments, message):
    status, out, err = inspect(CATALOG, *arguments)
    assert (status, out) == (2, "") and message in err


def test_a_signal_shows_its_gaps_and_its_text_stays_text(inspect, tmp_path):
    name = "[bold]$\\frac$\x1b[2J."
    text = f"date,{name}\n2020-01-01,1\n2020-01-02,-99\n2020-01-03,2\n2020-01-07,3\n"
    facts = json.loads(inspect(text, "missing=[-99]", "station=007", "--json")[1])
    (channel,) = facts["channels"]
    assert (facts["kind"], facts["rows"], facts["last"]) == ("signal", 4, "2020-01-07T00:00:00.000Z")
    assert (channel["station"], channel["gaps"], channel["longest_gap"]) == (
        "007",
        2,
        "3 d from 2020-01-04T00:00:00.000Z",
    )
    status, out, _ = inspect(text, "missing=[-99]", "--plot", str(tmp_path / "a.png"))
    assert status == 0 and "[bold]$\\frac$\\x1b[2J" in out and "\x1b" not in out
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_several_files_are_merged(inspect, tmp_path):
    (other := tmp_path / "a=1.csv").write_text(CATALOG.replace("03/02", "09/02").replace(";;", ";6,1;"))
    facts = json.loads(inspect(CATALOG, str(other), *OPTIONS, "--json")[1])
    assert (facts["rows"], facts["events"], facts["duplicates"], facts["max_magnitude"]) == (8, 2, 4, 6.1)
    assert facts["last"].startswith("2020-02-09")
    assert "a=1.csv: Duplicate records, left out: 3." in facts["notes"]


def test_a_region_shows_its_extent_and_area(inspect, tmp_path):
    corners = "10 0\n12 0\n12 1\n10 1\n"
    assert "--kind region" in inspect(corners)[2]
    facts = json.loads(inspect(corners, "--kind", "region", "--json")[1])
    assert (facts["rows"], facts["latitude"], facts["longitude"]) == (4, [0, 1], [10, 12])
    assert facts["area_km2"] == pytest.approx(2 * 111.32 * 110.57, rel=1e-3)
    assert json.loads(inspect("lat lon\n" + corners, "--json")[1])["latitude"] == [10, 12]
    (path := tmp_path / "r.geojson").write_text('{"type": "Polygon", "coordinates": [[[0,0],[2,0],[0,1]]]}')
    assert main(["inspect", str(path), "--plot", str(tmp_path / "a.png")]) == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
