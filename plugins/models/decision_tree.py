"""One decision tree."""

from typing import Any, ClassVar, Literal

import numpy as np

from quakebench import Context, PositiveInt, Samples
from quakebench.plugins.models._estimator import EstimatorModel


class DecisionTree(EstimatorModel, name="decision_tree"):
    """scikit-learn's classification tree, grown in full by default as in Chelidze et al. (2022)."""

    accepts_gaps = fits_in_threads = True
    default_search: ClassVar = {
        "max_depth": ["int", 1, 8],
        "min_samples_leaf": ["int", 1, 200],
        "criterion": ["choice", "gini", "entropy"],
    }

    criterion: Literal["gini", "entropy"] = "gini"
    """The impurity that a split reduces."""
    max_depth: PositiveInt | None = None
    """The most splits from root to leaf. By default, no limit."""
    min_samples_leaf: PositiveInt = 1
    """The fewest training samples in a leaf."""

    def train(self, samples: Samples, context: Context) -> Any:
        from sklearn.tree import DecisionTreeClassifier

        # A row that oversampling repeated is trained on once, with a weight. The tree is the same, and twice as quick.
        table = np.ascontiguousarray(np.c_[samples.features, samples.y])
        _, rows, repeats = np.unique(
            table.view(f"V{table.strides[0]}").ravel(), return_index=True, return_counts=True
        )
        return DecisionTreeClassifier(
            criterion=self.criterion,
            max_depth=self.max_depth,
            min_weight_fraction_leaf=min((self.min_samples_leaf - 0.5) / len(samples), 0.5),
            random_state=context.seed,
        ).fit(table[rows, :-1], table[rows, -1], sample_weight=repeats)
