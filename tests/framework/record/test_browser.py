"""A report and MLflow's UI, as Chromium shows them."""

import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import quakebench as qb
from quakebench.record.ui import serve
from quakebench.record.workspace import Workspace

SCRIPT, FORMULA = "<script>alert(1)</script>", "=1+1"
OFFLINE = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"),
    *("--no-first-run", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
]


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        page = browser.new_page(viewport={"width": 1600, "height": 1000})
        expect.set_options(timeout=60_000)
        page.set_default_timeout(60_000)
        yield page
        browser.close()


def test_the_report_and_the_comparison_view_show_the_runs_and_keep_names_as_text(workspace, page):
    days, rng = pd.date_range("2016-01-01", "2017-12-31"), np.random.default_rng(0)
    wells = [
        pd.DataFrame({"date": days, "station": name, "level": rng.normal(size=len(days))})
        for name in (SCRIPT, FORMULA)
    ]
    pd.concat(wells).to_csv("synthetic.csv", index=False)
    quick = ["dataset.years=2", "splitter.n_folds=2", "evaluator.control=none", "preprocessor.calibrate=none"]
    sites = f"dataset.sites={{{SCRIPT}:[42,43],{FORMULA}:[41,44]}}"
    first, second = qb.sweep(
        "demo", ["model=logistic,decision_tree", "dataset.signals=[synthetic.csv]", sites, *quick]
    )
    dialogs = []
    page.on("dialog", lambda dialog: (dialogs.append(dialog.message), dialog.dismiss()))

    page.goto((first.folder / "report.html").as_uri())
    assert page.inner_text("body").startswith(first.headline)
    assert page.eval_on_selector_all(
        "img", "all => all.length > 0 && all.every(each => each.naturalWidth > 0)"
    )
    assert SCRIPT in page.inner_text("body") and FORMULA in page.inner_text("body")
    assert page.locator("script").count() == 0

    with serve(Workspace.at()) as (link, _):
        page.goto(link)
        for run in (first, second):
            row = page.get_by_role("row").filter(has_text=f"demo {run.overrides[0]} ")
            expect(
                page.get_by_role("gridcell", name=run.parameters["model.name"], exact=True)
            ).to_be_visible()
            row.get_by_role("checkbox").first.check(force=True)
        page.get_by_role("button", name="Compare", exact=True).click()
        for run in (first, second):
            expect(page.get_by_role("tabpanel").first).to_contain_text(f"{abs(run.metrics['mcc']):.5f}")
        page.goto(f"{link.partition('?')[0]}/{first.run_id}")
        expect(page.get_by_text(first.headline).first).to_be_visible()
        expect(page.get_by_text(SCRIPT).first).to_be_visible()
    assert not dialogs
    assert set(pd.read_csv(first.folder / "predictions.csv").group) == {SCRIPT, f"'{FORMULA}"}
