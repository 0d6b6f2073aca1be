import logging

import numpy as np
import pandas as pd

import quakebench as qb
from quakebench.plugins.models.constant import Constant
from quakebench.plugins.numerics.simulation import clustered_events


def test_a_constant_is_each_groups_mean_of_each_channel():
    times = np.arange(4.0)
    index = qb.Index(np.array(list("aabb")), times, times, times + 1)
    labels = {"y": np.array([[1, 10], [3, np.nan], [5, 30], [7, 50]])}
    samples = qb.Samples(index, np.empty((4, 0)), (), labels, "y")
    state = Constant().fit(samples.select(slice(0, 3)), qb.Context())
    assert Constant().predict(state, samples).values.tolist() == [[2, 10], [2, 10], [5, 30], [5, 30]]


def test_etas_does_not_take_the_years_after_its_catalogue_as_quiet(workspace, caplog):
    rng, days = np.random.default_rng(0), pd.date_range("2010-01-01", "2017-12-31")
    day, latitude, longitude, excess = clustered_events(rng, 2000, 0.3, 0.6, (42, 43, 12, 13)).T
    events = {
        "time": days[0] + pd.to_timedelta(day, "D"),
        "lat": latitude,
        "lon": longitude,
        "mag": 3 + excess,
    }
    pd.DataFrame(events).to_csv("events.csv", index=False)
    pd.DataFrame({"date": days, "level": rng.normal(size=len(days))}).to_csv("well.csv", index=False)
    own = ["dataset.catalog=events.csv", "dataset.signals=[well.csv]", "model=etas", "splitter.n_folds=1"]
    bare = [f"{key}=none" for key in ("preprocessor.resample", "preprocessor.calibrate", "evaluator.control")]
    result = qb.run("next_day", [*own, *bare, "evaluator.importance=none"])
    with caplog.at_level(logging.WARNING):
        late = qb.predict(result).query("issue_time > '2016-01-01'")
    event_days = len(set(day[excess >= 0.5].astype(int)))
    np.testing.assert_allclose(late.forecast, event_days / 2000, rtol=0.02)
    assert len(late) > 700 and "The catalogue ends on 2015-06" in caplog.text
