"""Wall time and peak memory of everything that a user calls, from start to exit.

studies   each study on its real data: first ever, again, from Python, and in a sweep
sizes     each study on synthetic data of the usual size, and of ten times that
commands  the other commands, and the published protocols
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from quakebench import data_folder
from quakebench.plugins.numerics.simulation import clustered_events, red_noise

STUDIES = ["demo", "assess", "next_day", "monthly_weather", "spatial_rates", "lab_slip", "strain_anomalies"]
ASSESS = "assess events_{0}.csv signal_{0}.csv --min-magnitude 4.5"
# For each study, what is varied, and its usual and its tenfold value.
SIZES = {
    "next_day": ("dataset.years", 13, 130),
    "monthly_weather": ("dataset.years", 20, 200),
    "spatial_rates": ("dataset.events_per_year", 1000, 10_000),
    "lab_slip": ("dataset.n_slips", 50, 500),
    "strain_anomalies": ("dataset.interval", "10min", "1min"),
}
COMMANDS = [
    *("--help", "list", "describe svm", "new model mine", "inspect events_1.csv", "inspect events_10.csv"),
    *(
        "inspect signal_10.csv",
        "run next_day",
        "compare",
        "predict latest",
        "reproduce latest",
        "audit next_day",
    ),
    *(f"run {name} protocol=published" for name in SIZES),
]
# It prints the time of a second call, when the libraries are loaded.
FROM_PYTHON = """
import sys, time, quakebench
quakebench.run(sys.argv[1], {"seed": 2})
started = time.perf_counter()
quakebench.run(sys.argv[1], {"seed": 3})
print(time.perf_counter() - started)
"""
SWEEP_JOBS = 4


def measure(command: str, folder: Path) -> tuple[float, float]:
    """Seconds, and the peak gigabytes of the largest process. The folder holds the workspace and all compiled code."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "quakebench", *command.split()],
        **_within(folder),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise SystemExit(f"quakebench {command} failed.")
    return time.perf_counter() - started, usage.ru_maxrss / 2**20


def _within(folder: Path) -> dict:
    folder.mkdir(exist_ok=True)
    places = {
        "QUAKEBENCH_DATA": data_folder(),
        "QUAKEBENCH_WORKSPACE": "runs",
        "NUMBA_CACHE_DIR": folder / "numba",
    }
    return {"cwd": folder, "env": os.environ | {name: str(each) for name, each in places.items()}}


def write_inputs(folder: Path, scale: int) -> None:
    """Thirty synthetic years: about 45,000 events and a daily signal, or `scale` times as many of both."""
    rng, start, days = np.random.default_rng(scale), pd.Timestamp("1995-01-01"), 10_958
    day, latitude, longitude, excess = clustered_events(rng, days, 2.2 * scale, 0.5, (32, 37, -121, -114)).T
    magnitude = 2.5 - np.log10(scale) + excess
    events = {
        "time": start + pd.to_timedelta(day, "D"),
        "latitude": latitude,
        "longitude": longitude,
        "mag": magnitude,
    }
    pd.DataFrame(events).to_csv(folder / f"events_{scale}.csv", index=False, float_format="%.3f")
    times = start + pd.to_timedelta(np.arange(days * scale) * (86_400 // scale), "s")
    signal = {"time": times, "synthetic_noise": red_noise(rng, len(times), 5 * scale)}
    pd.DataFrame(signal).to_csv(folder / f"signal_{scale}.csv", index=False)


def studies(scratch: Path, names: list[str]) -> None:
    print(
        "| Study | First ever | Again | From Python | A job of a sweep | Memory |\n|---|---|---|---|---|---|"
    )
    for name in names:
        folder = scratch / name
        first, _ = measure(f"run {name}", folder)
        again, peak = measure(f"run {name} seed=1", folder)
        call = float(subprocess.check_output([sys.executable, "-c", FROM_PYTHON, name], **_within(folder)))
        sweep, _ = measure(f"run {name} -m seed=range(4,{4 + SWEEP_JOBS}) -j -1", folder)
        times = " | ".join(f"{each:.1f} s" for each in (first, again, call, sweep / SWEEP_JOBS))
        print(f"| `{name}` | {times} | {peak:.1f} GB |", flush=True)


def sizes(scratch: Path, names: list[str]) -> None:
    print("| Study | Size | Usual | Ten times |\n|---|---|---|---|")
    cases = {"assess": ("45,000 events and daily readings", ASSESS.format(1), ASSESS.format(10))} | {
        name: (
            f"`{key}={values[0]}`",
            *(f"run {name} dataset={name}_synthetic {key}={each}" for each in values),
        )
        for name, (key, *values) in SIZES.items()
    }
    for name in (name for name in names if name in cases):
        size, usual, large = cases[name]
        measure(usual, scratch)  # Compiles, but must leave no cached step.
        shutil.rmtree(scratch / "runs/.cache", ignore_errors=True)
        costs = " | ".join("{:.1f} s, {:.1f} GB".format(*measure(each, scratch)) for each in (usual, large))
        print(f"| `{name}` | {size} | {costs} |", flush=True)


def commands(scratch: Path, names: list[str]) -> None:
    print("| `quakebench ...` | Time | Memory |\n|---|---|---|")
    for command in COMMANDS:
        print("| `{}` | {:.2f} s | {:.1f} GB |".format(command, *measure(command, scratch)), flush=True)


def main() -> None:
    tables = {each.__name__: each for each in (studies, sizes, commands)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tables", nargs="+", choices=list(tables), default=list(tables))
    parser.add_argument("--studies", nargs="+", choices=STUDIES, default=STUDIES)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        # In another process, because a child starts with its parent's peak memory.
        with ProcessPoolExecutor(1) as pool:
            list(pool.map(write_inputs, [Path(scratch)] * 2, (1, 10)))
        for name in arguments.tables:
            tables[name](Path(scratch), arguments.studies)
            print()


if __name__ == "__main__":
    main()
