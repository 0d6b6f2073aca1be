import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import quakebench
from quakebench import Context, UserError
from quakebench.plugins.datasets.guza import Guza
from quakebench.plugins.datasets.ridgecrest import Ridgecrest
from quakebench.plugins.datasets.strain_anomalies_synthetic import StrainAnomaliesSynthetic
from quakebench.plugins.evaluators.anomalous_days import AnomalousDays
from quakebench.plugins.evaluators.strain_record import StrainRecord
from quakebench.plugins.models.autoregression import Autoregression
from quakebench.plugins.models.graph_wavenet import GraphWaveNet
from quakebench.plugins.preprocessors.quiet_years import QuietYears
from quakebench.plugins.preprocessors.sequences import Sequences
from quakebench.plugins.preprocessors.strain import Strain
from quakebench.plugins.preprocessors.vmd import Vmd
from quakebench.testing import check_plugin, toy_observations

HOURLY = ["dataset=strain_anomalies_synthetic", "dataset.interval=1h", "threads=1"]
TINY = {"hidden": 4, "skip": 8, "end": 8, "epochs": 2, "batches_per_epoch": 5}
NETWORK = [f"model.{name}={value}" for name, value in TINY.items()]
LINEAR = ["model=autoregression", "reference.linear=none", "threads=1"]
ORIGIN = pd.Timestamp("2022-06-15 03:00")


def run(*overrides):
    return quakebench.run("strain_anomalies", list(overrides))


def flagged(result):
    table = pd.read_csv(result.folder / "tables/anomalous_days.csv")
    return set(zip(table.station, table.date, strict=True))


def own_files(folder, raised=(), events=()):
    """Daily positions at two near stations and a far one, with an offset that starts in the earthquake's day."""
    rng, dates, entries = np.random.default_rng(0), pd.date_range("2018-01-01", "2023-12-31"), []
    for name in ("near", "also", "far"):
        values = (
            rng.standard_normal(len(dates)) + 0.02 * np.arange(len(dates)) + 40 * (dates >= ORIGIN.floor("D"))
        )
        values += 12 * dates.isin(pd.to_datetime(list(raised)))
        pd.DataFrame({"date": dates.date, "east": values}).to_csv(folder / f"{name}.csv", index=False)
        entries.append(f"{{path:{name}.csv,station:{name}}}")
    rows = [f"{time},35,-117,{size}" for time, size in [(ORIGIN.isoformat(), 6.0), *events]]
    (folder / "events.csv").write_text("\n".join(["time,latitude,longitude,mag", *rows]))
    sites = "dataset.sites={near:[35.1,-117],also:[36,-117],far:[39,-117]}"
    signals = f"dataset.signals=[{','.join(entries)}]"
    return [signals, "dataset.catalog=events.csv", sites, "splitter.train_length=900D", *LINEAR]


def test_planted_days_are_found_in_minutes_where_the_papers_rule_flags_every_day(workspace):
    result = run("dataset=strain_anomalies_synthetic", "dataset.stations=[A]", *LINEAR)
    metrics = result.metrics
    assert result.synthetic and not result.leaks
    assert min(metrics["steps_found"], metrics["bursts_found"]) >= 0.9
    assert metrics["false_alarm_rate"] <= 0.02 and metrics["published_false_alarm_rate"] > 0.9
    assert metrics["p_value"] == metrics["smallest_p"] == pytest.approx(1 / 6)
    assert result.verdict == "inconclusive"
    assert pd.read_csv(result.folder / "tables/folds.csv")["test samples"].tolist() == [319_680]


def test_a_daily_mean_that_holds_the_offset_is_coseismic_and_no_precursor(workspace):
    result = run(*own_files(workspace.parent))
    assert {("near", "2022-06-15"), ("also", "2022-06-15")} <= flagged(result)
    assert (result.metrics["statistic"], result.metrics["p_value"], result.verdict) == (0, 1, "no_skill")
    assert result.headline.startswith("No precursor was found")
    assert result.metrics["n_placebos"] == (728 - 32) // 32 + (564 - 90) // 32
    # 444 km away, it is beyond the Dobrovolsky radius of 380 km.
    assert "far" not in set(pd.read_csv(result.folder / "tables/by_station.csv").station)


def test_a_real_precursor_is_unusual_and_a_foreshocks_offset_is_not_one(workspace):
    raised = ["2022-06-01", "2022-06-08"]
    result = run(*own_files(workspace.parent, raised))
    assert result.metrics["p_value"] == result.metrics["smallest_p"] < 0.05
    assert result.verdict == "inconclusive" and "were unusual, but one earthquake" in result.headline
    ranked = quakebench.compare(result).iloc[0]
    assert ranked.mae_skill == pytest.approx(result.metrics["mae_skill"])
    assert ranked["joint low"] < ranked.mae_skill < ranked["joint high"]
    foreshocks = [(f"{date}T05:00:00", 5.5) for date in raised]
    assert run(*own_files(workspace.parent, raised, foreshocks)).metrics["statistic"] == 0


def test_shifted_signals_can_be_a_further_control(workspace):
    result = run(*own_files(workspace.parent), "evaluator.control=shifted_signals", "evaluator.record=none")
    assert result.metrics["control_mae"] > 0 and "MAE is then" in " ".join(result.conclusions)


def test_predict_forecasts_the_reading_after_new_files(workspace):
    overrides = own_files(workspace.parent)
    result = run(*overrides)
    for name in ("near", "also"):
        pd.read_csv(f"{name}.csv")[:-100].to_csv(f"new_{name}.csv", index=False)
    new = "dataset.signals=[{path:new_near.csv,station:near},{path:new_also.csv,station:also}]"
    last = quakebench.predict(result, [new]).iloc[-1]
    recorded = pd.read_csv(result.folder / "predictions.csv").iloc[-100]
    assert np.isnan(last["observed.near/east"])
    for column in ("forecast.near/east", "lower.also/east"):
        assert last[column] == pytest.approx(recorded[column], abs=1e-6)


def test_without_a_catalogue_the_p_value_is_undefined(workspace):
    result = run(*(each for each in own_files(workspace.parent) if "catalog" not in each))
    assert "could not be tested against an earthquake" in result.headline
    assert result.metrics["p_value"] is None and "dataset.catalog" in result.undefined["p_value"]


def test_the_published_protocol_is_tagged_and_draws_the_papers_figures(workspace):
    result = run(*HOURLY, *NETWORK, "protocol=published", "preprocessor.years.starts={B:'2016-01-02'}")
    assert "whole records" in result.leaks["look_ahead"] and "hindsight" in result.leaks["look_ahead"]
    assert result.metrics["false_alarm_rate"] == result.metrics["published_false_alarm_rate"]
    assert result.metrics["inconsistent_stations"] == 0
    assert (
        result.parameters["model.validation_share"]
        == result.parameters["reference.linear.validation_share"]
        == 0.25
    )
    figures = {each.stem for each in (result.folder / "figures").iterdir()}
    assert {"stations", "modes", "band", "cumulative", "daily_rates"} <= figures
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{workspace / 'mlflow.db'}")
    assert [
        each.step for each in client.get_metric_history(result.run_id, "fold_1/model/validation_loss")
    ] == [1, 2]


def test_audit_passes_the_prospective_protocol_and_catches_the_published_one(workspace):
    overrides = [*HOURLY, *NETWORK, "dataset.stations=[A,B]"]
    assert quakebench.audit("strain_anomalies", overrides).passed
    caught = quakebench.audit("strain_anomalies", [*overrides, "protocol=published"])
    assert (caught.passed, caught.step) == (False, "modes")


def test_baselines_run_without_torch_and_the_network_names_its_extra(workspace):
    script = f"""
import json, sys
class NoTorch:
    def find_spec(self, name, *_):
        if name == "torch":
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, NoTorch())
import quakebench
results = quakebench.sweep("strain_anomalies", {HOURLY} + ["dataset.stations=[A]", "model=persistence,graph_wavenet"])
print(json.dumps([[each.status, each.error] for each in results]))
"""
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    baselines, network = json.loads(output.splitlines()[-1])
    assert baselines == ["finished", None]
    assert "'torch' extra" in network[1]


@pytest.mark.parametrize(
    ("dataset", "step"), [("guza", ("Guza", "2008-05-12")), ("ridgecrest", ("P570", "2019-07-06"))]
)
def test_real_coseismic_steps_are_flagged_on_their_days(real_data, workspace, dataset, step):
    result = run(f"dataset={dataset}", *LINEAR)
    assert step in flagged(result)
    assert (step[0], str(np.datetime64(step[1]) - 1)) not in flagged(result)
    assert result.metrics["false_alarm_rate"] <= 0.02
    assert ("single-station adaptation" in " ".join(result.conclusions)) == (dataset == "guza")


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"stations": ["E"]}, "Unknown station 'E'"), ({"earthquake": "2017-01-01"}, "matches no earthquake")],
)
def test_a_wrong_station_or_earthquake_is_refused(parameters, message):
    with pytest.raises(UserError, match=message):
        StrainAnomaliesSynthetic(interval="1h", **parameters).load(Context())


@pytest.mark.parametrize(
    "plugin",
    [
        Strain(),
        QuietYears(),
        Vmd(),
        Sequences(),
        Autoregression(),
        GraphWaveNet(**TINY),
        AnomalousDays(),
        StrainRecord(),
    ],
    ids=str,
)
def test_contracts(plugin):
    others = [
        each for each in (Sequences(), Autoregression(), AnomalousDays()) if type(each) is not type(plugin)
    ]
    check_plugin(plugin, *others, observations=toy_observations(days=60))


def test_the_synthetic_dataset_keeps_its_contract():
    check_plugin(StrainAnomaliesSynthetic(interval="1h"))


@pytest.mark.parametrize("dataset", [Guza(), Ridgecrest()], ids=str)
def test_the_real_datasets_keep_their_contract(real_data, dataset):
    check_plugin(dataset)
