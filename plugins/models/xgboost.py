"""Gradient-boosted trees."""

from typing import Annotated, Any, ClassVar

from annotated_types import Gt, Le

from quakebench import Context, NonNegative, Positive, PositiveInt, Samples
from quakebench.plugins.models._estimator import EstimatorModel

Portion = Annotated[float, Gt(0), Le(1)]


class XGBoost(EstimatorModel, name="xgboost"):
    """Gradient-boosted trees, for probabilities, counts or values."""

    targets = ("binary", "count", "value")
    accepts_gaps = fits_in_threads = True
    default_search: ClassVar = {
        "n_estimators": ["int", 20, 300],
        "max_depth": ["int", 1, 6],
        "learning_rate": ["log", 0.01, 0.3],
        "min_child_weight": ["log", 0.5, 100.0],
    }

    n_estimators: PositiveInt = 100
    """How many trees."""
    max_depth: PositiveInt = 4
    """The depth of each tree."""
    learning_rate: Positive = 0.1
    """The weight of each tree."""
    min_child_weight: NonNegative = 1.0
    """The least summed curvature of the loss in a leaf."""
    subsample: Portion = 0.8
    """The share of the samples that each tree sees."""
    colsample_bytree: Portion = 1.0
    """The share of the features that each tree sees."""
    reg_lambda: NonNegative = 1.0
    """The ridge penalty on leaf values."""

    def train(self, samples: Samples, context: Context) -> Any:
        from xgboost import XGBClassifier, XGBRegressor

        kind = XGBClassifier if samples.target_kind == "binary" else XGBRegressor
        settings = {key: value for key, value in self.parameters.items() if key != "search"}
        return kind(**settings, n_jobs=context.threads, random_state=context.seed).fit(
            samples.features, samples.y
        )
