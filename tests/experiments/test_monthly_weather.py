import numpy as np
import pandas as pd
import pytest

import quakebench as qb
from quakebench.plugins.datasets.tabriz import Tabriz

SYNTHETIC = ["dataset=monthly_weather_synthetic", "evaluator.control=none", "refit=false"]


def test_each_tuner_clearly_improves_the_svr(workspace):
    plain, *tuned = qb.sweep("monthly_weather", [*SYNTHETIC, "tuner=none,optuna,particle_filter,ego"])
    assert len(tuned) == 3
    for result in tuned:
        assert result.verdict == "skill"
        assert result.metrics["mse"] < 0.7 * plain.metrics["mse"]


def test_without_a_link_there_is_no_skill_and_predict_gives_the_coming_month(workspace):
    result = qb.run("monthly_weather", [*SYNTHETIC, "dataset.strength=0", "tuner.n_trials=10"])
    assert result.verdict == "no_skill"
    forecasts, stored = qb.predict(result), pd.read_csv(result.run_dir / "predictions.csv")
    assert str(forecasts.issue_time.iloc[-1].date()) == "2020-01-01"
    np.testing.assert_allclose(forecasts.forecast[-len(stored) - 1 : -1], stored.forecast)


def test_a_preprocessors_parameters_can_be_tuned(workspace):
    search = [
        "preprocessor.features.search.lag=[int,1,4]",
        "model.search=null",
        "tuner=ego",
        "tuner.n_trials=4",
    ]
    result = qb.run("monthly_weather", [*SYNTHETIC, "dataset.lag=3", *search])
    assert set(pd.read_csv(result.run_dir / "tables/tuned.csv")["preprocessor.features.lag"]) == {3}


def test_one_sweep_gives_the_papers_tables(workspace):
    overrides = [
        "protocol=published",
        "model=plain_mlp,plain_svr,svr",
        "dataset.lag=0",
        "evaluator.repeats.n=5",
    ]
    results = qb.sweep(
        "monthly_weather", [*SYNTHETIC, *overrides, "target=mean_magnitude", "tuner.n_trials=10"]
    )
    assert [each.parameters["tuner.name"] for each in results] == ["none", "none", "particle_filter"]
    assert all(each.leaks.keys() == {"look_ahead", "future_training"} for each in results)
    assert all(each.metrics["r"] > 0.5 and each.metrics["repeats_r_std"] > 0 for each in results)


def test_the_papers_table_2_forecasts_a_constant(workspace):
    overrides = ["protocol=published", "tuner=particle_filter_paper", "evaluator.repeats=none"]
    result = qb.run("monthly_weather", [*SYNTHETIC, *overrides])
    assert (result.metrics["r"], result.undefined["r"]) == (None, "the forecast is a constant")


def test_same_month_weather_is_refused_or_caught():
    assert qb.audit("monthly_weather", [*SYNTHETIC, "tuner.n_trials=5"]).passed
    assert (
        qb.audit("monthly_weather", [*SYNTHETIC, "tuner=none", "preprocessor.features.lag=0"]).step
        == "features"
    )


def test_tabriz_has_the_papers_weather(real_data):
    data = Tabriz().load(qb.Context())
    means = {each.name: each.values[each.time_s >= data.period_s[0]].mean() for each in data.series}
    assert [means[name] for name in ("t", "ff", "rrr")] == pytest.approx([13.26, 3.65, 20.36], abs=0.01)


@pytest.mark.parametrize("target", ["count", "mean_magnitude"])
def test_tabriz_is_too_sparse_for_a_verdict(real_data, workspace, target):
    result = qb.run("monthly_weather", [f"target={target}", "tuner.n_trials=5"])
    assert result.verdict == "inconclusive"
    assert (result.metrics["periods_with_events"], result.metrics["n_periods"]) == (22, 108)
    assert result.metrics["largest_period_share"] == pytest.approx(34 / 73)


def test_oakland_has_no_skill(real_data, workspace):
    assert (
        qb.run("monthly_weather", ["dataset=oakland", "tuner.n_trials=10", "refit=false"]).verdict
        == "no_skill"
    )


def test_a_controls_chance_correlation_is_not_blamed_on_the_leak(real_data, workspace):
    result = qb.run("monthly_weather", ["protocol=published", "evaluator.repeats=none", "refit=false"])
    assert result.metrics["r"] < 0 < result.metrics["control_r"]
    assert "comes from the leak" not in " ".join(result.conclusions)
