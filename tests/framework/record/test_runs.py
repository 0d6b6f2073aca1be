"""What a run leaves in its folder and in MLflow."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

import quakebench as qb
from quakebench.record.store import Store
from quakebench.record.tracking import Tracker
from quakebench.record.workspace import Workspace

SMALL = [
    *("dataset.years=1", "splitter.n_folds=2", "preprocessor.calibrate=none"),
    *("evaluator.control=none", "evaluator.signals=none", "evaluator.importance=none"),
]
ODD = """
import math
from quakebench import Evaluation, Evaluator, Model, Table

class Odd(Evaluator, name="odd"):
    text: str = ""

    def evaluate(self, results, context):
        print("chatter")
        metrics = {"M>=5": 1.5, "M_ge_5": 2.5, "log_likelihood": -math.inf, "../x@[0]": 3}
        return Evaluation("<script>alert(1)</script>", metrics=metrics, tables=[Table("t", "c", [{"a": "=1+1"}])])

class Crash(Model, name="crash"):
    def fit(self, samples, context):
        raise ZeroDivisionError("on purpose")
"""


@pytest.fixture
def odd(workspace):
    Path("quakebench_plugins").mkdir()
    Path("quakebench_plugins/odd.py").write_text(ODD)


def client(folder=None):
    return Store(Workspace.at(folder)).client


def strict_json(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def test_a_run_reaches_mlflow_whole(workspace):
    result = qb.run("demo", [*SMALL, "tuner=optuna", "tuner.n_trials=3", "splitter.first_share=0.6"])
    run = client().get_run(result.run_id)
    assert run.info.status == "FINISHED"
    assert 0 < run.info.end_time - run.info.start_time < 600_000
    assert (run.data.params["splitter.first_share"], run.data.params["seed"]) == ("0.6", "0")
    assert run.data.params["preprocessor.features.min_magnitude"] == "3.5", "defaults are logged too"
    assert run.data.metrics["mcc"] == result.metrics["mcc"]
    assert [each.step for each in client().get_metric_history(result.run_id, "by_fold/mcc")] == [1, 2]
    assert len(client().get_metric_history(result.run_id, "fold_2/tuning/brier")) == 3
    assert {"hash.data", "hash.identity", "version.numpy", "version.plugin.model"} <= run.data.tags.keys()
    assert run.data.tags["synthetic"] == "true"
    files = {each.path for each in client().list_artifacts(result.run_id)}
    assert {
        "report.html",
        "result.json",
        "config.yaml",
        "predictions.csv",
        "model",
        "run.log",
        "figures",
    } <= files
    assert strict_json((result.run_dir / "result.json").read_text())["format_version"] == 1
    page = (result.run_dir / "report.html").read_text()
    assert page.index(result.headline) < page.index("<img") < page.index("<table")
    assert sorted(each.name for each in workspace.parent.iterdir()) == ["runs"], "nothing is left elsewhere"


def test_odd_names_values_and_text_are_kept_faithfully(odd, command):
    done = command("run", "demo", *SMALL, "evaluator=odd", f"evaluator.extra.text={'x' * 10_000}", "--json")
    summary = strict_json(done.stdout)
    folder, run = Path(summary["run_dir"]), client().get_run(summary["run_id"])
    assert (done.returncode, summary["status"]) == (0, "finished")
    assert (summary["metrics"]["M>=5"], summary["metrics"]["log_likelihood"]) == (1.5, None)
    assert (
        strict_json((folder / "result.json").read_text())["undefined"]["log_likelihood"] == "minus infinity"
    )
    assert {1.5, 2.5, 3} <= set(run.data.metrics.values())
    assert "log_likelihood" not in run.data.metrics
    assert run.data.tags["undefined.log_likelihood"] == "minus infinity"
    assert "shortened from 10000" in run.data.params["evaluator.extra.text"]
    assert len(yaml.safe_load((folder / "config.yaml").read_text())["evaluator"]["extra"]["text"]) == 10_000
    assert "<script>" not in (folder / "report.html").read_text()
    assert pd.read_csv(folder / "tables/t.csv").a[0] == "'=1+1"


def test_a_failed_job_keeps_its_traceback_and_the_sweep_goes_on(odd, command):
    done = command("run", "demo", "-m", "model=crash,logistic", *SMALL, "--json")
    failed, finished = map(strict_json, done.stdout.splitlines())
    assert (done.returncode, failed["status"], finished["status"]) == (1, "failed", "finished")
    assert client().get_run(failed["run_id"]).info.status == "FAILED"
    assert 'raise ZeroDivisionError("on purpose")' in (Path(failed["run_dir"]) / "traceback.txt").read_text()
    with pytest.raises(ZeroDivisionError):
        qb.run("demo", [*SMALL, "model=crash"])


def test_the_same_seed_gives_the_same_numbers_and_identity(workspace):
    first, second, other = (qb.run("demo", [*SMALL, "model=xgboost", f"seed={seed}"]) for seed in (0, 0, 1))
    assert first.metrics == second.metrics != other.metrics
    assert first.hashes["identity"] == second.hashes["identity"] != other.hashes["identity"]
    table = qb.compare().set_index("run")
    assert table.info_gain.is_monotonic_decreasing
    assert table.settings[other.run_id[:8]] == "seed=1"
    assert f"repeats {first.run_id[:8]}" in table.verdict[second.run_id[:8]]


def test_a_sweep_from_another_folder_with_a_relative_workspace_has_one_store(tmp_path, monkeypatch, command):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.setenv("QUAKEBENCH_WORKSPACE", "../résultats 1")
    done = command("run", "demo", "-m", "seed=0,1", *SMALL, cwd=tmp_path / "elsewhere")
    assert str(tmp_path / "résultats 1") in done.stdout
    assert list(tmp_path.rglob("*.db")) == [tmp_path / "résultats 1" / "mlflow.db"]
    assert not list((tmp_path / "elsewhere").iterdir())
    assert len(client(tmp_path / "résultats 1").search_runs(["1"])) == 3, "two jobs and their parent"


def test_eight_processes_start_on_an_empty_workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("QUAKEBENCH_WORKSPACE", str(tmp_path / "runs"))
    start = [
        sys.executable,
        "-m",
        "quakebench",
        "run",
        "demo",
        *SMALL,
        "model=constant",
        "preprocessor.resample=none",
    ]
    processes = [
        subprocess.Popen([*start, f"seed={seed}"], cwd=tmp_path, stdout=subprocess.DEVNULL)
        for seed in range(8)
    ]
    assert [each.wait() for each in processes] == [0] * 8
    runs = client().search_runs([client().get_experiment_by_name("demo").experiment_id])
    assert sorted((run.data.params["seed"], run.info.status) for run in runs) == [
        (str(n), "FINISHED") for n in range(8)
    ]


def test_a_moved_workspace_still_opens(workspace, tmp_path):
    result = qb.run("demo", SMALL)
    moved = shutil.copytree(workspace, tmp_path / "moved é")
    shutil.rmtree(workspace)
    report = Path(client(moved).download_artifacts(result.run_id, "report.html", str(tmp_path)))
    assert "Synthetic data" in report.read_text()
    assert len(qb.compare(workspace=moved)) == 1
    assert len(qb.predict("latest", workspace=moved)) > 1000


def test_a_run_survives_an_outage_and_is_synced_once_later(workspace, monkeypatch):
    with monkeypatch.context() as down:
        down.setenv("MLFLOW_TRACKING_URI", "http://user:secret@127.0.0.1:9")
        down.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        result = qb.run("demo", SMALL)
    assert result.status == "finished"
    assert not any(b"secret" in file.read_bytes() for file in result.run_dir.rglob("*.*"))
    for _ in range(2):
        Tracker(Workspace.at()).sync_all()
    (run,) = client().search_runs(["1"])
    assert (run.info.run_id, run.data.metrics["mcc"]) == (
        result.run_id,
        result.metrics["mcc"],
    )


def test_a_script_never_loads_mlflow_and_outlives_its_workspace_and_its_courier(workspace):
    script = f"""
import shutil, sys, quakebench as qb
from quakebench.record.courier import warm_up
small = {[*SMALL, "model=constant", "preprocessor.resample=none"]}
qb.run("demo", small)
shutil.rmtree("runs")
print(qb.run("demo", small).run_id, "mlflow" in sys.modules)
warm_up()[0].kill()
print(qb.run("demo", small).run_id)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    second, loaded, third = done.stdout.split()
    assert (loaded, done.stderr) == ("False", "")
    runs = client(shutil.copytree(workspace, "copy")).search_runs(["1"])
    assert {(run.info.run_id, run.info.status) for run in runs} == {(second, "FINISHED"), (third, "FINISHED")}


def test_the_database_of_an_older_mlflow_is_migrated_with_its_runs(workspace):
    from alembic import command
    from mlflow.store.db.utils import _get_alembic_config

    result = qb.run("demo", SMALL)
    older = shutil.copytree(workspace, workspace.with_name("older"))
    command.downgrade(_get_alembic_config(f"sqlite:///{older}/mlflow.db"), "-1")
    assert client(older).get_run(result.run_id).data.metrics["mcc"] == result.metrics["mcc"]


def test_a_run_that_a_user_deleted_stays_deleted(workspace):
    result = qb.run("demo", SMALL)
    assert client().get_run(result.run_id).info.run_name == result.label[:200]
    client().delete_run(result.run_id)
    assert Tracker(Workspace.at()).sync(result)
    assert not client().search_runs(["1"])


def test_a_newer_format_is_refused_by_name(tmp_path):
    (tmp_path / "result.json").write_text('{"format_version": 99}')
    with pytest.raises(qb.UserError, match="format 99"):
        qb.predict(tmp_path)
