"""The compiled loops behind `window_features`.

A record is cut into equal blocks. Window `w` is the `span` blocks from block `w * hop`, so each sample is
visited once however much the windows overlap. Rows are filled by loops, because Numba takes seconds to compile
an assignment of one.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _sum(block: np.ndarray) -> float:
    total = 0.0
    for i in range(len(block)):
        total += np.float64(block[i])
    return total


@njit(cache=True, nogil=True)
def _less(value: float, centre: float) -> float:
    """Compiled without fast math, so that the subtraction is never moved out of a sum."""
    return np.float64(value) - centre


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def power_sums(blocks: np.ndarray) -> Floats:
    """For each block, a centre near its mean and the sums of the first four powers about that centre."""
    sums = np.empty((len(blocks), 5))
    for row in range(len(blocks)):
        block = blocks[row]
        centre = _sum(block) / len(block)
        s1 = s2 = s3 = s4 = 0.0
        for i in range(len(block)):
            d = _less(block[i], centre)
            square = d * d
            s1 += d
            s2 += square
            s3 += square * d
            s4 += square * square
        for column, value in enumerate((centre, s1, s2, s3, s4)):
            sums[row, column] = value
    return sums


@njit(cache=True, nogil=True)
def merged_moments(sums: Floats, size: int, span: int, hop: int) -> Floats:
    """Each window's mean and its central moments of order 2 to 4, from the `power_sums` of blocks of `size`."""
    moments = np.empty(((len(sums) - span) // hop + 1, 4))
    for window in range(len(moments)):
        part = sums[window * hop : window * hop + span]
        origin, mean = part[0, 0], 0.0
        for j in range(span):
            mean += (part[j, 0] - origin + part[j, 1] / size) / span
        m2 = m3 = m4 = 0.0
        for j in range(span):
            centre, s1, s2, s3, s4 = part[j, 0], part[j, 1], part[j, 2], part[j, 3], part[j, 4]
            d = centre - origin - mean
            m2 += s2 + d * (2 * s1 + d * size)
            m3 += s3 + d * (3 * s2 + d * (3 * s1 + d * size))
            m4 += s4 + d * (4 * s3 + d * (6 * s2 + d * (4 * s1 + d * size)))
        n = size * span
        for column, value in enumerate((origin + mean, m2 / n, m3 / n, m4 / n)):
            moments[window, column] = value
    return moments


@njit(cache=True, nogil=True)
def histogram_ranks(
    blocks: np.ndarray, span: int, hop: int, low: Ints, high: Ints, ranks: Ints, levels: Floats
) -> tuple[Floats, Ints]:
    """For integers: each window's values at ascending `ranks`, and its count at or below each level.

    One histogram slides along the record. `low` and `high` are each window's extremes.
    """
    values, counts = np.empty((len(low), len(ranks))), np.empty((len(low), len(levels)), np.int64)
    base = low.min()
    histogram = np.zeros(high.max() - base + 1, np.int32)
    running = np.empty(len(histogram), np.int64)
    for window in range(len(low)):
        first = window * hop
        if window and hop < span:
            for j in range(first - hop, first):
                _exchange(histogram, blocks[j], blocks[j + span], base)
        else:
            if window:
                histogram[low[window - 1] - base : high[window - 1] - base + 1] = 0
            for j in range(first, first + span):
                for value in blocks[j]:
                    histogram[np.int64(value) - base] += 1
        used = histogram[low[window] - base : high[window] - base + 1]
        total = 0
        for i in range(len(used)):
            total += used[i]
            running[i] = total
        for k in range(len(ranks)):
            values[window, k] = low[window] + _count_up_to(running, ranks[k], 0, len(used))
        for k in range(len(levels)):
            place = min(levels[k] - low[window], len(used) - 1.0)
            counts[window, k] = 0 if levels[k] < low[window] else running[int(place)]
    return values, counts


@njit(cache=True, nogil=True)
def _exchange(histogram: np.ndarray, leaving: np.ndarray, entering: np.ndarray, base: int) -> None:
    for i in range(len(leaving)):
        histogram[np.uint64(np.int64(leaving[i]) - base)] -= 1
        histogram[np.uint64(np.int64(entering[i]) - base)] += 1


@njit(cache=True, nogil=True)
def sorted_ranks(
    blocks: np.ndarray, span: int, hop: int, usable: NDArray[np.bool_], ranks: Ints, levels: Floats
) -> tuple[Floats, Ints]:
    """As `histogram_ranks`, for any numbers in blocks that are each sorted. Only `usable` windows are filled."""
    values, counts = np.zeros((len(usable), len(ranks))), np.zeros((len(usable), len(levels)), np.int64)
    size = blocks.shape[1]
    work = np.empty((3, span), np.int64)
    for window in np.flatnonzero(usable):
        part = blocks[window * hop : window * hop + span]
        for k in range(len(levels)):
            for j in range(span):
                counts[window, k] += _count_up_to(part[j], levels[k], 0, size)
        value, reached = part[0, 0], 0
        for k in range(len(ranks)):
            if ranks[k] >= reached:
                value, reached = _select(part, ranks[k], work)
            values[window, k] = value
    return values, counts


@njit(cache=True, nogil=True, inline="always")
def _count_up_to(row: np.ndarray, value: float, low: int, high: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        if row[middle] <= value:
            low = middle + 1
        else:
            high = middle
    return low


@njit(cache=True, nogil=True)
def _select(rows: np.ndarray, rank: int, work: Ints) -> tuple[float, int]:
    """The value of a rank among sorted rows, and how many values are no larger.

    Every row has a range of candidates. The middle of the widest is the pivot, which narrows them all.
    """
    low, high, split = work[0], work[1], work[2]
    # The answer lies between the least and the greatest of the rows' own values at that share of the way.
    place = rank // len(rows)
    floor, best = rows[:, place].min(), rows[:, place].max()
    reached = 0
    for j in range(len(rows)):
        high[j] = _count_up_to(rows[j], best, place, rows.shape[1])
        low[j] = np.searchsorted(rows[j, :place], floor)
        reached += high[j]
    while True:
        widest = 0
        for j in range(len(rows)):
            if high[j] - low[j] > high[widest] - low[widest]:
                widest = j
        if high[widest] <= low[widest]:
            return best, reached
        middle = (low[widest] + high[widest]) >> 1
        pivot, total = rows[widest, middle], 0
        if pivot >= best:
            high[widest] = middle
            continue
        for j in range(len(rows)):
            split[j] = _count_up_to(rows[j], pivot, low[j], high[j])
            total += split[j]
        if total > rank:
            best, reached = pivot, total
        for j in range(len(rows)):
            (high if total > rank else low)[j] = split[j]
