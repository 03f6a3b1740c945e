"""Symmetric positive definite systems on a graph of cells, solved in the way that suits its shape."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import cg, spsolve

from slowmodes.arrays import Array


class Graph:
    """`n` nodes, and edges (i, j) that are each listed once.

    Cells of a low-dimensional space can be ordered into a narrow band, where Cholesky is cheap. The others
    are well connected, which is what conjugate gradients need.
    """

    def __init__(self, n: int, i: Array, j: Array) -> None:
        self.n, self.i, self.j = n, i, j
        self.order = np.arange(n)
        if n > 200 and 8 * len(i) < n * n:  # a small or dense graph has no order worth finding
            self.order = reverse_cuthill_mckee(self.matrix(np.ones(n), np.ones(len(i))), symmetric_mode=True)
        self.place = np.argsort(self.order)
        self.offset = np.abs(self.place[i] - self.place[j])
        self.column = np.minimum(self.place[i], self.place[j])
        self.band = int(self.offset.max(initial=0))
        self.banded = n * self.band**2 <= max(1e8, 10_000 * len(i))

    def degrees(self, weights: Array) -> Array:
        return np.bincount(self.i, weights, self.n) + np.bincount(self.j, weights, self.n)

    def solver(self, diagonal: Array, weights: Array) -> Callable[[Array], Array]:
        """The function b ↦ A⁻¹b, where A has this diagonal, and −weights on the edges."""
        if not self.banded:
            return partial(_iterate, self.matrix(diagonal, -weights), diagonal)
        bands = np.zeros((self.band + 1, self.n), order="F")
        bands[0], bands[self.offset, self.column] = diagonal[self.order], -weights
        factor = linalg.cholesky_banded(bands, overwrite_ab=True, lower=True, check_finite=False)
        return lambda b: linalg.cho_solve_banded((factor, True), b[self.order], check_finite=False)[
            self.place
        ]

    def matrix(self, diagonal: Array, values: Array) -> sparse.csr_array:
        upper = sparse.csr_array((values, (self.i, self.j)), shape=(self.n, self.n))
        return sparse.csr_array(upper + upper.T + sparse.diags_array(diagonal))


def _iterate(matrix: sparse.csr_array, diagonal: Array, b: Array) -> Array:
    x, unfinished = cg(matrix, b, rtol=1e-11, M=sparse.diags_array(1 / diagonal))
    return spsolve(matrix, b) if unfinished else x
