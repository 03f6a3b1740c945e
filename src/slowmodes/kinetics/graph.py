"""Symmetric positive definite systems on a graph of cells, solved in the way that suits its shape."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import LinearOperator, cg, spsolve

from slowmodes.arrays import Array

SMALL = 400  # nodes, up to which plain arrays beat sparse ones
_ALWAYS_BANDED = 1500
_WELL_CONNECTED = 100  # neighbours, on average


class Graph:
    """`n` nodes, and edges (i, j) that are each listed once, in the order of i.

    Cells of a low-dimensional space can be ordered into a narrow band, where Cholesky is cheap. The others
    are well connected, which is what conjugate gradients need.
    """

    def __init__(self, n: int, i: Array, j: Array) -> None:
        self.n, self.i, self.j = n, i, j
        self.order = np.arange(n)
        self.banded = n <= _ALWAYS_BANDED or len(i) < _WELL_CONNECTED * n / 2
        if not self.banded or n <= SMALL:
            return
        if 8 * len(i) < n * n:  # a dense graph has no order worth finding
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
        if self.n <= SMALL:
            matrix = np.diag(diagonal)
            matrix[self.i, self.j] = -weights
            factor = _checked(*lapack.dpotrf(matrix.T, lower=True, clean=False, overwrite_a=True))
            return lambda b: lapack.dpotrs(factor, b, lower=True)[0]
        bands = np.zeros((self.band + 1, self.n), order="F")
        bands[0], bands[self.offset, self.column] = diagonal[self.order], -weights
        factor = _checked(*lapack.dpbtrf(bands, lower=True, overwrite_ab=True))
        return lambda b: lapack.dpbtrs(factor, b[self.order], lower=True)[0][self.place]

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


def entries(matrix: sparse.csr_array) -> tuple[Array, Array, Array]:
    """Rows, columns and values. On a small matrix, `tocoo` spends ten times as long on its checks."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr)), matrix.indices, matrix.data


def compressed(i: Array, j: Array, values: Array, n: int) -> sparse.csr_array:
    """The n × n matrix of distinct entries that are given in the order of their rows."""
    return sparse.csr_array((values, j, np.searchsorted(i, np.arange(n + 1))), shape=(n, n))


def _checked(factor: Array, failure: int) -> Array:
    if failure:
        raise np.linalg.LinAlgError(f"Minor {failure} of a graph's system is not positive definite.")
    return factor
