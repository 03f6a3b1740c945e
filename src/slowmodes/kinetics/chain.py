"""A reversible Markov chain on cells. Passage times and committors are written once, here."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, eigsh

from slowmodes.arrays import Array, signs
from slowmodes.errors import InputError
from slowmodes.kinetics.graph import SMALL, Graph, entries


class Chain:
    """The chain with equilibrium flux F_ij = π_i P_ij. A cell with no flux was dropped, and keeps its number.

    Sets of cells are given as their numbers or as a mask, and results have one entry for each cell.
    """

    def __init__(self, flux: Any, lag_time: float) -> None:
        self.flux = flux if isinstance(flux, sparse.csr_array) else sparse.csr_array(flux)
        self.lag_time = lag_time
        self.populations: Array = self.flux @ np.ones(flux.shape[0])
        self.active = np.flatnonzero(self.populations > 0)
        self._spectra: dict[int, tuple[Array, Array]] = {}

    @property
    def entries(self) -> tuple[Array, Array, Array]:
        return entries(self.flux)

    def transition_matrix(self) -> sparse.csr_array:
        matrix = self.flux.copy()
        matrix.data *= reciprocal(self.populations)[self.entries[0]]
        return matrix

    def eigenvalues(self, n: int) -> Array:
        """Those of `spectrum`. On a small chain they cost less than half as much without their vectors."""
        if len(self.active) > SMALL:
            return self.spectrum(n)[0]
        return 1 - np.clip(np.linalg.eigvalsh(self._dense(*self._laplacian()))[:-1][:n], 0, 2)

    def spectrum(self, n: int) -> tuple[Array, Array]:
        """The `n` largest eigenvalues below the stationary one, and right eigenvectors of unit variance."""
        n = min(n, len(self.active) - 1)
        if n not in self._spectra:
            self._spectra[n] = self._solve(n)
        return self._spectra[n]

    def _laplacian(self) -> tuple[Array, Array, Array]:
        """√π, and I − Π^(−1/2) F Π^(−1/2) as a diagonal and edge weights, so that 1 − λ keeps its digits."""
        (graph, flux), root = self._edges, np.sqrt(self.populations[self.active])
        return root, self._leaving / root**2, flux / (root[graph.i] * root[graph.j])

    def _dense(self, root: Array, diagonal: Array, weights: Array) -> Array:
        """The lower triangle of the Laplacian, with the stationary process moved from 0 to 3."""
        graph, matrix = self._edges[0], np.outer(3 * root, root)
        matrix[graph.j, graph.i] -= weights
        matrix.flat[:: len(root) + 1] += diagonal
        return matrix

    def _solve(self, n: int) -> tuple[Array, Array]:
        size, vectors = len(self.active), np.zeros((len(self.populations), n))
        if n == 0:
            return np.empty(0), vectors
        graph, (root, diagonal, weights) = self._edges[0], self._laplacian()
        start = np.cos(np.arange(size))  # fixed, so that results repeat
        if size <= SMALL or 5 * n > size:
            rates, found = linalg.eigh(self._dense(root, diagonal, weights), subset_by_index=[0, n - 1])
        elif graph.banded:
            solve = graph.solver(diagonal + 1e-9, weights)

            def deflated(x: Array) -> Array:
                y = solve(x - root * (root @ x))
                return y - root * (root @ y)

            inverses, found = eigsh(
                LinearOperator((size, size), deflated, dtype=float), n, v0=start, tol=1e-12
            )
            rates = 1 / inverses - 1e-9
        else:
            product = graph.product(2 - diagonal, weights)
            operator = LinearOperator((size, size), lambda x: product(x) - 2 * root * (root @ x), dtype=float)
            shifted, found = eigsh(operator, n, which="LA", v0=start, ncv=max(3 * n, 40), tol=1e-12)
            rates = 2 - shifted
        order = np.argsort(rates)
        vectors[self.active] = found[:, order] / root[:, None]
        return 1 - np.clip(rates[order], 0, 2), vectors * signs(vectors)

    def passage_times(self, target: Any) -> Array:
        """The mean time from each cell until the chain is first in `target`; NaN for a dropped cell."""
        # (I − P) t = τ outside the target, multiplied by π to make it symmetric.
        return self._dirichlet(self.mask(target), self.lag_time * self.populations)

    def passage_time(self, source: Any, target: Any) -> float:
        """The mean first passage time, starting from equilibrium within `source`."""
        source = self.mask(source)
        weights = self.populations[source]
        return float(self.passage_times(target)[source] @ weights / weights.sum())

    def committor(self, source: Any, target: Any) -> Array:
        """The probability, from each cell, of reaching `target` before `source`; NaN for a dropped cell."""
        source, target = self.mask(source), self.mask(target)
        if (source & target).any():
            raise InputError(f"The source and the target share cell {np.argmax(source & target)}.")
        return np.clip(self._dirichlet(source | target, self.flux @ target.astype(float)) + target, 0, 1)

    def mask(self, cells: Any) -> Array:
        """A set as a mask of its connected cells."""
        cells, n = np.atleast_1d(cells), len(self.populations)
        if (
            cells.dtype != bool
            and cells.size
            and (cells.dtype.kind not in "iu" or cells.min() < 0 or cells.max() >= n)
        ):
            raise InputError(f"A set must list cells from 0 to {n - 1}, not {cells.tolist()[:10]}.")
        if cells.dtype == bool and cells.shape != (n,):
            raise InputError(
                f"A mask must have one entry for each of the {n} cells. For frames, use cells_where."
            )
        mask = np.zeros(n, dtype=bool)
        mask[cells if cells.size else []] = True
        mask &= self.populations > 0
        if not mask.any():
            raise InputError("The set has no connected cell: the data does not go both to and from it.")
        return mask

    @cached_property
    def _edges(self) -> tuple[Graph, Array]:
        (i, j, flux), place = self.entries, np.cumsum(self.populations > 0) - 1
        upper = (i < j) & (flux > 0)
        return Graph(len(self.active), place[i[upper]], place[j[upper]]), flux[upper]

    def _dirichlet(self, boundary: Array, load: Array) -> Array:
        """Solve (Π − F) x = load away from the boundary, with x = 0 on it."""
        (graph, flux), free = self._edges, ~boundary[self.active]
        # The least leak keeps the system definite where a part cannot reach the boundary at all.
        diagonal = np.where(free, self._leaving * (1 + 1e-15) + 1e-300, 1.0)
        solve = graph.solver(diagonal, flux * (free[graph.i] & free[graph.j]))
        x = np.full(len(self.populations), np.nan)
        x[self.active] = solve(load[self.active] * free)
        return x

    @cached_property
    def _leaving(self) -> Array:
        """The flux out of each connected cell."""
        graph, flux = self._edges
        return graph.degrees(flux)


def advance(matrix: Any, vectors: Array, times: int) -> Array:
    """matrix^times · vectors, by squaring where that is the quicker."""
    if times > 100 and matrix.shape[0] <= 2000:
        return np.linalg.matrix_power(sparse.csr_array(matrix).toarray(), times) @ vectors
    for _ in range(times):
        vectors = matrix @ vectors
    return vectors


def reciprocal(values: Array) -> Array:
    """1 / values, and 0 for a dropped cell."""
    return np.divide(1.0, values, out=np.zeros(len(values)), where=values > 0)
