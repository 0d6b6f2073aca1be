"""`report.html`: the conclusion first, then figures and tables, in one file. Also the page of a comparison."""

import base64
import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import pandas as pd

from quakebench.files import replacing, write_text
from quakebench.kinds.evaluator import Evaluation
from quakebench.record.comparison import Ranking
from quakebench.record.figures import render
from quakebench.record.result import RunResult
from quakebench.record.tables import cell, columns_of, write_csv

MAX_ROWS_SHOWN, MAX_ROWS_OPEN = 40, 16


def write_report(result: RunResult, evaluations: Sequence[Evaluation], config_text: str) -> None:
    """Save each figure, table and export, and the page that shows them."""
    figures, tables, taken = [], [], set[str]()
    for plot in (plot for each in evaluations for plot in each.plots):
        image = render(plot, result.synthetic)
        with replacing(result.folder / _file("figures", plot.name, "png", taken)) as partial:
            partial.write_bytes(image)
        figures.append((plot.caption, base64.b64encode(image).decode()))
    for table in (table for each in evaluations for table in each.tables if table.rows):
        file = _file("tables", table.name, "csv", taken)
        write_csv(pd.DataFrame(table.rows), result.folder / file)
        tables.append((table, columns_of(table.rows), file))
    for name, write in (item for each in evaluations for item in each.files.items()):
        with replacing(result.folder / "files" / Path(name).name) as partial:
            write(partial)
    parts = {"figures": figures, "tables": tables, "config": config_text}
    limits = {"max_rows": MAX_ROWS_SHOWN, "open_rows": MAX_ROWS_OPEN}
    write_text(result.folder / "report.html", _page("report", result=result, **parts, **limits))


def write_comparison(rankings: Sequence[Ranking], file: Path) -> None:
    """Save a page of rankings, with links to the runs' reports."""

    def link(run: RunResult) -> str:
        return quote(Path(os.path.relpath(run.folder / "report.html", file.resolve().parent)).as_posix())

    write_text(file, _page("comparison", rankings=rankings, link=link))


def _page(name: str, **values: Any) -> str:
    return _templates().get_template(f"{name}.html.jinja").render(**values)


@cache
def _templates() -> jinja2.Environment:
    loader = jinja2.PackageLoader("quakebench.record", "")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"cell": cell, "columns_of": columns_of}
    return environment


def _file(folder: str, name: str, suffix: str, taken: set[str]) -> str:
    stem = re.sub(r"\W+", "_", name)
    while (file := f"{folder}/{stem}.{suffix}") in taken:
        stem += "_"
    taken.add(file)
    return file
