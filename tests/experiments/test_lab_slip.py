from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import quakebench
from quakebench import Context, UserError
from quakebench.core.results import run_study
from quakebench.plugins.datasets._lab import MECHANICAL, WAVEFORM, Slips, part
from quakebench.plugins.datasets.lab_slip_synthetic import LabSlipSynthetic
from quakebench.plugins.evaluators._lab_results import ahead_of_slips, amplitudes, picked
from quakebench.plugins.evaluators.fault_state import FaultState
from quakebench.plugins.evaluators.hindsight_clock import HindsightClock
from quakebench.plugins.evaluators.next_slip import NextSlip
from quakebench.plugins.evaluators.slip_summary import SlipSummary
from quakebench.plugins.evaluators.slip_timing import SlipTiming
from quakebench.plugins.models.slip_clock import SlipClock
from quakebench.plugins.models.xgboost import XGBoost
from quakebench.plugins.preprocessors.lab_windows import LabWindows
from quakebench.plugins.preprocessors.slips import SlipPicker
from quakebench.plugins.splitters.blocks import Blocks
from quakebench.testing import check_plugin
from quakebench.testing.toys import toy_study

SMALL = {"n_slips": 44, "sampling_rate_khz": 10}
STEPS = (
    SlipPicker(),
    LabWindows(window_share=0.05, step_share=0.025, percentiles=[], thresholds=[], band_edges_hz=[]),
)
SYNTHETIC = {"dataset": "lab_slip_synthetic", **{f"dataset.{key}": value for key, value in SMALL.items()}}
COARSE = {"preprocessor.features.window_share": 0.05, "preprocessor.features.step_share": 0.025, "threads": 1}
QUICK = {"tuner": "none", "preprocessor.select": "none", "threads": 1}
BARE = {
    f"evaluator.{name}": "none"
    for name in ("hindsight", "slips", "state", "timing", "next_slip", "importance")
}


@pytest.fixture(scope="module")
def data():
    return LabSlipSynthetic(**SMALL).load(Context())


def results_of(data, model=None, target="time_to_failure"):
    study = toy_study(*STEPS, model or XGBoost(n_estimators=40), target=target)
    return run_study(replace(study, pipeline=replace(study.pipeline, validation=Blocks())), data, Context())


def test_the_whole_chain_from_waveform_to_magnitude(workspace):
    settings = {
        **SYNTHETIC,
        **COARSE,
        "tuner.n_trials": 2,
        "preprocessor.select.n_folds": 2,
        "refit": False,
    }
    settings |= {"preprocessor.select.drop_share": 0.8, "validation.n_folds": 3}
    result = quakebench.run("lab_slip", settings)
    metrics = result.metrics
    assert "For the shear stress, the model beats the constant forecast" in result.headline
    for target in ("shear_stress", "displacement", "thickness", "time_to_failure", "time_to_end"):
        assert metrics[f"{target}_r2"] > 0.5, target
    assert metrics["r2"] == pytest.approx(metrics["shear_stress_r2"]) and metrics["variance_only_r2"] > 0.5
    assert (
        metrics["magnitude_r2_mean"] > 0.3
        and metrics["magnitude_r2_std"] > 0
        and metrics["duration_mae"] < 0.4
    )
    assert (
        metrics["mse_skill_over_clock_low"]
        < metrics["mse_skill_over_clock"]
        < metrics["mse_skill_over_clock_high"]
    )
    figures = {each.stem for each in workspace.glob("*/figures/*.png")}
    assert {
        "slips",
        "shear_stress",
        "displacement",
        "thickness",
        "timing",
        "next_slip",
        "importance",
    } <= figures


def test_a_users_waveform_is_studied_and_another_is_forecast_without_labels(workspace, data):
    np.save("day1.npy", part(data, WAVEFORM)["acoustic"].values)
    stress = part(data, MECHANICAL)["shear_stress"]
    pd.DataFrame({"time": 500 + stress.time_s, "tau": stress.values}).to_csv("rig.csv", index=False)
    own = {"dataset.path": "day1.npy", "dataset.mechanical": "rig.csv", "dataset.sampling_rate_hz": 10_000}
    search = {"tuner": "ego", "tuner.n_trials": 2, "model.search": None, "validation.n_folds": 2}
    search["preprocessor.features.search"] = {"window_share": ["log", 0.05, 0.2]}
    run = quakebench.run("lab_slip", {**own, **COARSE, **QUICK, **BARE, **search})
    assert pd.read_csv(run.folder / "tables/trials.csv")["preprocessor.features.window_share"].nunique() == 2
    other = LabSlipSynthetic(**SMALL | {"n_slips": 8}, seed=1).load(Context())
    np.save("day2.npy", part(other, WAVEFORM)["acoustic"].values)
    table, truth = (
        quakebench.predict(run, {"dataset.path": "day2.npy"}),
        part(other, MECHANICAL)["shear_stress"],
    )
    assert table.observed.isna().all()
    assert np.corrcoef(table.forecast, np.interp(table.issue_time, truth.time_s, truth.values))[0, 1] > 0.8


def test_the_prospective_protocol_passes_the_audit_and_the_published_one_is_caught():
    settings = {**SYNTHETIC, **COARSE, **QUICK, "dataset.n_slips": 16, "target": "time_to_failure"}
    settings |= {"tuner": "ego", "tuner.n_trials": 1, "validation.n_folds": 3}
    found = quakebench.audit("lab_slip", settings)
    assert found.passed, found.message
    assert not quakebench.audit("lab_slip", {**settings, "protocol": "published"}).passed


def test_noise_has_no_skill(data):
    rng = np.random.default_rng(0)
    noise = data.map_channels(
        lambda each: each.with_values(rng.permutation(each.values)) if each.station == WAVEFORM else each
    )
    results = results_of(noise)
    assert results.score()["mse"] > results.samples.y.var()


def test_the_clock_is_nearly_exact_on_a_regular_fault():
    regular = LabSlipSynthetic(n_slips=20, sampling_rate_khz=2, wander=0).load(Context())
    results = results_of(regular, SlipClock(), "shear_stress")
    assert results.score()["mse"] < 0.15 * results.samples.y.var()


def test_amplitudes_are_the_largest_samples_of_each_slip(data):
    observations = picked(results_of(data))
    slips, sound = Slips.of(observations), part(data, WAVEFORM)["acoustic"]
    during = [
        sound.values[(sound.time_s >= start) & (sound.time_s <= end)]
        for start, end in zip(slips.start_s[:9], slips.end_s, strict=False)
    ]
    assert amplitudes(observations)[:9].tolist() == [np.abs(each).max() for each in during]


def test_a_slip_is_forecast_from_a_span_that_ends_before_it():
    slips = Slips(*np.array([[2.0, 10, 14, 30], [2.5, 10.5, 14.5, 30.5], [3, 11, 15, 31], [4, 12, 16, 32]]))
    time_s = np.arange(0, 40, 0.5)
    np.testing.assert_array_equal(ahead_of_slips(slips, time_s, time_s, 3), [np.nan, 5.5, np.nan, 17.5])


def test_the_second_stage_reads_nothing_of_the_slip_that_it_forecasts(data):
    train, test = NextSlip().slip_tables(results_of(data), 0)
    assert train.start_s.max() < test.start_s.min()
    assert list(test.inputs) == ["forecast interval", "forecast duration", "last magnitude", "acoustic power"]

    def louder(channel):
        later = channel.time_s > test.start_s[3] - 0.3
        return (
            channel.with_values(channel.values * (1 + 2 * later)) if channel.station == WAVEFORM else channel
        )

    same_train, changed = NextSlip().slip_tables(results_of(data.map_channels(louder)), 0)
    np.testing.assert_array_equal(same_train.x, train.x)
    np.testing.assert_array_equal(changed.x[:4], test.x[:4])
    assert changed.magnitude[3] == pytest.approx(test.magnitude[3] + np.log10(3))


def test_the_second_stage_trains_on_forecasts_that_were_held_out(data):
    results = results_of(
        data, XGBoost(n_estimators=30, max_depth=20, learning_rate=1, subsample=1, reg_lambda=0)
    )
    train, _ = NextSlip().slip_tables(results, 0)
    start_s = Slips.of(picked(results)).start_s
    interval = np.diff(start_s)[np.searchsorted(start_s, train.start_s) - 1]
    # These trees repeat their training labels to a thousandth of a second.
    assert np.abs(train.inputs["forecast interval"] - interval).mean() > 0.02


@pytest.mark.parametrize(
    "plugin",
    [
        *STEPS,
        SlipClock(),
        SlipSummary(),
        FaultState(states=[]),
        SlipTiming(),
        NextSlip(n_models=2),
        HindsightClock(),
    ],
    ids=str,
)
def test_contracts(plugin):
    observations = LabSlipSynthetic(n_slips=14, sampling_rate_khz=2).load(Context())
    others = [each for each in STEPS if each is not plugin]
    check_plugin(plugin, *others, observations=observations, target="time_to_end")


@pytest.mark.parametrize(
    ("dataset", "target", "lacking"),
    [("p5198", "thickness", "layer thickness"), ("lanl_features", "time_to_end", "shear stress")],
)
def test_a_target_that_the_dataset_lacks(real_data, workspace, dataset, target, lacking):
    with pytest.raises(UserError, match=f"needs a record of {lacking}.*Use target=.*time_to_failure"):
        quakebench.run("lab_slip", {"dataset": dataset, "target": target})


def test_p5198(real_data, workspace):
    result = quakebench.run(
        "lab_slip",
        {
            **QUICK,
            **BARE,
            "evaluator.timing": "slip_timing",
            "evaluator.hindsight": "hindsight_clock",
            "target": "time_to_end",
            "refit": False,
        },
    )
    metrics = result.metrics
    assert min(metrics["time_to_failure_r2"], metrics["r2"]) > 0.93
    assert metrics["clock_r2"] < 0.95 < metrics["hindsight_clock_r2"]
    assert result.headline.endswith("It does not clearly beat a clock that knows of each slip at once.")
