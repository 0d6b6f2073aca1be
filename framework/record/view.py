"""The columns that MLflow's run table opens with. Its own show no metric, and hide a sweep's runs."""

import json
from collections.abc import Sequence

from quakebench.record.result import RunResult
from quakebench.record.run_table import differing_keys
from quakebench.record.store import Store

KEY = "quakebench"
MAX_SETTINGS = 5


def save_view(store: Store, runs: Sequence[RunResult]) -> str:
    """Save a view of one experiment's runs, which are oldest first, and return its address within the UI."""
    settings = [key.removesuffix(".name") for key in differing_keys(runs)][:MAX_SETTINGS]
    metrics = dict.fromkeys(name for run in runs for name in (run.gain_name, *run.headline_metrics) if name)
    warnings = [tag for tag in ("leaks", "synthetic") if any(getattr(run, tag) for run in runs)]
    columns = [
        *(f"tags.`{tag}`" for tag in ("verdict", *warnings)),
        *(f"params.`{key}`" for key in settings),
        *(f"metrics.`{name}`" for name in metrics),
    ]
    view = {
        "selectedColumns": columns,
        "columnOrder": columns,
        "columnWidths": dict.fromkeys(columns, 110) | {"attributes.`Run Name`": 280},
        "orderByKey": "attributes.end_time",  # In any order but that of their start, runs are not nested.
    }
    experiment = store.experiment_id(runs[-1].experiment)
    store.client.set_experiment_tag(experiment, f"mlflow.sharedViewState.{KEY}", json.dumps(view))
    return f"#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey={KEY}"
