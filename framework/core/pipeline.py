"""A pipeline: preprocessors and a model that fit together."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from quakebench.core.cache import Cache
from quakebench.data.samples import TargetKind
from quakebench.errors import UserError, unknown
from quakebench.kinds.evaluator import Evaluator, Scorer
from quakebench.kinds.model import Model
from quakebench.kinds.preprocessor import Calibrator, Preprocessor
from quakebench.kinds.search import Dimension, Tunable
from quakebench.kinds.splitter import Splitter
from quakebench.kinds.tuner import Tuner

_TARGET_WORDS = {
    "binary": "a yes-or-no target",
    "count": "a count",
    "value": "a continuous value",
    "map": "a map of counts",
}


@dataclass(frozen=True)
class Pipeline:
    """Named steps in order, then a model. One that cannot work is refused when it is built."""

    steps: Mapping[str, Preprocessor]
    model: Model
    target: str
    tuner: Tuner | None = None
    validation: Splitter | None = None
    """Divides a fold's training data, for the tuner and for calibration."""
    scorer: Scorer | None = None
    """Scores the tuner's trials."""
    cache: Cache = field(default_factory=Cache, compare=False, repr=False)

    def __post_init__(self) -> None:
        self._check_forms()
        if self.target not in self.sampler.labels:
            raise unknown(f"target of {self.sampler}:", self.target, self.sampler.labels)
        for step in self.steps.values():
            self.check_target(step)
        self.check_target(self.model)
        if self.validation is None and (needy := self.tuner or next(iter(self.calibrators.values()), None)):
            raise UserError(f"The {needy} needs validation folds. Set validation=forward.")
        if self.tuner is not None:
            self._check_tuning(self.tuner)

    @property
    def sampler(self) -> Preprocessor:
        """The step that turns observations into samples."""
        return next(step for step in self.steps.values() if step.gives != "observations")

    @property
    def target_kind(self) -> TargetKind:
        """Whether the target is binary, a count or a value."""
        return self.sampler.labels[self.target]

    @property
    def calibrators(self) -> dict[str, Calibrator]:
        """The steps that adjust finished forecasts."""
        return {name: step for name, step in self.steps.items() if isinstance(step, Calibrator)}

    @property
    def objective(self) -> str:
        """The metric that the tuner optimises."""
        assert self.tuner is not None and self.scorer is not None
        return self.tuner.objective or self.scorer.objective

    def check_target(self, plugin: Preprocessor | Model | Evaluator) -> None:
        """Refuse a plugin that cannot work with this pipeline's target."""
        if self.target_kind not in (targets := _several(plugin.targets)):
            raise UserError(
                f"The {plugin} works with {' or '.join(_TARGET_WORDS[kind] for kind in targets)}, but "
                f"target={self.target} from {self.sampler} is {_TARGET_WORDS[self.target_kind]}. "
                f"Choose another {plugin.kind} or target."
            )

    def with_model(self, model: Model) -> "Pipeline":
        """Another model on the samples as the sampler makes them, with no tuning: a baseline."""
        steps = {
            name: step
            for name, step in self.steps.items()
            if step.takes == "observations" or (isinstance(step, Calibrator) and step.for_baselines)
        }
        return replace(self, steps=steps, model=model, tuner=None)

    def space(self) -> dict[str, Dimension]:
        """Every dimension that a tuner may search, by config path."""
        owners: dict[str, Tunable] = {
            f"preprocessor.{name}": step for name, step in self.steps.items() if name not in self.calibrators
        }
        owners["model"] = self.model
        return {
            f"{path}.{key}": each for path, owner in owners.items() for key, each in owner.space().items()
        }

    def with_parameters(self, values: Mapping[str, Any]) -> "Pipeline":
        """The pipeline of one trial, which is tuned no further."""

        def under(path: str) -> dict[str, Any]:
            return {key.removeprefix(path): value for key, value in values.items() if key.startswith(path)}

        steps = {
            name: step.with_parameters(under(f"preprocessor.{name}.")) for name, step in self.steps.items()
        }
        return replace(self, steps=steps, model=self.model.with_parameters(under("model.")), tuner=None)

    def _check_forms(self) -> None:
        form, giver = "observations", "the dataset"
        for step in self.steps.values():
            if isinstance(step, Calibrator):
                continue
            if step.takes != form:
                raise UserError(
                    f"The {step} takes {step.takes}, but {giver} before it gives {form}. "
                    "Change their order in `steps`, or choose another preprocessor."
                )
            form, giver = step.gives, str(step)
        if form not in (takes := _several(self.model.takes)):
            raise UserError(
                f"The {self.model} takes {' or '.join(takes)}, but {giver} before it gives {form}. "
                "Add a preprocessor that makes such samples, or choose another model."
            )

    def _check_tuning(self, tuner: Tuner) -> None:
        if self.scorer is None:
            raise UserError(f"The {tuner} needs an evaluator that scores forecasts.")
        if self.objective not in self.scorer.goals:
            raise unknown(f"tuner.objective for {self.scorer}:", self.objective, self.scorer.goals)


def _several(declared: str | tuple[str, ...]) -> tuple[str, ...]:
    """A plugin may declare one kind without the tuple."""
    return (declared,) if isinstance(declared, str) else declared
