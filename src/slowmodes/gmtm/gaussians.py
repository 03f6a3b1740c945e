"""The basis χ: m Gaussian densities in d dimensions, and their overlaps."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np
from numba import njit

from slowmodes.arrays import Array

# exp of less gives products that are subnormal, which slows BLAS a hundredfold.
LEAST_EXPONENT = -150.0


@dataclass(frozen=True, eq=False)
class Gaussians:
    """means (m, d), and lower Cholesky factors (m, d, d) of the covariances."""

    means: Array
    factors: Array

    @classmethod
    def of(cls, means: Array, covariances: Array) -> Self:
        return cls(means, np.linalg.cholesky(covariances))

    def __len__(self) -> int:
        return len(self.means)

    @cached_property
    def covariances(self) -> Array:
        return self.factors @ self.factors.mT

    @cached_property
    def precisions(self) -> Array:
        inverse = np.linalg.inv(self.factors)
        return inverse.mT @ inverse

    @cached_property
    def log_determinants(self) -> Array:
        return 2 * np.log(self.factors.diagonal(axis1=1, axis2=2)).sum(axis=1)

    @cached_property
    def overlaps(self) -> tuple[Array, Array, Array]:
        """log B_ij = log N(μ_i; μ_j, Σ_i + Σ_j), P = (Σ_i + Σ_j)⁻¹ and q = P (μ_i − μ_j).

        This is (E6), without the underflow of (E7) far from the origin.
        """
        return _overlaps(np.array(self.means, order="C"), np.array(self.covariances, order="C"))

    def coefficients(self) -> Array:
        """log χ = coefficients · monomials(x)."""
        d = self.means.shape[1]
        linear = (self.precisions @ self.means[:, :, None])[:, :, 0]
        constant = -0.5 * ((linear * self.means).sum(axis=1) + self.log_determinants + d * np.log(2 * np.pi))
        rows, columns = triangle(d)
        quadratic = self.precisions[:, rows, columns] * np.where(rows == columns, -0.5, -1.0)
        return np.concatenate([constant[:, None], linear, quadratic], axis=1)

    def product(self, i: Array, j: Array) -> tuple[Array, Array]:
        """(E3) and (E2): the means of the Gaussians χ_i χ_j / B_ij, and factors of their covariances."""
        covariances = np.linalg.inv(self.precisions[i] + self.precisions[j])
        pulls = self.precisions @ self.means[:, :, None]
        return (covariances @ (pulls[i] + pulls[j]))[:, :, 0], np.linalg.cholesky(covariances)


@cache
def triangle(n: int) -> tuple[Array, Array]:
    """The rows and columns of a lower triangle, with its diagonal."""
    rows, columns = np.tril_indices(n)
    return rows, columns


def monomials(points: Array) -> Array:
    """(1, x, the lower triangle of xxᵀ), with one column for each point."""
    n, d = points.shape
    result = np.empty((1 + d + d * (d + 1) // 2, n))
    result[0], result[1 : d + 1] = 1, points.T
    for row in range(d):
        first = 1 + d + row * (row + 1) // 2
        np.multiply(result[1 : row + 2], result[row + 1], out=result[first : first + row + 1])
    return result


def unpack(sums: Array, d: int) -> tuple[Array, Array, Array]:
    """Sums of monomials (m, ·) as n̄, v̄ and V̄ of (F2)."""
    rows, columns = triangle(d)
    second = np.empty((len(sums), d, d))
    second[:, rows, columns] = second[:, columns, rows] = sums[:, d + 1 :]
    return sums[:, 0], sums[:, 1 : d + 1], second


def exponentiate(logs: Array) -> Array:
    """Replace each column by exp(column − its maximum), and return the maxima."""
    top = _subtract_maxima(logs)
    np.exp(logs, out=logs)
    return top


@njit(cache=True, nogil=True, fastmath=True)
def _subtract_maxima(logs: Array) -> Array:
    top = logs[0].copy()
    for i in range(1, len(logs)):
        for t in range(len(top)):
            top[t] = max(top[t], logs[i, t])
    for i in range(len(logs)):
        for t in range(len(top)):
            logs[i, t] = max(logs[i, t] - top[t], LEAST_EXPONENT)
    return top


@njit(cache=True, nogil=True, error_model="numpy")
def _overlaps(means: Array, covariances: Array) -> tuple[Array, Array, Array]:
    m, d = means.shape
    log_b, precisions, pulls = np.empty((m, m)), np.empty((m, m, d, d)), np.empty((m, m, d))
    p = np.empty((d, d))
    for i in range(m):
        for j in range(i + 1):
            for r in range(d):
                for c in range(d):
                    p[r, c] = covariances[i, r, c] + covariances[j, r, c]
            exponent = d * np.log(2 * np.pi) + _invert(p)
            for r in range(d):
                pull = 0.0
                for c in range(d):
                    pull += p[r, c] * (means[i, c] - means[j, c])
                    precisions[i, j, r, c] = precisions[j, i, r, c] = p[r, c]
                pulls[i, j, r], pulls[j, i, r] = pull, -pull
                exponent += pull * (means[i, r] - means[j, r])
            log_b[i, j] = log_b[j, i] = -0.5 * exponent
    return log_b, precisions, pulls


@njit(cache=True, nogil=True, error_model="numpy")
def _invert(a: Array) -> float:
    """Invert a small positive definite matrix in place, and return its log determinant.

    Gauss-Jordan needs no pivoting here, and LAPACK's call costs more than all of it.
    """
    log_determinant = 0.0
    for k in range(len(a)):
        pivot, a[k, k] = a[k, k], 1.0
        log_determinant += np.log(pivot)
        for c in range(len(a)):
            a[k, c] /= pivot
        for r in range(len(a)):
            if r != k:
                factor, a[r, k] = a[r, k], 0.0
                for c in range(len(a)):
                    a[r, c] -= factor * a[k, c]
    return log_determinant
