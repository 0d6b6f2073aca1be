"""Runs what the manual shows, page by page, in a folder of synthetic example files.

In a `sh` block, each line that starts with `quakebench` is run. A `python` block is run too. A block whose first
line is a comment with a file's name is saved as that file. What cannot run here belongs in a `text` block.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from quakebench.plugins.numerics.simulation import clustered_events, red_noise

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page.read_text() for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NAMED = re.compile(r"# ([\w/.-]+\.\w+)(:.*)?\n")


def steps(text):
    """Each file to save, and each command to run, in order."""
    for language, body in BLOCK.findall(text):
        if named := NAMED.match(body):
            yield named[1], body
        elif language == "python":
            yield "example.py", body
            yield None, "python example.py"
        elif language == "sh":
            yield from (
                (None, line) for line in re.findall(r"^quakebench .*", body.replace("\\\n", ""), re.M)
            )


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("examples"), np.random.default_rng(0)
    days = pd.date_range("2012-01-01", "2024-12-31")
    day, latitude, longitude, excess = clustered_events(rng, len(days), 0.6, 0.5, (42.1, 44.1, 11.5, 13.5)).T
    events = {
        "time": days[0] + pd.to_timedelta(day, "D"),
        "lat": latitude,
        "lon": longitude,
        "mag": 2.5 + excess,
    }
    pd.DataFrame(events).assign(depth=10).to_csv(folder / "events.csv", index=False)
    pd.DataFrame({"date": days, "level": red_noise(rng, len(days), 5)}).to_csv(
        folder / "well.csv", index=False
    )
    pd.DataFrame({"date": days, "rain": rng.gamma(0.3, 8, len(days))}).to_csv(
        folder / "rain.csv", index=False
    )
    corners = [[11.5, 42.1], [13.5, 42.1], [13.5, 44.1], [11.5, 44.1], [11.5, 42.1]]
    (folder / "region.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [corners]}))
    return folder


@pytest.mark.parametrize(
    "page", [name for name, text in PAGES.items() if any(run is None for run, _ in steps(text))]
)
def test_a_page_runs_as_written(page, examples, workspace, real_data):
    shutil.copytree(examples, ".", dirs_exist_ok=True)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for file, text in steps(PAGES[page]):
        if file:
            Path(file).parent.mkdir(parents=True, exist_ok=True)
            Path(file).write_text(text)
        elif text.startswith("quakebench ui"):  # It serves until it is stopped.
            with subprocess.Popen(
                f"exec {text}", shell=True, env=environment, stdout=subprocess.PIPE
            ) as server:
                link = server.stdout.readline() + server.stdout.readline()
                server.terminate()
            assert (b"http://127.0.0.1" in link, server.returncode) == (True, 0)
        else:
            done = subprocess.run(["bash", "-c", text], env=environment, capture_output=True, text=True)
            assert done.returncode == 0, f"{text}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES)
def test_a_page_has_no_command_outside_a_block_and_no_dead_link(page):
    prose, folder = BLOCK.sub("", PAGES[page]), ROOT if page == "README.md" else ROOT / "docs"
    assert not re.findall(r"^ +quakebench .*", prose, re.M)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = folder / (file or page)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
