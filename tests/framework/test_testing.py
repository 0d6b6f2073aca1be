import numpy as np
import pytest

from quakebench import Forecast, Model
from quakebench.testing import check_plugin


class OnlyBinary(Model, name="only_binary"):
    """Declares counts, and cannot forecast them."""

    targets = ("binary", "count")

    def fit(self, samples, context):
        assert samples.target_kind == "binary", "no counts"

    def predict(self, state, samples):
        return Forecast(np.full(len(samples), 0.1))


class OnlyMaps(OnlyBinary, name="only_maps"):
    """Needs samples that the toy study does not make."""

    targets = ("map",)


@pytest.mark.parametrize(
    ("plugin", "message"),
    [(OnlyBinary(), "no counts"), (OnlyBinary, "Pass an instance"), (OnlyMaps(), "Pass the preprocessor")],
)
def test_a_broken_contract_is_explained(plugin, message):
    with pytest.raises(AssertionError, match=message):
        check_plugin(plugin)
