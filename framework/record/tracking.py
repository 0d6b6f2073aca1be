"""Copies run folders to MLflow. The folder is the record, so a sync can always be repeated."""

import json
import logging
import re
import time
import uuid
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, TypeVar

from quakebench.record.claims import Parent
from quakebench.record.result import RunResult
from quakebench.record.store import FOLDER_TAG, Store, is_embedded, quieten_mlflow, without_credentials
from quakebench.record.workspace import Workspace

log = logging.getLogger(__name__)

T = TypeVar("T")

ID_TAG = "quakebench.run_id"
TOKEN_TAG, SWEEP_TAG = "quakebench.claim", "quakebench.sweep"
CURVES_FILE = "curves.jsonl"
MAX_VALUE_LENGTH = 5000
_SIGNS = {">=": "_ge_", "<=": "_le_", ">": "_gt_", "<": "_lt_", "=": "_eq_", "%": "_pct", "+": "_plus_"}


class Tracker:
    """Syncs the runs of one workspace."""

    def __init__(self, workspace: Workspace) -> None:
        quieten_mlflow()
        self.workspace = workspace
        self._server_ids: dict[str, str] = {}
        self._curves_read: dict[str, int] = {}
        self._down_until = 0.0

    @cached_property
    def store(self) -> Store:
        """The store, opened on first use."""
        return Store(self.workspace)

    def attempt(self, action: Callable[..., T], *arguments: Any) -> T | None:
        """Do something in MLflow, or return None if it is down. After a failure it gets half a minute's rest."""
        if time.monotonic() < self._down_until:
            return None
        try:
            return action(*arguments)
        except Exception as error:
            self._down_until = time.monotonic() + 30
            log.warning(
                "MLflow could not be updated (%s). Results stay in their folders, and the next run or "
                "`quakebench ui` will sync them.",
                without_credentials(f"{type(error).__name__}: {error}").splitlines()[0][:160],
            )
            return None

    def new_run_id(self, result: RunResult, token: str) -> str:
        """An id that MLflow will use too. A server chooses its own, so it is asked now."""
        if is_embedded(self.workspace):
            return uuid.uuid4().hex
        created = self.attempt(
            self._create, result.experiment, result.label, result.started_s, {TOKEN_TAG: token}
        )
        if created:
            self._server_ids[created] = created
        return created or uuid.uuid4().hex

    def parent_id(self, experiment: str, label: str, key: str) -> str | None:
        """The id of a sweep's own run, given a hash of its jobs. A sweep that is repeated keeps the one that it had."""
        if is_embedded(self.workspace):
            return key

        def on_server() -> str:
            found = self._tagged(experiment, SWEEP_TAG, key)
            return (
                found.info.run_id if found else self._create(experiment, label, time.time(), {SWEEP_TAG: key})
            )

        return self.attempt(on_server)

    def sync_parent(self, experiment: str, parent: Parent) -> bool:
        """Bring a sweep's own run up to date."""
        from mlflow.entities import RunTag

        client, run_id = self.store.client, parent.run_id
        if self.store.embedded:
            self.store.place(run_id, experiment, parent.started_s, None)
        if client.get_run(run_id).info.lifecycle_stage != "active":
            client.restore_run(run_id)
        tags = {"mlflow.runName": _shortened(parent.label, 200), "mlflow.note.content": parent.summary}
        client.log_batch(run_id, tags=[RunTag(*each) for each in tags.items()], synchronous=True)
        if parent.status == "running":
            client.update_run(run_id, status="RUNNING")
        else:
            client.set_terminated(run_id, parent.status.upper())
        return True

    def abandon(self, experiment: str, token: str) -> bool:
        """End the server's run of a process that died before it had a folder."""
        if not self.store.embedded and (found := self._tagged(experiment, TOKEN_TAG, token)):
            self.store.client.set_terminated(found.info.run_id, "KILLED")
        return True

    def _mlflow_id(self, result: RunResult, token: str) -> str | None:
        """The id of a run's copy, which is created if need be. None if a user has deleted it."""
        run_id, experiment = str(result.run_id), result.experiment
        if self.store.embedded:
            return run_id if self.store.place(run_id, experiment, result.started_s, result.folder) else None
        if run_id not in self._server_ids:
            found = self._tagged(experiment, ID_TAG, run_id) or self._tagged(experiment, TOKEN_TAG, token)
            if found and found.info.lifecycle_stage != "active":
                return None
            create = partial(self._create, experiment, result.label, result.started_s, {ID_TAG: run_id})
            self._server_ids[run_id] = found.info.run_id if found else create()
        return self._server_ids[run_id]

    def _create(self, experiment: str, name: str, started_s: float, tags: dict[str, str]) -> str:
        experiment_id = self.store.experiment_id(experiment)
        return str(
            self.store.client.create_run(
                experiment_id, int(started_s * 1000), tags, _shortened(name, 200)
            ).info.run_id
        )

    def _tagged(self, experiment: str, key: str, value: str) -> Any:
        from mlflow.entities import ViewType

        found = self.store.client.search_runs(
            [self.store.experiment_id(experiment)], f"tags.`{key}` = '{value}'", ViewType.ALL, 1
        )
        return found[0] if found else None

    def sync(self, result: RunResult, token: str = "") -> bool:
        """Bring a run up to date. The status goes last, so a run that MLflow shows as ended is whole."""
        from mlflow.entities import Metric, Param, RunTag

        if (mlflow_id := self._mlflow_id(result, token)) is None:
            return True
        client, stamp = self.store.client, int(result.started_s * 1000)
        curves = _curve_points(result)
        points = [*_scores(result), *curves[self._curves_read.get(mlflow_id, 0) :]]
        names = _safe_names([name for name, _, _ in points])
        parameters, tags = (
            {} if mlflow_id in self._curves_read else _texts(_parameters(result)),
            _texts(_tags(result)),
        )
        client.log_batch(
            mlflow_id,
            metrics=[Metric(names[name], value, stamp, step) for name, value, step in points],
            params=[Param(key, value) for key, value in parameters.items()],
            tags=[RunTag(key, value) for key, value in tags.items()],
            synchronous=True,
        )
        self._curves_read[mlflow_id] = len(curves)
        if result.status != "running":
            if not self.store.embedded:  # Only now, when no file is half written.
                client.log_artifacts(mlflow_id, str(result.folder))
            client.set_terminated(
                mlflow_id, result.status.upper(), int((result.ended_s or time.time()) * 1000)
            )
        return True

    def sync_all(self) -> None:
        """Sync each run folder that the store lacks, or still shows as running although it has ended."""
        from mlflow.entities import ViewType

        client, status, token = self.store.client, {}, None
        experiments = [each.experiment_id for each in client.search_experiments(ViewType.ALL)]
        while experiments:
            page = client.search_runs(experiments, run_view_type=ViewType.ALL, page_token=token)
            for run in page:
                run_id = run.data.tags.get(ID_TAG, run.info.run_id)
                status[run_id] = run.info.status if run.info.lifecycle_stage == "active" else "DELETED"
            if not (token := page.token):
                break
        for result in self.workspace.runs():
            if result.status != "running" and status.get(result.run_id, "RUNNING") == "RUNNING":
                self.sync(result)


def _curve_points(result: RunResult) -> list[tuple[str, float, int]]:
    file = result.folder / CURVES_FILE
    return [tuple(json.loads(line)) for line in file.read_bytes().split(b"\n")[:-1]] if file.exists() else []


def _scores(result: RunResult) -> Iterator[tuple[str, float, int]]:
    yield from ((name, value, 0) for name, value in result.metrics.items() if value is not None)
    for step, metrics in enumerate(result.fold_metrics.values(), 1):
        yield from ((f"by_fold/{name}", value, step) for name, value in metrics.items() if value is not None)


def _parameters(result: RunResult) -> dict[str, Any]:
    """`model.name` is also given as `model`, which is how it is typed and what the UI's plots then start with."""
    chosen = {
        key.removesuffix(".name"): value for key, value in result.parameters.items() if key.endswith(".name")
    }
    return result.parameters | chosen


def _tags(result: RunResult) -> dict[str, Any]:
    tags = {
        ID_TAG: result.run_id,
        FOLDER_TAG: result.folder.name,
        "mlflow.runName": _shortened(result.label, 200),
        "mlflow.note.content": _as_markdown_text([result.headline, *result.conclusions, result.error or ""]),
        "mlflow.parentRunId": result.parent_id,
        "sweep": result.sweep_id,
        "verdict": result.verdict,
        "synthetic": result.synthetic if "data" in result.hashes else None,
        "leaks": ", ".join(result.leaks) or ("none" if result.status == "finished" else None),
        "error": result.error,
        **{f"leak.{kind}": detail for kind, detail in result.leaks.items()},
        **{f"undefined.{name}": reason for name, reason in result.undefined.items()},
        **{f"hash.{name}": value for name, value in result.hashes.items()},
        **{f"data.{n}": f"{each['sha256']} {each['path']}" for n, each in enumerate(result.sources, 1)},
        **{f"version.{name}": value for name, value in result.versions.items()},
    }
    return {key: value for key, value in tags.items() if value not in (None, "")}


def _as_markdown_text(paragraphs: list[str]) -> str:
    return "\n\n".join(re.sub(r"([\\`*<>\[\]])", r"\\\1", each) for each in paragraphs if each)


def _texts(values: dict[str, Any]) -> dict[str, str]:
    names = _safe_names(list(values))
    return {
        names[key]: _shortened(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
        for key, value in values.items()
    }


def _shortened(text: str, limit: int = MAX_VALUE_LENGTH) -> str:
    note = f"... [shortened from {len(text)} characters; whole in the run's folder]"
    return text if len(text) <= limit else text[: limit - len(note)] + note


def _safe_names(names: list[str]) -> dict[str, str]:
    """Names that MLflow accepts, and that stay distinct: `M>=5` becomes `M_ge_5`."""
    safe: dict[str, str] = {}
    for name in dict.fromkeys(names):
        spelt = re.sub("|".join(map(re.escape, _SIGNS)), lambda sign: _SIGNS[sign[0]], name)
        spelt = re.sub(r"[^\w./ -]|^[./]|/(?=[./]|$)", "_", spelt)[:240]
        while spelt != name and (spelt in names or spelt in safe.values()):
            spelt += "_"
        safe[name] = spelt
    return safe
