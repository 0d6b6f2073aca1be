"""What forecasts."""

from typing import Any, ClassVar

from quakebench.data.arrays import Floats
from quakebench.data.observations import Observations
from quakebench.data.samples import Forecast, Samples, TargetKind
from quakebench.kinds.plugin import Context
from quakebench.kinds.preprocessor import Form
from quakebench.kinds.search import Tunable


class Model(Tunable):
    """`fit` is called once a fold, and `predict` any number of times with the state that it returned."""

    kind: ClassVar[str] = "model"
    takes: ClassVar[tuple[Form, ...]] = ("table",)
    targets: ClassVar[tuple[TargetKind, ...]] = ("binary",)
    """The kinds of target that it forecasts: probabilities for `binary`, and otherwise expected values."""
    fits_in_threads: ClassVar[bool] = False
    """Whether folds may be fitted at once. It pays if `fit` releases the GIL, and is safe if it shares no state."""

    def fit(self, samples: Samples, context: Context) -> Any:
        """Return what was learned. It must be picklable, and the same for the same `context.seed`."""
        raise NotImplementedError

    def predict(self, state: Any, samples: Samples) -> Forecast:
        """Forecast samples without labels. No row may depend on a later row, or on later `samples.history`."""
        raise NotImplementedError

    def diagnostics(self, state: Any) -> list[dict[str, Any]]:
        """Rows on the fit, such as a convergence flag. The last fold's first row also gives metrics."""
        return []

    def outlook(
        self, state: Any, history: Observations, issue_s: float, end_s: float, context: Context
    ) -> list[dict[str, Any]]:
        """For `predict --window`, if the model can forecast any period: a row for each `group` and `min_magnitude`."""
        return []

    def weights(self, state: Any) -> Floats | None:
        """The model's own measure of each feature's importance, if it has one."""
        return None
