"""Wide and long tables, repeats, markers, and the joining of files."""

import numpy as np
import pytest

from quakebench import Station, UserError, read_signals, to_iso, to_seconds

START_S = to_seconds("2020-01-01")


def hourly(values, first=0, header="time,level"):
    return (
        header
        + "\n"
        + "".join(f"{to_iso(START_S + 1 + 3600 * (first + n))},{v}\n" for n, v in enumerate(values))
    )


def summary(series):
    return {(each.station, each.name, each.unit): each.values.tolist() for each in series}


def test_a_wide_table_keeps_its_numeric_columns(write):
    path = write(hourly(["0,1.5,9,ok,", "1,1.75,8,ok,"], header="time,,Level (m),T,status,empty"))
    assert summary(read_signals(path)) == {("", "Level", "m"): [1.5, 1.75], ("", "T", ""): [9, 8]}
    assert read_signals(path, channels=["t"]).names == ["T"]
    assert summary(read_signals(path, channels={"Level (m)": "well"}, station="A")) == {
        ("A", "well", "m"): [1.5, 1.75]
    }
    with pytest.raises(UserError, match="Did you mean 'Level'"):
        read_signals(path, channels=["levle"])


def test_a_long_table_is_split_by_station_and_channel(write):
    path = write(
        "date,site,lat,lon,variable,value,unit\n2020-01-01,007,40,200,radon,5,Bq\n2020-01-01,B,41,15,radon,6,Bq\n"
        "2020-01-01,007,40,200,level,1,m\n2020-01-02,007,40,200,Radon,7,Bq\n"
    )
    series = read_signals(path)
    assert summary(series) == {
        ("007", "radon", "Bq"): [5, 7],
        ("007", "level", "m"): [1],
        ("B", "radon", "Bq"): [6],
    }
    assert series.stations == (Station("007", 40, -160), Station("B", 41, 15))
    assert summary(read_signals(path, station="B", channels=["radon"])) == {("B", "radon", "Bq"): [6]}


def test_an_unrecognised_long_table_is_asked_about(write):
    path = write(
        "date,probe,x\n"
        + "".join(f"2020-01-0{day},{p},{day * n}\n" for day in range(1, 6) for n, p in enumerate("ab"))
    )
    with pytest.raises(UserError, match=r"row 3: x has several values at 2020-01-01.*columns="):
        read_signals(path)
    assert read_signals(path, columns={"channel": "probe"}).names == ["a", "b"]


@pytest.mark.parametrize(("how", "value"), [(None, 2), ("last", 4), ("mean", 3)])
def test_rows_are_sorted_and_repeats_settled(write, how, value):
    series = read_signals(
        write("date,x\n2020-01-03,9\n2020-01-01,1\n2020-01-02,2\n2020-01-01,1\n2020-01-02,4\n"), repeats=how
    )
    assert series.channels[0].values.tolist() == [1, value, 9]
    assert "x: repeated readings, left out: 1 (first at row 5)." in series.sources[0].notes


def test_a_gap_stays_a_gap(write):
    (level,) = read_signals(write(hourly([1, 2, "", "NaN", 5, 6, 7])))
    assert ((level.time_s - START_S) // 3600).tolist() == [0, 1, 4, 5, 6]
    assert level.interval_s == 3600


@pytest.mark.parametrize("marker", [99999, -9999, -999.9, 9.96921e36])
def test_a_likely_marker_is_asked_about(write, marker):
    path = write(hourly([1.5, 1.6, marker, 1.4]))
    with pytest.raises(UserError, match=r"data.csv, row 4: .*missing=\[.*valid=\["):
        read_signals(path)
    assert read_signals(path, missing=[marker]).channels[0].values.tolist() == [1.5, 1.6, 1.4]
    assert len(read_signals(path, valid=[marker]).channels[0]) == 4


def test_a_signal_may_pass_through_a_marker_but_not_jump_to_one(write):
    ramp = list(range(-10_400, -9_600))
    assert len(read_signals(write(hourly(ramp))).channels[0]) == len(ramp)
    with pytest.raises(UserError, match="row 5: -9999"):
        read_signals(write(hourly([-10_404, -10_403, -10_402, -9999, *ramp[::2]])))


def test_a_spike_and_a_stuck_sensor_are_pointed_out_and_kept(write):
    values = np.sin(np.arange(500) / 10).round(3)
    values[200], values[300:400] = 50, 0
    series = read_signals(write(hourly(values)))
    assert series.channels[0].values.max() == 50
    assert "Suspicious: level stays at 0 for 100 readings from row 302." in series.sources[0].notes
    assert any("50 at row 202" in note for note in series.sources[0].notes)


def test_a_coarse_gauge_can_be_stuck_but_a_dry_season_is_not(write):
    river = np.repeat([2.1, 2.2, 2.3] * 30, 4)
    rain = np.tile([0, 0, 0, 4.0], 90)
    river[100:250] = rain[100:250] = 0
    stuck, dry = (read_signals(write(hourly(each))).sources[0].notes for each in (river, rain))
    assert any("stays at 0 for 150" in note for note in stuck)
    assert not any("stays at" in note for note in dry)


def test_a_catalogue_is_no_signal_unless_a_channel_is_named(write):
    path = write("time,latitude,longitude,mag\n2020-01-01T10:11,1,2,3\n2020-02-01T12:13,2,3,4\n")
    with pytest.raises(UserError, match="it lists earthquakes"):
        read_signals(path)
    assert read_signals(path, channels=["mag"]).channels[0].values.tolist() == [3, 4]


def test_files_that_continue_a_channel_are_joined(write):
    (level,) = read_signals([write(hourly([3, 4, 5], first=2), "b.csv"), write(hourly([1, 2, 3]), "a.csv")])
    assert (level.values.tolist(), level.interval_s) == ([1, 2, 3, 4, 5], 3600)


def test_files_that_disagree_need_a_station_each(write):
    a, b = write(hourly([1, 2]), "a.csv"), write(hourly([7, 8]), "b.csv")
    with pytest.raises(UserError, match=r"b.csv: its channel 'level' is also in .*a.csv.*station=NAME"):
        read_signals([a, b])
    assert [each.station for each in read_signals([a, {"path": b, "station": "B"}])] == ["", "B"]


def test_a_table_with_no_times_takes_a_sampling_rate(write):
    (channel,) = read_signals(write("\nacoustic\n3\n-4\n5\n"), sampling_rate_hz=4, start="1970-01-02")
    assert (channel.time_s.tolist(), channel.values.tolist()) == ([86400, 86400.25, 86400.5], [3, -4, 5])
    with pytest.raises(UserError, match="row 5: a blank row"):
        read_signals(write("acoustic\n3\n-4\n\n5\n6\n"), sampling_rate_hz=4)
