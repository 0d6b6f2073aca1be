"""Sweeps and runs under faults."""

import errno
import json
import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pytest

import quakebench as qb
from quakebench.cli.main import main
from quakebench.record.store import Store
from quakebench.record.workspace import Workspace

STUDY = "monthly_weather"
SMALL = [
    *("dataset=monthly_weather_synthetic", "dataset.years=5", "tuner=none", "splitter.n_folds=1"),
    *("evaluator.control=none", "evaluator.scores.figure=false"),
]
FRAGILE = """
import os, signal, time
from pathlib import Path
from quakebench.plugins.models.constant import Constant

class Fragile(Constant, name="fragile"):
    fate: str = "lives"

    def fit(self, samples, context):
        if self.fate == "dies":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fate == "stops" and not Path("stopped").exists():
            Path("stopped").touch()
            os.kill(os.getpid(), signal.SIGTERM)
        if self.fate == "raises":
            raise ArithmeticError("see https://user:secret@127.0.0.1/x")
        if self.fate == "waits":
            Path(f"waiting-{os.getpid()}").touch()
            time.sleep(300)
        return super().fit(samples, context)
"""


@pytest.fixture
def fragile(workspace):
    Path("quakebench_plugins").mkdir()
    Path("quakebench_plugins/fragile.py").write_text(FRAGILE)


def tracked():
    return {run.info.run_id: run for run in Store(Workspace.at()).client.search_runs(["1"])}


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_repeated_sweep_skips_what_finished_unless_it_changed_or_is_forced(fragile):
    first = qb.sweep(STUDY, [*SMALL, "model=fragile", "seed=0,1"])
    again = qb.sweep(STUDY, [*SMALL, "model=fragile", "seed=0,1"])
    assert [(each.run_id, each.skipped) for each in again] == [(each.run_id, True) for each in first]
    runs = tracked()
    (parent,) = {runs[each.run_id].data.tags["mlflow.parentRunId"] for each in first}
    assert (len(runs), runs[parent].info.status) == (3, "FINISHED")
    assert [each.skipped for each in qb.sweep(STUDY, [*SMALL, "model=fragile", "seed=1,2"])] == [True, False]
    assert not qb.sweep(STUDY, [*SMALL, "model=fragile"], force=True)[0].skipped
    assert not qb.sweep(STUDY, [*SMALL, "model=fragile", "dataset.seed=1"])[0].skipped
    Path("quakebench_plugins/fragile.py").write_text(FRAGILE + "# edited")
    assert not qb.sweep(STUDY, [*SMALL, "model=fragile"])[0].skipped


def test_a_dead_worker_and_a_raising_job_cost_only_themselves(fragile, command):
    done = command(
        "run",
        STUDY,
        "-m",
        "-j",
        "2",
        *SMALL,
        "model=fragile",
        "model.fate=lives,dies,raises,stops",
        "--json",
    )
    jobs = {
        job["overrides"][-1].removeprefix("model.fate="): job
        for job in map(json.loads, done.stdout.splitlines())
    }
    assert {fate: job["status"] for fate, job in jobs.items()} == {
        "lives": "finished",
        "dies": "failed",
        "raises": "failed",
        "stops": "finished",
    }
    assert (done.returncode, "died twice" in jobs["dies"]["error"]) == (1, True)
    assert qb.RunResult.load(Path(jobs["lives"]["run_dir"])).threads == max(
        len(os.sched_getaffinity(0)) // 2, 1
    )
    statuses = [run.info.status for run in tracked().values()]
    assert (statuses.count("FINISHED"), statuses.count("RUNNING")) == (2, 0)
    assert "secret" not in done.stdout + done.stderr
    assert not any(b"secret" in file.read_bytes() for file in Path(jobs["raises"]["run_dir"]).rglob("*.*"))


def test_stopped_runs_end_as_killed_and_a_live_one_is_left_alone(fragile):
    start = [sys.executable, "-m", "quakebench", "run", STUDY, *SMALL, "model=fragile", "model.fate=waits"]
    terminated, killed = (subprocess.Popen([*start, f"seed={seed}"], process_group=0) for seed in (0, 1))

    def statuses():
        runs, in_mlflow = sorted(Workspace.at().runs(), key=lambda run: run.parameters["seed"])[:2], tracked()
        assert [in_mlflow[run.run_id].info.status for run in runs] == [run.status.upper() for run in runs]
        return [run.status for run in runs]

    try:
        wait_for(lambda: len(list(Path().glob("waiting-*"))) == 2)
        wait_for(lambda: len(tracked()) == 2)
        os.killpg(killed.pid, signal.SIGKILL)
        killed.wait()
        assert statuses() == ["running", "running"]
        qb.run(STUDY, [*SMALL, "seed=2"])
        assert statuses() == ["running", "killed"]
    finally:
        os.killpg(terminated.pid, signal.SIGTERM)
        killed.kill()
    assert terminated.wait() == 1
    assert statuses() == ["killed", "killed"]


def test_a_full_disk_leaves_no_half_written_file_and_the_repeat_finishes(workspace, monkeypatch, capsys):
    write = Path.write_text

    def filling(path, text, **options):
        if path.name.endswith(".html") or '"status": "failed"' in text:
            write(path, text[:20], **options)
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, text, **options)

    with monkeypatch.context() as full:
        full.setattr(Path, "write_text", filling)
        assert main(["run", STUDY, *SMALL]) == 1
    assert "No space left" in capsys.readouterr().err
    assert not list(workspace.rglob("*.html"))
    qb.run(STUDY, SMALL)
    assert [run.status for run in Workspace.at().runs()] == ["killed", "finished"]


def test_random_kills_change_nothing():
    script = Path(__file__).parents[2] / "benchmarks/faults.py"
    done = subprocess.run(
        [sys.executable, script, "--kills", "3", "--jobs", "3", "--workers", "1"],
        capture_output=True,
        text=True,
    )
    assert done.stdout.startswith("After 3 kills"), done.stderr


def test_slurm_never_shares_sqlite(workspace):
    with pytest.raises(qb.UserError, match="mlflow server"):
        qb.sweep(STUDY, [*SMALL, "hydra/launcher=slurm"])


def test_submitit_logs_to_a_real_server_and_an_outage_is_made_good(workspace, tmp_path, monkeypatch, command):
    from mlflow import MlflowClient

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://user:secret@127.0.0.1:{port}")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    monkeypatch.setenv("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    during_outage = qb.run(STUDY, [*SMALL, "seed=9"])
    (workspace / "mlflow.db").rename(tmp_path / "server.db")
    serve = [
        "server",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--workers",
        "1",
        "--backend-store-uri",
        f"sqlite:///{tmp_path}/server.db",
    ]
    server = subprocess.Popen(
        [sys.executable, "-m", "mlflow", *serve], process_group=0, stderr=subprocess.DEVNULL
    )

    def answers():
        try:
            return urllib.request.urlopen(f"http://127.0.0.1:{port}/health").status == 200
        except OSError:
            return False

    try:
        wait_for(answers)
        done = command("run", STUDY, "-m", *SMALL, "seed=0,1", "hydra/launcher=submitit_local", "--json")
        jobs, client = [json.loads(line) for line in done.stdout.splitlines()], MlflowClient()
        assert (done.returncode, len(jobs)) == (0, 2), done.stderr
        for job in jobs:
            assert client.get_run(job["run_id"]).data.metrics["mse"] == job["metrics"]["mse"]
            assert "report.html" in [each.path for each in client.list_artifacts(job["run_id"])]
        (late,) = client.search_runs(["1"], "params.seed = '9'")
        assert (late.info.status, late.data.metrics["mse"]) == ("FINISHED", during_outage.metrics["mse"])
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
    assert not (workspace / "mlflow.db").exists()
    assert not any(b"secret" in file.read_bytes() for file in workspace.rglob("*") if file.is_file())
