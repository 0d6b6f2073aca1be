"""Fits several folds at once, in threads that take turns.

Only a model's own `fit` runs outside its turn, and only if the model allows it. So steps, tuners and the cache need not
be safe for threads, and since every fold has its own seed, the results are those of one thread.
"""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from quakebench.kinds.plugin import Context

T = TypeVar("T")
R = TypeVar("R")


class _Stopped(BaseException):
    """Ends a thread whose result is no longer wanted. A trial must not take it for its own failure."""


class _Thread(threading.local):
    turn: "threading.Lock | None" = None
    stops: tuple[threading.Event, ...] = ()


_this = _Thread()


def in_turns(
    task: Callable[[T, Context], R],
    items: Sequence[T],
    context: Context,
    at_once: bool,
    label: str | None = None,
) -> list[R]:
    """Each item's result, or the first error. With `at_once`, they share the threads. `label` names a progress bar."""
    counted = context.track(label, items) if label else iter(items)
    if not at_once or (workers := min(context.threads, len(items))) < 2:
        return [task(item, context) for item in counted]
    turn, stops = _this.turn or threading.Lock(), (*_this.stops, threading.Event())
    share = replace(context, threads=context.threads // workers)

    def work(item: T) -> R:
        _this.turn, _this.stops = turn, stops
        with turn:
            _stop_if_asked()
            return task(item, share)

    with out_of_turn(), ThreadPoolExecutor(workers) as pool:
        try:
            futures = [pool.submit(work, item) for item in items]
            return [future.result() for _, future in zip(counted, futures, strict=True)]
        finally:
            stops[-1].set()


@contextlib.contextmanager
def out_of_turn() -> Iterator[None]:
    """Let the other threads go on meanwhile."""
    if (turn := _this.turn) is None:
        yield
        return
    turn.release()
    try:
        yield
    finally:
        turn.acquire()
    _stop_if_asked()


def _stop_if_asked() -> None:
    if any(each.is_set() for each in _this.stops):
        raise _Stopped
