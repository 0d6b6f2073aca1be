import json
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

import quakebench
from quakebench import (
    YEAR_S,
    Catalog,
    Context,
    Covariate,
    LeakError,
    Observations,
    Region,
    Undefined,
    UserError,
    to_seconds,
)
from quakebench.config.build import build
from quakebench.config.compose import Composer
from quakebench.core.cache import Cache
from quakebench.core.findings import evaluate
from quakebench.core.registry import Registry
from quakebench.core.results import run_study
from quakebench.plugins.datasets._fdsn import FdsnDataset
from quakebench.plugins.datasets.california import CELLS, TARGETS, California
from quakebench.plugins.datasets.spatial_rates_synthetic import SpatialRatesSynthetic
from quakebench.plugins.evaluators.cox_posterior import CoxPosterior
from quakebench.plugins.evaluators.csep_tests import CsepTests
from quakebench.plugins.evaluators.ranking import Ranking
from quakebench.plugins.evaluators.rate_maps import RateMaps
from quakebench.plugins.evaluators.spatial_scores import SpatialScores
from quakebench.plugins.models._components import Layout, layout_of
from quakebench.plugins.models._csep_format import read_forecast, write_forecast
from quakebench.plugins.models.cox_process import Cox
from quakebench.plugins.models.csep_file import CsepFile
from quakebench.plugins.models.ensemble import Ensemble
from quakebench.plugins.models.smoothed_seismicity import SmoothedSeismicity
from quakebench.plugins.models.uniform import Uniform
from quakebench.plugins.preprocessors.decluster import Decluster
from quakebench.plugins.preprocessors.rate_grid import RateGrid
from quakebench.testing import check_plugin

SYNTHETIC = "dataset=spatial_rates_synthetic"
SQUARE = Region("square", polygon=np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]))
CENTURY = (0.0, 100 * YEAR_S)


@pytest.fixture(scope="module")
def synthetic():
    return SpatialRatesSynthetic(covariates=["fault", "strain_rate"]).load(Context())


@pytest.fixture(scope="module")
def study_of():
    registry = Registry.load(())
    return lambda *overrides: (
        build(Composer("spatial_rates", overrides, registry).one().config, registry, Cache()).study
    )


@pytest.fixture(scope="module")
def findings_of(study_of, synthetic):
    def run(*overrides, observations=synthetic):
        quick = ("evaluator.csep.n_simulations=200", *overrides)
        return evaluate(run_study(study_of(SYNTHETIC, *quick), observations, Context()))

    return run


def training(observations, **options):
    samples = RateGrid(**options).apply(observations, Context())
    return replace(samples.select(slice(-1)), target="counts", history=observations)


def scattered(count, *covariates, magnitude=5.0):
    rng = np.random.default_rng(0)
    magnitude = np.resize(magnitude, count)
    catalog = Catalog.of(rng.uniform(*CENTURY, count), *rng.random((2, count)), magnitude, span_s=CENTURY)
    return Observations(CENTURY, catalog, regions=(SQUARE,), covariates=covariates)


def test_california_is_scored_on_the_73_events_against_helmstetter(real_data, study_of):
    study = study_of("evaluator.csep=none", "model=uniform")
    observations = study.dataset.load(Context())
    metrics = evaluate(run_study(study, observations, Context())).metrics
    assert (metrics["n_test_events"], metrics["spatial_gain"]) == (73, 0)
    assert metrics["helmstetter_spatial_gain"] == pytest.approx(1.266, abs=5e-4)
    assert metrics["spatial_gain_over_helmstetter_high"] < 0
    for late in (
        ["model=cox_process", "model.components=[fault_distance]"],
        ["model=csep_file", "model.path=helmstetter", "splitter.test=[2000-01-01,2006-01-01]"],
    ):
        with pytest.raises(LeakError, match="after the forecast's start"):
            run_study(study_of(*late), observations, Context())


def test_the_default_forecast_of_california_ignores_everything_from_2006(real_data, study_of):
    study = study_of()
    observations = study.dataset.load(Context())
    blind = replace(
        observations,
        covariates=(),
        catalog=observations.catalog.select(observations.catalog.time_s < to_seconds("2006")),
    )
    fold = quakebench.Fold(
        "2006",
        *(
            quakebench.Selection.between(*each)
            for each in ((-np.inf, to_seconds("2006")), (to_seconds("2006"), np.inf))
        ),
    )
    whole, cut = (quakebench.fit(study.pipeline, each, fold).model_state for each in (observations, blind))
    np.testing.assert_array_equal(whole.expected(1), cut.expected(1))


def test_california_asks_the_service_when_no_answer_is_saved(real_data, tmp_path, monkeypatch):
    (tmp_path / "california").mkdir()
    for download in (*TARGETS, CELLS):
        shutil.copy(real_data / download.file, tmp_path / download.file)
    (tmp_path / "answer.csv").write_text(
        "time,lat,lon,mag\n1980-01-01,35,-118,6\n2010-01-01,35,-118,6\n2020-12-31,35,-118,3\n"
    )
    monkeypatch.setenv("QUAKEBENCH_DATA", str(tmp_path))
    monkeypatch.setattr(
        FdsnDataset, "own_catalog", lambda *_: quakebench.read_catalog(tmp_path / "answer.csv")
    )
    catalog = California(covariates=[]).load(Context()).catalog
    assert (len(catalog), len(catalog.above(4.95))) == (75, 74)


def test_california_maps_agree_with_each_other(real_data):
    observations = California(covariates=["fault", "strain_rate", "moment_rate"]).load(Context())
    layout = Layout(training(observations).bins.grid, 60)
    fault, strain, moment = observations.covariates
    columns = np.array(
        [layout.column(*each, 5) for each in ((fault, "distance"), (strain, "value"), (moment, "value"))]
    )
    assert np.isnan(columns).mean(axis=1).max() < 0.05
    correlation = pd.DataFrame(columns.T).corr("spearman").to_numpy()
    assert correlation[0, 1] < -0.4 and correlation[1, 2] > 0.3


def test_the_command_runs_exports_and_predicts(workspace, command, tmp_path):
    import csep

    done = command(
        "run", "spatial_rates", SYNTHETIC, "forecast.period=[2021-01-01,2026-01-01]", "threads=1", "--json"
    )
    result = json.loads(done.stdout)
    metrics, files = result["metrics"], workspace / result["run_dir"] / "files"
    assert (result["verdict"], result["synthetic"]) == ("skill", True)
    assert metrics["b_value"] == pytest.approx(1, abs=0.15) and np.isfinite(metrics["dic"])
    tested, future = (
        csep.load_gridded_forecast(str(files / f"{name}_synthetic.dat")) for name in ("forecast", "future")
    )
    cells = pd.read_csv(files / "future_synthetic.csv")
    np.testing.assert_allclose(cells[["longitude", "latitude"]], future.region.midpoints(), atol=1e-4)
    np.testing.assert_allclose(cells.expected, future.spatial_counts(), rtol=1e-5)
    assert [tested.event_count, future.event_count] == pytest.approx(
        [metrics["n_expected"], metrics["n_expected_future"]]
    )
    events = pd.read_csv(files.parent / "tables/events.csv")
    share = (
        tested.spatial_counts()
        / tested.event_count
        / tested.region.get_cell_area()
        * tested.region.get_cell_area().sum()
    )
    found = np.log(share[tested.get_index_of(events.longitude.to_numpy(), events.latitude.to_numpy())])
    np.testing.assert_allclose(found, events.model, atol=1e-5)
    assert "For the places of earthquakes, the model beats the uniform forecast" in result["headline"]
    ranked = quakebench.compare().iloc[0]
    assert ranked.spatial_gain_over_baseline == pytest.approx(metrics["spatial_gain"])
    assert ranked["joint low"] == pytest.approx(metrics["spatial_gain_low"], abs=0.05)
    latest = quakebench.predict("latest").iloc[-1]
    assert latest.issue_time == pd.Timestamp("2021-01-01")
    assert latest.forecast.sum() == pytest.approx(metrics["n_expected_future"] / 5, rel=0.01)


def test_another_region_needs_only_its_files_and_periods(study_of, synthetic, tmp_path):
    """The synthetic catalogue, moved onto the date line."""
    events = synthetic.catalog.above(3.5)
    table = {
        "time": quakebench.to_datetime(events.time_s),
        "latitude": events.latitude,
        "mag": events.magnitude,
    }
    pd.DataFrame({**table, "longitude": (events.longitude + 378) % 360 - 180}).to_csv(
        tmp_path / "c.csv", index=False
    )
    (tmp_path / "r.txt").write_text("178 -32\n-178 -32\n-178 -29\n178 -29\n")
    own = [f"dataset.catalog={tmp_path}/c.csv", f"dataset.region={tmp_path}/r.txt", "dataset.covariates=[]"]
    periods = ["splitter.train=[1971-01-01,2000-07-15]", "splitter.test=[2000-07-15,2010-03-01]"]
    for protocol in ("prospective", "published"):
        study = study_of(*own, *periods, f"protocol={protocol}", "evaluator.ranking=none")
        results = run_study(study, study.dataset.load(Context()), Context())
        findings, tested = evaluate(results), events.above(4.95).until(to_seconds("2010-03-01"))
        assert findings.metrics["n_test_events"] == np.sum(tested.time_s >= to_seconds("2000-07-15"))
        assert findings.metrics["spatial_gain"] > 0.1 and not results.leaks


def test_the_default_split_follows_the_catalogues_years(study_of):
    study = study_of(SYNTHETIC, "dataset.start=2011-01-01", "model=uniform")
    (fold,) = run_study(study, study.dataset.load(Context()), Context()).folds
    assert fold.name == "from 2018-01-01"


def test_the_audit_passes():
    assert quakebench.audit(
        "spatial_rates", [SYNTHETIC, "model.n_folds=1", "preprocessor.grid.cell_deg=0.25"]
    ).passed


def test_the_true_coefficients_are_recovered_and_ranked_first(findings_of):
    settings = [
        "model=cox_process",
        "model.min_magnitude=3.5",
        "model.mainshocks_only=false",
        "model.n_draws=50",
    ]
    found = findings_of(
        *settings, "model.components=[field,fault_distance,strain_rate]", "evaluator.ranking=ranking"
    )
    for name, truth in {"fault_distance": -0.04, "strain_rate": 1.0}.items():
        assert found.metrics[f"coefficient_{name}_low"] < truth < found.metrics[f"coefficient_{name}_high"]
    assert found.metrics["fitted_total"] == pytest.approx(found.metrics["n_explained_events"], rel=1e-4)
    rows = next(table.rows for each in found.evaluations for table in each.tables if table.name == "ranking")
    assert [rows[0]["components"], rows[-1]["components"], len(rows)] == [
        "field + fault_distance + strain_rate",
        "intercept alone",
        8,
    ]
    assert [rows[0]["dic"], rows[0]["spatial_gain"]] == pytest.approx(
        [found.metrics["dic"], found.metrics["spatial_gain"]]
    )


@pytest.mark.parametrize("known_s", [to_seconds("2006-01-02"), np.inf])
def test_a_late_covariate_is_refused_or_tagged(study_of, synthetic, known_s):
    late = replace(
        synthetic, covariates=tuple(replace(each, known_s=known_s) for each in synthetic.covariates)
    )
    with pytest.raises(LeakError, match="fault"):
        run_study(study_of(SYNTHETIC), late, Context())
    results = run_study(
        study_of(SYNTHETIC, "protocol=published", "model.components=[fault_map]"), late, Context()
    )
    assert [leak.kind for leak in results.leaks] == ["late_covariate"]
    assert results.outcome.fitted[0].model_state.cox.parameters["fault_map"].low > 0


def test_past_seismicity_explains_nothing_in_a_random_pattern():
    fitted = Cox(components=["past_seismicity"], mainshocks_only=False).fit(
        training(scattered(400)), Context()
    )
    slope = fitted.cox.parameters["past_seismicity"]
    assert slope.low < 0 < slope.high
    with pytest.raises(UserError, match="no past seismicity"):
        Cox(past_share=0).fit(training(scattered(400)), Context())


def test_five_events_and_one_fault_line():
    fault = Covariate("fault", np.array([-1.0, 2]), np.zeros(2), np.full(2, np.nan), 0, np.zeros(2))
    samples = training(scattered(5, fault))
    fitted = Cox(components=["field", "fault_distance"], past_share=0).fit(samples, Context())
    assert fitted.cox.metrics["fitted_total"] == pytest.approx(5, rel=0.01)
    layout, events = layout_of(samples.bins.grid, 20), samples.history.catalog
    assert layout.column(fault, "distance", 5, events) == pytest.approx(111.19 * events.longitude, rel=1e-3)
    assert layout.column(fault, "distance", 5) == pytest.approx(111.19 * layout.positions[:, 1], rel=1e-3)


@pytest.mark.parametrize(
    ("kept", "uncovered"),
    [(lambda y, x: x < 0.5, 0.5), (lambda y, x: np.maximum(abs(x - 0.5), abs(y - 0.5)) > 0.1, 0.04)],
)
def test_gaps_in_a_raster_are_reported_and_not_read_as_zero(kept, uncovered):
    y, x = (np.indices((10, 10)).reshape(2, -1) + 0.5) / 10
    raster = Covariate("heat", y[kept(y, x)], x[kept(y, x)], y[kept(y, x)], 0, cell_deg=0.1)
    plain, raised = (
        Cox(components=["heat"]).fit(
            training(scattered(200, replace(raster, values=raster.values + shift))), Context()
        )
        for shift in (0, 1000)
    )
    assert plain.cox.uncovered == pytest.approx({"heat": uncovered}, abs=1e-3)
    np.testing.assert_allclose(plain.annual, raised.annual, rtol=1e-6)
    with pytest.raises(UserError, match="covers none"):
        Cox().fit(training(scattered(200, replace(raster, longitude=raster.longitude + 9))), Context())


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("first", [3.95, 4.0])
def test_one_magnitude_in_each_bin(dtype, first):
    observations = scattered(31, magnitude=(np.arange(40, 71) / 10).astype(dtype))
    bins = training(observations, min_magnitude=first).bins
    assert sorted(bins.magnitude_of(bins.targets(observations.catalog))) == list(range(31))


def test_the_depth_range_keeps_unknown_depths_and_is_exported():
    observations = scattered(40)
    observations = replace(
        observations, catalog=replace(observations.catalog, depth_km=np.resize([-1, 12, 95, np.nan], 40))
    )
    shallow, every = training(observations, depth_km=(0, 30)), training(observations)
    assert [shallow.y.sum(), every.y.sum()] == [30, 40]
    assert [Uniform().fit(each, Context()).depth_km for each in (shallow, every)] == [(0, 30), (0, 100)]


def test_the_rate_is_extrapolated_from_complete_magnitudes_only():
    rng = np.random.default_rng(1)
    observations = scattered(20_000, magnitude=np.round(1.95 + rng.exponential(1 / np.log(10), 20_000), 1))
    events = observations.catalog
    thinned = events.select((events.magnitude >= 3) | (events.time_s > CENTURY[1] / 2))
    fitted = Uniform().fit(training(replace(observations, catalog=thinned)), Context())
    assert 3 <= fitted.settings["completeness"] <= 3.4
    assert fitted.annual.sum() == pytest.approx(0.2, rel=0.3)


def test_the_ensemble_favours_the_better_member(synthetic):
    fitted = Ensemble(members={"flat": Uniform(), "smooth": SmoothedSeismicity()}).fit(
        training(synthetic), Context()
    )
    assert fitted.weights["smooth"] > 0.85 and sum(fitted.weights.values()) == pytest.approx(1)


def test_declustered_rates_are_labelled(findings_of):
    plain = ["model=uniform", "preprocessor.grid.min_magnitude=3.95"]
    found = findings_of(*plain, "preprocessor.decluster=decluster")
    assert found.metrics["n_test_events"] < findings_of(*plain).metrics["n_test_events"]
    assert "declustered events" in found.conclusions[0]
    assert [name for each in found.evaluations for name in each.files] == [
        "forecast_declustered_synthetic.dat"
    ]


@pytest.mark.parametrize("count", [0, 1])
def test_too_few_test_events_are_undefined(findings_of, synthetic, count):
    events = synthetic.catalog
    late = (events.time_s >= to_seconds("2006")) & (events.magnitude > 4.9)
    late[np.flatnonzero(late & (events.magnitude > 5) & (np.abs(events.longitude + 18) < 1))[:count]] = False
    found = findings_of("model=uniform", observations=replace(synthetic, catalog=events.select(~late)))
    assert isinstance(found.metrics["spatial_gain"], Undefined) and found.verdict == "inconclusive"
    assert found.metrics["n_test_events"] == count and found.metrics["n_test_at_most"] < 1e-6


def test_a_file_is_read_back_and_zero_rates_score_minus_infinity(findings_of, synthetic, tmp_path):
    fitted = SmoothedSeismicity().fit(training(synthetic), Context())
    write_forecast(fitted.expected(5), fitted, tmp_path / "whole.dat")
    np.testing.assert_allclose(
        read_forecast(tmp_path / "whole.dat", fitted.bins, 5).expected(1), fitted.expected(1), rtol=1e-6
    )
    write_forecast(
        fitted.expected(5) * (fitted.bins.grid.longitude[:, None] < -18), fitted, tmp_path / "west.dat"
    )
    metrics = findings_of("model=csep_file", f"model.path={tmp_path}/west.dat").metrics
    assert metrics["spatial_gain"] == metrics["s_test_statistic"] == metrics["info_gain"] == -np.inf


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("0 1 0 1 0 30 4.95 10 -1 1", "negative rate"),
        ("0 0.5 0 1 0 30 4.95 10 1 1", "lacks 50.00%"),
        ("0 1 0 1 0 30 5.95 10 1 1", "starts at M5.95"),
        ("0 1 0 1 0 30 4.95", "ten numbers"),
        ("lon lat", "ten numbers"),
    ],
)
def test_bad_forecast_files_are_explained(tmp_path, row, message):
    (tmp_path / "f.dat").write_text(row)
    with pytest.raises(UserError, match=message):
        CsepFile(path=tmp_path / "f.dat").fit(training(scattered(5)), Context())


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["preprocessor.grid.min_magnitude=8.5"], "the largest is"),
        (["preprocessor.grid.cell_deg=0.002"], "limit is 250,000"),
        (["model=cox_process", "model.mesh_edge_km=0.1"], "limit is 100,000"),
        (["model=cox_process", "model.components=[fault_distanc]"], "Did you mean 'fault_distance'"),
        (["model=logistic"], "a map of counts"),
        (["model.members.small=logistic"], "gives no rate map"),
    ],
)
def test_mistakes_are_explained(findings_of, overrides, message):
    with pytest.raises(UserError, match=message):
        findings_of(*overrides)


def test_contracts(tmp_path):
    dataset = SpatialRatesSynthetic(events_per_year=30, start="2001-01-01")
    check_plugin(dataset)
    (tmp_path / "f.dat").write_text("-20 -16 -32 -29 0 30 3.95 10 15 1")
    check = partial(check_plugin, observations=dataset.load(Context()))
    grid, scores = RateGrid(cell_deg=0.5, min_magnitude=3.95), SpatialScores(n_draws=100)
    cox = Cox(components=["past_seismicity"], n_draws=2)
    quiet = type("Quiet", (SpatialScores,), {"evaluate": lambda *_: quakebench.Evaluation()})()
    for model in (
        Uniform(),
        cox,
        Ensemble(members={"a": Uniform(), "b": SmoothedSeismicity()}),
        SmoothedSeismicity(),
        CsepFile(path=tmp_path / "f.dat"),
    ):
        check(model, grid, quiet)
    check(grid, Uniform(), quiet)
    check(Decluster(), grid, Uniform(), quiet)
    check(scores, grid, cox)
    for evaluator in (CsepTests(n_simulations=100), RateMaps(), CoxPosterior(), Ranking()):
        check(evaluator, grid, cox, quiet)
