import pickle

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from quakebench import Fold, Index, Samples, Selection, Windows


def index_of(n, lookback=1, horizon=1, groups="a"):
    issue = np.tile(np.arange(float(n)), len(groups))
    return Index(np.repeat(list(groups), n), issue - lookback, issue, issue + horizon)


def test_previous_is_the_latest_label_known_at_the_issue_time():
    labels = {"y": np.array([1, 2, np.nan, 4, 5, 10, 20, 30, 40, 50.0])}
    samples = Samples(index_of(5, horizon=2, groups="ab"), np.empty((10, 0)), (), labels).aimed_at(
        "y", "value"
    )
    np.testing.assert_equal(samples.previous, [np.nan, np.nan, 1, 2, 2, np.nan, np.nan, 10, 20, 30])


def test_a_target_known_at_its_issue_time_is_not_its_own_past():
    samples = Samples(index_of(3, horizon=0), np.empty((3, 0)), (), {"y": np.arange(3.0)}).aimed_at(
        "y", "value"
    )
    np.testing.assert_equal(samples.previous, [np.nan, 0, 1])


def test_windows_are_not_expanded_by_selection_or_storage():
    record = np.arange(4000.0).reshape(-1, 2)
    samples = Samples(index_of(1000), Windows(record, np.arange(1000), 500), ("a", "b"), {}).select(
        slice(3, None)
    )
    assert len(pickle.dumps(samples)) < 4 * record.nbytes
    np.testing.assert_equal(samples.select(np.array([1])).features[0], record[4:504])


@given(st.integers(0, 5), st.integers(1, 5), st.integers(0, 29), st.integers(1, 10))
def test_purging_drops_exactly_the_samples_that_share_time_with_the_test(lookback, horizon, start, length):
    index = index_of(30, lookback, horizon, "ab")
    fold = Fold("f", Selection.between(-np.inf, np.inf), Selection.between(start, start + length))
    train, test = fold.rows(index)
    shares = (index.start_s[:, None] < index.known_s[test]) & (index.known_s[:, None] > index.start_s[test])
    assert train.tolist() == (~shares.any(axis=1)).tolist()


@given(st.lists(st.booleans(), min_size=20, max_size=20))
def test_a_selection_of_samples_selects_just_them(chosen):
    index = index_of(10, groups="ab")
    assert Selection.of(index.select(np.array(chosen))).mask(index).tolist() == chosen
    assert index.find(index.select(np.array(chosen))).tolist() == np.flatnonzero(chosen).tolist()


@given(*[st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 6)), unique=True)] * 2)
def test_find_agrees_with_a_dictionary(here, there):
    def index(keys):
        times = np.array([time for _, time in keys], dtype=float)
        return Index(np.array([group for group, _ in keys], dtype=str), times, times, times)

    assert index(here).find(index(there)).tolist() == [
        here.index(key) if key in here else -1 for key in there
    ]
    assert index(here).groups == list(dict.fromkeys(group for group, _ in here))
