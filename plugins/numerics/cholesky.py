"""A sparse Cholesky factorisation for matrices on a plane mesh: multifrontal, ordered by nested dissection.

A Laplace approximation factors one pattern many times, and needs the inverse on that pattern. SciPy's sparse LU
offers neither, and CHOLMOD has no wheels.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import blas, lapack

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
_LEAF_NODES = 56


@dataclass(frozen=True)
class _Front:
    """Nodes that are eliminated together, and the later nodes that they touch."""

    size: int
    rows: Ints
    """Its own nodes and then the later ones, by their place in the elimination order."""
    children: list[tuple[int, Ints]]
    """Each child, and where its later nodes are among `rows`."""
    entries: Ints
    places: Ints
    """Where the matrix's `entries` go in the front's own columns, counted down each column."""


class Pattern:
    """The analysis of a symmetric pattern. A matrix is then its values at `row` and `column`, one triangle."""

    def __init__(self, structure: sparse.sparray, points: Floats) -> None:
        graph = sparse.csr_array(structure != 0, dtype=np.float32)
        self.size = len(points)
        groups: list[tuple[Ints, list[int]]] = []
        _dissect(graph, points, np.arange(self.size), groups)
        self.order = np.concatenate([nodes for nodes, _ in groups])
        lower = sparse.csc_array(sparse.tril(graph[self.order][:, self.order]))
        column = np.repeat(np.arange(self.size), np.diff(lower.indptr))
        self.row, self.column = self.order[lower.indices], self.order[column]
        self.multiplicity = np.where(self.row == self.column, 1.0, 2.0)
        self.fronts: list[_Front] = []
        start = 0
        for nodes, children in groups:
            stop = start + len(nodes)
            entries = np.arange(lower.indptr[start], lower.indptr[stop])
            later = {child: self.fronts[child].rows[self.fronts[child].size :] for child in children}
            rows = np.unique(
                np.concatenate([np.arange(start, stop), lower.indices[entries], *later.values()])
            )
            places = np.searchsorted(rows, lower.indices[entries]) + len(rows) * (column[entries] - start)
            links = [(child, np.searchsorted(rows, each)) for child, each in later.items()]
            self.fronts.append(_Front(len(nodes), rows, links, entries, places))
            start = stop
        self.shapes = np.array([(len(front.rows), front.size) for front in self.fronts])
        self.offsets: list[int] = [0, *np.cumsum(self.shapes.prod(axis=1)).tolist()]
        self.rows = np.concatenate([front.rows for front in self.fronts])

    def values_of(self, matrix: sparse.sparray) -> Floats:
        """A symmetric matrix's values on the pattern."""
        return sparse.csr_array(matrix)[self.row, self.column]

    def find(self, one: Ints, other: Ints) -> Ints:
        """The position of each pair of nodes among the values."""
        keys = np.minimum(self.row, self.column) * self.size + np.maximum(self.row, self.column)
        order = np.argsort(keys)
        return order[
            np.searchsorted(keys[order], np.minimum(one, other) * self.size + np.maximum(one, other))
        ]


def _dissect(
    graph: sparse.csr_array, points: Floats, nodes: Ints, groups: list[tuple[Ints, list[int]]]
) -> list[int]:
    """Append the groups of `nodes` in elimination order, each with its children, and return the roots."""
    children: list[int] = []
    if len(nodes) > _LEAF_NODES:
        ranked = np.argsort(points[nodes, np.ptp(points[nodes], axis=0).argmax()], kind="stable")
        left = np.zeros(len(nodes), dtype=bool)
        left[ranked[: len(nodes) // 2]] = True
        beyond = np.zeros(len(points), dtype=np.bool_)
        beyond[nodes[~left]] = True
        separator = left & _touching(graph.indptr, graph.indices, nodes, beyond)
        for side in (left & ~separator, ~left):
            children += _dissect(graph, points, nodes[side], groups)
        nodes = nodes[separator]
    if not len(nodes):
        return children
    groups.append((nodes, children))
    return [len(groups) - 1]


class Cholesky:
    """The factor L of a positive definite matrix, L L' = the matrix in the pattern's order."""

    def __init__(self, pattern: Pattern, values: Floats) -> None:
        self.pattern, self._factor = pattern, np.zeros(pattern.offsets[-1])
        updates: dict[int, Floats] = {}
        diagonal = []
        for number, front in enumerate(pattern.fronts):
            panel, size = self._panel(number), front.size
            panel.T.reshape(-1)[front.places] = values[front.entries]
            update = np.zeros((len(front.rows) - size,) * 2, order="F")
            for child, places in front.children:
                _extend_add(panel.T, update.T, updates.pop(child).T, places)
            top, failed = lapack.dpotrf(panel[:size], lower=True)
            if failed:
                raise np.linalg.LinAlgError("The matrix is not positive definite.")
            panel[:size] = top
            if len(update):
                panel[size:] = below = blas.dtrsm(1.0, top, panel[size:], side=1, lower=True, trans_a=True)
                update = blas.dsyrk(-1.0, below, 1.0, update, lower=True, overwrite_c=True)
            updates[number] = update
            diagonal.append(top.diagonal())
        self.log_determinant = 2 * float(np.log(np.concatenate(diagonal)).sum())

    def solve(self, right: Floats) -> Floats:
        """The solution for one right-hand side."""
        pattern, vector = self.pattern, right[self.pattern.order]
        _forward(self._factor, pattern.shapes, pattern.rows, vector)
        return self.colour(vector)

    def colour(self, noise: Floats) -> Floats:
        """Turn white noise into a draw from the Gaussian with this precision."""
        pattern, vector, result = self.pattern, noise.copy(), np.empty(len(noise))
        _backward(self._factor, pattern.shapes, pattern.rows, vector)
        result[pattern.order] = vector
        return result

    def inverse(self) -> Floats:
        """The inverse's values on the pattern, by Takahashi's recursion from the root down."""
        result, known = np.empty(len(self.pattern.row)), dict[int, Floats]()
        for number, front in reversed(list(enumerate(self.pattern.fronts))):
            panel, size = self._panel(number), front.size
            block, later = np.empty(panel.shape, order="F"), known.pop(number, np.empty((0, 0)))
            top = lapack.dtrtri(panel[:size], lower=True)[0]
            block[:size] = lapack.dlauum(top, lower=True)[0]
            if len(front.rows) > size:
                spread = blas.dtrmm(1.0, top, panel[size:], side=1, lower=True)
                block[size:] = cross = blas.dsymm(-1.0, later, spread, lower=True)
                block[:size] -= spread.T @ cross
            result[front.entries] = block.T.reshape(-1)[front.places]
            for child, places in front.children:
                known[child] = _gather(block.T, later.T, places).T
        return result

    def _panel(self, number: int) -> Floats:
        start, stop = self.pattern.offsets[number : number + 2]
        return self._factor[start:stop].reshape(self.pattern.fronts[number].size, -1).T


@njit(cache=True)
def _touching(pointers: Ints, neighbours: Ints, nodes: Ints, marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
    found = np.zeros(len(nodes), dtype=np.bool_)
    for i, node in enumerate(nodes):
        for entry in range(pointers[node], pointers[node + 1]):
            found[i] |= marked[neighbours[entry]]
    return found


@njit(cache=True)
def _extend_add(panel: Floats, update: Floats, child: Floats, places: Ints) -> None:
    """Add a child's triangle to its parent. All three are transposed, so that a column is contiguous."""
    size = len(panel)
    for j, column in enumerate(places):
        target, shift = (panel[column], 0) if column < size else (update[column - size], size)
        for i in range(j, len(places)):
            target[np.uintp(places[i] - shift)] += child[j, i]


@njit(cache=True)
def _gather(panel: Floats, later: Floats, places: Ints) -> Floats:
    """The reverse of `_extend_add`: a child's triangle of its parent."""
    part, size = np.empty((len(places), len(places))), len(panel)
    for j, column in enumerate(places):
        source, shift = (panel[column], 0) if column < size else (later[column - size], size)
        for i in range(j, len(places)):
            part[j, i] = source[np.uintp(places[i] - shift)]
    return part


@njit(cache=True)
def _scatter(vector: Floats, rows: Ints, values: Floats) -> None:
    """`vector[rows] = values`. Numba takes two seconds to compile any assignment of an array."""
    for i in range(len(rows)):
        vector[rows[i]] = values[i]


@njit(cache=True, fastmath=True)
def _forward(factor: Floats, shapes: Ints, rows: Ints, vector: Floats) -> None:
    at = first = 0
    for height, width in shapes:
        here = rows[first : first + height]
        work = vector[here]
        for j in range(width):
            work[j] /= factor[at + j]
            pivot, column, rest = work[j], factor[at + j + 1 : at + height], work[j + 1 :]
            for i in range(len(rest)):
                rest[i] -= pivot * column[i]
            at += height
        _scatter(vector, here, work)
        first += height


@njit(cache=True, fastmath=True)
def _backward(factor: Floats, shapes: Ints, rows: Ints, vector: Floats) -> None:
    at, last = len(factor), len(rows)
    for height, width in shapes[::-1]:
        here = rows[last - height : last]
        work = vector[here]
        for j in range(width - 1, -1, -1):
            at -= height
            total, column, rest = work[j], factor[at + j + 1 : at + height], work[j + 1 :]
            for i in range(len(rest)):
                total -= column[i] * rest[i]
            work[j] = total / factor[at + j]
        _scatter(vector, here, work)
        last -= height
