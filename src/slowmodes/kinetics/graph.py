"""Symmetric positive definite systems on a graph of cells, solved in the way that suits its shape."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import LinearOperator, cg, spsolve

from slowmodes.arrays import Array

_SMALL = 1500
_WELL_CONNECTED = 100  # neighbours, on average


class Graph:
    """`n` nodes, and edges (i, j) that are each listed once, in the order of i.

    Cells of a low-dimensional space can be ordered into a narrow band, where Cholesky is cheap. The others
    are well connected, which is what conjugate gradients need.
    """

    def __init__(self, n: int, i: Array, j: Array) -> None:
        self.n, self.i, self.j = n, i, j
        self.order = np.arange(n)
        self.banded = n <= _SMALL or len(i) < _WELL_CONNECTED * n / 2
        if not self.banded:
            return
        if n > 200 and 8 * len(i) < n * n:  # a small or dense graph has no order worth finding
            self.order = reverse_cuthill_mckee(self._upper(np.ones(len(i))))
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
            return partial(self._iterate, diagonal, -weights)
        bands = np.zeros((self.band + 1, self.n), order="F")
        bands[0], bands[self.offset, self.column] = diagonal[self.order], -weights
        factor = linalg.cholesky_banded(bands, overwrite_ab=True, lower=True, check_finite=False)
        return lambda b: linalg.cho_solve_banded((factor, True), b[self.order], check_finite=False)[
            self.place
        ]

    def product(self, diagonal: Array, values: Array) -> Callable[[Array], Array]:
        """x ↦ Ax. Only one triangle is built, which costs far less than the whole."""
        upper = self._upper(values)
        lower = upper.T
        return lambda x: upper @ x + lower @ x + diagonal * x

    def _upper(self, values: Array) -> sparse.csr_array:
        return sparse.csr_array((values, *self._pattern), shape=(self.n, self.n))

    @cached_property
    def _pattern(self) -> tuple[Array, Array]:
        return self.j.astype(np.int32), np.searchsorted(self.i, np.arange(self.n + 1)).astype(np.int32)

    def _iterate(self, diagonal: Array, values: Array, b: Array) -> Array:
        operator = LinearOperator((self.n, self.n), self.product(diagonal, values), dtype=float)
        x, unfinished = cg(operator, b, rtol=1e-11, M=sparse.diags_array(1 / diagonal))
        if unfinished:
            upper = self._upper(values)
            return spsolve(sparse.csr_array(upper + upper.T + sparse.diags_array(diagonal)), b)
        return x
