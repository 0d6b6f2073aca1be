import threading
import time

import pytest

import quakebench as qb
from quakebench.core.turns import in_turns, out_of_turn


def test_only_work_outside_its_turn_overlaps():
    meeting, inside, crowd = threading.Barrier(4, timeout=60), [], []

    def leaf(item, context):
        inside.append(item)
        time.sleep(0.01)
        crowd.append(len(inside))
        inside.pop()
        with out_of_turn():
            meeting.wait()  # All four are here at once, or it breaks.
        return item, context.threads

    def pair(items, context):
        return in_turns(leaf, items, context, True)

    assert in_turns(pair, ["ab", "cd"], qb.Context(threads=8), True) == [
        [("a", 2), ("b", 2)],
        [("c", 2), ("d", 2)],
    ]
    assert crowd == [1] * 4


def test_the_first_error_is_raised_and_stops_the_others():
    def task(item, context):
        if item == 0:
            raise qb.UserError("first")
        while True:
            with out_of_turn():
                time.sleep(0.001)

    before = threading.active_count()
    with pytest.raises(qb.UserError, match="first"):
        in_turns(task, range(5), qb.Context(threads=2), True)
    assert threading.active_count() == before


@pytest.mark.parametrize("model", ["xgboost", "decision_tree", "svm"])
def test_threads_change_no_number(workspace, model):
    small = ["dataset.years=1", "splitter.n_folds=2", "tuner=optuna", "tuner.n_trials=2", f"model={model}"]
    small += [f"evaluator.{name}=none" for name in ("control", "signals", "importance")]
    one, four = (qb.run("demo", [*small, f"threads={threads}", "refit=false"]) for threads in (1, 4))
    assert one.metrics == four.metrics
