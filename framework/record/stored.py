"""`model/pipeline.pkl`: a run's fitted pipelines, and the tables of their forecasts."""

import logging
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
import yaml

from quakebench.core.fitted import Fitted, Prediction
from quakebench.core.fitting import fit
from quakebench.core.results import Results
from quakebench.data.fold import Fold, Selection
from quakebench.data.observations import Observations
from quakebench.data.time import to_datetime, to_iso
from quakebench.errors import UserError
from quakebench.files import replacing, write_text
from quakebench.kinds.dataset import Dataset
from quakebench.kinds.plugin import Context
from quakebench.record.result import RunResult
from quakebench.record.tables import write_csv

log = logging.getLogger(__name__)

FILE = "model/pipeline.pkl"
EVERYTHING = Fold("all data", Selection.between(-np.inf, np.inf), Selection.between(np.inf, np.inf))
_COLUMN_NAMES = {"values": "forecast", "alarms": "alarm"}


@dataclass(frozen=True)
class Stored:
    """For the model and each rival, the pipeline of every fold and a final one."""

    dataset: Dataset
    folds: Sequence[Fold]
    fitted: Mapping[str, Sequence[Fitted]]
    """By role, in the order of `folds`. The last fold stands for any time that no other tested."""
    trained_until_s: float
    synthetic: bool

    @classmethod
    def of(cls, results: Results, refit: bool) -> "Stored":
        """A run's pipelines. With `refit`, the final ones are trained on all the data, as the last fold tuned them."""
        study, observations, folds = results.study, results.observations, list(results.folds)
        outcomes = {"model": results.outcome, **results.rival_outcomes}
        fitted = {role: list(outcome.fitted) for role, outcome in outcomes.items()}
        if refit:
            folds.append(EVERYTHING)
            for role in results.context.track("Refit on all data", list(fitted)):
                context = results.context.child("final").child(role)
                fitted[role].append(fit(fitted[role][-1].pipeline, observations, EVERYTHING, context))
        index = results.all_samples.index
        trained_until_s = float(index.known_s[folds[-1].rows(index)[0]].max())
        return cls(
            study.dataset.for_prediction(observations), folds, fitted, trained_until_s, observations.synthetic
        )

    def save(self, result: RunResult, local_folders: Iterable[Path]) -> None:
        """Write the file, as an MLflow model. Local plugins go into it whole, so they may be edited or moved."""
        local = {str(each) for each in local_folders}
        modules = [
            module
            for name, module in list(sys.modules.items())
            if local
            and name != "__main__"
            and str(Path(getattr(module, "__dict__", {}).get("__file__") or "/").parent) in local
        ]
        try:
            for module in modules:
                cloudpickle.register_pickle_by_value(module)
            with replacing(result.folder / FILE) as partial, partial.open("wb") as sink:
                cloudpickle.dump(self, sink)
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)
        flavor = {
            "loader_module": "quakebench.record.pyfunc",
            "data": Path(FILE).name,
            "python_version": result.versions["python"],
        }
        description = {
            "flavors": {"python_function": flavor},
            "run_id": result.run_id,
            "artifact_path": "model",
        }
        write_text((result.folder / FILE).with_name("MLmodel"), yaml.safe_dump(description))

    @classmethod
    def load(cls, folder: Path) -> "Stored":
        """Read the file. It can run code, so it must come from a trusted source."""
        if not (folder / FILE).exists():
            raise UserError(f"The run in {folder} has no fitted pipeline, because it did not finish.")
        return cls.read(folder / FILE)

    @staticmethod
    def read(file: Path) -> "Stored":
        """Unpickle the file itself."""
        with file.open("rb") as stream:
            return cloudpickle.load(stream)

    def outlook(self, observations: Observations, issue_s: float, end_s: float) -> pd.DataFrame:
        """The forecast of one period, by the latest pipeline that was trained before it, if there is one."""
        span_s = observations.events().span_s
        if not span_s[0] < issue_s <= span_s[1]:
            raise UserError(
                f"The catalogue covers {to_iso(span_s[0])} to {to_iso(span_s[1])}, so it cannot forecast from "
                f"{to_iso(issue_s)}. Give a later one with dataset.catalog=FILE."
            )
        ends_s = [min(fold.train.span_s[1], self.trained_until_s) for fold in self.folds]
        position = max((at for at, end in enumerate(ends_s) if end <= issue_s), default=0)
        for fitted in (each[position] for each in self.fitted.values()):
            model, history = fitted.pipeline.model, fitted.prepare(observations).history
            if rows := model.outlook(fitted.model_state, history.until(issue_s), issue_s, end_s, Context()):
                break
        else:
            raise UserError(
                "No model of this run can forecast a window of your choice. Use one such as baseline=etas."
            )
        for row in rows:
            times_s = history.events(row["group"]).above(row["min_magnitude"]).time_s
            row["observed"] = (
                np.diff(np.searchsorted(times_s, [issue_s, end_s]))[0] if end_s <= span_s[1] else np.nan
            )
        period = {"issue_time": to_datetime(issue_s)[()], "known_time": to_datetime(end_s)[()]}
        return pd.DataFrame(rows).assign(
            **period, fold=self.folds[position].name, in_training_period=ends_s[position] > issue_s
        )

    def predict(self, observations: Observations) -> pd.DataFrame:
        """Forecast every sample: by the fold that tested its time and group, and otherwise by the final pipeline."""
        parts = []
        for position, fold in enumerate(self.folds):
            index = self.fitted["model"][position].prepare(observations).inputs.index
            others = [each.test.mask(index) for each in self.folds[:-1]]
            owned = fold.test.mask(index) if fold is not self.folds[-1] else ~np.any(others, axis=0)
            if not (rows := owned & (index.issue_s >= observations.period_s[0])).any():
                continue
            wanted = Selection.of(index.select(rows))
            by_role = {
                role: each[position].predict(observations, wanted) for role, each in self.fitted.items()
            }
            model = by_role.pop("model")
            rivals = {
                role: each.forecast.values[each.samples.index.find(model.samples.index)]
                for role, each in by_role.items()
            }
            seen = ~fold.test.mask(model.samples.index) & (model.samples.index.issue_s < self.trained_until_s)
            parts.append(forecast_table(model, {**rivals, "fold": fold.name, "in_training_period": seen}))
        if not parts:
            raise UserError("The data give no sample to forecast. Check that the signals cover a whole step.")
        table = pd.concat(parts).sort_values(["issue_time", "group"], ignore_index=True)
        if observations.catalog is not None and not observations.elapsed:
            end_s = observations.catalog.span_s[1]
            if late := int((table.issue_time > to_datetime(end_s)[()]).sum()):
                log.warning(
                    "The catalogue ends on %s, so %d later forecasts know nothing of recent earthquakes. "
                    "Give a newer one with dataset.catalog=FILE.",
                    to_iso(end_s),
                    late,
                )
        return table


def forecast_table(prediction: Prediction, more: Mapping[str, Any]) -> pd.DataFrame:
    """A row for each forecast, with further columns. A map is one array in its cell."""
    samples, index = prediction.samples, prediction.samples.index
    clock = np.asarray if index.elapsed else to_datetime
    columns: dict[str, Any] = {
        "group": index.group,
        "issue_time": clock(index.issue_s),
        "known_time": clock(index.known_s),
        "observed": samples.y,
        **{_COLUMN_NAMES.get(name, name): array for name, array in prediction.forecast.columns.items()},
        **more,
    }
    table: dict[str, Any] = {}
    for name, values in columns.items():
        if np.ndim(values) == 2 and samples.label_names:
            table |= {
                f"{name}.{label}": each for label, each in zip(samples.label_names, values.T, strict=True)
            }
        else:
            table[name] = list(values) if np.ndim(values) > 1 else values
    return pd.DataFrame(table)


def write_forecasts(table: pd.DataFrame, file: Path) -> pd.DataFrame:
    """Save a forecast table as CSV, and return it as saved. A map is summed there, and whole in a `.npz` beside it."""
    maps: dict[str, Any] = {
        name: np.stack(table[name].to_numpy())
        for name in table
        if isinstance(table[name].iloc[0], np.ndarray)
    }
    if maps:
        with replacing(file.with_suffix(".npz")) as partial:
            np.savez(partial, **maps)
    plain = table.assign(**{name: each.reshape(len(each), -1).sum(axis=1) for name, each in maps.items()})
    write_csv(plain, file)
    return plain
