import numpy as np
import pandas as pd
import pytest

from quakebench import Context, UserError
from quakebench.cli.main import main
from quakebench.plugins.datasets.files import Files


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Synthetic earthquakes at 42-44 N, 11-14 E, and a record that holds a well and the rain."""
    monkeypatch.chdir(tmp_path)
    rng, dates = np.random.default_rng(0), pd.date_range("2020-01-01", periods=300)
    events = {"time": dates, "lat": rng.uniform(42, 44, 300), "lon": rng.uniform(11, 14, 300), "mag": 3}
    pd.DataFrame(events).to_csv("events.csv", index=False)
    readings = {"date": dates, "level": rng.random(300), "rain": rng.random(300)}
    pd.DataFrame(readings).to_csv("well.csv", index=False)
    return lambda **parameters: Files.create({"catalog": "events.csv", "signals": "well.csv", **parameters})


@pytest.mark.parametrize("control", ["rain", {"path": "well.csv", "channels": ["rain"]}])
def test_a_control_in_the_signals_own_file_is_not_tested(files, control, tmp_path, monkeypatch):
    dataset = files(controls=[control])
    observations = dataset.load(Context())
    assert observations.series.names == ["level", "control:rain"]
    stored = dataset.for_prediction(observations)
    monkeypatch.chdir(tmp_path.parent)
    assert stored.load(Context()).series.names == ["level", "control:rain"]


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"controls": "well.csv", "signal_options": {"channels": ["level"]}}, "nothing is left to test"),
        ({"controls": "rian"}, "Did you mean 'rain'"),
        ({"controls": {"path": "well.csv", "channels": ["snow"]}}, "options go beside its path"),
        ({"signals": None, "signal_options": {"channels": ["rain"]}}, "dataset.signals names none"),
        ({"sites": {"well": [12.5, 43.1]}}, "latitude and longitude swapped"),
        ({"box": [11, 14, 42, 44]}, "latitude and longitude swapped"),
    ],
)
def test_mistakes_are_explained(files, parameters, message):
    with pytest.raises(UserError, match=message):
        files(**parameters).load(Context())


def test_a_region_beyond_the_catalogue_is_pointed_out(files):
    inside, beyond = (files(box=[42, 44, 11, east]).load(Context()).catalog.sources[0] for east in (14, 17))
    assert not any("outermost" in note for note in inside.notes)
    assert any("50% of the region 'box' lies beyond" in note for note in beyond.notes)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("timezone=UTC", "Write dataset.catalog_options.timezone=UTC or dataset.signal_options.timezone=UTC"),
        ("channels=[levle]", "Did you mean 'level'"),
    ],
)
def test_assess_takes_the_options_of_inspect(files, workspace, capsys, option, message):
    assert main(["assess", "events.csv", "well.csv", "--min-magnitude", "3", option]) == 2
    assert message in capsys.readouterr().err
