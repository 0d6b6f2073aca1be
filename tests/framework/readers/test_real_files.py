"""Files as their providers wrote them, against answers that were computed independently."""

import json

import numpy as np
import pandas as pd
import pytest

from quakebench import read_catalog, read_signals, to_iso, to_seconds
from quakebench.readers.inspection import inspect_files

BARE = ["year", "month", "day", "hour", "minute", "second", "latitude", "longitude", "magnitude"]


def test_every_catalogue_matches_its_answers(real_data):
    pytest.importorskip("obspy")
    answers = json.loads((real_data / "catalogs/answers.json").read_text())
    assert len(answers) == 13
    for name, answer in answers.items():
        found = inspect_files(
            [real_data / "catalogs" / name], {"columns": BARE} if name.startswith("anss") else {}
        )
        facts, catalog = found.facts, found.observations.catalog
        assert [facts[key] for key in ("rows", "no_magnitude", "first", "last")] == [
            answer[key] for key in ("rows", "no_mag", "first", "last")
        ], name
        largest = catalog.above(facts["max_magnitude"])
        assert len(largest) == answer["ties"], name
        assert [
            largest.magnitude[0],
            largest.time_s[0],
            largest.latitude[0],
            largest.longitude[0],
        ] == pytest.approx(
            [answer["max_mag"], to_seconds(answer["max_time"]), answer["max_lat"], answer["max_lon"]],
            abs=1e-3,
            rel=0,
        ), name


def test_overlapping_exports_merge_to_their_distinct_ids(real_data):
    paths = sorted((real_data / "california").glob("comcat_m25_[12]*.csv"))
    distinct = pd.concat(map(pd.read_csv, paths)).drop_duplicates("id")
    assert len(read_catalog(paths)) == np.count_nonzero(distinct["type"] == "earthquake")


def test_wenchuan_is_in_beijing_time_in_the_catalogue_and_the_strain(real_data):
    great = read_catalog(real_data / "strain/china_ms5.EQT").above(8)
    assert any(to_iso(time_s).startswith("2008-05-12T06:2") for time_s in great.time_s)
    (gauge,) = read_signals(real_data / "strain/guza_h4.DAT")
    day = gauge.select(np.abs(gauge.time_s - to_seconds("2008-05-12T06:00")) < 43200)
    assert to_iso(day.time_s[np.abs(np.diff(day.values)).argmax() + 1]) == "2008-05-12T07:00:00"
    assert gauge.values.max() < 99999


@pytest.mark.parametrize(
    ("name", "channel", "column", "time", "peer"),
    [
        ("wells/petrignano.csv", "Depth_to_Groundwater_P24", 2, 0, {}),
        ("wells/death_valley_blm1.csv", "Baro", 2, 0, {}),
        ("wells/usgs_streamflow.rdb", "00060_00003", 3, 2, {"sep": "\t", "skiprows": 23}),
        ("weather/ghcn_oakland.csv", "TMAX", 14, 2, {}),
        ("weather/meteostat_daily.csv", "pres", 9, 0, {}),
        ("gnss/position.P570.cwu.nam14.csv", "East", 2, 0, {}),
        ("strain/pbo_B916.txt", "ch3", 4, 0, {"sep": "\t", "comment": "#"}),
    ],
)
def test_signals_agree_with_pandas(real_data, name, channel, column, time, peer):
    table = pd.read_csv(real_data / name, **peer).iloc[:, [time, column]].dropna()
    times = pd.to_datetime(table.iloc[:, 0], dayfirst="/" in table.iloc[0, 0], utc=True)
    (read,) = read_signals(real_data / name, channels=[channel])
    np.testing.assert_equal(read.values, table.iloc[:, 1].to_numpy())
    np.testing.assert_equal(read.time_s, [each.timestamp() for each in times])


@pytest.mark.parametrize(
    ("name", "channels", "readings", "span"),
    [
        ("geomagnetic/SW-All.txt", ["kp", "ap"], 8 * 24765, ["1957-10-01", "2025-07-21"]),
        ("geomagnetic/bou20141101vmin.min", list("HDZF"), 1440, ["2014-11-01", "2014-11-02"]),
        (
            "geomagnetic/boulder_minutes.mseed",
            [f"R0.{c}" for c in "HEZF"],
            4 * 1440,
            ["2020-08-27", "2020-08-31"],
        ),
        ("gnss/CRIM.tenv3", ["east", "north", "up"], 4061, ["2008-06-06", "2019-09-05"]),
    ],
)
def test_providers_formats(real_data, name, channels, readings, span):
    if name.endswith("mseed"):
        pytest.importorskip("obspy")
    series = read_signals(real_data / name)
    assert series.names == channels
    assert all((len(each), list(map(to_iso, each.span_s))) == (readings, span) for each in series)
