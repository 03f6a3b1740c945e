"""Flux coordinates: a GMTM by the equilibrium probability F of its latent pair, in place of W.

With f = F·1 and b solving b_i (Bb)_i = f_i, the model has φ₁ = bᵀχ, Z = 1 and W = K ∘ bbᵀ, where K = F / ffᵀ.
No eigenproblem is left in the likelihood, which in W is badly conditioned because λ₂ is close to λ₁.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numba import njit

from slowmodes.arrays import Array, signs, symmetric
from slowmodes.gmtm.gaussians import Gaussians, exponentiate, monomials


@dataclass(frozen=True, eq=False)
class Parameters:
    """A GMTM in standardised coordinates, with what follows from it directly."""

    flux: Array
    gaussians: Gaussians

    @classmethod
    def from_weights(cls, weights: Array, gaussians: Gaussians) -> Self:
        """F = W ∘ aaᵀ / Z, with a = B b₁."""
        overlap = np.exp(gaussians.overlaps[0])
        a = overlap @ top_eigenvector(weights, overlap)[1]
        flux = weights * np.outer(a, a)
        return cls(np.maximum(flux / flux.sum(), 1e-100 * np.eye(len(a))), gaussians)

    @cached_property
    def populations(self) -> Array:
        return self.flux.sum(axis=1)

    @cached_property
    def coupling(self) -> Array:
        return self.flux / self.populations / self.populations[:, None]

    @cached_property
    def balance(self) -> tuple[Array, Array]:
        """log b, and H = B ∘ bbᵀ = ∫ γγᵀ π dx, whose rows sum to f."""
        return _balance(self.gaussians.overlaps[0], self.populations)

    def part(self, kept: Array) -> Self:
        """The model of some of the Gaussians."""
        flux, whole = self.flux[np.ix_(kept, kept)], self.gaussians
        return type(self)(flux / flux.sum(), Gaussians(whole.means[kept], whole.factors[kept]))

    def weights(self) -> Array:
        b = np.exp(self.balance[0])
        return self.coupling * np.outer(b, b)

    def coefficients(self) -> Array:
        """log (b ∘ χ) = coefficients · monomials(x). Its terms sum to φ₁, and their shares are γ."""
        coefficients = self.gaussians.coefficients()
        coefficients[:, 0] += self.balance[0]
        return coefficients

    def evaluate(self, points: Array) -> tuple[Array, Array]:
        """γ as (m, points), and log φ₁."""
        gamma = self.coefficients() @ monomials(points)
        top = exponentiate(gamma)
        total = gamma.sum(axis=0)
        gamma /= total
        return gamma, top + np.log(total)

    def spectrum(self) -> tuple[Array, Array]:
        """The slow λ and c of K H c = λ c, largest first. b_k of the paper is b ∘ c_k."""
        root = np.sqrt(self.populations)
        scale = np.outer(root, root)
        # H can be nearly singular, so take its root by eigenvalues, and solve a symmetric problem.
        sizes, directions = np.linalg.eigh(self.balance[1] / scale)
        half = directions[:, sizes > 1e-12] * np.sqrt(sizes[sizes > 1e-12])
        # The last term moves the stationary process to −2, so that it cannot mix with one that is nearly so.
        values, vectors = np.linalg.eigh(symmetric(half.T @ (self.flux / scale - 3 * scale) @ half))
        values, vectors = values[:0:-1], (half / sizes[sizes > 1e-12]) @ vectors[:, :0:-1] / root[:, None]
        means = self.balance[1] @ vectors / self.populations[:, None]
        return np.clip(values, -1, 1), vectors * signs(means)


def top_eigenvector(weights: Array, overlap: Array) -> tuple[Array, Array]:
    """The eigenvalues of WB, in ascending order so that Z is the last, and b₁ with b₁ᵀBb₁ = 1."""
    sizes, directions = np.linalg.eigh(overlap)
    half = directions * np.sqrt(np.maximum(sizes, 0))
    values, vectors = np.linalg.eigh(half.T @ weights @ half)
    return values, np.abs(weights @ (half @ vectors[:, -1])) / values[-1]


@njit(cache=True, nogil=True, error_model="numpy")
def _balance(log_overlap: Array, f: Array) -> tuple[Array, Array]:
    """Iterate b ← √(b f / Bb), which at least halves the error. B is scaled to a unit diagonal first."""
    m = len(f)
    overlap, b, product = np.empty((m, m)), np.sqrt(f), np.empty(m)
    for i in range(m):
        for j in range(m):
            overlap[i, j] = np.exp(
                max(log_overlap[i, j] - (log_overlap[i, i] + log_overlap[j, j]) / 2, -300.0)
            )
    for _ in range(200):
        error = 0.0
        for i in range(m):
            product[i] = 0.0
            for j in range(m):
                product[i] += overlap[i, j] * b[j]
            error = max(error, abs(b[i] * product[i] / f[i] - 1))
        if error < 1e-14:
            break
        for i in range(m):
            b[i] = np.sqrt(b[i] * f[i] / product[i])
    log_b = np.empty(m)
    for i in range(m):
        log_b[i] = np.log(b[i]) - log_overlap[i, i] / 2
        for j in range(m):
            overlap[i, j] *= b[i] * b[j]
    return log_b, overlap
