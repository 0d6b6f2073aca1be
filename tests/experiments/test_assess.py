import json

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import quakebench as qb
from quakebench.cli.main import main
from quakebench.plugins.numerics.anomaly_features import anomaly_features
from quakebench.plugins.numerics.shifts import family_test
from quakebench.plugins.numerics.simulation import clustered_events
from quakebench.plugins.numerics.tides import tidal_potential

N, START = 4000, qb.to_seconds("2005-01-01")
DATES = pd.date_range("2005-01-01", periods=N)
EVENTS = clustered_events(np.random.default_rng(1), N, 0.6, 0.6, (-34, -33, -71, -70))
NOISE = np.random.default_rng(2).standard_normal((3, N))


def days_with(events, excess=1.0):
    return np.bincount(events[events[:, 3] >= excess, 0].astype(int), minlength=N) > 0


@pytest.fixture
def assess(workspace, capsys):
    """The command, on a catalogue from M 3 and daily signals, with M >= 4 as the target."""

    def run(*options, events=EVENTS, **signals):
        time = qb.to_datetime(START + qb.DAY_S * events[:, 0])
        table = {"time": time, "lat": events[:, 1], "lon": events[:, 2], "depth": 10, "mag": 3 + events[:, 3]}
        pd.DataFrame(table).to_csv("events.csv", index=False)
        pd.DataFrame({"date": DATES, **signals}).to_csv("my signals.csv", index=False)
        files = ["events.csv", *["my signals.csv"] * bool(signals)]
        status = main(
            ["assess", *files, "--min-magnitude", "4", "--shifts", "99", "refit=false", *options, "--json"]
        )
        found = json.loads(capsys.readouterr().out)
        assert status == 0, found["error"]
        return {**found, **found["metrics"]}

    return run


def test_a_precursor_is_found_among_noise_and_the_tries_are_counted(assess):
    found = assess(
        *("--center", "-33.5,-70.5", "--radius-km", "100,40", "--depth-km", "0,30"),
        noise=NOISE[0],
        radon=NOISE[1] + 0.8 * np.roll(days_with(EVENTS), -1),
    )
    assert (found["verdict"], found["n_tries"], found["p_value"]) == ("skill", 6, 0.01)
    assert 0 < found["info_gain_low"] < found["info_gain"] < found["info_gain_high"]
    assert (found["baseline_converged"], found["synthetic"]) == (1, False)
    best = pd.read_csv(f"{found['run_dir']}/tables/tries.csv").iloc[0]
    assert best.signal != "noise"
    assert qb.compare().info_gain[0] == found["info_gain"], "compare shows the best try too"
    assert best.info_gain == pytest.approx(found["info_gain"], abs=1e-4), (
        "the quick refit is the real pipeline"
    )


def test_noise_has_no_skill_and_the_effect_that_it_rules_out_would_be_found(assess):
    found = assess(noise=NOISE[0])
    assert found["verdict"] == "no_skill"
    assert "noise does not clearly improve the ETAS forecast" in found["headline"]
    assert qb.compare()["joint low"][0] < found["info_gain"]
    assert 0.1 < found["detectable_effect"] < 0.5
    planted = NOISE[0] + 1.5 * found["detectable_effect"] * np.roll(days_with(EVENTS), -1)
    assert assess(noise=planted)["verdict"] == "skill"


def test_a_signal_that_only_follows_earthquakes_beats_a_constant_but_not_etas(assess):
    response = (
        lfilter([1], [1, -0.7], np.bincount(EVENTS[:, 0].astype(int), EVENTS[:, 3], N)) + 0.2 * NOISE[0]
    )
    assert assess(well=response)["verdict"] == "no_skill"
    assert assess("baseline=constant", well=response)["verdict"] == "skill"


def test_a_daily_mean_that_includes_the_earthquake_is_no_precursor(assess):
    assert assess(east=NOISE[0] + 5 * days_with(EVENTS))["verdict"] == "no_skill"


def test_a_fall_in_completeness_is_not_credited_to_a_trend(assess):
    recorded = EVENTS[(EVENTS[:, 0] > N / 2) | (EVENTS[:, 3] > 1.4)]
    assert assess(events=recorded, trend=np.linspace(0, 10, N) + NOISE[0])["verdict"] == "no_skill"


def test_lead_and_delay_withhold_the_latest_readings(assess):
    signal = NOISE[0] + 1.0 * np.roll(days_with(EVENTS), -3)
    assert assess("--lead", "1D", "--delay", "1D", radon=signal)["info_gain"] > 0.2
    assert assess("--delay", "3D", radon=signal)["verdict"] == "no_skill"


def test_a_confounder_joins_the_baseline(assess):
    rain = NOISE[0] + 1.0 * np.roll(days_with(EVENTS), -1)
    pd.DataFrame({"date": DATES, "rain": rain}).to_csv("rain.csv", index=False)
    well = rain + 0.5 * NOISE[1]
    assert assess(well=well)["verdict"] == "skill"
    assert assess("--control", "rain.csv", well=well)["verdict"] == "no_skill"


def test_a_planted_tidal_effect_is_found_although_the_tide_repeats(assess):
    tide = tidal_potential(START + 3600.0 * np.arange(24 * N), np.array([[-33.5, -70.5]])).reshape(N, 24)
    swing, rng = np.ptp(tide, axis=1), np.random.default_rng(3)
    day = np.repeat(np.arange(N), rng.poisson(0.1 * np.exp(0.6 * (swing - swing.mean()) / swing.std())))
    triggered = np.c_[day + rng.random(len(day)), np.tile([-33.5, -70.5, 1.2], (len(day), 1))]
    found = assess("--tides", "--center", "-33.5,-70.5", "--shifts", "499", events=np.r_[EVENTS, triggered])
    assert found["verdict"] == "skill"
    assert found["n_distinct_shifts"] < 100


def test_too_little_data_is_inconclusive(assess):
    found = assess("--end", "2005-06-01", noise=NOISE[0])
    assert (found["verdict"], found["p_value"]) == ("inconclusive", None)


@pytest.mark.parametrize("change", [["model=logistic"], ["preprocessor=standardize", "model=logistic"]])
def test_any_model_and_any_step_can_be_tested(assess, change):
    found = assess(
        "--shifts", "19", "splitter.n_folds=1", *change, radon=NOISE[0] + 1.5 * np.roll(days_with(EVENTS), -1)
    )
    assert (found["verdict"], found["p_value"]) == ("skill", 0.05)


def test_the_family_wise_error_rate_holds():
    rng = np.random.default_rng(0)
    scales = np.array([[1], [3], [10], [1], [0.1]])
    wrong = [family_test(scales * rng.chisquare(3, (5, 200)), 0.05)[0].min() <= 0.05 for _ in range(2000)]
    assert 0.035 < np.mean(wrong) < 0.065


def test_features_ignore_the_units_and_the_future():
    whole, scaled, early = (
        anomaly_features(each, None, 365) for each in (NOISE[0], 5e4 + 1e-3 * NOISE[0], NOISE[0, :900])
    )
    for name in whole:
        np.testing.assert_allclose(scaled[name], whole[name], atol=1e-6)
        np.testing.assert_equal(early[name], whole[name][:900])


def test_the_audit_passes():
    overrides = ["dataset=next_day_synthetic", "preprocessor.features.min_magnitude=3.5", "dataset.years=2"]
    assert qb.audit("assess", overrides).passed
    assert qb.audit(
        "assess", [*overrides, "preprocessor.features.lead=36h", "preprocessor.features.window=2D"]
    ).passed


@pytest.mark.parametrize(
    ("study", "role"), [("next_day", "baseline"), ("next_day", "model"), ("monthly_weather", "baseline")]
)
def test_etas_serves_the_other_studies(workspace, study, role):
    quick = [
        f"dataset={study}_synthetic",
        "dataset.years=4",
        "splitter.n_folds=1",
        "evaluator.control=none",
        "refit=false",
    ]
    result = qb.run(study, [*quick, f"{role}=etas", "tuner=none"])
    assert 0 <= result.metrics["branching_ratio" if role == "model" else "baseline_branching_ratio"] < 1


def test_the_week_after_ridgecrest(real_data, workspace):
    quick = [
        "dataset.start=2012-01-01",
        "dataset.signals=[]",
        "dataset.tides=true",
        "evaluator.scores.n_shifts=19",
    ]
    run = qb.run("assess", [*quick, "splitter.test=[2019-01-01,2021-01-01]"])
    before, after = (
        qb.predict(run, issue_time=time, window="7D").set_index("min_magnitude")
        for time in ("2019-06-01", "2019-07-07")
    )
    assert not after.in_training_period.any()
    assert before.probability[4] < 0.5 < 0.99 < after.probability[4]
    assert 0.5 < after.count_median[3] / after.observed[3] < 2
    assert after.probability.is_monotonic_decreasing


def test_predict_covers_a_period_beyond_the_datasets_own(real_data):
    from quakebench.plugins.datasets.socal import Socal

    dataset = Socal(start="2010-01-01", end="2025-02-01", tides=False)
    trained = dataset.load(qb.Context())
    start_s, end_s = dataset.for_prediction(trained).load(qb.Context()).period_s
    assert start_s <= trained.period_s[0] < trained.period_s[1] <= end_s
