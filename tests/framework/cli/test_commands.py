import json
import os
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

import quakebench as qb
from quakebench.cli.main import main
from quakebench.core.registry import KINDS, Registry
from quakebench.testing import check_plugin

SMALL = [
    *("dataset.years=1", "splitter.n_folds=2", "preprocessor.calibrate=none"),
    *("evaluator.control=none", "evaluator.signals=none", "evaluator.importance=none"),
]


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize(("argument", "unwanted"), [("list", {"numpy"}), ("--help", {"numpy"})])
def test_quick_commands_load_nothing_heavy(argument, unwanted):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "quakebench", argument], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    heavy = {
        "pandas",
        "scipy",
        "sklearn",
        "mlflow",
        "hydra",
        "matplotlib",
        "optuna",
        "pydantic",
        "numba",
        "torch",
    }
    assert "quakebench" in loaded
    assert not loaded & (heavy | unwanted)


def test_everything_listed_can_be_described(capsys):
    assert main(["list", "--json"]) == 0
    listed = lines(capsys.readouterr().out)
    assert all(each["summary"] for each in listed)
    assert {"none", "optuna", "particle_filter", "ego"} <= {
        each["name"] for each in listed if each["kind"] == "tuner"
    }
    assert [main(["describe", name]) for name in ("svm", "next_day", "entropy_tree")] == [0, 0, 0]
    assert "The cap on training samples." in capsys.readouterr().out


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "nxt_day"],
        ["run", "demo", "dataset.catalog=missing.csv"],
        ["run", "demo", "splitter=random", "dataset.years=1"],
        ["run", "demo", "-m", "model=svm,logistic", "model.nothing=1"],
        ["predict", "abc"],
        ["compare"],
        ["describe", "svn"],
        ["list", "modle"],
        ["new", "model", "../x"],
        ["new", "model", "svm"],
        ["ui"],
    ],
)
def test_a_users_mistake_gives_status_2_and_no_traceback(workspace, capsys, arguments):
    assert main(arguments) == 2
    error = capsys.readouterr().err
    assert "Error: " in error
    assert "Traceback" not in error


def test_a_threshold_above_every_event_gives_the_largest(workspace):
    with pytest.raises(qb.UserError, match=r"reaches magnitude 9: the largest is \d\.\d"):
        qb.run("demo", [*SMALL, "preprocessor.features.min_magnitude=9"])


@pytest.mark.parametrize("kind", KINDS)
def test_a_scaffold_passes_its_contract_and_runs(workspace, kind):
    assert main(["new", kind, "mine"]) == 0
    check_plugin(Registry.load().get(kind, "mine")())
    result = qb.run("demo", [*(each for each in SMALL if not each.startswith(f"{kind}.")), f"{kind}=mine"])
    assert "mine" in result.parameters.values()
    assert result.metrics["mcc"] is not None


def test_a_local_file_works_in_a_sweep_and_its_stored_pipeline_outlives_it(workspace, command):
    assert main(["new", "model", "ridge", "--folder", "my plugins"]) == 0
    done = command(
        "run",
        "demo",
        "-m",
        "model=ridge",
        "model.penalty=1,1e5",
        *SMALL,
        "--plugin",
        "my plugins/ridge.py",
        "--json",
    )
    first, second = lines(done.stdout)
    assert first["metrics"]["brier"] < second["metrics"]["brier"]
    Path("my plugins/ridge.py").unlink()
    assert len(lines(command("predict", first["run_dir"], "--json").stdout)) > 1000


def test_a_separately_installed_package_works_in_a_sweep(workspace, command, tmp_path):
    assert main(["new", "model", "ridge", "--folder", "project/their_plugins"]) == 0
    Path("project/their_plugins/__init__.py").touch()
    Path("project/their_plugins/broken.py").write_text("raise ImportError('no such driver')")
    Path("project/pyproject.toml").write_text(
        '[project]\nname = "their-plugins"\nversion = "1.2"\n'
        '[project.entry-points."quakebench.plugins"]\ntheirs = "their_plugins"\n'
    )
    install = ["install", "--no-index", "--no-deps", "--no-build-isolation", "--target", "site", "./project"]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    done = command("run", "demo", "-m", "model=ridge,logistic", *SMALL, "--json", env=environment)
    theirs, ours = lines(done.stdout)
    assert (done.returncode, theirs["status"], ours["status"]) == (0, "finished", "finished")
    assert "no such driver" in done.stderr
    assert qb.RunResult.load(Path(theirs["run_dir"])).versions["plugin.model"] == "their-plugins 1.2"


def test_audit_names_a_users_centred_average(workspace, capsys):
    Path("smooth.py").write_text(
        "import numpy as np\nfrom quakebench import FixedStep\n"
        "class Smooth(FixedStep, name='smooth'):\n"
        "    takes = gives = 'observations'\n"
        "    def apply(self, data, context):\n"
        "        return data.map_channels(lambda c: c.with_values(np.convolve(c.values, np.ones(5) / 5, 'same')))\n"
    )
    assert main(["audit", "demo", *SMALL, "preprocessor=smooth", "--plugin", "smooth.py", "--json"]) == 1
    assert lines(capsys.readouterr().out)[0]["plugin"] == "smooth"


def test_ui_serves_the_runs_and_their_reports_on_loopback(workspace):
    result = qb.run("demo", SMALL)
    with subprocess.Popen(
        [sys.executable, "-m", "quakebench", "ui", "--json"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            address, _, page = json.loads(server.stdout.readline())["url"].partition("/#/")
            get = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
            assert address.startswith("http://127.0.0.1:")
            assert page.startswith("experiments/1/runs?")
            assert (
                result.headline
                in get(f"{address}/get-artifact?path=report.html&run_uuid={result.run_id}").read().decode()
            )
        finally:
            server.send_signal(signal.SIGTERM)
    assert server.returncode == 0
